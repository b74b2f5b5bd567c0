"""`tokviz.watch` on real models, which shares its recorder and its judging with `tokviz run`."""

import gc
import sys
import threading
from contextlib import suppress

import datasets
import pandas
import pytest
import transformers
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

import tokviz
from tests.support.quick import import_torch
from tests.support.tiny_models import tiny_config, tiny_model
from tokviz.recorder.journal import Journal

torch = import_torch()
peft = pytest.importorskip("peft", reason="needs peft: run the tests without --no-torch")
TEXTS = ["the sky", "the sky is blue and the sea is deep"]
QUIETLY = {"use_cpu": True, "report_to": "none", "save_strategy": "no", "disable_tqdm": True, "num_train_epochs": 1}


@pytest.fixture
def load(saved):
    def both(name):
        auto = AutoModelForSequenceClassification if name == "bert" else AutoModelForCausalLM
        return AutoTokenizer.from_pretrained(saved / name), auto.from_pretrained(saved / name)

    return both


def grave(run):
    return [each.code for each in run.result.findings if each.severity != "note"]


def here():
    return f"test_watch.py:{sys._getframe(1).f_lineno}"


def padded(tokenizer, texts=TEXTS, **keys):
    return tokenizer(texts, padding=True, return_tensors="pt", **keys)


def with_labels(tokenizer):
    batch = padded(tokenizer, [text + tokenizer.eos_token for text in TEXTS])
    return {**batch, "labels": batch["input_ids"].masked_fill(batch["attention_mask"] == 0, -100)}


def test_a_batch_gets_the_findings_of_that_batch_pasted_with_the_line_that_passed_it(load):
    tokenizer, model = load("gpt2")
    with tokviz.watch() as run:
        tokenizer.pad_token = tokenizer.eos_token
        collator = transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False)
        batch = collator([tokenizer(text + tokenizer.eos_token) for text in TEXTS])
        _, place = model(**batch), here()
    pasted = tokviz.audit(batch, tokenizer, task="train", model=model).findings
    (found,) = run.result.to_dict()["findings"]
    assert [(found["code"], found["severity"])] == [(each.code, each.severity) for each in pasted]
    assert (found["code"], found["where"].endswith(place), found["count"]) == ("eos-not-learned", True, 1)
    assert pasted[0].message in found["message"] and place in repr(run.result)
    assert "The worst batch follows" in run.result.to_html()


def test_each_kind_of_call_to_each_model_is_counted_apart_and_steps_inside_generate_are_not(load):
    (tokenizer, model), (_, other) = load("chat"), load("chat")
    with tokviz.watch(batches=3) as run:
        for _ in range(5):
            model(**with_labels(tokenizer)), other.forward(**with_labels(tokenizer))
            with torch.no_grad():
                model(*padded(tokenizer, TEXTS[:1]).values())
        model.generate(**padded(tokenizer, padding_side="left"), max_new_tokens=4, min_new_tokens=4)
    result = run.result.to_dict()
    assert (result["batches"], grave(run)) == (10, [])
    assert all(each in result["summary"] for each in ("6 batches for training", "3 batches for eval", "1 batch to gen"))


def test_generate_is_judged_with_its_own_arguments(load):
    tokenizer, model = load("chat")
    with tokviz.watch() as run:
        batch = padded(tokenizer, padding_side="right")
        model.generate(batch["input_ids"], attention_mask=batch["attention_mask"], max_new_tokens=60, max_time=0.01)
    assert {"right-padded-generation", "no-room-to-reply"} <= set(grave(run))


WRAPPED = {
    "lora": lambda model: peft.get_peft_model(model, peft.LoraConfig(task_type="CAUSAL_LM", target_modules=["q_proj"])),
    "prompt": lambda model: peft.get_peft_model(
        model, peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=3)
    ),
    "compiled": lambda model: torch.compile(model, backend="eager", fullgraph=True),
    "compiled in place": lambda model: model.compile(backend="eager", fullgraph=True) or model,
    "compiled lora": lambda model: torch.compile(WRAPPED["lora"](model), backend="eager"),
    "inside a module": torch.nn.DataParallel,
}


@pytest.mark.parametrize("wrap", WRAPPED)
def test_a_wrapped_model_is_recorded_once_a_call_and_gives_the_same_loss(load, wrap):
    tokenizer, model = load("chat")
    model, batch = WRAPPED[wrap](model), with_labels(tokenizer)
    batch["labels"] = batch["input_ids"].clone()
    with tokviz.watch() as run:
        losses = [model(**batch, use_cache=False).loss.item() for _ in range(3)]
    assert losses == [model(**batch, use_cache=False).loss.item()] * 3
    assert (run.result.to_dict()["batches"], grave(run)) == (3, ["labels-on-padding"])
    assert "fault" not in run.result.to_dict()["summary"]


def test_a_new_token_whose_row_is_frozen_is_named(load):
    tokenizer, model = load("chat")
    tokenizer.add_tokens(["<tool>"])
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    model = WRAPPED["lora"](model)
    with tokviz.watch() as run:
        batch = padded(tokenizer, ["a <tool>" + tokenizer.eos_token])
        model(**batch, labels=batch["input_ids"])
    assert grave(run) == ["new-token-frozen"]


def without_a_row(load):
    tokenizer, model = load("gpt2")
    tokenizer.add_special_tokens({"pad_token": "[PAD]"})
    for _ in range(5):
        model(**padded(tokenizer, TEXTS[:1]))
    model(**padded(tokenizer))


def past_the_classes(load):
    tokenizer, model = load("bert")
    for label in (0, 1, 0, 1, 2):
        model(**padded(tokenizer), labels=torch.tensor([0, label]))


def too_long(load):
    tokenizer, model = load("bert")
    model(**padded(tokenizer, ["the sky " * 50]))


def collated(load, collate, **columns):
    tokenizer = load("bert")[0]
    rows = [dict(tokenizer(text)) | {name: each[at] for name, each in columns.items()} for at, text in enumerate(TEXTS)]
    list(torch.utils.data.DataLoader(rows, 2, collate_fn=collate and collate(tokenizer)))


def stacking(_):
    return lambda rows: torch.tensor([row["input_ids"] for row in rows])


def scores_as_classes(load):
    tokenizer, model = load("bert")
    model(**padded(tokenizer), labels=torch.tensor([0.0, 1.0]))


def calling(name, call):
    return lambda load: call(*load(name))


PADDING = transformers.DataCollatorWithPadding
CRASHES = {
    "an id without a row": (without_a_row, "id-out-of-range", "IndexError: index out of range in self"),
    "a label past the classes": (past_the_classes, "label-out-of-range", "Target 2 is out of bounds"),
    "a long row": (too_long, "exceeds-model-limit", "RuntimeError"),
    "float labels": (scores_as_classes, "label-type", "ValueError"),
    "no PAD": (lambda load: padded(load("gpt2")[0]), "no-pad-token", "Asking to pad"),
    "no PAD in a collator": (
        lambda load: PADDING(tokenizer := load("gpt2")[0])([tokenizer(text) for text in TEXTS]),
        "no-pad-token",
        "Asking to pad",
    ),
    "no padding": (lambda load: load("bert")[0](TEXTS, return_tensors="pt"), "ragged-batch", "Unable to create tensor"),
    "a missing text": (lambda load: load("bert")[0](["a", float("nan")]), "missing-value", "Error"),
    "no template": (
        lambda load: load("gpt2")[0].apply_chat_template([{"role": "user", "content": "Hi"}]),
        "no-chat-template",
        "chat_template is not set",
    ),
    "ragged labels": (lambda load: collated(load, PADDING, labels=[[1], [1, 2]]), "ragged-labels", "Unable to create"),
    "a text column": (lambda load: collated(load, PADDING, title=["a", "b"]), "column-not-numbers", "Unable to create"),
    "a list for a tensor": (calling("bert", lambda t, m: m(**t("the sky"))), "input-type", "Error"),
    "no unpacking": (calling("chat", lambda t, m: m.generate(padded(t))), "input-type", "Error"),
    "float ids": (calling("bert", lambda _, m: m(torch.Tensor([[2, 70, 3]]))), "input-type", "RuntimeError"),
    "one row": (calling("bert", lambda _, m: m(torch.tensor([2, 70, 3]))), "input-type", "Error"),
    "an array of texts": (calling("bert", lambda t, _: t(pandas.Series(TEXTS))), "input-type", "Error"),
    "rows of one": (calling("bert", lambda _, m: m(torch.tensor([[[2, 70, 3]]] * 2))), "shape-mismatch", "Error"),
    "a label a row": (
        calling("chat", lambda t, m: m(**padded(t), labels=torch.tensor([[5], [6]]))),
        "shape-mismatch",
        "ValueError",
    ),
    "a long reply": (
        calling("gpt2", lambda t, m: m.generate(**t("a", return_tensors="pt"), min_new_tokens=70, max_new_tokens=70)),
        "no-room-to-reply",
        "IndexError",
    ),
    "an empty prompt": (
        calling("gpt2", lambda t, m: m.generate(**t("", return_tensors="pt"))),
        "empty-prompt",
        "Error",
    ),
    "decoding labels": (calling("bert", lambda t, _: t.batch_decode([[5, -100]])), "id-out-of-range", "Overflow"),
    "torch's collator": (lambda load: collated(load, None), "ragged-batch", "equal size"),
    "the user's collator": (lambda load: collated(load, stacking), "ragged-batch", "expected sequence of length"),
}


@pytest.mark.parametrize("name", CRASHES)
def test_a_crash_gets_its_cause_beside_the_message_of_the_library_however_late_it_comes(load, name):
    program, code, says = CRASHES[name]
    with (
        pytest.raises((IndexError, RuntimeError, ValueError, TypeError, AttributeError, OverflowError)),
        tokviz.watch(batches=2) as run,
    ):
        program(load)
    (cause,) = [each for each in run.result.findings if each.severity == "error"]
    assert (cause.code, says in cause.message, "test_watch.py:" in cause.where) == (code, True, True)
    assert f"See {code} below" in run.result.to_dict()["summary"]


def test_an_error_of_a_tokenizer_that_the_program_deals_with_is_a_note(load):
    tokenizer, model = load("gpt2")
    with tokviz.watch() as run:
        with suppress(ValueError):
            padded(tokenizer)
        tokenizer.pad_token = tokenizer.eos_token
        model(**padded(tokenizer))
    assert [(each.code, each.severity) for each in run.result.findings] == [("no-pad-token", "note")]


@pytest.mark.parametrize(("max_length", "want"), [(6, ["rows-cut-short"]), (60, [])])
def test_rows_that_are_cut_to_a_few_tokens_are_named(load, max_length, want):
    tokenizer, model = load("bert")
    with tokviz.watch() as run:
        model(**padded(tokenizer, [text * 4 for text in TEXTS], truncation=True, max_length=max_length))
    assert ([each.code for each in run.result.findings], grave(run)) == (want, [])


def test_one_batch_that_is_cut_among_others_gets_no_note(load):
    tokenizer, model = load("bert")
    with tokviz.watch() as run:
        for text in ("the", "the sky", TEXTS[1]):
            model(**padded(tokenizer, [text], truncation=True, max_length=8))
    assert run.result.findings == ()


def test_blocks_of_a_long_text_get_no_warning(load):
    tokenizer, model = load("gpt2")
    blocks = torch.tensor(tokenizer(TEXTS[1] * 9)["input_ids"][:48]).view(4, 12)
    with tokviz.watch() as run:
        model.train()(blocks, labels=blocks)
    assert grave(run) == []


def failing(*_):
    raise RuntimeError("the disk is full")


@pytest.mark.parametrize("where", ["model", "collator", "elsewhere"])
def test_a_crash_that_has_nothing_to_do_with_tokens_gets_no_guess(load, where):
    tokenizer, model = load("bert")
    with pytest.raises(RuntimeError), tokviz.watch() as run:
        model(**padded(tokenizer))
        model.classifier.register_forward_hook(failing)
        {"model": lambda: model(**padded(tokenizer)), "collator": lambda: collated(load, lambda _: failing)}.get(
            where, failing
        )()
    assert (run.result.findings, "the disk is full" in repr(run.result)) == ((), True)


def test_a_block_that_calls_no_model_says_so_and_nothing_is_left_behind(load):
    tokenizer, model = load("bert")
    owners = transformers.PreTrainedModel, type(model), transformers.PreTrainedTokenizerBase, transformers.Trainer
    before, finders = [dict(vars(each)) for each in owners], list(sys.meta_path)
    with tokviz.watch() as run:
        tokenizer(TEXTS)
        with pytest.raises(tokviz.TokvizError, match="has not ended"):
            run.result  # noqa: B018
    assert "No model was called" in repr(run.result) and "problem" not in repr(run.result)
    assert ([dict(vars(each)) for each in owners], sys.meta_path) == (before, finders)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("is_fresh", [True, False], ids=["just made", "made long before"])
def test_of_several_tokenizers_the_one_that_made_the_batch_reads_it(load, order, is_fresh):
    with tokviz.watch() as run:
        loaded = {name: load(name) for name in ("bert", "chat")[::order]}
        batches = {name: padded(tokenizer) for name, (tokenizer, _) in loaded.items()}
        for tokenizer, _ in () if is_fresh else loaded.values():
            tokenizer("something else")
        for name, (_, model) in loaded.items():
            model(**batches[name])
    assert (grave(run), "The tokenizer is" in repr(run.result)) == ([], False)


def test_the_tokenizer_of_another_model_is_named(load):
    (tokenizer, _), (_, model) = load("bert"), load("chat")
    model.resize_token_embeddings(len(tokenizer) + 9, mean_resizing=False)
    with tokviz.watch() as run:
        model(tokenizer("the sky", return_tensors="pt")["input_ids"])
    assert "model-mismatch" in grave(run)


def test_without_a_tokenizer_the_models_own_is_used_and_without_that_the_ids_alone_are_checked(saved):
    model, bare = AutoModelForSequenceClassification.from_pretrained(saved / "bert"), tiny_model(tiny_config("bert"))
    with tokviz.watch() as run:
        model(torch.tensor([[2, 70, 3, 0, 0]]))
    assert ("with the model's own" in run.result.to_dict()["summary"], grave(run)) == (True, ["mask-mismatch"])
    with tokviz.watch() as run, suppress(IndexError):
        bare(torch.tensor([[5, 6, 7]]))
        bare(torch.tensor([[5, 6, 10**6]]))
    assert ("No tokenizer was found" in repr(run.result), grave(run)) == (True, ["id-out-of-range"])


def test_a_python_tokenizer_is_recorded_too():
    tokenizer = transformers.ByT5Tokenizer()
    model = tiny_model(
        tiny_config("t5", vocab_size=len(tokenizer), pad_token_id=0, decoder_start_token_id=0), "AutoModelForSeq2SeqLM"
    )
    with tokviz.watch() as run:
        model(**padded(tokenizer), labels=padded(tokenizer)["input_ids"])
    assert grave(run) == ["pad-in-labels"]


def test_what_cannot_be_judged_is_named_and_gets_no_false_alarm(load):
    tokenizer, model = load("chat")
    with tokviz.watch() as run, torch.no_grad():
        batch = padded(tokenizer, TEXTS[:1])
        cache, width = model(**batch, use_cache=True).past_key_values, batch["input_ids"].shape[1]
        for step in range(1, 4):
            model(torch.tensor([[9]]), attention_mask=torch.ones(1, width + step), past_key_values=cache)
        model(inputs_embeds=model.get_input_embeddings()(batch["input_ids"]))
        model(batch["input_ids"], attention_mask=torch.ones(1, 1, width, width, dtype=torch.bool).tril())
        model(**batch, labels=batch["input_ids"])
    gaps = [each["what"] for each in run.result.to_dict()["not_checked"]]
    assert (grave(run), {"steps that go on from a cache", "some calls", "the mask"} <= set(gaps)) == ([], True)


@pytest.mark.parametrize(("others", "want"), [(True, []), (False, ["eos-not-learned"])])
def test_a_row_without_eos_is_a_warning_only_where_no_row_of_the_run_learns_one(load, others, want):
    tokenizer, model = load("chat")
    with tokviz.watch() as run:
        for text in ("the sky is", "the sea" + (tokenizer.eos_token if others else "")):
            batch = padded(tokenizer, [text])
            model(**batch, labels=batch["input_ids"]).loss.backward()
    assert grave(run) == want


def test_the_odd_row_of_a_batch_larger_than_a_case_is_found(load):
    tokenizer, model = load("bert")
    with tokviz.watch() as run, suppress(IndexError):
        model(**padded(tokenizer, ["a"] * 1100), labels=torch.tensor([0] * 1099 + [7]))
    assert grave(run) == ["label-out-of-range"]


def test_a_call_on_another_thread_is_recorded(load):
    tokenizer, model = load("bert")
    with tokviz.watch() as run:
        thread = threading.Thread(target=lambda: model(padded(tokenizer)["input_ids"]))
        thread.start(), thread.join()
    assert grave(run) == ["mask-mismatch"]


@pytest.mark.parametrize("smoothing", [0, 0.1], ids=["the model's loss", "the trainer's loss"])
@pytest.mark.parametrize(("last", "want"), [(1, []), (2, ["label-out-of-range"])])
def test_a_trainer_is_judged_with_its_labels_whoever_computes_the_loss(load, tmp_path, smoothing, last, want):
    tokenizer, model = load("bert")
    rows = datasets.Dataset.from_dict({**tokenizer(TEXTS * 4), "label": [0] * 7 + [last]})
    args = transformers.TrainingArguments(
        tmp_path, per_device_train_batch_size=2, label_smoothing_factor=smoothing, **QUIETLY
    )
    with tokviz.watch(batches=1) as run, suppress(IndexError, RuntimeError):
        trainer = transformers.Trainer(model, args, train_dataset=rows, processing_class=tokenizer)
        trainer.train(), trainer.evaluate(rows)
    assert (grave(run), run.result.to_dict()["batches"] > 0) == (want, True)


@pytest.mark.parametrize(("task", "name"), [("text-generation", "gpt2"), ("text-classification", "bert")])
def test_a_pipeline_gets_no_warning(saved, task, name):
    with tokviz.watch() as run:
        more = {"max_new_tokens": 3} if name == "gpt2" else {"batch_size": 2}
        transformers.pipeline(task, str(saved / name))(TEXTS, **more)
    assert (grave(run), "was found in these batches" in repr(run.result)) == ([], True)


def test_sentence_transformers_gets_no_warning(saved):
    from sentence_transformers import SentenceTransformer

    with tokviz.watch() as run:
        SentenceTransformer(str(saved / "bert")).encode(TEXTS)
    assert (grave(run), run.result.to_dict()["batches"]) == ([], 1)
    assert "No tokenizer" not in repr(run.result)


def test_masked_language_modelling_gets_no_warning(saved):
    tokenizer = AutoTokenizer.from_pretrained(saved / "bert")
    model = transformers.AutoModelForMaskedLM.from_pretrained(saved / "bert").train()
    collator = transformers.DataCollatorForLanguageModeling(tokenizer, seed=1)
    with tokviz.watch() as run:
        for _ in range(30):
            model(**collator([tokenizer(text) for text in [*TEXTS, TEXTS[1] * 3, TEXTS[1] * 4]]))
    assert grave(run) == []


def test_a_fault_of_the_recorder_is_reported_and_spares_the_program(load):
    tokenizer, model = load("bert")
    model.config.note = threading.Lock()
    with tokviz.watch() as run:
        logits = model(**padded(tokenizer)).logits
    assert logits.shape == (2, 2) and "The recorder had a fault" in repr(run.result)


def test_nothing_grows_with_the_number_of_calls(load, monkeypatch):
    tokenizer, model = load("bert")
    names, write = set(), Journal._write
    monkeypatch.setattr(Journal, "_write", lambda self, name, text: names.add(name) or write(self, name, text))

    def sizes(steps):
        for _ in range(steps):
            with torch.no_grad():
                model(**padded(tokenizer))
            with suppress(ValueError):
                tokenizer(TEXTS, return_tensors="pt")
        gc.collect()
        return len(names), len(gc.get_objects())

    with tokviz.watch(batches=2):
        (files, objects), (later_files, later_objects) = sizes(30), sizes(200)
    assert (later_files, later_objects - objects < 100) == (files, True)
