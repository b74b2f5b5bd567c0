"""The `tokviz` command."""

import io
import os
import sys
from importlib.metadata import version as installed_version
from typing import Annotated

import typer

from tokviz.cli.audit import audit
from tokviz.cli.check import check, scan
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
        app(as_typer_reads(sys.argv[1:]), prog_name="tokviz")
    except TokvizError as error:
        print(error, file=sys.stderr)
        sys.exit(2)


def command() -> None:
    """`main` in a process of its own. transformers takes seconds to import torch, which only the app can use."""
    if sys.argv[1:2] not in ([], ["serve"]):
        sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
    main()
