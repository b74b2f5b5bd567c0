"""Case files, links and lessons of a released format open, whole, in every later release."""

import json
from urllib.parse import parse_qs, urlsplit

from tests.support.driving import ROOT
from tests.support.running import run_case
from tokviz import Case
from tokviz.case.files import read_cases
from tokviz.case.links import from_link
from tokviz.lessons.quiz import quiz
from tokviz.lessons.reading import read_lesson

FILE = ROOT / "tests/released/version-1.jsonl"


def test_version_1_files_and_links_open_whole_and_run():
    cases = read_cases(FILE.read_bytes(), FILE.name)
    assert [case.to_dict() for case in cases] == [json.loads(line) for line in FILE.read_bytes().splitlines()]
    links = FILE.with_suffix(".links").read_text().split()
    assert [from_link(parse_qs(urlsplit(link).query)["case"][0]) for link in links] == cases
    assert all(run_case(case).batch.rows for case in cases)


def test_a_version_1_lesson_opens_whole_and_names_the_same_values():
    lesson = read_lesson(FILE.with_suffix(".md").read_bytes(), "01 Every setting.md")
    assert (lesson.name, lesson.explains) == ("every-setting", ["ragged-batch", "text-truncated"])
    first = lesson.questions[0]
    assert (first.demo, first.controls) == ("demo:bpe", {"padding_side": ["left", "right"]})
    assert (first.before, len(first.after)) == (["text", "tokens"], 13)
    typed, picked, yes_or_no = (quiz(lesson, each, run_case(Case.from_dict(each.case))) for each in lesson.questions)
    assert (typed.intro, typed.choices, typed.answer) == ([["p", "There are 2 rows."]], {}, "5")
    assert typed.asks == [["p", "the sky is blue;4;the sky is blue;104 368 109 352;4;4 7;1 0 1;3;1;blue;False"]]
    row = "[CLS] red [SEP] [PAD] [PAD]"
    assert typed.tells[0][1].split(";") == [
        *("1", row, "2 215 3 0 0", "1 1 1 0 0", "1 0 1 1 1", "0 3", "None 0 None None None", "None 0 None None None"),
        *("0 0 0 0 0", "None", "5", "3", "2", "0", "2", "[CLS] [SEP]", row, "10"),
    ]
    assert (picked.asks, picked.tells) == ([["p", "600;encoder;[PAD];None;[UNK]"]], [["p", "text-truncated"]])
    assert (picked.choices, picked.answer) == ({"text-truncated": "Cut to 3", "none": "Nothing"}, "text-truncated")
    assert (yes_or_no.choices, yes_or_no.answer) == ({"yes": "Yes", "no": "No"}, "no")
