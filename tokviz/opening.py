"""Opening a report in the explorer, from a script or a notebook."""

import atexit
import os
import socket
import subprocess
import sys
import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tokviz.case.files import write_case
from tokviz.case.links import CASE_VARIABLE
from tokviz.errors import TokvizError
from tokviz.report import Report

_SECONDS_TO_START = 90


def open_in_explorer(report: Report) -> str:
    """Start the app on this machine with the report's case, and give its address."""
    folder, case = TemporaryDirectory(prefix="tokviz-"), report.case
    if report.checkpoint and report.checkpoint.origin.kind == "object":
        if report.checkpoint.facts.engine:
            raise TokvizError("The explorer cannot take this object: pass the encoding's name, or its .tiktoken file.")
        saved, model = Path(folder.name, "tokenizer"), report.checkpoint.model_origin
        report.checkpoint.unchanged.copy_tokenizer().save_pretrained(saved)
        case = case.model_copy(update={"checkpoint": str(saved), "model": model.name if model else None})
    file = Path(folder.name, "case.json")
    file.write_text(write_case(case), encoding="utf-8")
    with socket.create_server(("localhost", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen(
        [sys.executable, "-m", "tokviz.cli", "serve", "--port", str(port)],
        env={**os.environ, CASE_VARIABLE: str(file), "STREAMLIT_SERVER_HEADLESS": "true"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    address = f"http://localhost:{port}/"
    atexit.register(_close, server, folder, address)
    _wait_for(server, port)
    webbrowser.open(address)
    return address


def _wait_for(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + _SECONDS_TO_START
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("localhost", port)):
            return
        time.sleep(0.2)
    raise TokvizError("The explorer did not start: run “tokviz serve” to see why.")


def _close(server: subprocess.Popen[bytes], folder: TemporaryDirectory[str], address: str) -> None:
    """A script in a terminal would end before anyone has looked."""
    if server.poll() is None and sys.stdin and sys.stdin.isatty() and not hasattr(sys, "ps1"):
        with suppress(KeyboardInterrupt, EOFError):
            input(f"The explorer is open at {address}. Press Enter to close it.")
    server.kill()
    server.wait()
    folder.cleanup()
