"""The `--quick` run, which has no network, browser, torch or server, and the closing list of what was skipped."""

import os
import sys
from collections import Counter

import pytest

_VARIABLE = "TOKVIZ_QUICK"


def skip_if_quick(needs):
    if os.environ.get(_VARIABLE):
        pytest.skip(f"needs {needs}: run the tests without --quick", allow_module_level=True)


def import_torch():
    skip_if_quick("torch")
    return pytest.importorskip("torch", reason="needs torch: run the tests without --no-torch")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="skip what needs the Hub, a browser, torch or a new process")


def pytest_configure(config):
    if config.getoption("--quick"):
        from tokviz.checkpoints.loading import hub

        os.environ[_VARIABLE] = "1"
        sys.modules["torch"] = None
        hub.snapshot = lambda *_: skip_if_quick("the Hub")


def pytest_terminal_summary(terminalreporter):
    reasons = Counter(each.longrepr[2].removeprefix("Skipped: ") for each in terminalreporter.stats.get("skipped", ()))
    if reasons:
        terminalreporter.section("skipped")
    for reason, times in reasons.most_common():
        terminalreporter.line(f"{times:5} {reason}")
