"""Output that must survive an odd terminal, and a terminal that must survive odd input."""

import io
import json
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.support.quick import skip_if_quick

TOKVIZ = [sys.executable, "-m", "tokviz.cli"]
RED = "\x1b[31m"


def test_escape_codes_in_tags_and_file_names_never_reach_the_terminal(cli, tmp_path, copy_of):
    folder = copy_of("demo:bpe").rename(tmp_path / f"a{RED}b")
    (data := tmp_path / f"{RED}.csv").write_text(f"text{RED}\nThe sky\nis blue\n")
    for arguments in (
        ("encode", "demo:wordpiece", "a b", "--words", "--tags", f"O {RED}X"),
        ("encode", folder, "a"),
        ("check", folder),
        ("scan", tmp_path),
        ("lengths", folder, data),
        ("lengths", folder, tmp_path / f"missing{RED}.csv"),
    ):
        _, out, err = cli(*arguments)
        assert "[31m" in out + err
        assert "\x1b" not in out + err


def test_the_script_that_lengths_prints_stays_whole_in_a_narrow_terminal(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    (data := tmp_path / "data.csv").write_text("text\nThe sky\nis blue\n")
    script = json.loads(cli("lengths", "demo:wordpiece", data, "--json")[1])["python"]
    assert max(map(len, script.splitlines())) > 40
    assert cli("lengths", "demo:wordpiece", data)[1].endswith(script)


@pytest.mark.parametrize(
    "arguments",
    [("encode", "demo:bpe", "深 🤗"), ("explain", "demo:bpe", "深"), ("check", "demo:bpe"), ("encode", "--help")],
)
def test_a_cp1252_console_gets_what_it_can_show(arguments, cli, monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(console, "isatty", lambda: True)
    monkeypatch.setattr(sys, "stdout", console)
    assert cli(*arguments)[::2] == (0, "")
    assert (console.encoding, len(console.buffer.getvalue()) > 20) == ("cp1252", True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("form", [[], ["--json"], ["--ids"]])
def test_a_full_device_gets_a_sentence(form):
    skip_if_quick("a new process")
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*TOKVIZ, "encode", "demo:bpe", "a", *form], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert b"the device is full" in done.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_ctrl_c_during_the_imports_is_quiet():
    skip_if_quick("a new process")
    command = [sys.executable, "-X", "importtime", *TOKVIZ[1:], "encode", "demo:bpe", "-"]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job inherits an ignored one.
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, preexec_fn=heed) as process:
        next(line for line in process.stderr if b"pydantic" in line)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
        assert process.wait() == 130


def test_json_never_holds_nan(cli):
    _, out, _ = cli("audit", "demo:wordpiece", "-", "--json", stdin=b'{"input_ids": [[2, 9, 3]], "labels": [NaN]}')
    assert json.loads(out, parse_constant=pytest.fail)["rows"][0]["labels"] == "nan"
