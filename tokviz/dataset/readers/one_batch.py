"""Whether a file is one batch, which is drawn token by token, or a data set, or only an error message."""

import io
import re
from typing import Any, NamedTuple

from tokviz.case import limits
from tokviz.case.inputs import batch_rows
from tokviz.case.pasted import is_batch, read_batch
from tokviz.case.trainers import has_preferences, model_fields
from tokviz.dataset.readers.files import FORMATS, DataFile, suffix_of
from tokviz.dataset.readers.text_files import as_text
from tokviz.decoding import detect_encoding
from tokviz.errors import TokvizError
from tokviz.tracebacks.reading import refuse_traceback
from tokviz.wording import quote

_START_BYTES = 2**16
_LOG_BYTES = 2**25
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')


def refuse_log(file: DataFile, otherwise: str, encoding: str | None = None) -> None:
    """Raise if the file is what a failing program printed. A table's rows may quote any error."""
    suffix = suffix_of(file.name)
    if FORMATS.get(suffix, "text") != "text" or not (codec := encoding or detect_encoding(io.BytesIO(file.start))):
        return
    with file.open() as stream:
        data = stream.read(_LOG_BYTES)
    # Where the end is out of reach, only the first lines can tell.
    text = data.decode(codec, "ignore") if len(data) < _LOG_BYTES else file.start.decode(codec, "ignore")[:300]
    refuse_traceback(text, quote(file.name), otherwise)


class FileBatch(NamedTuple):
    fields: dict[str, Any]
    # Whether it is JSON with an object for each row. More of those would be a data set, so their task is inferred too.
    has_examples: bool


def batch_in(file: DataFile, max_length: int | None, encoding: str | None = None) -> FileBatch | None:
    """The file's batch, or None for a data set.

    A batch holds token ids. As JSON those are also a data set, and are read as one where a batch will not do: for
    too many rows, for a bad row among several, and for `max_length`, since a batch is checked as it stands.
    """
    with file.open() as stream:
        data = stream.read(_START_BYTES)
    codec = encoding or detect_encoding(io.BytesIO(data))
    start = data.decode(codec, "ignore") if codec else ""
    # The cut may have gone through a word.
    if not is_batch(re.sub(r"[^\s,]{1,40}\Z", "", start) if len(data) == _START_BYTES else start):
        return None
    is_json = bool(_JSON.match(start))
    if is_json and file.size > limits.PRINTED_CHARACTERS:
        return None
    with as_text(file, encoding).open(strict=False) as lines:
        text = lines.read(limits.PRINTED_CHARACTERS + 1)
    objects = text.count("{") if is_json else 0
    if objects > (1 if max_length else limits.INPUTS):
        return None
    try:
        batch = read_batch(text, file.name)
        rows = batch_rows(model_fields(batch))
    except TokvizError:
        if objects > 1 or (is_json and text.count("[") > limits.INPUTS):
            return None
        raise
    is_cut = max_length is not None and not has_preferences(batch)
    if is_json and (is_cut or len(rows) > limits.INPUTS):
        return None
    if is_cut:
        raise TokvizError(
            f"{quote(file.name)} is one printed batch, which is checked as it stands: leave out max_length, "
            "or give the rows as JSONL."
        )
    return FileBatch(batch, objects >= len(rows) > 1 or (is_json and FORMATS.get(suffix_of(file.name)) == "JSONL"))
