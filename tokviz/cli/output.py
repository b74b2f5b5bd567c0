"""Printing reports, and the exit status that they add up to."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from tokviz.case import Case
from tokviz.checkpoints import Policy
from tokviz.errors import TokvizError
from tokviz.findings import Finding
from tokviz.jobs import Progress
from tokviz.report import Report, load_and_report
from tokviz.wording import visible

if TYPE_CHECKING:
    from rich.console import Console, RenderableType


class FailOn(StrEnum):
    error = "error"
    warning = "warning"


Output = Literal["report", "json", "ids", "count", "python"]
PatternOption = Annotated[
    str | None, typer.Option(help="For a .tiktoken file: an encoding's name, or a regular expression.")
]
JsonFlag = Annotated[
    bool, typer.Option("--json", help="Print one JSON object for each case or checkpoint, one a line.")
]
FailOnOption = Annotated[FailOn, typer.Option(help="The least severity that makes the exit status 1.")]


def run_cases(cases: list[Case | TokvizError], form: Output, fail_on: FailOn) -> None:
    """Print each case's report and exit. Among several cases, one that cannot run does not stop the rest."""
    status = 0
    for case in cases:
        try:
            if isinstance(case, TokvizError):
                raise case
            report = load_and_report(case, Policy())
        except TokvizError as error:
            print(error, file=sys.stderr)
            if form == "json" and len(cases) > 1:
                print(json.dumps({"error": str(error)}))
            status = 2
            continue
        _print(report, form)
        faults = failing(report.findings, fail_on)
        if form not in ("report", "json"):
            for finding in faults:
                print(f"{finding.severity} {finding.code}: {visible(finding.message)}", file=sys.stderr)
        status = max(status, int(bool(faults)))
    raise typer.Exit(status)


def failing(findings: Iterable[Finding], fail_on: FailOn) -> list[Finding]:
    return [finding for finding in findings if finding.severity in ("error", fail_on)]


def console(stderr: bool = False) -> "Console":
    from rich.console import Console  # Here, since ids, counts and JSON are printed without it.

    # Under NO_COLOR, Rich would keep bold and dim.
    return Console(stderr=stderr, color_system=None if Console().no_color else "auto")


def draw(parts: Iterable["RenderableType"], stderr: bool = False) -> None:
    from rich.console import Group

    console(stderr).print(Group(*parts), crop=False, highlight=False)


def _print(report: Report, form: Output) -> None:
    if form == "report":
        from tokviz.views.terminal.report import report_text

        draw(report_text(report, console().width))
    elif form == "json":
        print(json.dumps(report.to_dict()))
    elif form == "python":
        print(report.python, end="")
    elif report.batch:
        for row in report.batch.rows:
            print(" ".join(map(str, row.input_ids)) if form == "ids" else sum(row.content))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    import rich.console
    import rich.progress

    with rich.progress.Progress(
        console=rich.console.Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("Loading", total=1)
        yield lambda step, fraction: bar.update(task, description=step, completed=fraction)
