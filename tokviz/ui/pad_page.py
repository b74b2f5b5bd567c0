"""What the Fix padding page shows for a visit, and what its buttons do."""

from typing import Any

from tokviz.encoding import Batch
from tokviz.errors import TokvizError
from tokviz.findings.padding import PAD_ERROR
from tokviz.padding.archive import tokenizer_zip
from tokviz.padding.previews import Preview, previews, without_fix
from tokviz.snippets import literal
from tokviz.ui.actions import Action, Handler, send_file
from tokviz.ui.visit import Visit
from tokviz.views.pad_payload import cards_payload
from tokviz.views.payload import finding_payload, report_payload


def results(visit: Visit) -> dict[str, Any]:
    if visit.mode == "batch":
        raise TokvizError(
            "A PAD fix cannot change pasted ids: audit them on Explore, or switch to Texts to compare the fixes."
        )
    report = visit.report()
    if report.batch is None:
        return {"report": report_payload(report, ())}
    case, checkpoint = report.case, report.batch.checkpoint
    if own := checkpoint.unchanged.facts.pad:
        shares = own.id in checkpoint.stop_ids
        page: dict[str, Any] = {
            "own": {"token": own.token, "id": own.id, "isEos": shares},
            "report": report_payload(report, ()),
        }
        return {"padding": page, "proof": visit.proof.payload(_batch_to_prove(visit), visit.policy)}
    options = _previews(visit)
    page = {
        "error": {"call": f"padding={literal(without_fix(case).padding)}", "text": PAD_ERROR},
        "fixedBy": next((preview.title for preview in options if preview.kind == case.pad_fix), None),
        "findings": [finding_payload(finding) for finding in report.findings] if case.pad_fix else [],
        **cards_payload(options, case, visit.open_script),
    }
    return {"padding": page, "proof": visit.proof.payload(_batch_to_prove(visit, options), visit.policy)}


def _previews(visit: Visit) -> list[Preview]:
    case = visit.case()
    token = case.pad_token if case.pad_fix == "add-pad" else visit.new_pad
    return previews(case, visit.checkpoint(), visit.policy, token)


def _batch_to_prove(visit: Visit, options: list[Preview] | None = None) -> Batch:
    """The case itself where it has a PAD, and otherwise the recommended fix."""
    batch = visit.report().batch
    if batch is None:
        raise TokvizError("There is no batch to run: pick a checkpoint that loads.")
    return batch if batch.checkpoint.facts.pad else (options or _previews(visit))[0].batch


def _chosen(visit: Visit, action: Action) -> Preview:
    for preview in _previews(visit):
        if preview.kind == action["kind"]:
            return preview
    raise TokvizError("That fix does not apply to this checkpoint: pick one of those that are shown.")


def _use(visit: Visit, action: Action) -> None:
    preview = _chosen(visit, action)
    visit.apply(f"Applied: {preview.title}", preview.fix.set, preview.fix.unset)


def _name_pad(visit: Visit, action: Action) -> None:
    token = action["token"].strip() or None
    visit.case().apply({"pad_token": token})  # Raises for a string that cannot be one.
    visit.new_pad = token
    if visit.values.get("pad_fix") == "add-pad":
        visit.set({"pad_token": token})


def _download(visit: Visit, action: Action) -> None:
    send_file(visit, f"tokenizer-{action['kind']}.zip", tokenizer_zip(_chosen(visit, action).batch.checkpoint))


ACTIONS: dict[str, Handler] = {
    "use": _use,
    "name-pad": _name_pad,
    "download": _download,
    "script": lambda visit, action: setattr(visit, "open_script", action["kind"]),
    "prove": lambda visit, _: visit.proof.start(_batch_to_prove(visit), visit.policy),
    "cancel": lambda visit, _: visit.proof.cancel(),
}
