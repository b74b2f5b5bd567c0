"""Calls that look wrong as pasted batches and do no harm, each beside the calls that do."""

import pytest
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

import tokviz
from tests.support.quick import import_torch

torch = import_torch()
TEXTS = ["the sky", "the sky is blue and the sea is deep"]


def load(saved, name):
    auto = AutoModelForSequenceClassification if name == "bert" else AutoModelForCausalLM
    return AutoTokenizer.from_pretrained(saved / name), auto.from_pretrained(saved / name)


def severities(run, code):
    return {each.severity for each in run.result.findings if each.code == code}


@pytest.mark.parametrize("name", ["chat", "bert"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_scoring_without_a_mask_is_a_warning_exactly_where_the_padding_moves_the_scores(saved, name, side):
    tokenizer, model = load(saved, name)
    with tokviz.watch() as run, torch.no_grad():
        batch = tokenizer(TEXTS, padding=True, padding_side=side, return_tensors="pt")
        without = model(batch["input_ids"]).logits
    real = batch["attention_mask"].bool() if name == "chat" else slice(None)
    is_harmless = torch.allclose(without[real], model(**batch).logits[real], rtol=0, atol=1e-7)
    assert is_harmless == ((name, side) == ("chat", "right"))
    assert severities(run, "mask-mismatch") == {"note" if is_harmless else "warning"}


def test_a_missing_mask_stays_a_warning_where_there_is_a_loss_or_the_mask_hides_text(saved):
    tokenizer, model = load(saved, "chat")
    with tokviz.watch() as run, torch.no_grad():
        ids = tokenizer(TEXTS, padding=True, padding_side="right", return_tensors="pt")["input_ids"]
        model(ids, labels=ids)
        model(ids, attention_mask=(torch.arange(ids.shape[1]) > 0).long().expand(ids.shape))
    assert severities(run, "mask-mismatch") == {"warning"}


LOOPS = {
    "scores": (lambda outputs: [each.loss.item() for each in outputs], "note"),
    "trains": (lambda outputs: [each.loss.backward() for each in outputs], "warning"),
    "adds losses up": (lambda outputs: sum(each.loss for each in outputs).backward(), "warning"),
    "has its own loss": (lambda outputs: [each.logits.sum().backward() for each in outputs], "warning"),
}


@pytest.mark.parametrize("loop", LOOPS)
def test_a_gradient_tells_training_from_scoring_in_evaluation_mode(saved, loop):
    (tokenizer, model), (go, severity) = load(saved, "gpt2"), LOOPS[loop]
    with tokviz.watch() as run:
        rows = [tokenizer(text, return_tensors="pt")["input_ids"] for text in TEXTS]
        go(model(ids, labels=ids) for ids in rows)
    assert severities(run, "eos-not-learned") == {severity}
    assert "fault" not in run.result.to_dict()["summary"]


def test_a_watched_gradient_is_the_same_to_the_last_digit_also_after_the_block(saved):
    tokenizer, model = load(saved, "gpt2")
    ids, weights = tokenizer(TEXTS[1], return_tensors="pt")["input_ids"], list(model.parameters())
    plain = torch.autograd.grad(model(ids, labels=ids).loss, weights)
    with tokviz.watch():
        inside = torch.autograd.grad(model(ids, labels=ids).loss, weights)
        loss = model(ids, labels=ids).loss
    for watched in (inside, torch.autograd.grad(loss, weights)):
        assert all(map(torch.equal, plain, watched))


@pytest.mark.parametrize("fill", [torch.zeros, torch.ones])
@pytest.mark.parametrize(("texts", "severity"), [(TEXTS, "note"), ([], "warning")])
def test_a_batch_of_zeros_or_ones_is_a_warm_up_only_if_the_model_gets_texts_too(saved, fill, texts, severity):
    tokenizer, model = load(saved, "bert")
    with tokviz.watch() as run, torch.no_grad():
        model(fill(2, 8, dtype=torch.long))
        for text in texts:
            model(**tokenizer(text, return_tensors="pt"))
    assert min(each.severity == "note" for each in run.result.findings) == (severity == "note")


@pytest.mark.parametrize("is_chat", [True, False])
def test_grpo_gets_no_warning_for_answers_that_reach_the_limit_of_generate(saved, tmp_path, is_chat):
    trl, datasets = pytest.importorskip("trl"), pytest.importorskip("datasets")
    tokenizer, model = load(saved, "chat")
    model.generation_config.suppress_tokens = tokenizer.all_special_ids
    prompts = [[{"role": "user", "content": text}] if is_chat else text for text in TEXTS]
    quietly = {"use_cpu": True, "bf16": False, "report_to": "none", "save_strategy": "no", "disable_tqdm": True}
    sizes = {"num_generations": 2, "per_device_train_batch_size": 4, "max_completion_length": 5, "max_steps": 2}
    with tokviz.watch() as run:
        trl.GRPOTrainer(
            model,
            lambda completions, **_: [float(len(str(each))) for each in completions],
            trl.GRPOConfig(str(tmp_path), **quietly, **sizes),
            datasets.Dataset.from_dict({"prompt": prompts}),
            processing_class=tokenizer,
        ).train()
    assert [each.code for each in run.result.findings if each.severity != "note"] == []
    assert any("the limit of generate" in each.detail for each in run.result.findings)


def test_an_answer_that_was_cut_otherwise_stays_a_warning_after_generate_on_its_prompt(saved):
    tokenizer, model = load(saved, "chat")
    chat = [{"role": "user", "content": TEXTS[0]}, {"role": "assistant", "content": TEXTS[1]}]
    with tokviz.watch() as run:
        prompt = tokenizer.apply_chat_template(chat[:1], add_generation_prompt=True, return_tensors="pt")
        model.generate(**prompt, max_new_tokens=2)
        ids = tokenizer.apply_chat_template(chat, return_tensors="pt")["input_ids"][:, :-2]
        model(ids, labels=ids).loss.backward()
    assert severities(run, "answer-truncated") == {"warning"}


@pytest.mark.parametrize("side", ["left", "right"], ids=["beside a warning", "without one"])
@pytest.mark.parametrize("holds_a_model", [True, False])
def test_a_compiled_module_with_a_model_inside_is_named_as_not_checked(saved, holds_a_model, side):
    tokenizer, model = load(saved, "chat")

    class Mine(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.body = model if holds_a_model else torch.nn.Embedding(len(tokenizer), 4)

        def forward(self, ids):
            return self.body(ids)

    with tokviz.watch() as run, torch.no_grad():
        ids = tokenizer(TEXTS, padding=True, padding_side=side, return_tensors="pt")["input_ids"]
        torch.compile(Mine(), backend="eager")(ids)
        model(ids)
    assert run.result.to_dict()["batches"] == 1
    assert ("inside “Mine”" in " ".join(repr(run.result).split())) == holds_a_model
