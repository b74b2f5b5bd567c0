"""A lesson file: settings in YAML, then Markdown under Question and Answer headings."""

import difflib
import re
from collections.abc import Collection
from typing import Any, TypeVar

import regex
import yaml
from pydantic import BaseModel, ValidationError

from tokviz.case import Case
from tokviz.decoding import read_text
from tokviz.errors import TokvizError, first_line
from tokviz.lessons.lesson import Lesson, Question
from tokviz.lessons.prose import check_expression, check_template
from tokviz.wording import quote, sentence_case

Model = TypeVar("Model", bound=BaseModel)

_MOST_BYTES = 100_000
_FRONT = re.compile(r"\A\s*^---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"^#{1,3}[ \t]*(question|answer)[ \t\d:.]*$", re.IGNORECASE | re.MULTILINE)
_SETTINGS = re.compile(r"\A\s*^```[ \t]*ya?ml[ \t]*\n(.*?)^```[ \t]*$", re.DOTALL | re.MULTILINE | re.IGNORECASE)
_LESSON_KEYS = ("title", "explains")
_QUESTION_KEYS = ("case", "demo", "controls", "before", "after", "needs", "answer", "choices")


def read_lesson(data: bytes, file_name: str) -> Lesson:
    """Raises `TokvizError` with the file's name and its fault."""
    file = quote(file_name)
    if len(data) > _MOST_BYTES:
        raise TokvizError(f"{file} is over the limit of {_MOST_BYTES:,} bytes for a lesson: split it.")
    text = re.sub(r"\r\n?", "\n", read_text(data, file))
    try:
        return _lesson(text, _link_name(file_name))
    except TokvizError as error:
        raise TokvizError(f"{file}: {error}") from None


def _link_name(file_name: str) -> str:
    """“04 Padding.md” has the link ?lesson=padding, so that renumbering breaks no link."""
    stem = file_name.rsplit(".", 1)[0].lower()
    return regex.sub(r"[^\p{L}\p{M}\p{N}]+", "-", re.sub(r"^\d+[ ._-]+(?=.)", "", stem)).strip("-") or stem


def _lesson(text: str, name: str) -> Lesson:
    front = _FRONT.match(text)
    if not front:
        raise TokvizError("It does not start with its settings: put title and case between two lines of ---.")
    shared = _settings(front, text, _LESSON_KEYS + _QUESTION_KEYS)
    lesson_keys = {key: shared.pop(key) for key in _LESSON_KEYS if key in shared}
    headings = list(_HEADING.finditer(text, front.end()))
    if not headings or [heading[1].lower() for heading in headings] != ["question", "answer"] * (len(headings) // 2):
        raise TokvizError("It needs a “## Question” heading, and a “## Answer” after each of those.")
    ends = [*(heading.start() for heading in headings[1:]), len(text)]
    questions = []
    for number in range(0, len(headings), 2):
        asks, tells = (text[headings[at].end() : ends[at]] for at in (number, number + 1))
        try:
            questions.append(_question(asks, tells, shared, text[: headings[number].end()]))
        except TokvizError as error:
            raise TokvizError(f"In question {number // 2 + 1}: {error}") from None
    intro = check_template(text[front.end() : headings[0].start()])
    return _validated(Lesson, {**lesson_keys, "name": name, "intro": intro, "questions": questions})


def _question(asks: str, tells: str, shared: dict[str, Any], before: str) -> Question:
    block = _SETTINGS.match(asks)
    overrides = _settings(block, before + asks, _QUESTION_KEYS, len(before)) if block else {}
    keys = {**shared, **overrides, "asks": asks[block.end() if block else 0 :], "tells": tells}
    for key in ("case", "needs"):
        if isinstance(shared.get(key), dict) and isinstance(overrides.get(key), dict):
            keys[key] = shared[key] | overrides[key]
    question = _validated(Question, keys)
    case = Case.from_dict(question.case)
    for key, values in question.controls.items():
        for value in values:
            case.apply({key: value})
    for expression in (question.answer, *question.needs):
        check_expression(expression)
    for template in (question.asks, question.tells, *question.choices.values()):
        check_template(template)
    return question


def _settings(block: re.Match[str], text: str, known: tuple[str, ...], offset: int = 0) -> dict[str, Any]:
    """The YAML of a block that was matched `offset` characters into the file's `text`."""
    first_line_number = text.count("\n", 0, offset + block.start(1)) + 1
    try:
        # An alias can stand for a list without end.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(block[1])):
            raise ValueError("a value starts with *")
        settings = yaml.safe_load(block[1]) or {}
        as_written, tree = yaml.load(block[1], yaml.BaseLoader), yaml.compose(block[1], yaml.BaseLoader)
    except Exception as error:  # Beside its own errors, PyYAML lets through those of the types that it builds.
        mark = getattr(error, "problem_mark", None)
        line = first_line_number + (mark.line if mark else 0)
        cause = getattr(error, "problem", None) or first_line(error)
        raise TokvizError(f"The settings are not valid YAML at line {line} ({cause}): try quotation marks.") from None
    if not isinstance(settings, dict):
        raise TokvizError("The settings are not a list of keys: write each as “key: value”, with a space.")
    _check_keys(tree, known, first_line_number)
    settings, written = (_lowered(each or {}) for each in (settings, as_written))
    # YAML reads yes and no as truth values. Here they are words.
    settings |= {key: written[key] for key in ("title", "answer", "choices", "needs") if key in settings}
    if isinstance(settings.get("choices"), list):
        settings["choices"] = {
            str(each): sentence_case(each) if each in ("yes", "no") else each for each in settings["choices"]
        }
    return settings


def _lowered(settings: dict[Any, Any]) -> dict[str, Any]:
    return {str(key).strip().lower(): value for key, value in settings.items() if value is not None}


def _check_keys(node: yaml.Node | None, known: Collection[str], first_line_number: int, owner: str = "") -> None:
    for name, value in node.value if isinstance(node, yaml.MappingNode) else ():
        key = str(name.value) if owner else str(name.value).strip().lower()
        if key not in known and value.value not in ("", "null", "~"):
            close = difflib.get_close_matches(key[:100].lower(), known, n=1)
            remedy = f"did you mean {close[0]}?" if close else "remove it." if owner else f"use {', '.join(known)}."
            what = f"{owner} has no key {quote(key)}" if owner else f"there is no setting {quote(key)}"
            raise TokvizError(f"At line {first_line_number + name.start_mark.line}, {what}: {remedy}")
        if key in ("case", "controls") and not owner:
            _check_keys(value, ("version", *Case.model_fields), first_line_number, key)


def _validated(model: type[Model], keys: dict[str, Any]) -> Model:
    try:
        return model.model_validate(keys)
    except ValidationError as error:
        fault = error.errors()[0]
        key = fault["loc"][0] if fault["loc"] else "text"
        if fault["type"] == "missing":
            raise TokvizError(f"The setting {key} is missing: add it.") from None
        raise TokvizError(f"The setting {key} holds {quote(str(fault['input']))}: {fault['msg']}.") from None
