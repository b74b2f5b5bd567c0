from tokenizers import Tokenizer, models
from transformers import PreTrainedTokenizerFast

from tokviz.internals.transformers import replace_backend


def test_a_replaced_backend_makes_every_call():
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer(models.WordLevel({"fox": 0})))
    backend = Tokenizer(models.WordLevel({"red": 0, "fox": 1}))
    replace_backend(tokenizer, backend)
    assert tokenizer.backend_tokenizer is backend
    assert (tokenizer(["fox"])["input_ids"], tokenizer.decode([0]), len(tokenizer)) == ([[1]], "red", 2)
