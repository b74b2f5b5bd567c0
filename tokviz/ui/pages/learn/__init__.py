"""Learn: short lessons in which you predict a batch, and then see it."""

from tokviz.ui.pages.learn.page import PAGE

__all__ = ["PAGE"]
