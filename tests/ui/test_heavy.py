from tests.support.quick import skip_if_quick
from tests.support.tab import Tab
from tokviz.checkpoints import Policy

TEXTS = ["the sky is blue 🤗 " * 4_000, "red"]


def guest(**keys):
    skip_if_quick("a new process")
    tab = Tab(texts=TEXTS, **keys)
    tab.session.policy = Policy(is_guest=True)
    return tab


def test_a_guests_heavy_case_is_worked_out_elsewhere_with_the_same_result():
    tab = guest(padding=True).act("tab", tab="decoded")
    assert tab.data["report"] == Tab(texts=TEXTS, padding=True).act("tab", tab="decoded").data["report"]
    assert tab.visit._report is None
    (fix,) = next(each for each in tab.data["report"]["findings"] if each["code"] == "exceeds-model-limit")["fixes"][:1]
    tab.act("fix", code="exceeds-model-limit", label=fix["label"])
    assert len(tab.data["report"]["batch"]["rows"][0]["ids"]) == tab.visit.checkpoint().limit


def test_a_heavy_cases_error_gives_a_guest_the_same_sentence_and_way_out_as_the_owner():
    assert guest(append_eos=True).data["notices"] == Tab(texts=TEXTS, append_eos=True).data["notices"] != []
