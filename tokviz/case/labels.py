"""Checks on the labels that a case brings along: tags for words, and answers in pairs."""

from collections.abc import Mapping, Sequence
from typing import Any

from tokviz.errors import TokvizError
from tokviz.wording import count, quote

# The label that the loss leaves out.
IGNORED = -100


def located_answers(answers: object, contexts: object) -> object:
    """The answers as spans. One given as text is its first occurrence, and none at all is the empty span."""
    answers = [answers] if isinstance(answers, str) else answers
    if not isinstance(answers, list | tuple):
        return answers
    if len(answers) == 2 and all(type(each) is int for each in answers):
        return [answers]
    known = contexts if isinstance(contexts, list | tuple) else ()
    spans = []
    for number, answer in enumerate(answers):
        context = known[number] if number < len(known) else None
        if answer and isinstance(answer, str) and isinstance(context, str):
            spans.append(_find(answer, context, number + 1))
        else:
            spans.append((0, 0) if answer is None or isinstance(answer, str) else answer)
    return spans


def _find(answer: str, context: str, number: int) -> tuple[int, int]:
    for wanted in (answer, answer.strip()):
        if wanted and (start := context.find(wanted)) >= 0:
            return start, start + len(wanted)
    differs = answer.strip() and answer.strip().lower() in context.lower()
    raise TokvizError(
        f"The answer {quote(answer)} is not in the second text of pair {number}: "
        f"{'match its capitals' if differs else 'copy it from there'}.",
        answer_spans=None,
    )


def check_labels(keys: Mapping[str, Any]) -> None:
    """Check the labels of a case whose keys already have the right types."""
    for key, needs in (("tags", "words"), ("answer_spans", "pairs")):
        if keys[key] is not None and keys[needs] is None:
            raise TokvizError(f"The case has {key} but no {needs}: give those too.")
        if keys[key] is not None and len(keys[key]) != len(keys[needs]):
            sizes = f"{needs} has {len(keys[needs])} and {key} has {len(keys[key])}"
            raise TokvizError(f"{sizes}: give one for each input.", **{key: None})
    if keys["tags"]:
        _check_tags(keys["tags"], keys["words"])
    for number, ((start, end), context) in enumerate(
        zip(keys["answer_spans"] or (), keys["pairs"] or (), strict=False), 1
    ):
        span = f"The answer span [{start}, {end}] of pair {number}"
        if start > end:
            raise TokvizError(f"{span} is reversed: give its start first, then its end.", answer_spans=None)
        if end > len(context):
            raise TokvizError(
                f"{span} lies outside its second text, which has {count(len(context), 'character')}: "
                "count from the start of that text.",
                answer_spans=None,
            )


def _check_tags(tags: Sequence[Sequence[int | str]], words: Sequence[Sequence[str]]) -> None:
    for number, (its_tags, its_words) in enumerate(zip(tags, words, strict=True), 1):
        if len(its_tags) != len(its_words):
            raise TokvizError(
                f"Text {number} has {count(len(its_words), 'word')} and {count(len(its_tags), 'tag')}: "
                "give a tag for each word.",
                tags=None,
            )
    if listed := next((tag for its_tags in tags for tag in its_tags if str(tag).startswith(("['", '["'))), None):
        raise TokvizError(f"The tag {quote(str(listed))} looks like part of a list: close the list with ].", tags=None)
    kinds = {type(tag): tag for its_tags in tags for tag in its_tags if tag != IGNORED}
    if len(kinds) > 1:
        raise TokvizError(
            f"tags has the name {quote(str(kinds[str]))} and the number {kinds[int]}: use only names or only numbers.",
            tags=None,
        )
