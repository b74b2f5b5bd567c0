"""JSON and JSONL."""

import json
import re
from functools import partial
from itertools import count, islice
from typing import Any

from tokviz.case import limits
from tokviz.case.files import json_fault, parse_json
from tokviz.dataset.readers.columns import is_chat
from tokviz.dataset.readers.files import DataFile, LeftOut
from tokviz.dataset.readers.json_objects import rows_in
from tokviz.dataset.readers.objects import object_table
from tokviz.dataset.readers.table import Bad, Items, ReadOptions, Table
from tokviz.dataset.readers.text_files import TextFile, as_text
from tokviz.decoding import UNICODE
from tokviz.errors import TokvizError
from tokviz.wording import quote

_BLOCK = 2**16
_SPACE = re.compile(r"\s*")
_AFTER_ITEM = re.compile(r"\s*([],])")


def read_json(file: DataFile, reading: ReadOptions) -> list[Table]:
    """The content decides between JSON and JSONL, since `datasets` writes lines into a .json file."""
    text = as_text(file, reading.encoding, UNICODE)
    with text.open(strict=False) as stream:
        opening = stream.read(_BLOCK).lstrip()[:1]
    table = partial(object_table, file, reading=reading, encoding=text.encoding)
    if not opening or _has_a_row_a_line(text, opening):
        return [table(lambda _: _json_lines(text), "line")]
    if opening == "[":
        return [table(lambda _: _json_array(text), "item")]

    def items(key: str, _: object) -> Items:
        return enumerate(rows_in(_json_whole(text)).by_key[key], 1)

    by_key, beside = rows_in(_json_whole(text))
    tables = [table(partial(items, key), "item") for key in by_key]
    for each, key in zip(tables, by_key, strict=True):
        each.part = key or None
        each.left_out = [
            LeftOut(f"the key {quote(name)} of {quote(file.name)}", "beside the rows", may_be_rows)
            for name, may_be_rows in beside.items()
        ]
    return tables


def _has_a_row_a_line(text: TextFile, opening: str) -> bool:
    is_named_so = text.file.format == "JSONL"
    if opening == "[" and not is_named_so:
        return False
    head = [item for _, item in islice(_json_lines(text), 20)]
    if opening == "[":
        return is_chat(head[0]) or (len(head) > 1 and not isinstance(head[0], Bad))
    objects = sum(isinstance(item, dict) for item in head)
    return objects > 1 or (is_named_so and any(isinstance(item, dict) or type(item) is str for item in head))


def _json_lines(text: TextFile) -> Items:
    decode = json.JSONDecoder(strict=False).decode
    for number, line in enumerate(text.lines(), 1):
        # Files that were joined may each have brought a byte order mark.
        if (row := line.lstrip("\ufeff")).strip():
            try:
                yield number, decode(row)
            except json.JSONDecodeError as error:
                yield number, Bad(f"is not valid JSON ({json_fault(error)})")
            except (ValueError, RecursionError):
                yield number, Bad("is not valid JSON (too deep or too large)")


def _json_array(text: TextFile) -> Items:
    """Item by item with the standard parser, as the streaming ones refuse NaN and numbers of over 64 bits."""
    decode, name = json.JSONDecoder(strict=False).raw_decode, quote(text.file.name)
    with text.open() as stream:
        held, at = stream.read(_BLOCK).lstrip(), 1
        if re.match(r"\[\s*]\s*\Z", held):
            return
        for number in count(1):
            while True:
                fault, may_go_on = "no comma follows it", True
                try:
                    item, end = decode(held, _SPACE.match(held, at).end())  # type: ignore[union-attr]
                    if after := _AFTER_ITEM.match(held, end):
                        break
                    may_go_on = len(held[end:].strip()) < _BLOCK // 2
                except json.JSONDecodeError as error:
                    fault = json_fault(error)
                    may_go_on = error.msg.startswith("Unterminated") or len(held) - error.pos < _BLOCK // 2
                except RecursionError:
                    raise TokvizError(f"{name} is nested too many levels deep: give a list of rows.") from None
                if not may_go_on or not (more := stream.read(max(_BLOCK, len(held) - at))):
                    raise ValueError(f"item {number:,}: {fault}")
                if len(held) - at > limits.ROW_CHARACTERS:
                    raise text.file.row_too_long()
                held, at = held[at:] + more, 0
            yield number, item
            at = after.end()
            if after[1] == "]":
                break
        if held[at:].strip() or any(map(str.strip, iter(partial(stream.read, _BLOCK), ""))):
            raise TokvizError(
                f"{name} goes on after its list: join the lists, or name it .jsonl if each line is a row."
            )


def _json_whole(text: TextFile) -> Any:
    name = quote(text.file.name)
    with text.open() as stream:
        whole = stream.read(limits.UPLOAD_BYTES + 1)
    if len(whole) > limits.UPLOAD_BYTES:
        raise TokvizError(
            f"{name} is one JSON object of over {limits.UPLOAD_BYTES >> 20} MB: "
            "save its rows as a list or as JSONL, which have no limit."
        )
    return parse_json(whole, name)
