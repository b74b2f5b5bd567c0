"""A report as the compact arrays that the browser views draw. web/model.js describes the shape."""

from collections.abc import Collection, Iterable
from dataclasses import asdict
from itertools import chain
from typing import Any

from tokviz.checkpoints.pieces import pieces
from tokviz.encoding import Batch, Row, Source
from tokviz.encoding.labels import label_rule, tag_ids
from tokviz.findings import Finding
from tokviz.findings.characters import dropped_characters
from tokviz.findings.hints import hint
from tokviz.report import Report
from tokviz.views.captions import positions_note, shape_line, source_counts, stand_in_line, text_title, types_line
from tokviz.views.colours import token_colours
from tokviz.views.decoded import decoded_rows
from tokviz.views.explainers import additions, additions_line, strategies
from tokviz.views.labels import answers, tagged_words, tags_line
from tokviz.views.why import Focus, why_payload

TABS = ("table", "why", "decoded", "python")


def report_payload(report: Report, tabs: Collection[str] = TABS, focus: Focus = (0, 0)) -> dict[str, Any]:
    """Only the `tabs` that are named are computed. `focus` is the token whose split is to be explained."""
    batch = report.batch
    return {
        "findings": [finding_payload(finding) for finding in report.findings],
        "hint": asdict(offered) if batch and (offered := hint(batch)) else None,
        "batch": batch and batch_payload(batch),
        "target": batch and batch.target and batch_payload(batch.target),
        "tags": _tags(batch) if batch and report.case.tags else None,
        "answers": [asdict(answer) for answer in answers(batch)] if batch else [],
        "strategies": [asdict(strategy) for strategy in strategies(batch)] if batch else [],
        "additions": _additions(batch) if batch and report.case.added_tokens else None,
        "why": why_payload(batch, focus) if batch and "why" in tabs else None,
        "decoded": decoded_rows(batch) if batch and "decoded" in tabs else None,
        "python": report.python if "python" in tabs else None,
    }


def _additions(batch: Batch) -> dict[str, Any]:
    return {"summary": additions_line(batch), "tokens": [asdict(addition) for addition in additions(batch)]}


def _tags(batch: Batch) -> dict[str, Any]:
    texts = tagged_words(batch)
    return {"summary": tags_line(batch, texts), "texts": [[vars(word) for word in words] for words in texts]}


def finding_payload(finding: Finding) -> dict[str, Any]:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "headline": finding.headline,
        "detail": finding.detail,
        "cells": finding.cells,
        "line": finding.line,
        "fixes": [
            {"label": fix.label, "applies": bool(fix.set or fix.unset), "advice": fix.advice, "code": fix.code}
            for fix in finding.fixes
        ],
    }


def batch_payload(batch: Batch) -> dict[str, Any]:
    facts = batch.checkpoint.facts
    fed = (row.decoder_input_ids or () for row in batch.rows)
    ids = chain(*(row.input_ids for row in batch.rows), *(source.ids for source in batch.sources), *fed)
    counts = source_counts(batch)
    return {
        "shape": shape_line(batch),
        "mode": batch.case.mode,
        "title": text_title(batch),
        "noTypes": types_line(batch),
        "standIn": stand_in_line(batch),
        "kind": batch.checkpoint.kind,
        "predictsNext": batch.predicts_next,
        "tagNames": {id: name for name, id in tag_ids(batch.case, batch.checkpoint).items()},
        "returnsMask": batch.returns_mask,
        "positions": positions_note(batch.checkpoint),
        "eos": facts.eos and facts.eos.id,
        "unk": facts.unk and facts.unk.id,
        "prefix": facts.continuation_prefix,
        "dropped": dropped_characters(batch),
        "pieces": {
            id: [piece.token, piece.text, piece.is_bytes + 2 * piece.continues_word + 4 * (id in facts.specials)]
            for id, piece in pieces(batch.checkpoint, ids).items()
        },
        "sources": [
            {
                "label": source.label,
                "text": source.text,
                "ids": source.ids,
                "spans": _flat(source.spans),
                "colours": _digits(token_colours(source.ids)),
                "cut": batch.cut(number),
                "counts": counts[number],
                **_answer_marks(source, batch),
            }
            for number, source in enumerate(batch.sources)
        ],
        "rows": [
            _row(row, batch.row_label(number), batch.case.mode == "pairs") for number, row in enumerate(batch.rows)
        ],
    }


def _answer_marks(source: Source, batch: Batch) -> dict[str, Any]:
    marks: dict[str, Any] = {}
    if batch.case.answer_spans or label_rule(batch.case, batch.checkpoint) == "answer":
        marks["learned"] = [(tokens.start, tokens.stop) for tokens in source.answer_tokens]
    if batch.case.completions:
        marks["boundary"] = source.answers[0][0]
    if chat := source.chat:
        marks["contents"] = sorted((*span, chat.roles[part.message]) for part in chat.parts for span in part.spans)
    return marks


def _row(row: Row, label: str, is_pair: bool) -> dict[str, Any]:
    return {
        "label": label,
        "sample": row.sample,
        "ids": row.input_ids,
        "mask": _digits(row.attention_mask),
        "special": _digits(row.special_tokens_mask),
        "types": row.token_type_ids,
        "labels": row.labels,
        "fed": row.decoder_input_ids if row.target is None else None,
        "answer": None if row.answer is None else [*row.answer[:1], *row.answer[-1:]],
        "offsets": _flat(row.offset_mapping),
        "words": row.word_ids,
        "sequences": row.sequence_ids if is_pair else None,
        "positions": row.position_ids,
        "starts": row.sample_starts,
        "runs": [(run.source, run.first, run.at, run.length) for run in row.runs],
    }


def _flat(spans: Iterable[tuple[int, int]] | None) -> list[int] | None:
    return None if spans is None else list(chain.from_iterable(spans))


_DIGITS = bytes.maketrans(bytes(range(10)), b"0123456789")


def _digits(values: list[int]) -> str:
    return bytes(values).translate(_DIGITS).decode()
