"""Which pipelines may be given a text in parts."""

import pytest
from tokenizers import AddedToken, Regex, Tokenizer, normalizers, pre_tokenizers

from tokviz.checkpoints import DEMOS
from tokviz.checkpoints.restarts import backend_restarts

WORDS = r"(?i:'s|'re|'ll)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"


@pytest.fixture
def backend():
    return Tokenizer.from_file(str(DEMOS["demo:bpe"] / "tokenizer.json"))


def splitting(backend, *patterns):
    steps = [pre_tokenizers.Split(Regex(pattern), "isolated") for pattern in patterns]
    backend.pre_tokenizer = pre_tokenizers.Sequence([*steps, pre_tokenizers.ByteLevel(False, use_regex=False)])
    return backend


def test_the_usual_pipelines_start_anew_at_a_space(backend):
    assert backend_restarts(backend)
    assert backend_restarts(splitting(backend, WORDS))
    assert backend_restarts(splitting(backend, r"\p{N}{1,3}", WORDS))
    backend.normalizer = normalizers.Sequence([normalizers.NFC(), normalizers.Replace(Regex(" {2,}"), " ")])
    backend.add_tokens(["    ", AddedToken("<mask>", lstrip=True)])
    assert backend_restarts(backend)


@pytest.mark.parametrize("branch", ["red th", r"red\sth", "<[^>]*>", "<.*?>", "a(?:b| c)", "^x", "xy$", "(?<=a)b"])
def test_a_pattern_that_can_reach_over_a_space_does_not(backend, branch):
    assert not backend_restarts(splitting(backend, f"{branch}|{WORDS}"))


def test_nor_one_that_never_splits_there(backend):
    assert not backend_restarts(splitting(backend, r"\d+"))


@pytest.mark.parametrize("token", ["New York", AddedToken("<end>", rstrip=True)])
def test_nor_one_with_an_added_token_that_takes_a_space_after_a_word(backend, token):
    backend.add_tokens([token])
    assert not backend_restarts(backend)


@pytest.mark.parametrize(
    "normalizer",
    [normalizers.Replace(", ", ","), normalizers.Replace("%", ""), normalizers.Prepend("▁"), normalizers.Strip()],
)
def test_nor_one_whose_normalizer_looks_further(backend, normalizer):
    backend.normalizer = normalizer
    assert not backend_restarts(backend)


def test_nor_one_whose_added_token_gains_a_space_when_it_is_normalized(backend):
    backend.normalizer = normalizers.NFKC()
    assert backend_restarts(backend)
    backend.add_tokens(["it\u00b4s"])
    assert not backend_restarts(backend)


def test_nor_one_that_merges_by_chance(backend):
    backend.model.dropout = 0.1
    assert not backend_restarts(backend)
