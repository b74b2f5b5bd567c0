"""What a learner has uploaded, typed and predicted outlasts a reload."""

import pytest

from tests.support.tab import Tab
from tests.ui.test_taking_over import FILES
from tokviz.lessons.catalog import catalog
from tokviz.ui.pages.learn.learner import Learner
from tokviz.ui.session import departure


def at(lesson):
    tab = Tab("learn")
    tab.session.last_page = "learn"
    learner = tab.session.state(Learner)
    learner.begin(catalog().lessons[lesson])
    return tab, learner


@pytest.fixture
def earlier(monkeypatch):
    tab, learner = at("padding")
    monkeypatch.setitem(departure._sessions, "earlier", tab.session)
    learner.visit.take_upload(FILES)
    tab.type(texts=["a", "the red sky"]).act("predict", value="2")
    yield tab
    tab.session.end()


def test_the_question_comes_back_as_it_was_even_past_a_session_that_took_nothing(earlier, monkeypatch):
    before, (between, _), (tab, _) = earlier.data["lesson"], at("padding"), at("padding")
    monkeypatch.setitem(departure._sessions, "between", between.session)
    tab.act("restore", values=None, revision=None, sessions=[earlier.session.id, between.session.id])
    earlier.session.end()
    assert (tab.problem, tab.data["settings"]["checkpoint"], tab.data["lesson"]) == ("", "upload:files", before)
    tab.session.end()


def test_another_question_keeps_its_own_case_and_is_offered_the_upload(earlier):
    tab, learner = at("offsets")
    before = learner.visit.values
    tab.act("restore", values=None, revision=None, sessions=[earlier.session.id])
    assert (learner.visit.values, list(learner.visit.policy.uploads)) == (before, ["upload:files"])
    tab.session.end()
