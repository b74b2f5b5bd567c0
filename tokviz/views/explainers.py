"""Side-by-side facts that some cases have: what each truncation strategy cuts, and what added tokens change."""

from dataclasses import dataclass, replace

from tokviz.encoding import Batch
from tokviz.encoding.plan import foresee_truncation_refusal, shares
from tokviz.findings.text.joins import word_around
from tokviz.wording import count

_MOST_TOKENS = 20


@dataclass(frozen=True)
class Strategy:
    name: str
    outcome: str
    chosen: bool


@dataclass(frozen=True)
class Addition:
    """An added token, with a word that holds it split without it and with it."""

    token: str
    id: int
    is_new: bool
    before: list[str]
    after: list[str]


def strategies(batch: Batch) -> list[Strategy]:
    """For pairs that are too long: what each strategy would cut."""
    plan, facts = batch.plan, batch.checkpoint.facts
    if batch.case.mode != "pairs" or plan.room is None or batch.full_width <= (plan.max_length or 0):
        return []
    found = []
    for name in ("longest_first", "only_first", "only_second"):
        tried = replace(plan, truncation=name, padding=None)
        kept = [shares(tried, lengths) for lengths in batch.lengths]
        first, second = (
            sum(whole[n] - part[n] for whole, part in zip(batch.lengths, kept, strict=True)) for n in (0, 1)
        )
        outcome = f"cuts {first:,} from the first text and {second:,} from the second"
        if foresee_truncation_refusal(tried, batch.lengths, facts) or min(map(min, kept)) < 0:
            outcome = "raises: it leaves no room"
        found.append(Strategy(name, outcome, name == plan.truncation))
    return found


def additions(batch: Batch) -> list[Addition]:
    checkpoint, unchanged = batch.checkpoint, batch.checkpoint.unchanged
    found = []
    for token in (batch.case.added_tokens or ())[:_MOST_TOKENS]:
        content = token if isinstance(token, str) else token.content
        with checkpoint.borrow() as tokenizer:
            id = tokenizer.convert_tokens_to_ids(content)
        holder = next((source for source in batch.sources if source.spans and id in source.ids), None)
        word = word_around(holder, holder.ids.index(id)) if holder else content
        before, after = (each.tokens(each.plain_ids([word])[0]) for each in (unchanged, checkpoint))
        found.append(Addition(content, id, not unchanged.has_id(id), before, after))
    return found


def additions_line(batch: Batch) -> str:
    """The vocabulary and the batch before and after, and the resize that follows."""
    checkpoint = batch.checkpoint
    before, after = checkpoint.unchanged.facts.size, checkpoint.facts.size
    rows = checkpoint.model and checkpoint.model.rows
    resize = "resize the embeddings if they have fewer rows"
    if rows:
        resize = f"resize the embeddings from {rows:,} rows to {after:,}" if after > rows else "no resize is needed"
    return f"vocabulary {before:,} → {count(after, 'token')} · {resize}"
