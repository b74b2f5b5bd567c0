"""Rules about markers in a text that do not do what they were put there for."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint, per_checkpoint
from tokviz.checkpoints.pieces import pieces
from tokviz.encoding import IGNORED, Batch, Source
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.registry import Hits, rule
from tokviz.findings.rewriting import rewritten
from tokviz.findings.screens import PlainTexts
from tokviz.wording import listing, quote

# What other families call each role. <s> is HTML too, so it counts only at an end of the text.
_ROLES = {
    "mask": r"\[mask\]|<mask>|<extra_id_\d+>",
    "sep": r"\[sep\]|<sep>",
    "eos": r"</s>(?=\s*$)|<eos>|<\|(?:endoftext|end_of_text)\|>",
    "cls": r"\[cls\]|<cls>",
    "bos": r"^\s*<s>|<bos>|<\|(?:startoftext|begin_of_text)\|>",
    "pad": r"\[pad\]|<pad>",
    "chat": r"<[|｜][\w▁]{2,30}[|｜]>|\[/?inst\]|<(?:start|end)_of_turn>",
}
_ANY_ROLE = "|".join(f"(?P<{role}>{pattern})" for role, pattern in _ROLES.items())
_MARKER = re.compile(rf"(?:(?=[<\[])|^)(?:{_ANY_ROLE})", re.IGNORECASE)
# Finds those and a few more, many times faster, since each branch begins with a plain character.
_LIKE_MARKER = re.compile("|".join(_ROLES.values()).replace(r"^\s*", ""), re.IGNORECASE)
_SAME_JOB = {"sep": "eos", "eos": "sep", "cls": "bos", "bos": "cls"}
_OPENING_TAG = re.compile(r"(<\|?|\[)(\w+(?:\|?>|\]))")


def _with_markers(texts: PlainTexts) -> Iterable[int]:
    return [number for number in texts.containing("<[") if _LIKE_MARKER.search(texts.texts[number])]


@per_checkpoint
def _special_spellings(checkpoint: Checkpoint) -> frozenset[str]:
    return frozenset(checkpoint.facts.specials.values())


def _foreign(source: Source, case: Case, checkpoint: Checkpoint) -> Iterator[tuple[str, str, range]]:
    """Each marker that is not one token, with its role and its tokens."""
    if not (candidates := _LIKE_MARKER.findall(source.text)):
        return
    if set(candidates) <= _special_spellings(checkpoint):
        return
    text, traced = source.text, source
    if case.batch is not None:  # A decoded text has spaces of the decoder's own, and no offsets.
        piece = pieces(checkpoint, source.ids)
        parts = [piece[id].text.replace(" ", "") for id in source.ids]
        ends = list(accumulate(map(len, parts)))
        text, traced = "".join(parts), source.changed(spans=list(zip([0, *ends], ends, strict=False)))
    template = case.chat_template or checkpoint.facts.chat_template or ""
    is_html = "<s>" in text.lstrip()[1:] or "</s>" in text.rstrip()[:-1]
    for found in _MARKER.finditer(text):
        marker = found[0].strip()
        tokens = traced.tokens_in((found.end() - len(marker), found.end()))
        covering = pieces(checkpoint, source.ids[tokens.start : tokens.stop]).values()
        is_one_token = any(marker.lower() in each.token.lower() for each in covering)
        is_meant = marker in template or marker in _special_spellings(checkpoint)
        if not (is_one_token or is_meant or (is_html and marker.lower() in ("<s>", "</s>"))):
            yield marker, str(found.lastgroup), tokens


def _foreign_at(source: Source, case: Case, checkpoint: Checkpoint) -> list[int] | None:
    return [token for _, _, tokens in _foreign(source, case, checkpoint) for token in tokens] or None


@rule("foreign-marker", "warning", "typed", "pasted", "targets", "labels", screen=_with_markers, spot=_foreign_at)
def foreign_marker(batch: Batch, hits: Hits) -> Fault:
    """A text holds another family's special token, such as `[MASK]` on RoBERTa, which is plain text here.

    Fix: this tokenizer's mask, or take it out.
    """
    markers = {
        marker: role for n in hits for marker, role, _ in _foreign(batch.sources[n], batch.case, batch.checkpoint)
    }
    roles = batch.checkpoint.facts.template_variables
    counterparts = {
        marker: str(token)
        for marker, role in markers.items()
        if (token := roles.get(f"{role}_token") or roles.get(f"{_SAME_JOB.get(role)}_token"))
    }
    advice = "Use the checkpoint's own chat template, or add the marker as a token."
    fix = Fix("Use this model's markers", advice=advice)
    if counterparts:
        # Any other special token in a text is a fault too: the tokenizer adds those where they belong.
        typed = {marker: token for marker, token in counterparts.items() if markers[marker] == "mask"}

        def mended(found: re.Match[str]) -> str:
            marker, before, after = found[0].strip(), found.string[: found.start()], found.string[found.end() :]
            gap = " " if before[-1:].strip() and after[:1].strip() else ""
            return found[0].replace(marker, typed.get(marker, gap)) if marker in counterparts else found[0]

        changes = {} if batch.given else rewritten(batch.case, lambda text: _MARKER.sub(mended, text))
        advice = "Leave special tokens to the tokenizer, and give it two texts as a pair."
        fix = Fix("Take it out", changes, advice=advice)
        if typed:
            advice = f"Write {listing(typed.values())} in the text." if batch.given else ""
            fix = Fix(f"Use {listing(typed.values())}", changes, advice=advice)
    instead = f" Its own is {listing(counterparts.values())}." if counterparts else ""
    return Fault(
        f"This tokenizer has no special token {listing(map(quote, markers))}.",
        f"The model reads that as plain text.{instead}",
        fixes=(fix,),
    )


@per_checkpoint
def _paired_tags(checkpoint: Checkpoint) -> dict[int, str]:
    ids = {token: id for id, token in checkpoint.facts.specials.items() if id not in checkpoint.stop_ids}
    openings = filter(None, map(_OPENING_TAG.fullmatch, ids))
    pairs = ((opening[0], f"{opening[1]}/{opening[2]}") for opening in openings)
    return {ids[tag]: tag for pair in pairs if pair[1] in ids for tag in pair}


@rule(
    "tag-skipped-in-decoding",
    ("warning", "note"),
    "typed",
    "pasted",
    "labels",
    screen=lambda texts: texts.holding(_paired_tags(texts.checkpoint)),
)
def tag_skipped_in_decoding(batch: Batch) -> Fault | None:
    """A reply holds a pair of tags such as `<think>` that are special tokens, so `skip_special_tokens` removes them.

    Fix: add them as ordinary tokens.
    """
    checkpoint, written = batch.checkpoint, batch.targets or batch
    tags = _paired_tags(checkpoint)
    if not tags or checkpoint.kind == "encoder":
        return None
    hits = {n: tokens for n in range(len(written.sources)) if (tokens := _in_reply(written, n, tags))}
    if not hits:
        return None
    names = listing(tags[written.sources[n].ids[token]] for n, tokens in hits.items() for token in tokens)
    added = batch.case.to_dict().get("added_tokens", [])
    plain = [
        each | {"special": False} if isinstance(each, dict) and each["content"] in tags.values() else each
        for each in added
    ]
    fix = Fix("Make them ordinary tokens", {"added_tokens": plain})
    if plain == added or batch.given:
        fix = Fix(
            "Keep them when decoding",
            advice="Add such tags with add_tokens, not add_special_tokens. Or decode so, and remove the EOS yourself.",
            code="tokenizer.decode(reply, skip_special_tokens=False)",
        )
    cells = (cell for n, tokens in hits.items() for cell in written.cells(n, tokens))
    return Fault(
        f"{names} would vanish from a reply.",
        "They are special tokens, so decoding with skip_special_tokens=True removes them, as pipelines and servers do.",
        merged(cells) if written is batch else (),
        (fix,),
        severity="warning" if plain != added or not checkpoint.facts.chat_template else "note",
    )


def _in_reply(batch: Batch, number: int, tags: dict[int, str]) -> list[int]:
    """The tags that the model is to write. Where the input does not say which part that is, all of it may be."""
    source, facts = batch.sources[number], batch.checkpoint.facts
    if tags.keys().isdisjoint(source.distinct_ids):
        return []
    tokens = [token for token, id in enumerate(source.ids) if id in tags]
    if source.chat or source.answers:
        return [token for token in tokens if any(token in answer for answer in source.answer_tokens)]
    row = batch.rows[number] if batch.given else None
    if row and row.labels and IGNORED in row.labels[row.real.start + 1 : row.real.stop]:
        return [token for token in tokens if row.labels[row.real.start + token :][:1] != [IGNORED]]
    return [token for token in tokens if tags[source.ids[token]] not in (facts.chat_template or "")]
