"""`tokviz run`: what the models of any program really got."""

import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from tokviz.errors import TokvizError
from tokviz.process_settings import GIVEN_ENVIRONMENT
from tokviz.wording import quote

if TYPE_CHECKING:
    from tokviz.runs.recording import Recording

_SEVERITIES = ("error", "warning", "note")


def run(
    command: Annotated[list[str], Argument(metavar="-- COMMAND...", help="Any command that starts Python.")],
    batches: Annotated[int, Option(min=1, help="How many calls of each kind to record for each model.")] = 50,
    stop: Annotated[bool, Option("--stop", help="End the command, as a success, once one kind has that many.")] = False,
    report: Annotated[Path | None, Option(help="Write the findings to this file as JSON.")] = None,
    save: Annotated[Path | None, Option(help="Keep the recording, for tokviz audit FILE or an upload.")] = None,
    opens: Annotated[bool, Option("--open", help="Show the batches in the explorer, the worst first.")] = False,
    fail_on: Annotated[
        str | None, Option(metavar="SEVERITY", help="Exit with 1 for such a finding: error, warning or note.")
    ] = None,
) -> None:
    """Run a program as it is, and say what its models were given and what is wrong with that.

    \b
      tokviz run -- python train.py --lr 2e-5
      tokviz run --batches 5 --stop --open -- accelerate launch train.py
    """
    from tokviz.runs.launching import record

    if fail_on and (fail_on := fail_on.lower()) not in _SEVERITIES:
        raise TokvizError(f"There is no severity {quote(fail_on)}: give error, warning or note.")
    for file in filter(None, (report, save)):
        if file.is_dir() or not os.access(file if file.exists() else file.parent, os.W_OK):
            raise TokvizError(f"{quote(str(file), 100)} cannot be written: give a file in a folder that exists.")
    recording, status = record(command, GIVEN_ENVIRONMENT, batches, stop)
    try:
        severities = _judge(recording, report, save, opens)
    except (TokvizError, OSError) as error:
        print(error, file=sys.stderr)
        status = status or 2
    else:
        status = status or int(bool(fail_on and severities & set(_SEVERITIES[: _SEVERITIES.index(fail_on) + 1])))
    if status < 0:
        _die_of(-status)
    raise Exit(status if status >= 0 else 128 - status)


def _judge(recording: "Recording", report: Path | None, save: Path | None, opens: bool) -> set[str]:
    """It gives the severities that were found. The imports come after the run, which then starts without them."""
    from tokviz.cli.output import draw
    from tokviz.opening import show_until_stopped
    from tokviz.runs.report import RunReport
    from tokviz.views.terminal.report import run_text

    try:
        judged = RunReport.of(recording, may_load=True)
    finally:
        if save:
            recording.save(save)
    if report:
        report.write_text(json.dumps(judged.to_dict()) + "\n", encoding="utf-8")
    draw(run_text(judged), stderr=True)
    if opens:
        show_until_stopped(judged)
    return {finding.severity for finding in judged.findings}


def _die_of(number: int) -> None:
    """As the command did, since a shell or a scheduler acts on that."""
    import atexit
    import resource

    atexit._run_exitfuncs()
    sys.stderr.flush()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):  # SIGKILL takes no handler.
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
