"""Whether two tokenizers give a model the same ids, and where they do not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from os.path import commonprefix
from typing import Any

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint, Reference, load
from tokviz.checkpoints.drift import PROBES, find_drift, shrink, tokenizer_file
from tokviz.checkpoints.vocabulary import tokens_by_id
from tokviz.compare.blame import Two, blame
from tokviz.encoding import encode
from tokviz.errors import TokvizError
from tokviz.findings import Fault, Finding
from tokviz.findings.registry import reports
from tokviz.wording import count, listing, percent, quote

_CHUNK = 1_000
_SHRUNK = 8
_SHOWN_TOKENS = 12
_QUESTION, _ANSWER = {"role": "user", "content": "Name a fruit."}, {"role": "assistant", "content": "A plum."}
_CALL = {"type": "function", "id": "call00001", "function": {"name": "find", "arguments": {"kind": "fruit"}}}
_KIND = {"type": "object", "properties": {"kind": {"type": "string", "description": "What to find."}}}
_TOOLS = [{"type": "function", "function": {"name": "find", "description": "Finds one.", "parameters": _KIND}}]
_RESULT = {"role": "tool", "content": "plum", "name": "find", "tool_call_id": "call00001"}
_CHATS: dict[str, dict[str, Any]] = {
    "a question": {"chats": [_QUESTION]},
    "a question with the generation prompt": {"chats": [_QUESTION], "add_generation_prompt": True},
    "two exchanges": {"chats": [_QUESTION, _ANSWER] * 2},
    "a system turn": {"chats": [{"role": "system", "content": "Be brief."}, _QUESTION, _ANSWER]},
    "tools": {"chats": [_QUESTION], "tools": _TOOLS, "add_generation_prompt": True},
    "a tool call": {"chats": [_QUESTION, {**_ANSWER, "content": "", "tool_calls": [_CALL]}, _RESULT], "tools": _TOOLS},
}


@dataclass(frozen=True)
class Example:
    """What each side makes of a text, from just before the place where they part."""

    text: str
    a: list[str]
    b: list[str]
    a_ids: list[int]
    b_ids: list[int]


@dataclass(frozen=True)
class Difference:
    kind: str
    message: str
    count: int
    of: int
    stage: str | None = None
    example: Example | None = None


@dataclass(frozen=True)
class Diff:
    names: tuple[str, str]
    differences: tuple[Difference, ...]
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
    both = a, b
    stated = {name: values for name, values in _stated(both).items() if all(value is not None for value in values)}
    has_templates = all(each.facts.chat_template for each in both)
    # A file of ranks leaves its special tokens to code, as it and sentencepiece do with the frame.
    has_specials = not any(each.facts.engine and each.facts.engine.pattern for each in both)
    has_frames = not any(each.facts.engine and each.facts.engine.frame is None for each in both)
    specials = [each for side in both for each in side.facts.specials.values()]
    hard = [*PROBES, *(f"a {token} b" for token in list(dict.fromkeys(specials))[: 50 if has_specials else 0])]
    differences = (
        *_of_vocabularies(both, () if has_specials else specials),
        *_of_special_ids(stated, both),
        *(_of_frames(both) if has_frames else ()),
        *_of_texts(both, hard, "texts", "the hard texts"),
        *(() if texts is None else _of_texts(both, texts, "data", "your texts")),
        *(_of_chats(both) if has_templates else ()),
    )
    # Each with which side lacks it.
    gaps = {name: values.index(None) for name, values in _stated(both).items() if values.count(None) == 1}
    lacking = {
        "chat template": [not each.facts.chat_template for each in both],
        "special tokens": [not (has_specials or each.facts.specials) for each in both],
        "tokens around a text": [not (has_frames or each.facts.added_to_text) for each in both],
    }
    gaps |= {name: lacks.index(True) for name, lacks in lacking.items() if sum(lacks) == 1}
    notes = [
        f"{letter} states no {listing(unstated, 9).replace(' and ', ' or ')}, so that was not compared."
        for side, letter in enumerate("AB")
        if (unstated := [name for name in gaps if gaps[name] == side])
    ]
    if "chat template" in gaps and (engine := both[gaps["chat template"]].facts.engine) and engine.frames_chats:
        notes.append("A server will put chats into a template of its own choice, which can make the replies worse.")
    if texts is not None and all(each.kind != "data" for each in differences):
        notes.append("All of your texts get the same ids.")
    notes += (note for letter, each in zip("AB", both, strict=True) for note in _notes(letter, each, differences))
    names, libraries = (a.origin.name, b.origin.name), (a.facts.library, b.facts.library)
    return Diff(names, differences, tuple(gaps), libraries, tuple(notes))


def _notes(letter: str, checkpoint: Checkpoint, differences: Sequence[Difference]) -> Iterator[str]:
    """Which side may be the one at fault."""
    engine = checkpoint.facts.engine
    texts = [each.example.text for each in differences if each.example and each.kind in ("texts", "data")]
    if engine and engine.guess:
        yield engine.guess[0]
    elif engine and any(each.stage == "pre-tokenizer" for each in differences):
        for named in (named for name, named in engine.details if name == "pre-tokenizer"):
            yield (
                f"{letter} has the pre-tokenizer {quote(named)}. If that is the model's own, compare the other side "
                "with the model that it came from, since loading and saving can change a tokenizer."
            )
    if find_drift(checkpoint, texts):
        yield (
            f"{letter} as loaded departs from its own tokenizer.json on such a text, so the fault may be there: "
            "compare again with --follow-file (or “as its tokenizer.json says”), and see “tokviz check”."
        )


def load_compared(name: str, pattern: str | None, follow_file: bool) -> Checkpoint:
    """`pattern` and `follow_file` are for whichever side can take them."""
    reference = Reference(name, pattern=pattern, is_compared=True)
    checkpoint = load(reference)
    return load(replace(reference, follow_file=True)) if follow_file and tokenizer_file(checkpoint) else checkpoint


def _of_vocabularies(both: Two, left_out: Iterable[str]) -> Iterator[Difference]:
    old, new = (_vocabulary(each, set(left_out)) for each in both)
    changes = {
        "added": ("only in B", [quote(token, 30) for token in new if token not in old]),
        "removed": ("only in A", [quote(token, 30) for token in old if token not in new]),
        "renumbered": (
            "under another id in B",
            [f"{quote(token, 30)} ({id} and {new[token]})" for token, id in old.items() if new.get(token, id) != id],
        ),
    }
    for kind, (where, tokens) in changes.items():
        if tokens:
            message = (
                f"{count(len(tokens), 'token')} {'is' if len(tokens) == 1 else 'are'} {where}: {listing(tokens, 4)}."
            )
            yield Difference(f"tokens-{kind}", message, len(tokens), len(old.keys() | new.keys()))


def _vocabulary(checkpoint: Checkpoint, left_out: set[str]) -> dict[str, int]:
    """An added token of spaces has ▁ for them in one file and not in another, and matches the same text."""
    spaces = checkpoint.facts.added if not checkpoint.facts.byte_level else ()
    tokens = sorted(tokens_by_id(checkpoint).items())
    return {token.replace(" ", "▁") if id in spaces else token: id for id, token in tokens if token not in left_out}


def _stated(both: Two) -> dict[str, tuple[Any, ...]]:
    roles = ("bos", "eos", "pad", "unk", "mask")
    ids = {
        f"{role.upper()} id": tuple(special.id if (special := getattr(each.facts, role)) else None for each in both)
        for role in roles
    }
    return ids | {"stop ids": tuple(map(_stops, both))}


def _stops(checkpoint: Checkpoint) -> list[int] | None:
    source = checkpoint.model or checkpoint.facts.engine
    return (source and sorted(source.stop_ids)) or None


def _of_special_ids(stated: dict[str, tuple[Any, ...]], both: Two) -> Iterator[Difference]:
    for name, (old, new) in stated.items():
        if name == "stop ids" and bool(both[0].model) != bool(both[1].model):
            # llama.cpp stops at well-known names too, whatever the file says. Only a stop that it lacks is a fault.
            config, served = (old, new) if both[0].model else (new, old)
            if set(config) <= set(served):
                continue
        if old != new:
            yield Difference("special-ids", f"A has the {name} {old}, and B has {new}.", 1, len(stated))


def _of_frames(both: Two) -> Iterator[Difference]:
    if both[0].facts.frame != both[1].facts.frame:
        framed = [[*each.facts.frame[0], *each.plain_ids(["a"])[0], *each.facts.frame[1]] for each in both]
        message = "They put other special tokens around a text."
        yield Difference("frame", message, 1, 1, "post-processor", _example(both, "a", framed, whole=True))


@dataclass
class _Cause:
    rows: int = 0
    shortest: list[str] = field(default_factory=list)


def _of_texts(both: Two, texts: Iterable[str], kind: str, whose: str) -> Iterator[Difference]:
    """One difference for each stage that is to blame, with the shortest text that shows it."""
    causes: dict[str | None, _Cause] = {}
    total, remaining = 0, iter(texts)
    while chunk := list(islice(remaining, _CHUNK)):
        total += len(chunk)
        for text, old, new in zip(chunk, *(each.plain_ids(chunk) for each in both), strict=True):
            if old != new:
                cause = causes.setdefault(blame(both, text, (old, new)), _Cause())
                cause.rows += 1
                cause.shortest = sorted([*cause.shortest, text], key=len)[:_SHRUNK]
    for stage, cause in causes.items():

        def shows(text: str, stage: str | None = stage) -> bool:
            old, new = _ids(both, text)
            return old != new and blame(both, text, (old, new)) == stage

        text = min((shrink(each, shows) for each in cause.shortest), key=lambda each: (len(each), not each.isascii()))
        share = f"{cause.rows:,} of {total:,}, or {percent(cause.rows / total)}"
        message = f"Some of {whose} get other ids ({share}), as {quote(text)} does."
        yield Difference(kind, message, cause.rows, total, stage, _example(both, text, _ids(both, text)))


def _ids(both: Two, text: str) -> list[list[int]]:
    return [each.plain_ids([text])[0] for each in both]


def _of_chats(both: Two) -> Iterator[Difference]:
    made = {name: [_chat_ids(each, keys) for each in both] for name, keys in _CHATS.items()}
    differing = {name: ids for name, ids in made.items() if ids[0] != ids[1]}
    if not differing:
        return
    name, ids = next(iter(differing.items()))
    refusing = [side for side, row in zip("AB", ids, strict=True) if row is None]
    message = f"{len(differing)} of {len(made)} conversations get other ids: {listing(differing, 6)}."
    rows = [row or [] for row in ids]
    is_the_template = refusing or both[0].decode(rows[0]) != both[1].decode(rows[1])
    found = Difference("chats", message, len(differing), len(made), "chat template" if is_the_template else None)
    if refusing:
        yield replace(found, message=f"{message} The template of {refusing[0]} refuses the first.")
    else:
        yield replace(found, example=_example(both, name, rows))


def _chat_ids(checkpoint: Checkpoint, keys: dict[str, Any]) -> list[int] | None:
    try:
        ids = encode(Case.from_dict({"checkpoint": checkpoint.origin.name, **keys}), checkpoint).rows[0].input_ids
    except TokvizError:
        return None
    if not (checkpoint.facts.engine and checkpoint.facts.engine.frames_chats):
        return ids
    # llama.cpp's server takes one BOS and one EOS off what the template wrote, and then adds those of the file.
    before, after = map(list, checkpoint.facts.frame)
    return (before if ids[: len(before)] != before else []) + ids + (after if ids[-len(after) :] != after else [])


def _example(both: Two, text: str, ids: Sequence[list[int]], whole: bool = False) -> Example:
    start = 0 if whole else max(len(commonprefix(list(ids))) - 2, 0)  # noqa: RUF071
    old, new = (row[start : start + _SHOWN_TOKENS] for row in ids)
    return Example(text, both[0].tokens(old), both[1].tokens(new), old, new)
