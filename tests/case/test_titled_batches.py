"""A batch in the middle of a line that a program wrote."""

import pytest

from tokviz.case.pasted import is_batch, read_batch

BATCH = {"input_ids": [[5, 6, 7]], "attention_mask": [[1, 1, 0]]}


@pytest.mark.parametrize("printed", [BATCH, BATCH.items(), f"BatchEncoding({BATCH})"], ids=["dict", "items", "class"])
@pytest.mark.parametrize(
    "line",
    [
        "03/01/2026 10:00:00 - INFO - __main__ - Sample 12 of the training set: {}.",
        "DEBUG:root:step 5 batch={}",
        "step 3: {}",
        "Mar  1 10:00:00 host python[123]: {}",
        "ic| batch: {}",
        "epoch 1 (train), step 20/300 {}",
    ],
)
def test_whatever_stands_before_a_whole_batch_is_its_title(line, printed):
    assert (is_batch(line.format(printed)), read_batch(line.format(printed))) == (True, BATCH)


def test_words_before_another_dict_stay_words():
    assert not is_batch("set it to {'size': 5}\nor to {'size': 6}\n")
