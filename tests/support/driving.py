"""Starting the app and a browser, for the tests, the benchmarks and the screenshots."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import sync_playwright

from tests.support.quick import skip_if_quick

ROOT = Path(__file__).parents[2]
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]


class Server(NamedTuple):
    address: str
    log: Callable[[], str]
    pid: int


def find_browser():
    names = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
    return next(filter(None, map(shutil.which, names)), None)


def require(found, name):
    """A test skips without a program that it needs, except in CI."""
    if not found:
        (pytest.fail if os.environ.get("TOKVIZ_REQUIRE_TOOLS") else pytest.skip)(f"install {name} to run this test")
    return found


def eventually(holds, seconds=60):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "it never came to hold"
        time.sleep(0.1)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def open_browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser(), args=QUIET)


def streamlit_command(script, *options):
    return [sys.executable, "-m", "streamlit", "run", str(script), *options, "--server.port"]


def serve_command(*flags):
    return [sys.executable, "-m", "tokviz.cli", "serve", *map(str, flags), "--port"]


@contextmanager
def serving(command=None, cwd=ROOT, **environment):
    """Run a command that takes a port as its last argument."""
    skip_if_quick("a server")
    port = free_port()
    command = [*(command or streamlit_command(ROOT / "app.py")), str(port)]
    environment = {**os.environ, "STREAMLIT_SERVER_HEADLESS": "true", **environment}
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("wb") as output:
        log = Path(folder, "log").read_text
        server = subprocess.Popen(command, cwd=cwd, env=environment, stdout=output, stderr=output)
        try:
            address = f"http://localhost:{port}/"
            deadline = time.monotonic() + 90
            while not _answers(address):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"The app did not start:\n{log()}")
                time.sleep(0.2)
            yield Server(address, log, server.pid)
        finally:
            server.kill()
            server.wait()


def _answers(address):
    try:
        with urllib.request.urlopen(f"{address}_stcore/health", timeout=2):
            return True
    except OSError:
        return False
