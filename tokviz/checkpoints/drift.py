"""Whether the loaded tokenizer behaves as its `tokenizer.json` says. Behaviour decides, never a class's name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tokviz.checkpoints.checkpoint import Checkpoint, per_checkpoint
from tokviz.checkpoints.facts.pipeline import stages, steps

DIGITS = "1234567890123"
PROBES = (
    DIGITS, "in 2024, 3.14159 and 1,000,000", "a\n\n1", "a   1", "x\t\t42",
    "two  spaces   three", " leading and trailing ", "lines\n\n\nand\r\nbreaks",
    "深度学习 改变世界", "こんにちは世界", "한국어", "Привет, мир! مرحبا नमस्ते", "a 🤗 👨\u200d👩\u200d👧",
    "Café naïve Ångström", "e\u0301 ﬁne ＡＢＣ", "don't I'LL we've She's",
    "def f(x):\n    return x**2  # ok\n", 'camelCase snake_case {"a": [1]}',
)  # fmt: skip
_MOST_TRIES = 400


@dataclass(frozen=True)
class File:
    """A checkpoint's `tokenizer.json`, run by `tokenizers` alone."""

    backend: Any
    padding: dict[str, Any] | None
    truncation: dict[str, Any] | None
    # Whether every stage that decides a text's ids is the loaded tokenizer's too.
    is_alike: bool

    def ids(self, texts: Sequence[str], framed: bool = False) -> list[list[int]]:
        return [each.ids for each in self.backend.encode_batch_fast(list(texts), add_special_tokens=framed)]


@dataclass(frozen=True)
class Drift:
    # The shortest text that was found to differ.
    text: str
    from_file: list[str]
    as_loaded: list[str]
    stage: str


@per_checkpoint
def tokenizer_file(checkpoint: Checkpoint) -> File | None:
    from tokenizers import Tokenizer

    folder = checkpoint.origin.folder
    if folder is None or not checkpoint.facts.has_stages:
        return None
    try:
        backend = Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception:  # There is no such file, or the tokenizer was built from the others.
        return None
    padding, truncation = backend.padding, backend.truncation
    backend.no_padding()
    backend.no_truncation()
    with checkpoint.borrow() as tokenizer:
        return File(backend, padding, truncation, _essence(backend) == _essence(tokenizer.backend_tokenizer))


def _essence(backend: Any) -> object:
    """Whatever decides a text's ids."""
    states = stages(backend)
    added = {id: repr(token) for id, token in backend.get_added_tokens_decoder().items()}
    return steps(states["pre-tokenizer"]), states["normalizer"], states["model"], added, backend.get_vocab_size()


def find_drift(checkpoint: Checkpoint, texts: Sequence[str], framed: bool = False) -> Drift | None:
    """With `framed`, the special tokens around a text are compared too."""
    file = tokenizer_file(checkpoint)
    if file is None or not texts:
        return None

    def both(batch: Sequence[str], specials: bool = framed) -> list[tuple[list[int], list[int]]]:
        with checkpoint.borrow(size=sum(map(len, batch))) as tokenizer:
            loaded = tokenizer(list(batch), add_special_tokens=specials, split_special_tokens=False, verbose=False)
        return list(zip(file.ids(batch, specials), loaded["input_ids"], strict=True))

    def differs(text: str, specials: bool = framed) -> bool:
        ((filed, loaded),) = both([text], specials)
        return filed != loaded

    differing = [number for number, (filed, loaded) in enumerate(both(texts)) if filed != loaded]
    if not differing:
        return None
    shortest = sorted(differing, key=lambda number: len(texts[number]))[: len(PROBES) if framed else 4]
    # Among equally short ones, a plain letter shows best that the drift is no corner case.
    text = min(
        (shrink(texts[number], differs) for number in shortest), key=lambda each: (len(each), not each.isascii())
    )
    ((filed, loaded),) = both([text])
    is_in_the_text = differs(text, False)
    with checkpoint.borrow() as tokenizer:
        stage = (
            stage_to_blame((file.backend, tokenizer.backend_tokenizer), text) if is_in_the_text else "post-processor"
        )
    return Drift(text, [file.backend.id_to_token(id) for id in filed], checkpoint.tokens(loaded), stage)


def shrink(text: str, differs: Callable[[str], bool]) -> str:
    """Remove ever smaller stretches for as long as the difference stays."""
    size, tries = len(text) // 2, 0
    while size and tries < _MOST_TRIES:
        start, before = 0, len(text)
        while start < len(text) and tries < _MOST_TRIES:
            shorter = text[:start] + text[start + size :]
            tries += 1
            if shorter and differs(shorter):
                text = shorter
            else:
                start += size
        size = min(size // 2, len(text) // 2) or int(size > 1 or len(text) < before)
    return text


def stage_to_blame(backends: Sequence[Any], text: str) -> str:
    """The first stage in which two pipelines treat a text differently."""
    added = {token.content for backend in backends for token in backend.get_added_tokens_decoder().values()}
    if any(token in text for token in added):
        return "added tokens"
    normal = [each.normalizer.normalize_str(text) if each.normalizer else text for each in backends]
    if normal[0] != normal[1]:
        return "normalizer"
    split = [pre_tokens(each, text) for each in backends]
    return "pre-tokenizer" if split[0] != split[1] else "model"


def pre_tokens(backend: Any, text: str) -> list[str]:
    normal = backend.normalizer.normalize_str(text) if backend.normalizer else text
    return [piece for piece, _ in backend.pre_tokenizer.pre_tokenize_str(normal)] if backend.pre_tokenizer else [normal]
