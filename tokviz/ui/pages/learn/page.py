"""What the Learn page shows, and what its buttons do."""

from collections.abc import Iterator
from typing import Literal, NotRequired

from pydantic import NonNegativeInt
from typing_extensions import TypedDict

from tokviz.errors import TokvizError
from tokviz.lessons.catalog import catalog, how_to_open
from tokviz.lessons.prose import Node, NotApplicableError
from tokviz.ui.actions import Go
from tokviz.ui.attention import ATTENTION_ACTIONS, attention_status
from tokviz.ui.page import Action, Page, Results
from tokviz.ui.pages.learn.learner import Learner, Prediction
from tokviz.ui.pages.learn.lesson_visit import LessonVisit
from tokviz.ui.pages.learn.widgets import widgets
from tokviz.ui.proof_panel import AttentionStatus, CancelProof, ProofPanel, ProofStatus
from tokviz.ui.session.visit import Visit
from tokviz.views.payloads.lesson import LessonControl, LiveViews, controls_payload, views_payload


class Lead(TypedDict):
    """What stands above the inputs."""

    title: str
    number: int
    questions: int
    faults: list[str]
    mistakes: list[str]
    isChanged: bool
    note: str | None
    hasPrevious: bool
    intro: NotRequired[list[Node]]


class Outcome(TypedDict):
    predicted: str
    isRight: bool
    right: str
    now: str
    tells: list[Node]
    next: str | None


class QuestionPayload(TypedDict):
    controls: list[LessonControl]
    drawn: list[str]
    """The views before and after the answer. They decide the layout, which stays when the answer is shown."""
    misfit: NotRequired[str]
    """Why the question does not apply to the case as it is now."""
    attention: NotRequired[AttentionStatus | None]
    asks: NotRequired[list[Node]]
    choices: NotRequired[list[tuple[str, str]]]
    views: NotRequired[LiveViews]
    outcome: NotRequired[Outcome]


class LearnData(TypedDict):
    lead: Lead
    lesson: QuestionPayload
    proof: NotRequired[ProofStatus]


def _results(visit: Visit) -> Results[LearnData]:
    learner = visit.session.state(Learner)
    learner.catch_up()
    question, prediction = learner.question, learner.prediction
    controls = controls_payload(question, {**visit.values, **learner.visit.stand_ins()})
    shown: LearnData = {
        "lead": _lead(learner),
        "lesson": {"controls": controls, "drawn": [*question.before, *question.after]},
    }
    try:
        asked = learner.quiz()
    except NotApplicableError as error:
        shown["lesson"]["misfit"] = str(error)
        return Results(shown)
    except TokvizError as error:  # The controls and Start over stay, since they can mend it.
        return Results(shown, error)
    report = visit.report()
    shown["lead"]["intro"] = asked.intro
    views = views_payload(question, report, prediction is not None)
    shown["lesson"].update({"asks": asked.asks, "choices": list(asked.choices.items()), "views": views})
    if prediction:
        shown["lesson"]["outcome"] = {
            "predicted": prediction.given,
            "isRight": prediction.is_right,
            "right": prediction.solution,
            "now": asked.solution,
            "tells": asked.tells,
            "next": _next_label(learner),
        }
        if report.batch and "proof" in question.after:
            shown["proof"] = visit.state(ProofPanel).payload(report.batch, visit.policy)
    if "model_attention" in views["names"]:
        shown["lesson"]["attention"] = attention_status(visit)
    return Results(shown)


def _lead(learner: Learner) -> Lead:
    lessons = catalog()
    return {
        "hasPrevious": learner.neighbour(-1) is not None,
        "title": learner.lesson.title,
        "number": learner.number,
        "questions": len(learner.lesson.questions),
        "faults": lessons.faults,
        "mistakes": lessons.mistakes,
        "isChanged": bool(learner.prediction or learner.visit.history.past),
        "note": " ".join(_notes(learner.visit)) or None,
    }


def _notes(visit: LessonVisit) -> Iterator[str]:
    question, lacking = visit.question, visit.stand_ins()
    missing = [name for name in question.checkpoints if name in visit.unreachable]
    if missing and visit.values["checkpoint"] == question.demo:
        yield f"{missing[0]} did not load, so this runs on the small {question.demo}."
        if remedy := how_to_open(missing[0], visit.policy):
            yield remedy
    if pad_fix := lacking.get("pad_fix"):
        yield f"This tokenizer has no PAD token, so it was given one with {pad_fix}."
    if "chat_template" in lacking:
        yield "It has no chat template, so a plain one stands in."


def _next_label(learner: Learner) -> str | None:
    following = learner.neighbour(1)
    return following and ("Next question" if following[1] else f"Next lesson: {following[0].title}")


class Predict(Action):
    type: Literal["predict"]
    value: str

    def perform(self, visit: Visit) -> None:
        learner = visit.session.state(Learner)
        asked, typed = learner.quiz(), self.value.strip()
        # The second half of a double click can land on another choice.
        learner.prediction = learner.prediction or Prediction(asked.label(typed), asked.solution, asked.accepts(typed))


class HideAnswer(Action):
    type: Literal["hide"]

    def perform(self, visit: Visit) -> None:
        visit.session.state(Learner).prediction = None


class NextQuestion(Action):
    type: Literal["next"]

    def perform(self, visit: Visit) -> None:
        learner = visit.session.state(Learner)
        # Without a prediction, this is the second half of a double click.
        if learner.prediction and (following := learner.neighbour(1)):
            learner.begin(*following)


class PreviousQuestion(Action):
    type: Literal["previous"]

    def perform(self, visit: Visit) -> None:
        learner = visit.session.state(Learner)
        if previous := learner.neighbour(-1):
            learner.begin(*previous)


class OpenQuestion(Action):
    type: Literal["question"]
    number: NonNegativeInt

    def perform(self, visit: Visit) -> None:
        learner = visit.session.state(Learner)
        learner.begin(learner.lesson, self.number)


class SetControl(Action):
    type: Literal["control"]
    key: str
    index: NonNegativeInt

    def perform(self, visit: Visit) -> None:
        # A click can arrive after its question was left.
        learner = visit.session.state(Learner)
        for value in learner.question.controls.get(self.key, [])[self.index :][:1]:
            learner.visit.choose(self.key, value)


class TakeAlong(Go):
    """Leaves the lesson with its case."""

    def perform(self, visit: Visit) -> None:
        main_visit, case = visit.session.state(Visit), visit.case()
        if folder := visit.policy.uploads.get(case.checkpoint):
            name = main_visit.uploads.add(((file.name, file.read_bytes()) for file in folder.iterdir()), "")
            case = case.apply({"checkpoint": name})
        main_visit.open(f"Lesson: {visit.session.state(Learner).lesson.title}", case)
        super().perform(visit)


class ProveLesson(Action):
    type: Literal["prove"]

    def perform(self, visit: Visit) -> None:
        if batch := visit.report().batch:
            visit.state(ProofPanel).start(batch, visit.policy)


PAGE = Page(
    name="learn",
    title="Learn",
    results=_results,
    widgets=widgets,
    actions=(
        *(Predict, HideAnswer, NextQuestion, PreviousQuestion, OpenQuestion, SetControl, TakeAlong),
        *(ProveLesson, CancelProof, *ATTENTION_ACTIONS),
    ),
    visit=lambda session: session.state(Learner).visit,
    shares=False,
)
