from itertools import product

import pytest

from tests.support.processors import SMOLVLM, picture, processed, said, smolvlm
from tests.support.running import SMOL, run_case
from tests.support.tab import Tab
from tokviz.case import Case
from tokviz.checkpoints import Policy
from tokviz.compare.splits import plain_texts
from tokviz.lessons.catalog import catalog
from tokviz.lessons.prose import NotApplicableError
from tokviz.lessons.quiz import quiz
from tokviz.ui.heavy import is_heavy

CHAT = [said("user", picture(), "What is it?")]


def width(tab):
    return len(tab.data["report"]["batch"]["rows"][0]["ids"])


def test_a_setting_moves_the_count_is_undone_and_leaves_the_case_when_it_is_set_back():
    tab = Tab(checkpoint=SMOLVLM, chats=[CHAT])
    usual = width(tab)
    tab.act("cost", name="do_image_splitting", value=False)
    assert width(tab) == len(processed(smolvlm(), [CHAT], do_image_splitting=False)["input_ids"][0]) < usual
    assert width(tab.act("undo")) == usual
    assert "processor_kwargs" not in tab.act("redo").act("cost", name="do_image_splitting", value=True).visit.values


def test_pictures_and_their_setting_outlast_another_mode_and_another_checkpoint():
    tab = Tab(checkpoint=SMOLVLM, chats=[CHAT], processor_kwargs={"do_image_splitting": False})
    before = tab.visit.case()
    assert tab.data["editor"]["takesPictures"]
    assert tab.act("mode", mode="texts").problem == ""
    assert tab.act("mode", mode="chats").act("pick", name=SMOL).data["editor"]["takesPictures"] is False
    assert tab.act("pick", name=SMOLVLM).visit.case() == before


def test_the_words_beside_a_picture_are_compared():
    chat = [*CHAT, {"role": "assistant", "content": "Red."}]
    assert plain_texts(Case.from_dict({"checkpoint": SMOLVLM, "chats": [chat]})) == ["What is it?", "Red."]


def test_many_sizes_or_a_huge_one_are_heavy_and_many_pictures_of_one_size_are_not():
    def weighs(*pictures):
        return is_heavy(Case.from_dict({"checkpoint": SMOLVLM, "chats": [[said("user", each)] for each in pictures]}))

    assert weighs(*(picture(100 + step) for step in range(4))) and weighs(picture(8000, 8000))
    assert not weighs(*[picture()] * 20, picture("wide", [1]))


def test_a_guests_many_sizes_are_worked_out_elsewhere_with_the_same_result():
    keys = {"chats": [[said("user", picture(100 + step))] for step in range(4)], "checkpoint": SMOLVLM}
    guest, owner = (Tab(**keys, processor_kwargs={"size": {"longest_edge": 600}}) for _ in range(2))
    guest.session.policy = Policy(is_guest=True)
    assert (guest.data["report"], guest.data["costs"]) == (owner.data["report"], owner.data["costs"])
    assert guest.visit._report is None


def test_the_lessons_answers_are_the_processors():
    lesson, processor = catalog().lessons["pictures"], smolvlm()

    def images(row):
        return row.count(processor.image_token_id)

    oracles = [
        lambda row, _: str(images(row)),
        lambda row, _: "yes" if len(row) <= 128 else "no",
        lambda row, case: "yes" if images(row[-case["max_length"] :]) == images(row) else "no",
    ]
    assert processor.tokenizer.truncation_side == "left"
    for question, oracle in zip(lesson.questions, oracles, strict=True):
        for values in product(*question.controls.values()):
            case = question.case | dict(zip(question.controls, values, strict=True))
            (row,) = processed(processor, case["chats"], True, **case.get("processor_kwargs") or {})["input_ids"]
            assert quiz(lesson, question, run_case(Case.from_dict(case))).answer == oracle(row, case)


def test_the_lesson_says_what_it_needs_on_a_checkpoint_without_pictures():
    lesson = catalog().lessons["pictures"]
    for question in lesson.questions:
        case = question.case | {"checkpoint": "demo:bpe", "chat_template": "{{ messages }}"}
        with pytest.raises(NotApplicableError, match="takes pictures"):
            quiz(lesson, question, run_case(Case.from_dict(case)))
