"""Fix padding: the fixes for a missing PAD side by side, and the proof on the real model."""

from dataclasses import dataclass
from typing import Literal

from typing_extensions import TypedDict

from tokviz.checkpoints import Checkpoint
from tokviz.encoding import Batch
from tokviz.errors import TokvizError
from tokviz.findings.settings.padding import PAD_ERROR
from tokviz.pad_fixes.archive import tokenizer_zip
from tokviz.pad_fixes.previews import Preview, previews, without_fix
from tokviz.snippets import literal
from tokviz.ui.page import Action, Page, Results, send_file
from tokviz.ui.proof_panel import CancelProof, ProofPanel, ProofStatus
from tokviz.ui.session.session import State
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar.settings import call_sidebar
from tokviz.views.payloads.findings import FindingPayload, finding_payload
from tokviz.views.payloads.pad_fixes import CardsPayload, cards_payload
from tokviz.views.payloads.report import ReportPayload, report_payload


@dataclass
class _Choices(State):
    # The string for a new PAD, and the fix whose whole script is open.
    new_pad: str | None = None
    open_script: str | None = None


class PadToken(TypedDict):
    token: str
    id: int
    isEos: bool


class ExistingPad(TypedDict):
    own: PadToken
    report: ReportPayload


class PadError(TypedDict):
    call: str
    text: str


class MissingPad(CardsPayload):
    error: PadError
    fixedBy: str | None
    findings: list[FindingPayload]


class FixPaddingData(TypedDict, total=False):
    padding: ExistingPad | MissingPad
    proof: ProofStatus
    report: ReportPayload
    """In place of the others, where there are no rows."""


def _results(visit: Visit) -> Results[FixPaddingData]:
    if visit.mode == "batch":
        raise TokvizError(
            "A PAD fix cannot change pasted ids: audit them on Explore, or switch to Texts to compare the fixes."
        )
    report, choices = visit.usual_report(), visit.session.state(_Choices)
    if report.batch is None:
        return Results({"report": report_payload(report, ())})
    case, checkpoint, options = report.case, report.batch.checkpoint, None
    padding: ExistingPad | MissingPad
    if pad := checkpoint.unchanged.facts.pad:
        token: PadToken = {"token": pad.token, "id": pad.id, "isEos": pad.id in checkpoint.stop_ids}
        padding = {"own": token, "report": report_payload(report, ())}
    else:
        options = _previews(visit, checkpoint)
        padding = MissingPad(
            error={"call": f"padding={literal(without_fix(case).padding)}", "text": PAD_ERROR},
            fixedBy=next((preview.title for preview in options if preview.kind == case.pad_fix), None),
            findings=[finding_payload(finding) for finding in report.findings] if case.pad_fix else [],
            **cards_payload(options, case, choices.open_script),
        )
    proof = visit.state(ProofPanel).payload(_batch_to_prove(visit, report.batch, options), visit.policy)
    return Results({"padding": padding, "proof": proof})


def _previews(visit: Visit, checkpoint: Checkpoint) -> list[Preview]:
    case = visit.case()
    token = case.pad_token if case.pad_fix == "add-pad" else visit.session.state(_Choices).new_pad
    return previews(case, checkpoint, visit.policy, token)


def _batch_to_prove(visit: Visit, batch: Batch | None, options: list[Preview] | None = None) -> Batch:
    """The case's own batch, with the recommended PAD if it has none. Its side stays as it is set."""
    if batch is None:
        raise TokvizError("There is no batch to run: pick a checkpoint that loads.")
    return batch if batch.checkpoint.facts.pad else (options or _previews(visit, batch.checkpoint))[0].as_set


def _chosen(visit: Visit, kind: str) -> Preview:
    for preview in _previews(visit, visit.checkpoint()):
        if preview.kind == kind:
            return preview
    raise TokvizError("That fix does not apply to this checkpoint: pick one of those that are shown.")


class UseFix(Action):
    type: Literal["use"]
    kind: str

    def perform(self, visit: Visit) -> None:
        preview = _chosen(visit, self.kind)
        visit.apply(f"Applied: {preview.title}", preview.fix.set, preview.fix.unset)


class NamePad(Action):
    type: Literal["name-pad"]
    token: str

    def perform(self, visit: Visit) -> None:
        token = self.token.strip() or None
        visit.case().apply({"pad_token": token})  # Raises for a string that cannot be one.
        visit.session.state(_Choices).new_pad = token
        if visit.values.get("pad_fix") == "add-pad":
            visit.set({"pad_token": token})


class DownloadTokenizer(Action):
    type: Literal["download"]
    kind: str

    def perform(self, visit: Visit) -> None:
        send_file(visit, f"tokenizer-{self.kind}.zip", tokenizer_zip(_chosen(visit, self.kind).batch.checkpoint))


class ShowScript(Action):
    type: Literal["script"]
    kind: str | None

    def perform(self, visit: Visit) -> None:
        visit.session.state(_Choices).open_script = self.kind


class Prove(Action):
    type: Literal["prove"]

    def perform(self, visit: Visit) -> None:
        visit.state(ProofPanel).start(_batch_to_prove(visit, visit.usual_report().batch), visit.policy)


PAGE = Page(
    name="fix_padding",
    title="Fix padding",
    about="Give a tokenizer a PAD token, and prove on the real model that padding changes nothing.",
    results=_results,
    widgets=call_sidebar,
    actions=(UseFix, NamePad, DownloadTokenizer, ShowScript, Prove, CancelProof),
)
