"""What the Checkpoint page shows for a visit, and what its buttons do."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from tokviz.checkpoints import Checkpoint, NoVocabularyError, Policy
from tokviz.checkpoints.pieces import pieces
from tokviz.checkpoints.vocabulary import Only, search
from tokviz.compare.splits import plain_texts
from tokviz.errors import TokvizError
from tokviz.findings.vocabulary import no_vocabulary
from tokviz.inspection.check import Inspection, inspect
from tokviz.inspection.scan import find_checkpoints, inspect_each
from tokviz.jobs import Job, Progress
from tokviz.ui.actions import Action, Handler, apply_fix, send_file
from tokviz.ui.visit import Visit
from tokviz.views.inspection import inspection_payload, scan_line

_MOST_TOKENS = 120


@dataclass
class _Page:
    inspected: tuple[Checkpoint, list[str], Inspection] | None = None
    query: str = ""
    only: Only = "all"
    scan: Job[None] | None = None
    lines: list[dict[str, Any]] = field(default_factory=list)


def _page() -> _Page:
    page: _Page = st.session_state.setdefault("checkpoint_page", _Page())
    return page


def results(visit: Visit) -> dict[str, Any]:
    page = _page()
    job = page.scan
    scan = {
        "lines": list(page.lines),
        "busy": job.step if job and job.running else None,
        "fraction": job and job.fraction,
        "refusal": str(job.error) if job and job.error else None,
    }
    try:
        inspection = _inspection(visit)
    except TokvizError as error:  # A scan does not need the checkpoint.
        return {"scan": scan, "failure": error}
    tokens = inspection.checkpoint and _tokens(inspection.checkpoint, page.query, page.only)
    return {"inspection": inspection_payload(inspection), "vocabulary": tokens, "scan": scan}


def _inspection(visit: Visit) -> Inspection:
    page = _page()
    try:
        checkpoint = visit.checkpoint().unchanged
    except NoVocabularyError as error:
        return Inspection(visit.values["checkpoint"], (no_vocabulary(error),))
    texts = []
    with suppress(TokvizError):  # Half-typed inputs elsewhere only mean fewer probes.
        texts = plain_texts(visit.case())
    if page.inspected is None or page.inspected[:2] != (checkpoint, texts):
        page.inspected = checkpoint, texts, inspect(checkpoint, visit.policy, texts)
    return page.inspected[2]


def _tokens(checkpoint: Checkpoint, query: str, only: Only) -> dict[str, Any]:
    found = search(checkpoint, query, only)
    piece = pieces(checkpoint, found[:_MOST_TOKENS])
    shown = [(id, piece[id].token, piece[id].text, piece[id].is_bytes) for id in found[:_MOST_TOKENS]]
    return {"tokens": shown, "total": len(found), "query": query, "only": only}


def _search(visit: Visit, action: Action) -> None:
    _page().query, _page().only = action["query"], action["only"]


def _send_token(visit: Visit, action: Action) -> None:
    """A token that no text gives alone, such as ##ing or part of a character, goes as its id."""
    id, text = action["id"], action["text"]
    is_typable = text is not None and visit.checkpoint().plain_ids([text]) == [[id]]
    inputs = {"texts": [text]} if is_typable else {"batch": {"input_ids": [[id]]}}
    visit.apply("Opened a token", inputs, visit.inputs)
    st.session_state["next_page"] = "explore"


def _scan(visit: Visit, action: Action) -> None:
    page, policy = _page(), visit.policy
    if page.scan:
        page.scan.cancel()
    lines = page.lines = []
    page.scan = Job(lambda progress: _run_scan(action["folder"], policy, lines, progress))
    visit.at_end.callback(page.scan.cancel)


def _run_scan(root: str, policy: Policy, lines: list[dict[str, Any]], progress: Progress) -> None:
    progress("Looking for checkpoints", None)
    folders = find_checkpoints(root, policy)
    outcomes = inspect_each(folders, policy)
    for done, folder in enumerate(folders):
        progress(f"Checking {done + 1:,} of {len(folders):,}", done / len(folders))
        lines.append(scan_line(str(folder), next(outcomes)))


ACTIONS: dict[str, Handler] = {
    "fix": lambda visit, action: apply_fix(visit, _inspection(visit).findings, action),
    "diff": lambda visit, _: send_file(visit, "tokenizer_config.diff", (_inspection(visit).diff or "").encode()),
    "search": _search,
    "send-token": _send_token,
    "scan": _scan,
    "stop-scan": lambda visit, _: scan.cancel() if (scan := _page().scan) else None,
}
