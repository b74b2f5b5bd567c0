"""Stepping through a run: from an upload, and from `tokviz run --open`."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.test_access import AXE, OVERFLOWS, SERIOUS
from tests.released.recording_1 import recording
from tests.support.driving import require, serve_command, serving
from tests.support.locators import button, cells
from tests.support.quick import import_torch
from tokviz.checkpoints import DEMOS

PROGRAM = """\
import sys, torch
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel
tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
model = GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), n_positions=4, n_embd=8, n_layer=1, n_head=1)).eval()
try:
    for text in ("the", "the sky is blue and the sea is deep"):
        model(**tokenizer(text, return_tensors="pt"))
finally:
    sys.exit(3)
"""


@pytest.fixture(scope="module")
def shared(browser):
    with serving(serve_command("--shared", "--checkpoint", "demo:bpe")) as (address, log, _):
        yield address
        assert "Traceback" not in log()


def upload(field, whole):
    field.set_input_files({"name": "kept", "mimeType": "text/plain", "buffer": json.dumps(whole).encode()})


def test_a_guest_uploads_steps_edits_and_undoes_and_nobody_else_sees_it(shared, tab):
    page = tab(shared)
    cells(page).first.wait_for(timeout=90_000)
    page.get_by_text("Revision, upload, versions").click()
    upload(page.locator(".st-key-upload input"), recording())
    bar = page.get_by_role("region", name="Recording", exact=True)
    expect(bar).to_contain_text("It raised IndexError")
    button(page, "Next").click()
    expect(page.locator('[data-code="ragged-batch"]')).to_be_visible()
    expect(button(page, "Next")).to_be_focused()
    page.get_by_label("Recorded call").select_option(index=2)
    expect(cells(page)).to_have_text(["the", "sky"])
    page.get_by_label("The batch", exact=True).fill("[[6]]")
    expect(cells(page)).to_have_text(["blue"])
    expect(bar).to_contain_text("no longer as recorded")
    button(page, "Undo").click()
    expect(bar).not_to_contain_text("no longer as recorded")
    upload(page.get_by_label("Case file"), recording() | {"tokviz_recording": 2})
    expect(page.locator("[data-problem]")).to_contain_text("newer tokviz")
    expect(cells(page)).to_have_text(["the", "sky"])
    other = tab(shared)
    cells(other).first.wait_for()
    expect(other.locator(".tv-run")).to_be_hidden()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_the_bar_has_no_serious_fault_fits_and_keeps_markup_as_text(shared, tab, scheme, width):
    require(AXE.exists(), "axe-core with `npm install`")
    page, whole = tab(shared, color_scheme=scheme, viewport={"width": width, "height": 900}), recording()
    whole["calls"][1]["error"]["message"] = "<img src=x>" + "x" * 150
    cells(page).first.wait_for(timeout=90_000)
    upload(page.get_by_label("Case file"), whole)
    expect(page.locator(".tv-run code")).to_contain_text("<img src=x>")
    page.get_by_text("About this run").click()
    page.add_script_tag(path=AXE)
    assert (page.evaluate(SERIOUS), page.evaluate(OVERFLOWS)) == ([], False)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_open_serves_without_a_terminal_until_stopped_and_keeps_the_status_and_no_file(tab, tmp_path):
    import_torch()
    (tmp_path / "train.py").write_text(PROGRAM)
    (temporary := tmp_path / "tmp").mkdir()
    command = [sys.executable, "-m", "tokviz.cli", "run", "--open", "--", sys.executable, "train.py", DEMOS["demo:bpe"]]
    variables = {**os.environ, "TMPDIR": str(temporary), "BROWSER": "true"}
    pipes = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, env=variables, **pipes) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"http://localhost:\d+/", line)))
            page = tab(address)
            expect(page.locator('[data-code="exceeds-model-limit"]')).to_contain_text("raised", timeout=90_000)
            button(page, "Next").click()
            expect(cells(page)).to_have_text(["t", "he"])
            page.reload()
            expect(page.locator(".tv-run option:checked")).to_contain_text("Evaluation batch 1 at train.py:7")
            page.close()
        finally:
            process.send_signal(signal.SIGTERM)
    assert (process.returncode, list(temporary.glob("tokviz*"))) == (3, [])
