"""One fault has many messages."""

import traceback

import pytest

from tests.support.quick import import_torch
from tests.tracebacks.wordings import ALIKE, WORDINGS
from tokviz.tracebacks.known import known_in
from tokviz.tracebacks.reading import TracebackError, refuse_traceback


def titles(text):
    with pytest.raises(TracebackError) as refusal:
        refuse_traceback(text)
    return [error.title for error in refusal.value.known]


@pytest.mark.parametrize("title", WORDINGS)
def test_another_wording_leads_to_the_same_example(title):
    for said in WORDINGS[title]:
        assert title in titles(said), said


@pytest.mark.parametrize("said", ALIKE)
def test_a_like_message_about_something_else_gets_no_guess(said):
    assert known_in(said) == []


def test_what_torch_and_numpy_say_of_ragged_rows_leads_to_their_example():
    torch, rows = import_torch(), [[5], [5, 6]]
    import numpy as np

    collate = torch.utils.data.default_collate
    for stack in (torch.tensor, np.array, collate, lambda rows: collate(list(map(torch.tensor, rows)))):
        with pytest.raises((ValueError, RuntimeError)) as raised:
            stack(rows)
        assert titles("".join(traceback.format_exception_only(raised.value))) == ["I padded, and still get no tensor"]
