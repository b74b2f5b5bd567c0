"""A question's case follows from the question and from what the learner did, and from nothing else."""

import os
from itertools import count

import pytest

from tests.support.running import DISTILGPT2, ROBERTA, T5
from tests.support.tab import Tab
from tokviz.checkpoints import Policy
from tokviz.checkpoints.reference import DEMOS
from tokviz.lessons.catalog import LESSONS_VARIABLE, catalog, how_to_open
from tokviz.ui.pages.learn.learner import Learner


def written(case, settings="answer: rows[0].padding"):
    return f"---\ntitle: A\ncase: {{{case}}}\n{settings}\n---\n## Question\n## Answer\n"


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.setenv(LESSONS_VARIABLE, str(tmp_path))
    times = count(1)

    def save(*parts):
        (tmp_path / "a.md").write_text(written(*parts))
        os.utime(tmp_path / "a.md", (0, next(times)))  # Two saves can fall on one tick of the clock.
        return catalog().lessons["a"]

    return save


def opened(lesson):
    tab = Tab("learn")
    learner = tab.session.state(Learner)
    learner.begin(lesson)
    return tab, learner


@pytest.mark.parametrize("case_pad", ["", ", pad_fix: eos-as-pad"])
def test_a_stand_in_leaves_with_its_checkpoint(save, case_pad):
    first = DISTILGPT2 if case_pad else "'demo:wordpiece'"
    controls = f"answer: tokenizer.pad\ncontrols: {{checkpoint: [{DISTILGPT2}, {ROBERTA}]}}"
    tab, learner = opened(save(f"checkpoint: {first}, texts: [a, b c d], padding: true{case_pad}", controls))
    for index, pad in ((0, "<|endoftext|>"), (1, "<pad>"), (0, "<|endoftext|>")):
        note = tab.act("control", key="checkpoint", index=index).data["lead"]["note"]
        assert (learner.quiz().answer, bool(note)) == (pad, index == 0 and not case_pad)
    assert tab.act("undo").data["lead"]["note"] is None
    assert learner.quiz().answer == "<pad>"


def test_the_questions_own_checkpoint_comes_back_with_its_pad():
    tab, _ = opened(catalog().lessons["left-or-right"])
    before = tab.data["lesson"]
    assert tab.act("pick", name=ROBERTA).data["lesson"] != before
    assert tab.act("pick", name=DISTILGPT2).data["lesson"] == before


def test_a_stand_in_template_goes_along_to_explore_and_stays_out_of_the_lessons_inputs():
    tab, _ = opened(catalog().lessons["chat-templates"])
    shown = tab.act("pick", name="demo:bpe").data
    assert "plain one stands in" in shown["lead"]["note"] and "chat_template" not in shown["editor"]["inputs"]
    assert "chat_template" in tab.act("go", page="explore").data["editor"]["inputs"]


def test_a_saved_lesson_changes_only_what_the_learner_has_left_alone(save):
    tab, _ = opened(save("checkpoint: 'demo:wordpiece', texts: [a], max_length: 8, padding: true"))
    save("checkpoint: 'demo:wordpiece', texts: [b], max_length: 8, padding: true")
    assert tab.data["editor"]["inputs"] == {"texts": ["b"]}
    revision = tab.type(texts=["mine"]).act("predict", value="0").data["editor"]["revision"]
    pairs = "checkpoint: 'demo:wordpiece', texts: [c, d], pairs: [e, f], max_length: 9"
    save(pairs)
    shown = tab.data
    assert (shown["editor"]["inputs"], shown["editor"]["revision"]) == ({"texts": ["mine"]}, revision)
    assert shown["settings"] == {"checkpoint": "demo:wordpiece", "max_length": 9}
    assert "outcome" in shown["lesson"]
    save(pairs, "answer: width")
    assert "outcome" not in tab.data["lesson"]


def test_allow_is_named_only_where_the_server_is_what_refuses():
    folder = str(DEMOS["demo:bpe"])
    assert "--allow" in how_to_open(folder, Policy(True))
    assert "--allow" in how_to_open(ROBERTA, Policy(True, (folder,), True))
    quiet = [(folder, Policy()), (ROBERTA, Policy(True)), (folder, Policy(True, (folder,), True))]
    assert not any(how_to_open(*each) for each in quiet)


@pytest.mark.parametrize("is_loaded", [False, True])
def test_answers_fit_the_checkpoint_even_if_it_loads_after_the_switch(is_loaded):
    tab = Tab(checkpoint=T5, texts=["a"])
    if is_loaded:
        tab.visit.load()
    assert tab.act("mode", mode="completions").data["editor"]["mode"] == "targets"
