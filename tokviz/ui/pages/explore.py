"""Explore: what the model receives, and what is wrong with it."""

from dataclasses import dataclass
from typing import Literal

from pydantic import NonNegativeInt
from typing_extensions import TypedDict

from tokviz.case import Case
from tokviz.errors import TokvizError
from tokviz.report import report
from tokviz.ui.page import Action, Page, Results
from tokviz.ui.session.modes import parse_typed
from tokviz.ui.session.session import State
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar.settings import call_sidebar
from tokviz.views.payloads.report import ReportPayload, Tab, report_payload
from tokviz.views.payloads.why import Focus

_LABEL_KEYS = {"tags", "answer_spans", "targets"}


@dataclass
class _Reader(State):
    tab: Tab = "table"
    focus: Focus = (0, 0)


class ExploreData(TypedDict):
    report: ReportPayload
    tab: Tab
    """The one tab whose content is in the report."""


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
    return Results({"report": report_payload(shown, [reader.tab], reader.focus), "tab": reader.tab}, failure)


class OpenTab(Action):
    type: Literal["tab"]
    tab: Tab

    def perform(self, visit: Visit) -> None:
        visit.session.state(_Reader).tab = self.tab


class ExplainToken(Action):
    type: Literal["focus"]
    source: NonNegativeInt
    index: NonNegativeInt

    def perform(self, visit: Visit) -> None:
        visit.session.state(_Reader).focus = self.source, self.index


PAGE = Page(name="explore", title="Explore", results=_results, widgets=call_sidebar, actions=(OpenTab, ExplainToken))
