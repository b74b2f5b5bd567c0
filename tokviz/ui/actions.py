"""What the buttons inside the component do."""

import base64
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tokviz.case import Case
from tokviz.case_files import read_cases, write_case
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE
from tokviz.errors import TokvizError, as_sentence
from tokviz.examples import EXAMPLES
from tokviz.findings import Finding
from tokviz.findings.hints import hint
from tokviz.links import to_link
from tokviz.pasted import read_chats
from tokviz.ui.visit import Visit
from tokviz.views.html import html_page
from tokviz.wording import quote

Action = dict[str, Any]
Handler = Callable[[Visit, Action], None]


def perform(visit: Visit, action: Action, page_handlers: Mapping[str, Handler]) -> None:
    try:
        # An action can arrive after its page was left.
        if handler := page_handlers.get(action["type"]) or _HANDLERS.get(action["type"]):
            with as_sentence():
                handler(visit, action)
    except TokvizError as error:
        visit.complaint = str(error)


def send_file(visit: Visit, name: str, content: bytes) -> None:
    visit.answer(file={"name": name, "content": base64.b64encode(content).decode()})


def apply_fix(visit: Visit, findings: Iterable[Finding], action: Action) -> None:
    """The fix is looked up anew, so that one which rewrites the texts cannot undo a later keystroke."""
    for finding in findings:
        for fix in finding.fixes:
            if (finding.code, fix.label) == (action["code"], action["label"]):
                visit.apply(f"Applied: {fix.label}", fix.set, fix.unset)
                return


def _hint(visit: Visit, action: Action) -> None:
    batch = visit.report().batch
    if batch and (offered := hint(batch)):
        visit.set(offered.set)


def _example(visit: Visit, action: Action) -> None:
    example = next(example for example in EXAMPLES if example.title == action["title"])
    visit.open(f"Example: {example.title}", Case.from_dict(example.case))


def _open(visit: Visit, action: Action) -> None:
    name = quote(action["name"])
    if action["content"] is None:
        raise TokvizError(f"{name} is over 20 MB, too large for a case: pick the file that Export saved.")
    first, *others = read_cases(base64.b64decode(action["content"]), name)
    if isinstance(first, TokvizError):
        raise first
    visit.open(f"Opened the first of {len(others) + 1} cases in {name}" if others else f"Opened {name}", first)


def _paste_chats(visit: Visit, action: Action) -> None:
    try:
        keys = read_chats(action["text"])
        case = Case.from_dict({"checkpoint": visit.values["checkpoint"], **keys}).to_dict()
    except TokvizError as error:
        visit.answer(pasteRefusal=str(error))
    else:
        visit.apply("Pasted a chat", {key: case[key] for key in keys})
        visit.revise()  # Closes the menu, even if nothing changed.


def _template(visit: Visit, action: Action) -> None:
    own = visit.checkpoint().facts.chat_template
    visit.apply("Copied the template" if own else "Added a plain template", {"chat_template": own or PLAIN_TEMPLATE})


def _share(visit: Visit, action: Action) -> None:
    try:
        link = to_link(visit.case(), action["address"])
    except TokvizError as error:
        visit.answer(refusal=str(error))
    else:
        visit.answer(link=link, note="This link holds the texts and settings, and opens where this server is reached.")


def _export(visit: Visit, action: Action) -> None:
    if action["what"] == "case":
        send_file(visit, "tokviz-case.json", write_case(visit.case()).encode())
        return
    report = visit.report()
    if action["what"] == "html":
        send_file(visit, "tokviz.html", html_page(report).encode())
    elif report.batch is None:
        raise TokvizError("There is no batch to export: pick a checkpoint that loads.")
    elif action["what"] == "python":
        send_file(visit, "batch.py", report.python.encode())
    else:
        from tokviz.views.table import token_csv  # pandas is slow to import

        send_file(visit, "tokens.csv", token_csv(report.batch))


_HANDLERS: dict[str, Handler] = {
    "fix": lambda visit, action: apply_fix(visit, visit.report().findings, action),
    "example": _example,
    "open": _open,
    "share": _share,
    "export": _export,
    "undo": lambda visit, _: visit.undo(),
    "paste-chats": _paste_chats,
    "template": _template,
    "mode": lambda visit, action: visit.switch(action["mode"]),
    "truncation": lambda visit, action: visit.set({"truncation": action["name"]}),
    "hint": _hint,
    "restore": lambda visit, action: visit.restore(action["values"]),
    "retry": lambda visit, _: visit.retry(),
    "pick": lambda visit, action: visit.pick(action["name"]),
    "unset": lambda visit, action: visit.set(dict.fromkeys(action["keys"])),
    "dismiss": lambda visit, _: setattr(visit, "complaint", None),
    "focus": lambda visit, action: setattr(visit, "focus", (action["source"], action["index"])),
    "tab": lambda visit, action: setattr(visit, "tab", action["tab"]),
}
