from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from tokviz.lessons import training
from tokviz.lessons.training import train


@settings(max_examples=300)
@given(st.text("aab c\né🤗", max_size=80))
def test_the_merges_are_those_of_the_librarys_trainer(text):
    assert train(text, "").agrees


def test_each_step_shows_the_words_and_the_pair_that_is_next():
    first, second, _ = train("low low lot", "slow").steps
    assert (first.words, first.pairs[0]) == ([(["l", "o", "w"], 2), (["l", "o", "t"], 1)], ("l", "o", 3))
    assert (second.words[0], second.unseen) == ((["lo", "w"], 2), [["s", "lo", "w"]])


def test_a_training_that_strays_from_the_library_says_so(monkeypatch):
    monkeypatch.setattr(training, "pairwise", lambda pieces: pairwise(pieces[1:]))
    assert not train.__wrapped__("low low lot", "").agrees
