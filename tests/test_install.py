"""The ways in which tokviz is installed agree with each other."""

import os
import subprocess
import sys
import tomllib

import psutil
import pytest
from packaging.requirements import Requirement
from packaging.version import Version

import run
from tests.support.driving import ROOT, free_port
from tests.support.quick import skip_if_quick
from tokviz.checkpoints import DEMOS

DEPENDENCIES = list(map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]))


def test_requirements_txt_holds_every_dependency_within_its_range():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    listed = {each.name: each.specifier for each in (Requirement(line) for line in lines if line[0] != "#")}
    for needed in DEPENDENCIES:
        pins = [clause.version for clause in listed[needed.name] if clause.operator == "=="]
        assert pins[0] in needed.specifier if pins else listed[needed.name] == needed.specifier


@pytest.mark.parametrize("needed", DEPENDENCIES, ids=lambda each: each.name)
def test_a_dependency_is_capped_only_at_a_major_version(needed):
    caps = [clause for clause in needed.specifier if clause.operator not in (">=", "!=")]
    assert all(cap.operator == "<" and len(Version(cap.version).release) == 1 for cap in caps)


@pytest.mark.parametrize(
    "tokenizer",
    [
        "__import__('transformers').AutoTokenizer.from_pretrained(folder)",
        "__import__('tokenizers').Tokenizer.from_file(folder + '/tokenizer.json')",
    ],
    ids=["transformers", "tokenizers"],
)
def test_an_audit_of_a_tokenizer_object_imports_neither_streamlit_nor_tiktoken(tokenizer):
    skip_if_quick("a new process")
    script = f"""
import sys, tokviz
folder = {str(DEMOS["demo:wordpiece"])!r}
result = tokviz.audit({{"input_ids": [[2, 7, 3, 10**6]]}}, {tokenizer})
print(result.findings[0].code, bool(repr(result)), *{{"streamlit", "tiktoken"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["id-out-of-range", "True"]


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_stopping_run_py_with_sigterm_stops_its_server():
    skip_if_quick("a server")
    port = free_port()
    installed = "import run, sys; run.install, run.PYTHON = len, sys.executable; sys.exit(run.main())"
    command = [sys.executable, "-c", installed, "--port", str(port), "--checkpoint", "demo:bpe"]
    environment = {**os.environ, "STREAMLIT_SERVER_HEADLESS": "true", "PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True) as script:
        next(line for line in script.stdout if f":{port}" in line)
        (server,) = psutil.Process(script.pid).children()
        try:
            script.terminate()
            assert (script.wait(60), server.is_running()) == (143, False)
        finally:
            if server.is_running():
                server.kill()


@pytest.mark.parametrize(("macos", "machine"), [("15.1", "x86_64"), ("13.6.1", "arm64")])
def test_a_mac_without_a_torch_wheel_is_told_the_flag_before_anything_is_installed(
    macos, machine, monkeypatch, tmp_path
):
    monkeypatch.setattr(run, "STAMP", tmp_path / "none")
    monkeypatch.setattr(run.platform, "mac_ver", lambda: (macos, (), machine))
    monkeypatch.setattr(run.platform, "machine", lambda: machine)
    with pytest.raises(SystemExit, match="--no-torch"):
        run.install({"app", "torch"})


@pytest.mark.parametrize(("macos", "machine"), [("14.0", "arm64"), ("", "x86_64")])
def test_other_machines_get_torch(macos, machine):
    assert run.torch_has_wheel(macos, machine)
