"""What the rules could check in a batch, and what they could not. Without this, "no findings" would say too much."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from tokviz.encoding import Batch, Row
from tokviz.encoding.features import cost_of, has_pixels, tokens_needed
from tokviz.encoding.pasted import has_several_positions
from tokviz.findings.labels.kinds import class_count, label_kind
from tokviz.wording import listing, sentence_case


@dataclass(frozen=True)
class Coverage:
    checked: tuple[str, ...]
    # What was not checked, and why.
    not_checked: tuple[tuple[str, str], ...]

    @classmethod
    def of_all(cls, parts: Collection["Coverage"]) -> "Coverage":
        """Of a set, from those of its rows. A thing counts as checked only if no row leaves it out."""
        ordered = sorted(parts, key=lambda part: (-len(part.checked), str(part)))
        checked = dict.fromkeys(what for part in ordered for what in part.checked)
        gaps = dict.fromkeys(gap for part in ordered for gap in part.not_checked)
        return cls(
            tuple(what for what in checked if what not in dict(list(gaps))),
            tuple((f"{what} of some rows" if what in checked else what, why) for what, why in gaps),
        )

    def __str__(self) -> str:
        by_reason: dict[str, list[str]] = {}
        for what, why in self.not_checked:
            by_reason.setdefault(why, []).append(what)
        gaps = (f"{sentence_case(listing(whats, 9))} not checked: {why}." for why, whats in by_reason.items())
        return " ".join([f"Checked: {listing(self.checked, 9)}.", *gaps])


def coverage(batch: Batch) -> Coverage:
    checkpoint, task = batch.checkpoint, batch.case.task
    no_task = "no task is set" if task in (None, "inspect") else None
    no_config = "there is no config.json" if checkpoint.model is None else None
    no_inputs = "the batch has only labels" if batch.is_target else None
    is_unframed = not batch.given and batch.case.add_special_tokens is False
    reasons = {
        "text": "only its ids were given" if batch.given else None,
        "special tokens": no_inputs or (no_task if is_unframed else None),
        "mask": no_inputs,
        "ids": no_inputs or no_config,
        "length": None if checkpoint.limit else "no file gives the model's limit",
        "padding side": no_inputs or no_task or (no_config if task != "generate" else None),
        **({"positions": "each token has several"} if has_several_positions(batch.case.batch or {}) else {}),
        **_picture_reasons(batch),
        **_label_reasons(batch, no_task),
    }
    return Coverage(
        tuple(what for what, why in reasons.items() if why is None),
        tuple((what, why) for what, why in reasons.items() if why),
    )


def _picture_reasons(batch: Batch) -> dict[str, str | None]:
    checkpoint = batch.checkpoint
    if not (batch.given and (has_pixels(batch) or any(checkpoint.image_id in row.distinct_ids for row in batch.rows))):
        return {}
    if checkpoint.processor is None:
        # A model such as CLIP takes pixels beside its ids, with no token for them.
        why = checkpoint.processor_fault or "that takes the processor, and only a tokenizer was given"
        return {} if checkpoint.image_id is None else {"number of image tokens": why}
    needed = (cost := cost_of(checkpoint)) and tokens_needed(batch, cost)
    why = "the shape of pixel_values does not tell it" if has_pixels(batch) else "the batch has no pixel_values"
    return {"number of image tokens": None if needed and len(needed) == 1 else why}


def _may_be_packed(row: Row) -> bool:
    """Whether a question follows an answer, and nothing says that a conversation begins there or goes on."""
    return not row.sample_starts[1:] and any(
        (before.role, turn.role) == ("assistant", "user") and not turn.opens_conversation
        for before, turn in pairwise(row.turns or ())
    )


def _label_reasons(batch: Batch, no_task: str | None) -> dict[str, str | None]:
    kind = label_kind(batch)
    if batch.rows[0].answer is not None:
        return {"answer positions": None}
    if kind is None:
        is_wanted = batch.case.task in (None, "inspect", "train")
        return {"labels": no_task or "the batch has none"} if is_wanted else {}
    reasons: dict[str, str | None] = {"labels": None}
    if kind in ("tags", "classes") and class_count(batch) is None:
        reasons["number of classes"] = "the checkpoint has no head for these labels"
    if kind == "next" and batch.case.task != "train":
        reasons["what is learned"] = no_task or "the task is not train"
    elif kind == "next" and batch.grammar and all(source.chat.grammar for source in batch.sources if source.chat):
        reasons["turns"] = (
            None if any(row.turns for row in batch.rows) else "the text is not in the chat template's form"
        )
        if batch.given and not batch.grammar.last_closer:
            reasons["cut answers"] = "the template closes no last answer, so ids cannot show a cut"
        if batch.given and not batch.grammar.marks_conversations and any(map(_may_be_packed, batch.rows)):
            reasons["packing"] = "the template marks no conversation's start or end, so two in a row look like one"
    elif kind == "next" and (batch.given or batch.case.chats):
        has_template = batch.case.chat_template or batch.checkpoint.facts.chat_template
        reasons["turns"] = "the template does not set them apart" if has_template else "there is no chat template"
    return reasons
