import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.running import BERT, execute, ids, run
from tokviz.snippets import literal

VALUES = st.recursive(
    st.text() | st.integers() | st.booleans() | st.none(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(VALUES)
def test_a_literal_evaluates_to_its_value_and_hides_nothing(value):
    source = literal(value)
    assert ast.literal_eval(source) == value
    assert source.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    "keys",
    [
        {"pad_fix": "add-pad", "pad_token": '"]); raise SystemExit #\n', "padding": True},
        {"added_tokens": ["'''", {"content": "raise", "single_word": True}]},
        {"max_length": 3, "truncation_side": "left"},
        {"append_eos": True, "pairs": ["a", "b"]},
    ],
)
def test_what_a_user_typed_stays_text_in_the_script(keys):
    report = run("demo:bpe", ['"""\nraise SystemExit\\', "'); {x} \u2028\0"], **keys)
    assert execute(report.python)["batch"]["input_ids"] == ids(report)


def test_the_script_passes_just_the_keys_that_are_set():
    assert run(BERT, ["a"], max_length=8, truncation=False).python.endswith(
        "batch = tokenizer(texts, truncation=False, max_length=8)\n"
    )
