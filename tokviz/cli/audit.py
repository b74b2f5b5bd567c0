"""`tokviz audit`: a batch that was made elsewhere, or a whole data set."""

import json
import re
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from tokviz.case import Case, limits, settings_only
from tokviz.case.inputs import leading_field
from tokviz.case.pasted import read_batch
from tokviz.checkpoints import Policy, Reference, load
from tokviz.cli.inputs import read_file
from tokviz.cli.output import (
    FailOn,
    FailOnOption,
    JsonFlag,
    PatternOption,
    ShapeOption,
    draw,
    failing,
    progress_bar,
    run_cases,
)
from tokviz.errors import TokvizError

_BATCH_OBJECT = re.compile(r"""\s*\{\s*["'](?:input_ids|attention_mask|labels)["']""")
_TEXT_VALUE = re.compile(r':\s*[\[{]*\s*"')


def audit(
    checkpoint: Annotated[str, Argument(help="The tokenizer that made the batch, or that the data is for.")],
    file: Annotated[Path, Argument(help="A batch as JSON or as Python printed it, or a data set; - reads a batch.")],
    task: Annotated[str | None, Option(help="What it is for: inspect, classify, generate or train.")] = None,
    revision: Annotated[str | None, Option(help="A branch, tag or commit on the Hub.")] = None,
    model: Annotated[str | None, Option(help="Another checkpoint whose config the findings use.")] = None,
    pattern: PatternOption = None,
    pad_fix: Annotated[str | None, Option(help="How it got its PAD: eos-as-pad, add-pad or register-pad.")] = None,
    pad_token: Annotated[str | None, Option(help="The token for add-pad or register-pad.")] = None,
    max_new_tokens: Annotated[int | None, Option(help="For generate: the room that the reply needs.")] = None,
    max_length: Annotated[int | None, Option(min=1, help="Where a data set or preference pairs will be cut.")] = None,
    chat_template: Annotated[Path | None, Option(help="A file with the template that the trainer uses.")] = None,
    shape: ShapeOption = None,
    column: Annotated[str | None, Option(help="The one column of a data set to check.")] = None,
    pair: Annotated[str | None, Option(help="With --column: the one with the second text of each pair.")] = None,
    completion: Annotated[str | None, Option(help="With --column: the one with the answers.")] = None,
    append_eos: Annotated[bool | None, Option(help="Whether the trainer ends each text of a data set in EOS.")] = None,
    label_rule: Annotated[str | None, Option(help="How it labels a data set: pad-id, mask or answer.")] = None,
    encoding: Annotated[str | None, Option(help="A data set's, such as utf-8; detected if not given.")] = None,
    as_json: JsonFlag = False,
    fail_on: FailOnOption = FailOn.error,
) -> None:
    """Say what is wrong with a batch from your own pipeline, or with every row of a data set.

    \b
      python print_one_batch.py | tokviz audit openai-community/gpt2 - --task train
      tokviz audit HuggingFaceTB/SmolLM2-135M-Instruct train.jsonl --max-length 1024 --fail-on warning
    """
    keys: dict[str, Any] = {"checkpoint": checkpoint, "revision": revision, "model": model, "task": task}
    keys |= {"pad_fix": pad_fix, "pad_token": pad_token, "max_new_tokens": max_new_tokens, "pattern": pattern}
    keys["chat_template"] = read_file(chat_template)[0] if chat_template else None
    reading = {
        "shape": shape and shape.lower(),
        "column": column,
        "pair": pair,
        "answer": completion,
        "encoding": encoding,
    }
    if not any(reading.values()) and (case := _one_batch(file, {**keys, "max_length": max_length})):
        run_cases([case], "json" if as_json else "report", fail_on)
    _audit_set(
        file, {**keys, "append_eos": append_eos, "label_rule": label_rule}, reading, max_length, as_json, fail_on
    )


def _one_batch(file: Path, keys: dict[str, Any]) -> Case | None:
    """None for a data set, which is any data file that does not read as one batch."""
    from tokviz.dataset.readers.files import FORMATS

    form = FORMATS.get(file.suffix.lower(), "packed" if file.suffix.lower() == ".gz" else "text")
    if file.is_dir() or (not file.exists() and "*" in str(file)):
        return None
    if form == "text" or not file.is_file():
        return Case.from_dict({**keys, "batch": read_batch(*read_file(file))})
    if form not in ("JSON", "JSONL", "CSV", "TSV") or _is_too_large(file, form):
        return None
    text = ""
    try:
        text, name = read_file(file)
        case = Case.from_dict({**keys, "batch": read_batch(text, name)})
    except TokvizError:
        # A batch that is one object has its fields as rows, and its fault is a batch's.
        if form == "JSON" and _BATCH_OBJECT.match(text) and text.count("[") <= limits.INPUTS:
            raise
        return None
    # Beside a text, labels are classes or tags, and no decoder's targets.
    return None if leading_field(case.batch or {}) == "labels" and _TEXT_VALUE.search(text) else case


def _is_too_large(file: Path, form: str) -> bool:
    with file.open("rb") as lines:
        has_many_rows = form != "JSON" and next(islice(lines, 2 * limits.INPUTS, None), None) is not None
    return has_many_rows or file.stat().st_size > limits.PRINTED_CHARACTERS


def _audit_set(
    file: Path, keys: dict[str, Any], reading: dict[str, Any], max_length: int | None, as_json: bool, fail_on: FailOn
) -> None:
    from tokviz.dataset.checking.report import SetReport
    from tokviz.dataset.lengths.survey import start_helpers_if_large, survey
    from tokviz.dataset.readers.data import open_data
    from tokviz.dataset.readers.folders import find_files
    from tokviz.dataset.readers.table import ReadOptions
    from tokviz.views.terminal.report import set_text

    case = settings_only(keys)
    data = open_data(find_files(str(file), Policy()), ReadOptions(**reading))
    start_helpers_if_large(data.files)
    settings = {key: getattr(case, key) or value for key, value in keys.items() if value is not None}
    with progress_bar() as progress:
        measured = survey(data, load(Reference.of(case)), settings, progress)
    report = SetReport(measured.tally, measured.findings(max_length), max_length, left_out=data.left_out)
    if as_json:
        print(json.dumps(report.to_dict()))
    else:
        draw(set_text(report, keys))
    raise Exit(int(bool(failing(report.findings, fail_on))))
