"""The same rows, saved in each format and in each way that people save them."""

import csv
import gzip
import io
import json
import math

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet

from tests.support.running import library

TEXTS = [
    "NA",
    "null",
    "007",
    "Short, sweet; done.",
    'She said "never again" and left',
    "Two lines:\nthe second is longer than the first",
    "Crème brûlée at the café, a naïve façade: déjà vu",
    " a space first and a\ttab inside",
    *(f"Review {n} " + "was unbelievably late " * (n * n % 17) for n in range(30)),
]
CHINESE_TEXTS = [f"第{n}条评论：" + "这个产品的质量非常好，我很喜欢。" * (n % 5 + 1) for n in range(20)]


def expected(checkpoint, *inputs, **options):
    """What the library itself gives for the rows."""
    lengths = sorted(map(len, library(checkpoint)(*inputs, **options)["input_ids"]))
    percentiles = {str(p): lengths[math.ceil(len(lengths) * p / 100) - 1] for p in (50, 90, 95, 99)}
    return {"count": len(lengths), "skipped": 0, "max": lengths[-1], "percentiles": percentiles, "tokens": sum(lengths)}


def figures(report):
    return {key: report[key] for key in ("count", "skipped", "max", "percentiles", "tokens")}


def records(texts=TEXTS):
    return [{"id": n, "text": text, "label": "ab"[n % 2]} for n, text in enumerate(texts)]


def delimited(texts=TEXTS, separator=",", header=("id", "text", "label"), before=(), between=None, **options):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, **options)
    writer.writerows([*before, *([header] if header else [])])
    for record in records(texts):
        writer.writerows([record.values(), *([] if between is None else [between])])
    return out.getvalue()


def written(write):
    out = io.BytesIO()
    write(out)
    return out.getvalue()


def workbook(before=(), notes_first=False):
    book = openpyxl.Workbook()
    sheet = book.active
    if notes_first:
        sheet.append(["These reviews were exported on Monday."])
        sheet = book.create_sheet("Reviews")
    for row in [*before, ("id", "text", "label"), *(tuple(record.values()) for record in records())]:
        sheet.append(row)
    return written(book.save)


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def one_column(*before):
    out = io.StringIO()
    csv.writer(out).writerows([*before, ["text"], *([text] for text in TEXTS)])
    return out.getvalue()


TABLE = pa.Table.from_pylist(records())
FRAME = pd.DataFrame(records())
SAVED = {
    "clean.csv": delimited(),
    "unix.csv": delimited(lineterminator="\n"),
    "all-quoted.csv": delimited(quoting=csv.QUOTE_ALL),
    "semicolons.csv": delimited(separator=";"),
    "tabs.csv": delimited(separator="\t"),
    "pipes.csv": delimited(separator="|"),
    "clean.tsv": delimited(separator="\t"),
    "bom.csv": delimited().encode("utf-8-sig"),
    "utf-16.csv": delimited(separator="\t").encode("utf-16"),
    "excel-unicode.txt": delimited(separator="\t").encode("utf-16"),
    "windows.csv": delimited(separator=";").encode("cp1252"),
    "title.csv": delimited(before=[["Customer reviews"], []]),
    "padded-title.csv": delimited(separator=";", before=[["Reviews, March", "", ""], ["", "", ""]]),
    "full-title.csv": delimited(before=[["Exported on", "2026-03-01", "by the shop"]]),
    "sep-line.csv": "sep=;\r\n" + delimited(separator=";"),
    "blank-rows.csv": delimited(between=[]),
    "empty-rows.csv": delimited(between=["", "", ""]),
    "CASE.CSV": delimited(header=("ID", " Text ", "Label")),
    "index.csv": FRAME.to_csv(),
    "one-column.csv": one_column(),
    "one-column-title.csv": one_column(["Customer reviews"], []),
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "clean.jsonl": jsonl(records()),
    "loose.jsonl": ("\r\n\r\n".join(jsonl(records()).splitlines())).encode("utf-8-sig"),
    "utf-16.jsonl": jsonl(records()).encode("utf-16"),
    "mixed-case.jsonl": jsonl({"Text" if n % 2 else "text": text} for n, text in enumerate(TEXTS)),
    "packed.jsonl.gz": gzip.compress(jsonl(records()).encode()),
    "lines.json": jsonl(records()),
    "list.json": json.dumps(records(), indent=2),
    "bom.json": json.dumps(records(), ensure_ascii=False).encode("utf-8-sig"),
    "strings.json": json.dumps(TEXTS),
    "wrapped.json": json.dumps({"version": 1, "data": records()}),
    "columns.json": json.dumps(TABLE.to_pydict(), indent=1),
    "pandas.json": FRAME.to_json(),
    "pandas-split.json": FRAME.to_json(orient="split"),
    "clean.parquet": written(lambda out: pa.parquet.write_table(TABLE, out, row_group_size=7)),
    "clean.feather": written(lambda out: pa.feather.write_feather(TABLE, out)),
    "clean.xlsx": workbook(),
    "title.xlsx": workbook(before=[["Customer reviews"], []]),
    "second-sheet.xlsx": workbook(notes_first=True),
}
