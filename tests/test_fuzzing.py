"""Whatever is done to a good input, its reader gives a value or a sentence. FUZZ=20000 searches for longer."""

import base64
import json
import os
import re
import zlib
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.driving import ROOT
from tests.running import run_case
from tokviz import Case, TokvizError
from tokviz.case_files import read_cases, write_case
from tokviz.lessons.reading import read_lesson
from tokviz.links import from_link, to_link
from tokviz.pasted import read_batch, read_chats
from tokviz.views.payload import report_payload

searching = settings(max_examples=int(os.environ.get("FUZZ", 200)))

CASES = (ROOT / "tests/released/version-1.jsonl").read_text(encoding="utf-8").strip().split("\n")
LESSONS = [file.read_text(encoding="utf-8") for file in sorted(ROOT.glob("tokviz/lessons/built_in/*.md"))]
PRINTED = [
    "{'input_ids': tensor([[ 2, 7, 3, 0],\n [ 2, 9, 8, 3]], device='cuda:0'), 'labels': tensor([1., 0.])}",
    "BatchEncoding({'input_ids': array([[2 7]]), 'attention_mask': <tf.Tensor: shape=(1, 2), numpy=array([[1, 0]])>})",
    '[{"input_ids": [2, 7], "labels": [-100, 7], "position_ids": [0, 1]}, {"input_ids": [2], "labels": [2]}]',
    "messages = [{'role': 'user', 'content': [{'type': 'text', 'text': 'Hi'}]}, {'role': 'assistant', 'content': 'a'}]",
]
ODD = [
    *"[]{}(),:'\"\\#*&!%|-=\n\t\0", "", "null", "true", "-1", "0", "1.5", "1e999", "NaN", "9" * 30, "9" * 5000,
    "[]", "{}", "{% if %}", "---",
    '""', "[[]]", "[null]", '{"a": 1}', '"\\ud800"', "[" * 3000, "...", "²", "٣", "\ufeff", "{{", "}}",
    "2024-13-45", "!!binary", "## Answer", "```",
]  # fmt: skip
_PART = re.compile(r'"[^"\n]*"|\[[^][{}]*\]|\w+|\s+|.', re.DOTALL)


@st.composite
def damaged(draw, seeds):
    """A seed with a few of its parts replaced, by something odd or by another part."""
    parts = _PART.findall(draw(st.sampled_from(seeds)))
    for _ in range(draw(st.integers(1, 3))):
        place = draw(st.integers(0, len(parts) - 1))
        parts[place : place + draw(st.integers(0, 1))] = [draw(st.sampled_from(ODD) | st.sampled_from(parts))]
    return "".join(parts)


def survives(case):
    """It is stored whole, and it runs or is refused."""
    assert read_cases(write_case(case).encode(), "file") == [case]
    with suppress(TokvizError):
        assert from_link(to_link(case, "").removeprefix("?case=")) == case
    with suppress(TokvizError):
        offline = case.apply({"checkpoint": "demo:wordpiece"}, ["model", "revision"])
        json.dumps(report_payload(run_case(offline)), allow_nan=False, ensure_ascii=False).encode()


@searching
@given(damaged(PRINTED))
@pytest.mark.parametrize("read", [lambda text: {"batch": read_batch(text)}, read_chats], ids=["batch", "chat"])
def test_printed_values(read, text):
    with suppress(TokvizError):
        survives(Case.from_dict({"checkpoint": "demo:wordpiece", **read(text)}))


@searching
@given(damaged([*CASES, "\n".join(CASES[:2])]), st.sampled_from(["utf-8", "utf-16"]))
def test_case_files(text, encoding):
    with suppress(TokvizError):
        for case in read_cases(text.encode(encoding), "file"):
            if isinstance(case, Case):
                survives(case)


@searching
@given(damaged(CASES), st.none() | st.integers(0, 300), st.text(max_size=2))
def test_links(text, place, stray):
    packed = base64.urlsafe_b64encode(zlib.compress(text.encode())).decode()
    with suppress(TokvizError):
        survives(from_link(packed if place is None else packed[:place] + stray + packed[place + 1 :]))


@searching
@given(damaged(LESSONS))
def test_lesson_files(text):
    with suppress(TokvizError):
        assert read_lesson(text.encode(), "lesson.md").questions
