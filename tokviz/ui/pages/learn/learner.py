"""Where one visitor stands in the lessons. They have a case of their own, so that Explore's stays as it was."""

from dataclasses import dataclass, field
from typing import Self

from tokviz.lessons.catalog import catalog
from tokviz.lessons.lesson import Lesson, Question
from tokviz.lessons.quiz import Quiz, quiz
from tokviz.ui.pages.learn.lesson_visit import LessonVisit
from tokviz.ui.proof_panel import AttentionPanel, ProofPanel
from tokviz.ui.session.session import State


@dataclass(frozen=True)
class Prediction:
    """What was predicted and what was right at that moment, each as it is shown."""

    given: str
    solution: str
    is_right: bool


@dataclass
class Learner(State):
    lesson: Lesson = field(init=False)
    number: int = 0
    prediction: Prediction | None = None
    # The address as it was last written. Any other was typed, or came from a link.
    address: dict[str, str] | None = None

    def __post_init__(self) -> None:
        self.begin(next(iter(catalog().lessons.values())))

    @property
    def visit(self) -> LessonVisit:
        return self.session.state(LessonVisit, self)

    @property
    def question(self) -> Question:
        return self.lesson.questions[self.number]

    def begin(self, lesson: Lesson, number: int = 0) -> None:
        self.lesson, self.number, self.prediction = lesson, max(0, min(number, len(lesson.questions) - 1)), None
        self.visit.ask(self.question)
        self.visit.state(ProofPanel).end()
        self.visit.state(AttentionPanel).end()
        self.session.widgets_are_stale = True

    def take_over(self, earlier: Self) -> None:
        """What was changed in a question stays too, unless the address has since led to another."""
        self.visit.take_over(earlier.visit)
        is_there = (self.lesson.name, self.number) == (earlier.lesson.name, earlier.number)
        if (earlier.prediction or earlier.visit.history.past) and (is_there or self.session.last_page != "learn"):
            self.begin(earlier.lesson, earlier.number)
            self.prediction = earlier.prediction
            self.visit.history.record("Kept your changes", earlier.visit.history.now)

    def catch_up(self) -> None:
        """Go on in the open lesson as its teacher has saved it since."""
        lesson = catalog().lessons.get(self.lesson.name, self.lesson)
        if lesson == self.lesson:
            return
        before = self.question
        self.lesson, self.number = lesson, min(self.number, len(lesson.questions) - 1)
        if (before.answer, before.choices) != (self.question.answer, self.question.choices):
            self.prediction = None
        self.visit.reword(self.question)
        while self.visit.must_load:  # A checkpoint that does not load gives way to its demo.
            self.visit.load()
        self.session.widgets_are_stale = True

    def neighbour(self, step: int) -> tuple[Lesson, int] | None:
        """The question after this one or, with -1, before it, in whichever lesson."""
        if 0 <= self.number + step < len(self.lesson.questions):
            return self.lesson, self.number + step
        lessons = catalog().lessons
        place = list(lessons).index(self.lesson.name) + step if self.lesson.name in lessons else -1
        if not 0 <= place < len(lessons):
            return None
        other = list(lessons.values())[place]
        return other, 0 if step > 0 else len(other.questions) - 1

    def quiz(self) -> Quiz:
        return quiz(self.lesson, self.question, self.visit.report())
