"""The start of a GGUF file, which holds its vocabulary. The weights that follow are never read."""

import struct
from array import array
from typing import IO, Any

from tokviz.errors import TokvizError

MAGIC = b"GGUF"
_MOST_BYTES = 200 * 2**20
_STRING, _ARRAY = 8, 9
_NUMBERS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))


def read_header(stream: IO[bytes], name: str) -> tuple[bytes, dict[str, Any]]:
    """A whole GGUF file with the same keys and no tensors, and each key's value."""
    kept, values = bytearray(), {}
    damaged = TokvizError(f"{name} ends within its header, or is damaged: get that file again.")

    def take(size: int) -> bytes:
        data = stream.read(size) if len(kept) + size <= _MOST_BYTES else b""
        if len(data) < size:
            raise damaged
        kept.extend(data)
        return data

    def number(code: str) -> Any:
        return struct.unpack(f"<{code}", take(struct.calcsize(code)))[0]

    def value(kind: int) -> Any:
        if kind == _STRING:
            return take(number("Q")).decode(errors="replace")
        if kind not in _NUMBERS:
            raise damaged
        return number(_NUMBERS[kind])

    if stream.read(4) != MAGIC:
        raise TokvizError(f"{name} does not begin as a GGUF file does: get it again, with “git lfs pull” in a clone.")
    version, _, stated = number("I"), number("Q"), number("Q")
    if version not in (2, 3):
        raise TokvizError(f"{name} is GGUF of a version or a byte order that llama.cpp does not read: convert it anew.")
    kept.clear()
    keys = 0
    for _ in range(stated):
        start, key, kind = len(kept), value(_STRING), number("I")
        if not key:
            raise damaged
        if kind != _ARRAY:
            values[key] = value(kind)
        elif (kind := number("I")) in _NUMBERS:
            values[key] = array(_NUMBERS[kind].replace("?", "B"), take(number("Q") * struct.calcsize(_NUMBERS[kind])))
        else:
            values[key] = [value(kind) for _ in range(number("Q"))]
        if key.startswith("split."):  # llama.cpp would look for the other parts.
            del kept[start:]
        else:
            keys += 1
    whole = MAGIC + struct.pack("<IQQ", version, 0, keys) + kept
    return whole + bytes(-len(whole) % 32), values
