"""From a case and a checkpoint to the rows that the model receives."""

from tokviz.case.labels import IGNORED
from tokviz.encoding.batch import Batch, Cells, Row, Run, Source
from tokviz.encoding.call import encode

__all__ = ["IGNORED", "Batch", "Cells", "Row", "Run", "Source", "encode"]
