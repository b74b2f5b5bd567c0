"""`tokviz check` and `tokviz scan`: checkpoints themselves."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tokviz.checkpoints import Policy, Reference
from tokviz.checks.inspection import Inspection, load_and_inspect
from tokviz.checks.scan import find_checkpoints, inspect_each
from tokviz.cli.output import FailOn, FailOnOption, JsonFlag, PatternOption, console, draw, failing
from tokviz.errors import TokvizError
from tokviz.wording import visible


def check(
    checkpoints: Annotated[list[str], Argument(help="Hub names, folders or files.")],
    model: Annotated[str | None, Option(help="The model's checkpoint, to hold each tokenizer against.")] = None,
    revision: Annotated[str | None, Option(help="A branch, tag or commit on the Hub.")] = None,
    pattern: PatternOption = None,
    as_json: JsonFlag = False,
    fail_on: FailOnOption = FailOn.error,
) -> None:
    """Check that tokenizers load as their files say, and fit their models.

    \b
      tokviz check ./my-model --fail-on warning
    """
    from tokviz.views.terminal.report import inspection_text

    status = 0
    for name in checkpoints:
        try:
            inspection = load_and_inspect(Reference(name, revision, model, pattern=pattern), Policy())
        except TokvizError as error:
            print(error, file=sys.stderr)
            if as_json and len(checkpoints) > 1:
                _print_json(name, error)
            status = 2
            continue
        if as_json:
            _print_json(name, inspection)
        else:
            draw(inspection_text(inspection))
        status = max(status, bool(failing(inspection.findings, fail_on)))
    raise typer.Exit(int(status))


def scan(
    folder: Annotated[Path, Argument(help="A folder of checkpoints, or the Hub's cache.")],
    as_json: JsonFlag = False,
    fail_on: FailOnOption = FailOn.error,
) -> None:
    """Check every checkpoint under a folder."""
    from rich.console import Console
    from rich.progress import track
    from rich.table import Column, Table
    from rich.text import Text

    from tokviz.views.payloads.inspection import scan_line

    folders = find_checkpoints(str(folder), Policy())
    table = Table(*(Column(name, overflow="fold") for name in ("checkpoint", "class", "digits", "findings")), box=None)
    outcomes = inspect_each(folders, Policy())
    status = 0
    for path in track(
        folders, "Checking", console=Console(stderr=True), transient=True, disable=as_json or not sys.stderr.isatty()
    ):
        outcome = next(outcomes)
        status = max(status, 2 if isinstance(outcome, TokvizError) else bool(failing(outcome.findings, fail_on)))
        if as_json:
            _print_json(str(path), outcome)
        line = scan_line(str(path.relative_to(folder.expanduser())), outcome)
        cells = (Text(visible(cell)) for cell in (line["name"], *line["cells"]))
        table.add_row(*cells, style="bold" if line["bad"] else None)
        del outcome
    if not as_json:
        console().print(table)
    raise typer.Exit(int(status))


def _print_json(name: str, outcome: Inspection | TokvizError) -> None:
    line = {"checkpoint": name, "error": str(outcome)} if isinstance(outcome, TokvizError) else outcome.to_dict()
    print(json.dumps(line), flush=True)
