import threading
from itertools import count, islice

import pytest

from tokviz.jobs import in_threads


def test_results_keep_their_order_when_a_later_item_ends_first():
    second_ended = threading.Event()

    def work(item):
        return second_ended.wait(30) if item == 0 else second_ended.set()

    assert list(in_threads(work, [0, 1], 2)) == [(0, True), (1, None)]


def test_an_endless_source_is_read_only_a_little_ahead():
    source = count()
    assert list(islice(in_threads(str, source, 2), 3)) == [(0, "0"), (1, "1"), (2, "2")]
    assert next(source) <= 5


def test_an_error_comes_after_the_results_before_it():
    results = in_threads(int, ["1", "two", "3"], 2)
    assert next(results) == ("1", 1)
    with pytest.raises(ValueError, match="two"):
        next(results)
