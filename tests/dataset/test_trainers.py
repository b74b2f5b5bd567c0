"""`tokviz.audit(trainer)` held against real steps of tiny models: it gives an error just where those raise."""

import copy
import pickle
from types import SimpleNamespace

import datasets
import pytest
import transformers

import tokviz
from tests.support.quick import import_torch
from tests.support.running import BERT, SMOL, folder_of, library, since_v5
from tests.support.tiny_models import tiny_config, tiny_model
from tests.support.trl_templates import ONE, message
from tokviz.dataset.live import steps

torch = import_torch()
trl = pytest.importorskip("trl", reason="needs trl: run the tests without --no-torch")
peft = pytest.importorskip("peft", reason="needs peft: run the tests without --no-torch")
pytestmark = since_v5
TEXTS = ["the sky", "the sky is blue", "a red fox runs far away", "the sea is deep and it is blue"]
LONG = "the sky is blue " * 20
QUIETLY = {"use_cpu": True, "report_to": "none", "save_strategy": "no", "disable_tqdm": True, "num_train_epochs": 1}


def setup(head="SequenceClassification", family="bert", texts=TEXTS, config=None, **columns):
    """The parts of a trainer, under the names that advice gives them."""
    tokenizer = copy.deepcopy(library("demo:wordpiece" if family == "bert" else "demo:bpe"))
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    sizes = {"vocab_size": len(tokenizer), "max_position_embeddings": 48, "pad_token_id": tokenizer.pad_token_id}
    model = tiny_model(tiny_config(family, **sizes | (config or {})), f"AutoModelFor{head}")
    encoded = tokenizer([text + ("" if family == "bert" else tokenizer.eos_token) for text in texts])
    columns = {name: each(encoded["input_ids"]) if callable(each) else each for name, each in columns.items()}
    dataset = datasets.Dataset.from_dict({**encoded, **columns})
    return SimpleNamespace(
        tokenizer=tokenizer,
        model=model,
        dataset=dataset,
        collator=None,
        held_out=None,
        args={},
        kind=transformers.Trainer,
    )


def classifier(**keys):
    return setup(**{"label": [0, 1, 0, 1]} | keys)


def writer(collator="LanguageModeling", **keys):
    parts = setup("CausalLM", "gpt2", **keys)
    more = {"mlm": False} if collator == "LanguageModeling" else {}
    return changed(
        parts,
        collator=getattr(transformers, f"DataCollator{'For' * (collator != 'WithPadding')}{collator}")(
            parts.tokenizer, **more
        ),
    )


def changed(parts, edit=None, **values):
    vars(parts).update(values)
    if edit:
        edit(parts)
    return parts


@pytest.fixture
def build(tmp_path):
    def make(parts):
        sizes = {"per_device_train_batch_size": 2, "per_device_eval_batch_size": 2}
        args = transformers.TrainingArguments(tmp_path, **QUIETLY, **sizes | parts.args)
        data = parts.dataset, parts.held_out
        return parts.kind(parts.model, args, parts.collator, *data, processing_class=parts.tokenizer)

    return make


def raises(trainer):
    try:
        trainer.train()
        if trainer.eval_dataset is not None:
            trainer.evaluate()
    except Exception:
        return True
    return False


def codes(result, severity="error"):
    return sorted(each.code for each in result.findings if each.severity == severity)


def gaps(result):
    return {each["what"]: each["why"] for each in result.to_dict()["not_checked"]}


def follow(finding, parts, **more):
    names = {name: getattr(transformers, name) for name in dir(transformers) if name.startswith("DataCollator")}
    scope = names | vars(parts) | {"datasets": datasets} | more
    exec(finding.fixes[0].code, scope)
    return changed(parts, **{name: scope[name] for name in vars(parts)})


class Weighted(transformers.Trainer):
    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        weight = inputs.pop("weight")
        return model(**inputs).loss * weight.mean()


class Soft(transformers.Trainer):
    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        wanted = inputs.pop("labels")
        return (model(**inputs).logits[:, 0] - wanted).square().mean()


def without_pad(parts):
    parts.tokenizer.pad_token = None


def tuning(tokens):
    config = peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=tokens)
    return lambda parts: changed(parts, model=peft.get_peft_model(parts.model, config))


def adding(resizes):
    def add(parts):
        parts.tokenizer.add_tokens(["<new>"])
        parts.dataset = datasets.Dataset.from_dict(
            dict(parts.tokenizer([f"{text}<new>{parts.tokenizer.eos_token}" for text in TEXTS]))
        )
        if resizes:
            parts.model.resize_token_embeddings(len(parts.tokenizer), mean_resizing=False)

    return add


def transformed(parts):
    parts.dataset = datasets.Dataset.from_dict({"text": TEXTS, "label": [0, 1, 0, 1]})
    parts.dataset.set_transform(lambda rows: {**parts.tokenizer(rows["text"]), "label": rows["label"]})


def wrapped(parts):
    parts.dataset = [
        {**parts.tokenizer(text, return_tensors="pt", padding="max_length", max_length=30), "labels": 1}
        for text in TEXTS
    ]


def untokenized(parts):
    parts.dataset = datasets.Dataset.from_dict({"text": TEXTS, "label": [0, 1, 0, 1]})


def padding_to(length):
    return lambda parts: changed(
        parts, collator=transformers.DataCollatorWithPadding(parts.tokenizer, "max_length", length)
    )


def choosing(parts):
    parts.dataset = [{**parts.tokenizer([text, text]), "label": 0} for text in TEXTS]
    parts.collator = transformers.DataCollatorForMultipleChoice(parts.tokenizer)


def same(ids):
    return ids


KEEPS = {"remove_unused_columns": False}
PLAIN = transformers.default_data_collator
MULTI = {"problem_type": "multi_label_classification"}
WITH_CODE = {
    "labels under another name": (lambda: setup(sentiment=[0, 1, 0, 1]), "labels-missing"),
    "a language model without labels": (lambda: writer("WithPadding"), "labels-missing"),
    "floats for two classes": (lambda: classifier(label=[0.0, 1.0, 0.0, 1.0]), "label-type"),
    "booleans for two classes": (lambda: classifier(label=[False, True] * 2), "label-type"),
    "integers for several classes": (lambda: classifier(label=[[0, 1]] * 4, config=MULTI), "label-type"),
    "strings for classes": (lambda: classifier(label=["bad", "good"] * 2), "label-type"),
    "a missing label": (lambda: classifier(label=[0, 1, None, 1]), "missing-value"),
    "no PAD": (lambda: changed(writer(), without_pad), "no-pad-token"),
    "ragged labels of a decoder": (lambda: writer("WithPadding", labels=same), "ragged-labels"),
    "ragged tags": (
        lambda: setup("TokenClassification", labels=lambda ids: [[-100, *[0] * (len(row) - 2), -100] for row in ids]),
        "ragged-labels",
    ),
    "a text that is kept": (lambda: changed(classifier(text=TEXTS), args=KEEPS), "column-not-numbers"),
    "a ragged column that is kept": (lambda: changed(classifier(spans=same), args=KEEPS), "ragged-batch"),
    "an object that is kept": (lambda: changed(classifier(about=[{"page": 1}] * 4), args=KEEPS), "column-unwanted"),
    "a collator that does not pad": (lambda: changed(classifier(), collator=PLAIN), "ragged-batch"),
    "rows that only shuffling brings together": (
        lambda: changed(classifier(texts=[TEXTS[0]] * 8 + [TEXTS[3]] * 8, label=[0] * 16), collator=PLAIN),
        "ragged-batch",
    ),
    "a token without a row": (lambda: changed(writer(), adding(resizes=False)), "id-out-of-range"),
}
RAISING = WITH_CODE | {
    "texts for a decoder's labels": (lambda: writer("Seq2Seq", labels=TEXTS), "label-type"),
    "no rows": (lambda: changed(classifier(), dataset=[]), "no-rows"),
    "a third class": (lambda: classifier(label=[0, 1, 2, 1]), "label-out-of-range"),
    "a long row": (lambda: classifier(texts=[*TEXTS[:3], LONG]), "exceeds-model-limit"),
    "a long row to evaluate": (
        lambda: changed(classifier(), held_out={"a": classifier(texts=[LONG] * 4).dataset}),
        "exceeds-model-limit",
    ),
    "virtual tokens": (lambda: changed(writer(), tuning(44)), "exceeds-model-limit"),
    "padding past the positions": (lambda: changed(classifier(), padding_to(64)), "exceeds-model-limit"),
    "a column that the loss needs": (lambda: changed(classifier(weight=[1.0] * 4), kind=Weighted), "column-removed"),
    "a column that the transform needs": (lambda: changed(classifier(), transformed), "column-removed"),
    "rows that are batches": (lambda: changed(classifier(), wrapped, collator=PLAIN), "shape-mismatch"),
    "rows that are texts": (lambda: changed(classifier(), untokenized), "not-tokenized"),
    "too many classes for a row": (lambda: classifier(label=[[0.0, 1.0, 1.0]] * 4, config=MULTI), "step-raises"),
    "a collator with a fault": (lambda: changed(classifier(), collator=lambda rows: rows[9]), "collator-raises"),
}
TRAINING = {
    "a classifier": lambda: changed(classifier(text=TEXTS), held_out=classifier().dataset),
    "a language model": writer,
    "multiple choice": lambda: changed(setup("MultipleChoice"), choosing),
    "a regression": lambda: classifier(label=[0.5] * 4, config={"num_labels": 1}),
    "several classes": lambda: classifier(label=[[0.0, 1.0]] * 4),
    "no labels to evaluate": lambda: changed(classifier(), held_out=setup().dataset),
    "a loss of its own on floats": lambda: changed(classifier(label=[0.5] * 4), kind=Soft),
    "a loss of its own on a third class": lambda: changed(classifier(label=[0, 1, 2, -1]), kind=Soft),
    "a kept column for the loss": lambda: changed(classifier(weight=[1.0] * 4), kind=Weighted, args=KEEPS),
    "a transform with its columns": lambda: changed(classifier(), transformed, args=KEEPS),
    "one row a batch, unpadded": lambda: changed(classifier(), collator=PLAIN, args={"per_device_train_batch_size": 1}),
    "virtual tokens that fit": lambda: changed(writer(), tuning(4)),
    "a token after a resize": lambda: changed(writer(), adding(resizes=True)),
    "a row with nothing to learn": lambda: writer("Seq2Seq", labels=lambda ids: [[-100] * len(ids[0]), *ids[1:]]),
    "a PAD that the trainer sets": lambda: classifier(family="gpt2", config={"pad_token_id": None}),
    "a long row with rotary positions": lambda: classifier(family="llama", texts=[*TEXTS[:3], LONG]),
}


@pytest.mark.parametrize("name", RAISING)
def test_a_trainer_that_raises_gets_an_error_with_the_cause(build, name):
    make, code = RAISING[name]
    result = tokviz.audit(trainer := build(make()))
    assert (codes(result), raises(trainer)) == ([code], True)
    assert code in repr(result) and code in result.to_html()


@pytest.mark.parametrize("name", TRAINING)
def test_a_trainer_that_trains_gets_no_error(build, name):
    result = tokviz.audit(trainer := build(TRAINING[name]()))
    assert (codes(result), raises(trainer)) == ([], False)
    assert "model-pad-unset" not in codes(result, "warning")
    assert "a real step" not in gaps(result)
    assert result.to_html()


@pytest.mark.parametrize("name", WITH_CODE)
def test_the_advice_for_an_error_makes_the_trainer_train(build, name):
    parts = WITH_CODE[name][0]()
    trainer = build(follow(tokviz.audit(build(parts)).findings[0], parts))
    assert (codes(tokviz.audit(trainer)), raises(trainer)) == ([], False)


def test_keeping_the_columns_mends_a_removed_one(build):
    trainer = build(parts := RAISING["a column that the loss needs"][0]())
    follow(tokviz.audit(trainer).findings[0], parts, trainer=trainer)
    assert not raises(trainer)


def test_two_causes_are_both_named(build):
    parts = changed(writer("WithPadding", labels=same, texts=[*TEXTS[:3], LONG]), without_pad)
    assert codes(tokviz.audit(build(parts))) == ["exceeds-model-limit", "no-pad-token", "ragged-labels"]
    assert parts.tokenizer.pad_token is None


@pytest.mark.parametrize(
    "name",
    [
        "labels under another name",
        "floats for two classes",
        "integers for several classes",
        "a regression",
        "several classes",
        "a loss of its own on floats",
    ],
)
def test_a_model_too_large_for_a_step_has_its_labels_checked_and_says_so(build, monkeypatch, name):
    monkeypatch.setattr(steps, "_MOST_WORK", 0)
    make, *wanted = RAISING.get(name) or [TRAINING[name]]
    result = tokviz.audit(build(make()))
    assert (codes(result), "a real step" in gaps(result)) == (wanted, True)


def test_a_decoder_without_a_pad_id_is_an_error_where_no_trainer_sets_it(build):
    parts = classifier(family="gpt2", config={"pad_token_id": None})
    trainer = build(changed(parts, collator=transformers.DataCollatorWithPadding(parts.tokenizer)))
    trainer.processing_class = None
    result = tokviz.audit(trainer)
    assert (codes(result), raises(trainer)) == (["model-pad-unset"], True)
    follow(result.findings[0], parts)
    assert not raises(trainer)


def test_the_model_and_the_trainer_are_left_as_they_were(build):
    trainer = build(
        changed(classifier(family="gpt2", config={"pad_token_id": None}), held_out=classifier(family="gpt2").dataset)
    )
    trainer.model.train()

    def state():
        model = trainer.model
        weights = [(each.tolist(), each.grad) for each in model.parameters()]
        modes = [each.training for each in model.modules()]
        return model.config.to_dict(), weights, modes, pickle.dumps(trainer.state), list(vars(trainer))

    before = state()
    tokviz.audit(trainer)
    assert state() == before


class Holding(torch.utils.data.IterableDataset):
    def __init__(self, rows):
        self.rows = rows

    def __iter__(self):
        return iter(self.rows)


class Popping(Holding):
    def __iter__(self):
        while self.rows:
            yield self.rows.pop()


def closing_over(rows):
    once = iter(rows)

    class Closing(torch.utils.data.IterableDataset):
        def __iter__(self):
            yield from once

    return Closing()


@pytest.mark.parametrize(
    ("stream", "read"),
    [
        (lambda rows: Holding(row for row in rows), 4),
        (Popping, 4),
        (lambda rows: datasets.Dataset.from_list(rows).to_iterable_dataset().map(lambda row: row), 4),
        (closing_over, 0),
    ],
)
def test_a_stream_still_trains_after_its_audit(build, stream, read):
    parts = classifier()
    trainer = build(changed(parts, dataset=stream(parts.dataset.to_list()), args={"max_steps": 2}))
    result = tokviz.audit(trainer)
    assert (result.to_dict()["read"]["rows"], "rows" in gaps(result), codes(result)) == (read, not read, [])
    assert not raises(trainer)


def masked_prompts(ids):
    return [[-100, -100, *row[2:]] for row in ids]


def flattening(**settings):
    return changed(writer(), collator=transformers.DataCollatorWithFlattening(**settings))


def masking(mlm):
    parts = setup("MaskedLM")
    return changed(parts, collator=transformers.DataCollatorForLanguageModeling(parts.tokenizer, mlm=mlm))


HARMS = {
    "labels-overwritten": lambda: changed(writer(labels=masked_prompts), args={"per_device_train_batch_size": 1}),
    "nothing-masked": lambda: masking(mlm=False),
    "packed-without-positions": lambda: flattening(return_position_ids=False),
}


@pytest.mark.parametrize("code", HARMS)
def test_a_silent_harm_is_a_warning_that_its_advice_clears(build, code):
    result = tokviz.audit(trainer := build(parts := HARMS[code]()))
    assert (code in codes(result, "warning"), codes(result), raises(trainer)) == (True, [], False)
    follow(next(each for each in result.findings if each.code == code), parts)
    assert code not in codes(tokviz.audit(build(parts)), "warning")


@pytest.mark.parametrize(
    ("settings", "is_frozen"),
    [
        ({}, True),
        ({"modules_to_save": ["wte"]}, True),
        ({"trainable_token_indices": [5]}, True),
        ({"trainable_token_indices": [len(library("demo:bpe"))]}, False),
        (None, False),
    ],
)
def test_a_new_token_must_be_trainable_under_lora(build, settings, is_frozen):
    def audited(config):
        parts = changed(writer(), adding(resizes=True))
        result = tokviz.audit(
            build(changed(parts, model=peft.get_peft_model(parts.model, config) if config else parts.model))
        )
        return [each for each in result.findings if each.code == "new-token-frozen"]

    config = None if settings is None else peft.LoraConfig(task_type="CAUSAL_LM", fan_in_fan_out=True, **settings)
    found = audited(config)
    assert len(found) == is_frozen
    if settings == {}:
        exec(found[0].fixes[0].code, {"config": config})
        assert audited(config) == []


def test_a_tokenizer_is_held_against_the_one_that_the_model_came_with(build, tmp_path):
    parts, folder = classifier(config={"vocab_size": 31_000}), tmp_path / "uncased"
    parts.model.save_pretrained(folder)
    parts.model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    assert "the model's own vocabulary" in gaps(tokviz.audit(build(parts)))
    parts.tokenizer.save_pretrained(folder)
    assert codes(tokviz.audit(build(parts)), "warning") == []
    library(BERT).save_pretrained(folder)
    (found,) = tokviz.audit(build(parts)).findings
    assert (found.code, found.severity) == ("model-mismatch", "warning")
    assert len(follow(found, parts, AutoTokenizer=transformers.AutoTokenizer).tokenizer) == len(library(BERT))


@pytest.mark.parametrize(
    ("keeps_text", "length", "found"), [(True, 4, 1), (False, 4, 1), (True, 40, 0), (False, 40, 0)]
)
def test_rows_cut_to_a_few_tokens_are_named(build, keeps_text, length, found):
    parts, texts = classifier(), ["the sky is blue", "the sea is blue"] * 2
    columns = {**parts.tokenizer(texts, truncation=True, max_length=length), "label": [0, 1, 0, 1]}
    parts.dataset = datasets.Dataset.from_dict(columns | ({"text": texts} if keeps_text else {}))
    assert codes(tokviz.audit(build(parts)), "warning") == ["rows-cut-short"] * found


@pytest.fixture(scope="module")
def chatting():
    return transformers.AutoTokenizer.from_pretrained(folder_of(SMOL))


@pytest.fixture
def of_trl(chatting, tmp_path):
    def make(kind, rows, **settings):
        config = tiny_config("llama", vocab_size=len(chatting), pad_token_id=2, max_position_embeddings=128)
        model = tiny_model(config, "AutoModelForCausalLM")
        args = getattr(trl, f"{kind}Config")(
            tmp_path, bf16=False, per_device_train_batch_size=2, max_steps=2, **QUIETLY, **settings
        )
        more = {"ref_model": copy.deepcopy(model)} if kind in ("DPO", "KTO") else {}
        more |= {"reward_funcs": lambda completions, **_: [0.0] * len(completions)} if kind == "GRPO" else {}
        data = datasets.Dataset.from_list(rows)
        return getattr(trl, f"{kind}Trainer")(model, args=args, train_dataset=data, processing_class=chatting, **more)

    return make


def test_ktos_cut_answers_are_named_and_its_dropped_rows_are_not_checked(of_trl):
    rows = [{"prompt": "Name a fruit.", "completion": " A plum.", "label": good} for good in (True, False) * 2]
    assert {each.severity for each in tokviz.audit(of_trl("KTO", rows, max_length=32)).findings} <= {"note"}
    result = tokviz.audit(trainer := of_trl("KTO", [*rows[:3], rows[3] | {"completion": f" {LONG}"}], max_length=32))
    assert [(each.code, each.count) for each in result.findings if each.severity != "note"] == [("answer-truncated", 1)]
    assert ("rows that the trainer dropped" in gaps(result), raises(trainer)) == (True, False)


@pytest.mark.parametrize("kind", ["SFT", "DPO"])
def test_the_rows_that_a_trainer_dropped_are_counted(of_trl, kind):
    answers = {"completion": " A plum."} if kind == "SFT" else {"chosen": " A plum.", "rejected": " No."}
    short, long = ({"prompt": prompt, **answers} for prompt in ("Name a fruit.", LONG.strip()))
    trainer = of_trl(kind, [short] * 4 + [long] * 12, max_length=32)
    result = tokviz.audit(trainer)
    assert "dropped 12 of 16 rows" in result.findings[0].headline
    assert "rows that the trainer dropped" in gaps(result)
    assert not any(trainer._metrics.values())
    assert "rows that the trainer dropped" not in gaps(tokviz.audit(of_trl(kind, [short] * 4, max_length=32)))


@pytest.mark.parametrize(
    ("rows", "found"),
    [
        ([{"prompt": ONE[:1]}] * 2, {}),
        ([{"prompt": "Name a [MASK]."}] * 2, {"foreign-marker": "warning"}),
        (
            [{"prompt": [message("user", LONG * 2)]}] * 2,
            {"no-room-to-reply": "warning", "exceeds-model-limit": "warning"},
        ),
        ([{"prompt": "Name a fruit."}, {"prompt": None}], {"row-unreadable": "error"}),
        ([{"question": "Name a fruit."}] * 2, {"step-raises": "error"}),
    ],
)
def test_grpos_prompts_are_checked_for_generation(of_trl, rows, found):
    result = tokviz.audit(trainer := of_trl("GRPO", rows, num_generations=2, max_completion_length=2))
    assert {each.code: each.severity for each in result.findings if each.severity != "note"} == found
    assert raises(trainer) == ("error" in found.values())


@pytest.mark.parametrize(
    ("last", "found"),
    [
        ("the sea", set()),
        (LONG, {"exceeds-model-limit"}),
        ("the 深", {"unknown-tokens"}),
        (None, {"missing-value", "row-unreadable"}),
    ],
)
def test_each_text_of_a_sentence_transformer_is_checked(tmp_path, last, found):
    st = pytest.importorskip("sentence_transformers")
    from sentence_transformers.sentence_transformer.losses import MultipleNegativesRankingLoss

    parts = classifier()
    parts.model.bert.save_pretrained(tmp_path)
    parts.tokenizer.save_pretrained(tmp_path)
    model = st.SentenceTransformer(str(tmp_path), device="cpu")
    model.max_seq_length = 32
    data = datasets.Dataset.from_dict({"anchor": TEXTS, "positive": TEXTS})
    args = st.SentenceTransformerTrainingArguments(str(tmp_path), **QUIETLY)
    trainer = st.SentenceTransformerTrainer(model, args, data, loss=MultipleNegativesRankingLoss(model))
    # Making the trainer tokenizes the first rows, so a fault of those would not wait for train().
    trainer.train_dataset = datasets.Dataset.from_dict({"anchor": TEXTS, "positive": [*TEXTS[:3], last]})
    result = tokviz.audit(trainer)
    assert {each.code for each in result.findings} == found
    assert all("positive" in each.headline for each in result.findings)
    assert (raises(trainer), "a real step" in gaps(result)) == (bool(codes(result)), last is None)
