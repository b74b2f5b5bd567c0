import pytest
from tokenizers import Tokenizer, models
from transformers import PreTrainedTokenizerFast

from tests.support.quick import import_torch
from tests.support.running import library
from tests.support.tiny_models import tiny_config, tiny_model
from tokviz.encoding.chats.process import run_template
from tokviz.internals.transformers import kept_columns, replace_backend


def test_a_replaced_backend_makes_every_call():
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer(models.WordLevel({"fox": 0})))
    backend = Tokenizer(models.WordLevel({"red": 0, "fox": 1}))
    replace_backend(tokenizer, backend)
    assert tokenizer.backend_tokenizer is backend
    assert (tokenizer(["fox"])["input_ids"], tokenizer.decode([0]), len(tokenizer)) == ([[1]], "red", 2)


def test_the_renderer_alone_writes_what_apply_chat_template_does():
    chat, template = (
        [{"role": "user", "content": "Hi", "name": None}],
        "{{ messages | tojson }}{% generation %}!{% endgeneration %}",
    )
    request = {"template": template, "tools": None, "variables": {}}
    ((result,),) = run_template({**request, "jobs": [{"chats": [chat], "prompt": False, "track": True}]})
    text = library("demo:bpe").apply_chat_template(chat, chat_template=template, tokenize=False)
    assert result == {"text": text, "spans": [(len(text) - 1, len(text))]}


def test_the_kept_columns_are_those_that_reach_a_trainers_collator(tmp_path):
    import_torch()
    pytest.importorskip("accelerate", reason="needs trl: run the tests without --no-torch")
    from transformers import Trainer, TrainingArguments

    model = tiny_model(tiny_config("bert", vocab_size=10), "AutoModelForSequenceClassification")
    row = {"input_ids": [1], "label": 0, "text": "a"}
    trainer = Trainer(model, TrainingArguments(tmp_path, use_cpu=True), lambda rows: {"keys": list(rows[0])}, [row])
    assert kept_columns(trainer) & row.keys() == set(next(iter(trainer.get_train_dataloader()))["keys"]) != row.keys()
