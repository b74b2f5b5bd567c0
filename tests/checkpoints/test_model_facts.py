"""What tokviz reads from a config, against what a tiny random model of that family really does."""

import json
import shutil

import pytest

from tests.support.quick import import_torch
from tests.support.running import codes, run, since_v5
from tests.support.tiny_models import PAD, padding_changes, tiny_config, tiny_model
from tokviz.checkpoints import DEMOS
from tokviz.checkpoints.facts.model import read_model_facts

pytestmark = since_v5
JAMBA = {"attn_layer_period": 2, "attn_layer_offset": 1, "use_mamba_kernels": False, "num_experts": 1}
FAMILIES = [
    "bert", "roberta", "xlm-roberta", "mpnet", "distilbert", "electra", "modernbert", "roformer", "xlnet", "gpt2",
    "opt", "bloom", "llama", "qwen2", "gpt_neox", "jamba", "rwkv", "bart", "mbart", "m2m_100", "marian", "t5",
]  # fmt: skip
CLASSIFIER = "AutoModelForSequenceClassification"


def saved(config, folder):
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(DEMOS["demo:bpe"] / name, folder)
    config.save_pretrained(folder)
    return folder


def side_findings(folder, side, filler=PAD, **fields):
    text, padding = [5, 9, 17, 23, 2], [filler] * 3
    ids, mask = (padding + text, [0] * 3 + [1] * 5) if side == "left" else (text + padding, [1] * 5 + [0] * 3)
    task = "train" if fields else "classify"
    report = run(folder, batch={"input_ids": [ids], "attention_mask": [mask], **fields}, task=task)
    return {"left-padded-positions", "right-padded-pooling"} & set(codes(report))


@pytest.mark.parametrize("filler", [PAD, 3])
@pytest.mark.parametrize("family", FAMILIES)
def test_left_padding_is_flagged_exactly_where_it_changes_the_tokens_states(family, filler, tmp_path):
    import_torch()
    config = tiny_config(family, **(JAMBA if family == "jamba" else {}))
    model = tiny_model(config)
    changes = padding_changes(model.get_encoder() if config.is_encoder_decoder else model, "left", filler)
    labels = [[7, 2]] if config.is_encoder_decoder else [[-100] * 3 + [5, 9, 17, 23, 2]]
    assert bool(side_findings(saved(config, tmp_path), "left", filler, labels=labels)) == changes


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("bert", {}),
        ("roberta", {}),
        ("xlnet", {}),
        ("llama", {}),
        ("modernbert", {"classifier_pooling": "cls"}),
        ("modernbert", {"classifier_pooling": "mean"}),
    ],
)
def test_a_side_is_flagged_exactly_where_it_changes_a_classifiers_answer(family, settings, side, tmp_path):
    import_torch()
    config = tiny_config(family, **settings)
    model = tiny_model(config, CLASSIFIER)
    config.architectures = [type(model).__name__]
    assert bool(side_findings(saved(config, tmp_path), side)) == padding_changes(model, side)


@pytest.mark.parametrize("generation", [None, {}, {"eos_token_id": [4, 5], "pad_token_id": 6}])
def test_the_stop_ids_are_those_that_generate_uses(generation, tmp_path):
    import_torch()
    from transformers import AutoModelForCausalLM

    tiny_model(tiny_config("llama"), "AutoModelForCausalLM").save_pretrained(tmp_path)
    file = tmp_path / "generation_config.json"
    file.unlink() if generation is None else file.write_text(json.dumps(generation))
    used = AutoModelForCausalLM.from_pretrained(tmp_path).generation_config
    facts = read_model_facts(tmp_path, "tiny")
    stops = used.eos_token_id if isinstance(used.eos_token_id, list) else filter(None, [used.eos_token_id])
    assert (facts.stop_ids, facts.generation_pad_id) == (tuple(stops), used.pad_token_id)


def test_ids_under_text_config_are_read(tmp_path):
    config = {"model_type": "llava", "text_config": {"model_type": "llama", "pad_token_id": 7, "eos_token_id": 8}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    facts = read_model_facts(tmp_path, "tiny")
    assert (facts.pad_id, facts.stop_ids) == (7, (8,))
