"""The Python that reproduces a case or a fix. It needs transformers and nothing of tokviz."""

from tokviz.snippets.batch_script import batch_script
from tokviz.snippets.literals import literal

__all__ = ["batch_script", "literal"]
