import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokviz import Case, TokvizError
from tokviz.case.files import read_cases, write_case
from tokviz.case.links import from_link, to_link

BASE = {"checkpoint": "demo:bpe", "texts": ["Hi"]}


def case(**keys):
    return Case.from_dict({**BASE, **keys})


def test_absent_differs_from_false_and_null_means_absent():
    assert case(truncation=False, padding=None).to_dict() == {"version": 1, **BASE, "truncation": False}


def test_apply_sets_and_unsets_and_leaves_the_original():
    before = case(max_length=8, padding=True)
    assert before.apply({"truncation": True}, ["padding"]) == case(max_length=8, truncation=True)
    assert before.padding is True


def test_values_as_people_type_them_mean_the_same():
    assert case(padding=" Longest", truncation="True", max_length="12", texts="Hi") == case(
        padding="longest", truncation=True, max_length=12
    )


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"max_lenght": 3}, "no key “max_lenght”: did you mean max_length"),
        ({"version": 2}, "version 2"),
        ({"version": "one"}, "version is “one”"),
        ({"checkpoint": None}, "no checkpoint"),
        ({"checkpoint": " "}, "checkpoint is"),
        ({"texts": []}, "no input"),
        ({"texts": ["a", 5]}, "Item 2 of texts holds “5”"),
        ({"texts": ["\ud83e"]}, "U\\+D83E"),
        ({"padding": "long"}, 'padding is “long”: it must be true, false, "longest"'),
        ({"padding": 1}, "padding is"),
        ({"max_length": -1}, "max_length is “-1”"),
        ({"max_length": True}, "max_length is"),
        ({"max_length": 1.5}, "max_length is"),
        ({"pairs": ["a", "b"]}, "texts has 1 and pairs has 2"),
        ({"texts": ["a"] * 1025}, "limit of 1,024"),
        ({"texts": ["a" * 500_000, "b" * 500_001]}, "limit of 1,000,000"),
    ],
)
def test_a_bad_case_gets_a_sentence_that_names_the_cause(keys, words):
    with pytest.raises(TokvizError, match=words):
        case(**keys)


def test_a_case_at_the_limits_is_accepted():
    assert len(case(texts=["a"] * 1024).texts) == 1024
    assert len(case(texts=["a" * 1_000_000]).texts[0]) == 1_000_000


@given(st.lists(st.text(max_size=40), min_size=1, max_size=4), st.sampled_from([None, False, True, "max_length"]))
def test_a_case_survives_a_link_and_a_file(texts, padding):
    original = case(texts=texts, padding=padding, added_tokens=["x", {"content": "y", "single_word": True}])
    assert from_link(to_link(original, "http://localhost/").split("?case=")[1]) == original
    assert read_cases(write_case(original).encode(), "case.json") == [original]


@pytest.mark.parametrize("packed", ["", "%%%", "é", "eNqrVg", "AAAA" * 5000])
def test_a_damaged_link_says_so(packed):
    with pytest.raises(TokvizError, match="damaged"):
        from_link(packed)


def test_no_link_is_made_for_an_upload_or_a_long_case():
    with pytest.raises(TokvizError, match="uploaded"):
        to_link(case(checkpoint="upload:files"), "")
    with pytest.raises(TokvizError, match="case file"):
        to_link(case(texts=["".join(map(chr, range(0x4E00, 0x6E00)))]), "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\n\n"])
def test_a_file_of_cases_reads_the_same_however_it_was_saved(encoding, newline):
    line = json.dumps({**BASE, "texts": ["é\u2028深"]}, ensure_ascii=False)
    data = newline.join(["```json", "// two cases", line, line, "```", ""]).encode(encoding)
    assert read_cases(data, "cases.txt") == [case(texts=["é\u2028深"])] * 2


def test_a_bad_line_is_named_and_spares_the_others():
    first, second, third = read_cases(f'{{"oops\n{json.dumps(BASE)}\n\n{{"texts": []}}'.encode(), "cases.JSONL")
    assert "line 1, column 2" in str(first)
    assert second == case()
    assert "line 4: The case has no checkpoint" in str(third)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "empty"),
        (b'{\n"a": }', "line 2, column 6"),
        (b'"\xe9"', "not UTF-8"),
        (b"[" * 10**5, "nested"),
        (b"3", "object"),
        (b'{"texts": ["a"],}', "a comma stands before"),
        (b'{"checkpoint": "a", "batch": {"input_ids": [1], "labels": [NaN]}}', "batch holds NaN"),
    ],
    ids=["empty", "broken", "latin-1", "deep", "number", "comma", "nan"],
)
def test_a_file_that_holds_no_case_says_why(data, words):
    with pytest.raises(TokvizError, match=words):
        read_cases(data, "case.json")
