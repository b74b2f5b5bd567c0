import logging
from collections import OrderedDict

import numpy as np
import pytest
from transformers import BatchEncoding

import tokviz
from tokviz.case.pasted import is_batch, read_batch

BATCH = {"input_ids": [[5, 6, 7], [8, 9, 0]], "attention_mask": [[1, 1, 1], [1, 1, 0]], "labels": [[-100, 6, 7]] * 2}
ARRAYS = {name: np.array(value) for name, value in BATCH.items()}
PRINTED = {
    "dict": str(ARRAYS),
    "titled": f"batch: {BATCH}",
    "fields": "\n".join(f"{name}: {value}" for name, value in ARRAYS.items()),
    "items": str(ARRAYS.items()),
    "a tokenizer's items": str(BatchEncoding(ARRAYS).items()),
    "ordered items": str(OrderedDict(BATCH).items()),
    "listed items": str(list(ARRAYS.items())),
    "an item a line": "\n".join(map(str, BATCH.items())),
}
FORMATS = [
    logging.BASIC_FORMAT,
    "%(asctime)s - %(name)s - %(levelname)s - %(message)s",
    "%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s",
    "[%(asctime)s][%(name)s][%(levelname)s] - %(message)s",
    "[%(levelname)s|%(filename)s:%(lineno)s] %(asctime)s >> %(message)s",
]
RECORD = logging.LogRecord("my.trainer", logging.INFO, "train.py", 12, "", None, None)
PREFIXES = [
    "",
    *(logging.Formatter(each).format(RECORD) for each in FORMATS),
    "2025-03-01 10:00:00.120 | INFO     | __main__:<module>:12 - ",
    "\x1b[32m2025-03-01 10:00:00.120\x1b[0m | \x1b[1mDEBUG   \x1b[0m | train:step:7 - ",
    "03/01/2025 10:00:00 - INFO - __main__ - ",
    "I0301 10:00:00.120000 140213 train.py:12] ",
    "INFO 03-01 10:00:00 [engine.py:12] ",
    "2025-03-01T10:00:00.120Z ",
    "[10:00:00] ",
    "2025-03-01 10:00:00 - labeler - INFO - ",
    "[rank0]: ",
    "[default0]:",
    "[1,0]<stdout>:",
    "(Worker pid=123) ",
    "0: ",
    "  0%|          | 0/10 [00:00<?, ?it/s]",
    "trainer-1  | ",
]


@pytest.mark.parametrize("prefix", PREFIXES, ids=range(len(PREFIXES)))
def test_a_batch_is_read_with_a_prefix_on_its_first_line_or_on_each(prefix):
    for text in PRINTED.values():
        for logged in (prefix + text, "\n".join(prefix + line for line in text.split("\n"))):
            assert (is_batch(logged), read_batch(logged)) == (True, BATCH), logged
    for ids in ("5 6 7", "5, 6, 7", "[5, 6, 7]", "tensor([5, 6, 7])"):
        assert read_batch(prefix + ids) == {"input_ids": [5, 6, 7]}


def test_a_logged_dict_may_have_a_title_with_numbers():
    assert read_batch(f"INFO:root:step 10, batch 3: {BATCH}") == BATCH


def test_the_pixels_among_printed_items_may_be_shortened():
    fields = {"input_ids": [[5]], "pixel_values": np.zeros((1, 3, 64, 64))}
    assert read_batch(str(fields.items())) == read_batch(str(fields))


@pytest.mark.parametrize("line", ["input_ids: [[5, 6]]", "('input_ids', [[5, 6]])"])
def test_the_batches_of_two_ranks_are_not_mixed(line):
    with pytest.raises(tokviz.TokvizError, match="comes twice"):
        read_batch(f"[rank0]: {line}\n[rank1]: {line}")


def test_a_log_of_words_is_no_batch():
    assert not is_batch("2025-03-01 10:00:00 INFO loaded 5 rows\n2025-03-01 10:00:01 INFO saved 3 files\n")


def test_a_batchs_items_are_audited_as_the_batch():
    assert tokviz.audit(BATCH.items(), "demo:bpe").to_dict() == tokviz.audit(BATCH, "demo:bpe").to_dict()
