"""Where one visitor stands in the lessons. They have a case of their own, so that Explore's stays as it was."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tokviz.case import Case
from tokviz.case.keywords import EncodeKeys
from tokviz.checkpoints import Reference, load
from tokviz.checkpoints.facts.tokenizer import TokenizerFacts
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE
from tokviz.errors import TokvizError
from tokviz.lessons.catalog import catalog
from tokviz.lessons.lesson import Lesson, Question
from tokviz.lessons.quiz import Quiz, quiz
from tokviz.ui.proof_panel import AttentionPanel, ProofPanel
from tokviz.ui.session.session import State
from tokviz.ui.session.visit import Visit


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
    # The lessons' checkpoints that did not load.
    unreachable: set[str] = field(default_factory=set)
    # The address as it was last written. Any other was typed, or came from a link.
    address: dict[str, str] | None = None

    def __post_init__(self) -> None:
        self.begin(next(iter(catalog().lessons.values())))

    @property
    def visit(self) -> Visit:
        return self.session.state(Visit, self)

    @property
    def question(self) -> Question:
        return self.lesson.questions[self.number]

    def begin(self, lesson: Lesson, number: int = 0) -> None:
        self.lesson, self.number, self.prediction = lesson, max(0, min(number, len(lesson.questions) - 1)), None
        self.visit.start(Case.from_dict(self.question.case))
        self.visit.state(ProofPanel).end()
        self.visit.state(AttentionPanel).end()
        self.session.widgets_are_stale = True
        self._stand_in()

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

    def after_loading(self) -> None:
        """Fit the question to the checkpoint that was just tried."""
        name = self.visit.settings["checkpoint"]
        try:
            facts = self.visit.checkpoint().facts
        except TokvizError:
            if name in self.question.checkpoints:
                self.unreachable.add(name)
                self._stand_in()
            return
        if name != self.question.case["checkpoint"]:
            self.visit.amend(stand_ins(self.question, self.visit.values, facts))

    def _stand_in(self) -> None:
        if self.visit.settings["checkpoint"] in self.unreachable:
            self.visit.amend({"checkpoint": self.question.demo, "revision": None, "model": None})
            facts = load(Reference(self.question.demo)).facts
            self.visit.amend(stand_ins(self.question, self.visit.values, facts))


def stand_ins(question: Question, values: Mapping[str, object], facts: TokenizerFacts) -> EncodeKeys:
    """What another checkpoint lacks for the question: a PAD, unless that is its subject, and a chat template."""
    changes: EncodeKeys = {}
    is_about_pad = "pad_fix" in question.controls and not question.case.get("pad_fix")
    if facts.pad is None and (values.get("padding") or "padding" in question.controls) and not is_about_pad:
        changes["pad_fix"] = (Case.from_dict(question.case).pad_fix or "eos-as-pad") if facts.eos else "add-pad"
    if "chats" in values and not (facts.chat_template or values.get("chat_template")):
        changes["chat_template"] = PLAIN_TEMPLATE
    return changes
