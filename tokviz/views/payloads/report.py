"""A report, as web/report/report-view.js draws it."""

from collections.abc import Collection
from typing import Literal, get_args

from typing_extensions import TypedDict

from tokviz.encoding import Batch
from tokviz.findings.hints import Hint, hint
from tokviz.report import Report
from tokviz.views.conversations import Conversations, conversations
from tokviz.views.explainers import Addition, Strategy, additions, additions_line, strategies
from tokviz.views.labels import Answer, Tagged, answers, tagged_words, tags_line
from tokviz.views.payloads.batch import BatchPayload, batch_payload
from tokviz.views.payloads.decoded import DecodedPayload, decoded_rows
from tokviz.views.payloads.findings import FindingPayload, finding_payload
from tokviz.views.payloads.why import Focus, WhyPayload, why_payload

Tab = Literal["table", "why", "decoded", "python"]


class TagsPayload(TypedDict):
    summary: str
    texts: list[list[Tagged]]


class AdditionsPayload(TypedDict):
    summary: str
    tokens: list[Addition]


class ReportPayload(TypedDict):
    findings: list[FindingPayload]
    allClear: str | None
    hint: Hint | None
    conversations: Conversations | None
    batch: BatchPayload | None
    target: BatchPayload | None
    tags: TagsPayload | None
    answers: list[Answer]
    strategies: list[Strategy]
    additions: AdditionsPayload | None
    why: WhyPayload | None
    decoded: DecodedPayload | None
    python: str | None


def report_payload(report: Report, tabs: Collection[Tab] = get_args(Tab), focus: Focus = (0, 0)) -> ReportPayload:
    """Only the `tabs` that are named are computed. `focus` is the token whose split is to be explained."""
    batch = report.batch
    return {
        "findings": [finding_payload(finding) for finding in report.findings],
        "allClear": report.all_clear,
        "hint": hint(batch) if batch else None,
        "conversations": conversations(batch, report.findings) if batch else None,
        "batch": batch_payload(batch) if batch else None,
        "target": batch_payload(batch.target) if batch and batch.target else None,
        "tags": _tags(batch) if batch and report.case.tags else None,
        "answers": answers(batch) if batch else [],
        "strategies": strategies(batch) if batch else [],
        "additions": _additions(batch) if batch and report.case.added_tokens else None,
        "why": why_payload(batch, focus) if batch and "why" in tabs else None,
        "decoded": decoded_rows(batch) if batch and "decoded" in tabs else None,
        "python": report.python if "python" in tabs else None,
    }


def _additions(batch: Batch) -> AdditionsPayload:
    return {"summary": additions_line(batch), "tokens": additions(batch)}


def _tags(batch: Batch) -> TagsPayload:
    texts = tagged_words(batch)
    return {"summary": tags_line(batch, texts), "texts": texts}
