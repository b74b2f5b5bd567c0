"""What one visitor has chosen on the Dataset page."""

from dataclasses import dataclass, field

from tokviz.dataset.lengths.survey import BATCH_SIZE, Survey
from tokviz.dataset.readers.files import DataFile
from tokviz.ui.session.data import DataState


@dataclass
class DatasetState(DataState):
    sample: int | None = None
    # None for the recommended one.
    max_length: int | None = None
    batch_size: int = BATCH_SIZE
    multiple: int | None = None
    # The latest figures of the survey that is running, if it has any yet.
    so_far: list[Survey] = field(default_factory=list)

    def use(self, uploads: list[DataFile], path: str) -> None:
        self.max_length = None
        super().use(uploads, path)
