"""A saved recording on Explore and in `tokviz audit`, whoever wrote it."""

import base64
import json
from functools import reduce
from operator import getitem

import pytest

from tests.released.recording_1 import recording
from tests.support.tab import Tab
from tokviz.checkpoints import DEMOS, Policy
from tokviz.checkpoints.loading import cache
from tokviz.ui.pages import PAGES

GUEST = Policy(is_guest=True)
ODD = (None, -1, 10**30, 1e308, "\ud800\x1b", [], [[-(10**30)]], {"a": {}})


def opened(whole=None, policy=GUEST, page="explore"):
    tab = Tab(page)
    tab.session.policy = policy
    data = whole if isinstance(whole, bytes) else json.dumps(whole or recording()).encode()
    return tab.act("open", name="kept", content=base64.b64encode(data).decode())


def call_to(tab, title):
    return tab.act("call", to=next(at for at, each in enumerate(tab.data["run"]["calls"]) if each.startswith(title)))


def details(tab):
    return {each["code"]: each["detail"] for each in tab.data["report"]["findings"]}


def test_calls_that_raised_come_first_and_stepping_stops_at_either_end():
    tab = opened(page="compare")
    titles = [each.split(": ")[0] for each in tab.data["run"]["calls"]]
    assert set(titles[:2]) == {"Evaluation batch 2 at train.py:13", "Collator call at train.py:9"}
    ways = ("previous", "next", "next", "next", 7, "previous")
    assert [tab.act("call", to=to).data["run"]["at"] for to in ways] == [0, 1, 2, 2, 2, 1]


def test_a_call_without_rows_shows_its_cause():
    data = call_to(opened(), "Collator").data
    assert (data["report"]["batch"], data["report"]["findings"][0]["code"]) == (None, "ragged-batch")
    assert data["run"]["error"].startswith("ValueError: expected")


def test_a_call_that_raised_for_no_known_cause_is_not_called_clear():
    whole = recording()
    whole["calls"] = [whole["calls"][0] | {"error": {"type": "OutOfMemoryError", "message": ""}}]
    data = opened(whole).data
    assert (data["report"]["allClear"], data["run"]["error"]) == (None, "OutOfMemoryError")


def test_an_edit_hands_over_to_the_usual_rules_with_the_live_model_and_undo_hands_back():
    tab = call_to(opened(), "Evaluation batch 2")
    assert "The call raised IndexError" in details(tab)["id-out-of-range"]
    found = details(tab.type(batch=str([[3] * 9 + [9]])))
    assert "exceeds-model-limit" in found and "The call raised" not in found["id-out-of-range"]
    assert tab.data["run"]["isChanged"] and tab.type(batch="[[").data["run"]["isChanged"]
    assert "The call raised IndexError" in details(tab.act("undo"))["id-out-of-range"]
    assert tab.act("undo").act("undo").data["run"] is None and tab.visit.inputs == {"texts": ["sky"]}


def test_the_recorded_tokenizer_takes_changes_and_another_model():
    tab = call_to(opened(), "Evaluation batch 1")
    tab.visit.set({"added_tokens": ["sea"], "model": "demo:wordpiece"})
    assert (tab.problem, tab.visit.checkpoint().facts.size, tab.visit.checkpoint().kind) == ("", 8, "encoder")
    tab.visit.set({"follow_file": True})
    assert "unset it" in tab.problem


def test_another_visitor_cannot_name_the_recorded_tokenizer():
    first, second = opened(), Tab()
    second.session.policy = GUEST
    second.act("pick", name=first.data["settings"]["checkpoint"])
    assert "not open" in second.problem and second.data["run"] is None


def test_a_reload_comes_back_to_the_same_call():
    tab = opened().act("call", to=2)
    values = dict(tab.visit.values)
    run = tab.act("call", to=0).act("restore", values=values, revision=None).data["run"]
    assert (run["at"], run["isChanged"]) == (2, False)


@pytest.mark.parametrize("title", ["Collator", "Evaluation batch 2"])
def test_share_declines_and_the_exports_and_other_pages_work(title):
    tab = call_to(opened(), title)
    assert "tokviz run --save" in tab.act("share", address="http://localhost/").reply["says"]
    assert b"The call raised" in base64.b64decode(tab.act("export", what="html").reply["base64"])
    for what in ("python", "csv"):
        assert ("no rows" in tab.act("export", what=what).problem) == (title == "Collator")
    tab.visit.set({"compare": [{"checkpoint": "demo:bpe"}]})
    for tab.page in PAGES:
        assert "tokviz failed" not in tab.problem and "not open" not in tab.problem
    tab.session.end()


def test_nothing_that_a_recording_names_is_looked_for(monkeypatch):
    whole, folder, asked = recording(), str(DEMOS["demo:bpe"]), []
    whole["models"]["m"]["name"] = whole["tokenizers"]["t"]["name"] = folder
    whole["originals"] = {}
    whole["vocabularies"]["v"]["adapter_config.json"] = {"text": json.dumps({"base_model_name_or_path": folder})}
    whole["calls"][0]["tokenizers"] = []
    for name in ("locate", "locate_tokenizer"):
        real = getattr(cache, name)
        monkeypatch.setattr(cache, name, lambda *given, real=real: asked.append(given) or real(*given))
    tab = call_to(opened(whole, Policy()), "Evaluation batch 1")
    assert "No tokenizer was found" in tab.data["run"]["remarks"][0] and not asked


@pytest.mark.parametrize(
    ("data", "policy", "says"),
    [
        (json.dumps(recording()).encode()[:900], GUEST, "no whole recording"),
        (recording() | {"tokviz_recording": 2}, GUEST, "“kept” was recorded by a newer tokviz"),
        (recording() | {"tokviz_recording": "x"}, GUEST, "no whole recording"),
        (recording() | {"models": {}}, GUEST, "lacks a tokenizer or a model"),
        (recording() | {"calls": []}, GUEST, "no batch to show"),
        (recording() | {"calls": recording()["calls"] * 700}, GUEST, "too many"),
        (recording(), Policy(True, ("demo:wordpiece",), only_named=True), "its host named"),
    ],
    ids=["cut", "newer", "no version", "incomplete", "empty", "long", "not allowed"],
)
def test_a_file_that_cannot_be_shown_gets_a_sentence_and_the_case_stays(data, policy, says):
    tab = opened(data, policy)
    assert says in tab.problem and tab.problem.count(". ") == 0
    assert (tab.visit.inputs, tab.data["undo"]) == ({"texts": ["sky"]}, None)


def places(value, path=()):
    for key, each in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        if path[:2] != ("calls", 0) and len(path) < 5:
            yield (*path, key)
            yield from places(each, (*path, key))


def test_an_odd_value_anywhere_is_shown_or_refused_in_a_sentence(cli, tmp_path):
    for number, (*path, key) in enumerate(places(recording())):
        for odd in ODD[number % 4 :: 4]:
            whole = recording()
            reduce(getitem, path, whole)[key] = odd
            tab = opened(whole)
            problems = [tab.problem, *(tab.act("call", to="next").problem for _ in range(2))]
            (tmp_path / "kept").write_text(json.dumps(whole))
            status, out, err = cli("audit", tmp_path / "kept")
            assert status in (0, 1, 2) and "\x1b" not in out + err, (path, key, odd)
            assert "tokviz failed" not in "".join([*problems, err]), (path, key, odd)
