"""The commands, and what happens around each."""

import errno
import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from tokviz.cli.flags import as_typer_reads
from tokviz.errors import TokvizError

# Each command is the function of its name, in this module of the package.
_MODULES = {
    "serve": "serve", "encode": "encode", "audit": "audit", "check": "check", "scan": "check", "diff": "comparing",
    "compare": "comparing", "explain": "explain", "lengths": "lengths", "run": "run",
}  # fmt: skip


def make_app(called: str | None = None) -> typer.Typer:
    """With all the commands, or with only the one that is called, which then waits for no other's imports."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(root)
    for name in [called] if called in _MODULES else _MODULES:
        # What follows the first word of a command to run is that command's own.
        settings = {"allow_interspersed_args": name != "run"}
        app.command(context_settings=settings)(getattr(import_module(f"tokviz.cli.{_MODULES[name]}"), name))
    return app


def root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """See exactly what a model receives from a Hugging Face tokenizer. With no command, opens the app."""
    if version:
        from importlib.metadata import version as installed_version

        print(f"tokviz {installed_version('tokviz-explorer')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from tokviz.cli.serve import serve

        serve()


def main() -> None:
    # The findings say what the libraries would log.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would give a file or a pipe its ANSI code page, in which a script does not run.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        try:
            arguments = sys.argv[1:] if sys.argv[1:2] == ["run"] else as_typer_reads(sys.argv[1:])
            make_app(arguments[0] if arguments else "serve")(arguments, prog_name="tokviz")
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
