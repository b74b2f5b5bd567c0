"""A report as one HTML file that needs no server and no network."""

import html
from string import Template

from typing_extensions import TypedDict

from tokviz.checks.inspection import Inspection
from tokviz.report import Report
from tokviz.views.assets import asset
from tokviz.views.captions import checkpoint_lines
from tokviz.views.payloads import to_json
from tokviz.views.payloads.inspection import InspectionPayload, inspection_payload
from tokviz.views.payloads.report import ReportPayload, report_payload


class Exported(TypedDict):
    name: str
    about: str
    report: ReportPayload | None
    inspection: InspectionPayload | None


def _exported(report: Report | Inspection) -> Exported:
    checkpoint = report.checkpoint
    return {
        "name": report.name,
        "about": " · ".join(checkpoint_lines(checkpoint)) if checkpoint else "",
        "report": report_payload(report) if isinstance(report, Report) else None,
        "inspection": inspection_payload(report) if isinstance(report, Inspection) else None,
    }


def html_page(report: Report | Inspection) -> str:
    page = Template(asset("export/page.html"))
    return page.substitute(
        title=html.escape(f"tokviz: {report.name}"),
        styles=asset("bundle/standalone.css"),
        # With no "<" in it, no text can close the script element.
        data=to_json(_exported(report)).replace("<", "\\u003c"),
        script=asset("bundle/standalone.js"),
    )


def notebook_frame(report: Report | Inspection) -> str:
    """The page in a frame, which keeps its styles and the notebook's apart."""
    source = html.escape(html_page(report))
    return f'<iframe title="tokviz" style="width:100%;height:640px;border:0" srcdoc="{source}"></iframe>'
