"""A case, its limits, and the forms that it travels in: files, links and pasted text."""

from tokviz.case.inputs import Span
from tokviz.case.model import AddedToken, Case, PadFix, Task, settings_only

__all__ = ["AddedToken", "Case", "PadFix", "Span", "Task", "settings_only"]
