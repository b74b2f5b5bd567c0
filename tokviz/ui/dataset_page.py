"""What the Dataset page shows for a visit, and what its buttons do."""

import json
from dataclasses import asdict, replace
from typing import Any

import streamlit as st

from tokviz.case import Case, settings_only
from tokviz.checkpoints import Policy
from tokviz.checkpoints.reference import LOADING_KEYS
from tokviz.corpus.advice import settings_script
from tokviz.corpus.columns import choose_columns
from tokviz.corpus.costs import Costs
from tokviz.corpus.files import DataFile, find_files
from tokviz.corpus.rows import open_tables
from tokviz.corpus.sample import sample_file
from tokviz.corpus.survey import Data, Survey, survey
from tokviz.corpus.table import Reading, Table
from tokviz.corpus.timing import time_calls
from tokviz.errors import TokvizError
from tokviz.jobs import Job
from tokviz.ui.actions import Action, Handler, send_file
from tokviz.ui.dataset_state import DatasetState, dataset_state
from tokviz.ui.visit import Visit
from tokviz.views.survey import shown_rows, survey_csv, survey_dict
from tokviz.views.survey_payload import source_payload, survey_payload


def results(visit: Visit) -> dict[str, Any]:
    state = dataset_state()
    name = state.path or ", ".join(file.name for file in state.uploads)
    shown: dict[str, Any] = {"name": name, "reading": asdict(state.reading)}
    try:
        _fill(shown, visit, state)
    except TokvizError as error:  # The controls that can mend it stay.
        return {"dataset": shown, "failure": error}
    return {"dataset": shown}


def _fill(shown: dict[str, Any], visit: Visit, state: DatasetState) -> None:
    """Add to `shown` stage by stage, for as long as each is done."""
    policy, reading = visit.policy, state.reading
    opening = state.job("open", (state.source, reading), lambda _: _open(state, reading, policy))
    if not (opened := _outcome(opening, shown)):
        return
    files, table = opened
    shown["source"] = source_payload(files, table, None)
    data = Data(files, reading, table, choose_columns(table, reading))
    shown["source"] = source_payload(files, table, data.columns)
    checkpoint, sample, template = visit.checkpoint(), state.sample, visit.values.get("chat_template")
    key = (opening, checkpoint, sample, template)
    measuring = state.job("survey", key, lambda progress: survey(data, checkpoint, progress, sample, template))
    if not (measured := _outcome(measuring, shown)):
        return
    costs = _costs(measured, state)
    python = settings_script(measured, costs, settings_only(visit.values))
    shown["survey"] = {**survey_payload(measured, costs), "python": python, "asked": state.max_length}
    of, timing = state.jobs.get("timing", (None, None))
    if timing and of is measured and (timed := _outcome(timing, shown)):
        shown["survey"]["timing"] = str(timed)


def _open(state: DatasetState, reading: Reading, policy: Policy) -> tuple[list[DataFile], Table]:
    files = find_files(state.path, policy) if state.path else state.uploads or [sample_file()]
    table = next(open_tables(files, reading))
    table.head  # noqa: B018  Read now, off the page's thread.
    return files, table


def _outcome(job: Job[Any], shown: dict[str, Any]) -> Any:
    if job.cancelled:
        shown["cancelled"] = True
    elif job.running:
        shown |= {"busy": job.step, "fraction": job.fraction}
    elif job.error:
        raise job.error.with_traceback(None)
    else:
        return job.result
    return None


def _costs(measured: Survey, state: DatasetState) -> Costs:
    max_length = state.max_length and max(state.max_length, measured.tally.specials + 1)
    return measured.costs(max_length, state.batch_size, state.multiple)


def _measured() -> Survey:
    _, job = dataset_state().jobs.get("survey", (None, None))
    if job is None or job.result is None:
        raise TokvizError("The data is being measured again: wait for that to end.")
    measured: Survey = job.result
    return measured


def _read_as(visit: Visit, action: Action) -> None:
    state = dataset_state()
    state.reading, state.max_length = replace(state.reading, **action["changes"]), None


def _cancel(visit: Visit, action: Action) -> None:
    # The timing has a button of its own to start it again, and the lengths stay.
    dataset_state().forget("timing")
    for _, job in dataset_state().jobs.values():
        if job.running:
            job.cancel()


def _again(visit: Visit, action: Action) -> None:
    dataset_state().forget()


def _use_sample(visit: Visit, action: Action) -> None:
    dataset_state().use([], "")
    st.session_state["sidebar_is_stale"] = True


def _open_row(visit: Visit, action: Action) -> None:
    measured = _measured()
    rows = (row for listed in shown_rows(measured).values() for _, row in listed)
    row = next(row for row in rows if row.number == action["row"])
    cut = {"truncation": True, "max_length": _costs(measured, dataset_state()).max_length}
    loading = {key: visit.values.get(key) for key in LOADING_KEYS}
    visit.open(f"Opened row {row.number:,}", Case.from_dict({**loading, **measured.inputs(row), **cut}))
    st.session_state["next_page"] = "explore"


def _download(visit: Visit, action: Action) -> None:
    report = survey_dict(_measured(), _costs(_measured(), dataset_state()), settings_only(visit.values))
    if action["what"] == "csv":
        send_file(visit, "lengths.csv", survey_csv(report))
    else:
        send_file(visit, "lengths.json", json.dumps(report, indent=2).encode())


def _time(visit: Visit, action: Action) -> None:
    measured = _measured()
    dataset_state().job("timing", measured, lambda progress: time_calls(measured, progress))


ACTIONS: dict[str, Handler] = {
    "read-as": _read_as,
    "max-length": lambda visit, action: setattr(dataset_state(), "max_length", action["value"]),
    "cancel": _cancel,
    "again": _again,
    "use-sample": _use_sample,
    "open-row": _open_row,
    "download": _download,
    "time": _time,
}
