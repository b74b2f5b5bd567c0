"""Why this split: a text's way through a tokenizer, with the model's steps replayed and checked."""

from tokviz.explain.words import Explanation, Word, explain

__all__ = ["Explanation", "Word", "explain"]
