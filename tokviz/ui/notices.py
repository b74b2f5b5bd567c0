"""What went wrong, with a button for each way out."""

from typing_extensions import TypedDict

from tokviz.checkpoints import DEMOS
from tokviz.encoding.chats.rendering import NoTemplateError
from tokviz.errors import TokvizError
from tokviz.tracebacks.reading import TracebackError
from tokviz.ui.actions import Dismiss, EditTemplate, OpenExample, Pick, Retry, SwitchMode, Unset
from tokviz.ui.session.visit import Visit

WayOut = Dismiss | EditTemplate | OpenExample | Pick | Retry | SwitchMode | Unset


class Notice(TypedDict):
    message: str
    ways: list[tuple[str, WayOut]]


def notices(visit: Visit, failure: TokvizError | None) -> list[Notice]:
    shown: list[Notice] = []
    if visit.complaint:
        shown.append({"message": visit.complaint, "ways": [("Dismiss", Dismiss(type="dismiss"))]})
    if failure:
        shown.append({"message": str(failure), "ways": list(_ways_out(visit, failure).items())})
    return shown


def _ways_out(visit: Visit, error: TokvizError) -> dict[str, WayOut]:
    ways: dict[str, WayOut] = {}
    if isinstance(error, TracebackError):
        return {f"Example: {each.title}": OpenExample(type="example", title=each.title) for each in error.known}
    if isinstance(error, NoTemplateError):
        ways["Use a plain template"] = EditTemplate(type="template")
    if "targets" in error.remedy and (checkpoint := visit.loaded()) and checkpoint.kind == "decoder":
        ways["Join them to the texts"] = SwitchMode(type="mode", mode="completions")
    if name := error.remedy.get("checkpoint"):
        ways[f"Use {name.rsplit('/')[-1]}"] = Pick(type="pick", name=name)
    for key in (*error.remedy, *(("pad_fix", "model", "revision") if visit.load_failed else ())):
        if key in visit.values and key != "checkpoint":
            ways[f"Unset {key}"] = Unset(type="unset", key=key)
    if visit.load_failed and error.may_pass:
        ways["Try again"] = Retry(type="retry")
    if visit.load_failed:
        ways |= {f"Use {name}": Pick(type="pick", name=name) for name in DEMOS}
    return ways
