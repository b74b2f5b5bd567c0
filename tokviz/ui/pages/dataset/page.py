"""What the Dataset page shows for a visit, and what its buttons do."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, NotRequired, TypeVar

from typing_extensions import TypedDict

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.reference import CHAT_MODEL, LOADING_KEYS
from tokviz.dataset.checking.checker import as_read_by
from tokviz.dataset.checking.report import case_of
from tokviz.dataset.lengths.script import settings_script
from tokviz.dataset.lengths.survey import Survey, survey
from tokviz.dataset.lengths.timing import time_calls
from tokviz.dataset.readers.data import Data
from tokviz.dataset.readers.table import ReadOptions
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE, NoTemplateError
from tokviz.errors import TokvizError
from tokviz.jobs import Job
from tokviz.ui.page import Action, Page, Results, send_file
from tokviz.ui.pages.dataset.state import DatasetState, whole_number
from tokviz.ui.pages.dataset.widgets import widgets
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar.data_source import most_upload_bytes, refuse_upload
from tokviz.views.exports.survey import survey_csv, survey_dict
from tokviz.views.payloads.survey import DataSource, SurveyPayload, encoding_names, source_payload, survey_payload
from tokviz.views.survey import shown_rows

T = TypeVar("T")
_SETTINGS = (*LOADING_KEYS, "chat_template", "processor_kwargs")


class RowTemplate(TypedDict):
    given: str
    says: str
    checkpointHasOne: bool


class DatasetData(TypedDict):
    name: str
    reading: ReadOptions
    encodings: list[str]
    headerLine: str
    """As it was typed."""
    mostUploadBytes: int
    isTooLarge: bool
    source: NotRequired[DataSource]
    template: NotRequired[RowTemplate]
    busy: NotRequired[str]
    fraction: NotRequired[float | None]
    cancelled: NotRequired[bool]
    survey: NotRequired[SurveyPayload]
    isEarly: NotRequired[bool]
    """Whether the survey is of the rows so far."""
    asked: str
    """The max_length as it was typed, or empty for the recommended one."""
    refusal: NotRequired[str]
    """Why it cannot be. The survey is then at the recommended one, and only what holds for any is drawn."""
    timing: NotRequired[str]


def _results(visit: Visit) -> Results[DatasetData]:
    state = visit.session.state(DatasetState)
    shown: DatasetData = {
        "name": state.name,
        "reading": state.reading,
        "encodings": encoding_names(),
        "headerLine": state.header_line,
        "mostUploadBytes": most_upload_bytes(),
        "isTooLarge": state.refused is not None,
        "asked": state.max_length,
    }
    try:
        _fill(shown, visit, state)
    except TokvizError as error:  # The controls that can mend it stay.
        return Results(shown, error)
    return Results(shown)


def _fill(shown: DatasetData, visit: Visit, state: DatasetState) -> None:
    """Add to `shown` stage by stage, for as long as each is done."""
    policy, reading = visit.policy, state.reading
    _header_line(state)
    opening = state.opening(policy)
    if not (opened := _outcome(opening, shown)):
        return
    shown["source"] = source_payload(opened, None)
    data = Data.of(opened, reading)
    shown["source"] = source_payload(opened, data)
    checkpoint, sample = visit.checkpoint(), whole_number("The number of rows to measure", state.sample)
    batching, data = state.batching(), as_read_by(checkpoint, data)
    shown["source"] = source_payload(opened, data)
    if data.columns.kind == "chats":
        _add_template(shown, visit, checkpoint)
    settings = {key: visit.values[key] for key in _SETTINGS if visit.values.get(key) is not None}
    key = (opening, checkpoint, sample, settings)
    if state.jobs.get("survey", (None,))[0] != key:
        state.so_far = []
    so_far = state.so_far

    def show(figures: Survey) -> None:
        so_far[:] = [figures]

    measuring = state.job("survey", key, lambda progress: survey(data, checkpoint, settings, progress, sample, show))
    if not (measured := _outcome(measuring, shown) or (so_far[0] if so_far and "busy" in shown else None)):
        return
    shown["isEarly"] = "busy" in shown
    try:
        costs = state.costs(measured)
    except TokvizError as error:
        shown["refusal"], costs = str(error), measured.costs(None, *batching)
    python = settings_script(measured, costs, visit.settings_case())
    shown["survey"] = survey_payload(measured, costs, python)
    of, timing = state.jobs.get("timing", (None, None))
    if timing and of is measured and (timed := _outcome(timing, shown)):
        shown["timing"] = str(timed)


def _header_line(state: DatasetState) -> int | None:
    return whole_number("The header line", state.header_line, least=0)


def _add_template(shown: DatasetData, visit: Visit, checkpoint: Checkpoint) -> None:
    given, has_one = visit.inputs.get("chat_template") or "", bool(checkpoint.facts.chat_template)
    if given:
        says = "plain, as “user: …” and “assistant: …”" if given == PLAIN_TEMPLATE else "your template"
    else:
        says = "the checkpoint's chat template" if has_one else "none yet"
    shown["template"] = {"given": given, "says": says, "checkpointHasOne": has_one}
    if not (given or has_one):
        raise NoTemplateError(
            f"{checkpoint.origin.name} has no chat template, and these rows are read as chats: "
            "use a plain template, give your trainer's under “Prompt format” below, or pick a chat model.",
            checkpoint=CHAT_MODEL,
        )


def _outcome(job: Job[T], shown: DatasetData) -> T | None:
    if job.cancelled:
        shown["cancelled"] = True
    elif job.running:
        shown.update({"busy": job.step, "fraction": job.fraction})
    else:
        return job.outcome()
    return None


def _measured(state: DatasetState, so_far_will_do: bool = False) -> Survey:
    _, job = state.jobs.get("survey", (None, None))
    so_far = state.so_far[0] if so_far_will_do and state.so_far else None
    measured: Survey | None = (job.result or so_far) if job else None
    if measured is None:
        raise TokvizError("Not every row had been measured when you asked for that: ask again once all are.")
    return measured


class ReadChanges(TypedDict, total=False):
    column: str | None
    pair: str | None
    answer: str | None
    encoding: str | None
    separator: str | None
    header_line: str | None
    sheet: str | None
    shape: str | None


class ReadAs(Action):
    type: Literal["read-as"]
    changes: ReadChanges

    def perform(self, visit: Visit) -> None:
        state = visit.session.state(DatasetState)
        changes: dict[str, Any] = {**self.changes}
        state.header_line = (changes.pop("header_line", state.header_line) or "").strip()
        with suppress(TokvizError):  # The page shows it.
            changes["header_line"] = _header_line(state)
        state.reading, state.max_length = replace(state.reading, **changes), ""
        state.forget()


class SetMaxLength(Action):
    type: Literal["max-length"]
    value: int | str | None

    def perform(self, visit: Visit) -> None:
        visit.session.state(DatasetState).max_length = "" if self.value is None else str(self.value).strip()


class SetTemplate(Action):
    type: Literal["set-template"]
    text: str

    def perform(self, visit: Visit) -> None:
        visit.set({"chat_template": self.text if self.text.strip() else None})


class RefuseUpload(Action):
    """The browser has kept back files that are too large."""

    type: Literal["too-large"]
    names: list[str]

    def perform(self, visit: Visit) -> None:
        refuse_upload(visit, visit.session.state(DatasetState), self.names)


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
        max_length = state.costs(measured).shown_length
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
        report = survey_dict(measured, state.costs(measured), visit.settings_case())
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
    actions=(
        ReadAs,
        SetMaxLength,
        SetTemplate,
        RefuseUpload,
        CancelMeasuring,
        MeasureAgain,
        UseSample,
        OpenRow,
        DownloadLengths,
        TimeCalls,
    ),
    has_inputs=False,
    shares=False,
)
