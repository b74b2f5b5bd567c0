import pytest

from tests.support.running import BART, BERT, GPT2, SMOL, T5, codes, finding, fixed, library, run

CHAT = [{"role": "user", "content": "Name a colour."}, {"role": "assistant", "content": "Blue."}]
QA = {"texts": ["When?"], "pairs": ["a b c d e f g h i j k l"], "answer_spans": ["e f g"], "padding": True}


@pytest.mark.parametrize("inputs", [{"chats": [CHAT]}, {"texts": ["Is it red?"], "completions": [" Yes."]}])
def test_a_trained_prompt_is_noted_with_the_collator_that_keeps_answer_labels(inputs):
    report = run(SMOL, **inputs, task="train", label_rule="mask")
    found = finding(report, "prompt-is-trained")
    assert found.severity == "note"
    assert found.cells == ((0, 1, report.batch.sources[0].answer_tokens[0].start),)
    assert "DataCollatorForSeq2Seq" in found.fixes[0].code
    assert "prompt-is-trained" not in codes(fixed(report, "prompt-is-trained"))
    assert "prompt-is-trained" not in codes(run(SMOL, **inputs))


def test_a_trained_prompt_is_found_in_pasted_ids_and_not_in_plain_text():
    def pasted(rule, **inputs):
        (row,) = run(SMOL, **inputs, task="train", label_rule=rule).batch.rows
        return codes(run(SMOL, batch={"input_ids": row.input_ids, "labels": row.labels}, task="train"))

    assert pasted("mask", chats=[CHAT]) == ["prompt-is-trained"]
    assert pasted("answer", chats=[CHAT]) == []
    assert pasted("mask", texts=["Plain text."], append_eos=True) == ["template-not-applied"]
    assert "prompt-is-trained" not in codes(run(SMOL, ["Plain text."], task="train"))


@pytest.mark.parametrize("last", [-100, 50256])
def test_labels_that_are_already_shifted(last):
    ids = library(GPT2)("The sky is blue<|endoftext|>").input_ids
    report = run(GPT2, batch={"input_ids": ids, "labels": [*ids[1:], last]})
    assert codes(report) == ["labels-already-shifted"]
    assert fixed(report, "labels-already-shifted").batch.rows[0].labels == [-100, *ids[1:]]


@pytest.mark.parametrize("labels", [[5, 5, 5, 5], [-100, -100, 5, 5], [-100] * 4, [1, 2, 3, 4]])
def test_labels_that_equal_the_ids_or_are_something_else_are_not_shifted(labels):
    assert codes(run(GPT2, batch={"input_ids": [5, 5, 5, 5], "labels": labels})) == (
        ["wrong-label"] if 1 in labels else []
    )


@pytest.mark.parametrize("name", [T5, BART])
def test_pad_in_an_encoder_decoders_labels(name):
    batch = library(name)(["a", "b"], text_target=["no", "yes it is"], padding=True)
    report = run(name, batch=dict(batch))
    short, width = len(library(name)("no").input_ids), len(batch["labels"][0])
    assert finding(report, "pad-in-labels").cells == ((0, short, width),)
    mended = fixed(report, "pad-in-labels")
    assert codes(mended) == []
    assert mended.to_dict()["rows"][0]["labels"][short:] == [-100] * (width - short)


def test_a_class_that_equals_the_pad_id_is_no_padding():
    assert codes(run(BART, batch={"input_ids": [[0, 102, 2]], "labels": [1]})) == []
    assert codes(run(BART, batch={"input_ids": [[0, 102, 2]] * 2, "labels": [[0, 1], [1, 1]]}, task="classify")) == []


def test_a_tag_on_a_special_token():
    def audit(labels, task="classify"):
        return run(BERT, batch={"input_ids": [101, 7592, 100, 102], "labels": labels}, task=task)

    assert finding(audit([1, 0, 0, -100]), "tags-misaligned").cells == ((0, 0, 1),)
    assert "tags-misaligned" not in codes(audit([-100, 1, 0, -100])) + codes(audit([1, 0, 0, 0], "train"))


@pytest.mark.parametrize("windows", [True, None])
def test_an_answer_in_no_window_is_offered_a_stride_that_holds_it(windows):
    report = run(BERT, **QA, truncation="only_second", max_length=10, return_overflowing_tokens=windows)
    assert {row["start_position"] for row in report.to_dict()["rows"]} == {0}
    mended = fixed(report, "answer-in-no-window")
    assert (mended.case.stride, codes(mended)) == (2, [])
    assert any(row.answer for row in mended.batch.rows)


def test_an_answer_longer_than_a_window_is_offered_a_longer_row():
    report = run(BERT, **QA, truncation="only_second", max_length=7, return_overflowing_tokens=True)
    assert [fix.label for fix in finding(report, "answer-in-no-window").fixes] == ["Set max_length to 17"]
    assert codes(run(BERT, **QA)) == codes(run(BERT, **QA | {"answer_spans": [None]})) == []


def test_stripping_a_character_moves_the_answer_with_its_text():
    mended = fixed(run(BERT, ["q"], pairs=["a\x07 b c"], answer_spans=["c"]), "text-dropped")
    assert mended.case.answer_spans == ((4, 5),)


def test_findings_about_targets_are_fixed_in_the_targets_own_keys():
    report = run(T5, ["a"], targets=["one two three four"], max_target_length=2)
    assert finding(report, "text-truncated").headline.startswith("Target 1 lost")
    mended = fixed(report, "text-truncated")
    assert (mended.case.max_target_length, mended.case.max_length, codes(mended)) == (5, None, [])
    assert codes(fixed(run(T5, ["a"], targets=["{"]), "unknown-tokens")) == []
    assert codes(run(T5, ["a", "b"], targets=["one", "one two"])) == ["ragged-batch"]
