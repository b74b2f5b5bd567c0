"""Files and pipes get UTF-8 where the locale has another encoding, as on Windows."""

import os
import subprocess
import sys

import pytest

from tests.support.quick import skip_if_quick

ASCII_LOCALE = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
TEXT = "café 深"


def python(*arguments, stdin="", **variables):
    skip_if_quick("a new process")
    environment = {**os.environ, **ASCII_LOCALE, **variables}
    return subprocess.run([sys.executable, *arguments], input=stdin.encode(), capture_output=True, env=environment)


def test_a_redirected_script_runs_and_holds_the_text(tmp_path):
    done = python("-m", "tokviz.cli", "encode", "demo:bpe", "-", "--python", stdin=TEXT, PYTHONIOENCODING="cp1252")
    assert TEXT in done.stdout.decode()
    (script := tmp_path / "script.py").write_bytes(done.stdout)
    assert python(script).returncode == 0


@pytest.mark.parametrize("command", ["explain", "lengths"])
def test_a_piped_report_is_utf_8(command):
    assert TEXT.split()[0] in python("-m", "tokviz.cli", command, "demo:bpe", "-", stdin=TEXT).stdout.decode()


def test_a_piped_refusal_is_utf_8():
    assert "“absent.csv”" in python("-m", "tokviz.cli", "lengths", "demo:bpe", "absent.csv").stderr.decode()


def test_a_guests_heavy_case_needs_no_utf_8_locale():
    program = f"""
from tests.support.tab import Tab
from tokviz.checkpoints import Policy

texts = [{TEXT + " "!a} * 9_000]
guest = Tab(texts=texts)
guest.session.policy = Policy(is_guest=True)
assert guest.act("tab", tab="decoded").data["report"] == Tab(texts=texts).act("tab", tab="decoded").data["report"]
assert guest.data["report"] and guest.visit._report is None
"""
    done = python("-c", program)
    assert done.returncode == 0, done.stderr
