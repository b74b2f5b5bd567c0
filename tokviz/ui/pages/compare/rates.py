"""The checkpoints on a visitor's own data file."""

from dataclasses import dataclass, replace
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from tokviz.compare.rates import COLUMNS, MEANING, measure
from tokviz.dataset.readers.data import Data
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.texts import Texts, grouping_column
from tokviz.errors import TokvizError
from tokviz.jobs import Progress
from tokviz.ui.page import Action
from tokviz.ui.session.data import DataState
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar.data_source import refuse_upload
from tokviz.views.payloads.compare import Entrant


@dataclass
class RatesState(DataState):
    # The column to group by: None for the suggested one, and "" for none.
    by: str | None = None

    def use(self, uploads: list[DataFile], path: str) -> None:
        self.by = None
        super().use(uploads, path)


class RatesTable(TypedDict):
    columns: list[str]
    rows: list[tuple[str, list[str]]]
    """The group and the figures. The checkpoints take turns."""
    note: str


class RatesData(TypedDict):
    name: str
    columns: list[str]
    column: str
    by: str
    busy: NotRequired[str]
    problem: NotRequired[str]
    table: NotRequired[RatesTable]


def rates_data(visit: Visit, entrants: list[Entrant]) -> RatesData | None:
    state = visit.session.state(RatesState)
    if not (state.name and entrants):
        return None
    shown: RatesData = {"name": state.name, "columns": [], "column": state.reading.column or "", "by": state.by or ""}
    try:
        _fill(shown, state, visit, entrants)
    except TokvizError as error:
        shown["problem"] = str(error)
    return shown


def _fill(shown: RatesData, state: RatesState, visit: Visit, entrants: list[Entrant]) -> None:
    opening = state.opening(visit.policy)
    if (opened := opening.outcome()) is None:
        shown["busy"] = "Opening"
        return
    shown["columns"] = list(opened.census.columns)
    texts = Texts(Data.of(opened, state.reading), grouping_column(opened.census, state.by))
    shown["by"] = texts.by or ""

    def work(progress: Progress) -> RatesTable:
        rows = [(each.group_name, each.cells) for each in measure(entrants, texts.chunks(progress), texts.by)]
        return {"columns": list(COLUMNS), "rows": rows, "note": " ".join([*texts.notes, MEANING])}

    job = state.job("rates", (opening, entrants, texts.by), work)
    if measured := job.outcome():
        shown["table"] = measured
    else:
        shown["busy"] = job.step


class ChooseColumns(Action):
    type: Literal["columns"]
    column: str
    by: str

    def perform(self, visit: Visit) -> None:
        state = visit.session.state(RatesState)
        state.reading, state.by = replace(state.reading, column=self.column or None), self.by


class RefuseData(Action):
    """The browser has kept back files that are too large."""

    type: Literal["too-large"]
    names: list[str]

    def perform(self, visit: Visit) -> None:
        refuse_upload(visit, visit.session.state(RatesState), self.names)


class CloseData(Action):
    type: Literal["close-data"]

    def perform(self, visit: Visit) -> None:
        visit.session.state(RatesState).use([], "")
        visit.session.widgets_are_stale = True
