"""The Python that tokenizes a data set as it was measured."""

import inspect
import re
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tokviz.case import Case, placeholders
from tokviz.case.pictures import MEDIA_COLUMNS
from tokviz.dataset import converters
from tokviz.dataset.lengths import script_pictures
from tokviz.dataset.lengths.costs import Costs
from tokviz.dataset.lengths.survey import Survey
from tokviz.dataset.readers.columns import folded
from tokviz.findings.settings.padding import first_pad_line
from tokviz.snippets.literals import call, literal
from tokviz.snippets.tokenizer_lines import change_lines, from_pretrained, import_line, load_lines

_TWO_ROWS = "# Each pair gives two rows: the chosen side, and then the rejected one."


def settings_script(survey: Survey, costs: Costs, case: Case) -> str:
    """A script that leaves `tokenize`, for `Dataset.map`, and `collator`. `case` says how the tokenizer is loaded."""
    checkpoint, columns = survey.tally.checkpoint, survey.data.columns
    if not survey.can_recommend:
        return "# There is no script, as the rows have parts that tokviz could not count.\n"
    if checkpoint.processor and columns.kind == "chats":
        return _processor_script(survey, costs, case)
    is_pairs = columns.shape == "preference" or "chosen_ids" in columns.by_key or "chosen_input_ids" in columns.by_key
    has_labels = columns.kind == "ids" and "labels" in columns.by_key and survey.tally.labelled
    collator = "DataCollatorForSeq2Seq" if has_labels else "DataCollatorWithPadding"
    body = _BODIES[columns.kind](survey, costs.max_length)
    helpers, side = _sources(body), survey.tally.checker.case.truncation_side
    lines = [
        *_imports(helpers),
        import_line(case, checkpoint, collator),
        "",
        *load_lines(checkpoint),
        *change_lines(case, checkpoint),
        *([f"tokenizer.truncation_side = {literal(side)}"] if side else []),
    ]
    if checkpoint.facts.pad is None:
        lines += [
            "# This tokenizer has no PAD. Before training, compare the ways to give it one.",
            first_pad_line(checkpoint),
        ]
    multiple = {"pad_to_multiple_of": costs.multiple} if costs.multiple else {}
    lines += [
        *(f"\n{helper}" for helper in helpers),
        "",
        "# For dataset.map(tokenize, batched=True, remove_columns=dataset.column_names).",
        *([_TWO_ROWS] if is_pairs else []),
        "def tokenize(rows):",
        *(f"    {line}" for line in "\n".join(body).split("\n")),
        "",
        "# Pads each batch to its longest row.",
        call(f"collator = {collator}", "tokenizer", **multiple),
    ]
    return "\n".join(lines) + "\n"


def _processor_script(survey: Survey, costs: Costs, case: Case) -> str:
    """Pixels are too large to store, so here the collator gets the rows as they are, and calls `tokenize` itself."""
    checkpoint, checker, columns = survey.tally.checkpoint, survey.tally.checker, survey.data.columns
    media = {key: kind for key, kind in MEDIA_COLUMNS.items() if key in columns.by_key and kind == "image"}
    pictures = " + ".join(f"picture_parts(example[{literal(key)}])" for key in media) or "[]"
    is_placed = not columns.by_key.keys().isdisjoint(MEDIA_COLUMNS)
    placing = f'each | {{"messages": with_media(each["messages"], {{"image": {pictures}}})}}' if is_placed else "each"
    settings = checker.case.processor_kwargs or {}
    body = [
        *_examples(survey, placing),
        'images = [[opened(part, FOLDER) for part in picture_parts_in(each["messages"])] for each in inputs]',
        *_rendered(survey, "processor"),
        "if tokenizer.bos_token and texts[0].startswith(tokenizer.bos_token):",
        '    options["add_special_tokens"] = False',
        call(
            "return processor",
            "text=texts",
            "images=images if any(images) else None",
            "**options",
            **settings,
            truncation=True,
            max_length=costs.max_length,
        ),
    ]
    helpers, side, folder = _sources(body), checker.case.truncation_side, survey.data.table.file.folder
    multiple = {"pad_to_multiple_of": costs.multiple} if costs.multiple else {}
    changes = change_lines(case, checkpoint)
    is_saved = checkpoint.origin.kind in ("upload", "object")
    lines = [
        *_imports(helpers),
        f"from transformers import {'AddedToken, ' if 'AddedToken(' in ''.join(changes) else ''}AutoProcessor",
        "",
        *(["# First put the processor's files in this folder."] if is_saved else []),
        from_pretrained("processor = AutoProcessor", checkpoint.origin),
        "tokenizer = processor.tokenizer",
        *changes,
        *([f"tokenizer.truncation_side = {literal(side)}"] if side else []),
        *([first_pad_line(checkpoint)] if checkpoint.facts.pad is None else []),
        "# Where the paths of pictures start.",
        f"FOLDER = {literal(str(folder.absolute()) if isinstance(folder, Path) else '.')}",
        *(f"\n{helper}" for helper in helpers),
        "",
        *([_TWO_ROWS] if columns.shape == "preference" else []),
        "def tokenize(rows, **options):",
        textwrap.indent("\n".join(body), "    "),
        "",
        "# It takes the rows as they are: set remove_unused_columns=False. Each batch is padded to its longest row.",
        "def collator(examples):",
        "    names = {name for example in examples for name in example}",
        "    rows = {name: [example.get(name) for example in examples] for name in names}",
        textwrap.indent(call("return tokenize", "rows", padding=True, **multiple, return_tensors="pt"), "    "),
    ]
    return "\n".join(lines) + "\n"


def _column(survey: Survey, name: str) -> str:
    """A column such as "translation.de" lies inside another, unless the format has no nesting."""
    outer, _, inner = name.partition(".")
    if not inner or survey.data.table.header_line is not None:
        return f"rows[{literal(name)}]"
    nested = f"[(each or {{}}).get({literal(inner)}) for each in rows[{literal(outer)}]]"
    return f"(rows[{literal(name)}] if {literal(name)} in rows else {nested})"


def _tokenized(*given: str, max_length: int, **options: Any) -> str:
    return call("return tokenizer", *given, **options, truncation=True, max_length=max_length)


def _plain(survey: Survey, max_length: int) -> list[str]:
    names, checker = survey.data.columns.names, survey.tally.checker
    lines, given = [], [_column(survey, name) for name in names]
    if survey.data.table.nested_in:
        lines = [
            "examples = [dict(zip(rows, values)) for values in zip(*rows.values())]",
            "asked = [each for example in examples for each in questions(example)]",
        ]
        given = [f"[each[{literal(name)}] for each in asked]" for name in names]
    if not (checker.case.append_eos or "bos" in survey.tally.changes):
        return [*lines, _tokenized(*given, max_length=max_length)]
    return [*lines, f"texts = {given[-1]}", *_ended(survey, max_length, bool(checker.case.append_eos), *given[:-1])]


def _ended(survey: Survey, max_length: int, with_eos: bool, *firsts: str) -> list[str]:
    """The lines that tokenize `texts`, after `firsts` if they are the second halves of pairs."""
    ended, adds_eos = (
        "text.removesuffix(tokenizer.eos_token) + tokenizer.eos_token",
        survey.tally.checkpoint.facts.adds_eos,
    )
    lines = [f"texts = [{ended} for text in texts]"] if with_eos and not adds_eos else []
    options = _reading_specials(survey) if with_eos else {}
    if "bos" not in survey.tally.changes:
        return [*lines, _tokenized(*firsts, "texts", max_length=max_length, **options)]
    if with_eos and adds_eos:
        lines.append(f"texts = [{ended} if text.startswith(tokenizer.bos_token) else text for text in texts]")
    specials = "add_special_tokens=not text.startswith(tokenizer.bos_token)"
    return [
        *lines,
        "# As in TRL, a text that starts with BOS gets no second one.",
        "def encode(text):",
        textwrap.indent(_tokenized("text", specials, max_length=max_length, **options), "    "),
        "encoded = [encode(text) for text in texts]",
        "return {name: [each[name] for each in encoded] for name in encoded[0]}",
    ]


def _examples(survey: Survey, made: str = "each") -> list[str]:
    columns = survey.data.columns
    assert columns.convert
    return [
        "columns = {",
        *(f"    {literal(key)}: {_column(survey, name)}," for key, name in columns.by_key.items()),
        "}",
        "examples = [dict(zip(columns, values)) for values in zip(*columns.values())]",
        f"inputs = [{made} for example in examples for each in {columns.convert.__name__}(example)]",
    ]


def _chats(survey: Survey, max_length: int) -> list[str]:
    return [
        *_examples(survey),
        *_rendered(survey, "tokenizer"),
        _tokenized("texts", max_length=max_length, add_special_tokens=False, **_reading_specials(survey)),
    ]


def _rendered(survey: Survey, renderer: str) -> list[str]:
    case, columns = survey.tally.checker.case, survey.data.columns
    messages = 'with_plain_contents(each["messages"])' if "parts" in survey.tally.changes else 'each["messages"]'
    variables = [literal(case.chat_template_kwargs)] if case.chat_template_kwargs else []
    variables += ['each["variables"]'] if "chat_template_kwargs" in columns.by_key else []
    given = [
        messages,
        'tools=each["tools"]',
        *([f"chat_template={literal(case.chat_template)}"] if case.chat_template is not None else []),
        *(["add_generation_prompt=True"] if columns.are_prompts else []),
        "tokenize=False",
        *([f"**{' | '.join(variables)}"] if variables else []),
    ]
    ended = "[text if text.rstrip().endswith(tokenizer.eos_token) else text + tokenizer.eos_token for text in texts]"
    return [
        "texts = [",
        f"    {renderer}.apply_chat_template({', '.join(given)})",
        "    for each in inputs",
        "]",
        *([f"texts = {ended}"] if case.append_eos else []),
    ]


def _completions(survey: Survey, max_length: int) -> list[str]:
    checker = survey.tally.checker
    return [
        *_examples(survey),
        'texts = [each["prompt"] + each["completion"] for each in inputs]',
        *_ended(survey, max_length, checker.appends_eos and checker.case.append_eos is not False),
    ]


def _reading_specials(survey: Survey) -> dict[str, bool]:
    engine = survey.tally.checkpoint.facts.engine
    return {"split_special_tokens": False} if engine and not engine.reads_specials else {}


def _words(survey: Survey, max_length: int) -> list[str]:
    words = f"[parsed(each) for each in {_column(survey, survey.data.columns.names[0])}]"
    if survey.tally.checker.case.append_eos and not survey.tally.checkpoint.facts.adds_eos:
        is_ended = '"".join(row[-1:]).endswith(tokenizer.eos_token)'
        words = f"[row if {is_ended} else [*row, tokenizer.eos_token] for row in {words}]"
    return [_tokenized(words, max_length=max_length, is_split_into_words=True)]


def _ids(survey: Survey, max_length: int) -> list[str]:
    names = survey.data.columns.names
    part = f"[-{max_length}:]" if survey.tally.checker.cuts_left else f"[:{max_length}]"
    if folded(names[0]) == "inputids":
        per_token = ["input_ids", "attention_mask", *(["labels"] if survey.tally.labelled else [])]
        kept = {key: name for key in per_token for name in names if folded(name) == folded(key)}
        cut = (
            f"    {literal(key)}: [parsed(each){part} for each in {_column(survey, name)}],"
            for key, name in kept.items()
        )
        return ["return {", *cut, "}"]
    prompt, completion, chosen, rejected = (
        next((_column(survey, name) for name in names if re.fullmatch(rf"{side}(input)?ids", folded(name))), None)
        for side in ("prompt", "completion", "chosen", "rejected")
    )
    if completion and not chosen:
        rows = f"zip({prompt or f'[[]] * len({completion})'}, {completion})"
        return [f'return {{"input_ids": [(parsed(one) + parsed(other)){part} for one, other in {rows}]}}']
    return [
        f"pairs = zip({prompt or f'[[]] * len({chosen})'}, {chosen}, {rejected})",
        "joined = [parsed(prompt) + parsed(side) for prompt, *sides in pairs for side in sides]",
        f'return {{"input_ids": [ids{part} for ids in joined]}}',
    ]


_BODIES: dict[str, Callable[[Survey, int], list[str]]] = {
    "texts": _plain,
    "pairs": _plain,
    "chats": _chats,
    "completions": _completions,
    "words": _words,
    "ids": _ids,
}


def _sources(lines: list[str]) -> list[str]:
    """The converters that the lines call, and those that they call in turn."""
    named = {**vars(converters), **vars(placeholders), **vars(script_pictures)}
    known = {name: inspect.getsource(each) for name, each in named.items() if inspect.isfunction(each)}
    needed, code = [], "\n".join(lines)
    for name in reversed(known):  # Each calls only those above it.
        if re.search(rf"(?<![\w\"']){name}[(,]", code):
            needed.append(known[name].rstrip())
            code += known[name]
    return needed[::-1]


def _imports(helpers: list[str]) -> list[str]:
    modules = [f"import {name}" for name in ("ast", "io", "json", "re") if re.search(rf"\b{name}\.", "".join(helpers))]
    modules += ["from pathlib import Path"] if "Path(" in "".join(helpers) else []
    return [*modules, "from typing import Any", ""] if helpers else []
