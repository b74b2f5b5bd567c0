import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import (
    DataCollatorForLanguageModeling,
    DataCollatorForSeq2Seq,
    DataCollatorWithFlattening,
    DataCollatorWithPadding,
)

import tokviz
from tests.support.quick import import_torch
from tests.support.running import BERT, EOS, GPT2, ROBERTA, SMOL, T5, codes, execute, finding, fixed, ids, library, run
from tokviz.views.exports.html import html_page
from tokviz.views.exports.table import token_csv
from tokviz.views.terminal.report import plain_text

TEXTS = ["Yes.", "Not now, sorry, and not later"]
E = 50256


@pytest.fixture(params=["pt", "np"])
def kind(request):
    if request.param == "pt":
        import_torch()
    return request.param


@pytest.fixture(scope="module")
def gpt2():
    tokenizer = copy.deepcopy(library(GPT2))
    tokenizer.pad_token = tokenizer.eos_token
    return tokenizer


def audited(batch, tokenizer, task):
    """The codes found, which must be the same for the objects and for what Python prints of them."""
    before = str(batch)
    reports = [tokviz.audit(form, tokenizer, task=task).to_dict() for form in (batch, before, str(dict(batch)))]
    assert reports[0] == reports[1] == reports[2]
    assert str(batch) == before
    assert [row["input_ids"] for row in reports[0]["rows"]] == batch["input_ids"].tolist()
    return [each["code"] for each in reports[0]["findings"]]


@pytest.mark.parametrize("name", [BERT, ROBERTA, T5])
def test_a_padded_batch_with_class_labels_is_clean(name, kind):
    tokenizer = library(name)
    examples = [{**tokenizer(text), "label": number} for number, text in enumerate(TEXTS)]
    assert audited(DataCollatorWithPadding(tokenizer, return_tensors=kind)(examples), name, "classify") == []


def test_a_padded_batch_for_generation_needs_the_left_side(gpt2, kind):
    batch = DataCollatorWithPadding(gpt2, return_tensors=kind)([gpt2(text) for text in TEXTS])
    assert audited(batch, gpt2, "generate") == audited(batch, GPT2, "generate") == ["right-padded-generation"]
    assert audited(gpt2(TEXTS, padding=True, padding_side="left", return_tensors=kind), GPT2, "generate") == []


def test_the_lm_collator_hides_eos_and_the_seq2seq_one_keeps_it(gpt2, kind):
    examples = [gpt2(text + EOS) for text in TEXTS]
    stock = DataCollatorForLanguageModeling(gpt2, mlm=False, return_tensors=kind)(examples)
    assert audited(stock, gpt2, "train") == ["eos-not-learned"]
    labelled = [{**example, "labels": example["input_ids"]} for example in examples]
    assert audited(DataCollatorForSeq2Seq(gpt2, return_tensors=kind)(labelled), GPT2, "train") == []


def test_a_masked_language_batch_is_clean(kind):
    tokenizer = library(BERT)
    collator = DataCollatorForLanguageModeling(tokenizer, mlm_probability=0.4, seed=1, return_tensors=kind)
    assert audited(collator([tokenizer(text) for text in TEXTS]), BERT, "train") == []


def test_seq2seq_labels_have_a_shape_of_their_own(kind):
    tokenizer = library(T5)
    examples = [tokenizer(text, text_target=target) for text, target in zip(TEXTS, ["Ja", "Nein, nicht"], strict=True)]
    assert audited(DataCollatorForSeq2Seq(tokenizer, return_tensors=kind)(examples), T5, "train") == []


def test_a_packed_row_shows_its_samples_and_may_end_open(gpt2):
    examples = [gpt2(text) for text in (f"a b{EOS}", f"c{EOS}", "d e")]
    batch = DataCollatorWithFlattening(return_tensors="np")(examples)
    assert audited(batch, gpt2, "train") == []
    assert "3 samples packed" in repr(tokviz.audit(batch, GPT2))


def audit(checkpoint, task=None, **batch):
    return run(checkpoint, batch=batch, task=task)


@pytest.mark.parametrize(
    ("code", "checkpoint", "batch"),
    [
        ("shape-mismatch", BERT, {"input_ids": [[101, 102]], "attention_mask": [[1]]}),
        ("shape-mismatch", BERT, {"input_ids": [[101, 102]], "token_type_ids": [[0, 0], [0, 0]]}),
        ("shape-mismatch", BERT, {"input_ids": [[101, 102]] * 2, "labels": [0, 1, 1]}),
        ("shape-mismatch", GPT2, {"input_ids": [[64, 65, 66]], "labels": [[65, 66]]}),
        (
            "ragged-labels",
            GPT2,
            {"input_ids": [[64, E], [64, 65]], "attention_mask": [[1, 0], [1, 1]], "labels": [[64], [64, 65]]},
        ),
        ("ragged-labels", T5, {"input_ids": [[3, 1], [3, 1]], "labels": [[1], [3, 1]]}),
        ("mask-mismatch", BERT, {"input_ids": [[101, 102, 0]], "attention_mask": [[1, 1, 1]]}),
        ("mask-mismatch", BERT, {"input_ids": [[101, 102, 0]], "attention_mask": [[1, 0, 0]]}),
        ("mask-mismatch", BERT, {"input_ids": [[101, 102, 0]]}),
        ("mask-mismatch", GPT2, {"input_ids": [[64, 65, 66]], "attention_mask": [[1, 1, 0]]}),
        ("mask-mismatch", GPT2, {"input_ids": [[64, E, E, E]]}),
        ("mask-mismatch", SMOL, {"input_ids": [[2, 2, 81]], "attention_mask": [[1, 1, 1]]}),
        (
            "labels-on-padding",
            BERT,
            {"input_ids": [[101, 102, 0]], "attention_mask": [[1, 1, 0]], "labels": [[-100, 5, 0]]},
        ),
        ("id-out-of-range", BERT, {"input_ids": [[101, 30522, -100]]}),
        ("double-bos", ROBERTA, {"input_ids": [[0, 0, 102, 2]]}),
        ("unknown-tokens", BERT, {"input_ids": [[101, 100, 102]]}),
    ],
)
def test_a_rule_fires_alone_and_a_fix_to_the_batch_clears_it(code, checkpoint, batch):
    report = audit(checkpoint, **batch)
    assert codes(report) == [code]
    assert execute(report.python)["batch"]["input_ids"] == ids(report)
    if any(fix.set for fix in finding(report, code).fixes):
        assert codes(fixed(report, code)) == []


@pytest.mark.parametrize(
    ("checkpoint", "batch"),
    [
        (GPT2, {"input_ids": [[64, E, E]], "attention_mask": [[1, 1, 0]]}),
        (GPT2, {"input_ids": [[E, E, 64]], "attention_mask": [[0, 1, 1]]}),
        (GPT2, {"input_ids": [64, E]}),
        (GPT2, {"input_ids": [[64, 0, 0]], "attention_mask": [[1, 0, 0]]}),
        (GPT2, {"input_ids": [[64, E, 65, E]], "attention_mask": [[1, 1, 2, 2]]}),
        (SMOL, {"input_ids": [[81, 2, 198, 2]], "attention_mask": [[1, 1, 1, 0]]}),
        (BERT, {"input_ids": [[101, 102]] * 2, "labels": [[0], [1]]}),
        (BERT, {"input_ids": [[101, 102]] * 2, "labels": [[0, 1, 1], [1, 0, 0.5]]}),
        (BERT, {"input_ids": [101, 102], "labels": 1}),
    ],
)
def test_a_correct_batch_shows_nothing(checkpoint, batch):
    assert codes(audit(checkpoint, **batch)) == []


def test_position_ids_in_the_batch_excuse_left_padding_and_a_wide_packed_row():
    padded = {"input_ids": [[E, 64, E]], "attention_mask": [[0, 1, 1]]}
    assert codes(audit(GPT2, "train", **padded)) == ["left-padded-positions"]
    assert codes(audit(GPT2, "train", **padded, position_ids=[[0, 0, 1]])) == []
    assert codes(audit(GPT2, input_ids=[[64] * 1200])) == ["exceeds-model-limit"]
    assert codes(audit(GPT2, input_ids=[[64] * 1200], position_ids=[[*range(600)] * 2])) == []


def test_a_row_without_labels_is_an_error_and_settings_come_as_advice():
    assert "nothing-to-learn" in codes(audit(GPT2, "train", input_ids=[[64, E]], labels=[[64, -100]]))
    (fix,) = audit(GPT2, "generate", input_ids=[[64, E]], attention_mask=[[1, 0]]).findings[0].fixes
    assert (fix.set, fix.code) == ({}, 'tokenizer.padding_side = "left"')


CELL = st.sampled_from([0, 1, 2, 3, 50, -100, 10**6])
ANY = st.recursive(
    CELL | st.none() | st.floats(0, 1) | st.booleans(), lambda inner: st.lists(inner, max_size=3), max_leaves=9
)
TABLE = st.lists(st.lists(CELL, min_size=2, max_size=3), min_size=1, max_size=2) | st.lists(CELL, max_size=3)


@settings(max_examples=400)
@given(
    st.fixed_dictionaries(
        {"input_ids": TABLE},
        optional=dict.fromkeys(
            ["attention_mask", "labels", "position_ids", "token_type_ids", "special_tokens_mask"], TABLE | ANY
        ),
    ),
    st.sampled_from(["demo:bpe", "demo:wordpiece", T5]),
    st.sampled_from(["inspect", "classify", "generate", "train"]),
)
def test_fields_of_any_shape_can_be_drawn(batch, checkpoint, task):
    report = audit(checkpoint, task, **batch)
    assert all((plain_text(report), html_page(report), token_csv(report.batch), report.to_dict()))
    for each in report.findings:
        assert all(0 <= start < stop <= len(report.batch.rows[row]) for row, start, stop in each.cells)
