"""Opening a report in the explorer, from a script, a notebook or a command."""

import atexit
import os
import signal
import socket
import subprocess
import sys
import time
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tokviz.case.files import write_case
from tokviz.case.links import CASE_VARIABLE, RECORDING_VARIABLE
from tokviz.dataset.checking.report import SetReport
from tokviz.errors import TokvizError
from tokviz.report import Report
from tokviz.runs.report import RunReport
from tokviz.runs.tour import Tour

_SECONDS_TO_START = 90
_NO_BATCH = "No batch was recorded, so there is none to show."


def open_in_explorer(report: Report | SetReport | RunReport) -> str:
    """Start the app on this machine with the report, until Python exits, and give its address."""
    closing = ExitStack()
    server, address = closing.enter_context(_serving(report))
    atexit.register(_close, server, address, closing)
    webbrowser.open(address)
    return address


def show_until_stopped(run: RunReport) -> None:
    """For a command. It reads no input, which may be a pipe or hold keys that were meant for the program."""
    if not Tour.of(run).steps:
        print(_NO_BATCH, file=sys.stderr)
        return
    hangs_up = hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
    stops = [signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if hangs_up else [])]

    def stop(*_: object) -> None:
        for each in stops:  # A second one would cut the tidying short.
            signal.signal(each, signal.SIG_IGN)
        raise KeyboardInterrupt

    for each in stops:
        signal.signal(each, stop)
    with suppress(KeyboardInterrupt), _serving(run) as (server, address):
        print(f"The explorer is open at {address} (Ctrl-C closes it).", file=sys.stderr, flush=True)
        webbrowser.open(address)
        while server.poll() is None:  # On Windows, Ctrl-C does not end a `wait`.
            time.sleep(0.2)


@contextmanager
def _serving(report: Report | SetReport | RunReport) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    with TemporaryDirectory(prefix="tokviz-", ignore_cleanup_errors=True) as folder:
        opening = _written(report.worst if isinstance(report, SetReport) else report, Path(folder))
        with socket.create_server(("localhost", 0)) as probe:
            port = probe.getsockname()[1]
        server = subprocess.Popen(
            [sys.executable, "-m", "tokviz.cli", "serve", "--port", str(port)],
            # The server's own temporary files go with the folder.
            env={**os.environ, **opening, "TMPDIR": folder, "STREAMLIT_SERVER_HEADLESS": "true"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            _wait_for(server, port)
            yield server, f"http://localhost:{port}/"
        finally:
            server.kill()
            server.wait()


def _written(report: Report | RunReport, folder: Path) -> dict[str, str]:
    """It gives the variable by which the app finds the file."""
    file = folder / "opening.json"
    if isinstance(report, RunReport):
        if not Tour.of(report).steps:
            raise TokvizError(_NO_BATCH)
        report.recording.save(file)
        return {RECORDING_VARIABLE: str(file)}
    case = report.case
    if report.checkpoint and report.checkpoint.origin.kind == "object":
        if report.checkpoint.facts.engine:
            raise TokvizError("The explorer cannot take this object: pass the encoding's name, or its .tiktoken file.")
        saved, model = folder / "tokenizer", report.checkpoint.model_origin
        report.checkpoint.unchanged.copy_tokenizer().save_pretrained(saved)
        case = case.model_copy(update={"checkpoint": str(saved), "model": model.name if model else None})
    file.write_text(write_case(case), encoding="utf-8")
    return {CASE_VARIABLE: str(file)}


def _wait_for(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + _SECONDS_TO_START
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("localhost", port)):
            return
        time.sleep(0.2)
    raise TokvizError("The explorer did not start: run “tokviz serve” to see why.")


def _close(server: subprocess.Popen[bytes], address: str, closing: ExitStack) -> None:
    """A script in a terminal would end before anyone has looked."""
    with closing, suppress(KeyboardInterrupt, EOFError):
        if server.poll() is None and sys.stdin and sys.stdin.isatty() and not hasattr(sys, "ps1"):
            input(f"The explorer is open at {address}. Press Enter to close it.")
