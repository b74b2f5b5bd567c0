"""The ways in which tokviz is installed agree with each other."""

import tomllib

import pytest
from packaging.requirements import Requirement

import run
from tests.support.driving import ROOT


def test_requirements_txt_holds_every_dependency_within_its_range():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    listed = {each.name: each.specifier for each in (Requirement(line) for line in lines if line[0] != "#")}
    for needed in map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]):
        pins = [clause.version for clause in listed[needed.name] if clause.operator == "=="]
        assert pins[0] in needed.specifier if pins else listed[needed.name] == needed.specifier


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
