"""Each thing that must hold in a batch: where its rule fires, alone, and where it stays quiet."""

import pytest

from tests.support.running import BERT, CHINESE, GPT2, ROBERTA, SST2, T5, XLMR, codes, finding, fixed, ids, run
from tokviz import TokvizError
from tokviz.case.pasted import read_batch

NER, X = "dslim/bert-base-NER", -100
SKY, CAT = [464, 6766, 318, 50256], [3666, 12507, 1611, 286, 3797, 50256]
PAIR = {"input_ids": [[101, 2054, 102, 1996, 3712, 102, 0]], "attention_mask": [[1] * 6 + [0]]}
TYPED_PAIR = {**PAIR, "token_type_ids": [[0, 0, 0, 1, 1, 1, 0]]}
TAGGED = {"input_ids": [[101, 1109, 3901, 102]]}
SOURCE = {"input_ids": [[37, 5796, 1]]}


def pasted(task, **fields):
    return {"task": task, "batch": fields}


def answer(start, end):
    return pasted("train", **TYPED_PAIR, start_positions=[start], end_positions=[end])


def think(special):
    tokens = [{"content": tag, "special": special} for tag in ("<think>", "</think>")]
    return {"texts": ["Q"], "completions": ["<think>a</think>b"], "added_tokens": tokens}


FAULTS = [
    (GPT2, "label-out-of-range", pasted("train", input_ids=[SKY], labels=[[-1, *SKY[1:]]])),
    (SST2, "label-out-of-range", pasted("classify", **PAIR, labels=[2])),
    (NER, "label-out-of-range", pasted("train", **TAGGED, labels=[[X, 9, 0, X]])),
    (T5, "label-out-of-range", pasted("train", **SOURCE, labels=[[37, 1, -1]])),
    (GPT2, "wrong-label", pasted("train", input_ids=[CAT], labels=[[3666, 5, *CAT[2:]]])),
    (GPT2, "labels-misplaced", pasted("train", input_ids=[CAT], labels=[[X, *CAT[:-1]]])),
    (GPT2, "labels-already-shifted", pasted("train", input_ids=[CAT], labels=[[*CAT[1:], X]])),
    (T5, "start-token-in-labels", pasted("train", **SOURCE, labels=[[0, 37, 1]])),
    (BERT, "mask-mismatch", pasted("classify", input_ids=PAIR["input_ids"], attention_mask=[[1] * 7])),
    (ROBERTA, "mask-mismatch", pasted("classify", input_ids=[[0, 133, 2, 0, 0]], attention_mask=[[1] * 5])),
    (BERT, "index-out-of-range", pasted("classify", **PAIR, token_type_ids=[[0, 0, 0, 2, 2, 2, 0]])),
    (BERT, "answer-misplaced", answer(1, 1)),
    (BERT, "answer-misplaced", answer(4, 3)),
    (BERT, "answer-misplaced", answer(3, 70)),
    (BERT, "missing-special-token", pasted("classify", input_ids=[[101, 1996, 3712]])),
    (BERT, "missing-special-token", {"texts": ["a"], "task": "classify", "add_special_tokens": False}),
    (BERT, "double-eos", {"texts": ["a [SEP]"]}),
    (BERT, "foreign-marker", {"texts": ["a <mask>"]}),
    (NER, "unknown-tag", {"words": [["Ada"]], "tags": [["b-per"]]}),
    (GPT2, "exceeds-model-limit", {"texts": ["a " * 1030]}),
    ("sentence-transformers/all-mpnet-base-v2", "exceeds-model-limit", {"texts": ["a " * 383]}),
]
RIGHT = [
    (GPT2, pasted("train", input_ids=[CAT], labels=[[X, X, *CAT[2:]]])),
    (GPT2, pasted("generate", input_ids=[[50256, 464], [50256, 318]])),
    (SST2, pasted("classify", **PAIR, labels=[1])),
    (NER, pasted("train", **TAGGED, labels=[[X, 8, 0, X]])),
    (T5, pasted("train", **SOURCE, labels=[[37, 1, X]])),
    (BERT, answer(3, 4)),
    (BERT, answer(0, 0)),
    (BERT, {"texts": ["a"], "add_special_tokens": False}),
    (BERT, {"texts": ["a [MASK]"]}),
    (GPT2, {"texts": ["Strike it out with <s>old</s> in HTML."]}),
    (NER, {"words": [["Ada"]], "tags": "['B-PER']"}),
    ("sentence-transformers/all-mpnet-base-v2", {"texts": ["a " * 382]}),
]


def faults(report):
    return [each.code for each in report.findings if each.severity != "note"]


@pytest.mark.parametrize(("checkpoint", "code", "keys"), FAULTS)
def test_one_cause_gives_one_finding_with_cells_and_a_fix(checkpoint, code, keys):
    report = run(checkpoint, **keys)
    assert faults(report) == [code]
    found = finding(report, code)
    assert found.cells
    assert found.fixes
    if found.fixes[0].set:
        assert faults(fixed(report, code)) == []


@pytest.mark.parametrize(("checkpoint", "keys"), RIGHT)
def test_a_right_batch_has_no_fault(checkpoint, keys):
    assert faults(run(checkpoint, **keys)) == []


def test_a_mistyped_tag_is_given_the_nearest():
    assert "B-PER" in finding(run(NER, words=[["Ada"]], tags=[["B-PRE"]]), "unknown-tag").message


@pytest.mark.parametrize("special", [True, False])
def test_tags_are_flagged_exactly_when_decoding_skips_them(special):
    report = run(GPT2, **think(special))
    decoded = report.batch.checkpoint.decode(ids(report)[0], skip_special_tokens=True)
    assert ("tag-skipped-in-decoding" in codes(report)) == ("<think>" not in decoded) == special


@pytest.mark.parametrize(("checkpoint", "character"), [(XLMR, "\u200c"), (XLMR, "\u200b"), (T5, "\n")])
def test_a_character_that_becomes_a_space_is_not_called_dropped(checkpoint, character):
    report = run(checkpoint, [f"red{character}fox"])
    assert ids(report) == ids(run(checkpoint, ["red fox"]))
    (found,) = report.findings
    assert (found.headline.endswith(" a space."), found.fixes) == (True, ())


def test_lower_case_is_offered_only_where_it_helps():
    assert "lower" in str(finding(run(CHINESE, ["GPU"]), "unknown-tokens").to_dict())
    assert "lower" not in str(finding(run(BERT, ["🤗"]), "unknown-tokens").to_dict())


def test_generate_infers_a_missing_mask_where_pad_is_not_eos():
    assert faults(run(T5, **pasted("generate", input_ids=[[37, 1, 0], [37, 5796, 1]]))) == []
    assert faults(run(T5, **pasted("inspect", input_ids=[[37, 1, 0], [37, 5796, 1]]))) == ["mask-mismatch"]


def test_a_clean_report_says_what_it_could_not_check():
    report = run("demo:bpe", ["a"])
    assert {"what": "labels", "why": "no task is set"} in report.to_dict()["not_checked"]
    assert "labels not checked: no task is set" in report.all_clear
    assert "labels" in run("demo:bpe", ["a"], task="train", append_eos=True).to_dict()["checked"]


def test_a_printed_shape_is_not_read_as_ids():
    with pytest.raises(TokvizError, match="shape"):
        read_batch("torch.Size([2, 4])")
