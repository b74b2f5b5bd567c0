"""Everything in the data is measured or is named as left out, in any order of rows and files."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
from zipfile import ZipFile

import datasets
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

import tokviz
from tests.support.data_files import FRAME, SAVED, TEXTS, delimited, expected, figures, jsonl, records, written
from tests.support.quick import import_torch
from tests.support.running import GPT2
from tokviz.dataset.readers.data import open_data
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.table import ReadOptions

DEMO = "demo:bpe"
TEMPLATE = (
    "{{ tools | tojson if tools }}{% for each in messages %}{{ each.role }}: {{ each.content }}{{ eos_token }}"
    "{% endfor %}{{ 'assistant: ' if add_generation_prompt }}"
)
LONG = "a long and winding text " * 20


@pytest.fixture
def measure(lengths, save):
    template = save("template/chat.jinja", TEMPLATE)
    return lambda *given: lengths(*given, "--chat-template", template, checkpoint=DEMO)


def left_out(report):
    return " ".join(each["what"] for each in report["read"]["left_out"])


def codes(report):
    return {finding["code"]: finding for finding in report["findings"]}


def zipped(members):
    def write(out):
        with ZipFile(out, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return written(write)


def book(**sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for title, rows in sheets.items():
        sheet = made.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return written(made.save)


def chat(question, answer):
    return [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]


# Each shape's row from two texts, and the keys that a row may have besides.
SHAPES = {
    "plain": (lambda a, b: {"text": a + b}, {}),
    "unnamed": (lambda a, b: {"remark": f"{a} {b} and so on", "kind": "odd"}, {}),
    "alpaca": (lambda a, b: {"instruction": a, "output": b}, {"input": LONG, "system": LONG}),
    "messages": (lambda a, b: {"messages": chat(a, b)}, {"system": LONG, "tools": json.dumps([{"name": LONG}])}),
    "completion": (lambda a, b: {"prompt": a, "completion": b}, {}),
    "preference": (lambda a, b: {"chosen": a, "rejected": b}, {"prompt": LONG}),
}
PACKED = {
    "": bytes,
    ".gz": gzip.compress,
    ".xz": lzma.compress,
    ".bz2": bz2.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def as_cells(rows):
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[row.get(name, "") for name in names] for row in rows]
    return [names, *([each if isinstance(each, str) else json.dumps(each) for each in row] for row in cells)]


def as_csv(rows):
    csv.writer(out := io.StringIO()).writerows(as_cells(rows))
    return out.getvalue().encode()


def as_table(rows):
    return pa.Table.from_struct_array(pa.array(rows))


WRITERS = {
    "jsonl": lambda rows: jsonl(rows).encode(),
    "json": lambda rows: json.dumps(rows, indent=1).encode(),
    "keyed.json": lambda rows: json.dumps({f"r{n}": row for n, row in enumerate(rows)}).encode(),
    "csv": as_csv,
    "xlsx": lambda rows: book(First=as_cells(rows[::2]), Second=as_cells(rows[1::2])),
    "parquet": lambda rows: written(lambda out: pa.parquet.write_table(as_table(rows), out)),
    "arrow": lambda rows: written(lambda out: pa.feather.write_feather(as_table(rows), out)),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", SHAPES)
def test_the_result_is_that_of_all_rows_in_any_order_format_and_sharding(save, measure, tmp_path, shape, seed):
    chance, (make, optional) = random.Random(f"{shape}{seed}"), SHAPES[shape]
    words = ["red", "fox", "slowly", "under", "seven", "lamps"]
    rows = [make(*(" ".join(chance.choices(words, k=chance.randint(2, 9))) for _ in "ab")) for _ in range(230)]
    rare = [rows[0] | {key: value} for key, value in optional.items()] + [rows[1] | {"aside": "never measured"}]

    def outcome(path):
        report = measure(path)
        found = {code: each["count"] for code, each in codes(report).items() if code != "splits-merged"}
        return report["lengths"], report["skipped"], report["read"]["shape"], report["read"]["left_out"], found

    want = outcome(save("rare-first.jsonl", jsonl(rare + rows)))
    assert (sum(want[0].values()), want[1]) == (len(rows + rare), 0)
    assert "“aside”" in [each["what"] for each in want[3]]
    assert sum(rows for length, rows in want[0].items() if int(length) > len(LONG.split())) == len(optional)
    assert outcome(save("rare-last.jsonl", jsonl(rows + rare))) == want

    mixed = chance.sample(rows + rare, len(rows + rare))
    for number in range(3):
        form, packing = chance.choice(list(WRITERS)), chance.choice(list(PACKED))
        name, content = f"{number}.{form}{packing}", PACKED[packing](WRITERS[form](mixed[number::3]))
        save(
            *(
                (f"shards/{number}.zip", zipped({name: content}))
                if chance.random() < 0.3
                else (f"shards/{name}", content)
            )
        )
    assert outcome(tmp_path / "shards") == want


def test_labels_that_only_a_later_shard_has_are_checked(save, measure, tmp_path):
    save("ids/a.jsonl", jsonl([{"input_ids": [5, 6, 7]}] * 250))
    save("ids/b.jsonl", jsonl([{"input_ids": [5, 6, 7], "labels": [-100] * 3}] * 4))
    assert codes(measure(tmp_path / "ids"))["nothing-to-learn"]["count"] == 4


@pytest.mark.parametrize("at", [0, 300])
@pytest.mark.parametrize("odd", [{"messages": chat("a", "b")}, {"input_ids": [1, 2]}, {"text": "stray"}])
def test_one_odd_row_is_skipped_and_sets_no_shape(save, measure, odd, at):
    rows = [{"content": "the usual row"}] * 300
    report = measure(save("a.jsonl", jsonl([*rows[:at], odd, *rows[at:]])))
    assert (report["count"], [row["line"] for row in report["skipped_rows"]]) == (300, [at + 1])


def test_a_folder_is_read_whole_and_what_is_no_data_is_named(save, measure, tmp_path):
    for name in ("a.jsonl", "licenses.jsonl", "readme_qa.jsonl", "part-00000", "state.json", "cache-2.jsonl"):
        save(f"d/{name}", jsonl(records()))
    for name in ("README.txt", "LICENSE", ".hidden.jsonl", "_SUCCESS", *(f"{n}.jpg" for n in range(20))):
        save(f"d/{name}", "Not data.")
    report = measure(tmp_path / "d")
    assert (report["count"], "data-left-out" in codes(report)) == (6 * len(TEXTS), False)
    assert all(name in left_out(report) for name in ("“README.txt”", "“LICENSE”", "20 media files", "“label”"))


@pytest.mark.parametrize("first", ["a", "z"])
def test_a_file_of_another_format_or_with_other_columns_gets_a_warning(save, cli, tmp_path, first):
    save("d/rows.jsonl", jsonl(records()))
    save(f"d/{first}.pkl", "?")
    save(f"d/{first}.jsonl", jsonl([{"title": "No text here"}] * 3))
    status, out, _ = cli("audit", DEMO, tmp_path / "d", "--json", "--fail-on", "warning")
    report = json.loads(out)
    message = codes(report)["data-left-out"]["message"]
    assert (status, f"“{first}.pkl”" in message, f"“{first}.jsonl”, with 3 rows" in message) == (1, True, True)
    assert report["summary"].startswith(f"Read {len(TEXTS)} rows")


def test_a_folder_that_was_saved_over_has_the_rows_of_its_state_and_its_splits_are_named(measure, tmp_path):
    import_torch()  # datasets imports it wherever it is listed, even as blocked.

    def saved(shards, **sizes):
        splits = {name: datasets.Dataset.from_dict({"text": ["a row"] * size}) for name, size in sizes.items()}
        datasets.DatasetDict(splits).save_to_disk(tmp_path / "d", num_shards=dict.fromkeys(sizes, shards))

    saved(3, fit=300, held=30, gone=9)
    saved(1, fit=100, held=20)
    for path in ("d", "d/**/*.arrow"):
        report = measure(tmp_path / path)
        assert (report["count"], report["read"]["splits"]) == (120, {"fit": 100, "held": 20})
        assert "“fit” (100 rows) and “held” (20 rows)" in codes(report)["splits-merged"]["message"]
        assert "Arrow files" in left_out(report)
    alone = measure(tmp_path / "d/fit")
    assert (alone["count"], alone["findings"]) == (100, [])


def test_every_sheet_is_read_or_named(save, measure):
    rows = [["text"], *[["some words"]] * 5]
    path = save(
        "a.xlsx", book(Notes=[["Exported on Monday."], ["Ask the shop for more."]], Old=rows, New=[*rows, ["more"]])
    )
    report = measure(path)
    assert (report["count"], report["read"]["splits"]) == (11, {"New": 6, "Old": 5})
    assert "the sheet “Notes”" in codes(report)["data-left-out"]["message"]
    picked = measure(path, "--sheet", "new")
    assert (picked["count"], picked["findings"], "the sheet “Old”" in left_out(picked)) == (6, [], True)


def test_a_cell_past_the_header_and_a_title_above_it_are_named(save, measure):
    rows = [["Reviews"], ["id", "text"], *([n, "some words"] for n in range(300)), [9, "last", None, "a late remark"]]
    assert left_out(measure(save("a.xlsx", book(Only=rows)))) == "1 line of “a.xlsx” “column 4”"


BY_NAME = FRAME.set_index(pd.Index([f"{'abcdefghij'[n % 10] * (n // 10 + 1)}" for n in range(len(FRAME))]))
LAYOUTS = {
    **{f"{orient}.json": FRAME.to_json(orient=orient) for orient in ("index", "table", "records")},
    **{f"named-{orient}.json": BY_NAME.to_json(orient=orient) for orient in ("index", "columns")},
    "series.json": FRAME["text"].to_json(),
    "inside.json": json.dumps({"data": json.loads(FRAME.to_json(orient="index"))}),
    "splits.json": json.dumps({"train": records()[:9], "test": records()[9:]}),
    "beside.json": json.dumps({"text": TEXTS, "answers": [{"start": 1}] * len(TEXTS)}),
    "odd-numbers.json": json.dumps([row | {"score": float("nan"), "hash": 2**64 - 1} for row in records()]),
    "spacious.json": json.dumps([row | {"pad": "x" * 9999, "n": 10**30} for row in records()], indent=900),
    "list.jsonl": json.dumps(records()),
    "lines.txt": jsonl(records()),
    "part-00000": jsonl(records()),
    "part-0.c000": SAVED["clean.parquet"],
    "list": json.dumps(records()),
    "book": SAVED["clean.xlsx"],
    "a.jsonl.zip": zipped({"rows": jsonl(records())}),
    "two.zip": zipped({"in/a.csv": delimited(TEXTS[:9]), "b.jsonl": jsonl(records()[9:]), "__MACOSX/._b.jsonl": "?"}),
    **{f"a.{form}{end}": pack(SAVED[f"clean.{form}"]) for form in ("parquet", "xlsx") for end, pack in PACKED.items()},
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_and_packing_gives_the_lengths_of_the_library(save, lengths, name):
    assert figures(lengths(save(name, LAYOUTS[name]))) == expected(GPT2, TEXTS)


def uploaded_rows(name, content):
    return open_data([DataFile(name, content.encode() if isinstance(content, str) else content)], ReadOptions()).rows


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_and_packing_is_read_from_an_upload_too(name):
    assert uploaded_rows(name, LAYOUTS[name]) == len(TEXTS)


@pytest.mark.parametrize("top", ["", "saved/"])
@pytest.mark.parametrize("has_splits", [True, False])
def test_an_uploaded_archive_of_what_datasets_saved_is_read(tmp_path, top, has_splits):
    import_torch()
    rows = datasets.Dataset.from_dict({"text": TEXTS})
    (datasets.DatasetDict(train=rows) if has_splits else rows).save_to_disk(tmp_path)
    members = {f"{top}{each.relative_to(tmp_path)}": each.read_bytes() for each in tmp_path.rglob("*.*")}
    assert uploaded_rows("a.zip", zipped(members)) == len(TEXTS)


def test_one_object_with_tools_or_tags_is_one_row_and_a_key_beside_rows_is_named(save, measure):
    for row in ({"messages": chat("a", "b"), "tools": [{"name": "f"}] * 3}, {"text": "a", "tags": ["x", "y"]}):
        assert measure(save("a.json", json.dumps(row, indent=1)))["count"] == 1
    report = measure(save("b.json", json.dumps({"system": "Be kind.", "version": 2, "data": records()})))
    assert "the key “system”" in left_out(report) and "version" not in left_out(report)


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("a.csv", "version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n", "Git LFS pointer"),
        ("a.parquet", "version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n", "Git LFS pointer"),
        ("a.json", '[{"text": "a"}]\n[{"text": "b"}]', "goes on after its list"),
        ("a.json", '[{"text": "a"}, {"text": "b"} {"text": "c"}]', "item 2: no comma"),
        ("a.json", '[{"text": "a"}, {"text": b}, ' + '{"text": "c"}, ' * 10**6, "item 2"),
        ("a.jsonl.zst", PACKED[".zst"](jsonl(records()).encode())[:-30], "check that it is whole"),
        ("a.zip", zipped({"a.jpg": "?", "b.md": "?"}), "holds no data files"),
        ("a.zip", zipped({"a.zip": zipped({"a.txt": "x"})}), "inside an archive"),
        ("a.zip", "text", "cannot be read as ZIP"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_what_cannot_be_read_whole_is_refused_with_its_cause(save, cli, name, content, says):
    status, out, err = cli("lengths", DEMO, save(name, content))
    assert (status, out, says in err) == (2, "", True), err


@pytest.mark.parametrize("form", ["{n},{text}", "{text},yes", "{n};{text};no"])
@pytest.mark.parametrize("closer", ['a nail of 5"', '"quoted, rightly"', "no mark at all"])
def test_an_unclosed_quotation_mark_costs_its_own_line_alone(save, measure, form, closer):
    texts = ["the first one", '"never closed', "the third one", "the fourth one", closer, "the last one"]
    lines = [form.format(n="id", text="text").replace("yes", "label").replace("no", "label")]
    report = measure(save("a.csv", "\n".join(lines + [form.format(n=n, text=text) for n, text in enumerate(texts)])))
    assert (report["count"], [row["line"] for row in report["skipped_rows"]]) == (5, [3])


@pytest.mark.parametrize("header", [("id", "text", "label"), ("text", "label"), ("label", "text")])
def test_a_text_of_several_lines_with_commas_is_one_row(save, measure, header):
    texts = ["Dear Ann,\nthanks, truly,\nBob", "packs of 1,000\nand more", "red, green\nblue, black\nwhite, grey"]
    rows = [{name: row[name] for name in header} for row in records(texts)]
    report = measure(save("a.csv", as_csv([{key: str(value) for key, value in row.items()} for row in rows])))
    assert (report["count"], report["skipped"]) == (3, 0)


def test_sentences_in_another_column_get_a_note_unless_the_column_was_named(save, measure):
    path = save("a.jsonl", jsonl([{"text": "a", "tag": "x"}] * 300 + [{"text": "b", "reasoning": LONG}]))
    assert "“reasoning” is not" in codes(measure(path))["columns-not-read"]["message"]
    named = measure(path, "--column", "text")
    assert (named["findings"], left_out(named)) == ([], "“reasoning” “tag”")


def test_a_late_column_is_measured_in_a_list_and_named_in_a_stream():
    rows = [{"instruction": "Go", "output": "Yes"}] * 250 + [{"instruction": "Go", "input": LONG, "output": "Yes"}]
    whole, streamed = (tokviz.audit(data, DEMO, chat_template=TEMPLATE).to_dict() for data in (rows, iter(rows)))
    assert (whole["max"] > len(LONG.split()), left_out(whole), left_out(streamed)) == (True, "", "“input”")


def test_sentences_inside_a_list_get_the_note_too(save, measure):
    path = save("a.jsonl", jsonl([{"text": "a", "tags": ["new york"], "context": [{"title": "b", "body": [LONG]}]}]))
    assert "The text in “context” is not" in codes(measure(path))["columns-not-read"]["message"]


def test_a_lone_column_loses_no_first_row_in_silence(save, measure):
    assert measure(save("a.csv", "the same row\n" * 9 + LONG))["count"] == 10
    rows = "".join(f"This is review number {n} and it is fine\n" for n in range(9))
    assert "header-guessed" in codes(measure(save("b.csv", f"Great phone\n{rows}")))


def test_a_number_in_place_of_a_text_is_named_by_its_column(save, measure):
    rows = [{"instruction": "Add.", "output": "Two."}, {"instruction": "Add.", "input": 12, "output": "Two."}]
    assert measure(save("a.jsonl", jsonl(rows)))["skipped_rows"][0]["reason"].startswith("has a number as its input")


@pytest.mark.parametrize(("size", "is_named"), [(300, True), (3, False)])
def test_labels_that_are_longer_than_the_recommended_length_are_named(save, lengths, size, is_named):
    path = save("a.jsonl", jsonl([{"input_ids": [7, 8, 9, 1], "labels": [7] * size + [1]}]))
    assert ("targets-longer" in codes(lengths(path, checkpoint="google-t5/t5-small"))) == is_named


def test_a_call_that_the_template_drops_is_named_though_a_content_has_the_name_of_its_tool(save, measure):
    call = {"type": "function", "function": {"name": "search", "arguments": {}}}
    rows = [{"messages": [chat("Please search", "")[0], {"role": "assistant", "content": "", "tool_calls": [call]}]}]
    assert "template-drops-content" in codes(measure(save("a.jsonl", jsonl(rows))))
