import csv
import io
import itertools
import statistics
from collections import Counter

import datasets
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.data_files import TEXTS, delimited, expected, figures, jsonl
from tests.support.running import BERT, GPT2, SMOL, execute, run
from tokviz.checkpoints import Policy
from tokviz.dataset.lengths.costs import Lengths, costs
from tokviz.dataset.lengths.survey import survey
from tokviz.dataset.lengths.timing import time_calls
from tokviz.dataset.readers.data import open_data
from tokviz.dataset.readers.folders import find_files
from tokviz.dataset.readers.table import ReadOptions


@given(
    st.lists(st.integers(1, 40), min_size=1, max_size=6),
    st.integers(1, 45),
    st.integers(1, 7),
    st.sampled_from([None, 8]),
)
def test_costs_equal_those_of_batching_the_rows_in_every_order(rows, max_length, size, multiple):
    kept = [min(length, max_length) for length in rows]

    def wide(length):
        return length + -length % (multiple or 1)

    def cells(order):
        return sum(wide(max(order[at : at + size])) * len(order[at : at + size]) for at in range(0, len(order), size))

    found = costs(Lengths(Counter(rows)), max_length, size, multiple)
    assert (found.rows_cut, found.tokens_lost) == (sum(length > max_length for length in rows), sum(rows) - sum(kept))
    assert found.fixed == pytest.approx(1 - sum(kept) / (wide(max_length) * len(rows)))
    assert found.grouped == pytest.approx(1 - sum(kept) / cells(sorted(kept)))
    shuffled = statistics.mean(map(cells, itertools.permutations(kept)))
    assert found.longest == pytest.approx(1 - sum(kept) / shuffled, abs=1e-9)


def test_flagged_rows_are_counted_with_their_numbers_and_causes(save, lengths):
    texts = ["fine", "", "a 🤩 and b🤩c ☃", "a [SEP] b", "[MASK] is meant", "[UNK] typed", "x" * 101, "  "]
    report = lengths(save("a.csv", delimited(texts)), checkpoint=BERT)
    rows = {kind: [row["row"] for row in report[kind]["rows"]] for kind in ("empty", "unknown", "special")}
    assert rows == {"empty": [2, 8], "unknown": [3, 7], "special": [4, 6]}
    assert (report["unknown"]["tokens"], report["unknown"]["characters"]) == (4, {"🤩": 2, "☃": 1})


@pytest.mark.parametrize("flag", ["--pair", "--completion"])
def test_a_row_is_empty_when_either_of_its_columns_is(save, lengths, flag):
    path = save("a.csv", "q,a\nHi,Yes\nHi,\n ,Yes\nHi,No\n")
    report = lengths(path, "--column", "q", flag, "a", checkpoint=SMOL)
    assert (report["count"], [row["row"] for row in report["empty"]["rows"]]) == (4, [2, 3])


def test_a_chat_is_empty_for_a_blank_turn_but_not_for_a_blank_system_prompt_or_tool_message(save, lengths):
    def turn(role, content="", **more):
        return {"role": role, "content": content, **more}

    call = turn("assistant", tool_calls=[{"type": "function", "function": {"name": "now", "arguments": {}}}])
    chats = [
        [turn("system"), turn("user", "Hi"), turn("assistant", "Yes")],
        [turn("system", "Be brief."), turn("user", "Hi"), turn("assistant")],
        [turn("user", "Hi"), call, turn("tool"), turn("assistant", "Yes")],
        [turn("system")],
    ]
    report = lengths(save("a.jsonl", jsonl({"messages": chat} for chat in chats)), checkpoint=SMOL)
    assert (report["count"], [row["row"] for row in report["empty"]["rows"]]) == (4, [2, 4])


def test_the_timing_reports_each_turn_so_that_it_can_be_cancelled(save):
    data = open_data(find_files(str(save("a.txt", "Hi\nYes")), Policy()), ReadOptions())
    fractions = []
    measured = survey(data, run(BERT, ["a"]).batch.checkpoint, {"checkpoint": BERT}, lambda *_: None)
    assert time_calls(measured, lambda _, fraction: fractions.append(fraction)).rows == 2
    assert fractions == pytest.approx([turn / 6 for turn in range(6)])


def test_gpt2s_typed_eos_is_special_and_not_unknown(save, lengths):
    report = lengths(save("a.txt", "a<|endoftext|>b\n🤩"))
    assert (report["special"]["count"], report["unknown"]["count"]) == (1, 0)


def test_a_templates_own_markers_are_not_flagged(save, lengths):
    path = save("a.jsonl", jsonl({"q": q, "a": "Yes"} for q in ("Hi", "<|im_end|>")))
    report = lengths(path, "--completion", "a", checkpoint=SMOL)
    assert ([row["row"] for row in report["special"]["rows"]], report["unknown"]["count"]) == ([2], 0)


def test_what_an_earlier_call_left_on_the_tokenizer_changes_nothing(save, lengths):
    run(BERT, ["a"], padding="max_length", truncation=True, max_length=6, split_special_tokens=True)
    texts = [*TEXTS, "[SEP]"]
    assert figures(lengths(save("a.csv", delimited(texts)), checkpoint=BERT)) == expected(BERT, texts)


def test_a_sample_is_drawn_from_the_whole_file_and_its_intervals_hold_the_truth(save, lengths):
    path = save("rising.txt", "\n".join("a " * (1 + n // 100) for n in range(10_000)))
    whole, drawn = lengths(path), lengths(path, "--sample", 500)
    assert (whole["sample"], drawn["count"], drawn["sample"]["of"]) == (None, 500, 10_000)
    for percent, (low, high) in drawn["sample"]["intervals"].items():
        assert low <= whole["percentiles"][percent] <= (high or whole["max"]) < low + 15
    assert lengths(path, "--sample", 20)["sample"]["intervals"]["99"][1] is None
    assert [row["line"] for row in whole["longest"]] == list(range(9901, 9911))


def test_the_recommendation_stays_within_the_models_limit(save, lengths):
    report = lengths(save("long.txt", "a " * 900), checkpoint=BERT)
    assert (report["max_length"], report["tokens_lost"]) == (512, 390)
    assert "all that the model takes" in report["recommendation"]


@pytest.mark.parametrize(("checkpoint", "flags"), [(GPT2, ()), (BERT, ("--pair", "b")), (SMOL, ("--completion", "b"))])
def test_the_python_runs_and_keeps_the_tokens_that_the_report_says(save, lengths, checkpoint, flags):
    name = "te\"xt'\\"
    rows = [{name: text, "b": "Yes."} for text in TEXTS]
    path = save("a.jsonl", jsonl(rows))
    report = lengths(
        path, "--column", name, "--max-length", 45, "--pad-to-multiple-of", 8, *flags, checkpoint=checkpoint
    )
    script = execute(report["python"])
    encoded = datasets.Dataset.from_list(rows).map(script["tokenize"], batched=True, remove_columns=[name, "b"])
    mask = script["collator"](list(encoded))["attention_mask"]
    assert report["tokens_lost"] > 0
    assert (mask.shape[1], int(mask.sum())) == (48, report["tokens"] - report["tokens_lost"])


def test_formulas_stay_text_in_the_csv(save, cli):
    path = save("=a.csv", delimited(["=1+1", "@SUM(A1)", "-2"], header=("id", "+text", "label")))
    cells = [
        cell
        for row in csv.reader(io.StringIO(cli("lengths", GPT2, path, "--csv", "--column", "+text")[1]))
        for cell in row
    ]
    assert {"'=1+1", "'@SUM(A1)", "'-2", "'+text", "'=a.csv"} <= set(cells)
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@", "-"))]


def test_the_terminal_shows_a_histogram_skipped_lines_and_timing_with_text_kept_inert(save, cli):
    path = save("a.csv", delimited([*TEXTS, "[red]\x1b[2J " + "long " * 200]) + "9,too,many,fields\n")
    status, out, _ = cli("lengths", BERT, path, "--time")
    assert status == 0
    for part in (
        "█",
        "covers 99%",
        "line 42 has 4 fields",
        "[red]<U+001B>",
        "Truncate at max_length=",
        "a call for each",
    ):
        assert part in out


@pytest.mark.parametrize(("longest", "recommended"), [(50, 56), (51, 40)])
def test_the_longest_row_is_covered_only_where_that_takes_a_quarter_more(save, lengths, longest, recommended):
    rows = ["a" + " a" * 39] * 199 + ["a" + " a" * (longest - 1)]
    assert lengths(save("a.txt", "\n".join(rows)))["max_length"] == recommended
