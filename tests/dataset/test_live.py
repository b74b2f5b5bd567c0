"""`tokviz.audit` on the installed trainers, loaders and data sets."""

import itertools
import multiprocessing
import pickle
import random

import datasets
import numpy as np
import pytest

import tokviz
from tests.support.quick import import_torch
from tests.support.running import GPT2, SMOL, folder_of, library, since_v5
from tests.support.tiny_models import tiny_config, tiny_model
from tests.support.trl_templates import ONE, message

torch = import_torch()
trl = pytest.importorskip("trl", reason="needs trl: run the tests without --no-torch")
pytestmark = since_v5
LONG = [ONE[0], message("assistant", "A plum is one. " * 30)]


@pytest.fixture
def tokenizer():
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder_of(SMOL))


@pytest.fixture
def trainer(tokenizer, tmp_path):
    def make(kind, rows, **settings):
        model = tiny_model(tiny_config("llama", vocab_size=len(tokenizer), pad_token_id=2), "AutoModelForCausalLM")
        args = getattr(trl, f"{kind}Config")(tmp_path, use_cpu=True, bf16=False, report_to="none", **settings)
        more = {"ref_model": pickle.loads(pickle.dumps(model))} if kind == "DPO" else {}
        data = datasets.Dataset.from_list(rows)
        return getattr(trl, f"{kind}Trainer")(model, args=args, train_dataset=data, processing_class=tokenizer, **more)

    return make


def faults(result):
    return {each.code: (each.count, each.examples) for each in result.findings if each.severity != "note"}


def states(tokenizer):
    backend = tokenizer.backend_tokenizer
    return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist(), backend.padding


def test_one_cut_answer_among_5000_is_named_and_stops_the_script(trainer):
    rows = [{"prompt": ONE[:1], "completion": (LONG if number == 4321 else ONE)[1:]} for number in range(5000)]
    result = tokviz.audit(trainer("SFT", rows, max_length=64))
    assert faults(result) == {"answer-truncated": (1, (4321,))}
    assert "row 4,322" in repr(result)
    assert "row 4,322" in result.to_html()
    result.raise_for("error")
    with pytest.raises(tokviz.TokvizError, match="answer-truncated"):
        result.raise_for("warning")


@pytest.mark.parametrize("settings", [{}, {"packing": True}])
def test_a_question_that_fills_the_row_is_named_though_the_whole_text_is_learned(trainer, settings):
    rows = [{"messages": chat} for chat in (ONE, [message("user", "Name a fruit. " * 30), ONE[1]])] * 5
    found = faults(tokviz.audit(trainer("SFT", rows, max_length=64, **settings)))
    assert {code: count for code, (count, _) in found.items()} == {"answer-missing": 5}


@pytest.mark.parametrize(
    "settings", [{}, {"assistant_only_loss": True}, {"packing": True}, {"padding_free": True, "max_length": None}]
)
def test_a_right_sft_trainer_is_quiet(trainer, settings):
    result = tokviz.audit(trainer("SFT", [{"messages": chat} for chat in (ONE, LONG)] * 20, **settings))
    assert faults(result) == {}
    assert result.to_dict()["read"]["collated"] > 0


def test_a_dpo_trainers_pairs_are_checked_as_its_collator_cuts_them(trainer):
    rows = [{"prompt": ONE[:1], "chosen": ONE[1:], "rejected": [message("assistant", "No.")]}] * 300
    assert faults(tokviz.audit(trainer("DPO", rows, max_length=64))) == {}
    rows[7], rows[290] = rows[0] | {"rejected": ONE[1:]}, rows[0] | {"rejected": LONG[1:]}
    assert faults(tokviz.audit(trainer("DPO", rows, max_length=64))) == {
        "chosen-equals-rejected": (1, (7,)),
        "answer-truncated": (1, (290,)),
    }


def test_a_collator_that_hides_eos_is_caught_in_a_trainer_and_in_a_loader(tokenizer, tmp_path):
    from transformers import DataCollatorForLanguageModeling, Trainer, TrainingArguments

    rows = [{"text": text, **tokenizer(text + tokenizer.eos_token)} for text in ("Red fox", "A blue sky") * 150]
    data, collator = datasets.Dataset.from_list(rows), DataCollatorForLanguageModeling(tokenizer, mlm=False)
    model = tiny_model(tiny_config("llama", vocab_size=len(tokenizer), pad_token_id=2), "AutoModelForCausalLM")
    made = Trainer(model, TrainingArguments(tmp_path, use_cpu=True), collator, data, processing_class=tokenizer)
    loader = torch.utils.data.DataLoader(data.remove_columns("text"), 4, collate_fn=collator)
    for result in (tokviz.audit(made), tokviz.audit(loader, tokenizer)):
        assert faults(result) == {"eos-not-learned": (300, tuple(range(10)))}
    assert made._signature_columns is None


def test_nothing_changes_though_the_collator_tokenizes_draws_and_writes_into_its_rows(tokenizer):
    def collate(rows):
        random.random(), np.random.rand(), torch.rand(1)
        batch = tokenizer([row.pop("text") + "<|im_end|>" for row in rows], padding=True, return_tensors="pt")
        return {**batch, "labels": batch["input_ids"].masked_fill(batch["attention_mask"] == 0, -100)}

    rows, generator = [{"text": "red " * size + "fox"} for size in range(1, 10)], torch.Generator().manual_seed(1)
    loader = torch.utils.data.DataLoader(rows, 4, shuffle=True, generator=generator, collate_fn=collate)
    before = states(tokenizer), generator.get_state().tolist(), pickle.dumps(rows)
    result = tokviz.audit(loader, tokenizer)
    assert (states(tokenizer), generator.get_state().tolist(), pickle.dumps(rows)) == before
    assert (faults(result), result.to_dict()["count"]) == ({}, 9)


def test_rows_that_are_not_tokenized_yet_and_a_list_of_batches():
    data = datasets.Dataset.from_list([{"messages": chat} for chat in (ONE, LONG, ONE)])
    for given in (data, data.to_iterable_dataset(), datasets.DatasetDict(train=data), data.to_list()):
        assert faults(tokviz.audit(given, SMOL, max_length=64)) == {"answer-truncated": (1, (1,))}
    right = {"input_ids": torch.tensor([[464, 6766, 50256]] * 2), "labels": torch.tensor([[464, 6766, 50256]] * 2)}
    wrong = right | {"labels": torch.tensor([[464, 6766, 50256], [464, 6766, -100]])}
    assert faults(tokviz.audit([right, wrong], GPT2)) == {"eos-not-learned": (1, (3,))}


def test_an_endless_stream_is_read_up_to_the_limit_and_says_so():
    result = tokviz.audit(itertools.repeat({"input_ids": [464, 50256], "labels": [464, 50256]}), GPT2, limit=300)
    assert (result.to_dict()["read"]["rows"], result.to_dict()["read"]["whole"]) == (300, False)
    assert "only the first 300 rows" in repr(result)


def test_one_batch_keeps_its_shape_and_is_told_which_task_to_set():
    result = tokviz.audit([{"input_ids": [464, 6766], "labels": [464, 6766]}] * 2, library(GPT2))
    (note,) = result.findings
    assert (len(result.to_dict()["rows"]), note.severity, note.fixes[0].set) == (2, "note", {"task": "train"})
    assert "count" not in note.to_dict()


@pytest.mark.parametrize("are_last", [True, False])
def test_the_collator_gets_every_row(tokenizer, are_last):
    def collate(rows):
        batch = tokenizer.pad(rows, return_tensors="pt")
        is_short = batch["attention_mask"].sum(-1, keepdim=True) < 4
        return {**batch, "labels": batch["input_ids"].masked_fill((batch["attention_mask"] == 0) | is_short, -100)}

    right, short = ([{"input_ids": [500] * size + [2]}] * 500 for size in (6, 2))
    loader = torch.utils.data.DataLoader(right + short if are_last else short + right, 8, collate_fn=collate)
    result, first = tokviz.audit(loader, tokenizer), 500 if are_last else 0
    assert faults(result) == {"nothing-to-learn": (500, tuple(range(first, first + 10)))}
    assert f"Row {first + 1} has nothing" in result.findings[0].headline
    assert result.to_dict()["read"]["collated"] == 1000


def test_a_collators_cut_is_named_where_no_template_shows_it(trainer):
    rows = [{"prompt": "Name a fruit.", "chosen": " A plum.", "rejected": " No."}] * 40
    rows[33] = rows[0] | {"chosen": " A plum is one." * 30}
    result = tokviz.audit(trainer("DPO", rows, max_length=64))
    assert faults(result) == {"answer-truncated": (1, (33,))}
    assert (result.to_dict()["max_length"], result.to_dict()["max"] > 64) == (64, True)


def test_a_fault_in_a_flattened_batch_is_traced_to_its_row(trainer):
    rows = [{"messages": ONE}] * 30
    rows[21] = {"messages": [ONE[0], message("assistant", "Say [MASK].")]}
    result = tokviz.audit(trainer("SFT", rows, padding_free=True, max_length=None))
    assert (faults(result), result.to_dict()["count"]) == ({"foreign-marker": (1, (21,))}, 30)


def test_a_collator_that_cannot_be_copied_is_used_as_it_is(tokenizer):
    class Counting:
        def __call__(self, rows):
            return tokenizer.pad(rows, return_tensors="pt")

    collator = Counting()
    collator.calls = multiprocessing.Value("i", 0)
    loader = torch.utils.data.DataLoader([{"input_ids": [500, 2]}] * 4, 2, collate_fn=collator)
    assert tokviz.audit(loader, tokenizer).to_dict()["read"]["collated"] == 4
