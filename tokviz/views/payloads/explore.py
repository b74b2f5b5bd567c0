"""The part of Explore that follows from the case alone, and so can be worked out in any process."""

from pydantic_core import to_json
from typing_extensions import TypedDict

from tokviz.report import Report
from tokviz.views.payloads.costs import CostsPayload, costs_payload
from tokviz.views.payloads.length import LengthPayload, length_payload
from tokviz.views.payloads.report import ReportPayload, Tab, report_payload
from tokviz.views.payloads.why import Focus


class Explored(TypedDict):
    report: ReportPayload
    tab: Tab
    """The one tab whose content is in the report."""
    length: LengthPayload | None
    costs: CostsPayload | None


def explored(report: Report, tab: Tab, focus: Focus) -> str:
    """As JSON, by pydantic's writer, which is several times quicker on long lists of numbers."""
    length = length_payload(report.batch) if report.batch else None
    costs = costs_payload(report.batch) if report.batch else None
    payload: Explored = {"report": report_payload(report, [tab], focus), "tab": tab, "length": length, "costs": costs}
    return to_json(payload, fallback=vars).decode()
