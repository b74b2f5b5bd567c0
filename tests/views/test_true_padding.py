"""Every view finds the padding where it is, whatever the mask says."""

import pytest

from tests.support.quick import import_torch
from tests.support.running import BERT, DISTILGPT2, SST2, codes, run
from tokviz.checkpoints import Policy
from tokviz.proof.queue import run_attention
from tokviz.views.payloads.attention import attention_payload
from tokviz.views.payloads.batch import batch_payload

IDS = [101, 1996, 7514, 2001, 14044, 1012, 102, 0, 0, 0, 0, 0, 0, 0, 0]
UNMASKED = {
    "no mask": {"batch": {"input_ids": [IDS]}},
    "ones": {"batch": {"input_ids": [IDS], "attention_mask": [[1] * 15]}},
    "not returned": {
        "texts": ["The reply was helpful."],
        "padding": "max_length",
        "max_length": 15,
        "return_attention_mask": False,
    },
}


@pytest.mark.parametrize("way", UNMASKED)
def test_padding_that_no_mask_hides_is_still_drawn_and_counted_as_padding(way):
    report = run(BERT, **UNMASKED[way])
    drawn = batch_payload(report.batch)
    assert codes(report) == ["mask-mismatch"]
    assert drawn["rows"][0]["content"] == "1" * 7 + "0" * 8
    assert "53% padding" in drawn["shape"]
    assert "8 padding" in drawn["sources"][0]["counts"]
    assert "[PAD]" not in drawn["sources"][0]["text"]


def test_a_wrong_mask_is_shown_as_given_and_a_token_that_it_hides_is_no_padding():
    report = run(BERT, batch={"input_ids": [[101, 1996, 102, 0]], "attention_mask": [[1, 1, 0, 0]]})
    (row,) = batch_payload(report.batch)["rows"]
    assert (row["mask"], row["content"]) == ("1100", "1110")
    assert report.to_dict()["rows"][0]["attention_mask"] == [1, 1, 0, 0]


@pytest.mark.parametrize("way", UNMASKED)
def test_the_real_model_gives_unmasked_padding_its_share(way):
    import_torch()
    batch = run(SST2, **UNMASKED[way]).batch
    shown = attention_payload(run_attention(batch, 0, Policy(), lambda *_: None), batch, 0, None)
    assert "15% of their attention to padding as this batch stands, and 0% with the right mask" in shown["says"]


def test_a_mask_that_hides_part_of_the_padding_is_run_as_it_is():
    import_torch()
    batch = run(
        DISTILGPT2, batch={"input_ids": [[50256] * 4 + [464, 6766]], "attention_mask": [[0, 0, 1, 1, 1, 1]]}
    ).batch
    found = run_attention(batch, 0, Policy(), lambda *_: None)
    assert (found.unmasked[:, :, -1, :2].max(), found.leaks.max() > 0.3) == (0, True)
