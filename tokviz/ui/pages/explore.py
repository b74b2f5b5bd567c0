"""Explore: what the model receives, and what is wrong with it."""

from dataclasses import dataclass, replace
from typing import Literal

from pydantic import NonNegativeInt

from tokviz.case import Case
from tokviz.errors import TokvizError
from tokviz.report import report
from tokviz.ui.attention import ATTENTION_ACTIONS, attention_status
from tokviz.ui.heavy import explored_apart, is_heavy
from tokviz.ui.page import Action, Page, Results
from tokviz.ui.proof_panel import AttentionStatus
from tokviz.ui.session.modes import parse_typed
from tokviz.ui.session.session import State
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar.settings import call_sidebar
from tokviz.views.payloads import Json, to_json
from tokviz.views.payloads.explore import Explored, explored
from tokviz.views.payloads.length import sliding
from tokviz.views.payloads.report import Tab
from tokviz.views.payloads.why import Focus

_LABEL_KEYS = {"tags", "answer_spans", "targets"}


@dataclass
class _Reader(State):
    tab: Tab = "table"
    focus: Focus = (0, 0)
    sees_attention: bool = False
    # What was last asked of the second process, and its answer.
    heavy: tuple[object, str] | None = None


class ExploreData(Explored):
    seesAttention: bool
    attention: AttentionStatus | None


def _results(visit: Visit) -> Results[ExploreData]:
    reader, failure = visit.session.state(_Reader), None
    try:
        shown = _explored(visit, reader)
    except TokvizError as error:
        if not (faulty := _LABEL_KEYS & error.remedy.keys()):
            raise
        # Labels are out of step for as long as they are being typed, and the rows can be shown without them.
        case = Case.from_dict(parse_typed(visit.values) | dict.fromkeys(faulty))
        shown, failure = explored(report(case, visit.checkpoint()), reader.tab, reader.focus), error
    attention = attention_status(visit) if reader.sees_attention and not failure else None
    rest = to_json({"seesAttention": reader.sees_attention, "attention": attention})
    return Results(Json(f"{shown[:-1]},{rest[1:]}"), failure)


def _explored(visit: Visit, reader: _Reader) -> str:
    case = visit.case()
    # A recorded tokenizer is only in this process.
    goes_apart = visit.policy.is_guest and case.checkpoint not in visit.policy.recorded and is_heavy(case)
    checkpoint = visit.loaded() if goes_apart else None
    if checkpoint is None:
        return explored(visit.report(), reader.tab, reader.focus)
    visit.forget_report()
    asked = case, checkpoint, reader.tab, reader.focus
    if reader.heavy is None or reader.heavy[0] != asked:
        reader.heavy = asked, explored_apart(case, replace(visit.policy, recorded={}), reader.tab, reader.focus)
    return reader.heavy[1]


class OpenTab(Action):
    type: Literal["tab"]
    tab: Tab
    attention: bool = False

    def perform(self, visit: Visit) -> None:
        reader = visit.session.state(_Reader)
        reader.tab, reader.sees_attention = self.tab, self.attention


class SlideLength(Action):
    type: Literal["length"]
    value: NonNegativeInt
    drag: str | None = None
    """The same for all the values of one drag."""

    def perform(self, visit: Visit) -> None:
        visit.set(sliding(visit.settings_case(), self.value), self.drag)


class ExplainToken(Action):
    type: Literal["focus"]
    source: NonNegativeInt
    index: NonNegativeInt

    def perform(self, visit: Visit) -> None:
        visit.session.state(_Reader).focus = self.source, self.index


class ShowCall(Action):
    """Goes to a step of the recording. A click on Next counts from where the last click led, shown yet or not."""

    type: Literal["call"]
    to: NonNegativeInt | Literal["previous", "next"]

    def perform(self, visit: Visit) -> None:
        if visit.place:
            visit.step_to(self.to if isinstance(self.to, int) else visit.place[1] + (1 if self.to == "next" else -1))


PAGE = Page(
    name="explore",
    title="Explore",
    about="Type some texts, and see the tokens, ids and mask that the model receives for them.",
    results=_results,
    widgets=call_sidebar,
    shows_runs=True,
    actions=(OpenTab, ExplainToken, SlideLength, ShowCall, *ATTENTION_ACTIONS),
)
