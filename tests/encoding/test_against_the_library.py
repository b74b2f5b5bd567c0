"""Rows are compared with a direct call of a tokenizer that tokviz has never touched."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.running import BERT, CHINESE, GPT2, ROBERTA, SMOL, T5, codes, fixed, ids, library, run
from tokviz.views.payloads.report import report_payload

FRAGMENTS = ["red", " fox", "Unbelievably", " ", "  ", "\n", "\t", "深度", "🤗", "é", "e\u0301", "12345", ".", "{", "ﬁ"]
FRAGMENTS += ["\x07", "\u200b", "مرحبا", "[SEP]", "</s>", "<|endoftext|>", "<|im_end|>", "'s", " the"]
TEXT = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=14).map("".join)
SIDES = st.sampled_from(["left", "right"])
SETTINGS = st.fixed_dictionaries(
    {},
    optional={
        "padding": st.sampled_from([True, False, "longest", "max_length", "do_not_pad"]),
        "truncation": st.sampled_from([True, False, "longest_first", "only_first", "only_second", "do_not_truncate"]),
        "max_length": st.integers(0, 24),
        "padding_side": SIDES,
        "truncation_side": SIDES,
        "pad_to_multiple_of": st.sampled_from([0, 1, 2, 4, 8]),
        "stride": st.integers(0, 6),
        "return_overflowing_tokens": st.booleans(),
        "add_special_tokens": st.booleans(),
        "split_special_tokens": st.booleans(),
        "return_token_type_ids": st.booleans(),
    },
)
CUTTING = st.fixed_dictionaries(
    {
        "truncation": st.sampled_from(["longest_first", "only_first", "only_second"]),
        "max_length": st.integers(3, 30),
        "stride": st.integers(0, 4),
        "return_overflowing_tokens": st.booleans(),
        "truncation_side": SIDES,
        "add_special_tokens": st.booleans(),
    }
)
INPUTS = st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=3)
FIELDS = ("input_ids", "attention_mask", "special_tokens_mask", "token_type_ids")


def direct(checkpoint, texts, pairs, keys):
    """The library's answer, or None where it refuses."""
    tokenizer = library(checkpoint)
    arguments = dict(keys)
    tokenizer.truncation_side = arguments.pop("truncation_side", "right")
    try:
        return tokenizer(texts, pairs, return_special_tokens_mask=True, return_offsets_mapping=True, **arguments)
    except BaseException:
        return None
    finally:
        tokenizer.truncation_side = "right"


@pytest.mark.filterwarnings("ignore:`max_length` is ignored")
@pytest.mark.parametrize("checkpoint", [BERT, GPT2, ROBERTA, T5, SMOL, CHINESE])
@settings(max_examples=200)
@given(inputs=INPUTS, paired=st.booleans(), keys=SETTINGS | CUTTING)
def test_rows_are_the_librarys_and_so_are_refusals(checkpoint, inputs, paired, keys):
    texts, pairs = [first for first, _ in inputs], [second for _, second in inputs] if paired else None
    assert_like_the_library(checkpoint, texts, pairs, keys)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(
    "keys", [{"max_length": 16, "padding": True}, {"max_length": 2}, {"max_length": 9, "stride": 8}]
)
def test_a_long_text_is_cut_as_the_library_cuts_it(side, keys):
    texts = ["".join(random.Random(0).choices(FRAGMENTS, k=50_000)), "short"]
    report = assert_like_the_library(BERT, texts, None, keys | {"truncation": True, "truncation_side": side})
    whole = direct(BERT, texts, None, {"add_special_tokens": False, "verbose": False})
    assert [source.ids for source in report.batch.sources] == whole["input_ids"]


def assert_like_the_library(checkpoint, texts, pairs, keys):
    report = run(checkpoint, texts, pairs=pairs, **keys)
    expected = direct(checkpoint, texts, pairs, keys)
    assert report_payload(report)["batch"]["rows"]
    if expected is None:
        assert report.batch.refusal.cause != "other", "a refusal must be foreseen, since a panic is noisy"
        assert {"impossible-settings", "no-pad-token"} & set(codes(report))
        if "impossible-settings" in codes(report):
            assert fixed(report, "impossible-settings").batch.refusal is None
        return report
    assert report.batch.refusal is None
    rows = report.to_dict()["rows"]
    for field in FIELDS:
        assert [row.get(field) for row in rows] == expected.get(field, [None] * len(rows))
    assert [row["sample"] for row in rows] == expected.get("overflow_to_sample_mapping", list(range(len(texts))))
    for number, row in enumerate(rows):
        assert row["offset_mapping"] == [list(span) for span in expected["offset_mapping"][number]]
        assert (row["word_ids"], row["sequence_ids"]) == (expected.word_ids(number), expected.sequence_ids(number))
        assert row["tokens"] == library(checkpoint).convert_ids_to_tokens(row["input_ids"])
    if "impossible-settings" in codes(report):
        assert max(map(len, expected["input_ids"])) > keys["max_length"]
    assert_runs_trace_every_cell(report.batch)
    return report


def assert_runs_trace_every_cell(batch):
    for row in batch.rows:
        assert sum(run.length for run in row.runs) == row.special_tokens_mask.count(0)
        for run_ in row.runs:
            source = batch.sources[run_.source]
            cells, tokens = slice(run_.at, run_.at + run_.length), slice(run_.first, run_.first + run_.length)
            assert row.input_ids[cells] == source.ids[tokens]
            assert row.offset_mapping[cells] == source.spans[tokens]
    if batch.plan.windows and len(batch.lengths[0]) == 1:
        assert not any(batch.cut(source) for source in range(len(batch.sources)))


def test_eight_threads_with_different_settings_never_get_a_wrong_row():
    texts = ["one two three four five six seven eight nine ten eleven [SEP] twelve", "short"]
    plans = [
        {
            "max_length": 5 + number,
            "truncation": True,
            "padding": ["max_length", "longest"][number % 2],
            "padding_side": ["left", "right"][number // 2 % 2],
            "truncation_side": ["left", "right"][number // 4],
            "split_special_tokens": number % 3 == 0,
        }
        for number in range(8)
    ]
    expected = [direct(BERT, texts, None, keys)["input_ids"] for keys in plans]

    def wrong_rows(number):
        return sum(ids(run(BERT, texts, **plans[number])) != expected[number] for _ in range(150))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(wrong_rows, range(8))) == [0] * 8


def test_windows_over_one_repeated_character_are_traced_to_their_own_tokens():
    text = "".join(random.Random(0).choices(["\ufdfa", "🤗", " "], k=12))
    for side in ("left", "right"):
        keys = {"max_length": 4, "stride": 1, "return_overflowing_tokens": True, "truncation_side": side}
        for checkpoint in (GPT2, T5):
            assert_runs_trace_every_cell(run(checkpoint, [text], **keys).batch)
