"""What the Learn page shows, and what its buttons do."""

from typing import Literal, NotRequired

from pydantic import NonNegativeInt
from typing_extensions import TypedDict

from tokviz.errors import TokvizError
from tokviz.lessons.catalog import catalog
from tokviz.lessons.prose import Node
from tokviz.ui.actions import Go
from tokviz.ui.page import Action, Page, Results
from tokviz.ui.pages.learn.learner import Learner
from tokviz.ui.pages.learn.widgets import widgets
from tokviz.ui.proof_panel import ProofStatus
from tokviz.ui.session.visit import Visit
from tokviz.views.payloads.lesson import LessonControl, LiveViews, controls_payload, views_payload


class Lead(TypedDict):
    """What stands above the inputs."""

    title: str
    number: int
    questions: int
    faults: list[str]
    note: str | None
    intro: NotRequired[list[Node]]


class Outcome(TypedDict):
    predicted: str
    right: str
    now: str
    tells: list[Node]
    next: str | None


class QuestionPayload(TypedDict):
    controls: list[LessonControl]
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
    question, prediction = learner.question, learner.prediction
    shown: LearnData = {"lead": _lead(learner), "lesson": {"controls": controls_payload(question, visit.values)}}
    try:
        asked = learner.quiz()
    except TokvizError as error:  # The controls and Start over stay, since they can mend it.
        return Results(shown, error)
    report = visit.report()
    shown["lead"]["intro"] = asked.intro
    views = views_payload(question, report, prediction is not None)
    shown["lesson"].update({"asks": asked.asks, "choices": list(asked.choices.items()), "views": views})
    if prediction:
        shown["lesson"]["outcome"] = {
            "predicted": prediction[0],
            "right": prediction[1],
            "now": asked.label(asked.answer),
            "tells": asked.tells,
            "next": _next_label(learner),
        }
        if report.batch and "proof" in question.after:
            shown["proof"] = learner.proof.payload(report.batch, visit.policy)
    return Results(shown)


def _lead(learner: Learner) -> Lead:
    question = learner.question
    missing = [name for name in question.checkpoints if name in learner.unreachable]
    stands_in = missing and learner.visit.values["checkpoint"] == question.demo
    return {
        "title": learner.lesson.title,
        "number": learner.number,
        "questions": len(learner.lesson.questions),
        "faults": catalog().faults,
        "note": f"{missing[0]} did not load, so this runs on the small {question.demo}." if stands_in else None,
    }


def _next_label(learner: Learner) -> str | None:
    if learner.number + 1 < len(learner.lesson.questions):
        return "Next question"
    return f"Next lesson: {following.title}" if (following := learner.following) else None


class Predict(Action):
    type: Literal["predict"]
    value: str

    def perform(self, visit: Visit) -> None:
        learner = visit.session.state(Learner)
        asked, typed = learner.quiz(), self.value.strip()
        if typed.isdecimal() and asked.answer.isdecimal():
            typed = typed.lstrip("0") or "0"
        # The second half of a double click can land on another choice.
        learner.prediction = learner.prediction or (asked.label(typed), asked.label(asked.answer))


class HideAnswer(Action):
    type: Literal["hide"]

    def perform(self, visit: Visit) -> None:
        visit.session.state(Learner).prediction = None


class NextQuestion(Action):
    type: Literal["next"]

    def perform(self, visit: Visit) -> None:
        learner = visit.session.state(Learner)
        if learner.prediction is None:  # The second half of a double click.
            return
        if learner.number + 1 < len(learner.lesson.questions):
            learner.begin(learner.lesson, learner.number + 1)
        elif following := learner.following:
            learner.begin(following)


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
        for value in visit.session.state(Learner).question.controls.get(self.key, [])[self.index :][:1]:
            visit.set({self.key: value})


class TakeAlong(Go):
    """Leaves the lesson with its case."""

    def perform(self, visit: Visit) -> None:
        own, case = visit.session.state(Visit), visit.case()
        if folder := visit.policy.uploads.get(case.checkpoint):
            name = own.uploads.add(((file.name, file.read_bytes()) for file in folder.iterdir()), "")
            case = case.apply({"checkpoint": name})
        own.open(f"Lesson: {visit.session.state(Learner).lesson.title}", case)
        super().perform(visit)


class ProveLesson(Action):
    type: Literal["prove"]

    def perform(self, visit: Visit) -> None:
        if batch := visit.report().batch:
            visit.session.state(Learner).proof.start(batch, visit.policy)


class CancelLessonProof(Action):
    type: Literal["cancel"]

    def perform(self, visit: Visit) -> None:
        visit.session.state(Learner).proof.cancel()


PAGE = Page(
    name="learn",
    title="Learn",
    results=_results,
    widgets=widgets,
    actions=(Predict, HideAnswer, NextQuestion, OpenQuestion, SetControl, TakeAlong, ProveLesson, CancelLessonProof),
    visit=lambda session: session.state(Learner).visit,
    shares=False,
    load=lambda visit: visit.session.state(Learner).after_loading(),
)
