"""A report as one HTML file that needs no server and no network."""

import html
from dataclasses import replace
from string import Template

from typing_extensions import TypedDict

from tokviz.case import Case
from tokviz.checks.inspection import Inspection
from tokviz.compare.diff import Diff
from tokviz.dataset.checking.report import SetReport
from tokviz.report import Report
from tokviz.runs.report import RunReport
from tokviz.views.assets import asset
from tokviz.views.captions import checkpoint_lines
from tokviz.views.payloads import to_json
from tokviz.views.payloads.inspection import InspectionPayload, inspection_payload
from tokviz.views.payloads.report import ReportPayload, report_payload

Exportable = Report | Inspection | SetReport | RunReport | Diff


class Exported(TypedDict):
    name: str
    about: str
    report: ReportPayload | None
    inspection: InspectionPayload | None


def _exported(report: Exportable) -> Exported:
    if isinstance(report, Diff):
        shown = report_payload(Report(Case(checkpoint=report.names[0]), report.findings)) | {"allClear": None}
        return {"name": " and ".join(report.names), "about": report.verdict, "report": shown, "inspection": None}
    if isinstance(report, RunReport) and not report.worst_first:
        shown = report_payload(Report(Case(checkpoint="run"), report.findings)) | {"allClear": None}
        return {"name": "A run", "about": report.summary, "report": shown, "inspection": None}
    if isinstance(report, SetReport | RunReport):
        worst = report.worst
        marks = {finding.code: finding.cells for finding in worst.findings}
        findings = tuple(replace(finding, cells=marks.get(finding.code, ())) for finding in report.findings)
        follows = "A few of the worst rows follow" if isinstance(report, SetReport) else "The worst batch follows"
        return _exported(replace(worst, findings=findings)) | {"about": f"{report.summary} {follows}."}
    checkpoint = report.checkpoint
    return {
        "name": report.name,
        "about": " · ".join(checkpoint_lines(checkpoint)) if checkpoint else "",
        "report": report_payload(report) if isinstance(report, Report) else None,
        "inspection": inspection_payload(report) if isinstance(report, Inspection) else None,
    }


def html_page(report: Exportable) -> str:
    page, exported = Template(asset("export/page.html")), _exported(report)
    return page.substitute(
        title=html.escape(f"tokviz: {exported['name']}"),
        styles=asset("bundle/standalone.css"),
        # With no "<" in it, no text can close the script element.
        data=to_json(exported).replace("<", "\\u003c"),
        script=asset("bundle/standalone.js"),
    )


def notebook_frame(report: Exportable) -> str:
    """The page in a frame, which keeps its styles and the notebook's apart."""
    source = html.escape(html_page(report))
    return f'<iframe title="tokviz" style="width:100%;height:640px;border:0" srcdoc="{source}"></iframe>'
