"""Rules that hold the loaded tokenizer against the older files that it was built from."""

import json
from collections.abc import Sequence
from typing import Any

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.drift import PROBES, tokenizer_file
from tokviz.checkpoints.facts.pipeline import stages, steps
from tokviz.checkpoints.files import read_json
from tokviz.checks.repair import holds_after
from tokviz.findings import Fault, Fix
from tokviz.findings.registry import reports, rule
from tokviz.wording import count, quote

# An uncased vocabulary has capitals only in its special tokens, and perhaps in a few strays.
_CASED_SHARE = 0.02
# A normalizer can hold a character map of some hundred kilobytes.
_LONGEST_LINE = 1_000
_SPACES = ("a  b", "a b  c", "if x:\n    y", "  a", "a\n\n  b")


@rule("cased-vocabulary-lowercased", "warning", "checkpoint", "format")
def lowercases_cased(checkpoint: Checkpoint) -> Fault | None:
    """The tokenizer lower-cases, and its vocabulary is a cased one.

    Fix: edit `tokenizer_config.json` or `tokenizer.json`.
    """
    facts = checkpoint.facts
    if not facts.lowercases or facts.byte_level:
        return None
    ids = [id for id in range(facts.size) if id not in facts.added]
    cased = [token for token in checkpoint.tokens(ids) if token != token.lower() and token[0] not in "<["]
    if len(cased) <= _CASED_SHARE * len(ids):
        return None
    example = next((token for token in cased if len(token) > 2), cased[0])
    return Fault(
        "The vocabulary is cased, and the tokenizer lower-cases every text.",
        f"So {count(len(cased), 'token')} such as {quote(example)} can never appear.",
        fixes=_keep_capitals(checkpoint),
    )


def _keep_capitals(checkpoint: Checkpoint) -> tuple[Fix, ...]:
    """A class reads the config, and the generic one reads tokenizer.json, so either or both may need the edit."""
    folder, name = checkpoint.origin.folder, checkpoint.origin.name
    edits: dict[str, dict[str, Any]] = {"tokenizer_config.json": {"do_lower_case": False}}
    file = tokenizer_file(checkpoint)
    if file and file.backend.normalizer and "a" in file.backend.normalizer.normalize_str("A"):
        kept = [
            step | {"lowercase": False} if "lowercase" in step else step
            for step in steps(stages(file.backend)["normalizer"])
            if step["type"] != "Lowercase"
        ]
        normalizer = {"type": "Sequence", "normalizers": kept} if len(kept) > 1 else next(iter(kept), None)
        edits["tokenizer.json"] = {"normalizer": normalizer}
    lines = {file: json.dumps(keys)[1:-1] for file, keys in edits.items()}
    if folder and max(map(len, lines.values())) <= _LONGEST_LINE:
        edited = {file: json.dumps(read_json(folder, file, name) | keys) for file, keys in edits.items()}
        if holds_after(checkpoint, edited, lambda copy: not copy.facts.lowercases):
            return tuple(
                Fix(f"Keep the capitals in {file}", advice=f"Set this in {file}.", code=line)
                for file, line in lines.items()
            )
    return (Fix("Keep the capitals", advice="Take the lower-casing out of the normalizer, and save the tokenizer."),)


@reports("sentencepiece-drift", "warning", "checkpoint")
def sentencepiece_drift(checkpoint: Checkpoint, texts: Sequence[str] = ()) -> Fault | None:
    """transformers splits a probe or your text otherwise than sentencepiece does with `tokenizer.model`.

    Fix: tokenize with the same library in training and in serving.
    """
    from sentencepiece import SentencePieceProcessor

    folder = checkpoint.origin.folder
    if folder is None or not (folder / "tokenizer.model").is_file() or checkpoint.origin.add_prefix_space is not None:
        return None
    try:
        original = SentencePieceProcessor(model_proto=(folder / "tokenizer.model").read_bytes())
    except RuntimeError:  # tiktoken's files have the same name.
        return None
    # sentencepiece knows no added tokens, and spells unknown text out.
    added = checkpoint.tokens(sorted(checkpoint.facts.added))
    probes = [text for text in (*_SPACES, *PROBES, *texts) if text and not any(token in text for token in added)]
    for text, ids in sorted(zip(probes, checkpoint.plain_ids(probes), strict=True), key=lambda pair: len(pair[0])):
        original_ids = original.encode(text)
        pieces, tokens = original.id_to_piece(original_ids), checkpoint.tokens(ids)
        if pieces != tokens and original.unk_id() not in original_ids:
            filed, loaded = (" ".join(map(quote, each[:20])) or "nothing" for each in (pieces, tokens))
            advice = "Find out which of the two the model was trained with, and use that one to train and to serve."
            code = 'import sentencepiece\n\nids = sentencepiece.SentencePieceProcessor("tokenizer.model").encode(text)'
            return Fault(
                f"{checkpoint.facts.class_name} does not tokenize as tokenizer.model says.",
                f"sentencepiece splits {quote(text)} into {filed}, and transformers into {loaded}. "
                "A server that uses sentencepiece gives the model other ids.",
                fixes=(Fix("Use one library throughout", advice=advice, code=code),),
            )
    return None
