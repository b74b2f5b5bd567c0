"""The forms in which `tokviz.audit` takes its data, and the model that it goes by."""

import copy
import json

import numpy as np
import pytest

import tokviz
from tests.support.quick import import_torch
from tests.support.running import GPT2, WAV2VEC, folder_of, library
from tests.support.tiny_models import padding_changes, tiny_config, tiny_model
from tokviz.case import Case

TEXTS = ["the sky", "the 深 sea"]


def found(result):
    return {each.code: each.severity for each in result.findings if each.severity != "note"}


@pytest.mark.parametrize("form", [list, tuple, np.array])
def test_strings_are_texts(form):
    (finding,) = tokviz.audit(form(TEXTS), "demo:wordpiece").findings
    assert (finding.code, finding.examples) == ("unknown-tokens", (1,))


def test_a_path_is_read_as_a_data_set_or_as_a_batch(tmp_path):
    (rows := tmp_path / "rows.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in TEXTS))
    (batch := tmp_path / "batch.txt").write_text("{'input_ids': tensor([[2, 50, 3]])}")
    for path in (rows, str(rows)):
        assert found(tokviz.audit(path, "demo:wordpiece")) == {"unknown-tokens": "warning"}
    assert tokviz.audit(rows, "demo:wordpiece", limit=1).to_dict()["read"]["whole"] is False
    assert tokviz.audit(batch, "demo:wordpiece").to_dict()["rows"][0]["input_ids"] == [2, 50, 3]
    with pytest.raises(tokviz.TokvizError, match=r"absent\.jsonl"):
        tokviz.audit("absent.jsonl", "demo:wordpiece")


def test_a_prompt_and_its_completion_are_one_row_that_learns_the_completion():
    row = {"prompt_ids": [464, 6766], "completion_ids": [318, 50256], "label": False}
    padded = {"prompt_ids": [[0, 464, 6766]], "prompt_mask": [[0, 1, 1]]}
    padded |= {"completion_ids": [[318, 50256, 0]], "completion_mask": [[1, 1, 0]]}
    for given in (row, [row, row], padded):
        assert tokviz.audit(given, GPT2, task="train").to_dict()["rows"][0]["labels"] == [-100, -100, 318, 50256]
    (finding,) = tokviz.audit(iter([row, row | {"completion_ids": [318]}]), GPT2).findings
    assert (finding.code, finding.examples) == ("eos-not-learned", (1,))


def test_an_added_token_is_held_against_the_model_as_it_is_now():
    import_torch()
    tokenizer = copy.deepcopy(library("demo:wordpiece"))
    model = tiny_model(tiny_config("bert", vocab_size=len(tokenizer)))
    tokenizer.add_tokens(["zzzq"])
    batch = tokenizer(["a zzzq"], return_tensors="pt")

    def results():
        for given in (model, model.config):
            yield tokviz.encode(tokenizer, "a zzzq", model=given)
            yield tokviz.audit(batch, tokenizer, model=given)
            yield tokviz.audit(["a zzzq"], tokenizer, model=given)

    assert found(tokviz.encode(tokenizer, "a zzzq")) == {"id-out-of-range": "warning"}
    assert [found(each) for each in results()] == [{"id-out-of-range": "error"}] * 6
    with pytest.raises(IndexError):
        model(**batch)
    exec(next(results()).findings[0].fixes[0].code, {"model": model, "tokenizer": tokenizer})
    model(**batch)
    assert [found(each) for each in results()] == [{}] * 6


def test_a_name_or_a_case_can_go_with_a_config_and_with_nothing_else():
    small = tiny_config("bert", vocab_size=5)
    for given in ("demo:wordpiece", Case(checkpoint="demo:wordpiece")):
        assert found(tokviz.encode(given, "the sky", model=small)) == {"id-out-of-range": "error"}
    with pytest.raises(tokviz.TokvizError, match="model is a dict"):
        tokviz.encode("demo:wordpiece", "the sky", model={})


def test_a_model_that_reads_sound_is_given_a_new_head_in_place_of_a_resize(tmp_path):
    import_torch()
    from transformers import AutoConfig, AutoModelForCTC

    sizes = {"num_hidden_layers": 1, "hidden_size": 48, "intermediate_size": 8, "conv_dim": [8] * 7}
    AutoModelForCTC.from_config(AutoConfig.from_pretrained(folder_of(WAV2VEC), **sizes)).save_pretrained(tmp_path)
    result = tokviz.encode(WAV2VEC, "AÉ", added_tokens=["É"])
    (fix,) = next(each for each in result.findings if each.code == "id-out-of-range").fixes
    scope = {"AutoModelForCTC": AutoModelForCTC, "name": tmp_path, "tokenizer": range(33)}
    exec(fix.code, scope)
    assert scope["model"].lm_head.out_features == 33


def test_the_advised_position_ids_undo_left_padding():
    torch = import_torch()
    model = tiny_model(tiny_config("gpt2"))
    assert padding_changes(model, "left")
    batch = {"input_ids": torch.tensor([[1, 1, 5, 9]]), "attention_mask": torch.tensor([[0, 0, 1, 1]])}
    result = tokviz.audit(batch, "demo:bpe", task="train", model=model)
    exec(next(each for each in result.findings if each.code == "left-padded-positions").fixes[1].code, {"batch": batch})
    assert torch.allclose(model(**batch)[0][:, 2:], model(torch.tensor([[5, 9]]))[0], atol=1e-4)
    assert "left-padded-positions" not in found(tokviz.audit(batch, "demo:bpe", task="train", model=model))
