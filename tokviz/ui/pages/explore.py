"""Explore: what the model receives, and what is wrong with it."""

from dataclasses import dataclass
from typing import Literal

from pydantic import NonNegativeInt
from typing_extensions import TypedDict

from tokviz.case import Case, settings_only
from tokviz.errors import TokvizError
from tokviz.report import report
from tokviz.ui.attention import ATTENTION_ACTIONS, attention_status
from tokviz.ui.page import Action, Page, Results
from tokviz.ui.proof_panel import AttentionStatus
from tokviz.ui.session.modes import parse_typed
from tokviz.ui.session.session import State
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar.settings import call_sidebar
from tokviz.views.payloads.length import LengthPayload, length_payload, sliding
from tokviz.views.payloads.report import ReportPayload, Tab, report_payload
from tokviz.views.payloads.why import Focus

_LABEL_KEYS = {"tags", "answer_spans", "targets"}


@dataclass
class _Reader(State):
    tab: Tab = "table"
    focus: Focus = (0, 0)
    sees_attention: bool = False


class ExploreData(TypedDict):
    report: ReportPayload
    tab: Tab
    """The one tab whose content is in the report."""
    seesAttention: bool
    attention: AttentionStatus | None
    length: LengthPayload | None


def _results(visit: Visit) -> Results[ExploreData]:
    reader, failure = visit.session.state(_Reader), None
    try:
        shown = visit.report()
    except TokvizError as error:
        if not (faulty := _LABEL_KEYS & error.remedy.keys()):
            raise
        # Labels are out of step for as long as they are being typed, and the rows can be shown without them.
        case = Case.from_dict(parse_typed(visit.values) | dict.fromkeys(faulty))
        shown, failure = report(case, visit.checkpoint()), error
    data: ExploreData = {
        "report": report_payload(shown, [reader.tab], reader.focus),
        "tab": reader.tab,
        "seesAttention": reader.sees_attention,
        "attention": attention_status(visit) if reader.sees_attention and not failure else None,
        "length": length_payload(shown.batch) if shown.batch else None,
    }
    return Results(data, failure)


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

    def perform(self, visit: Visit) -> None:
        visit.set(sliding(settings_only(visit.values), self.value))


class ExplainToken(Action):
    type: Literal["focus"]
    source: NonNegativeInt
    index: NonNegativeInt

    def perform(self, visit: Visit) -> None:
        visit.session.state(_Reader).focus = self.source, self.index


PAGE = Page(
    name="explore",
    title="Explore",
    about="Type some texts, and see the tokens, ids and mask that the model receives for them.",
    results=_results,
    widgets=call_sidebar,
    actions=(OpenTab, ExplainToken, SlideLength, *ATTENTION_ACTIONS),
)
