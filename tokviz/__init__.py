"""See exactly what a model receives from a Hugging Face tokenizer, and what is wrong with it."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokviz.api import Result, audit, check, diff, encode, load_tokenizer, watch
    from tokviz.case import Case
    from tokviz.errors import TokvizError
    from tokviz.findings import Finding

__all__ = ["Case", "Finding", "Result", "TokvizError", "audit", "check", "diff", "encode", "load_tokenizer", "watch"]


def __getattr__(name: str) -> object:
    """The names are imported on first use, so that the command is running before anything slow is loaded."""
    if name not in __all__:
        raise AttributeError(f"module 'tokviz' has no attribute {name!r}")
    return getattr(import_module("tokviz.api"), name)


def __dir__() -> list[str]:
    return __all__
