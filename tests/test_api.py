import copy
import gc
import html
import subprocess
import sys
import typing

import pandas as pd
import pytest

import tokviz
from tests.support.running import BERT, GPT2, execute, library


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


def test_a_case_runs_as_its_keys_do_and_keywords_override_it():
    case = tokviz.Case(checkpoint="demo:wordpiece", texts=["red", "the sky"], padding=True)
    assert ids(tokviz.encode(case)) == ids(tokviz.encode(**case.to_dict())) == [[2, 215, 3, 0], [2, 104, 368, 3]]
    assert ids(tokviz.encode(case, padding=None, add_special_tokens=False)) == [[215], [104, 368]]
    assert ids(tokviz.encode(tokviz.Case(checkpoint="demo:wordpiece"), "red")) == [[2, 215, 3]]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "no input"),
        ({"texts": ["a"], "pairs": ["b", "c"]}, "texts has 1 and pairs has 2"),
        ({"texts": ["a"], "words": [["a"]]}, "only one of them"),
        ({"words": [["a"]], "tags": [[1, 2]]}, "a tag for each word"),
        ({"texts": ["a"] * 1025}, "limit of 1,024"),
        ({"texts": ["\ud83e"]}, "lone surrogate"),
    ],
)
def test_a_case_that_was_built_directly_is_checked_when_it_runs(keys, words):
    case = tokviz.Case(checkpoint="demo:bpe", **keys)
    with pytest.raises(tokviz.TokvizError, match=words):
        tokviz.encode(case)


def test_every_key_of_a_case_is_a_typed_keyword():
    (keys,) = typing.get_args(typing.get_type_hints(tokviz.encode)["keys"])
    assert {"checkpoint", "texts", *typing.get_type_hints(keys)} == {"version", *tokviz.Case.model_fields}


def test_the_callers_garbage_collector_stays_on():
    states = set()
    sys.setprofile(lambda *_: states.add(gc.isenabled()))
    try:
        tokviz.encode("demo:bpe", "a").to_dict()
    finally:
        sys.setprofile(None)
    assert states == {True}


def test_a_text_cannot_close_the_script_of_an_exported_page():
    assert "</script><b>" not in tokviz.encode("demo:bpe", "</script><b>").to_html()


def test_raise_for_stops_at_its_own_severity_and_at_graver_ones():
    result = tokviz.encode("demo:wordpiece", "a [SEP] b")
    result.raise_for("error")
    for severity in ("warning", "note"):
        with pytest.raises(tokviz.TokvizError, match="special-token-in-text"):
            result.raise_for(severity)
