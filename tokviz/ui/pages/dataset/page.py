"""What the Dataset page shows for a visit, and what its buttons do."""

import json
from dataclasses import replace
from typing import Literal, NotRequired, TypeVar

from pydantic import NonNegativeInt
from typing_extensions import TypedDict

from tokviz.checkpoints.reference import LOADING_KEYS
from tokviz.dataset.checking.report import case_of
from tokviz.dataset.lengths.costs import Costs
from tokviz.dataset.lengths.script import settings_script
from tokviz.dataset.lengths.survey import Survey, survey
from tokviz.dataset.lengths.timing import time_calls
from tokviz.dataset.readers.data import Data
from tokviz.dataset.readers.table import ReadOptions
from tokviz.errors import TokvizError
from tokviz.jobs import Job
from tokviz.ui.page import Action, Page, Results, send_file
from tokviz.ui.pages.dataset.state import DatasetState
from tokviz.ui.pages.dataset.widgets import widgets
from tokviz.ui.session.visit import Visit
from tokviz.views.exports.survey import survey_csv, survey_dict
from tokviz.views.payloads.survey import DataSource, SurveyPayload, source_payload, survey_payload
from tokviz.views.survey import shown_rows

T = TypeVar("T")


class DatasetData(TypedDict):
    name: str
    reading: ReadOptions
    source: NotRequired[DataSource]
    busy: NotRequired[str]
    fraction: NotRequired[float | None]
    cancelled: NotRequired[bool]
    survey: NotRequired[SurveyPayload]
    asked: int | None
    """The max_length that was asked for, if it is not the recommended one."""
    timing: NotRequired[str]


def _results(visit: Visit) -> Results[DatasetData]:
    state = visit.session.state(DatasetState)
    shown: DatasetData = {"name": state.name, "reading": state.reading, "asked": state.max_length}
    try:
        _fill(shown, visit, state)
    except TokvizError as error:  # The controls that can mend it stay.
        return Results(shown, error)
    return Results(shown)


def _fill(shown: DatasetData, visit: Visit, state: DatasetState) -> None:
    """Add to `shown` stage by stage, for as long as each is done."""
    policy, reading = visit.policy, state.reading
    opening = state.opening(policy)
    if not (opened := _outcome(opening, shown)):
        return
    shown["source"] = source_payload(opened, None)
    data = Data.of(opened, reading)
    shown["source"] = source_payload(opened, data)
    checkpoint, sample = visit.checkpoint(), state.sample
    settings = {key: visit.values[key] for key in (*LOADING_KEYS, "chat_template") if visit.values.get(key) is not None}
    key = (opening, checkpoint, sample, settings)
    if state.jobs.get("survey", (None,))[0] != key:
        state.so_far = []
    so_far = state.so_far

    def show(figures: Survey) -> None:
        so_far[:] = [figures]

    measuring = state.job("survey", key, lambda progress: survey(data, checkpoint, settings, progress, sample, show))
    if not (measured := _outcome(measuring, shown) or (so_far[0] if so_far and "busy" in shown else None)):
        return
    costs = _costs(measured, state)
    python = settings_script(measured, costs, visit.settings_case())
    shown["survey"] = survey_payload(measured, costs, python)
    of, timing = state.jobs.get("timing", (None, None))
    if timing and of is measured and (timed := _outcome(timing, shown)):
        shown["timing"] = str(timed)


def _outcome(job: Job[T], shown: DatasetData) -> T | None:
    if job.cancelled:
        shown["cancelled"] = True
    elif job.running:
        shown.update({"busy": job.step, "fraction": job.fraction})
    else:
        return job.outcome()
    return None


def _costs(measured: Survey, state: DatasetState) -> Costs:
    max_length = state.max_length and max(state.max_length, measured.tally.specials + 1)
    return measured.costs(max_length, state.batch_size, state.multiple)


def _measured(state: DatasetState, so_far_will_do: bool = False) -> Survey:
    _, job = state.jobs.get("survey", (None, None))
    so_far = state.so_far[0] if so_far_will_do and state.so_far else None
    measured: Survey | None = (job.result or so_far) if job else None
    if measured is None:
        raise TokvizError("The data is being measured: wait for that to end.")
    return measured


class ReadChanges(TypedDict, total=False):
    column: str | None
    pair: str | None
    answer: str | None
    encoding: str | None
    separator: str | None
    header_line: NonNegativeInt | None
    sheet: str | None
    shape: str | None


class ReadAs(Action):
    type: Literal["read-as"]
    changes: ReadChanges

    def perform(self, visit: Visit) -> None:
        state = visit.session.state(DatasetState)
        state.reading, state.max_length = replace(state.reading, **self.changes), None
        state.forget()


class SetMaxLength(Action):
    type: Literal["max-length"]
    value: NonNegativeInt | None

    def perform(self, visit: Visit) -> None:
        visit.session.state(DatasetState).max_length = self.value


class CancelMeasuring(Action):
    type: Literal["cancel"]

    def perform(self, visit: Visit) -> None:
        state = visit.session.state(DatasetState)
        # The timing has a button of its own to start it again, and the lengths stay.
        state.forget("timing")
        for _, job in state.jobs.values():
            if job.running:
                job.cancel()


class MeasureAgain(Action):
    type: Literal["again"]

    def perform(self, visit: Visit) -> None:
        visit.session.state(DatasetState).forget()


class UseSample(Action):
    type: Literal["use-sample"]

    def perform(self, visit: Visit) -> None:
        visit.session.state(DatasetState).use([], "")
        visit.session.widgets_are_stale = True


class OpenRow(Action):
    type: Literal["open-row"]
    row: int

    def perform(self, visit: Visit) -> None:
        state = visit.session.state(DatasetState)
        measured = _measured(state, so_far_will_do=True)
        max_length = _costs(measured, state).max_length
        listed = [row for rows in shown_rows(measured).values() for _, row in rows]
        listed += [row for each in measured.findings(max_length) for row in each.rows]
        row = next((row for row in listed if row.number == self.row), None)
        if row is None:
            raise TokvizError("That row is no longer listed: pick one of those that are.")
        visit.open(f"Opened row {row.number:,}", case_of(measured.tally, [row], max_length))
        visit.session.go("explore")


class DownloadLengths(Action):
    type: Literal["download"]
    what: Literal["csv", "json"]

    def perform(self, visit: Visit) -> None:
        state = visit.session.state(DatasetState)
        measured = _measured(state)
        report = survey_dict(measured, _costs(measured, state), visit.settings_case())
        content = survey_csv(report) if self.what == "csv" else json.dumps(report, indent=2).encode()
        send_file(visit, f"lengths.{self.what}", content)


class TimeCalls(Action):
    type: Literal["time"]

    def perform(self, visit: Visit) -> None:
        state = visit.session.state(DatasetState)
        measured = _measured(state)
        state.job("timing", measured, lambda progress: time_calls(measured, progress))


PAGE = Page(
    name="dataset",
    title="Dataset",
    about="Check every row of a data file, and choose max_length from its lengths.",
    results=_results,
    widgets=widgets,
    actions=(ReadAs, SetMaxLength, CancelMeasuring, MeasureAgain, UseSample, OpenRow, DownloadLengths, TimeCalls),
    has_inputs=False,
    shares=False,
)
