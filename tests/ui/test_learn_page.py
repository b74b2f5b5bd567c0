import pytest

from tests.support.driving import eventually
from tests.support.quick import import_torch
from tests.support.running import BERT, DISTILGPT2
from tests.support.tab import Tab
from tokviz.checkpoints import Policy
from tokviz.lessons.catalog import catalog
from tokviz.ui.pages.learn.learner import Learner


def opened(name, number=0, policy=None):
    tab = Tab("learn")
    tab.session.policy = policy or tab.session.policy
    tab.session.state(Learner).begin(catalog().lessons[name], number)
    return tab


def test_a_question_that_no_longer_applies_says_so_and_has_a_way_back():
    tab = opened("left-or-right").act("pick", name="demo:wordpiece")
    assert (tab.data["lesson"]["misfit"], tab.problem) == (
        "This question no longer applies: it needs a decoder, such as GPT-2.",
        "",
    )
    assert "asks" in tab.act("question", number=0).data["lesson"]


def test_a_tokenizer_without_a_pad_gets_one_and_the_lesson_says_so():
    tab = opened("padding").act("pick", name="demo:bpe")
    assert "given one with eos-as-pad" in tab.data["lead"]["note"]
    padding = tab.data["lesson"]["views"]["batch"]["rows"][0]["mask"].count("0")
    assert padding and tab.act("predict", value=f"{padding} tokens").data["lesson"]["outcome"]["isRight"]


def test_find_the_bug_takes_either_of_two_bugs():
    for bug in ("ragged-batch", "special-token-in-text"):
        tab = opened("find-the-bug", 1).type(texts=["a", "Is [SEP] a word or not?"])
        assert tab.act("predict", value=bug).data["lesson"]["outcome"]["isRight"]


def test_back_goes_to_the_question_before_in_whichever_lesson():
    tab = opened("offsets", 1)
    leads = [tab.act("previous").data["lead"] for _ in range(3)]
    assert [(each["title"][:4], each["number"], each["hasPrevious"]) for each in leads] == [
        ("Offs", 0, True), ("Text", 1, True), ("Text", 0, False),
    ]  # fmt: skip


def test_the_proof_of_the_mask_runs_on_a_server_that_is_hosted_as_the_manual_says():
    import_torch()
    tab = opened("attention-mask", 3, Policy(True, (BERT, DISTILGPT2), True, (DISTILGPT2,)))
    assert tab.data["lead"]["note"]
    eventually(lambda: "refusal" in tab.act("predict", value="most").data["proof"])
    assert (tab.data["proof"]["instead"], tab.data["proof"]["mayPass"]) == (DISTILGPT2, False)
    assert tab.act("pick", name=DISTILGPT2).data["lead"]["note"]
    tab.act("prove")
    eventually(lambda: "busy" not in tab.data["proof"], 300)
    assert "result" in tab.data["proof"]


@pytest.mark.parametrize(("name", "may_pass"), [("demo:none", False), ("upload:gone", False), ("/no/folder", True)])
def test_try_again_is_offered_only_where_a_second_try_can_go_otherwise(name, may_pass):
    (notice,) = Tab(checkpoint=name, texts=["a"]).data["notices"]
    assert ("Try again" in dict(notice["ways"])) == may_pass


def test_every_question_can_be_asked_where_no_checkpoint_loads():
    tab, lessons = Tab("learn"), catalog().lessons.values()
    learner = tab.session.state(Learner)
    learner.visit.unreachable |= {
        name for each in lessons for question in each.questions for name in question.checkpoints
    }
    for lesson, number in ((each, number) for each in lessons for number in range(len(each.questions))):
        learner.begin(lesson, number)
        # No demo has a processor, so the lesson on pictures can only say what it needs.
        misfit = tab.data["lesson"].get("misfit")
        assert "a checkpoint that takes pictures" in misfit if lesson.name == "pictures" else misfit is None
        assert tab.problem == "", (lesson.name, number)
