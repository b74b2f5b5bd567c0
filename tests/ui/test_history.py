"""No action loses what was typed."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.tab import Tab
from tokviz.checkpoints import DEMOS
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE
from tokviz.ui.examples import EXAMPLES

CHAT = [[{"role": "user", "content": "mine"}]]
FILES = [(file.name, file.read_bytes()) for file in DEMOS["demo:bpe"].iterdir()]
STEPS = st.one_of(
    st.sampled_from(["texts", "pairs", "chats", "completions", "words", "batch"]).map(lambda m: ("mode", {"mode": m})),
    st.sampled_from(sorted(DEMOS)).map(lambda name: ("pick", {"name": name})),
    st.sampled_from(["undo", "redo", "template", "hint"]).map(lambda name: (name, {})),
    st.just(("truncation", {"name": "only_first"})),
    st.just(("paste-chats", {"text": json.dumps(CHAT)})),
    st.text("abc ", min_size=1, max_size=4).map(lambda text: ("type", {"texts": [text]})),
)


@settings(max_examples=60)
@given(st.lists(STEPS, max_size=12))
def test_undo_leads_back_through_every_state_and_redo_forward_again(steps):
    tab = Tab()
    history = tab.visit.history
    trail = [history.now]
    for name, fields in steps:
        tab.type("A step", **fields) if name == "type" else tab.act(name, **fields)
        assert tab.data["editor"]["inputs"] == tab.visit.inputs
        if name == "undo":
            trail = trail[:-1] or trail
            assert history.now == trail[-1]
        elif history.now != trail[-1] or len(history.past) == len(trail):
            trail.append(history.now)
    for earlier in reversed(trail[:-1]):
        assert tab.act("undo").visit.history.now == earlier
    assert tab.data["undo"] is None
    for later in trail[1:]:
        assert tab.act("redo").visit.history.now == later


def test_an_example_leaves_the_input_of_another_mode_and_undo_brings_back_the_input_that_it_replaced():
    tab = Tab(chats=CHAT).act("mode", mode="texts").type(texts=["typed"])
    tab.act("example", title=next(example.title for example in EXAMPLES if "chats" in example.case))
    assert tab.act("mode", mode="texts").visit.inputs == {"texts": ["typed"]}
    tab.act("undo").act("undo").act("mode", mode="chats")
    assert tab.visit.inputs == {"chats": CHAT}


def test_keystrokes_in_a_row_are_one_step_and_a_setting_is_another():
    tab = Tab(texts=["a"]).type(texts=["ab"]).type(texts=["abc"])
    tab.visit.set({"max_length": 4})
    assert tab.act("undo").visit.values == {"checkpoint": "demo:wordpiece", "texts": ["abc"]}
    assert tab.act("undo").visit.inputs == {"texts": ["a"]}


def test_keys_typed_just_as_the_mode_changes_are_kept():
    tab = Tab(texts=["a"])
    old = tab.data["editor"]["revision"]
    tab.act("mode", mode="words").act("edit", revision=old, inputs={"texts": ["ab"]})
    assert tab.visit.mode == "words"
    assert tab.act("mode", mode="texts").visit.inputs == {"texts": ["ab"]}


def test_a_fix_that_unsets_tags_reaches_the_editor():
    tab = Tab(words=[["a", "b"]], tags=[[0, 1]])
    old = tab.data["editor"]["revision"]
    editor = tab.act("unset", key="tags").data["editor"]
    assert editor["inputs"] == {"words": [["a", "b"]]}
    assert editor["revision"] != old


def test_a_later_upload_completes_the_tokenizer_and_undo_finds_the_earlier_one():
    tab = Tab()
    tab.visit.take_upload(FILES)
    tab.visit.take_upload([("chat_template.jinja", b"{{ messages[0].content }}")])
    assert tab.visit.checkpoint().facts.chat_template == "{{ messages[0].content }}"
    assert tab.act("undo").visit.checkpoint().facts.chat_template is None
    tab.visit.end()


def test_the_plain_template_gives_way_to_a_chat_models_template():
    tab = Tab(chats=CHAT).act("template")
    assert tab.act("pick", name="demo:bpe").data["editor"]["inputs"]["chat_template"] == PLAIN_TEMPLATE
    tab.visit.take_upload([*FILES, ("chat_template.jinja", b"{{ messages[0].content }}")])
    assert tab.data["editor"]["inputs"] == {"chats": CHAT}
    tab.visit.end()


def test_the_compared_checkpoints_outlast_an_example():
    tab = Tab(texts=["a"], compare=[{"checkpoint": "demo:bpe"}]).act("example", title=EXAMPLES[0].title)
    assert tab.visit.values["compare"] == [{"checkpoint": "demo:bpe"}]


def test_a_new_step_after_undo_leaves_nothing_to_redo():
    tab = Tab(texts=["a"]).type("First", texts=["b"]).act("undo").type("Second", texts=["c"])
    assert (tab.data["redo"], tab.act("redo").visit.inputs) == (None, {"texts": ["c"]})
