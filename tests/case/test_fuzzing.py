"""A good input is read rightly, and a damaged one gives a value or a sentence. FUZZ=20000 searches for longer."""

import base64
import json
import os
import re
import zlib
from contextlib import suppress
from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.driving import ROOT
from tests.support.running import run_case
from tokviz import Case, TokvizError
from tokviz.case.files import read_cases, write_case
from tokviz.case.links import from_link, to_link
from tokviz.case.pasted import read_batch, read_chats
from tokviz.lessons.reading import read_lesson
from tokviz.views.payloads.report import report_payload

searching = settings(max_examples=int(os.environ.get("FUZZ", 200)))

CASES = (ROOT / "tests/released/version-1.jsonl").read_text(encoding="utf-8").strip().split("\n")
LESSONS = [file.read_text(encoding="utf-8") for file in sorted(ROOT.glob("tokviz/lessons/built_in/*.md"))]
BATCHES = {
    "{'input_ids': tensor([[ 2, 7, 3, 0],\n [ 2, 9, 8, 3]], device='cuda:0'), 'labels': tensor([1., 0.])}": {
        "input_ids": [[2, 7, 3, 0], [2, 9, 8, 3]],
        "labels": [1, 0],
    },
    "BatchEncoding({'input_ids': array([[2 7]]), 'attention_mask': array([[1, 0]], dtype=int32)})": {
        "input_ids": [[2, 7]],
        "attention_mask": [[1, 0]],
    },
    '[{"input_ids": [2, 7], "labels": [-100, 7]}, {"input_ids": [2], "labels": [2]}]': {
        "input_ids": [[2, 7], [2]],
        "labels": [[-100, 7], [2]],
    },
}
CHAT = [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}, {"role": "assistant", "content": "a"}]
ODD = [
    *"[]{}(),:'\"\\#*&!%|-=\n\t\0", "", "null", "true", "-1", "0", "1.5", "1e999", "NaN", "9" * 30, "9" * 5000,
    "[]", "{}", "{% if %}", "---",
    '""', "[[]]", "[null]", '{"a": 1}', '"\\ud800"', "[" * 3000, "...", "²", "٣", "\ufeff", "{{", "}}",
    "2024-13-45", "!!binary", "## Answer", "```",
]  # fmt: skip
_PART = re.compile(r'"[^"\n]*"|\[[^][{}]*\]|\w+|\s+|.', re.DOTALL)


@st.composite
def damaged(draw, seeds):
    """A seed, and the same with a few of its parts replaced, by something odd or by another part."""
    seed = draw(st.sampled_from(seeds))
    parts = _PART.findall(seed)
    for _ in range(draw(st.integers(1, 3))):
        place = draw(st.integers(0, len(parts) - 1))
        parts[place : place + draw(st.integers(0, 1))] = [draw(st.sampled_from(ODD) | st.sampled_from(parts))]
    return seed, "".join(parts)


def unless_refused(read, *arguments):
    with suppress(TokvizError):
        return read(*arguments)
    return None


def drawn(case):
    offline = case.apply({"checkpoint": "demo:wordpiece"}, ["model", "revision"])
    payload = report_payload(run_case(offline))
    return json.loads(json.dumps(payload, default=vars, allow_nan=False, ensure_ascii=False).encode())


def survives(case):
    """It is stored whole, and it runs or is refused."""
    if isinstance(case, Case):
        assert read_cases(write_case(case).encode(), "file") == [case]
        if link := unless_refused(to_link, case, ""):
            assert from_link(link.removeprefix("?case=")) == case
        unless_refused(drawn, case)


def batch_case(text):
    return Case.from_dict({"checkpoint": "demo:wordpiece", "batch": read_batch(text)})


def chat_case(text):
    return Case.from_dict({"checkpoint": "demo:wordpiece", **read_chats(text)})


@cache
def questions_in(lesson):
    return len(read_lesson(lesson.encode(), "lesson.md").questions)


def packed(text):
    return base64.urlsafe_b64encode(zlib.compress(text.encode())).decode()


@searching
@given(damaged(list(BATCHES)))
def test_damaged_printed_batches_are_read_or_refused_with_a_sentence(texts):
    good, bad = texts
    assert batch_case(good).batch == BATCHES[good]
    assert [row["ids"] for row in drawn(batch_case(good))["batch"]["rows"]] == BATCHES[good]["input_ids"]
    survives(unless_refused(batch_case, bad))


@searching
@given(damaged([f"messages = {CHAT}", json.dumps(CHAT), json.dumps({"messages": CHAT})]))
def test_damaged_printed_chats_are_read_or_refused_with_a_sentence(texts):
    good, bad = texts
    assert chat_case(good).to_dict()["chats"] == [CHAT]
    survives(unless_refused(chat_case, bad))


@searching
@given(damaged([*CASES, "\n".join(CASES[:2])]), st.sampled_from(["utf-8", "utf-16"]))
def test_damaged_case_files_are_read_or_refused_with_a_sentence(texts, encoding):
    good, bad = texts
    assert [case.to_dict() for case in read_cases(good.encode(encoding), "file")] == [
        json.loads(line) for line in good.split("\n")
    ]
    for case in unless_refused(read_cases, bad.encode(encoding), "file") or ():
        survives(case)


@searching
@given(damaged(CASES), st.none() | st.integers(0, 300), st.text(max_size=2))
def test_damaged_links_are_read_or_refused_with_a_sentence(texts, place, stray):
    good, bad = map(packed, texts)
    assert from_link(good).to_dict() == json.loads(texts[0])
    survives(unless_refused(from_link, bad if place is None else bad[:place] + stray + bad[place + 1 :]))


@searching
@given(damaged(LESSONS))
def test_damaged_lesson_files_are_read_or_refused_with_a_sentence(texts):
    good, bad = texts
    assert questions_in(good) == good.count("\n## Question")
    if lesson := unless_refused(read_lesson, bad.encode(), "lesson.md"):
        assert lesson.questions
