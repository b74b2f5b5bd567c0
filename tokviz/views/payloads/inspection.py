"""An inspection as tables of text, for the page and for the terminal."""

from importlib.metadata import version

from typing_extensions import TypedDict

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.drift import DIGITS, tokenizer_file
from tokviz.checkpoints.facts.pipeline import STAGES, in_words, stages
from tokviz.checkpoints.files import read_json
from tokviz.checks.inspection import Inspection
from tokviz.errors import TokvizError
from tokviz.views.payloads.findings import FindingPayload, RemarkPayload, finding_payload
from tokviz.wording import count, listing, visible

_DIGIT_RULES = {
    "single": "each digit alone",
    "chunks-from-left": "chunks from the left",
    "groups-from-right": "groups from the right",
    "other": "a rule of its own",
    "none": "none: a run of digits stays one piece until the model splits it",
    None: "there is no tokenizer.json",
}


class FactTable(TypedDict):
    title: str
    columns: list[str]
    rows: list[tuple[list[str], bool]]
    """Each row has its cells, and whether they disagree."""


class InspectionPayload(TypedDict):
    verdict: RemarkPayload
    findings: list[FindingPayload]
    hasDiff: bool
    tables: list[FactTable]
    chats: tuple[tuple[str, str], ...] | None


class ScanLine(TypedDict):
    """One checkpoint of a scan. It holds only text, so that the tokenizer can be freed."""

    name: str
    cells: list[str]
    bad: bool


def verdict(inspection: Inspection) -> RemarkPayload:
    faults = [finding for finding in inspection.findings if finding.severity != "note"]
    notes = len(inspection.findings) - len(faults)
    detail = f"There {'is' if notes == 1 else 'are'} {count(notes, 'note')}." if notes else ""
    if inspection.checkpoint and inspection.checkpoint.origin.follow_file:
        headline = (
            f"With follow_file, {inspection.name} has {count(len(faults), 'problem') if faults else 'no problem'}."
        )
        return {
            "tone": "note",
            "headline": headline,
            "detail": "Unset it to check how AutoTokenizer loads the checkpoint.",
        }
    if faults:
        return {
            "tone": faults[0].severity,
            "headline": f"{inspection.name} has {count(len(faults), 'problem')}.",
            "detail": detail,
        }
    return {"tone": "good", "headline": f"No problem was found in {inspection.name}.", "detail": detail}


def inspection_payload(inspection: Inspection) -> InspectionPayload:
    checkpoint = inspection.checkpoint
    return {
        "verdict": verdict(inspection),
        "findings": [finding_payload(finding) for finding in inspection.findings],
        "hasDiff": inspection.diff is not None,
        "tables": [_facts(checkpoint, inspection), _specials(checkpoint), *_pipeline(checkpoint)] if checkpoint else [],
        "chats": inspection.probe_chats if checkpoint else None,
    }


def _table(title: str, columns: list[str], rows: list[tuple[list[str], bool]]) -> FactTable:
    return {
        "title": title,
        "columns": columns,
        "rows": [([visible(cell) for cell in cells], differs) for cells, differs in rows],
    }


def _facts(checkpoint: Checkpoint, inspection: Inspection) -> FactTable:
    facts, model, folder = checkpoint.facts, checkpoint.model, checkpoint.origin.folder
    named = read_json(folder, "tokenizer_config.json", inspection.name).get("tokenizer_class") if folder else None
    rows, positions = model and model.rows, model and model.positions
    lines = [
        ("class", f"the config names {named or 'none'}", f"{facts.class_name} loaded", False),
        (
            "ids",
            f"len(tokenizer) is {facts.size:,}",
            count(rows, "embedding row") if rows else "rows unknown",
            bool(rows and facts.size > rows),
        ),
        (
            "length",
            f"model_max_length is {f'{facts.limit:,}' if facts.limit else 'the placeholder'}",
            count(positions, "position") if positions else "the config names no positions",
            bool(facts.limit and positions and facts.limit > positions),
        ),
        (
            "digits",
            f"the file's rule: {_DIGIT_RULES[inspection.digit_rule]}",
            f"{DIGITS} → {' | '.join(inspection.digit_tokens)}",
            False,
        ),
        (
            "model",
            f"config of {model.name}" if model else "no config.json",
            f"{model.kind}, {model.architecture or 'no architecture named'}" if model else "",
            False,
        ),
        ("versions", f"transformers {version('transformers')}", f"tokenizers {version('tokenizers')}", False),
    ]
    return _table("What loaded", [], [([name, own, other], differs) for name, own, other, differs in lines])


def _specials(checkpoint: Checkpoint) -> FactTable:
    declared = checkpoint.model.declared_ids if checkpoint.model else {}
    files = ["config.json", "generation_config.json"]
    rows = []
    for role in ("pad", "bos", "eos", "unk", "mask"):
        special = getattr(checkpoint.facts, role)
        theirs = [declared.get((file, role), ()) for file in files]
        cells = [role.upper(), f"{special.token} ({special.id})" if special else "none"]
        cells += [", ".join(map(str, ids)) for ids in theirs]
        rows.append((cells, bool(special and any(ids and special.id not in ids for ids in theirs))))
    return _table("Special tokens", ["", "tokenizer", *files], rows)


def _pipeline(checkpoint: Checkpoint) -> list[FactTable]:
    if not checkpoint.facts.has_offsets:
        return []
    file = tokenizer_file(checkpoint)
    with checkpoint.borrow() as tokenizer:
        states = [stages(backend) for backend in ([file.backend] if file else []) + [tokenizer.backend_tokenizer]]
    rows = []
    for stage in STAGES:
        phrases = ["; then ".join(in_words(stage, each[stage])) or "does nothing to the ids" for each in states]
        rows.append(([stage, *phrases], len(set(phrases)) > 1))
    return [_table("The pipeline", ["", *(["from tokenizer.json"] if file else []), "as loaded"], rows)]


def scan_line(name: str, outcome: Inspection | TokvizError) -> ScanLine:
    if isinstance(outcome, TokvizError):
        return {"name": name, "cells": ["", "", f"cannot be checked: {outcome}"], "bad": True}
    found = [f"{finding.severity} {finding.code}" for finding in outcome.findings]
    class_name = outcome.checkpoint.facts.class_name if outcome.checkpoint else ""
    cells = [class_name, outcome.digit_rule or "no file", listing(found, 20) if found else "none"]
    return {"name": name, "cells": cells, "bad": any(finding.severity != "note" for finding in outcome.findings)}
