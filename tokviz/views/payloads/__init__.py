"""The data that the browser draws. Its types here are the source of web/protocol.d.ts."""

import json


class Json(str):
    """A payload that is written out already."""


def to_json(payload: object) -> str:
    """Dataclasses become objects."""
    return payload if isinstance(payload, Json) else json.dumps(payload, separators=(",", ":"), default=vars)
