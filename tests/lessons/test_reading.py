import re

import pytest

from tests.support.driving import ROOT
from tests.support.running import run_case
from tokviz.case import Case
from tokviz.errors import TokvizError
from tokviz.lessons.catalog import LESSONS_VARIABLE, catalog
from tokviz.lessons.prose import prose
from tokviz.lessons.quiz import quiz
from tokviz.lessons.reading import read_lesson

# The manual's own example.
(CLEAN,) = re.findall(r"````markdown\n(.*?)````", (ROOT / "docs/lessons.md").read_text(encoding="utf-8"), re.DOTALL)


def test_the_manuals_lesson_runs():
    lesson = read_lesson(CLEAN.encode(), "11 Long numbers.md")
    (question,) = lesson.questions
    report = run_case(Case.from_dict(question.case))
    assert lesson.name == "long-numbers"
    assert quiz(lesson, question, report).answer == str(len(report.batch.rows[0]))


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        ("\n\n" + CLEAN).encode(),
        CLEAN.replace("title:", "Title:")
        .replace("## Question", "### question 1:")
        .replace("```yaml", "```YML")
        .encode(),
        CLEAN.replace("[text, input_ids]", "Text, input_ids").encode(),
    ],
)
def test_a_file_as_people_save_it_is_the_same_lesson(saved):
    assert read_lesson(saved, "a.md") == read_lesson(CLEAN.encode(), "a.md")


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("---\ntitle", "title", "does not start with its settings"),
        ("title: Long numbers", "title: a: b", "not valid YAML at line 2"),
        ("title: Long numbers", "title: &a [*a]", "starts with *"),
        ("title: Long numbers", "title: 2024-13-45", "not valid YAML"),
        ("title:", "titel:", "At line 2, there is no setting “titel”: did you mean title?"),
        ("title: Long numbers\n", "", "title is missing"),
        ("## Answer", "## Solution", "“## Answer” after each"),
        ("texts:", "txts:", "At line 5, case has no key “txts”: did you mean texts?"),
        ("add_special_tokens:", "add_specials:", "At line 7, controls has no key"),
        ("answer:", "anser:", "At line 14, there is no setting"),
        ("[text, input_ids]", "[picture]", "after holds “picture”"),
        ("[true, false]", "[maybe]", "add_special_tokens is “maybe”"),
        ("answer: rows[0].length", "answer: rows[0", "In question 1: The line"),
        ("answer: rows[0].length", "answer: '{{ width }}'", "without the double braces"),
        ("{{ rows[0].length }}", "{{ rows[0].length }", "fault in its braces"),
    ],
)
def test_a_malformed_file_is_named_with_its_fault_and_the_others_load(tmp_path, monkeypatch, old, new, fault):
    assert old in CLEAN
    (tmp_path / "broken.md").write_text(CLEAN.replace(old, new, 1), encoding="utf-8")
    (tmp_path / "good.MD").write_text(CLEAN, encoding="utf-8")
    monkeypatch.setenv(LESSONS_VARIABLE, str(tmp_path))
    (message,) = catalog().faults
    assert message.startswith("“broken.md”: ")
    assert fault in message
    assert list(catalog().lessons)[-2:] == ["pictures", "good"]


def test_a_value_stays_text_and_only_addresses_are_links():
    typed = "**a** <b> `c` [d](https://e.org) {{ 7 }}"
    assert prose("*So* {{ x }} `{{ x }}`", {"x": typed}) == [["p", ["em", "So"], f" {typed} ", ["code", typed]]]
    assert prose("<i>[a](https://b.org)[c](mailto:d)", {}) == [["p", "<i>", ["https://b.org", "a"], ["span", "c"]]]


def test_tables_bare_addresses_and_links_to_lessons_are_drawn():
    (table,) = prose("| a | b |\n|---|---|\n| {{ x }} | 2 |", {"x": "1 | 3"})
    assert table == [
        "table",
        ["thead", ["tr", ["th", "a"], ["th", "b"]]],
        ["tbody", ["tr", ["td", "1 | 3"], ["td", "2"]]],
    ]
    (line,) = prose("https://b.org/a [c](?lesson=padding) [d](//e.org) tokenizer.pad", {})
    assert line[1::2] == [["https://b.org/a", "https://b.org/a"], ["?lesson=padding", "c"], ["span", "d"]]


def asked(settings):
    lesson = read_lesson(CLEAN.replace("answer: rows[0].length", settings).encode(), "a.md")
    return quiz(lesson, lesson.questions[0], run_case(Case.from_dict(lesson.questions[0].case)))


@pytest.mark.parametrize("choices", ["{yes: Yes, no: No}", "[yes, no]", "{Yes: Yes, No: No}", "{true: Yes, false: No}"])
@pytest.mark.parametrize("answer", ["yes", "width > 1", "true"])
def test_yes_and_no_work_as_choices(choices, answer):
    found = asked(f"answer: {answer}\nchoices: {choices}")
    assert (list(found.choices.values()), found.solution) == (["Yes", "No"], "Yes")


def test_a_number_is_right_among_words_and_any_of_several_answers_is():
    ten = asked("answer: 10")
    assert all(map(ten.accepts, ["10", "010", "10 tokens", "It is 10."]))
    assert not any(map(ten.accepts, ["", "100", "-10", "1 0", "10.5", "9 or 10"]))
    assert asked("answer: 1024").accepts("1,024")
    either = asked("answer: \"['a', 'c']\"\nchoices: [a, b, c]")
    assert list(map(either.accepts, "abc")) == [True, False, True]


@pytest.mark.parametrize("source", ["{{ rows[5].length }}", "{{ nothing }}", "{{ rows.__class__.__mro__ }}"])
def test_a_value_that_the_case_lacks_gets_a_sentence(source):
    with pytest.raises(TokvizError, match="does not fit"):
        prose(source, {"rows": []})
