"""The commands, and what happens around each."""

import errno
import io
import os
import sys
from importlib.metadata import version as installed_version
from typing import Annotated

import typer

from tokviz.cli.audit import audit
from tokviz.cli.check import check, scan
from tokviz.cli.comparing import compare, diff
from tokviz.cli.encode import encode
from tokviz.cli.explain import explain
from tokviz.cli.flags import as_typer_reads
from tokviz.cli.lengths import lengths
from tokviz.cli.serve import serve
from tokviz.errors import TokvizError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(serve)
app.command()(encode)
app.command()(audit)
app.command()(check)
app.command()(scan)
app.command()(diff)
app.command()(compare)
app.command()(explain)
app.command()(lengths)


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """See exactly what a model receives from a Hugging Face tokenizer. With no command, opens the app."""
    if version:
        print(f"tokviz {installed_version('tokviz-explorer')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        serve()


def main() -> None:
    # The findings say what the libraries would log.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            app(as_typer_reads(sys.argv[1:]), prog_name="tokviz")
        finally:
            sys.stdout.flush()
    except TokvizError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EPIPE):
            raise
        # Python would flush again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.ENOSPC:
            print("The output could not be written, because the device is full: free some space.", file=sys.stderr)
        sys.exit(2)
