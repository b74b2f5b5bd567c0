"""`tokviz diff`: are these two the same tokenizer?"""

import json
import sys
from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Exit, Option

from tokviz.case.inputs import strings
from tokviz.checkpoints import Policy, Reference, load
from tokviz.cli.output import JsonFlag, console
from tokviz.compare import diff as comparing
from tokviz.errors import TokvizError
from tokviz.wording import count, visible


def diff(
    a: Annotated[str, Argument(help="A Hub name, name@revision, a folder or a demo.")],
    b: Annotated[str, Argument(help="Another.")],
    data: Annotated[str | None, Option(help="A data file, folder or glob whose texts are compared too.")] = None,
    column: Annotated[str | None, Option(help="The column of --data; suggested if not given.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Say whether two tokenizers give the same ids. Exits with 0 if they do, and with 1 if they do not.

    \b
      tokviz diff HuggingFaceTB/SmolLM2-135M-Instruct ./my-fine-tune --data train.jsonl
    """
    from tokviz.views.terminal.report import diff_text

    result = comparing.diff(load(Reference(a)), load(Reference(b)), _texts(data, column) if data else None)
    if as_json:
        print(json.dumps(result.to_dict()))
    else:
        for part in diff_text(result):
            console().print(part, crop=False, highlight=False)
    raise Exit(int(bool(result.differences)))


def _texts(path: str, column: str | None) -> Iterator[str]:
    from tokviz.dataset.lengths.survey import open_data
    from tokviz.dataset.readers.files import find_files
    from tokviz.dataset.readers.rows import Skipped
    from tokviz.dataset.readers.table import ReadOptions

    data, skipped = open_data(find_files(path, Policy()), ReadOptions(column)), Skipped()
    if data.columns.kind == "ids":
        raise TokvizError("The data holds ids, which belong to one tokenizer: give a file of texts.")
    for row in (row for chunk in data.chunks(skipped, lambda *_: None) for row in chunk):
        for given in row.inputs:
            contents = [each.get("content") for each in given["messages"]] if data.columns.kind == "chats" else given
            yield from [" ".join(given["tokens"])] if data.columns.kind == "words" else strings(contents)
    if skipped.total:
        row, reason = skipped.first[0]
        place = f"{row.table.unit} {row.line:,}"
        print(visible(f"{count(skipped.total, 'row')} could not be compared: {place} {reason}."), file=sys.stderr)
