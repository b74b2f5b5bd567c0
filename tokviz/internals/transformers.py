"""What transformers has no public call for."""

from typing import Any


def replace_backend(tokenizer: Any, backend: Any) -> None:
    """`backend_tokenizer` has no setter, and the constructor takes only a real `tokenizers.Tokenizer`."""
    tokenizer._tokenizer = backend
