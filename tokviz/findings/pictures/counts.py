"""The rule that each picture has all of its tokens."""

import re
from collections.abc import Iterable
from typing import Any

from tokviz.encoding import Batch, Cells, Row, Source
from tokviz.encoding.features import Cost, cost_of, has_pixels, is_refused, picture_ids, tokens_needed
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.registry import rule
from tokviz.findings.screens import PlainTexts
from tokviz.findings.settings.length import fitting_fix
from tokviz.wording import count, quote, sentence_case

RAISES = "The model raises “Image features and image tokens do not match”."
KEEP_WHOLE = Fix(
    "Cut no picture",
    advice="Turn truncation off (in TRL, max_length=None). To save room, give the processor a smaller size for "
    "pictures, or drop the long rows.",
    code='batch = processor(text=texts, images=images, padding=True, truncation=False, return_tensors="pt")',
)
CALL_THE_PROCESSOR = Fix(
    "Call the processor",
    advice="Give it the texts and the pictures together. It writes out each placeholder, which a tokenizer does not.",
    code='batch = processor(text=texts, images=images, padding=True, return_tensors="pt")',
)
ONE_FOR_EACH = Fix(
    "Give each picture one placeholder",
    advice="The template writes one for each picture part, so a message's own text needs none.",
)
# A shorter run of image tokens is taken for placeholders side by side.
_FEWEST = 4
_ANY_PICTURE = {"type": "image", "width": 300, "height": 200}


def _with_picture_ids(texts: PlainTexts) -> Iterable[int]:
    return texts.holding(picture_ids(texts.checkpoint))


@rule("image-tokens-mismatch", ("error", "warning"), "typed", "pasted", screen=_with_picture_ids)
def image_tokens_mismatch(batch: Batch) -> Fault | None:
    """A picture's tokens are cut, were never written out by the processor, or have no picture.

    Fix: no truncation; the processor in place of the tokenizer; one placeholder for each picture.
    """
    ids = picture_ids(batch.checkpoint)
    if not ids:
        return None
    if batch.case.chats:
        return _miscounted(batch) or _cut(batch) or _altered(batch)
    if not has_pixels(batch) and all(ids.isdisjoint(source.ids) for source in batch.sources):
        return None
    if (cost := cost_of(batch.checkpoint)) is None:
        return None
    if needed := tokens_needed(batch, cost):
        return _against_pixels(batch, needed, cost)
    return (None if batch.given else _cut(batch)) or _from_the_ids(batch, cost)


def _held(batch: Batch, tokens: Row | Source) -> int:
    return (tokens.input_ids if isinstance(tokens, Row) else tokens.ids).count(batch.checkpoint.image_id or 0)


def _cells(batch: Batch, numbers: Iterable[int]) -> tuple[Cells, ...]:
    """The image tokens of those rows, or all of a row that has none."""
    ids, cells = picture_ids(batch.checkpoint), list[Cells]()
    for number in numbers:
        row = batch.rows[number]
        cells += [(number, at, at + 1) for at, id in enumerate(row.input_ids) if id in ids] or [(number, 0, len(row))]
    return merged(cells)


def _rows_of(batch: Batch, sources: Iterable[Source]) -> list[int]:
    samples = {source.sample for source in sources}
    return [number for number, row in enumerate(batch.rows) if row.sample in samples]


def _miscounted(batch: Batch) -> Fault | None:
    odd = [each for each in batch.sources if each.chat and each.chat.media.placeholders != each.chat.media.parts]
    if not (odd and odd[0].chat and (processor := batch.checkpoint.processor)):
        return None
    media = odd[0].chat.media
    raises = is_refused(batch.checkpoint, media.placeholders, media.parts)
    if media.placeholders < media.parts:
        fix = Fix(ONE_FOR_EACH.label, advice=f"Have the template write {processor.placeholder} for each picture part.")
    else:
        chats = [
            _with_one_each(chat, source, processor.placeholder) if source in odd else list(chat)
            for chat, source in zip(batch.case.chats or (), batch.sources, strict=True)
        ]
        is_changed = chats != list(map(list, batch.case.chats or ()))
        advice = ONE_FOR_EACH.advice + ("" if media.parts else " Then put in your picture's own size.")
        fix = Fix(ONE_FOR_EACH.label, {"chats": chats} if is_changed else {}, advice=advice)
    return Fault(
        f"{sentence_case(odd[0].label)} has {count(media.placeholders, 'placeholder')}, "
        f"{quote(processor.placeholder)}, for {count(media.parts, 'picture')}.",
        "The processor raises unless each picture has one." if raises else "The model may raise, or miss a picture.",
        _cells(batch, _rows_of(batch, odd)),
        (fix,),
        severity="error" if raises else "warning",
    )


def _with_one_each(chat: Iterable[dict[str, Any]], source: Source, placeholder: str) -> list[dict[str, Any]]:
    """Placeholders in the text go where the chat has pictures, and become pictures where it has none."""

    def mended(part: Any) -> list[Any]:
        if not (isinstance(part, dict) and isinstance(text := part.get("text"), str) and placeholder in text):
            return [part]
        if source.chat and source.chat.media.parts:
            return [{**part, "text": text.replace(placeholder, "")}]
        return _as_parts(text, placeholder)

    def message_of(message: dict[str, Any]) -> dict[str, Any]:
        content = message.get("content")
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content or []
        changed = [each for part in parts for each in mended(part)]
        return message if changed == parts else {**message, "content": changed}

    return list(map(message_of, chat))


def _as_parts(text: str, placeholder: str) -> list[dict[str, Any]]:
    pieces = filter(None, re.split(f"({re.escape(placeholder)})", text))
    return [_ANY_PICTURE if each == placeholder else {"type": "text", "text": each} for each in pieces]


def _cut(batch: Batch) -> Fault | None:
    whole = [0] * len(batch.lengths)
    for source in batch.sources:
        whole[source.sample] += _held(batch, source)
    short = [number for number, row in enumerate(batch.rows) if _held(batch, row) < whole[row.sample]]
    if not short:
        return None
    row = batch.rows[short[0]]
    uncut = Fix(
        "Turn truncation off",
        {"truncation": False, **({"padding": "longest"} if batch.plan.padding else {})},
        ("max_length", "stride", "return_overflowing_tokens"),
    )
    fitting = (fix for fix in fitting_fix(batch) if fix.set["max_length"] >= batch.full_width)
    return Fault(
        f"Truncation leaves {batch.row_label(short[0])} with {_held(batch, row):,} of its "
        f"{count(whole[row.sample], 'image token')}.",
        "A processor that cuts them raises. If they are cut afterwards, the model raises “Image features and image "
        "tokens do not match”.",
        _cells(batch, short),
        (*fitting, uncut),
    )


def _altered(batch: Batch) -> Fault | None:
    """A message may hold an image token of its own, and a setting may spell out those of a picture."""
    processor = batch.checkpoint.processor
    for source in batch.sources:
        if processor and source.chat and len((media := source.chat.media).pictures) == media.parts:
            needed = sum(source.text.count(processor.token, *each.span) for each in media.pictures)
            if (held := _held(batch, source)) != needed:
                splits = Fix("Keep special tokens whole", {"split_special_tokens": False})
                stray = Fix("Take it out", advice=f"Only the processor may write {processor.token}.")
                return Fault(
                    f"{sentence_case(source.label)} has {count(held, 'image token')}, where {needed:,} belong.",
                    RAISES
                    if needed
                    else "No picture stands behind them, and in a batch with pictures the model raises.",
                    _cells(batch, _rows_of(batch, [source])),
                    (splits if held < needed else stray,),
                )
    return None


def _is_bare(batch: Batch, row: Row) -> bool:
    """Whether it has placeholders as a tokenizer leaves them: too few image tokens for even one small picture."""
    ids, image_id = picture_ids(batch.checkpoint), batch.checkpoint.image_id
    inner = row.real_ids
    if len(ids) > 1:
        return image_id not in inner and not ids.isdisjoint(inner[:-1])
    runs = re.findall(b"\1+", bytes(id == image_id for id in inner))
    if not runs or max(map(len, runs)) >= _FEWEST:
        return False
    may_be_cut = len(runs) == 1 and (inner[-1] == image_id or inner[:2] == [image_id] * 2)
    return not (batch.given and may_be_cut)


def _ends_in_a_picture(batch: Batch, row: Row) -> bool:
    return bool(row.real) and batch.checkpoint.image_id in (row.input_ids[row.real[0]], row.input_ids[row.real[-1]])


def _against_pixels(batch: Batch, needed: range, cost: Cost) -> Fault | None:
    held = [_held(batch, row) for row in batch.rows]
    if sum(held) in needed:
        return None
    rows = list(enumerate(batch.rows))
    if sum(held) > needed[-1]:
        cause, fix = "A picture may be missing, or come from another call of the processor.", CALL_THE_PROCESSOR
        odd = [number for number, _ in rows if held[number]]
    elif odd := [number for number, row in rows if _is_bare(batch, row)]:
        cause = f"In {batch.row_label(odd[0])} a placeholder stands alone, as a tokenizer leaves it."
        fix = CALL_THE_PROCESSOR
    else:
        odd = [number for number, row in rows if _ends_in_a_picture(batch, row) or held[number] % (cost.a_tile or 1)]
        cause, fix = "Truncation may have cut them, or a picture may have no placeholder.", KEEP_WHOLE
        cause = (
            f"{sentence_case(batch.row_label(odd[0]))} has part of a picture, as after truncation." if odd else cause
        )
        odd = odd or [number for number, row in rows if len(row.real) == batch.width]
    wanted = (
        f"{needed[0]:,}" if len(needed) == 1 else f"a multiple of {needed.step:,} from {needed[0]:,} to {needed[-1]:,}"
    )
    return Fault(
        f"The batch has {count(sum(held), 'image token')}, and its pictures need {wanted}.",
        f"{cause} {RAISES}",
        _cells(batch, odd),
        (fix,),
    )


def _from_the_ids(batch: Batch, cost: Cost) -> Fault | None:
    rows = list(enumerate(batch.rows))
    if cost.fewest >= _FEWEST and (bare := [number for number, row in rows if _is_bare(batch, row)]):
        return Fault(
            f"In {batch.row_label(bare[0])}, one placeholder stands for a whole picture.",
            "A tokenizer leaves it so, where the processor writes many image tokens. Given the picture, the model "
            "raises “Image features and image tokens do not match”.",
            _cells(batch, bare),
            (*_as_chats(batch), CALL_THE_PROCESSOR),
            severity="error" if batch.given else "warning",
        )
    if cost.a_tile and (odd := [number for number, row in rows if _held(batch, row) % cost.a_tile]):
        return Fault(
            f"{sentence_case(batch.row_label(odd[0]))} has {count(_held(batch, batch.rows[odd[0]]), 'image token')}, "
            f"and a picture needs a multiple of {cost.a_tile:,}.",
            f"Truncation may have cut them. {RAISES}",
            _cells(batch, odd),
            (KEEP_WHOLE,),
        )
    is_one_tile = cost.a_tile == cost.fewest
    if batch.given and not is_one_tile and (odd := [number for number, row in rows if _ends_in_a_picture(batch, row)]):
        return Fault(
            f"{sentence_case(batch.row_label(odd[0]))} begins or ends among image tokens.",
            "Truncation may have cut a picture, on which the model raises. Give its pictures too, to be sure.",
            _cells(batch, odd),
            (KEEP_WHOLE,),
            severity="warning",
        )
    return None


def _as_chats(batch: Batch) -> tuple[Fix, ...]:
    """A text with other markers has been through a template already."""
    checkpoint, case = batch.checkpoint, batch.case
    markers = checkpoint.facts.added - picture_ids(checkpoint)
    is_plain = case.mode == "texts" and all(markers.isdisjoint(source.ids) for source in batch.sources)
    if not (is_plain and checkpoint.processor and checkpoint.facts.chat_template):
        return ()
    placeholder = checkpoint.processor.placeholder
    chats = [[{"role": "user", "content": _as_parts(text, placeholder)}] for text in case.texts or ()]
    prompt = {"add_generation_prompt": True} if case.task == "generate" else {}
    return (Fix("Make it a chat with a picture", {"chats": chats, **prompt}, ("texts",)),)
