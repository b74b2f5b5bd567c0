"""Why this split, for the terminal."""

from collections.abc import Iterator

from rich.text import Text

from tokviz.encoding import Batch
from tokviz.explain import Explanation, Word
from tokviz.views.payloads.why import framing, legend, stage_phrases
from tokviz.wording import quote, visible

_MOST_MISSES = 6


def why_text(told: Explanation, batch: Batch) -> Iterator[Text]:
    """`batch` holds the same text, and shows what the post-processor adds."""
    phrases = stage_phrases(told.checkpoint)
    results = {
        "original": quote(told.text, 200),
        "normalizer": quote(told.normalized, 200),
        "pre-tokenizer": " ".join(quote(word.piece) for word in told.words),
        "model": " ".join(quote(token) for word in told.words for token in word.tokens),
        "post-processor": visible(" ".join(name if is_added else "…" for name, is_added in framing(batch, 0))),
    }
    for stage, result in results.items():
        yield Text.assemble((f"{stage:>14}  ", "bold"), result)
        if phrases.get(stage):
            yield Text(f"{'':16}{phrases[stage]}", "dim")
    for word in told.words:
        yield Text.assemble("\n", (quote(word.piece), "bold"), " → ", visible(" ".join(word.tokens)))
        if meanings := legend(word, told.checkpoint):
            yield Text(f"  {meanings}", "dim")
        yield from (Text(f"  {line}") for line in _step_lines(word))


def _step_lines(word: Word) -> Iterator[str]:
    if isinstance(word.replay, str):
        yield word.replay
        return
    for number, step in enumerate(word.replay.steps, 1):
        yield f"{number:>2}. {step.says}"
        if missed := step.facts.get("missed"):
            more = ", and longer" if len(missed) > _MOST_MISSES else ""
            yield f"    missed: {visible(' '.join(missed[-_MOST_MISSES:]))}{more}"
        if len(candidates := step.facts.get("candidates", ())) > 1:
            yield "    " + visible(", ".join(f"{each['token']} {each['score']:.2f}" for each in candidates))
    for name, path in zip(("winner", "runner-up"), word.replay.paths, strict=False):
        yield f"{name}: {visible(' '.join(path.tokens))}  {path.score:.2f}"
    if word.replay.closing:
        yield visible(word.replay.closing)
