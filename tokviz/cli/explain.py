"""`tokviz explain`: why a text splits as it does."""

import json
from typing import Annotated

from typer import Argument, Option

from tokviz.case import Case
from tokviz.checkpoints import Reference, load
from tokviz.cli.inputs import read_texts
from tokviz.cli.output import JsonFlag, PatternOption, console
from tokviz.encoding import encode
from tokviz.explain import explain as explain_text


def explain(
    checkpoint: Annotated[str, Argument(help="A Hub name, a path or gpt-4o.")],
    text: Annotated[str, Argument(help="- reads it from stdin.")],
    revision: Annotated[str | None, Option(help="A branch, tag or commit on the Hub.")] = None,
    follow_file: Annotated[bool | None, Option(help="Tokenize exactly as tokenizer.json says.")] = None,
    pattern: PatternOption = None,
    added_tokens: Annotated[list[str] | None, Option("--added-token", help="A token to add; may repeat.")] = None,
    split_special_tokens: Annotated[bool | None, Option(help="Keep typed special tokens as text.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show a text at each stage of the tokenizer, and the model's steps for each word.

    \b
      tokviz explain openai-community/gpt2 "unbelievably"
    """
    from tokviz.views.terminal.why import why_text

    (text,) = read_texts([text])
    keys = {"revision": revision, "follow_file": follow_file, "added_tokens": added_tokens or None}
    case = Case.from_dict({"checkpoint": checkpoint, "texts": [text], "pattern": pattern, **keys})
    told = explain_text(text, load(Reference.of(case)), split_special_tokens)
    if as_json:
        print(json.dumps(told.to_dict()))
    else:
        console().print(*why_text(told, encode(case, told.checkpoint)), sep="\n", highlight=False)
