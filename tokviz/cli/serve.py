"""`tokviz serve`: open the app."""

import os
import runpy
import sys
from pathlib import Path
from typing import Annotated

import typer

from tokviz.checkpoints.policy import ALLOW_VARIABLE, CHECKPOINT_VARIABLE, MODELS_VARIABLE, SHARED_VARIABLE
from tokviz.errors import TokvizError
from tokviz.wording import quote

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def serve(
    checkpoint: Annotated[str | None, typer.Option(help="The checkpoint to open with.")] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="The port; 8501 or the next free one.")] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback implies --shared.")
    ] = "localhost",
    shared: Annotated[bool, typer.Option("--shared", help="Keep visitors from your folders and Hub login.")] = False,
    allow: Annotated[
        list[str] | None, typer.Option(help="Open only this checkpoint; repeat for more. Implies --shared.")
    ] = None,
    allow_model: Annotated[
        list[str] | None, typer.Option(help="Let visitors run this model; repeat for more. Implies --shared.")
    ] = None,
    lessons: Annotated[Path | None, typer.Option(help="A folder of further lessons, as Markdown files.")] = None,
) -> None:
    """Open the app in the browser."""
    if checkpoint:
        os.environ[CHECKPOINT_VARIABLE] = checkpoint
    for variable, names in ((ALLOW_VARIABLE, allow), (MODELS_VARIABLE, allow_model)):
        if names:
            if not all(map(str.strip, names)):
                raise TokvizError("--allow or --allow-model has an empty name: give a Hub name or a folder.")
            os.environ[variable] = "\n".join(names)
    if shared or allow or allow_model or host not in _LOOPBACK:
        os.environ[SHARED_VARIABLE] = "1"
    if lessons:
        _offer_lessons(lessons)
    options = ["--server.address", host, *(["--server.port", str(port)] if port else [])]
    sys.argv = ["streamlit", "run", str(_app_file()), *options]
    runpy.run_module("streamlit", run_name="__main__")


def _offer_lessons(folder: Path) -> None:
    from tokviz.checkpoints import DEMOS
    from tokviz.checkpoints.policy import guest_policy
    from tokviz.lessons.catalog import LESSONS_VARIABLE, catalog, how_to_open

    if not folder.is_dir():
        raise TokvizError(f"There is no folder {quote(str(folder), 100)}: give the one that holds the .md files.")
    built_in = catalog().lessons
    os.environ[LESSONS_VARIABLE] = str(folder.resolve())
    offered = catalog()
    for fault in offered.faults:
        print(f"Lesson left out. {fault}", file=sys.stderr)
    for mistake in offered.mistakes:
        print(f"Mistake in a lesson. {mistake}", file=sys.stderr)
    added = [lesson for name, lesson in offered.lessons.items() if lesson != built_in.get(name)]
    names = {name for lesson in added for question in lesson.questions for name in question.checkpoints}
    for name in sorted(names - DEMOS.keys()) if os.environ.get(SHARED_VARIABLE) else ():
        if remedy := how_to_open(name, guest_policy()):
            print(f"A lesson uses {quote(name, 100)}, so it will run on a demo. {remedy}", file=sys.stderr)


def _app_file() -> Path:
    """A checkout's own app.py, or else the copy inside the wheel."""
    package = Path(__file__).parents[1]
    packed = package / "_app" / "app.py"
    return packed if packed.exists() else package.parent / "app.py"
