"""The data that the browser draws. Its types here are the source of web/protocol.d.ts."""

import json


def to_json(payload: object) -> str:
    """Dataclasses become objects."""
    return json.dumps(payload, separators=(",", ":"), default=vars)
