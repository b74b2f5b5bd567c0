"""The rule that a byte-level vocabulary can spell every text."""

import unicodedata
from collections.abc import Iterable

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.vocabulary import missing_bytes
from tokviz.encoding import Batch, Source
from tokviz.findings.finding import Fault, Fix
from tokviz.findings.registry import Hits, rule
from tokviz.findings.screens import PlainTexts
from tokviz.wording import character_name, listing, sentence_case

TRAIN_WITH_EVERY_BYTE = Fix(
    "Train it with every byte",
    advice="Train the tokenizer again with all 256 bytes as its alphabet. Its ids change, so do that before the model.",
    code="trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet())",
)


def unspellable(text: str, checkpoint: Checkpoint) -> list[str]:
    """The characters with a byte that the vocabulary lacks. Many vocabularies leave out control characters."""
    missing = missing_bytes(checkpoint)
    if not (missing and checkpoint.facts.has_stages) or missing.isdisjoint(text.encode()):
        return []
    suspects = (each for each in dict.fromkeys(text) if not missing.isdisjoint(each.encode()))
    written = (each for each in suspects if each in "\n\t" or unicodedata.category(each) not in ("Cc", "Cn", "Co"))
    return [each for each in written if not missing.isdisjoint(checkpoint.normalize(each).encode())]


def _with_unspellable(texts: PlainTexts) -> Iterable[int]:
    return texts.containing(
        unspellable("".join(texts.texts), texts.checkpoint) if missing_bytes(texts.checkpoint) else ()
    )


def _unspellable_at(source: Source, _: Case, checkpoint: Checkpoint) -> list[int] | None:
    """The tokens on such a character. One inside an added token is spelled by that."""
    if not (characters := set(unspellable(source.text, checkpoint))):
        return None
    text, spans = source.text, source.spans or ()
    for token in checkpoint.tokens(sorted(checkpoint.facts.added.intersection(source.ids))):
        text = text.replace(token, "\0" * len(token))
    places = [at for at, each in enumerate(text) if each in characters]
    covering = (source.tokens_in((at, at + 1)) or range(max(len(spans) - 1, 0), len(spans)) for at in places)
    return sorted({token for tokens in covering for token in tokens}) if places else None


@rule("byte-alphabet-missing", "warning", "typed", "targets", screen=_with_unspellable, spot=_unspellable_at)
def byte_alphabet_missing(batch: Batch, hits: Hits) -> Fault:
    """A byte-level vocabulary lacks a byte of the text.

    Fix: train it with `initial_alphabet`.
    """
    sources, checkpoint = [batch.sources[number] for number in hits], batch.checkpoint
    characters = unspellable("".join(source.text for source in sources), checkpoint)
    return Fault(
        f"{sentence_case(listing(map(character_name, characters), 8))} in {listing(each.label for each in sources)} "
        "cannot be spelled, so the ids stand for another text.",
        f"The byte alphabet lacks {len(missing_bytes(checkpoint))} of the 256 bytes. "
        "The tokenizer may have been trained without initial_alphabet.",
        fixes=(TRAIN_WITH_EVERY_BYTE,),
    )
