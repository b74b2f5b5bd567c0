"""A report as one HTML file that needs no server and no network."""

import html
import json
from pathlib import Path
from string import Template

from tokviz.inspection.check import Inspection
from tokviz.report import Report
from tokviz.views.assets import script, styles
from tokviz.views.captions import checkpoint_lines
from tokviz.views.inspection import inspection_payload
from tokviz.views.payload import report_payload


def html_page(report: Report | Inspection) -> str:
    if isinstance(report, Inspection):
        name, checkpoint, shown = report.name, report.checkpoint, {"inspection": inspection_payload(report)}
    else:
        name, checkpoint = report.case.checkpoint, report.batch.checkpoint if report.batch else None
        shown = {"report": report_payload(report)}
    data = {"name": name, "about": " · ".join(checkpoint_lines(checkpoint)) if checkpoint else "", **shown}
    page = Template((Path(__file__).parent / "web" / "page.html").read_text(encoding="utf-8"))
    return page.substitute(
        title=html.escape(f"tokviz: {name}"),
        styles=styles("theme", "report", "tokens", "why", "checkpoints"),
        # With no "<" in it, no text can close the script element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script("standalone"),
    )


def notebook_frame(report: Report | Inspection) -> str:
    """The page in a frame, which keeps its styles and the notebook's apart."""
    source = html.escape(html_page(report))
    return f'<iframe title="tokviz" style="width:100%;height:640px;border:0" srcdoc="{source}"></iframe>'
