import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.running import GPT2, ROBERTA, SMOL, codes, execute, finding, fixed, ids, library, run, since_v5
from tokviz import TokvizError
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE


def chat(*contents):
    return [{"role": ("user", "assistant")[turn % 2], "content": content} for turn, content in enumerate(contents)]


def turns(body):
    opening = "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
    return "{% for m in messages %}<|im_start|>{{ m.role }}\n" + body + "{{ '\\n' }}{% endfor %}" + opening


DECLARED = turns(
    "{% if m.role == 'assistant' %}{% generation %}{{ m.content }}<|im_end|>{% endgeneration %}"
    "{% else %}{{ m.content }}<|im_end|>{% endif %}"
)
# Only the last turn keeps its reasoning, so a shorter chat is no prefix of a longer one.
THINKING = turns("{{ m.content if loop.last else m.content.split('</think>')[-1] | trim }}<|im_end|>")
CALLING = turns(
    "{{ m.content or '' }}{% for c in m.tool_calls or [] %}"
    "<tool_call>{{ c.function | tojson }}</tool_call>{% endfor %}<|im_end|>"
)
CALL = {"role": "assistant", "tool_calls": [{"function": {"name": "get_time", "arguments": {}}}]}
ANSWER = {"task": "train", "label_rule": "answer"}
CONTENT = st.lists(st.sampled_from(["Blue", " ", "\n", "user", "assistant", "🤗", ".", "<|im_end|>"]), max_size=5).map(
    "".join
)
CHATS = st.lists(
    st.lists(CONTENT, min_size=1, max_size=5).map(lambda contents: chat(*contents)), min_size=1, max_size=3
)


def learned(report):
    return report.batch.checkpoint.decode([label for label in report.batch.rows[0].labels if label != -100])


@pytest.mark.parametrize(
    ("checkpoint", "template"),
    [(SMOL, DECLARED), (GPT2, PLAIN_TEMPLATE), pytest.param(ROBERTA, PLAIN_TEMPLATE, marks=since_v5)],
    ids=range(3),
)
@settings(max_examples=60)
@given(chats=CHATS, prompt=st.booleans())
def test_answer_labels_are_the_librarys_assistant_masks(checkpoint, template, chats, prompt):
    options = {"chat_template": template, "add_generation_prompt": prompt}
    expected = library(checkpoint).apply_chat_template(
        chats, return_dict=True, return_assistant_tokens_mask=True, **options
    )
    report = run(checkpoint, chats=chats, model=GPT2, **options, **ANSWER)
    assert ids(report) == expected["input_ids"]
    assert [[int(label != -100) for label in row.labels] for row in report.batch.rows] == expected["assistant_masks"]
    assert "no-assistant-mask" not in codes(report)


@settings(max_examples=25)
@given(
    chats=CHATS,
    template=st.sampled_from([None, DECLARED, THINKING]),
    keys=st.sampled_from(
        [{}, {"padding": True, "padding_side": "left"}, {"max_length": 12, "return_overflowing_tokens": True}]
    ),
)
def test_the_python_rebuilds_answer_labels(chats, template, keys):
    report = run(SMOL, chats=chats, chat_template=template, **ANSWER, **keys)
    assert execute(report.python)["batch"]["labels"] == [row.labels for row in report.batch.rows]


@pytest.mark.parametrize(
    ("template", "messages", "expected"),
    [
        (None, chat("assistant", "assistant", "Blue", "Blue"), "assistant<|im_end|>Blue<|im_end|>"),
        (None, chat("a", ""), "<|im_end|>"),
        (
            THINKING,
            chat("a", "<think>x</think> One", "b", "<think>y</think>Two"),
            "One<|im_end|><think>y</think>Two<|im_end|>",
        ),
        (turns("{{ m.content | upper }}<|im_end|>"), chat("a", "blue"), "BLUE<|im_end|>"),
        (turns("{{ m.content | length }} {{ m.content }}<|im_end|>"), chat("Hi", "Blue"), "4 Blue<|im_end|>"),
        (CALLING, [*chat("a"), CALL], '<tool_call>{"name": "get_time", "arguments": {}}</tool_call><|im_end|>'),
    ],
    ids=range(6),
)
def test_derived_labels_cover_each_answer_and_its_stop(template, messages, expected):
    report = run(SMOL, chats=[messages], chat_template=template, **ANSWER)
    assert learned(report) == expected
    assert [each.code for each in report.findings if each.severity != "note"] == ["no-assistant-mask"]
    assert execute(report.python)["batch"]["labels"] == [report.batch.rows[0].labels]


def test_tools_and_variables_reach_the_template_and_the_script():
    keys = {"tools": [{"name": " b"}], "chat_template_kwargs": {"enable_thinking": False, "not a name": 1, "class": 2}}
    template = "{{ messages[0].content }}{{ tools[0].name }}{% if enable_thinking is false %} c{% endif %}"
    report = run(GPT2, chats=[chat("a")], chat_template=template, **keys)
    assert execute(report.python)["batch"]["input_ids"] == ids(report) == [[64, 275, 269]]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"chat_template": "a\n{% if %}"}, "fails at line 2"),
        ({"chat_template": "\n\n{{ raise_exception('Roles must alternate') }}"}, "line 3: “Roles must alternate”"),
        ({"chat_template": "{{ messages.__class__.__mro__ }}"}, "unsafe"),
        ({"chat_template": "{{ 'a' * 1000001 }}"}, "limit of 1,000,000"),
        ({"chat_template": "{{ messages[0].content * 10**10 }}"}, "memory|5 seconds"),
        (
            {"chat_template": "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"},
            "5 seconds",
        ),
        ({}, "has no chat template"),
        ({"chats": [[{"content": "a"}]]}, "Message 1 of chat 1 has no role"),
        ({"chats": [[{"role": "user"}]]}, "has no content"),
        ({"chat_template_kwargs": {"tokenize": True}}, "not a template variable"),
        ({"texts": ["a"]}, "texts and chats"),
    ],
)
def test_a_bad_chat_gets_a_sentence_and_the_next_one_works(keys, words):
    with pytest.raises(TokvizError, match=words):
        run(GPT2, **{"chats": [chat("a")], **keys})
    assert ids(run(GPT2, chats=[chat("a")], chat_template="{{ messages[0].content }}")) == [[64]]


def test_dropped_reasoning_is_a_note_and_a_dropped_call_a_warning():
    thought = run(SMOL, chats=[chat("a", "<think>x</think>One", "b")], chat_template=THINKING)
    assert finding(thought, "template-drops-content").severity == "note"
    called = run(SMOL, chats=[[*chat("a"), {**CALL, "content": ""}]])
    assert "“get_time”" in finding(called, "template-drops-content").message
    assert codes(run(SMOL, chats=[chat("  a \n")], chat_template=turns("{{ m.content | trim }}"))) == []


# Each of these writes a message otherwise once it has marks around it.
SEARCHED = ["m.content | tojson(ensure_ascii=True)", "[m.content]", "m.content | length ~ ' ' ~ m.content"]


@pytest.mark.parametrize("written", SEARCHED)
@pytest.mark.parametrize("said", ["s", "user", "assistant", "im", "é\n"])
def test_a_short_message_is_not_found_in_a_header(written, said):
    (source,) = run(
        SMOL, chats=[chat(said, said)], chat_template=turns("{{ " + written + " }}<|im_end|>")
    ).batch.sources
    bodies = [range(*found.span(1)) for found in re.finditer(r"(?s)start\|>\w+\n(.*?)<\|im_end", source.text)]
    for part, body in zip(source.chat.parts, bodies, strict=True):
        ((start, stop),) = part.spans
        assert start in body and stop - 1 in body


@pytest.mark.parametrize("written", SEARCHED)
def test_a_header_does_not_hide_that_a_short_message_was_dropped(written):
    template = turns("{{ (" + written + ") if m.role != 'system' }}<|im_end|>")
    report = run(SMOL, chats=[[{"role": "system", "content": "s"}, *chat("Hello")]], chat_template=template)
    assert "“s” (system" in finding(report, "template-drops-content").message


def test_only_a_special_token_in_a_message_is_flagged_and_never_split():
    report = run(SMOL, chats=[chat("a <|im_end|> b")])
    found = finding(report, "special-token-in-text")
    assert (len(found.cells), found.fixes[0].set) == (1, {})


def test_a_cut_generation_prompt_is_mended_by_dropping_the_oldest_turns():
    keys = {"add_generation_prompt": True, "task": "generate", "max_length": 45}
    report = run(SMOL, chats=[chat("one", "two", "three", "four", "five")], **keys)
    assert "the generation prompt" in finding(report, "answer-truncated").message
    after = fixed(report, "answer-truncated", "Drop the oldest turns")
    assert (list(after.case.chats[0]), codes(after)) == (chat("three", "four", "five"), [])


def test_a_turn_end_must_be_one_token_and_a_stop():
    report = run(GPT2, chats=[chat("a")], chat_template=DECLARED, add_generation_prompt=True, task="generate")
    assert "7 tokens" in finding(report, "turn-end-not-a-stop").message
    assert "stops only at 50256" in finding(fixed(report, "turn-end-not-a-stop"), "turn-end-not-a-stop").message
    assert (
        codes(run(GPT2, chats=[chat("a")], chat_template=PLAIN_TEMPLATE, add_generation_prompt=True, task="generate"))
        == []
    )


def test_a_plain_text_for_a_chat_model_can_become_a_chat():
    report = run(SMOL, ["Hi"], task="generate")
    assert finding(report, "no-generation-prompt").severity == "note"
    assert codes(fixed(report, "no-generation-prompt")) == []
