"""A question put to the live case: its words, its choices and its right answer."""

from dataclasses import dataclass

from tokviz.lessons.lesson import Lesson, Question
from tokviz.lessons.prose import Node, evaluate, plain, prose
from tokviz.lessons.values import lesson_values
from tokviz.report import Report


@dataclass(frozen=True)
class Quiz:
    intro: list[Node]
    asks: list[Node]
    tells: list[Node]
    # Empty where the answer is to be typed.
    choices: dict[str, str]
    answer: str

    def label(self, value: str) -> str:
        return self.choices.get(value, value)


def quiz(lesson: Lesson, question: Question, report: Report) -> Quiz:
    values = lesson_values(report)
    right = evaluate(question.answer, values)
    choices = {value: plain(label, values) for value, label in question.choices.items()}
    if isinstance(right, bool):
        choices, right = {"yes": "Yes", "no": "No"}, "yes" if right else "no"
    elif choices and str(right) not in choices:  # The learner has changed the case into one that was not foreseen.
        choices[str(right)] = "Something else"
    intro, asks, tells = (prose(text, values) for text in (lesson.intro, question.asks, question.tells))
    return Quiz(intro, asks, tells, choices, str(right))
