"""Every mode, task and setting together: a case is refused for a known reason, or its views and fixes all work."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.running import ROBERTA, SMOL, T5, V4, WAV2VEC, library, run, run_case
from tokviz import TokvizError
from tokviz.checkpoints import Policy
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE
from tokviz.errors import as_sentence
from tokviz.pad_fixes.previews import previews
from tokviz.views.payloads.pad_fixes import cards_payload
from tokviz.views.payloads.report import report_payload
from tokviz.views.terminal.report import plain_text

PIECES = [
    "red",
    " fox",
    " ",
    "\n\n1",
    "🤗",
    "\x07",
    "<|endoftext|>",
    "<|im_end|>",
    "</s>",
    "<s>",
    "{",
    "<think>a</think>",
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
TWO = st.lists(TEXT, min_size=2, max_size=2)
MESSAGE = st.fixed_dictionaries({"role": st.sampled_from(["system", "user", "assistant"]), "content": TEXT})
INPUTS = st.one_of(
    st.fixed_dictionaries({"texts": TWO}),
    st.fixed_dictionaries({"texts": TWO, "pairs": TWO}),
    st.fixed_dictionaries({"texts": TWO, "completions": TWO}),
    st.fixed_dictionaries({"texts": TWO, "targets": TWO, "max_target_length": st.none() | st.integers(0, 6)}),
    st.fixed_dictionaries({"texts": TWO, "pairs": TWO}).map(
        lambda keys: {**keys, "answer_spans": [[len(text) // 2, len(text)] for text in keys["pairs"]]}
    ),
    st.lists(TEXT, max_size=3).map(lambda words: {"words": [words], "tags": [["B", "O", -100][: len(words)]]}),
    st.fixed_dictionaries({"words": st.lists(st.lists(TEXT, max_size=3), min_size=1, max_size=2)}),
    st.fixed_dictionaries(
        {
            "chats": st.lists(st.lists(MESSAGE, min_size=1, max_size=4), min_size=1, max_size=2),
            "chat_template": st.sampled_from([None, PLAIN_TEMPLATE]),
            "add_generation_prompt": st.booleans(),
        }
    ),
)
KEYS = st.fixed_dictionaries(
    {"task": st.sampled_from(["inspect", "classify", "generate", "train"])},
    optional={
        "padding": st.sampled_from([True, "max_length"]),
        "padding_side": st.just("left"),
        "truncation": st.sampled_from([True, "only_second"]),
        "truncation_side": st.just("left"),
        "max_length": st.integers(0, 12),
        "return_overflowing_tokens": st.just(True),
        "add_special_tokens": st.booleans(),
        "split_special_tokens": st.just(True),
        "append_eos": st.just(True),
        "label_rule": st.sampled_from(["mask", "answer"]),
        "added_tokens": st.just(["ox"]),
    },
)


def refusals(checkpoint, case):
    """The words of each reason for which the case must be refused."""
    is_decoder = checkpoint in ("demo:bpe", SMOL)
    reasons = {
        "has targets": "targets" in case and checkpoint != T5,
        "no chat template": "chats" in case and not case["chat_template"] and checkpoint != SMOL,
        "no EOS token": "append_eos" in case and checkpoint == "demo:wordpiece",
        "needs offsets": checkpoint == WAV2VEC and ("tags" in case or "answer_spans" in case),
        "refuses this input": checkpoint == WAV2VEC and [] in case.get("words", ()) and "append_eos" not in case,
        "add_prefix_space": V4 and "words" in case and (is_decoder or checkpoint == ROBERTA),
    }
    return [words for words, holds in reasons.items() if holds]


@pytest.mark.parametrize("checkpoint", ["demo:bpe", "demo:wordpiece", SMOL, ROBERTA, T5, WAV2VEC])
@settings(max_examples=120)
@given(inputs=INPUTS, keys=KEYS)
def test_any_case_can_be_drawn_and_fixed(checkpoint, inputs, keys):
    if reasons := refusals(checkpoint, inputs | keys):
        with pytest.raises(TokvizError, match="|".join(reasons)):
            run(checkpoint, **inputs, **keys)
        return
    report = run(checkpoint, **inputs, **keys)
    assert {row.sample for row in report.batch.rows} == set(
        range(len(inputs.get("texts") or inputs.get("words") or inputs["chats"]))
    )
    for source in report.batch.sources if "words" not in inputs else ():
        splitting = {"split_special_tokens": "split_special_tokens" in keys}
        if checkpoint != WAV2VEC and "added_tokens" not in keys:
            assert source.ids == library(checkpoint)(source.text, add_special_tokens=False, **splitting)["input_ids"]
    assert report_payload(report)["batch"]
    assert plain_text(report)
    compile(report.python, "script", "exec")
    for finding in report.findings:
        assert all(0 <= start < stop <= len(report.batch.rows[row]) for row, start, stop in finding.cells)
        for fix in finding.fixes:
            after = report.case.apply(fix.set, fix.unset)
            if checkpoint.startswith("demo:") and after != report.case:
                assert run_case(after).batch.rows
    if checkpoint == "demo:bpe":
        options = previews(report.case, report.batch.checkpoint, Policy())
        compile(cards_payload(options, report.case, "eos-as-pad")["cards"][0]["script"], "script", "exec")


def test_a_fault_of_our_own_becomes_a_sentence_and_logs_no_typed_text(caplog):
    typed = "".join(["sec", "ret"])
    with pytest.raises(TokvizError, match="tokviz failed on this case"), as_sentence():
        raise KeyError(typed)
    assert "KeyError" in caplog.text
    assert typed not in caplog.text
