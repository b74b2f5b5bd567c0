"""Checkpoint: whether a tokenizer loads as its files say, its vocabulary, and a scan of many."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NotRequired

import streamlit as st
from pydantic import NonNegativeInt
from typing_extensions import TypedDict

from tokviz.checkpoints import Checkpoint, NoVocabularyError, Policy
from tokviz.checkpoints.pieces import pieces
from tokviz.checkpoints.vocabulary import Only, search
from tokviz.checks.inspection import Inspection, inspect
from tokviz.checks.scan import find_checkpoints, inspect_each
from tokviz.compare.splits import plain_texts
from tokviz.errors import TokvizError
from tokviz.findings import Finding
from tokviz.findings.text.vocabulary import no_vocabulary
from tokviz.jobs import Job, Progress
from tokviz.ui.actions import ApplyFix
from tokviz.ui.page import Action, Page, Results, send_file
from tokviz.ui.session.session import State
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar.picker import picker
from tokviz.views.payloads.inspection import InspectionPayload, ScanLine, inspection_payload, scan_line
from tokviz.wording import count

_PAGE_TOKENS = 120


@dataclass
class _Browsing(State):
    inspected: tuple[Checkpoint, list[str], Inspection] | None = None
    query: str = ""
    only: Only = "all"
    page: int = 0
    scan: Job[int] | None = None
    lines: list[ScanLine] = field(default_factory=list)

    def end(self) -> None:
        if self.scan:
            self.scan.cancel()


class ScanStatus(TypedDict):
    lines: list[ScanLine]
    busy: str | None
    fraction: float | None
    refusal: str | None
    stopped: str | None


class FoundTokens(TypedDict):
    tokens: list[tuple[int, str, str, bool]]
    """The id, the token, its text, and whether that is bytes."""
    total: int
    page: int
    pages: int
    query: str
    only: Only


class CheckpointData(TypedDict):
    inspection: NotRequired[InspectionPayload]
    vocabulary: NotRequired[FoundTokens | None]
    scan: ScanStatus


def _widgets(visit: Visit) -> None:
    with st.sidebar:
        picker(visit)


def _results(visit: Visit) -> Results[CheckpointData]:
    page = visit.session.state(_Browsing)
    job = page.scan
    scan: ScanStatus = {
        "busy": job.step if job and job.running else None,
        "lines": list(page.lines),
        "fraction": job.fraction if job else None,
        "refusal": str(job.error) if job and job.error else None,
        "stopped": _stopped(page),
    }
    try:
        inspection = _inspection(visit)
    except TokvizError as error:  # A scan does not need the checkpoint.
        return Results({"scan": scan}, error)
    tokens = _tokens(inspection.checkpoint, page.query, page.only, page.page) if inspection.checkpoint else None
    return Results({"inspection": inspection_payload(inspection), "vocabulary": tokens, "scan": scan})


def _stopped(page: _Browsing) -> str | None:
    job = page.scan
    if job is None or job.running or job.result is not None or not job.cancelled:
        return None
    return f"The scan was stopped after {count(len(page.lines), 'checkpoint')}, so the others were not checked."


def _inspection(visit: Visit) -> Inspection:
    page = visit.session.state(_Browsing)
    try:
        checkpoint = visit.checkpoint().unchanged
    except NoVocabularyError as error:
        return Inspection(visit.settings["checkpoint"], (no_vocabulary(error),))
    texts = []
    with suppress(TokvizError):  # Half-typed inputs elsewhere only mean fewer probes.
        texts = plain_texts(visit.case())
    if page.inspected is None or page.inspected[:2] != (checkpoint, texts):
        page.inspected = checkpoint, texts, inspect(checkpoint, visit.policy, texts)
    return page.inspected[2]


def _tokens(checkpoint: Checkpoint, query: str, only: Only, page: int) -> FoundTokens:
    found = search(checkpoint, query, only)
    pages = max(math.ceil(len(found) / _PAGE_TOKENS), 1)
    page = min(page, pages - 1)
    ids = found[page * _PAGE_TOKENS : (page + 1) * _PAGE_TOKENS]
    piece = pieces(checkpoint, ids)
    shown = [(id, piece[id].token, piece[id].text, piece[id].is_bytes) for id in ids]
    return {"tokens": shown, "total": len(found), "page": page, "pages": pages, "query": query, "only": only}


class Repair(ApplyFix):
    def findings(self, visit: Visit) -> Iterable[Finding]:
        return _inspection(visit).findings


class DownloadDiff(Action):
    type: Literal["diff"]

    def perform(self, visit: Visit) -> None:
        send_file(visit, "tokenizer_config.diff", (_inspection(visit).diff or "").encode())


class Search(Action):
    type: Literal["search"]
    query: str
    only: Only
    page: NonNegativeInt = 0

    def perform(self, visit: Visit) -> None:
        page = visit.session.state(_Browsing)
        page.query, page.only, page.page = self.query, self.only, self.page


class OpenToken(Action):
    """A token that no text gives alone, such as ##ing or part of a character, goes to Explore as its id."""

    type: Literal["send-token"]
    id: int
    text: str | None

    def perform(self, visit: Visit) -> None:
        is_typable = self.text is not None and visit.checkpoint().plain_ids([self.text]) == [[self.id]]
        inputs = {"texts": [self.text]} if is_typable else {"batch": {"input_ids": [[self.id]]}}
        visit.apply("Opened a token", inputs, visit.inputs)
        visit.session.go("explore")


class Scan(Action):
    type: Literal["scan"]
    folder: str

    def perform(self, visit: Visit) -> None:
        page, policy = visit.session.state(_Browsing), visit.policy
        page.end()
        lines = page.lines = []
        page.scan = Job(lambda progress: _run_scan(self.folder, policy, lines, progress))


class StopScan(Action):
    type: Literal["stop-scan"]

    def perform(self, visit: Visit) -> None:
        visit.session.state(_Browsing).end()


def _run_scan(root: str, policy: Policy, lines: list[ScanLine], progress: Progress) -> int:
    progress("Looking for checkpoints", None)
    folders = find_checkpoints(root, policy)
    outcomes = inspect_each(folders, policy)
    for done, folder in enumerate(folders):
        progress(f"Checking {done + 1:,} of {len(folders):,}", done / len(folders))
        lines.append(scan_line(str(folder), next(outcomes)))
    return len(folders)


PAGE = Page(
    name="checkpoint",
    title="Checkpoint",
    about="Check that a tokenizer loads as its files say, and browse its vocabulary.",
    results=_results,
    widgets=_widgets,
    actions=(Repair, DownloadDiff, Search, OpenToken, Scan, StopScan),
    has_inputs=False,
)
