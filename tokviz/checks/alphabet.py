"""The rule about a byte-level vocabulary that lacks some of its bytes."""

import string

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.drift import tokenizer_file
from tokviz.checkpoints.pieces import token_bytes
from tokviz.checkpoints.vocabulary import missing_bytes
from tokviz.errors import TokvizError
from tokviz.findings import Fault, Fix
from tokviz.findings.registry import rule
from tokviz.wording import character_name, listing

# Between them these have every byte of printable ASCII, and of the letters of living scripts and of emoji.
_ORDINARY = (
    f"{string.ascii_letters}{string.digits}{string.punctuation} \n\t"
    + "".join(map(chr, range(0xC0, 0x100)))
    + "£ćłơǎșəʻˈ\u0301ͰΑπдяғӘԱցשاپکیܐݐދߊनაế—あ中学文码语魚가맛신한ﬁ😀"
)
_TRAIN_ANEW = Fix(
    "Train it anew",
    advice="This changes every id, so do it only before a model is trained.",
    code="from tokenizers.pre_tokenizers import ByteLevel\n\n"
    "tokenizer = tokenizer.train_new_from_iterator(texts, len(tokenizer) + 256, initial_alphabet=ByteLevel.alphabet())",
)
_ADD_THE_BYTES = Fix(
    "Add the bytes",
    advice="Run this in the checkpoint's folder. It keeps every id. Then resize the model's embeddings.",
    code="""\
import json
from pathlib import Path

from tokenizers.pre_tokenizers import ByteLevel

file = Path("tokenizer.json")
saved = json.loads(file.read_bytes())
vocabulary = saved["model"]["vocab"]
vocabulary |= {token["content"]: token["id"] for token in saved["added_tokens"]}
for byte in sorted(ByteLevel.alphabet()):
    vocabulary.setdefault(byte, max(vocabulary.values()) + 1)
file.unlink()  # It may be a link into the Hub's cache.
file.write_text(json.dumps(saved))""",
)


@rule("byte-alphabet-missing", "warning", "checkpoint", "format")
def byte_alphabet_missing(checkpoint: Checkpoint) -> Fault | None:
    """A byte-level BPE lacks bytes that ordinary text needs.

    Fix: add them; train with `initial_alphabet`.
    """
    missing = missing_bytes(checkpoint) if "BPE" in checkpoint.facts.algorithm else frozenset()
    lost = [each for each in _ORDINARY if missing and _is_lost(each, missing, checkpoint)]
    if not lost:
        return None
    fixes = (_ADD_THE_BYTES, _TRAIN_ANEW) if tokenizer_file(checkpoint) else (_TRAIN_ANEW,)
    return Fault(
        f"The vocabulary lacks {len(missing)} of its 256 bytes.",
        f"So a text loses characters such as {listing(map(character_name, lost[:4]))}. "
        "The tokenizer may have been trained without initial_alphabet.",
        fixes=() if checkpoint.facts.engine else fixes,
    )


def _is_lost(character: str, missing: frozenset[int], checkpoint: Checkpoint) -> bool:
    """A normalizer may keep a byte from ever being needed, and a longer token may hold it."""
    needed = missing.intersection(checkpoint.normalize(character).encode())
    try:
        ids = checkpoint.plain_ids([character])[0] if needed else []
    except TokvizError:  # tiktoken refuses a text that it has no token for.
        return True
    unknown = checkpoint.facts.unk and checkpoint.facts.unk.id
    tokens = checkpoint.tokens([id for id in ids if id != unknown])
    return not needed.issubset(b"".join(token_bytes(token, True) for token in tokens))
