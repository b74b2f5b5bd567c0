"""`tokviz lengths`: choose max_length from the data."""

import json
import sys
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from tokviz.case import settings_only
from tokviz.checkpoints import Reference, load
from tokviz.cli.data import MOST, Files, Reading, Tokenizing, data_files, with_flag_groups
from tokviz.cli.output import JsonFlag, draw, progress_bar
from tokviz.errors import TokvizError


@with_flag_groups
def lengths(
    checkpoint: Annotated[str, Argument(help="A Hub name, a path or gpt-4o.")],
    paths: Files,
    *,
    max_length: Annotated[int | None, Option(min=1, max=MOST, help="The length to cost; the recommended one.")] = None,
    batch_size: Annotated[int, Option(min=1, max=MOST, help="For the share of padding.")] = 32,
    pad_to_multiple_of: Annotated[int | None, Option(min=1, max=MOST, help="Round each batch's width up.")] = None,
    sample: Annotated[int | None, Option(min=1, help="Measure this many rows, drawn uniformly from all.")] = None,
    reading: Reading,
    tokenizing: Tokenizing,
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
    from tokviz.dataset.checking.checker import as_read_by
    from tokviz.dataset.lengths.survey import start_helpers_if_large, survey
    from tokviz.dataset.lengths.timing import time_calls
    from tokviz.views.exports.survey import survey_csv, survey_dict
    from tokviz.views.terminal.survey import survey_text

    if as_json and as_csv:
        raise TokvizError("--json and --csv each take the whole output: give one of them.")
    settings = tokenizing.settings(checkpoint)
    case = settings_only(settings)
    with data_files(paths) as files, progress_bar() as progress:
        if not sample:
            start_helpers_if_large(files)
        data = reading.open(files, progress)
        loaded = load(Reference.of(case))
        tokenizing.say_unused(as_read_by(loaded, data).columns.kind)
        measured = survey(data, loaded, settings, progress, sample)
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
        draw([*survey_text(measured, costs, report["python"], vars(tokenizing)), *([f"\n{timing}"] if timing else [])])
