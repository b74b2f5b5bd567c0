import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import DataCollatorForLanguageModeling

from tests.support.running import BART, BERT, EOS, GPT2, ROBERTA, SMOL, T5, codes, finding, fixed, run
from tokviz.findings.hints import hint

TWO = ["red", "red green blue"]
SHARED = {"padding": True, "pad_fix": "eos-as-pad"}
LEFT = {"padding": True, "padding_side": "left"}


@pytest.mark.parametrize(
    ("code", "checkpoint", "texts", "keys"),
    [
        ("right-padded-generation", SMOL, TWO, {"padding": True, "task": "generate"}),
        ("left-padded-positions", GPT2, TWO, {**SHARED, **LEFT, "task": "train"}),
        ("left-padded-positions", ROBERTA, TWO, {**LEFT, "task": "classify"}),
        ("left-padded-positions", BART, TWO, {**LEFT, "task": "train"}),
        ("eos-not-learned", GPT2, TWO, {**SHARED, "task": "train"}),
        ("eos-not-learned", GPT2, [f"red{EOS}\n", "red"], {**SHARED, "task": "train"}),
        ("eos-not-learned", GPT2, [f"a b c{EOS}"], {"max_length": 2, "task": "train", "label_rule": "mask"}),
        ("eos-not-learned", GPT2, ["a b c"], {"max_length": 2, "task": "train", "label_rule": "mask"}),
        ("eos-not-learned", SMOL, ["a red<|im_end|>"], {"task": "train"}),
        ("prompt-ends-in-eos", GPT2, ["red"], {"append_eos": True, "task": "generate"}),
        ("prompt-ends-in-eos", GPT2, [f"red{EOS}{EOS}"], {"task": "generate"}),
        ("no-room-to-reply", GPT2, ["red " * 1004], {"task": "generate"}),
        ("no-room-to-reply", GPT2, ["red"], {**SHARED, "padding": "max_length", "task": "generate"}),
    ],
)
def test_a_rule_fires_and_its_first_fix_clears_it(code, checkpoint, texts, keys):
    report = run(checkpoint, texts, **keys)
    assert finding(report, code).severity == "warning"
    assert code not in codes(fixed(report, code))


@pytest.mark.parametrize(
    ("checkpoint", "texts", "keys"),
    [
        (GPT2, ["red", "blue"], {**SHARED, "task": "generate"}),
        (GPT2, [EOS], {"task": "generate"}),
        (GPT2, ["red " * 1003 + "red"], {"task": "generate"}),
        (GPT2, ["red"], {"task": "classify"}),
        (GPT2, ["red"], {"pad_fix": "add-pad", "padding": True}),
        (
            GPT2,
            ["a b c d e f"],
            {
                "max_length": 4,
                "stride": 1,
                "return_overflowing_tokens": True,
                "append_eos": True,
                "task": "train",
                "label_rule": "mask",
            },
        ),
        (SMOL, TWO, {**LEFT, "task": "classify"}),
        (T5, TWO, {**LEFT, "task": "train"}),
        (T5, TWO, {"padding": True, "pad_fix": "add-pad", "task": "generate"}),
        (BERT, TWO, {"padding": True, "task": "train"}),
        (BERT, TWO, {"padding": True, "task": "classify"}),
    ],
)
def test_a_correct_batch_shows_no_warning(checkpoint, texts, keys):
    assert [each.message for each in run(checkpoint, texts, **keys).findings if each.severity != "note"] == []


def test_a_max_length_that_does_nothing_is_pointed_out():
    assert hint(run(BERT, TWO, padding=True, max_length=4).batch).set == {"truncation": True}
    assert hint(run(BERT, TWO, max_length=4).batch) is None


def test_an_empty_prompt_is_flagged_for_generation_alone():
    assert codes(run(GPT2, ["", "a"], task="generate", **{**SHARED, **LEFT})) == ["empty-prompt"]
    assert codes(run(GPT2, [""])) == codes(run(T5, [""], task="generate")) == []


def test_an_id_without_a_row_is_an_error_unless_the_case_added_it():
    assert finding(run(BART, ["a <mask>"]), "id-out-of-range").severity == "error"
    added = finding(run(BERT, ["a zzzq"], added_tokens=["zzzq"]), "id-out-of-range")
    assert (added.severity, added.cells) == ("warning", ((0, 2, 3),))
    assert "resize_token_embeddings" in added.fixes[0].to_dict()["advice"]


def test_a_classifier_whose_config_has_another_pad_id_is_flagged():
    assert (
        "PAD id 2"
        in finding(run(SMOL, TWO, padding=True, pad_fix="add-pad", task="classify"), "model-pad-unset").message
    )


def test_a_stop_token_other_than_eos_counts(copy_of):
    folder = copy_of(SMOL)
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": [2, 0]}))
    assert codes(run(folder, [f"red{EOS}"], task="train")) == ["template-not-applied"]


def test_the_hidden_eos_is_the_cell_that_is_marked():
    report = run(GPT2, [f"a{EOS}", f"a b{EOS}"], task="train", **SHARED)
    assert finding(report, "eos-not-learned").cells == ((0, 1, 2), (1, 2, 3))


@pytest.mark.parametrize(
    ("checkpoint", "texts", "keys", "task"),
    [
        (GPT2, TWO, SHARED, "generate"),
        (GPT2, TWO[1:], {**SHARED, "append_eos": True}, "train"),
        (BERT, TWO, LEFT, "classify"),
    ],
)
def test_a_hint_names_a_task_that_would_warn(checkpoint, texts, keys, task):
    assert hint(run(checkpoint, texts, **keys).batch).set == {"task": task}
    assert run(checkpoint, texts, task=task, **keys).findings[0].severity == "warning"
    assert hint(run(BERT, TWO, padding=True).batch) is None


@given(
    texts=st.lists(
        st.lists(st.sampled_from(["red", " fox", EOS, "<|im_end|>", "[PAD]", "\n"]), min_size=1).map("".join),
        min_size=1,
        max_size=4,
    ),
    checkpoint=st.sampled_from([GPT2, SMOL]),
    fix=st.sampled_from(["eos-as-pad", "add-pad"]),
    side=st.sampled_from(["left", "right"]),
)
def test_pad_id_labels_are_the_real_collators(texts, checkpoint, fix, side):
    batch = run(checkpoint, texts, padding=True, padding_side=side, pad_fix=fix, task="train").batch
    with batch.checkpoint.borrow() as tokenizer:
        tokenizer.padding_side = side
        try:
            collated = DataCollatorForLanguageModeling(tokenizer, mlm=False, return_tensors="np")(
                [tokenizer(text) for text in texts]
            )
        finally:
            tokenizer.padding_side = batch.checkpoint.facts.padding_side
    assert [row.labels for row in batch.rows] == collated["labels"].tolist()
