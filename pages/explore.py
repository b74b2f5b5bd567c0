"""Explore: what the model receives, and what is wrong with it."""

from typing import Any

from tokviz.ui.frame import begin_page
from tokviz.ui.visit import Visit
from tokviz.ui.workbench import Page, workbench
from tokviz.views.payload import report_payload


def results(visit: Visit) -> dict[str, Any]:
    return {"report": report_payload(visit.report(), [visit.tab], visit.focus)}


workbench(begin_page(), Page(results))
