"""What a lesson's braces can name. docs/lessons.md lists them for teachers."""

from collections import Counter
from typing import Any

from tokviz.encoding import Batch, Row
from tokviz.errors import TokvizError
from tokviz.lessons.weights import weights
from tokviz.report import Report


def lesson_values(report: Report) -> dict[str, Any]:
    batch = report.batch
    if batch is None:
        raise TokvizError(report.findings[0].message)
    facts = batch.checkpoint.facts
    problem = next((finding for finding in report.findings if finding.severity != "note"), None)
    roles = {"pad": facts.pad, "eos": facts.eos, "unk": facts.unk}
    return {
        "case": dict(report.case),
        "tokenizer": {
            "size": facts.size,
            "kind": batch.checkpoint.kind,
            **{role: special and special.token for role, special in roles.items()},
        },
        "texts": [_text(batch, number) for number in range(len(batch.sources))],
        "rows": [_row(batch, row) for row in batch.rows],
        "width": batch.width,
        "findings": [finding.code for finding in report.findings],
        "problem": problem.code if problem else "none",
    }


def _text(batch: Batch, number: int) -> dict[str, Any]:
    source, cut = batch.sources[number], batch.cut(number)
    covering = Counter(at for start, end in source.spans or () for at in range(start, end))
    lost = sum(stop - first for first, stop in cut)
    return {
        "text": source.text,
        "words": len(source.text.split()),
        "tokens": batch.checkpoint.tokens(source.ids),
        "ids": source.ids,
        "count": len(source.ids),
        "offsets": source.spans,
        "covering": [covering[at] for at in range(len(source.text))],
        "kept": len(source.ids) - lost,
        "cut": lost,
        "cut_text": " … ".join(source.excerpt(first, stop).strip() for first, stop in cut),
        "keeps_end": not cut or cut[-1][1] < len(source.ids),
    }


def _row(batch: Batch, row: Row) -> dict[str, Any]:
    tokens = batch.checkpoint.tokens(row.input_ids)
    return {
        "token_type_ids": None,
        "labels": None,
        **row.to_dict(tokens),
        "length": len(row),
        "real": len(row.real),
        "padding": len(row) - len(row.real),
        "first": row.real.start,
        "last": row.real.stop - 1,
        "added": [tokens[at] for at in row.real if row.special_tokens_mask[at]],
        "decoded": batch.checkpoint.decode(row.input_ids),
        "padding_weight": round(100 * sum(weight.unmasked for weight in weights(row) if weight.is_padding)),
    }
