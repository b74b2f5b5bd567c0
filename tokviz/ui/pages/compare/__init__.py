"""Compare: the same texts through two to four checkpoints."""

from tokviz.ui.pages.compare.page import PAGE

__all__ = ["PAGE"]
