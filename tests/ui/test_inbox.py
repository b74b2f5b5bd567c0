"""The browser's messages are checked, and carried out once and in order."""

import pytest

from tests.support.tab import Tab
from tokviz.case.inputs import INPUT_KEYS
from tokviz.ui.case_keys import Inputs
from tokviz.ui.inbox import receive


def deliver(tab, *actions, seen=0, session=None, page="explore"):
    messages = [{"number": number, "page": page, "action": action} for number, action in enumerate(actions, 1)]
    receive(tab.session, {"session": session or tab.session.id, "seen": seen, "messages": messages})


def test_a_click_is_carried_out_though_a_poll_came_after_it():
    tab = Tab()
    deliver(tab, {"type": "mode", "mode": "pairs"}, {"type": "poll"})
    assert (tab.data["editor"]["mode"], tab.data["done"]) == ("pairs", 2)


def test_a_message_that_arrives_twice_is_carried_out_once():
    tab = Tab()
    first = {"type": "truncation", "name": "only_first"}
    deliver(tab, first)
    tab.visit.set({"truncation": None})
    deliver(tab, first, {"type": "mode", "mode": "words"})
    assert (tab.visit.values.get("truncation"), tab.visit.mode) == (None, "words")


def test_a_message_from_before_a_restart_is_ignored():
    tab = Tab()
    deliver(tab, {"type": "mode", "mode": "pairs"}, session="older")
    assert (tab.visit.mode, tab.session.done) == ("texts", 0)


def test_a_message_from_a_page_that_was_left_means_what_it_meant_there():
    tab = Tab("explore", checkpoint="demo:bpe", texts=["a", "a b"])
    deliver(tab, {"type": "use", "kind": "add-pad"}, page="fix_padding")
    assert tab.data["settings"]["pad_fix"] == "add-pad"


def test_a_reply_stays_until_the_browser_has_seen_it():
    tab = Tab()
    actions = [{"type": "export", "what": "case"}, {"type": "export", "what": "python"}, {"type": "poll"}]
    deliver(tab, *actions)
    assert [reply["name"] for _, reply in tab.data["replies"]] == ["tokviz-case.json", "batch.py"]
    deliver(tab, *actions, seen=1)
    assert [number for number, _ in tab.data["replies"]] == [2]


@pytest.mark.parametrize(
    "action",
    [
        {"type": "no-such"},
        {"type": "mode", "mode": "poems"},
        {"type": "mode"},
        {"type": "pick", "name": 7},
        {"type": "focus", "source": -1, "index": 0},
        {"type": "undo", "more": 1},
        {"type": "scan", "folder": "."},
    ],
)
def test_an_action_that_does_not_fit_its_type_or_its_page_changes_nothing(action):
    tab = Tab()
    before = tab.visit.values
    deliver(tab, action)
    assert "reload the page" in tab.problem
    assert tab.visit.values == before


def test_text_that_was_typed_as_the_mode_changed_waits_in_the_mode_that_was_left():
    tab = Tab()
    revision = tab.visit.revision
    tab.act("mode", mode="words").act("edit", revision=revision, inputs={"texts": ["late"]})
    assert tab.visit.mode == "words"
    assert tab.act("mode", mode="texts").visit.inputs == {"texts": ["late"]}


def test_text_that_is_typed_while_a_case_is_restored_counts():
    tab = Tab()
    restore = {"type": "restore", "values": {"checkpoint": "demo:bpe", "texts": ["a"]}, "revision": "mine"}
    deliver(tab, restore, {"type": "edit", "revision": "mine", "inputs": {"texts": ["ab"]}})
    assert tab.visit.values == {"checkpoint": "demo:bpe", "texts": ["ab"]}


def test_only_a_change_that_the_sidebar_shows_redraws_it():
    tab = Tab()
    assert not tab.type(texts=["red"]).session.widgets_are_stale
    assert tab.act("truncation", name="only_first").session.widgets_are_stale


def test_the_editor_can_send_every_input_key():
    assert Inputs.__annotations__.keys() == set(INPUT_KEYS)
