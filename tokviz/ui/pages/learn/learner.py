"""Where one visitor stands in the lessons. They have a case of their own, so that Explore's stays as it was."""

from dataclasses import dataclass, field

from tokviz.case import Case
from tokviz.errors import TokvizError
from tokviz.lessons.catalog import catalog
from tokviz.lessons.lesson import Lesson, Question
from tokviz.lessons.quiz import Quiz, quiz
from tokviz.ui.proof_panel import ProofPanel
from tokviz.ui.session.session import State
from tokviz.ui.session.visit import Visit


@dataclass
class Learner(State):
    visit: Visit = field(init=False)
    lesson: Lesson = field(init=False)
    number: int = 0
    # What was predicted and what was right at that moment, each as it is shown.
    prediction: tuple[str, str] | None = None
    # The lessons' checkpoints that did not load.
    unreachable: set[str] = field(default_factory=set)
    # The address as it was last written. Any other was typed, or came from a link.
    address: dict[str, str] | None = None
    proof: ProofPanel = field(default_factory=ProofPanel)

    def __post_init__(self) -> None:
        self.visit = Visit(self.session)
        self.begin(next(iter(catalog().lessons.values())))

    def end(self) -> None:
        self.proof.cancel()
        self.visit.end()

    @property
    def question(self) -> Question:
        return self.lesson.questions[self.number]

    def begin(self, lesson: Lesson, number: int = 0) -> None:
        self.lesson, self.number, self.prediction = lesson, max(0, min(number, len(lesson.questions) - 1)), None
        self.visit.start(Case.from_dict(self.question.case))
        self.proof.cancel()
        self.session.widgets_are_stale = True
        self._stand_in()

    @property
    def following(self) -> Lesson | None:
        lessons = catalog().lessons
        names = list(lessons)
        later = names[names.index(self.lesson.name) + 1 :] if self.lesson.name in lessons else []
        return lessons[later[0]] if later else None

    def quiz(self) -> Quiz:
        return quiz(self.lesson, self.question, self.visit.report())

    def after_loading(self) -> None:
        """Fit the question to the checkpoint that was just tried."""
        name = self.visit.values["checkpoint"]
        try:
            facts = self.visit.checkpoint().facts
        except TokvizError:
            if name in self.question.checkpoints:
                self.unreachable.add(name)
                self._stand_in()
            return
        # Picking a checkpoint drops the PAD fix that the question was written for.
        if facts.pad is None and facts.eos and "pad_fix" not in self.visit.values:
            self.visit.amend({"pad_fix": self.question.case.get("pad_fix")})

    def _stand_in(self) -> None:
        if self.visit.values["checkpoint"] in self.unreachable:
            self.visit.amend({"checkpoint": self.question.demo, "revision": None, "model": None})
