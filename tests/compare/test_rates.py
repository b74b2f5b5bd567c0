import json

import pytest

from tests.support.driving import eventually
from tests.support.running import BERT, GPT2, library
from tests.support.tab import Tab
from tokviz.dataset.readers.files import DataFile
from tokviz.ui.pages.compare.rates import RatesState

ROWS = [("en", "the sky"), ("zh", "龘 a\u200b"), ("EN ", "a red fox")]
CSV = "Language;text\n" + "".join(f"{language};{text}\n" for language, text in ROWS)


@pytest.fixture
def data(tmp_path):
    (file := tmp_path / "a.csv").write_text(CSV, encoding="utf-8")
    return file


def rates(cli, *arguments):
    status, out, _ = cli("compare", *arguments, "--json")
    assert status == 0
    return {(each["checkpoint"], each["group"]): each for each in json.loads(out)["rates"]}


def test_the_rates_are_those_of_the_librarys_ids_for_each_language(cli, data):
    found = rates(cli, BERT, GPT2, "--data", data)
    assert list(found) == [(name, group) for group in (None, "en", "zh") for name in (BERT, GPT2)]
    tokens = sum(len(library(GPT2)(text)["input_ids"]) for text in ("the sky", "a red fox"))
    english = found[GPT2, "en"]
    assert (english["rows"], english["tokens_per_word"], english["tokens_per_byte"]) == (2, tokens / 5, tokens / 16)
    assert english["tokens_per_first"] == tokens / found[BERT, "en"]["tokens"]
    losses = ("unknown_share", "dropped_share", "in_bytes_share", "not_round_trip")
    assert [found[BERT, "zh"][key] for key in losses] == [1 / 3, 1 / 3, 0, 1]
    assert [found[GPT2, "zh"][key] for key in losses] == [0, 0, 1 / 3, 0]
    assert [english[key] for key in losses] == [0, 0, 0, 0]


def test_grouping_can_be_chosen_and_a_wrong_column_is_named(cli, data):
    assert list(rates(cli, "demo:bpe", "--data", data, "--by", "")) == [("demo:bpe", None)]
    status, _, said = cli("compare", "demo:bpe", "--data", data, "--by", "langauge")
    assert (status, "did you mean “Language”" in said) == (2, True)
    assert "all rows" in cli("compare", "demo:bpe", "--data", data)[1]


@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
def test_chats_count_their_contents_and_a_row_that_is_skipped_is_named(cli, tmp_path, suffix):
    import pandas

    chat = [{"role": "user", "content": "the sky"}, {"role": "assistant", "content": "a fox"}]
    table, file = pandas.DataFrame({"messages": [chat, None], "lang": ["en", "en"]}), tmp_path / f"a.{suffix}"
    table.to_parquet(file) if suffix == "parquet" else table.to_json(file, orient="records", lines=True)
    found = json.loads(cli("compare", "demo:bpe", "--data", file, "--json")[1])
    assert found["rates"][1]["tokens"] == sum(len(library("demo:bpe")(each["content"])["input_ids"]) for each in chat)
    assert "1 row could not be compared" in found["notes"][-1]


def test_the_page_shows_the_commands_table(cli, data):
    tab = Tab("compare")
    tab.session.state(RatesState).use([DataFile("a.csv", CSV.encode())], "")
    eventually(lambda: "table" in tab.data["rates"])
    expected = [str(each["tokens"]) for each in rates(cli, "demo:wordpiece", "demo:bpe", "--data", data).values()]
    assert [cells[1] for _, cells in tab.data["rates"]["table"]["rows"]] == expected
    tab.act("columns", column="", by="")
    eventually(lambda: len(tab.data["rates"].get("table", {}).get("rows", ())) == 2)
    assert tab.act("close-data").data["rates"] is None
