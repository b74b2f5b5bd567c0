"""What a teacher writes: answers of every type, mistyped names, and words in any script."""

import pytest

from tests.support.driving import ROOT
from tests.support.running import GPT2, run_case
from tokviz.case import Case
from tokviz.encoding.chats.learning import Markers
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE
from tokviz.lessons.catalog import LESSONS_VARIABLE, catalog
from tokviz.lessons.names import NAMES, mistakes
from tokviz.lessons.prose import NotApplicableError
from tokviz.lessons.quiz import quiz
from tokviz.lessons.reading import read_lesson
from tokviz.lessons.values import lesson_values


def written(settings="answer: width", tells="Done"):
    case = "{checkpoint: 'demo:wordpiece', texts: [the sky is blue], add_special_tokens: false}"
    return f"---\ntitle: Mine\ncase: {case}\n{settings}\n---\n## Question\nWell?\n## Answer\n{tells}"


def asked(source, **keys):
    lesson = read_lesson(source.encode(), "a.md")
    return quiz(lesson, lesson.questions[0], run_case(Case.from_dict({**lesson.questions[0].case, **keys})))


def values_of(**keys):
    return lesson_values(run_case(Case.from_dict({"checkpoint": "demo:bpe", **keys})))


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("texts[0].tokens", ["the", "blue", '"sky"'], ["", "red", "th", "the sky"]),
        ("texts[0].tokens | map('upper')", ["SKY"], ["sky"]),
        ("rows | map(attribute='length')", ["4", "4 tokens"], ["5"]),
        ("(1, 3)", ["1", "3.0"], ["2", "1 3"]),
        ("range(2, width)", ["2", "3"], ["4"]),
        ("width / 2", ["2", "2.0", "2.00", "2 tokens"], ["2.1", "2.01", "20", "-2", ".2"]),
        ("width / 8", ["0.5", ".5", "0.50"], ["0", "1", "5"]),
        ("width / 3", ["1.33", "1.333"], ["1", "1.3", "1.34"]),
        ("0.1 + 0.2", ["0.3"], ["0.2"]),
    ],
)
def test_a_typed_answer_is_graded_by_what_it_means(answer, right, wrong):
    found = asked(written(f'answer: "{answer}"'))
    assert list(filter(found.accepts, right + wrong)) == right


def test_a_token_is_right_without_its_mark_for_a_space():
    found = asked(written("answer: texts[0].tokens"), checkpoint=GPT2, texts=["red tokenizer"])
    assert found.solution == "red or Ġtoken or izer"
    assert all(map(found.accepts, ["token", "Ġtoken", "·token"]))


@pytest.mark.parametrize("two", ["2", "2.0"])
def test_a_quotient_finds_its_choice_and_is_written_as_a_whole_number(two):
    found = asked(written(f"answer: width / 2\nchoices: [1, {two}]", "{{ width / 2 }}"))
    assert (found.answers, len(found.choices), found.tells) == ((two,), 2, [["p", "2"]])


@pytest.mark.parametrize(
    ("settings", "tells", "says"),
    [
        ("answer: widht", "", "There is no value “widht”: did you mean width?"),
        ("answer: rows[0].lenght", "", "rows[i] has no “lenght”: did you mean length?"),
        ("answer: rows.length", "", "write rows[0]"),
        ("answer: rows | lenght", "", "no filter “lenght”"),
        ("answer: rows | sum(attribute='pading')", "", "did you mean padding?"),
        ("answer: width\nneeds: {tokenizer.knid: a kind}", "", "did you mean kind?"),
        ("answer: width\nchoices: {4: '{{ case.max_lenght }}'}", "", "did you mean max_length?"),
        ("answer: width", "{% set t = texts[0] %}{{ t.longest_word.txt }}", "did you mean text?"),
        ("answer: width", "{% for row in rows %}{{ row['words'] }}{% endfor %}", "rows[i] has no “words”"),
    ],
)
def test_a_mistyped_name_is_shown_to_the_teacher_and_not_blamed_on_the_learner(
    tmp_path, monkeypatch, settings, tells, says
):
    (tmp_path / "mine.md").write_text(written(settings, tells), encoding="utf-8")
    monkeypatch.setenv(LESSONS_VARIABLE, str(tmp_path))
    (mistake,) = catalog().mistakes
    assert mistake.startswith("“mine.md”: In question 1: ") and says in mistake
    assert "mine" in catalog().lessons
    with pytest.raises(NotApplicableError, match="has a mistake") as raised:
        asked(written(settings, tells), texts=["my own text"])
    assert says in str(raised.value)


def test_a_question_is_blamed_only_if_it_fails_on_its_own_case():
    with pytest.raises(NotApplicableError, match=r"has a mistake.*lenght"):
        asked(written("answer: (rows | first).lenght"))
    with pytest.raises(NotApplicableError, match="does not fit this checkpoint and input"):
        asked(written("answer: texts[0].tokens[3]"), texts=["sky"])


def test_sound_lessons_have_no_mistakes():
    tells = (
        "{% for width in rows %}{{ loop.index }}{{ width.real }}{% endfor %}{{ rows[0].keys() }}{{ rows[1:] }}"
        "{{ range(2) }}{% set texts = {'a': 1} %}{{ texts.a }}{{ case.chats[0][0].role }}{{ rows.index(1) }}"
    )
    files = [(ROOT / "tests/released/version-1.md").read_bytes(), written(tells=tells).encode()]
    for lesson in (*catalog().lessons.values(), *(read_lesson(each, "a.md") for each in files)):
        assert [each for question in lesson.questions for each in mistakes(lesson, question)] == []


def test_the_known_names_are_those_that_a_case_has():
    values = values_of(texts=["a"])
    text = values["texts"][0]
    owners = {
        "": values,
        "tokenizer": values["tokenizer"],
        "texts[i]": text,
        "texts[i].longest_word": text["longest_word"],
    }
    assert {path: set(NAMES[path]) for path in owners} == {path: set(owner) for path, owner in owners.items()}
    assert set(values["rows"][0]) <= set(NAMES["rows[i]"])


@pytest.mark.parametrize(
    ("text", "longest", "words"),
    [
        ("मैं हिन्दी बोलता हूँ ।", "हिन्दी", 4),
        ("நான் பேசுகிறேன்", "பேசுகிறேன்", 2),
        ("من می\u200cخواهم", "می\u200cخواهم", 2),
        ("שָׁלוֹם לך", "שָׁלוֹם", 2),
        ("un re\u0301sume\u0301 !", "re\u0301sume\u0301", 2),
        ("I 'wouldn't' say", "wouldn't", 3),
        ("❤\ufe0f a", "a", 1),
    ],
)
def test_words_are_whole_in_any_script(text, longest, words):
    (found,) = values_of(texts=[text])["texts"]
    assert (found["longest_word"]["text"], found["words"], found["spaced"]) == (longest, words, True)


@pytest.mark.parametrize("text", ["今天天气很好", "วันนี้อากาศดี"])
def test_a_sentence_without_spaces_is_not_called_a_word(text):
    lesson = catalog().lessons["tokens"]
    found = quiz(lesson, lesson.questions[0], run_case(Case.from_dict({"checkpoint": "demo:bpe", "texts": [text]})))
    assert ["code", text] in found.asks[0]
    assert "the word" not in str(found.asks) and "1 word" not in str(found.tells)


def test_what_chats_share_ends_between_words():
    assert Markers((), "", "", "").shared(["यह किताब", "यह किसान"]) == "यह "


def test_a_files_name_keeps_its_vowel_signs_in_the_link():
    assert read_lesson(written().encode(), "14 पहला पाठ.md").name == "पहला-पाठ"


def test_in_messages_counts_tokens():
    chat = [{"role": "user", "content": "a b c d e"}]
    (text,) = values_of(checkpoint="demo:wordpiece", chats=[chat], chat_template=PLAIN_TEMPLATE)["texts"]
    assert text["in_messages"] == 5
