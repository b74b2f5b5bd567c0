"""Writes docs/findings.md from the rules: a function that makes a finding, with "Fix:" in its docstring."""

import ast
from collections.abc import Iterator
from pathlib import Path

from tokviz.findings.finding import SEVERITIES

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "findings.md"
_OPENING = """\
<!-- Written by `python -m scripts.findings_page` from the rules' docstrings. -->

# Findings

| Severity | Meaning |
|---|---|
| error | your code would raise, or the result is useless |
| warning | it runs, and silently does harm |
| note | worth knowing |

A fix either changes the case, and can be undone, or is advice with code for what lies outside it. For a pasted
batch, fixes that would change a setting come as advice.
A [data set](dataset.md#findings-about-a-set) has a few more codes.
"""
_CHECKPOINT = """A checkpoint

These come from `tokviz check`, `tokviz scan` and the Checkpoint page, which also give `no-vocabulary`,
`class-drift`, `turn-end-not-a-stop` and `template-drops-content`."""
_SECTIONS = {
    "Settings and length": "findings/settings/*.py",
    "Characters and vocabulary": "findings/text/*.py",
    "The task": "findings/task/*.py",
    "Chats and answers": "findings/chats/*.py",
    "A pasted batch": "findings/pasted/*.py",
    "Labels": "findings/labels/*.py",
    _CHECKPOINT: "checks/*.py",
    "Two checkpoints": "compare/diff.py",
}


def _rows(module: Path) -> Iterator[str]:
    source = module.read_text(encoding="utf-8")
    for rule in (node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)):
        when, is_rule, fix = " ".join((ast.get_docstring(rule) or "").split()).partition(" Fix: ")
        if is_rule:
            nodes = list(ast.walk(rule))
            call = next(node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "Finding")
            named = [node.value for node in nodes if isinstance(node, ast.Constant)]
            severities = " or ".join(each for each in SEVERITIES if each in named)
            yield f"| `{ast.literal_eval(call.args[0])}` | {severities} | {when} | {fix.removesuffix('.')} |\n"


def page() -> str:
    head = "| Code | Severity | Fires when | Fix |\n|---|---|---|---|\n"
    return _OPENING + "".join(
        f"\n## {title}\n\n{head}"
        + "".join(row for module in sorted(ROOT.glob(f"tokviz/{modules}")) for row in _rows(module))
        for title, modules in _SECTIONS.items()
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
