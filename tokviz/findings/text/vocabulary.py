"""Rules about text that becomes a token which means something else."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint, NoVocabularyError, per_checkpoint
from tokviz.checkpoints.unknown import spells
from tokviz.encoding import Batch, Source
from tokviz.encoding.chats.probes import ANSWER, USER, run_probes
from tokviz.encoding.features import picture_ids
from tokviz.findings.finding import Fault, Fix
from tokviz.findings.registry import Hits, reports, rule
from tokviz.findings.rewriting import rewritten
from tokviz.findings.screens import PlainTexts
from tokviz.snippets import literal
from tokviz.wording import character_name, count, listing, quote, sentence_case

_MOST_TOKENS_TO_ADD = 50
_LETTER_CASES = {"lower": str.lower, "upper": str.upper}
# Tokens that are there to be typed: masks, T5's sentinels and fill-in-the-middle markers.
_MEANT = re.compile(r"mask|extra_id_\d|sentinel|fim[_▁]", re.IGNORECASE)


@reports("no-vocabulary", "error", "checkpoint")
def no_vocabulary(error: NoVocabularyError) -> Fault:
    """A folder has a config and no vocabulary.

    Fix: save the tokenizer there.
    """
    advice = "Put the files of the model's tokenizer, such as tokenizer.json, beside the config."
    code = 'AutoTokenizer.from_pretrained("the-base-model").save_pretrained("this-folder")'
    return Fault(str(error), advice, fixes=(Fix("Save it there", {}, (), advice, code),))


def _with_unk(texts: PlainTexts) -> Iterable[int]:
    return texts.holding([unk.id] if (unk := texts.checkpoint.facts.unk) else ())


@rule(
    "unknown-tokens",
    "warning",
    "typed",
    "targets",
    explained_by=("foreign-marker", "byte-alphabet-missing"),
    screen=_with_unk,
    spot=lambda source, _, checkpoint: source.unknown(checkpoint.facts) or None,
)
def unknown_tokens(batch: Batch, hits: Hits) -> Fault:
    """The UNK id stands for other text.

    Fix: the letter case that the vocabulary has; add tokens.
    """
    unk = batch.checkpoint.facts.unk
    assert unk
    words = [batch.sources[n].trusted_excerpt(token, token + 1) for n, tokens in hits.items() for token in tokens]
    suspects = "".join(words) or "".join(batch.sources[number].text for number in hits)
    characters = unknown_characters("".join(dict.fromkeys(suspects))[:2000], batch.checkpoint)
    cause = "The vocabulary may be unable to spell it from its pieces, or it may be too long for one word."
    if characters:
        cause = f"The vocabulary has nothing for {listing(map(character_name, characters), 8)}."
    words = list(dict.fromkeys(filter(None, words))) or characters
    # A CTC model writes its tokens from a head of fixed size, and has no table of embeddings to resize.
    is_ctc = batch.checkpoint.head == "CTC" or "CTC" in batch.checkpoint.facts.class_name
    fixes = [_within_the_alphabet(batch, characters)] if is_ctc else _adding(batch, words)
    for name, change in _LETTER_CASES.items():
        changed = batch.checkpoint.plain_ids(list(map(change, words[:200]))) if words else []
        if mended := [
            word for word, ids in zip(words, changed, strict=False) if change(word) != word and unk.id not in ids
        ]:
            cause = (
                f"The vocabulary has {quote(change(mended[0]), 30)} in {name} case, and this tokenizer keeps the case."
            )
            code = f"texts = [text.{name}() for text in texts]"
            fixes.insert(0, Fix(f"{name.capitalize()}-case the texts", _recased(batch, change), code=code))
            break
    total = sum(map(len, hits.values()))
    return Fault(
        f"{listing(quote(word, 30) for word in words) if words else 'Some text'} became {unk.token}"
        + (f" ({count(total, 'time')})." if total > max(len(words), 1) else "."),
        f"{cause} The model cannot tell what stood there.",
        fixes=tuple(fixes),
    )


def _within_the_alphabet(batch: Batch, characters: list[str]) -> Fix:
    """Each character becomes the letter under its accent, in the case that the vocabulary has, or else goes."""
    change = _LETTER_CASES.get(only_letter_case(batch.checkpoint) or "", str)
    bare = {each: change(unicodedata.normalize("NFKD", each)) for each in characters}
    lacking = set(unknown_characters("".join(bare.values()), batch.checkpoint))
    table = {ord(each): "".join(part for part in parts if part not in lacking) for each, parts in bare.items()}
    advice = "This strips accents and signs. Write numbers out as they are spoken first."
    return Fix("Keep to the alphabet", rewritten(batch.case, lambda text: text.translate(table)), advice=advice)


def _adding(batch: Batch, words: list[str]) -> list[Fix]:
    known = batch.case.to_dict().get("added_tokens", [])
    new = [word for word in words if word not in known][:_MOST_TOKENS_TO_ADD]
    label = f"Add {quote(new[0], 20)} as a token" if len(new) == 1 else f"Add {len(new)} tokens"
    return [Fix(label, {"added_tokens": [*known, *new]})] if new else []


def only_letter_case(checkpoint: Checkpoint) -> str | None:
    """The case that the alphabet must be in, "lower" or "upper", where the other becomes UNK."""
    known = [name for name, change in _LETTER_CASES.items() if not unknown_characters(change("aet"), checkpoint)]
    return known[0] if len(known) == 1 else None


def _recased(batch: Batch, change: Callable[[str], str]) -> dict[str, Any]:
    """A special token that was typed keeps its case."""
    specials = re.compile(f"({'|'.join(map(re.escape, batch.checkpoint.facts.specials.values()))})")
    return rewritten(
        batch.case,
        lambda text: "".join(part if place % 2 else change(part) for place, part in enumerate(specials.split(text))),
    )


@per_checkpoint
def _is_unknown(_: Checkpoint) -> dict[str, bool]:
    return {}


def unknown_characters(text: str, checkpoint: Checkpoint) -> list[str]:
    """Those that become UNK when they are tokenized alone."""
    known, unk = _is_unknown(checkpoint), checkpoint.facts.unk
    if new := list(set(text).difference(known)):
        known.update(zip(new, (bool(unk and unk.id in ids) for ids in checkpoint.plain_ids(new)), strict=True))
    return list(filter(known.get, text))


@per_checkpoint
def _not_to_be_typed(checkpoint: Checkpoint) -> frozenset[int]:
    facts = checkpoint.facts
    mask = facts.mask and facts.mask.id
    return frozenset(id for id, token in facts.specials.items() if not _MEANT.search(token) and id != mask)


def _spelled_at(source: Source, case: Case, checkpoint: Checkpoint) -> list[int] | None:
    """The special tokens that the text spells, and that are not meant as such."""
    present = _not_to_be_typed(checkpoint).intersection(source.ids)
    stretches = source.message_tokens if present and source.chat and source.spans else [range(len(source.ids))]
    if all(present.isdisjoint(source.ids[tokens.start : tokens.stop]) for tokens in stretches):
        return None
    specials = checkpoint.facts.specials
    asked_for = {token if isinstance(token, str) else token.content for token in case.added_tokens or ()}
    return [
        token
        for token in sorted({token for tokens in stretches for token in tokens if source.ids[token] in present})
        if specials[id := source.ids[token]] not in asked_for
        and not _is_meant(source, token, case, checkpoint)
        and _spells(source, token, specials[id])
    ] or None


@rule(
    "special-token-in-text",
    "warning",
    "typed",
    "targets",
    explained_by=("double-bos", "double-eos", "tag-skipped-in-decoding", "template-applied-twice"),
    after=("unknown-tokens",),
    screen=lambda texts: texts.holding(_not_to_be_typed(texts.checkpoint)),
    spot=_spelled_at,
)
def special_token_in_text(batch: Batch, hits: Hits) -> Fault:
    """A text spells a special token, other than a mask, a template's marker or a training text's EOS.

    Fix: `split_special_tokens`.
    """
    specials = batch.checkpoint.facts.specials
    ids = list(dict.fromkeys(batch.sources[number].ids[token] for number, tokens in hits.items() for token in tokens))
    where = listing(batch.sources[number].label for number in hits)
    return Fault(
        f"{sentence_case(where)} {'spells' if len(hits) == 1 else 'spell'} "
        f"the special token{'s' if len(ids) > 1 else ''} {listing(specials[id] for id in ids)}.",
        "The model reads that as a control token, not as text, and special_tokens_mask does not show it.",
        fixes=(_keep_as_text(batch, ids),),
    )


def _is_meant(source: Source, token: int, case: Case, checkpoint: Checkpoint) -> bool:
    """A prompt of BOS alone, a stop that ends a training text or was appended, or a template's or picture's marker."""
    facts = checkpoint.facts
    if source.ids[token] in picture_ids(checkpoint):
        return True
    if case.task == "generate" and facts.bos and source.ids == [facts.bos.id]:
        return True
    if source.ids[token] in checkpoint.stop_ids:
        at_end = not source.text[source.spans[token][1] :].strip() if source.spans else token == len(source.ids) - 1
        if at_end and (source.appended or (case.task == "train" and not source.chat)):
            return True
    marker = facts.specials[source.ids[token]]
    if source.chat:
        return source.spans is None and not any(marker in part.text for part in source.chat.parts)
    if case.add_special_tokens is False and _is_framed_by_hand(source, token, checkpoint):
        return True
    return (token == 0 or _writes(case, checkpoint, marker)) and _is_rendered_chat(source, checkpoint, case)


def _is_framed_by_hand(source: Source, token: int, checkpoint: Checkpoint) -> bool:
    """Whether the text has the tokens that the tokenizer would have put around it, and this is one of them."""
    before, after = map(list, checkpoint.facts.frame)
    opens, closes = source.ids[: len(before)] == before, source.ids[len(source.ids) - len(after) :] == after
    parts_a_pair = bool(before) and opens and source.ids[token] in after
    return (opens and token < len(before)) or (closes and (token >= len(source.ids) - len(after) or parts_a_pair))


def _writes(case: Case, checkpoint: Checkpoint, marker: str) -> bool:
    """Whether the chat template has the marker, or a variable such as `eos_token` that stands for it."""
    template = case.chat_template or checkpoint.facts.chat_template or ""
    names = (name for name, value in checkpoint.facts.template_variables.items() if value == marker)
    return marker in template or any(name in template for name in names)


def _is_rendered_chat(source: Source, checkpoint: Checkpoint, case: Case) -> bool:
    """Whether a plain text is a chat that was rendered elsewhere: it starts with the template's marker.

    On one line, it must also have what the template writes between a question and its answer.
    """
    opening = checkpoint.facts.specials.get(source.ids[0]) if source.ids else None
    if opening is None or not _writes(case, checkpoint, opening):
        return False
    if "\n" in source.text:
        return True
    template = case.chat_template or checkpoint.facts.chat_template or ""
    probes = run_probes(template, json.dumps(dict(checkpoint.facts.template_variables), default=str))
    between = (probes and probes.one_answer.between(USER, ANSWER)) or ""
    return bool(between.strip()) and between.strip() in source.text


def _keep_as_text(batch: Batch, ids: list[int]) -> Fix:
    tokens = [batch.checkpoint.facts.specials[id] for id in ids]
    split = batch.checkpoint.plain_ids(tokens, split_special_tokens=True)
    if batch.case.chats or batch.case.append_eos or any(id in pieces for id, pieces in zip(ids, split, strict=True)):
        # Splitting would break a template's markers and an appended EOS too, and a SentencePiece vocabulary
        # holds its specials as ordinary pieces as well.
        return Fix(
            "Remove it from the text",
            advice="split_special_tokens cannot help here, so change the text before tokenizing it.",
            code="\n".join(f'text = text.replace({literal(token)}, " ")' for token in tokens),
        )
    return Fix("Keep it as text", {"split_special_tokens": True})


def _spells(source: Source, token: int, spelling: str) -> bool:
    """Whether the token stands for its own spelling, rather than for other text."""
    if source.spans is None or source.misaligned:
        return source.text.count(spelling) >= source.ids.count(source.ids[token])
    return spells(source.text, source.spans[token], spelling)
