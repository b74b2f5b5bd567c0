"""Advice that has code is run on the input that drew it, and the finding must be gone."""

import copy

import pytest

import tokviz
from tests.support.quick import import_torch
from tests.support.running import BERT, GPT2, ROBERTA, SST2, T5, codes, finding, folder_of, library, run, since_v5

torch = import_torch()
pytestmark = since_v5
TEXTS = ["Hi", "A longer text"]


def follow(report, code, **names):
    """The variables after the first advice with code has run."""
    import transformers

    names = {"DataCollatorForSeq2Seq": transformers.DataCollatorForSeq2Seq, **names}
    exec(next(fix.code for fix in finding(report, code).fixes if fix.code), names)
    return names


def pasted(checkpoint, batch, **keys):
    return run(checkpoint, batch={name: torch.as_tensor(rows).tolist() for name, rows in batch.items()}, **keys)


def fresh(checkpoint):
    tokenizer = copy.deepcopy(library(checkpoint))
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer


def encoded(checkpoint, **keys):
    return dict(fresh(checkpoint)(TEXTS, padding=True, return_tensors="pt", **keys))


def with_labels(batch, ignored):
    return batch | {"labels": batch["input_ids"].masked_fill(batch["attention_mask"] == 0, ignored)}


@pytest.mark.parametrize(
    ("checkpoint", "make", "code"),
    [
        (BERT, lambda: {"input_ids": encoded(BERT)["input_ids"]}, "mask-mismatch"),
        (ROBERTA, lambda: encoded(ROBERTA) | {"attention_mask": encoded(ROBERTA)["input_ids"] > 0}, "mask-mismatch"),
        (GPT2, lambda: with_labels(encoded(GPT2), -1), "label-out-of-range"),
        (T5, lambda: encoded(T5) | {"labels": torch.tensor([[0, 2215, 1], [0, 1333, 1]])}, "start-token-in-labels"),
    ],
)
def test_code_that_changes_the_batch_clears_its_finding(checkpoint, make, code):
    batch = follow(pasted(checkpoint, make(), task="train"), code, batch=make())["batch"]
    assert code not in codes(pasted(checkpoint, batch, task="train"))


def test_no_code_makes_a_mask_where_the_ids_cannot_tell_padding_from_a_real_eos():
    batch = {"input_ids": [[17250, 50256, 50256, 50256], [32, 2392, 2420, 50256]]}
    assert finding(run(GPT2, batch=batch, task="train"), "mask-mismatch").fixes[0].code == ""


@pytest.mark.parametrize(
    ("checkpoint", "texts", "making", "keys", "code"),
    [
        (BERT, ["word " * 600], {}, {}, "exceeds-model-limit"),
        (BERT, ["Hi there"], {"add_special_tokens": False}, {}, "missing-special-token"),
        (BERT, ["[CLS]Hi"], {}, {}, "double-bos"),
        (GPT2, TEXTS, {"padding": True}, {"task": "generate"}, "right-padded-generation"),
        (GPT2, ["She is a "], {}, {"task": "generate"}, "prompt-ends-in-space"),
        (GPT2, ["word " * 1020], {}, {"task": "generate"}, "no-room-to-reply"),
    ],
)
def test_code_for_the_maker_of_a_batch_makes_one_without_the_finding(checkpoint, texts, making, keys, code):
    tokenizer, made = fresh(checkpoint), []
    report = run(checkpoint, batch=dict(tokenizer(texts, **making)), **keys)

    class Recording(type(tokenizer)):
        def __call__(self, *given, **more):
            made.append(super().__call__(*given, **more))
            return made[-1]

    tokenizer.__class__ = Recording
    texts = follow(report, code, tokenizer=tokenizer, texts=texts)["texts"]
    assert code not in codes(run(checkpoint, batch=dict(made[-1] if made else tokenizer(texts, **making)), **keys))


def test_the_advised_collator_pads_ragged_labels():
    rows = [{**library(BERT)(text), "labels": [-100, *[1] * len(text.split()), -100]} for text in TEXTS]
    report = run(BERT, batch=dict(library(BERT).pad(rows)), task="classify")
    collator = follow(report, "ragged-labels", tokenizer=library(BERT))["collator"]
    assert codes(pasted(BERT, collator(rows), task="classify")) == []


def test_the_advised_collator_keeps_pad_out_of_the_labels():
    report = pasted(T5, encoded(T5, text_target=TEXTS), task="train")
    collator = follow(report, "pad-in-labels", tokenizer=library(T5), model=None)["collator"]
    rows = [library(T5)(text, text_target=text) for text in TEXTS]
    assert codes(pasted(T5, collator(rows), task="train")) == []


def test_labels_that_are_copied_from_the_ids_are_right():
    example = {"input_ids": [464, 6766, 318], "labels": [464, 1000, 318]}
    follow(run(GPT2, batch=example, task="train"), "wrong-label", example=example)
    assert "wrong-label" not in codes(run(GPT2, batch=example, task="train"))


def test_a_new_head_takes_the_labels(tmp_path):
    from tests.support.tiny_models import tiny_config, tiny_model

    model = tiny_model(tiny_config("distilbert", vocab_size=30522), "AutoModelForSequenceClassification")
    model.save_pretrained(tmp_path)
    batch = encoded(SST2) | {"labels": torch.tensor([0, 2])}
    model = follow(pasted(SST2, batch), "label-out-of-range", model=model, name=tmp_path)["model"]
    assert model(input_ids=batch["input_ids"], labels=batch["labels"]).loss.isfinite()


def test_positions_from_the_offsets_are_in_place_and_those_of_a_cut_answer_are_zero():
    def with_answer(start, end):
        return run(BERT, batch={**batch, "start_positions": [start], "end_positions": [end]})

    batch = library(BERT)(["Who?"], ["It was the old baker."])
    start = follow(with_answer(15, 20), "answer-misplaced", batch=batch, row=0, first_character=15)["start"]
    assert (codes(with_answer(start, start)), batch.tokens()[start]) == ([], "baker")
    names = follow(with_answer(start, None), "missing-value", start=start, end=None)
    assert codes(with_answer(names["start"], names["end"])) == []


def test_a_limit_that_is_given_makes_truncation_work():
    from tokenizers import Tokenizer
    from transformers import PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer.from_file(str(folder_of(GPT2) / "tokenizer.json")))
    follow(tokviz.encode(tokenizer, "Hi", truncation=True), "no-length-limit", tokenizer=tokenizer)
    assert tokviz.encode(tokenizer, "Hi", truncation=True).findings == ()


def test_words_with_spaces_before_them_are_not_glued():
    words = [["Ada", "ran"]]
    words = follow(tokviz.encode(library(GPT2), words=words), "words-glued", words=words)["words"]
    assert tokviz.encode(library(GPT2), words=words).findings == ()


def test_every_spelled_token_is_taken_out_of_the_text():
    text = follow(run(T5, ["a </s> b <pad> c"]), "special-token-in-text", text="a </s> b <pad> c")["text"]
    assert codes(run(T5, [text])) == []


def test_decoding_as_advised_keeps_the_tags():
    tokenizer = fresh(GPT2)
    tokenizer.add_special_tokens({"additional_special_tokens": ["<think>", "</think>"]})
    (fix,) = finding(tokviz.encode(tokenizer, "<think>Hm</think>"), "tag-skipped-in-decoding").fixes
    reply = tokenizer("<think>Hm</think>")["input_ids"]
    assert eval(fix.code, {"tokenizer": tokenizer, "reply": reply}) == "<think>Hm</think>"


def test_saving_the_tokenizer_gives_a_folder_its_vocabulary(copy_of):
    from transformers import AutoTokenizer

    folder = copy_of(BERT, "config.json")
    (fix,) = finding(run(folder, ["Hi"]), "no-vocabulary").fixes
    code = fix.code.replace('"the-base-model"', "base").replace('"this-folder"', "folder")
    exec(code, {"AutoTokenizer": AutoTokenizer, "base": folder_of(BERT), "folder": folder})
    assert run(folder, ["Hi"]).batch.rows[0].input_ids == [101, 7632, 102]
