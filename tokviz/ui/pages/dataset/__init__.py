"""Dataset: the token lengths of your own data, and what a max_length will cost."""

from tokviz.ui.pages.dataset.page import PAGE

__all__ = ["PAGE"]
