import datasets
import pytest

from tests.support.quick import import_torch
from tokviz.internals.datasets import filtered_out


def test_the_rows_that_a_filter_hid_are_found_until_a_map_drops_them():
    import_torch()  # datasets fails where torch is installed and hidden.
    kept = datasets.Dataset.from_dict({"number": [1, 2, 3, 4]}).filter(lambda row: row["number"] % 2)
    assert list(filtered_out(kept)) == [{"number": 2}, {"number": 4}]
    with pytest.raises(LookupError):
        list(filtered_out(kept.map(lambda row: row)))
