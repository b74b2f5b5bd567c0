from hypothesis import given
from hypothesis import strategies as st

from tests.support.running import BERT, DISTILGPT2, GPT2, ROBERTA, T5, WAV2VEC, library
from tokviz.checkpoints import Reference, load
from tokviz.views.payloads.compare import comparison_payload


def compare(names, *texts):
    return comparison_payload([(name, load(Reference(name))) for name in names], texts)


def test_splits_meet_at_the_boundaries_that_all_have():
    found = compare([BERT, GPT2], "The unbelievably 🤗")
    assert found["texts"][0]["segments"] == [(0, 3), (3, 16), (16, 18)]
    assert [tally[1:] for tally in found["tallies"]] == [
        ["7, with 5.6% of the text lost", "2.57", "1", "no"],
        ["5", "3.60", "0", "yes"],
    ]


@given(st.lists(st.sampled_from(["red", " ", "  ", "\n", "🤗", "深", "½", "\x07", "123"]), min_size=1).map("".join))
def test_every_token_is_drawn_once_inside_one_segment(text):
    names = [BERT, GPT2, ROBERTA, T5]
    (aligned,) = compare(names, text)["texts"]
    for name, line in zip(names, aligned["lines"], strict=True):
        assert sum(len(chips) for _, _, chips in line) == len(
            library(name)(text, add_special_tokens=False)["input_ids"]
        )
        assert all(any(a <= start < end <= b for a, b in aligned["segments"]) for start, end, _ in line)


def test_ids_are_interchangeable_only_when_they_mean_the_same():
    same, other = compare([GPT2, DISTILGPT2, ROBERTA], "a")["ids"]
    assert same["headline"].endswith("are interchangeable.")
    assert "may still split a text" in same["detail"]
    assert other["headline"].endswith("are not interchangeable.")


def test_costs_are_the_librarys_counts_and_no_offsets_still_gives_counts():
    found = compare([GPT2, WAV2VEC], "HI")
    assert all(cost["bars"][0][0] == len(library(GPT2)(cost["text"])["input_ids"]) for cost in found["costs"])
    assert (found["tallies"][1][1], found["texts"][0]["lines"][1]) == ("2", [])
