"""`tokviz diff` and `tokviz compare`: tokenizers held against each other."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from tokviz.cli.data import Reading, data_files, with_flag_groups
from tokviz.cli.output import JsonFlag, PatternOption, console, draw, progress_bar
from tokviz.compare import diff as differing
from tokviz.compare.diff import load_compared
from tokviz.compare.rates import COLUMNS, MEANING, measure
from tokviz.jobs import Progress
from tokviz.wording import visible

if TYPE_CHECKING:
    from tokviz.dataset.readers.files import DataFile
    from tokviz.dataset.texts import Texts

FollowFile = Annotated[
    bool, Option("--follow-file", help="Tokenize exactly as tokenizer.json says, where there is one.")
]
_DATA = "A data file, folder or glob, or - for standard input."


@with_flag_groups
def diff(
    a: Annotated[str, Argument(help="A Hub name, name@revision, a folder, a file such as model.gguf, or gpt-4o.")],
    b: Annotated[str, Argument(help="Another.")],
    *,
    data: Annotated[str | None, Option(help=f"{_DATA} Its texts are compared too.")] = None,
    reading: Reading,
    pattern: PatternOption = None,
    follow_file: FollowFile = False,
    as_json: JsonFlag = False,
) -> None:
    """Say whether two tokenizers give the same ids. Exits with 0 if they do, and with 1 if they do not.

    \b
      tokviz diff ./my-fine-tune ./my-fine-tune.gguf --data train.jsonl
    """
    from tokviz.views.terminal.report import diff_text

    with data_files([data] if data else []) as files, progress_bar() as progress:
        opened = _open(files, reading, "", progress) if files else None
        texts = (text for chunk in opened.chunks(progress) for _, row in chunk for text in row) if opened else None
        result = differing.diff(load_compared(a, pattern, follow_file), load_compared(b, pattern, follow_file), texts)
    for note in opened.notes if opened else ():
        print(visible(note), file=sys.stderr)
    if as_json:
        print(json.dumps(result.to_dict()))
    else:
        draw(diff_text(result))
    raise Exit(int(bool(result.differences)))


@with_flag_groups
def compare(
    checkpoints: Annotated[list[str], Argument(help="Hub names, folders, files such as model.gguf, or gpt-4o.")],
    *,
    data: Annotated[str, Option(help=_DATA)],
    by: Annotated[str | None, Option(help='The column to group by; language if there is one, and "" for none.')] = None,
    reading: Reading,
    pattern: PatternOption = None,
    follow_file: FollowFile = False,
    as_json: JsonFlag = False,
) -> None:
    """Show what your texts cost in each tokenizer, and how much of them it loses.

    \b
      tokviz compare gpt-4o HuggingFaceTB/SmolLM2-135M-Instruct --data reviews.csv --by language
    """
    from rich import table
    from rich.text import Text

    with data_files([data]) as files, progress_bar() as progress:
        opened = _open(files, reading, by, progress)
        entrants = [(name, load_compared(name, pattern, follow_file)) for name in checkpoints]
        rates = measure(entrants, opened.chunks(progress), opened.by)
    engines = filter(None, (each.facts.engine for _, each in entrants))
    notes = [*opened.notes, *(engine.guess[0] for engine in engines if engine.guess)]
    if as_json:
        print(json.dumps({"by": opened.by, "rates": [each.to_dict() for each in rates], "notes": notes}))
        return
    # Names are long, so the table has numbers for them.
    for number, (name, checkpoint) in enumerate(entrants, 1):
        console().print(Text(visible(f"{number}  {name}, by {checkpoint.facts.library}")))
    figures = (table.Column(name, justify="right", overflow="fold") for name in COLUMNS)
    shown = table.Table(table.Column(overflow="fold", min_width=8), "", *figures, box=None, padding=(0, 1, 0, 0))
    for place, each in enumerate(rates):
        number = place % len(entrants)
        shown.add_row(Text("" if number else visible(each.group_name)), str(number + 1), *each.cells)
    console().print("", shown, "", Text(visible(" ".join([MEANING, *notes]))), sep="\n")


def _open(files: "list[DataFile]", reading: Reading, by: str | None, progress: Progress) -> "Texts":
    from tokviz.dataset.texts import Texts, grouping_column

    data = reading.open(files, progress)
    return Texts(data, grouping_column(data.census, by))
