"""A question put to the live case: its words, its choices and its right answer."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from tokviz.case import Case
from tokviz.lessons.lesson import Lesson, Question
from tokviz.lessons.names import mistakes
from tokviz.lessons.prose import Node, NotApplicableError, UnfitError, evaluate, holds, plain, prose
from tokviz.lessons.values import lesson_values
from tokviz.report import Report
from tokviz.wording import sentence_case

_OTHER = "Something else"
_ABOUT_RAISING = re.compile(r"\b(findings|problems?|raises)\b")
_PLAIN_NUMBER = re.compile(r"-?\d{1,15}(?:\.\d{1,20})?")
# One number, perhaps among words: "10 tokens", "about 1,024." or "2.5".
_NUMBER = re.compile(r"[^\d-]*?(-?(?:\d{1,15}|\d{1,3}(?:,\d{3}){1,4})(?:\.\d{1,20})?|-?\.\d{1,20})\D*")
# No keyboard has a tokenizer's marks for a space, and the page draws them as a dot.
_SPACE_MARKS = "Ġ▁· "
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
        return (", or: " if self.choices else " or ").join(map(self.label, self.answers))

    def accepts(self, given: str) -> bool:
        return given in self.answers or (not self.choices and any(_means(given, each) for each in self.answers))


def _means(typed: str, answer: str) -> bool:
    """A fraction may be rounded to two places or more."""
    if _PLAIN_NUMBER.fullmatch(answer) and (found := _NUMBER.fullmatch(typed)):
        number = found[1].replace(",", "")
        places = len(number.partition(".")[2])
        return abs(Decimal(number) - Decimal(answer)) <= (Decimal("0.5") / 10**places if places >= 2 else 0)
    given, right = (unicodedata.normalize("NFC", each).lstrip(_SPACE_MARKS).strip() for each in (typed, answer))
    return bool(right) and right in (given, given.strip("\"'`“”"))


def quiz(lesson: Lesson, question: Question, report: Report) -> Quiz:
    """Raises `NotApplicableError` where the question is not about this case, or has a mistake."""
    try:
        return _quiz(lesson, question, report)
    except NotApplicableError as error:
        found = mistakes(lesson, question)
        if isinstance(error, UnfitError) and report.case == Case.from_dict(question.case):
            found.append(f"{sentence_case(error.cause)}.")
        if found:
            raise NotApplicableError(f"This question has a mistake, which its teacher can mend. {found[0]}") from error
        raise


def _quiz(lesson: Lesson, question: Question, report: Report) -> Quiz:
    values = lesson_values(report)
    _check_needs(question, report, values)
    right = evaluate(question.answer, values)
    choices = {value: plain(label, values) for value, label in question.choices.items()}
    if isinstance(right, bool):
        choices, answers = _yes_or_no(choices, right)
    elif choices:
        rights = [_choice_for(each, choices) for each in right]
        answers = [each for each in rights if each in choices]
        if other := next((each for each in rights if each not in choices), None):  # A case that was not foreseen.
            choices[other] = _OTHER
            answers.append(other)
    else:
        answers = right
    if not answers:
        raise NotApplicableError("This question has no right answer for this checkpoint and input.")
    intro, asks, tells = (prose(text, values) for text in (lesson.intro, question.asks, question.tells))
    return Quiz(intro, asks, tells, choices, tuple(dict.fromkeys(answers)))


def _choice_for(answer: str, choices: dict[str, str]) -> str:
    """The choice 2.0 is the answer 2."""
    same = (key for key in choices if _PLAIN_NUMBER.fullmatch(key) and _means(key, answer))
    return answer if answer in choices else next(same, answer)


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
