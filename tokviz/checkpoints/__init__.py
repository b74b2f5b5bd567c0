"""Loading a checkpoint, and the facts about its tokenizer and its model."""

from tokviz.checkpoints.checkpoint import Checkpoint, per_checkpoint
from tokviz.checkpoints.files import NoVocabularyError
from tokviz.checkpoints.loading.cache import adopt, load
from tokviz.checkpoints.policy import Policy
from tokviz.checkpoints.reference import DEMOS, Reference

__all__ = ["DEMOS", "Checkpoint", "NoVocabularyError", "Policy", "Reference", "adopt", "load", "per_checkpoint"]
