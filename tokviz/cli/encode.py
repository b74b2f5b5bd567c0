"""`tokviz encode`: a case from flags or from a file."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from tokviz.case import Case, settings_only
from tokviz.case.files import read_cases
from tokviz.case.pasted import read_chats, read_value
from tokviz.case.printed import read_items
from tokviz.checkpoints import Reference, load
from tokviz.checkpoints.reference import LOADING_KEYS
from tokviz.cli.inputs import read_bytes, read_file, read_texts
from tokviz.cli.output import FailOn, FailOnOption, JsonFlag, Output, PatternOption, run_cases
from tokviz.errors import TokvizError


def encode(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(metavar="CHECKPOINT", help="A Hub name, a path or gpt-4o.")] = None,
    given: Annotated[list[str] | None, typer.Argument(metavar="TEXT...", help="- reads a text from stdin.")] = None,
    case: Annotated[Path | None, Option(help="A .json case, or a .jsonl with a case a line.")] = None,
    revision: Annotated[str | None, Option(help="A branch, tag or commit on the Hub.")] = None,
    model: Annotated[str | None, Option(help="Another checkpoint whose config the findings use.")] = None,
    follow_file: Annotated[bool | None, Option(help="Tokenize exactly as tokenizer.json says.")] = None,
    pattern: PatternOption = None,
    pairs: Annotated[list[str] | None, Option("--pair", help="The second text; once for each text.")] = None,
    completions: Annotated[list[str] | None, Option("--completion", help="The answer; once for each text.")] = None,
    answers: Annotated[list[str] | None, Option("--answer", help="The answer in each pair's second text.")] = None,
    spans: Annotated[list[str] | None, Option("--answer-span", help="The same as characters, START:END.")] = None,
    targets: Annotated[list[str] | None, Option("--target", help="For an encoder-decoder; once for each text.")] = None,
    max_target_length: Annotated[int | None, Option(help="The length that targets are cut to.")] = None,
    tag_lines: Annotated[
        list[str] | None, Option("--tags", help="With --words: a text's tags, spaces between.")
    ] = None,
    split: Annotated[bool, Option("--words", help="Split each text at whitespace, and pass it as words.")] = False,
    add_prefix_space: Annotated[bool | None, Option(help="Load the tokenizer to put a space before each word.")] = None,
    chat: Annotated[Path | None, Option(help="A file of chats as JSON, in place of texts; - reads stdin.")] = None,
    add_generation_prompt: Annotated[bool | None, Option(help="Open the assistant's turn.")] = None,
    template_file: Annotated[Path | None, Option("--chat-template", help="A file with a Jinja template.")] = None,
    tools_file: Annotated[Path | None, Option("--tools", help="A file with a JSON list of tools.")] = None,
    variables: Annotated[str | None, Option("--chat-template-kwargs", help="Template variables, as JSON.")] = None,
    costs: Annotated[str | None, Option("--processor-kwargs", help="Settings for pictures, as JSON.")] = None,
    padding: Annotated[str | None, Option(help="true, false, longest or max_length.")] = None,
    padding_side: Annotated[str | None, Option(help="left or right.")] = None,
    truncation: Annotated[str | None, Option(help="true, false, longest_first, only_first or only_second.")] = None,
    truncation_side: Annotated[str | None, Option(help="left or right.")] = None,
    max_length: Annotated[int | None, Option(help="The row length, special tokens included.")] = None,
    pad_to_multiple_of: Annotated[int | None, Option(help="Round the padded width up to a multiple.")] = None,
    return_overflowing_tokens: Annotated[bool | None, Option(help="Keep what is cut, as further rows.")] = None,
    stride: Annotated[int | None, Option(help="How many tokens each window repeats.")] = None,
    add_special_tokens: Annotated[bool | None, Option(help="Add the tokens that frame a text.")] = None,
    split_special_tokens: Annotated[bool | None, Option(help="Keep typed special tokens as text.")] = None,
    return_token_type_ids: Annotated[bool | None, Option(help="Return token_type_ids.")] = None,
    return_attention_mask: Annotated[bool | None, Option(help="Return attention_mask.")] = None,
    return_tensors: Annotated[str | None, Option(help="pt or np.")] = None,
    pad_fix: Annotated[str | None, Option(help="eos-as-pad, add-pad or register-pad.")] = None,
    pad_token: Annotated[str | None, Option(help="The token for add-pad or register-pad.")] = None,
    added_tokens: Annotated[list[str] | None, Option("--added-token", help="A token to add; may repeat.")] = None,
    task: Annotated[str | None, Option(help="What the batch is for: inspect, classify, generate or train.")] = None,
    label_rule: Annotated[str | None, Option(help="For train: pad-id, mask or answer.")] = None,
    append_eos: Annotated[bool | None, Option(help="End each text in EOS.")] = None,
    max_new_tokens: Annotated[int | None, Option(help="For generate: the room that the reply needs.")] = None,
    json: JsonFlag = False,
    ids: Annotated[bool, Option("--ids", help="Print only the ids, a row a line.")] = False,
    count: Annotated[bool, Option("--count", help="Print only each row's token count, without padding.")] = False,
    python: Annotated[bool, Option("--python", help="Print only the script that rebuilds the batch.")] = False,
    fail_on: FailOnOption = FailOn.error,
) -> None:
    """Show what the model receives for some texts, and what is wrong with it.

    \b
      tokviz encode google-bert/bert-base-uncased "Hi" "A longer text" --padding longest
      tokviz encode openai-community/gpt2 - --count < story.txt
      tokviz encode HuggingFaceTB/SmolLM2-135M-Instruct --chat chat.json --task train
      tokviz encode --case case.json --json
    """
    asked: dict[Output, bool] = {"json": json, "ids": ids, "count": count, "python": python}
    forms = [form for form, on in asked.items() if on]
    if len(forms) > 1:
        raise TokvizError(f"--{forms[0]} and --{forms[1]} each take the whole output: give one of them.")
    settings = {key: value for key, value in context.params.items() if key in Case.model_fields}
    settings = {key: value for key, value in settings.items() if value not in (None, (), [])}
    if answers and spans:
        raise TokvizError("--answer and --answer-span each give all the answers: use one of them.")
    if answers or spans:
        settings["answer_spans"] = answers or [re.split(r"[:,-]", span.strip("[] ")) for span in spans or ()]
    if tag_lines:
        settings["tags"] = [read_items(line, "--tags", ",") for line in tag_lines]
    if template_file:
        settings["chat_template"] = read_file(template_file)[0]
    if tools_file:
        settings["tools"] = read_value(*read_file(tools_file))
    if variables:
        settings["chat_template_kwargs"] = read_value(variables, "--chat-template-kwargs")
    if costs:
        settings["processor_kwargs"] = read_value(costs, "--processor-kwargs")
    if case and (name or chat):
        raise TokvizError("--case brings its own checkpoint and texts: give either, not both.")
    if case:
        cases = [_with(each, settings) for each in read_cases(read_bytes(case), case.name)]
    elif name:
        keys = {"checkpoint": name, **settings}
        inputs = {"texts": given or None, **_chats(chat, keys)} if chat else _texts(given or [], split)
        cases = [Case.from_dict(inputs | keys)]
    else:
        raise TokvizError('Give a checkpoint and a text, as in `tokviz encode demo:bpe "Hello"`, or --case FILE.')
    run_cases(cases, forms[0] if forms else "report", fail_on)


def _with(case: Case | TokvizError, settings: dict[str, Any]) -> Case | TokvizError:
    """Flags override a file's keys."""
    try:
        return case.apply(settings) if settings and isinstance(case, Case) else case
    except TokvizError as error:
        return error


def _chats(file: Path, keys: dict[str, Any]) -> dict[str, Any]:
    def takes_pictures() -> bool:
        loading = {key: keys[key] for key in LOADING_KEYS if key in keys}
        if not (takes := load(Reference.of(settings_only(loading))).takes_pictures):
            print("The pictures beside the messages are left out, as this checkpoint takes none.", file=sys.stderr)
        return takes

    return read_chats(*read_file(file), file.parent, takes_pictures)


def _texts(given: list[str], split: bool) -> dict[str, Any]:
    return (
        {"words": [list(map(str, read_items(text, "the words"))) for text in read_texts(given)]}
        if split
        else {"texts": read_texts(given)}
    )
