"""See exactly what a model receives from a Hugging Face tokenizer, and what is wrong with it."""

from tokviz.api import Result, audit, check, encode
from tokviz.case import Case
from tokviz.errors import TokvizError

__all__ = ["Case", "Result", "TokvizError", "audit", "check", "encode"]
