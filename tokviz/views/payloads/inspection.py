"""An inspection as tables of text, for the page and for the terminal."""

from collections.abc import Iterable
from importlib.metadata import version

from typing_extensions import TypedDict

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.drift import DIGITS, tokenizer_file
from tokviz.checkpoints.facts.pipeline import STAGES, in_words, stages
from tokviz.checkpoints.facts.tokenizer import find_token
from tokviz.checkpoints.files import read_json
from tokviz.checkpoints.formats.engine import Engine
from tokviz.checks.inspection import Inspection
from tokviz.errors import TokvizError
from tokviz.views.captions import tokviz_part
from tokviz.views.payloads.findings import FindingPayload, RemarkPayload, finding_payload
from tokviz.wording import count, listing, visible

_DIGIT_RULES = {
    "single": "each digit is split off",
    "chunks-from-left": "digits are split in chunks from the left",
    "groups-from-right": "digits are split in groups from the right",
    "other": "digits are split by a rule of its own",
    "none": "no rule splits digits, so the vocabulary decides",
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
    template: str | None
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
        "tables": _tables(checkpoint, inspection) if checkpoint else [],
        "template": checkpoint.facts.chat_template if checkpoint else None,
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
        ("library", f"{facts.library}, tokenizers {version('tokenizers')}", "", False),
        ("class", facts.class_name, f"tokenizer_config.json names {named or 'none'}", False),
        (
            "vocabulary",
            count(facts.size, "token"),
            f"the model has {count(rows, 'embedding row')}" if rows else "",
            bool(rows and facts.size > rows),
        ),
        (
            "longest input",
            f"{count(facts.limit, 'token')} (model_max_length)" if facts.limit else "no limit is set",
            f"the model has {count(positions, 'position')}" if positions else "",
            bool(facts.limit and positions and facts.limit > positions),
        ),
        ("digits", _digits(inspection), _DIGIT_RULES[inspection.digit_rule], False),
        (
            "model",
            model.kind if model else "unknown",
            f"the config of {model.name} names {model.architecture or 'no architecture'}"
            if model
            else "there is no config.json",
            False,
        ),
    ]
    return _table("What loaded", ["", "in use", "what the files say"], [(cells, differs) for *cells, differs in lines])


def _digits(inspection: Inspection) -> str:
    return f"{DIGITS} → {' | '.join(inspection.digit_tokens)}"


def _engine_facts(engine: Engine, checkpoint: Checkpoint, inspection: Inspection) -> FactTable:
    def named(ids: Iterable[int]) -> str:
        listed = list(ids)
        return (
            ", ".join(f"{token} ({id})" for id, token in zip(listed, checkpoint.tokens(listed), strict=True))
            or "nothing"
        )

    unused = sum(not token for token in engine.tokens)
    size = count(checkpoint.facts.size - unused, "token") + (f", and {count(unused, 'unused id')}" if unused else "")
    lines = [
        ("ids come from", engine.label),
        ("tokviz does the", tokviz_part(engine)),
        ("vocabulary", size),
        *engine.details,
        ("before a text", named(checkpoint.facts.frame[0])),
        ("after a text", named(checkpoint.facts.frame[1])),
        *([("generation stops at", named(sorted(engine.stop_ids)))] if engine.stop_ids else []),
        *([("longest input", count(engine.limit, "token"))] if engine.limit else []),
        ("digits", _digits(inspection)),
    ]
    return _table("What loaded", ["", "in use"], [(list(line), False) for line in lines])


def _tables(checkpoint: Checkpoint, inspection: Inspection) -> list[FactTable]:
    engine = checkpoint.facts.engine
    loaded = _engine_facts(engine, checkpoint, inspection) if engine else _facts(checkpoint, inspection)
    return [loaded, _specials(checkpoint), *_pipeline(checkpoint)]


def _specials(checkpoint: Checkpoint) -> FactTable:
    declared = checkpoint.model.declared_ids if checkpoint.model else {}
    files = ["config.json", "generation_config.json"] if checkpoint.model else []
    rows = []
    roles = {role: getattr(checkpoint.facts, role) for role in ("pad", "bos", "eos", "unk", "mask")}
    with checkpoint.borrow() as tokenizer:
        # These are listed only where the tokenizer has them: CLS, SEP, and a model's own, such as its image token.
        for name, token in tokenizer.special_tokens_map.items():
            if isinstance(token, str):
                roles.setdefault(name.removesuffix("_token"), find_token(tokenizer, token))
    for role, special in roles.items():
        theirs = [declared.get((file, role), ()) for file in files]
        cells = [role.upper(), f"{special.token} ({special.id})" if special else "none"]
        cells += [", ".join(map(str, ids)) for ids in theirs]
        rows.append((cells, bool(special and any(ids and special.id not in ids for ids in theirs))))
    return _table("Special tokens", ["", "tokenizer", *files], rows)


def _pipeline(checkpoint: Checkpoint) -> list[FactTable]:
    if not checkpoint.facts.has_stages:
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
