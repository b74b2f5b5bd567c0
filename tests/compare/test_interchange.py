"""Compare's verdict on swapping one tokenizer's ids for another's."""

import pytest

from tests.compare.test_compare import compare
from tests.support.running import BERT, GPT2, ROBERTA, SMOL, T5
from tokviz.checkpoints import Reference, load
from tokviz.checkpoints.reference import Changes
from tokviz.views.payloads.compare import comparison_payload


@pytest.mark.parametrize("names", [["demo:bpe", "demo:wordpiece"], [GPT2, BERT, T5, SMOL], ["demo:bpe", GPT2]])
def test_unrelated_tokenizers_get_no_verdict(names):
    assert compare(names, "a")["ids"] == []


def test_a_clash_is_spelled_without_the_byte_alphabet():
    (remark,) = compare([GPT2, ROBERTA], "a")["ids"]
    assert "is “" in remark["detail"]
    assert "Ġ" not in remark["detail"]


def test_the_same_ids_are_not_called_interchangeable_under_splits_that_differ():
    entrants = [
        ("a", load(Reference("demo:bpe"))),
        ("b", load(Reference("demo:bpe", changes=Changes(added_tokens=("the sky",))))),
    ]
    (remark,) = comparison_payload(entrants, [" the sky", "sky"])["ids"]
    assert remark["headline"] == "a and b split your texts differently."
