from tokenizers import Tokenizer, models, pre_tokenizers

from tokviz.internals.tokenizers import filled_encoding

FIELDS = ("ids", "type_ids", "tokens", "word_ids", "offsets", "special_tokens_mask", "attention_mask", "overflowing")


def test_a_filled_encoding_is_cut_and_padded_as_one_that_the_library_made():
    tokenizer = Tokenizer(models.WordLevel({"a": 5, "red": 6, "fox": 7}))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    made = tokenizer.encode("a red fox")
    filled = filled_encoding([5, 6, 7], ["a", "red", "fox"], [(0, 1), (2, 5), (6, 9)], [0, 1, 2], type_id=0)
    assert [getattr(filled, field) for field in FIELDS] == [getattr(made, field) for field in FIELDS]
    filled.truncate(2)
    filled.pad(3)
    assert (filled.ids, filled.attention_mask, filled.overflowing[0].offsets[0]) == ([5, 6, 0], [1, 1, 0], (6, 9))
