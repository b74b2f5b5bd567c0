"""What a visitor is allowed to load and run."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tokviz.checkpoints.checkpoint import Checkpoint
from tokviz.checkpoints.reference import DEMOS, SUGGESTED

# `tokviz serve` hands its flags to the app through these. A list has a name on each line.
SHARED_VARIABLE = "TOKVIZ_SHARED"
CHECKPOINT_VARIABLE = "TOKVIZ_CHECKPOINT"
ALLOW_VARIABLE = "TOKVIZ_ALLOW"
MODELS_VARIABLE = "TOKVIZ_ALLOW_MODEL"


@dataclass(frozen=True)
class Policy:
    """The default suits the owner of the machine. A guest reaches none of its files, nor the owner's Hub login."""

    is_guest: bool = False
    # The checkpoints that the host has named. A guest may open these even if they are folders.
    named: tuple[str, ...] = ()
    only_named: bool = False
    # The only models that run for a guest.
    models: tuple[str, ...] = ()
    uploads: Mapping[str, Path] = field(default_factory=dict, hash=False, compare=False)
    # The tokenizers of the recording that this visitor has open, each with the facts of its live model.
    recorded: Mapping[str, Checkpoint] = field(default_factory=dict, hash=False, compare=False)

    @property
    def hub_cache(self) -> Path | None:
        """Guests have a cache of their own, since the library serves a gated repo from its cache to anyone."""
        from huggingface_hub.constants import HF_HOME

        return Path(HF_HOME, "tokviz-shared") if self.is_guest else None

    @property
    def offered(self) -> list[str]:
        """The names to pick from."""
        return list(dict.fromkeys([*self.named, *(DEMOS if self.only_named else SUGGESTED)]))


def guest_policy() -> Policy:
    opening, allowed, models = map(_names, (CHECKPOINT_VARIABLE, ALLOW_VARIABLE, MODELS_VARIABLE))
    return Policy(True, tuple(dict.fromkeys([*opening, *allowed, *models])), bool(allowed), models)


def opening_checkpoint() -> str | None:
    return next(iter(_names(CHECKPOINT_VARIABLE) + _names(ALLOW_VARIABLE)), None)


def _names(variable: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, os.environ.get(variable, "").split("\n"))))
