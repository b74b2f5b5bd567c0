"""`tokviz audit`: a batch that was made elsewhere."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tokviz.case import Case
from tokviz.case.pasted import read_batch
from tokviz.cli.inputs import read_file
from tokviz.cli.output import FailOn, FailOnOption, JsonFlag, run_cases


def audit(
    checkpoint: Annotated[str, Argument(help="The tokenizer that made the batch.")],
    file: Annotated[Path, Argument(help="The batch as JSON or as Python printed it; - reads stdin.")],
    task: Annotated[str | None, Option(help="What the batch is for: inspect, classify, generate or train.")] = None,
    revision: Annotated[str | None, Option(help="A branch, tag or commit on the Hub.")] = None,
    model: Annotated[str | None, Option(help="Another checkpoint whose config the findings use.")] = None,
    pad_fix: Annotated[str | None, Option(help="How it got its PAD: eos-as-pad, add-pad or register-pad.")] = None,
    pad_token: Annotated[str | None, Option(help="The token for add-pad or register-pad.")] = None,
    max_new_tokens: Annotated[int | None, Option(help="For generate: the room that the reply needs.")] = None,
    max_length: Annotated[int | None, Option(help="For preference pairs: the length that they will be cut to.")] = None,
    chat_template: Annotated[Path | None, Option(help="A file with the template that made the batch.")] = None,
    json: JsonFlag = False,
    fail_on: FailOnOption = FailOn.error,
) -> None:
    """Decode a batch from your own pipeline, and say what is wrong with it.

    \b
      python print_one_batch.py | tokviz audit openai-community/gpt2 - --task train
    """
    keys = {"task": task, "revision": revision, "model": model, "pad_fix": pad_fix, "pad_token": pad_token}
    batch = read_batch(*read_file(file))
    keys["chat_template"] = read_file(chat_template)[0] if chat_template else None
    lengths = {"max_new_tokens": max_new_tokens, "max_length": max_length}
    case = Case.from_dict({"checkpoint": checkpoint, "batch": batch, **lengths, **keys})
    run_cases([case], "json" if json else "report", fail_on)
