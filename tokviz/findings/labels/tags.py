"""Rules about a tag that may not be the one that was meant."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

from rapidfuzz import fuzz

from tokviz.encoding import IGNORED, Batch
from tokviz.encoding.labels import model_tags, tag_ids
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.labels.kinds import class_count, label_kind, token_labels
from tokviz.findings.pasted.advice import with_fields
from tokviz.findings.registry import rule
from tokviz.findings.text.joins import continues_word
from tokviz.wording import count, listing, quote


@rule("unknown-tag", "warning", "words")
def unknown_tag(batch: Batch) -> Fault | None:
    """A tag is none of the model's, is negative, or differs from another only in letter case.

    Fix: the nearest tag.
    """
    tags = [tag for row in batch.case.tags or () for tag in row if tag != IGNORED]
    if not tags:
        return None
    known, classes = model_tags(batch.checkpoint), class_count(batch)
    names = [tag for tag in tags if isinstance(tag, str)]
    numbers = {tag for tag in tags if isinstance(tag, int) and not 0 <= tag < (classes or tag + 1)}
    nearest = _nearest(names, list(known))
    if not nearest and not numbers:
        return None
    ids = tag_ids(batch.case, batch.checkpoint)
    wrong = numbers | {ids[name] for name in nearest}
    fixes: tuple[Fix, ...] = ()
    if nearest:
        named = listing(map(quote, nearest))
        headline = f"The model has no tag {named}." if known else f"{named} is also written in other letter case."
        detail = " ".join(f"The nearest to {quote(name)} is {quote(near)}." for name, near in [*nearest.items()][:3])
        detail += " As it is, it gets a number of its own."
        mended = [[nearest.get(str(tag), tag) for tag in row] for row in batch.case.tags or ()]
        fixes = (Fix(f"Use {listing(dict.fromkeys(nearest.values()), 3)}", {"tags": mended}),)
    else:
        headline = f"There is no tag number {listing(map(str, sorted(numbers)))}."
        span = f"The model's tags go from 0 to {classes - 1}" if classes else "Tags count from 0"
        last = next((f", which is {quote(name)}" for name, id in known.items() if id + 1 == classes), "")
        detail = f"{span}{last}, and only -100 leaves a word out. The loss raises on any other number."
    cells = (
        (number, at, at + 1)
        for number, row in enumerate(batch.rows)
        for at, label in enumerate(row.labels or ())
        if label in wrong
    )
    return Fault(headline, detail, merged(cells), fixes, "labels")


def _nearest(names: list[str], known: list[str]) -> dict[str, str]:
    """For each name that seems a slip, the name that it is nearest to."""
    if known:
        lacking = (name for name in dict.fromkeys(names) if name not in known)
        return {name: max(known, key=partial(_likeness, name)) for name in lacking}
    return other_letter_case(Counter(names))


def other_letter_case(counts: Mapping[str, int]) -> dict[str, str]:
    """For each name that is also written in other letter case, and more often so, that other spelling."""
    usual: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        usual.setdefault(name.casefold(), name)
    return {name: usual[name.casefold()] for name in sorted(counts) if usual[name.casefold()] != name}


def _likeness(one: str, other: str) -> float:
    """Letters in another order count for something, since swapping two is the usual slip."""
    one, other = one.casefold(), other.casefold()
    return fuzz.ratio(one, other) + fuzz.ratio(sorted(one), sorted(other))


@rule("tag-on-later-piece", "warning", "pasted", explained_by=("tags-misaligned",))
def tag_on_later_piece(batch: Batch) -> Fault | None:
    """A word's later pieces repeat its `B-` tag.

    Fix: -100 on those pieces.
    """
    beginnings = {id: name for name, id in model_tags(batch.checkpoint).items() if name.upper().startswith("B-")}
    table = token_labels(batch) if beginnings and label_kind(batch) == "tags" else None
    cells = [
        (number, at)
        for number, labels in enumerate(table or ())
        for at in range(1, len(labels))
        if labels[at] in beginnings and labels[at] == labels[at - 1] and continues_word(batch, batch.rows[number], at)
    ]
    if not (table and cells):
        return None
    labels, (first, place) = list(map(list, table)), cells[0]
    for number, at in cells:
        labels[number][at] = IGNORED
    (token,) = batch.checkpoint.tokens([batch.rows[first].input_ids[place]])
    advice = "Tag only each word's first piece, or give its other pieces the I- tag."
    return Fault(
        f"{beginnings[table[first][place]]} stands on {quote(token)} in {batch.row_label(first)}, inside a word.",
        f"B- begins an entity, so the model learns to split one word into several, in {count(len(cells), 'cell')}.",
        merged((number, at, at + 1) for number, at in cells),
        (Fix("Tag only first pieces", with_fields(batch, labels=labels), advice=advice),),
        "labels",
    )
