"""The folder in which the processes of one run write, each thing to a file of its own."""

from __future__ import annotations

import hashlib
import json
import os
import threading
import time
from pathlib import Path
from typing import Any


class Journal:
    def __init__(self, folder: str) -> None:
        self.folder = Path(folder)

    def new_name(self, kind: str) -> str:
        """Names sort by their time."""
        return f"{kind}-{time.time_ns():020}-{os.getpid()}-{threading.get_ident()}"

    def write(self, name: str, value: Any) -> None:
        self._write(name, json.dumps(value, default=str))

    def share(self, kind: str, value: Any) -> str:
        """Write what many calls refer to, once. It gives the key."""
        text = json.dumps(value, default=str)
        key = hashlib.sha256(text.encode()).hexdigest()[:16]
        if not (self.folder / f"{kind}-{key}.json").exists():
            self._write(f"{kind}-{key}", text)
        return key

    def _write(self, name: str, text: str) -> None:
        """A process may be killed at any time, and must leave no half of a file."""
        part = self.folder / self.new_name("part")
        part.write_text(text, encoding="ascii")
        part.replace(self.folder / f"{name}.json")
