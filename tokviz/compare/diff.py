"""Whether two tokenizers give a model the same ids, and where they do not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from tokviz.checkpoints import Checkpoint, Reference, load
from tokviz.checkpoints.drift import find_drift, tokenizer_file
from tokviz.compare import chats, pipelines, settings
from tokviz.compare.pair import Difference, Pair, is_ranks
from tokviz.compare.texts import of_texts
from tokviz.findings import Fault, Finding
from tokviz.findings.registry import reports
from tokviz.wording import listing, quote, visible


@dataclass(frozen=True)
class Diff:
    names: tuple[str, str]
    differences: tuple[Difference, ...]
    compared: tuple[str, ...]
    # What only one side states, or neither.
    not_compared: tuple[str, ...]
    libraries: tuple[str, str]
    # Sentences that help to read the outcome.
    notes: tuple[str, ...]

    @property
    def verdict(self) -> str:
        outcome = "differ" if self.differences else "are the same in all that was compared"
        ran = f" The ids are those of {' and of '.join(self.libraries)}." if len(set(self.libraries)) > 1 else ""
        return " ".join([f"A ({self.names[0]}) and B ({self.names[1]}) {outcome}.{ran}", *self.notes])

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(map(_as_finding, self.differences))

    def to_dict(self) -> dict[str, Any]:
        return {
            "a": self.names[0],
            "b": self.names[1],
            "libraries": list(self.libraries),
            "same": not self.differences,
            "differences": [asdict(each) for each in self.differences],
            "compared": list(self.compared),
            "not_compared": list(self.not_compared),
            "notes": list(self.notes),
        }


@reports("tokenizers-differ", "warning", "two checkpoints")
def _as_finding(difference: Difference) -> Fault:
    """A tokenizer or a template differs from another in what it gives a model."""
    example, blame = difference.example, f"The cause is in the {difference.stage}." if difference.stage else ""
    sides = (("A", example.a, example.a_ids), ("B", example.b, example.b_ids)) if example else ()
    beside = tuple(
        (name, " ".join(f"{token}({id})" for token, id in zip(*split, strict=True))) for name, *split in sides
    )
    return Fault(difference.message, blame, beside=beside)


def diff(a: Checkpoint, b: Checkpoint, texts: Iterable[str] | None = None) -> Diff:
    """`texts` are someone's own, which are compared as well as the hard ones."""
    pair = Pair(a, b)
    found = of_pair(pair)
    return found if texts is None else with_texts(found, pair, list(of_texts(pair, texts, "data", "your texts")))


def of_pair(pair: Pair) -> Diff:
    facts = [each.facts for each in pair.both]
    # sentencepiece and a file of ranks leave the frame to code.
    has_frames = not any(each.engine and each.engine.frame is None for each in facts)
    in_transformers = not any(each.engine for each in facts)
    # Each with whether these two allow it.
    comparisons = (
        ("vocabularies", True, pipelines.of_vocabularies),
        ("special ids", True, settings.of_special_ids),
        ("tokens around a text", has_frames, settings.of_frames),
        (
            "whole pipelines" if pair.shows_stages else "ids of hard texts and of every token",
            True,
            pipelines.of_pipelines,
        ),
        ("sides and length limits", pair.is_one_format, settings.of_settings),
        ("offsets", all(each.has_stages for each in facts), settings.of_offsets),
        ("decoding", in_transformers, settings.of_decoders),
        ("chat templates", any(map(chats.templates, pair.both)), chats.of_chats),
    )
    differences = tuple(each for _, applies, compare in comparisons if applies for each in compare(pair))
    gaps = _gaps(pair, has_frames)
    skipped = {"whole pipelines": not pair.shows_stages, "sides and length limits": not pair.is_one_format}
    left_out = [name for name, is_skipped in skipped.items() if is_skipped]
    compared = tuple(name for name, applies, _ in comparisons if applies and name.removesuffix("s") not in gaps)
    notes = [f"Compared: {', '.join(compared)}."] if left_out or not differences else []
    if left_out:
        notes.append(f"Not comparable for these two: {', '.join(left_out)}.")
    notes += (
        f"{letter} states no {listing(unstated, 9).replace(' and ', ' or ')}, so that was not compared."
        for side, letter in enumerate("AB")
        if (unstated := [name for name in gaps if gaps[name] == side])
    )
    served = (each for each in pair.both if each.facts.engine and each.facts.engine.frames_chats)
    if any(map(chats.templates, pair.both)) and not all(map(chats.templates, served)):
        notes.append("A server will put chats into a template of its own choice, which can make the replies worse.")
    for letter, each in zip("AB", pair.both, strict=True):
        if each.processor_fault:
            notes.append(f"Only the tokenizer of {letter} was compared, as {visible(each.processor_fault[:300])}.")
    if any(each.processor or each.processor_fault for each in pair.both):
        left_out.append("tokens of pictures")
        notes.append("The tokens that a processor writes for pictures were not compared.")
    notes += _suspects(pair, differences)
    names, libraries = (pair.a.origin.name, pair.b.origin.name), (facts[0].library, facts[1].library)
    return Diff(names, differences, compared, (*gaps, *left_out), libraries, tuple(notes))


def with_texts(found: Diff, pair: Pair, differences: Sequence[Difference], whose: str = "your texts") -> Diff:
    """With what `of_texts` found in someone's own texts."""
    notes = _suspects(pair, differences) if differences else [f"All of {whose} get the same ids."]
    return replace(
        found, differences=(*found.differences, *differences), notes=tuple(dict.fromkeys([*found.notes, *notes]))
    )


def _gaps(pair: Pair, has_frames: bool) -> dict[str, int]:
    """What one side states and the other's format need not, each with the side that lacks it."""
    lacking = {
        name: [value is None for value in values]
        for name, values in settings.special_ids(pair).items()
        if not settings.is_comparable(pair, name, values)
    }
    if not all(map(chats.stores_templates, pair.both)):
        lacking["chat template"] = [not chats.templates(each) for each in pair.both]
    if any(map(is_ranks, pair.both)):
        lacking["special tokens"] = [not each.facts.specials for each in pair.both]
    if not has_frames:
        lacking["tokens around a text"] = [not each.facts.added_to_text for each in pair.both]
    return {name: lacks.index(True) for name, lacks in lacking.items() if sum(lacks) == 1}


def _suspects(pair: Pair, differences: Sequence[Difference]) -> Iterator[str]:
    """Which side may be the one at fault."""
    texts = [each.example.text for each in differences if each.example and each.kind in ("texts", "pipeline", "data")]
    for letter, checkpoint in zip("AB", pair.both, strict=True):
        engine = checkpoint.facts.engine
        if engine and engine.guess:
            yield engine.guess[0]
        elif engine and any(each.stage == "pre-tokenizer" for each in differences):
            for named in (named for name, named in engine.details if name == "pre-tokenizer"):
                yield (
                    f"{letter} has the pre-tokenizer {quote(named)}. If that is the model's own, compare the other "
                    "side with the model that it came from, since loading and saving can change a tokenizer."
                )
        if texts and _has_dropout(checkpoint):
            yield f"{letter} has BPE dropout, so its ids change at random from call to call: unset it to compare."
        elif find_drift(checkpoint, texts):
            yield (
                f"{letter} as loaded departs from its own tokenizer.json on such a text, so the fault may be there: "
                "compare again with --follow-file (or “as its tokenizer.json says”), and see “tokviz check”."
            )


def _has_dropout(checkpoint: Checkpoint) -> bool:
    with checkpoint.borrow() as tokenizer:
        return checkpoint.facts.has_stages and bool(getattr(tokenizer.backend_tokenizer.model, "dropout", None))


def load_compared(name: str, pattern: str | None, follow_file: bool) -> Checkpoint:
    """`pattern` and `follow_file` are for whichever side can take them."""
    reference = Reference(name, pattern=pattern, is_compared=True)
    checkpoint = load(reference)
    return load(replace(reference, follow_file=True)) if follow_file and tokenizer_file(checkpoint) else checkpoint
