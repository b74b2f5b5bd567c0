import pytest

from tests.support.running import BERT, T5, codes, run
from tokviz import TokvizError

LONG = "red " * 1500


@pytest.mark.parametrize(
    ("texts", "keys", "words"),
    [
        (["a"], {"padding": "max_length", "max_length": 10**9}, "1,000,000,000 cells"),
        (["a"], {"padding": True, "pad_to_multiple_of": 10**9}, "1,000,000,000 cells"),
        (["a"] * 1000, {"padding": "max_length", "max_length": 4001}, "4,001,000 cells"),
        (["a"] * 1000 + [LONG * 3], {"padding": True}, "cells"),
        ([LONG], {"pairs": [LONG], "truncation": True, "max_length": 16, "stride": 4}, "windows"),
        ([LONG], {"pairs": [LONG], "truncation": True, "max_length": 512, "stride": 245}, "windows"),
        ([LONG * 6], {"truncation": True, "max_length": 512, "stride": 509}, "windows"),
    ],
)
def test_a_call_that_would_exhaust_memory_is_refused_by_name(texts, keys, words):
    with pytest.raises(TokvizError, match=f"{words}.*limit of 4,000,000"):
        run(BERT, texts, **keys)


def test_a_real_batch_of_256_by_4096_is_audited():
    ids = [[5 + (row + at) % 50 for at in range(4096)] for row in range(256)]
    report = run("demo:bpe", batch={"input_ids": ids, "labels": ids}, task="train")
    assert (len(report.batch.rows), report.batch.width) == (256, 4096)


def test_many_short_texts_under_a_long_max_length_build_no_windows():
    assert codes(run(BERT, ["a"] * 1024, truncation=True, max_length=8192)) == []


def test_characters_that_expand_are_counted_before_they_are_tokenized():
    with pytest.raises(TokvizError, match="more tokens than the limit"):
        run(T5, ["\ufdfa" * 1_000_000], truncation=True)
