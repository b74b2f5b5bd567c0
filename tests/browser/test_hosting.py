"""The manual's recipe for a class: replicas behind nginx."""

import os
import re
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.driving import ROOT, eventually, free_port, require, serve_command, serving
from tests.support.locators import cells
from tests.support.running import GPT2, folder_of


@pytest.fixture(scope="module")
def classroom(tmp_path_factory):
    """The proxy's address, and a folder for each replica's temporary files."""
    nginx = require(shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin"), "nginx")
    root, port = tmp_path_factory.mktemp("classroom"), free_port()
    recipe = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/hosting.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    with ExitStack() as running:
        folders = []
        for listed in ("8501", "8502"):
            folders.append(tmp_path_factory.mktemp("replica"))
            command = serve_command("--shared", "--checkpoint", "demo:wordpiece", "--host", "127.0.0.1")
            options = {"TMPDIR": str(folders[-1]), "STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "3"}
            address = running.enter_context(serving(command, **options)).address
            recipe = recipe.replace(f":{listed};", f":{address.rsplit(':')[-1].strip('/')};")
        recipe = recipe.replace("listen 80;", f"listen 127.0.0.1:{port};")
        paths = "".join(f"{kind}_temp_path {root};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        main = (
            f"daemon off; master_process off; pid {root}/pid; events {{}} http {{ access_log off; {paths} {recipe} }}"
        )
        (root / "nginx.conf").write_text(main)
        proxy = running.enter_context(subprocess.Popen([nginx, "-e", root / "log", "-c", root / "nginx.conf"]))
        running.callback(proxy.kill)
        eventually((root / "pid").exists)
        yield f"http://localhost:{port}/", folders


def test_uploads_reach_the_visitors_replica_and_no_other_visitor_and_end_with_the_visit(classroom, tab):
    address, folders = classroom

    def uploads():
        return [len(list(folder.glob("tokviz-upload-*"))) for folder in folders]

    pages = []
    # Visitors land on a replica by chance, so they keep coming until both have one.
    while not all(uploads()) and len(pages) < 16:
        page = tab(address)
        expect(cells(page).first).to_have_text("[CLS]", timeout=90_000)
        page.get_by_text("Revision, upload, versions").click()
        page.locator(".st-key-upload input").set_input_files(folder_of(GPT2) / "tokenizer.json")
        expect(page.locator(".st-key-facts")).to_contain_text("50,257 tokens")
        pages.append(page)
    assert all(uploads())
    assert sum(uploads()) == len(pages)
    for page in pages[1:]:
        page.close()
    eventually(lambda: sum(uploads()) == 1)
    pages[0].locator("textarea").first.fill("Hello")
    expect(cells(pages[0], "input_ids").first).to_have_text("15496")
    pages[0].close()
    eventually(lambda: not any(file for folder in folders for file in folder.glob("tokviz-*")))
