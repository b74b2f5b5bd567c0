"""The actions that every page takes."""

import base64
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from tokviz.case import Case
from tokviz.case.files import read_cases, write_case
from tokviz.case.inputs import INPUT_KEYS, Mode
from tokviz.case.links import to_link
from tokviz.case.pasted import read_chats
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE
from tokviz.errors import TokvizError
from tokviz.findings import Finding
from tokviz.findings.hints import hint
from tokviz.runs.recording import is_recording
from tokviz.ui.case_keys import Inputs
from tokviz.ui.examples import EXAMPLES
from tokviz.ui.page import Action, send_file
from tokviz.ui.session.data import miss_files
from tokviz.ui.session.departure import living_session
from tokviz.ui.session.session import PasteRefusal, ShareLink
from tokviz.ui.session.visit import Visit
from tokviz.views.exports.html import html_page
from tokviz.views.payloads.costs import deciding, with_setting
from tokviz.wording import quote


class Edit(Action):
    """What is typed. A change that is named as a `step`, such as removing a text, is undone by itself."""

    type: Literal["edit"]
    revision: str
    inputs: Inputs
    step: str | None = None

    def perform(self, visit: Visit) -> None:
        visit.take_typed({key: self.inputs.get(key) for key in INPUT_KEYS}, self.revision, self.step)


class Restore(Action):
    """What the tab had before a reload or a restart."""

    type: Literal["restore"]
    values: dict[str, object] | None
    revision: str | None
    sessions: list[str] = Field(default_factory=list)
    """Those that may hold its uploads. Only the tab itself knows their ids."""
    files: dict[str, str] = Field(default_factory=dict)

    def perform(self, visit: Visit) -> None:
        for earlier in filter(None, map(living_session, self.sessions)):
            visit.session.take_over(earlier)
        miss_files(visit.session, self.files)
        if self.values is not None:
            visit.session.state(Visit).restore(self.values, self.revision)


class ApplyFix(Action):
    """The fix is looked up anew, so that one which rewrites the texts cannot undo a later keystroke."""

    type: Literal["fix"]
    code: str
    label: str

    def findings(self, visit: Visit) -> Iterable[Finding]:
        return visit.report().findings

    def perform(self, visit: Visit) -> None:
        for finding in self.findings(visit):
            for fix in finding.fixes:
                if (finding.code, fix.label) == (self.code, self.label):
                    visit.apply(f"Applied: {fix.label}", fix.set, fix.unset)
                    return


class FollowHint(Action):
    type: Literal["hint"]

    def perform(self, visit: Visit) -> None:
        batch = visit.report().batch
        if batch and (offered := hint(batch)):
            visit.set(offered.set)


class OpenExample(Action):
    type: Literal["example"]
    title: str

    def perform(self, visit: Visit) -> None:
        example = next(example for example in EXAMPLES if example.title == self.title)
        visit.open(f"Example: {example.title}", Case.from_dict(example.case))


class OpenFile(Action):
    type: Literal["open"]
    name: str
    content: str | None
    """In base64. A file that is too large is not sent."""

    def perform(self, visit: Visit) -> None:
        name = quote(self.name)
        if self.content is None:
            raise TokvizError(
                f"{name} is over 20 MB, too large for a case: pick the file that Export saved, "
                "or give a recording to “Revision, upload, versions” in the sidebar."
            )
        if is_recording(data := base64.b64decode(self.content)):
            visit.open_recording(self.name, data)
            return
        first, *others = read_cases(data, name)
        if isinstance(first, TokvizError):
            raise first
        visit.open(f"Opened the first of {len(others) + 1} cases in {name}" if others else f"Opened {name}", first)


class PasteChats(Action):
    type: Literal["paste-chats"]
    text: str

    def perform(self, visit: Visit) -> None:
        label = "Pasted a chat"

        def takes_pictures() -> bool:
            nonlocal label
            if not (takes := visit.checkpoint().takes_pictures):
                label += " without its pictures, as this checkpoint takes none"
            return takes

        try:
            keys = read_chats(self.text, takes_pictures=takes_pictures)
            case = Case.from_dict({"checkpoint": visit.values["checkpoint"], **keys}).to_dict()
        except TokvizError as error:
            visit.session.answer(PasteRefusal(str(error)))
        else:
            visit.apply(label, {key: case[key] for key in keys})
            visit.revise()  # Closes the menu, even if nothing changed.


class EditTemplate(Action):
    type: Literal["template"]

    def perform(self, visit: Visit) -> None:
        template = visit.checkpoint().facts.chat_template
        label = "Copied the template" if template else "Added a plain template"
        visit.apply(label, {"chat_template": template or PLAIN_TEMPLATE})


class Share(Action):
    type: Literal["share"]
    address: str

    def perform(self, visit: Visit) -> None:
        try:
            link = to_link(visit.case(), self.address)
        except TokvizError as error:
            visit.session.answer(ShareLink(None, str(error)))
        else:
            says = "This link holds the texts and settings, and opens where this server is reached."
            visit.session.answer(ShareLink(link, says))


class Export(Action):
    type: Literal["export"]
    what: Literal["case", "html", "python", "csv"]

    def perform(self, visit: Visit) -> None:
        if self.what == "case":
            send_file(visit, "tokviz-case.json", write_case(visit.case()).encode())
            return
        report = visit.report()
        if self.what == "html":
            send_file(visit, "tokviz.html", html_page(report).encode())
        elif report.batch is None:
            remedy = "this call has no rows, so export it as HTML" if visit.recorded else "pick a checkpoint that loads"
            raise TokvizError(f"There is no batch to export: {remedy}.")
        elif self.what == "python":
            send_file(visit, "batch.py", report.python.encode())
        else:
            from tokviz.views.exports.table import token_csv  # pandas is slow to import

            send_file(visit, "tokens.csv", token_csv(report.batch))


class UndoOrRedo(Action):
    type: Literal["undo", "redo"]

    def perform(self, visit: Visit) -> None:
        visit.travel(self.type)


class SwitchMode(Action):
    type: Literal["mode"]
    mode: Mode

    def perform(self, visit: Visit) -> None:
        visit.switch(self.mode)


class SetTruncation(Action):
    type: Literal["truncation"]
    name: Literal["longest_first", "only_first", "only_second"]

    def perform(self, visit: Visit) -> None:
        visit.set({"truncation": self.name})


class SetCost(Action):
    type: Literal["cost"]
    name: str
    value: bool | int

    def perform(self, visit: Visit) -> None:
        checkpoint = visit.checkpoint()
        if checkpoint.processor and self.name in deciding(checkpoint):
            given = visit.settings_case().processor_kwargs
            visit.set({"processor_kwargs": with_setting(checkpoint.processor, given, self.name, self.value)})


class Pick(Action):
    type: Literal["pick"]
    name: str

    def perform(self, visit: Visit) -> None:
        visit.pick(self.name)


class Unset(Action):
    type: Literal["unset"]
    key: str

    def perform(self, visit: Visit) -> None:
        visit.set({self.key: None})


class Retry(Action):
    type: Literal["retry"]

    def perform(self, visit: Visit) -> None:
        visit.retry()


class Dismiss(Action):
    type: Literal["dismiss"]

    def perform(self, visit: Visit) -> None:
        visit.complaint = None


class Go(Action):
    type: Literal["go"]
    page: Literal["explore", "fix_padding", "learn"]
    lesson: str | None = None

    def perform(self, visit: Visit) -> None:
        visit.session.go(self.page, **({"lesson": self.lesson} if self.lesson else {}))


class Poll(Action):
    """Asks only for the page's data again, while work runs in the background."""

    type: Literal["poll"]

    def perform(self, visit: Visit) -> None:
        pass


COMMON: tuple[type[Action], ...] = (
    *(Edit, Restore, SwitchMode, PasteChats, EditTemplate, UndoOrRedo),
    *(ApplyFix, FollowHint, SetTruncation, SetCost, Pick, Unset, Retry, Dismiss),
    *(OpenExample, OpenFile, Share, Export, Go, Poll),
)
