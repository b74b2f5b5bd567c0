"""Labels for answers where a template's turns are hard or impossible to tell apart."""

import re

import pytest

from tests.support.running import codes, execute, finding, fixed, run
from tests.support.template_forms import END, FORMS, MARKERS, TOOLS, chat_with, template
from tests.support.trl_templates import ONE, TEMPLATES, TWO, chats_for, message, tokenizer_for
from tokviz.encoding.chats import rendering

each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
BESIDE_THE_POINT = (
    "no-assistant-mask",
    "prompt-not-a-prefix",
    "exceeds-model-limit",
    "tag-skipped-in-decoding",
    "id-out-of-range",
)
# The last message comes first, so no shorter chat is the start of a longer one.
BACKWARDS = "{% for m in messages | reverse %}{{ m.content }}{{ eos_token }}{% endfor %}"


def typed(chats, template, **keys):
    keys = {"task": "train", "label_rule": "answer", "added_tokens": MARKERS, "tools": TOOLS, **keys}
    return run("demo:bpe", chats=chats, chat_template=template, **keys)


def learned(report, row=0):
    return report.batch.checkpoint.decode([label for label in report.batch.rows[row].labels if label != -100])


def labels(report):
    return [row.labels for row in report.batch.rows]


def faults(report):
    return [each.code for each in report.findings if each.severity != "note" and each.code not in BESIDE_THE_POINT]


@pytest.fixture
def no_grammar(monkeypatch):
    for module in ("chats.rendering", "turns"):
        monkeypatch.setattr(f"tokviz.encoding.{module}.grammar_of", lambda *_: None)


@each_form
@pytest.mark.parametrize("has_grammar", [True, False])
def test_each_answer_is_learned_with_its_call_and_its_end_and_the_script_agrees(form, has_grammar, request):
    if not has_grammar:
        request.getfixturevalue("no_grammar")
    chat = chat_with(form.call)
    report = typed([chat, chat[:5]], form.template)
    assert [learned(report), learned(report, 1)] == ["".join(form.answers), "".join(form.answers[:2])]
    assert execute(report.python)["batch"]["labels"] == labels(report)
    assert faults(report) == []


@each_form
def test_the_script_labels_other_chats_than_those_it_was_written_for(form, no_grammar):
    chat = chat_with(form.call)
    script = typed([chat], form.template).python.replace("A plum.", "It is a large plum.")
    longer = [*chat[:3], message("assistant", "It is a large plum."), *chat[4:]]
    assert execute(script)["batch"]["labels"] == labels(typed([longer], form.template))


@pytest.mark.parametrize(
    "keys",
    [
        {"add_generation_prompt": True},
        {"append_eos": True},
        {"chat_template_kwargs": {"continue_final_message": True}},
        {"max_length": 30, "return_overflowing_tokens": True},
    ],
    ids=str,
)
def test_the_script_agrees_under_other_settings(keys, no_grammar):
    form = FORMS["a result stands inside the answer, which the next question closes"]
    report = typed([chat_with(form.call)], form.template, **keys)
    assert "answers-unknown" not in codes(report)
    assert execute(report.python)["batch"]["labels"] == labels(report)


def test_labels_from_two_renders_are_said_to_be_so(no_grammar):
    report = typed([TWO], FORMS["it raises without tools"].template)
    assert "two renders" in finding(report, "no-assistant-mask").detail


def test_a_template_that_needs_tools_still_splits_bare_ids():
    form = FORMS["it raises without tools"]
    (row,) = typed([chat_with(form.call)], form.template).batch.rows
    keys = {"task": "train", "added_tokens": MARKERS, "chat_template": form.template}
    assert run("demo:bpe", batch={"input_ids": row.input_ids}, **keys).batch.rows[0].turns == row.turns != ()


def test_ids_that_end_in_the_templates_own_instruction_are_not_said_to_hide_their_eos():
    form = FORMS["an instruction follows the last message, and a call is not closed"]
    (row,) = typed([TWO], form.template).batch.rows
    keys = {"task": "train", "added_tokens": MARKERS, "chat_template": form.template}
    assert faults(run("demo:bpe", batch={"input_ids": row.input_ids, "labels": row.labels}, **keys)) == []


def test_turns_that_hold_a_tools_result_in_the_answer_are_not_believed():
    # It refuses every call that the probes make, so nothing is known of how it writes a result.
    refusing = "{{ raise_exception('No.') if m.tool_calls and m.tool_calls[0].function.name != 'look_up' }}"
    answer = "{{ '<bot>' if loop.previtem.role == 'user' }}{{ m.content or 'look_up' }}{{ END if m.content }}"
    written = template("<user>{{ m.content }}", refusing + answer.replace("END", "eos_token"), "{{ m.content }}", "")
    assert typed([TWO], written).batch.rows[0].turns
    report = typed([chat_with(FORMS["it raises without tools"].call)], written)
    assert learned(report) == f"<bot>look_upA plum.{END}<bot>An oak.{END}"
    assert "turns-unknown" in codes(report)


def test_where_two_renders_fail_too_there_is_a_warning_and_no_label():
    report = typed([TWO], BACKWARDS)
    assert set(labels(report)[0]) == {-100}
    assert faults(report) == ["answers-unknown"]
    assert execute(report.python)["batch"]["labels"] == labels(report)
    assert "answers-unknown" not in codes(fixed(report, "answers-unknown", "Learn the whole text"))


def test_a_chat_that_cannot_be_labelled_does_not_take_the_labels_of_another():
    report = typed([TWO[1:], ONE], "{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}")
    assert [learned(report), learned(report, 1)] == ["", f"A plum is one.{END}"]
    assert "of chat 1," in finding(report, "answers-unknown").headline
    assert execute(report.python)["batch"]["labels"] == labels(report)


def test_an_open_last_answer_is_reported_where_no_other_teaches_the_end(no_grammar):
    form = FORMS["a result stands inside the answer, which the next question closes"]
    assert faults(typed([ONE], form.template)) == ["eos-not-learned"]


@pytest.mark.parametrize("name", [name for name in TEMPLATES if not name.endswith("_training")][::5])
def test_two_renders_agree_with_the_turns_on_trls_templates(name, tmp_path, monkeypatch):
    tokenizer = tokenizer_for(name)
    tokenizer.save_pretrained(tmp_path)
    keys = {"chats": chats_for(tokenizer), "task": "train", "label_rule": "answer"}
    by_turns = run(tmp_path, **keys)
    monkeypatch.setattr(rendering, "grammar_of", lambda *_: None)
    by_renders = run(tmp_path, **keys)
    for number, chat in enumerate(keys["chats"]):
        assert by_turns.batch.sources[number].chat.added is None
        # A prompt may open reasoning that the answer lacks.
        one, other = (
            re.sub(r"</?think>|<\|channel>thought|\s", "", learned(report, number)) for report in (by_turns, by_renders)
        )
        if any("tool_calls" in each for each in chat):
            assert "look_up" in other and "Purple" not in other
        else:
            assert one == other
