"""The command as `pip install` leaves it: outside the checkout, and without torch."""

import os
import subprocess
import sys
import sysconfig

import pytest
from playwright.sync_api import expect

from tests.support.driving import ROOT, serving
from tests.support.locators import cells, pick
from tests.support.quick import skip_if_quick


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The built wheel, beside links to this environment's packages except torch and the checkout."""
    skip_if_quick("the network")
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps", ROOT], check=True)
    packages = sysconfig.get_path("purelib", "venv", {"base": str(folder)})
    for entry in os.scandir(sysconfig.get_path("purelib")):
        if "torch" not in entry.name and "tokviz" not in entry.name and entry.name != "__pycache__":
            os.symlink(entry.path, os.path.join(packages, entry.name))  # noqa: PTH118, PTH211
    return python.with_name("tokviz")


def test_the_installed_command_encodes(installed, tmp_path):
    done = subprocess.run(
        [installed, "encode", "demo:wordpiece", "the sky", "--count"], cwd=tmp_path, capture_output=True
    )
    assert (done.returncode, done.stdout.split(), done.stderr) == (0, [b"4"], b"")


def test_the_installed_app_serves_and_when_shared_opens_no_folder(installed, tab, tmp_path):
    with serving([installed, "serve", "--shared", "--checkpoint", "demo:wordpiece", "--port"], tmp_path) as (
        address,
        *_,
    ):
        page = tab(address)
        expect(cells(page).nth(1)).to_have_text("the", timeout=90_000)
        pick(page, str(ROOT / "tokviz" / "checkpoints" / "demos" / "bpe"))
        expect(page.locator("[data-problem]")).to_contain_text("opens no folders")
