"""A case as it is typed, valid or not, so that bad input loses nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tokviz.case.inputs import Mode, mode_of
from tokviz.ui.session.modes import mode_keys


@dataclass(frozen=True)
class Draft:
    values: Mapping[str, object]
    # What each of the other modes held when it was last in use.
    shelf: Mapping[Mode, dict[str, object]] = field(default_factory=dict)
    # The recording that is open, by its number in the visit, and the step of it that was last shown.
    place: tuple[int, int] | None = None

    @property
    def mode(self) -> Mode:
        return mode_of(self.values)

    def changed(self, changes: Mapping[str, object]) -> "Draft":
        """Keys are set, or unset with None. If that leaves the mode, its input goes on the shelf."""
        values = {key: value for key, value in {**self.values, **changes}.items() if value is not None}
        shelf = {**self.shelf, self.mode: mode_keys(self.values)}
        return Draft(values, {mode: keys for mode, keys in shelf.items() if mode != mode_of(values)}, self.place)
