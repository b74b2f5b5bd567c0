"""`tokviz audit`: a batch that was made elsewhere, or a whole data set."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from tokviz.case import Case, settings_only
from tokviz.checkpoints import Policy, Reference, load
from tokviz.cli.data import MOST, Files, Reading, Tokenizing, data_files, is_one_file, with_flag_groups
from tokviz.cli.inputs import read_bytes
from tokviz.cli.output import FailOn, FailOnOption, JsonFlag, draw, failing, progress_bar, run_cases
from tokviz.errors import TokvizError
from tokviz.report import load_and_report
from tokviz.wording import quote

if TYPE_CHECKING:
    from tokviz.dataset.readers.files import DataFile


@with_flag_groups
def audit(
    checkpoint: Annotated[str, Argument(help="The tokenizer of the batch or the data, or else a recording.")],
    paths: Files = [],  # noqa: B006
    *,
    max_length: Annotated[int | None, Option(min=1, max=MOST, help="Where the rows will be cut.")] = None,
    reading: Reading,
    tokenizing: Tokenizing,
    as_json: JsonFlag = False,
    fail_on: FailOnOption = FailOn.error,
) -> None:
    """Say what is wrong with a batch from your own pipeline, or with every row of a data set.

    One file of token ids, as JSON or as Python printed them, is a batch. Anything else is a data set, as are ids in
    JSON with --max-length, with --shape ids, or of over 1,024 rows. A traceback gets its likely cause.

    \b
      python print_one_batch.py | tokviz audit openai-community/gpt2 - --task train
      tokviz audit HuggingFaceTB/SmolLM2-135M-Instruct train.jsonl --max-length 1024 --fail-on warning
      tokviz audit recording.json
    """
    from tokviz.dataset.checking.checker import task_of
    from tokviz.dataset.readers.one_batch import batch_in, refuse_log

    if not paths:
        if max_length or reading != Reading() or tokenizing != Tokenizing():
            raise TokvizError("Give a file after the checkpoint. A recording stands alone, with --json or --fail-on.")
        _audit_recording(checkpoint, as_json, fail_on)

    settings, encoding = tokenizing.settings(checkpoint), reading.options().encoding
    with data_files(paths) as files:
        is_unsettled = all(map(is_one_file, paths)) and reading == Reading(encoding=encoding)
        if is_unsettled and files:
            refuse_log(files[0], "To check its lines as texts all the same, add --shape plain.", encoding)
        may_be_batch = is_unsettled and len(paths) == 1
        if may_be_batch and (batch := batch_in(files[0], max_length, encoding)) is not None:
            tokenizing.say_unused("ids")
            keys = {**settings, "append_eos": None, "label_rule": None, "max_length": max_length, "batch": batch.fields}
            if batch.has_examples and (drawn := load_and_report(Case.from_dict(keys), Policy()).batch):
                keys["task"] = task_of(drawn)
            run_cases([Case.from_dict(keys)], "json" if as_json else "report", fail_on)
        _audit_set(files, reading, tokenizing, settings, max_length, as_json, fail_on)


def _audit_recording(path: str, as_json: bool, fail_on: FailOn) -> None:
    from tokviz.dataset.readers.files import DataFile
    from tokviz.dataset.readers.one_batch import refuse_log
    from tokviz.runs.recording import is_recording
    from tokviz.runs.saved import judge_saved
    from tokviz.views.terminal.report import run_text

    data = read_bytes(Path(path)) if is_one_file(path) else b""
    if not is_recording(data):
        refuse_log(DataFile("standard input" if path == "-" else path, data), "")
        raise TokvizError(
            f"{quote(path, 100)} is no recording from tokviz run --save: give a checkpoint, and then a file or -."
        )
    report = judge_saved(data, path)
    if as_json:
        print(json.dumps(report.to_dict()))
    else:
        draw(run_text(report))
    raise Exit(int(bool(failing(report.findings, fail_on))))


def _audit_set(
    files: "list[DataFile]",
    reading: Reading,
    tokenizing: Tokenizing,
    settings: dict[str, Any],
    max_length: int | None,
    as_json: bool,
    fail_on: FailOn,
) -> None:
    from tokviz.dataset.checking.checker import as_read_by
    from tokviz.dataset.checking.report import SetReport
    from tokviz.dataset.lengths.survey import start_helpers_if_large, survey
    from tokviz.views.terminal.report import set_text

    start_helpers_if_large(files)
    with progress_bar() as progress:
        data = reading.open(files, progress)
        loaded = load(Reference.of(settings_only(settings)))
        tokenizing.say_unused(as_read_by(loaded, data).columns.kind)
        measured = survey(data, loaded, settings, progress)
    report = SetReport(measured.tally, measured.findings(max_length), max_length, left_out=measured.data.left_out)
    if as_json:
        print(json.dumps(report.to_dict()))
    else:
        draw(set_text(report, vars(tokenizing)))
    raise Exit(int(bool(failing(report.findings, fail_on))))
