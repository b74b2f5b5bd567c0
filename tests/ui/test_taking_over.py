"""Who gets the uploads of an earlier session."""

import pytest

from tests.support.tab import Tab
from tokviz.checkpoints import DEMOS, Policy
from tokviz.ui.pages.dataset.state import DatasetState
from tokviz.ui.session import departure

FILES = [(file.name, file.read_bytes()) for file in DEMOS["demo:bpe"].iterdir()]
CASE = {"checkpoint": "upload:files", "texts": ["sky"], "pad_fix": "add-pad"}


@pytest.fixture
def earlier(monkeypatch):
    tab = Tab()
    monkeypatch.setitem(departure._sessions, "earlier", tab.session)
    tab.visit.take_upload(FILES)
    tab.session.state(DatasetState).use([], "/data/private.csv")
    yield tab
    tab.session.end()


def test_uploads_that_were_taken_over_end_with_the_new_session_only(earlier):
    folder = earlier.visit.policy.uploads["upload:files"]
    tab = Tab().act("restore", values=CASE, revision=None, sessions=[earlier.session.id])
    earlier.session.end()
    assert (tab.problem, tab.data["files"]) == ("", {"DatasetState": "/data/private.csv"})
    tab.session.end()
    assert not folder.exists()


@pytest.mark.parametrize("is_guest", [False, True], ids=["a wrong id", "a guest with the owner's id"])
def test_nobody_else_takes_them(earlier, is_guest):
    tab = Tab()
    tab.session.policy = Policy(is_guest)
    named = [earlier.session.id] if is_guest else ["", "0" * 32, earlier.session.id[:-1], "é"]
    tab.act("restore", values=CASE, revision=None, sessions=named)
    assert "upload its files again" in tab.problem
    assert (tab.data["files"], earlier.problem) == ({}, "")


def test_files_that_are_uploaded_again_work_at_once_and_keep_their_settings():
    tab = Tab(**CASE | {"checkpoint": "upload:files-2"})
    assert "upload its files again" in tab.problem
    tab.visit.take_upload(FILES)
    assert (tab.problem, tab.visit.values["pad_fix"]) == ("", "add-pad")
    for _ in range(2):
        tab.visit.take_upload(FILES)
    assert len(tab.visit.policy.uploads) == 3
    tab.session.end()


def test_a_compared_upload_that_was_missing_is_found_once_it_is_there():
    tab = Tab("compare", texts=["sky"], compare=[{"checkpoint": "upload:files"}])
    assert tab.data["failures"]
    tab.visit.take_upload(FILES)
    assert tab.data["failures"] == []
    tab.session.end()
