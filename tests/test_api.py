import copy
import html
import subprocess
import sys

import pandas as pd
import pytest

import tokviz
from tests.running import BERT, GPT2, execute, library


def ids(result):
    return [row["input_ids"] for row in result.to_dict()["rows"]]


def test_importing_tokviz_imports_nothing_heavy():
    probe = "import sys, tokviz, tokviz.cli; print({'torch', 'streamlit', 'transformers', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"


def test_texts_may_be_a_string_a_list_or_a_series():
    forms = ["Hello", ["Hello"], ("Hello",), pd.Series(["Hello"])]
    assert [ids(tokviz.encode(GPT2, texts)) for texts in forms] == [[[15496]]] * 4


def test_a_tokenizer_object_is_left_unchanged():
    tokenizer = copy.deepcopy(library(GPT2))
    before = tokenizer.backend_tokenizer.to_str()
    keys = {"padding": True, "truncation": True, "max_length": 2, "truncation_side": "left", "pad_fix": "add-pad"}
    assert ids(tokviz.encode(tokenizer, ["a", "a b c"], **keys)) == [[64, 50257], [275, 269]]
    assert (tokenizer.pad_token, tokenizer.truncation_side, len(tokenizer)) == (None, "right", 50257)
    assert tokenizer.backend_tokenizer.to_str() == before


def test_an_objects_script_loads_the_folder_that_it_asks_for(tmp_path, monkeypatch):
    tokenizer = copy.deepcopy(library(GPT2))
    tokenizer.pad_token, tokenizer.padding_side = tokenizer.eos_token, "left"
    result = tokviz.encode(tokenizer, ["a", "a b"], padding=True)
    monkeypatch.chdir(tmp_path)
    tokenizer.save_pretrained("my-tokenizer")
    assert execute(result.to_dict()["python"])["batch"]["input_ids"] == ids(result) == [[50256, 64], [64, 275]]


def test_an_object_that_is_no_tokenizer_is_refused():
    with pytest.raises(tokviz.TokvizError, match="not a transformers tokenizer"):
        tokviz.encode({"vocab": 1}, "a")


def test_a_result_draws_itself():
    result = tokviz.encode(BERT, "unbelievably")
    assert "un│bel│ie│va│bly" in repr(result)
    assert html.escape(result.to_html()) in result._repr_html_()
