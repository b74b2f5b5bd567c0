import csv
import io
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from tests.support.running import BERT, GPT2, WAV2VEC, run
from tokviz.views.captions import shape_line, source_counts
from tokviz.views.colours import token_colours
from tokviz.views.exports.table import token_csv
from tokviz.views.payloads.decoded import decoded_rows
from tokviz.views.payloads.report import report_payload

IDS = st.lists(st.integers(0, 20), max_size=30)


@given(IDS)
def test_neighbours_always_differ_in_colour(ids):
    assert all(left != right for left, right in pairwise(token_colours(ids)))


@given(IDS, IDS)
def test_an_edit_recolours_nothing_past_the_next_distinct_token(head, tail):
    rest = [100, 101, 102, *tail]
    assert token_colours(head + rest)[len(head) + 1 :] == token_colours(rest)[1:]


def test_counts_add_up():
    texts = ["The reply was helpful.", "The answer was unbelievably helpful, but it came three days too late."]
    batch = run(BERT, texts, padding="max_length", truncation=True, max_length=12).batch
    assert source_counts(batch) == ["5 + 2 special + 5 padding = 12 tokens", "10 + 2 special = 12 tokens, 8 cut"]
    assert shape_line(batch) == "2 × 12 · 21% padding"


def test_a_closed_tab_computes_nothing():
    payload = report_payload(run(BERT, ["a"]), tabs=["table"])
    assert (payload["decoded"], payload["python"]) == (None, None)


def test_decoded_marks_what_changed_under_each_choice():
    (row,) = decoded_rows(run(BERT, ["The fox"]).batch)["rows"]
    assert row["variants"]["11"] == ([("The", True), (" fox", False)], [("the", True), (" fox", False)])
    assert "".join(text for text, _ in row["variants"]["00"][1]) == "[CLS] the fox [SEP]"


def table(checkpoint, text):
    return list(csv.DictReader(io.StringIO(token_csv(run(checkpoint, [text]).batch).decode("utf-8-sig"), newline="")))


def test_the_csv_holds_each_cell():
    assert table(BERT, "NA 007")[1] == {
        **{"row": "0", "sample": "0", "position": "1", "token": "na", "id": "6583", "start": "0", "end": "2"},
        **{"source": "NA", "mask": "1", "special": "0", "word": "0", "type": "0"},
    }
    assert [record["start"] for record in table(WAV2VEC, "HI")] == ["", ""]
    assert table(GPT2, "") == []


def test_no_csv_cell_is_a_formula():
    sources = [record["source"] for record in table(GPT2, "=a +b\t@c-d")]
    assert sources == ["'=", "a", "' +", "b", "'\t", "'@", "c", "'-", "d"]
