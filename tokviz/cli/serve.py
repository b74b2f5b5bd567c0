"""`tokviz serve`: open the app."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from tokviz.checkpoints.reference import SHARED_VARIABLE
from tokviz.errors import TokvizError
from tokviz.examples import CHECKPOINT_VARIABLE
from tokviz.wording import quote

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def serve(
    checkpoint: Annotated[str | None, typer.Option(help="The checkpoint to open with.")] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="The port; 8501 or the next free one.")] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback implies --shared.")
    ] = "localhost",
    shared: Annotated[bool, typer.Option("--shared", help="Keep visitors from your folders and Hub login.")] = False,
    lessons: Annotated[Path | None, typer.Option(help="A folder of further lessons, as Markdown files.")] = None,
) -> None:
    """Open the app in the browser."""
    from streamlit.web import cli

    if checkpoint:
        os.environ[CHECKPOINT_VARIABLE] = checkpoint
    if lessons:
        _offer_lessons(lessons)
    if shared or host not in _LOOPBACK:
        os.environ[SHARED_VARIABLE] = "1"
    options = ["--server.address", host, *(["--server.port", str(port)] if port else [])]
    cli.main(["run", str(_app_file()), *options], prog_name="tokviz")


def _offer_lessons(folder: Path) -> None:
    from tokviz.lessons.catalog import LESSONS_VARIABLE, catalog

    if not folder.is_dir():
        raise TokvizError(f"There is no folder {quote(str(folder), 100)}: give the one that holds the .md files.")
    os.environ[LESSONS_VARIABLE] = str(folder.resolve())
    for fault in catalog().faults:
        print(f"Lesson left out. {fault}", file=sys.stderr)


def _app_file() -> Path:
    """A checkout's own app.py, or else the copy inside the wheel."""
    package = Path(__file__).parents[1]
    packed = package / "_app" / "app.py"
    return packed if packed.exists() else package.parent / "app.py"
