"""The commands that read data take it in the same ways, and `audit` tells a batch from a data set."""

import gzip
import json
import os
import threading

import pytest
from typer.main import get_command

import tokviz
from tokviz.case import limits
from tokviz.case.pasted import is_batch, read_batch
from tokviz.cli.commands import make_app

LABELLED = "".join(json.dumps({"text": f"the sky {n}", "label": n % 2}) + "\n" for n in range(5))
SETS = {
    "labelled": LABELLED,
    "one labelled row": '{"label": 1, "text": "the sky"}',
    "a list": json.dumps([{"text": "a", "labels": [1, 2]}] * 3),
    "code": json.dumps({"text": "f({'input_ids': [1, 2]})"}) + "\n" + json.dumps({"text": '{"input_ids": [1]}'}),
    "a long first row": json.dumps({"label": 1, "text": "the sky " * 9000}),
    "prose on batches": "The sky, label: 3, ids: 4\n" * 20 + "It printed {'input_ids': [1, 2]}\n",
    "prose": "The sky is blue.\nSo is the sea.\n",
    "numbers": "Room 101\nRoom 102\n",
    "a title": "Chapter 1",
    "a year": "1984 was long ago\n2001 too\n",
    "brackets": "[1] The sky (blue)\n[2] The sea [3, 4]\n",
    "Chinese": "1 天空\n2 大海\n",
    "a table": "text,label\nthe sky,1\nthe sea,0\n",
}
BATCHES = [
    "2 50 3",
    "2, 50,\n3",
    "[[2, 50, 3]]",
    '["2", "50", "3"]',
    "tensor([[2, 50, 3]], device='cuda:0', dtype=torch.int32)",
    "Out[3]: array([[ 2 50  3]])",
    "batch = tensor([2, 50, 3])",
    "input ids: [2, 50, 3]\nattention mask: [1, 1, 1]",
    "input_ids tensor([[2, 50, 3]])\nattention_mask tensor([[1, 1, 1]])",
    "First batch\n{'input_ids': tensor([[2, 50, 3]]), 'text': ['the sky']}",
    '```json\n{"text": "it\'s", "input_ids": [[2, 50, 3]]}\n```',
    "BatchEncoding({'input_ids': [2, 50, 3]})",
]


def reported(cli, *arguments, stdin=""):
    _, out, err = cli(*arguments, "--json", stdin=stdin.encode() if isinstance(stdin, str) else stdin)
    assert out, err
    return json.loads(out)


def given(tmp_path, name, content):
    if name == "-":
        return name
    (path := tmp_path / name).write_text(content, encoding="utf-8")
    return path


def test_audit_and_lengths_differ_only_in_the_flags_of_their_reports():
    flags = {name: {each.name for each in command.params} for name, command in get_command(make_app()).commands.items()}
    assert flags["audit"] - flags["lengths"] == {"fail_on"}
    assert flags["lengths"] - flags["audit"] == {"batch_size", "pad_to_multiple_of", "sample", "timed", "as_csv"}
    assert {"sheet", "separator", "header_line", "shape"} <= flags["compare"] & flags["diff"] & flags["audit"]


@pytest.mark.parametrize("name", ["-", "a.txt", "part-00000"])
@pytest.mark.parametrize("content", SETS.values(), ids=SETS)
def test_audit_reads_words_as_the_data_set_that_lengths_reads(cli, tmp_path, name, content):
    path = given(tmp_path, name, content)
    measured = reported(cli, "lengths", "demo:bpe", path, "--max-length", 64, stdin=content)
    assert reported(cli, "audit", "demo:bpe", path, stdin=content)["read"]["rows"] == measured["count"]
    assert (
        reported(cli, "audit", "demo:bpe", path, "--max-length", 64, stdin=content)["findings"] == measured["findings"]
    )


@pytest.mark.parametrize("name", ["-", "a.txt", "printed.log"])
@pytest.mark.parametrize("content", BATCHES)
def test_audit_reads_ids_as_one_batch(cli, tmp_path, name, content):
    report = reported(cli, "audit", "demo:wordpiece", given(tmp_path, name, content), stdin=content)
    assert report["rows"][0]["input_ids"] == [2, 50, 3]


def test_labels_with_no_text_beside_them_are_a_batch():
    assert is_batch("{'input_features': tensor([[0.5]]), 'labels': tensor([[2, 50, 3]])}")


@pytest.mark.parametrize("printed", ["{'input_ids': tensor([[2, ..., 3]])}", "tensor([2, ..., 3])", "[[2, 50, 3]"])
def test_a_broken_batch_is_refused_and_not_measured_as_text(cli, printed):
    assert cli("audit", "demo:wordpiece", "-", stdin=printed.encode())[:2] == (2, "")


@pytest.mark.parametrize("form", ["lines", "list", "columns"])
@pytest.mark.parametrize("rows", [1, 5, 500, 1026])
def test_max_length_cuts_a_tokenized_file_of_any_size(cli, tmp_path, rows, form):
    row = {"input_ids": [50] * 80, "labels": [-100] * 70 + [50] * 10}
    content = {
        "lines": f"{json.dumps(row)}\n" * rows,
        "list": json.dumps([row] * rows),
        "columns": json.dumps({key: [value] * rows for key, value in row.items()}),
    }[form]
    path = given(tmp_path, "a.jsonl" if form == "lines" else "a.json", content)
    for report in (
        reported(cli, "audit", "demo:bpe", path, "--max-length", 64),
        tokviz.audit(path, "demo:bpe", max_length=64).to_dict(),
    ):
        assert {each["code"]: each["count"] for each in report["findings"]}["nothing-to-learn"] == rows


def test_max_length_is_refused_for_a_printed_batch_unless_it_holds_preferences(cli):
    status, _, err = cli("audit", "demo:bpe", "-", "--max-length", 2, stdin=b"tensor([[5, 6, 7]])")
    assert (status, "leave out max_length" in err) == (2, True)
    pair = "{'chosen_ids': [[5, 6, 7]], 'rejected_ids': [[5, 6, 8]]}"
    report = reported(cli, "audit", "demo:bpe", "-", "--max-length", 2, stdin=pair)
    assert "chosen-equals-rejected" in [each["code"] for each in report["findings"]]


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (LABELLED, ("--sheet", "a")),
        (LABELLED, ("--separator", ";")),
        (LABELLED, ("--header-line", "2")),
        (LABELLED, ("--chat-template", __file__)),
        ("[5, 6]", ("--append-eos",)),
        ('{"input_ids": [5, 6]}\n' * 1100, ("--label-rule", "mask")),
    ],
    ids=["sheet", "separator", "header", "template", "batch", "ids"],
)
def test_a_flag_that_has_no_effect_is_named(cli, content, flags):
    assert cli("audit", "demo:bpe", "-", *flags, stdin=content.encode())[2].startswith(f"{flags[0]} has no effect")


def test_audit_reads_several_files_globs_and_standard_input_with_the_reading_flags(cli, tmp_path):
    table = "made today\nid;text\n1;the sky\n2;the sea\n"
    first, *_ = (given(tmp_path, name, table) for name in ("a.csv", "b1.csv", "b2.csv"))
    arguments = ("demo:bpe", first, tmp_path / "b*.csv", "-", "--separator", "semicolon", "--header-line", 2)
    assert cli("audit", *arguments, stdin=table.encode())[2] == ""
    assert reported(cli, "audit", *arguments, stdin=table)["read"]["rows"] == 8


def test_lengths_counts_the_eos_that_is_appended(cli):
    tokens = [
        reported(cli, "lengths", "demo:bpe", "-", flag, stdin=LABELLED)["tokens"]
        for flag in ("--no-append-eos", "--append-eos")
    ]
    assert tokens[1] == tokens[0] + 5


def test_standard_input_may_be_compressed(cli):
    assert reported(cli, "audit", "demo:bpe", "-", stdin=gzip.compress(LABELLED.encode()))["read"]["rows"] == 5


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_read_whole(cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "63")
    threading.Thread(target=pipe.write_text, args=(LABELLED * 1000,), daemon=True).start()
    assert reported(cli, "lengths", "demo:bpe", pipe)["count"] == 5000


@pytest.mark.parametrize("command", ["compare", "diff"])
def test_tokenizers_are_compared_on_standard_input_as_on_a_file(cli, tmp_path, command):
    arguments = (command, "demo:bpe", "demo:wordpiece", "--data")
    from_file = reported(cli, *arguments, given(tmp_path, "a.jsonl", LABELLED))
    assert reported(cli, *arguments, "-", stdin=LABELLED) == from_file


def test_a_printed_batch_past_the_limit_of_cells_is_refused(cli):
    printed = str({"input_ids": [[5] * (limits.CELLS // 100 + 1)] * 100})
    status, _, err = cli("audit", "demo:bpe", "-", stdin=printed.encode())
    assert (status, "cells, over the limit" in err) == (2, True)


@pytest.mark.parametrize(
    ("printed", "ids"),
    [("[1, -2,3\n 4]", [1, -2, 3, 4]), ("[1, 2.0, −3]", [1, 2, -3]), ("1 2\n3 4", [[1, 2], [3, 4]])],
)
def test_numbers_are_the_same_in_bulk_as_one_by_one(printed, ids):
    assert read_batch(printed)["input_ids"] == ids
