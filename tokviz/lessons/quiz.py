"""A question put to the live case: its words, its choices and its right answer."""

import re
from dataclasses import dataclass
from typing import Any

from tokviz.case import Case
from tokviz.lessons.lesson import Lesson, Question
from tokviz.lessons.prose import Node, NotApplicableError, evaluate, holds, plain, prose
from tokviz.lessons.values import lesson_values
from tokviz.report import Report

_OTHER = "Something else"
_ABOUT_RAISING = re.compile(r"\b(findings|problems?|raises)\b")
# One number, perhaps among words: "10 tokens", "about 1,024."
_NUMBER = re.compile(r"[^\d-]*(-?\d{1,15}|\d{1,3}(?:,\d{3}){1,4})(?:\.0+)?\D*")
_TRUTHS = {True: ("yes", "true"), False: ("no", "false")}


@dataclass(frozen=True)
class Quiz:
    intro: list[Node]
    asks: list[Node]
    tells: list[Node]
    # Empty where the answer is to be typed.
    choices: dict[str, str]
    # Any of these is right.
    answers: tuple[str, ...]

    @property
    def answer(self) -> str:
        return self.answers[0]

    def label(self, value: str) -> str:
        return self.choices.get(value, value)

    @property
    def solution(self) -> str:
        return ", or: ".join(map(self.label, self.answers))

    def accepts(self, given: str) -> bool:
        if not self.choices and re.fullmatch(r"-?\d+", self.answer) and (number := _NUMBER.fullmatch(given)):
            return int(number[1].replace(",", "")) == int(self.answer)
        return given in self.answers


def quiz(lesson: Lesson, question: Question, report: Report) -> Quiz:
    """Raises `NotApplicableError` where the case is no longer one that the question is about."""
    values = lesson_values(report)
    _check_needs(question, report, values)
    right = evaluate(question.answer, values)
    choices = {value: plain(label, values) for value, label in question.choices.items()}
    if isinstance(right, bool):
        choices, answers = _yes_or_no(choices, right)
    elif choices:
        rights = [str(each) for each in (right if isinstance(right, list) else [right])]
        answers = [each for each in rights if each in choices]
        if other := next((each for each in rights if each not in choices), None):  # A case that was not foreseen.
            choices[other] = _OTHER
            answers.append(other)
    else:
        answers = [str(right)]
    if not answers:
        raise NotApplicableError("This question has no right answer for this checkpoint and input.")
    intro, asks, tells = (prose(text, values) for text in (lesson.intro, question.asks, question.tells))
    return Quiz(intro, asks, tells, choices, tuple(dict.fromkeys(answers)))


def _check_needs(question: Question, report: Report, values: dict[str, Any]) -> None:
    for expression, what in question.needs.items():
        if not holds(expression, values):
            raise NotApplicableError(f"This question no longer applies: it needs {what.rstrip('.')}.")
    # The rows would be those of another call. A lesson may open on such a case on purpose.
    is_changed = report.case != Case.from_dict(question.case)
    if values["raises"] and is_changed and not _ABOUT_RAISING.search(question.answer):
        raise NotApplicableError(f"This question no longer applies, as the call raises. {report.findings[0].message}")


def _yes_or_no(choices: dict[str, str], right: bool) -> tuple[dict[str, str], list[str]]:
    """A teacher's own labels for the two stay."""
    labelled = [key for key in choices if key.lower() in _TRUTHS[right]]
    return (choices, labelled) if labelled else ({"yes": "Yes", "no": "No"}, [_TRUTHS[right][0]])
