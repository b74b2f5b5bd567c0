"""What one visitor has chosen on the Dataset page."""

import re
from dataclasses import dataclass, field

from tokviz.dataset.lengths.costs import Costs
from tokviz.dataset.lengths.survey import BATCH_SIZE, Survey
from tokviz.dataset.readers.files import DataFile
from tokviz.errors import TokvizError
from tokviz.ui.session.data import DataState
from tokviz.wording import count, quote

_MOST = 10**9
_WHOLE = re.compile(r"\d{1,10}|\d{1,3}(,\d{3}){1,3}")


@dataclass
class DatasetState(DataState):
    # The numbers are kept as they were typed, so that a wrong one stays in its field. An empty one is unset.
    sample: str = ""
    max_length: str = ""
    batch_size: str = ""
    multiple: str = ""
    header_line: str = ""
    # The latest figures of the survey that is running, if it has any yet.
    so_far: list[Survey] = field(default_factory=list)

    def use(self, uploads: list[DataFile], path: str) -> None:
        self.max_length = self.header_line = ""
        super().use(uploads, path)

    def batching(self) -> tuple[int, int | None]:
        batch_size = whole_number("batch_size", self.batch_size) or BATCH_SIZE
        return batch_size, whole_number("pad_to_multiple_of", self.multiple)

    def costs(self, measured: Survey) -> Costs:
        specials = measured.tally.specials
        why = f" (each row has {count(specials, 'special token')})" if specials else ""
        return measured.costs(whole_number("max_length", self.max_length, specials + 1, why), *self.batching())


def whole_number(name: str, typed: str, least: int = 1, why: str = "") -> int | None:
    if not typed:
        return None
    if _WHOLE.fullmatch(typed) and least <= (number := int(typed.replace(",", ""))) <= _MOST:
        return number
    raise TokvizError(
        f"{name} cannot be {quote(typed)}: give a whole number from {least}{why} to {_MOST:,}, or clear it."
    )
