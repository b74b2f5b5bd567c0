"""The manual's tables match the code, and its examples run."""

import re
import shlex

import pytest

from scripts import findings_page
from tests.support.driving import ROOT
from tests.support.running import execute
from tokviz import Case

PAGES = "\n".join(page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])


def test_the_findings_page_is_fresh():
    assert findings_page.PAGE.read_text(encoding="utf-8") == findings_page.page(), "run python -m scripts.findings_page"


def test_the_cases_page_lists_every_key():
    page = (ROOT / "docs/cases.md").read_text(encoding="utf-8")
    assert [key for key in Case.model_fields if f"`{key}`" not in page] == []


@pytest.mark.parametrize("code", re.findall(r"```python\n(import .*?)```", PAGES, re.DOTALL))
def test_a_python_example_runs(code):
    assert "tokviz" in execute(code)


@pytest.mark.parametrize(
    ("piped", "line"),
    re.findall(
        r"^(?:(?:echo|printf) (.*) \| )?tokviz ((?:encode|audit|check|explain) (?!.*jsonl).*)", PAGES, re.MULTILINE
    ),
)
def test_a_command_example_runs(cli, piped, line):
    status, out, err = cli(*shlex.split(line), stdin="".join(shlex.split(piped)).encode())
    assert (status, err) == (0, "")
    assert out
