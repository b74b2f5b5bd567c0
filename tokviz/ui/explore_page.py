"""What Explore shows for a visit."""

from typing import Any

from tokviz.case import Case
from tokviz.errors import TokvizError
from tokviz.report import report
from tokviz.ui.modes import parse_typed
from tokviz.ui.visit import Visit
from tokviz.views.payload import report_payload

_LABEL_KEYS = {"tags", "answer_spans", "targets"}


def results(visit: Visit) -> dict[str, Any]:
    try:
        return {"report": report_payload(visit.report(), [visit.tab], visit.focus)}
    except TokvizError as error:
        if not (faulty := _LABEL_KEYS & error.remedy.keys()):
            raise
        # Labels are out of step for as long as they are being typed, and the rows can be shown without them.
        case = Case.from_dict(parse_typed(visit.values) | dict.fromkeys(faulty))
        return {"report": report_payload(report(case, visit.checkpoint()), [visit.tab], visit.focus), "failure": error}
