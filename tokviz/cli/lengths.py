"""`tokviz lengths`: choose max_length from the data."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tokviz.case import settings_only
from tokviz.checkpoints import Policy, Reference, load
from tokviz.cli.inputs import read_file
from tokviz.cli.output import JsonFlag, PatternOption, ShapeOption, draw, progress_bar
from tokviz.errors import TokvizError

_MOST = 10**9


def lengths(
    checkpoint: Annotated[str, Argument(help="A Hub name, a path or gpt-4o.")],
    paths: Annotated[list[str], Argument(metavar="FILE...", help="Data files, folders or globs.")],
    shape: ShapeOption = None,
    column: Annotated[str | None, Option(help="The column of texts or of chats; suggested if not given.")] = None,
    pair: Annotated[str | None, Option(help="The column with the second text of each pair.")] = None,
    completion: Annotated[
        str | None, Option(help="The column with the answers; each row is rendered as a chat.")
    ] = None,
    max_length: Annotated[int | None, Option(min=1, max=_MOST, help="The length to cost; the recommended one.")] = None,
    batch_size: Annotated[int, Option(min=1, max=_MOST, help="For the share of padding.")] = 32,
    pad_to_multiple_of: Annotated[int | None, Option(min=1, max=_MOST, help="Round each batch's width up.")] = None,
    sample: Annotated[int | None, Option(min=1, help="Measure this many rows, drawn uniformly from all.")] = None,
    encoding: Annotated[str | None, Option(help="Such as utf-8, cp1252 or gbk; detected if not given.")] = None,
    separator: Annotated[str | None, Option(help="One character, or tab; detected if not given.")] = None,
    header_line: Annotated[int | None, Option(min=0, max=_MOST, help="The line with the names; 0 for none.")] = None,
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None,
    template_file: Annotated[Path | None, Option("--chat-template", help="A file with a Jinja template.")] = None,
    revision: Annotated[str | None, Option(help="A branch, tag or commit on the Hub.")] = None,
    follow_file: Annotated[bool | None, Option(help="Tokenize exactly as tokenizer.json says.")] = None,
    pattern: PatternOption = None,
    timed: Annotated[bool, Option("--time", help="Also time one-by-one against batched tokenizing.")] = False,
    as_json: JsonFlag = False,
    as_csv: Annotated[bool, Option("--csv", help="Print the report as CSV.")] = False,
) -> None:
    """Measure the token lengths of a dataset, and say what truncation and padding will cost.

    \b
      tokviz lengths google-bert/bert-base-uncased reviews.csv --column text
      tokviz lengths openai-community/gpt2 "data/*.parquet" --sample 10000 --max-length 512
    """
    # These import NumPy, which `--help` need not wait for.
    from tokviz.dataset.lengths.survey import start_helpers_if_large, survey
    from tokviz.dataset.lengths.timing import time_calls
    from tokviz.dataset.readers.data import open_data
    from tokviz.dataset.readers.delimited import SEPARATORS
    from tokviz.dataset.readers.folders import find_files
    from tokviz.dataset.readers.table import ReadOptions
    from tokviz.views.exports.survey import survey_csv, survey_dict
    from tokviz.views.terminal.survey import survey_text

    if as_json and as_csv:
        raise TokvizError("--json and --csv each take the whole output: give one of them.")
    by_name = {"\\t": "\t", **{name: sign for sign, name in SEPARATORS.items()}}
    separator = separator and by_name.get(separator.lower(), separator)
    reading = ReadOptions(column, pair, completion, encoding, separator, header_line, sheet, shape and shape.lower())
    loading = {"checkpoint": checkpoint, "revision": revision, "follow_file": follow_file, "pattern": pattern}
    case = settings_only(loading)
    data = open_data([file for path in paths for file in find_files(path, Policy())], reading)
    if not sample:
        start_helpers_if_large(data.files)
    settings = {**loading, "chat_template": read_file(template_file)[0] if template_file else None}
    with progress_bar() as progress:
        measured = survey(data, load(Reference.of(case)), settings, progress, sample)
        timing = time_calls(measured, progress) if timed else None
    costs = measured.costs(max_length, batch_size, pad_to_multiple_of)
    report = survey_dict(measured, costs, case)
    if timing:
        report["timing"] = asdict(timing)
    if as_json:
        print(json.dumps(report))
    elif as_csv:
        sys.stdout.buffer.write(survey_csv(report))
    else:
        draw([*survey_text(measured, costs, report["python"]), *([f"\n{timing}"] if timing else [])])
