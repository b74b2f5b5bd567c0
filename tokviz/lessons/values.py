"""What a lesson's braces can name. docs/lessons.md lists them for teachers."""

from collections import Counter
from typing import Any

import regex

from tokviz.encoding import Batch, Row
from tokviz.encoding.chats.pictures import Picture
from tokviz.errors import TokvizError
from tokviz.lessons.training import Training, train
from tokviz.lessons.weights import weights
from tokviz.report import Report
from tokviz.wording import SPACED, WORD

_UNSPACED = regex.compile(rf"(?V1)[\p{{L}}--{SPACED}]")


def lesson_values(report: Report) -> dict[str, Any]:
    batch = report.batch
    if batch is None:
        raise TokvizError(report.findings[0].message)
    facts, model = batch.checkpoint.facts, batch.checkpoint.model
    problems = [finding.code for finding in report.findings if finding.severity != "note"] or ["none"]
    roles = {"pad": facts.pad, "eos": facts.eos, "unk": facts.unk}
    return {
        "yes": True,
        "no": False,
        "case": dict(report.case),
        "raises": batch.refusal is not None,
        "tokenizer": {
            "size": facts.size,
            "kind": batch.checkpoint.kind,
            "counts_columns": not (model and model.skips_padding),
            **{role: special and special.token for role, special in roles.items()},
        },
        "texts": [_text(batch, number) for number in range(len(batch.sources))],
        "rows": [_row(batch, row) for row in batch.rows],
        "width": batch.width,
        "findings": [finding.code for finding in report.findings],
        "problem": problems[0],
        "problems": problems,
        "training": lambda: training_of(batch),
    }


def training_of(batch: Batch) -> Training:
    """On the first text. The others try it out."""
    return train(batch.sources[0].text, " ".join(source.text for source in batch.sources[1:]))


def _text(batch: Batch, number: int) -> dict[str, Any]:
    source, cut = batch.sources[number], batch.cut(number)
    covering = Counter(at for start, end in source.spans or () for at in range(start, end))
    lost = sum(stop - first for first, stop in cut)
    word = max(WORD.finditer(source.text), key=lambda found: len(found[0]), default=None)
    return {
        "longest_word": word and {"text": word[0], "count": len(source.tokens_in(word.span()))},
        "pictures": [_picture(batch, number, each) for each in (source.chat.media.pictures if source.chat else ())],
        "unknown": len(batch.unknown(number)),
        "in_messages": len(set().union(*source.message_tokens)),
        "text": source.text,
        "words": sum(bool(WORD.search(each)) for each in source.text.split()),
        "spaced": not _UNSPACED.search(source.text),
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


def _picture(batch: Batch, number: int, picture: Picture) -> dict[str, Any]:
    source = batch.sources[number]
    tokens = [at for at in source.tokens_in(picture.span) if source.ids[at] == batch.checkpoint.image_id]
    return {
        "width": picture.size[0],
        "height": picture.size[1],
        "tiles": sum(map(bool, picture.tiles)),
        "runs": len(picture.tiles),
        "count": len(tokens),
        "kept": len(batch.kept(number, tokens)),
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
        "specials": [
            token for id, token in zip(row.input_ids, tokens, strict=True) if id in batch.checkpoint.facts.specials
        ],
        "learned": [tokens[at] for at in row.learned(row.real)],
        "starts": row.sample_starts,
        "decoded": batch.checkpoint.decode(row.input_ids),
        "padding_weight": round(100 * sum(weight.unmasked for weight in weights(row) if weight.is_padding)),
    }
