"""Loading a checkpoint, and the facts about its tokenizer and its model."""

from tokviz.checkpoints.checkpoint import Checkpoint
from tokviz.checkpoints.folders import NoVocabularyError
from tokviz.checkpoints.loading import adopt, load
from tokviz.checkpoints.reference import DEMOS, SUGGESTED, Policy, Reference

__all__ = ["DEMOS", "SUGGESTED", "Checkpoint", "NoVocabularyError", "Policy", "Reference", "adopt", "load"]
