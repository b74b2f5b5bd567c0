import pytest
import tiktoken
import tiktoken.load

from tests.support.formats import use_litellms_ranks
from tokviz.internals.tiktoken import is_registered, pattern_of, patterns_by_name, special_tokens_of

BYTES = {bytes([byte]): byte for byte in range(256)}


def test_an_encoding_gives_its_pattern_and_its_special_tokens_in_order():
    specials = {"<z>": 257, "<a>": 256, "<same>": 257}
    encoding = tiktoken.Encoding("small", pat_str=r"\w+|.", mergeable_ranks=BYTES, special_tokens=specials)
    assert pattern_of(encoding) == r"\w+|."
    assert list(special_tokens_of(encoding).items()) == list(specials.items())


def test_only_the_object_that_tiktoken_gave_for_a_name_is_registered():
    use_litellms_ranks()
    assert is_registered(tiktoken.get_encoding("cl100k_base"))
    assert not is_registered(tiktoken.Encoding("cl100k_base", pat_str=".", mergeable_ranks=BYTES, special_tokens={}))


def test_each_named_encoding_has_a_pattern_without_a_download(monkeypatch):
    monkeypatch.setattr(tiktoken.load, "read_file_cached", lambda *_: pytest.fail("It reads the ranks."))
    patterns = patterns_by_name.__wrapped__()
    assert sorted(patterns) == sorted(tiktoken.list_encoding_names())
    assert (r"\p{N}{1,3}" in patterns["cl100k_base"], r"\p{N}{1,3}" in patterns["p50k_base"]) == (True, False)
