"""A model's attention weights for one row, with the right mask and without."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any


@dataclass(frozen=True, eq=False)
class Attention:
    # NumPy arrays by layer, head, the token that looks, and the token that it looks at.
    masked: Any
    unmasked: Any
    # The right mask, and the one that the model gets. Where they differ, `unmasked` is of the latter.
    mask: tuple[int, ...]
    given: tuple[int, ...]

    def on_padding(self, weights: Any) -> Any:
        """For each layer and head, the share of a real token's attention that goes to padding, on average."""
        real, padding = ([at for at, seen in enumerate(self.mask) if seen == wanted] for wanted in (1, 0))
        return weights[:, :, real][..., padding].sum(-1).mean(-1)

    @cached_property
    def leaks(self) -> Any:
        return self.on_padding(self.unmasked)

    @property
    def leakiest(self) -> tuple[int, int]:
        """The layer and the head."""
        return divmod(int(self.leaks.argmax()), int(self.leaks.shape[1]))
