"""Writes docs/findings.md from the rules' decorators and docstrings."""

from collections import defaultdict
from importlib import import_module
from pathlib import Path

from tokviz.findings.finding import SEVERITIES
from tokviz.findings.registry import RULES, Rule

PAGE = Path(__file__).parents[1] / "docs" / "findings.md"
_OPENING = """\
<!-- Written by `python -m scripts.findings_page` from the rules themselves. -->
# Findings

| Severity | Meaning |
|---|---|
| error | your code would raise, or the result is useless |
| warning | it runs, and silently does harm |
| note | worth knowing |

A fix either changes the case, and can be undone, or is advice with code. For a pasted batch, a fix that would change
a setting comes as advice.
"""
_LIVE = "tokviz.dataset.live"
_RUNS = "tokviz.runs"
_BATCH = "A batch"
_CHECKPOINT = """A checkpoint

These come from `tokviz check`, `tokviz scan` and the Checkpoint page, which also try the chat template for
`turn-end-not-a-stop` and `template-drops-content`."""
_SECTIONS = {
    "live": """A trainer, a loader or a run

For a trainer, an error means that `train()` or `evaluate()` raises. Any other error of its rows becomes a warning.""",
    "data set": "A data set\n\nA [data set](dataset.md) gets the findings of its rows, and these.",
    "checkpoint": _CHECKPOINT,
    "format": _CHECKPOINT,
    "two checkpoints": "Two checkpoints",
}


def _row(code: str, rules: list[Rule]) -> str:
    severities = " or ".join(each for each in SEVERITIES if any(each in rule.severities for rule in rules))
    docs = [" ".join((rule.function.__doc__ or "").split()).partition(" Fix: ") for rule in rules]
    whens = [when for when, _, _ in docs]
    offered = "; ".join(dict.fromkeys(fix.removesuffix(".") for _, _, fix in docs if fix)) or "none"
    return f"| `{code}` | {severities} | {'<br>'.join(whens)} | {offered} |\n"


def page() -> str:
    for module in ("tokviz.api", "tokviz.dataset.lengths.survey", f"{_LIVE}.auditing", f"{_RUNS}.crashes"):
        import_module(module)  # Between them they import every rule.
    sections: dict[str, dict[str, list[Rule]]] = {title: defaultdict(list) for title in (_BATCH, *_SECTIONS.values())}
    for rule in sorted(RULES, key=lambda rule: (rule.code, rule.function.__module__)):
        subject = "live" if rule.function.__module__.startswith((_LIVE, _RUNS)) else rule.inputs[0]
        sections[_SECTIONS.get(subject, _BATCH)][rule.code].append(rule)
    head = "| Code | Severity | Fires when | Fix |\n|---|---|---|---|\n"
    return _OPENING + "".join(
        f"\n## {title}\n\n{head}" + "".join(map(_row, by_code, by_code.values())) for title, by_code in sections.items()
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
