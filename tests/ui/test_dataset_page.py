import pytest

from tests.support.data_files import jsonl
from tests.support.driving import eventually
from tests.support.tab import Tab
from tests.support.trl_templates import ONE, message
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE
from tokviz.ui.pages.dataset.state import DatasetState


@pytest.fixture
def opened(tmp_path):
    def open_rows(rows):
        tab = Tab("dataset", checkpoint="demo:bpe", chats=[ONE], chat_template=PLAIN_TEMPLATE)
        tab.file, tab.state = tmp_path / "a.jsonl", tab.session.state(DatasetState)
        tab.file.write_text(jsonl(rows))
        tab.state.use([], str(tab.file))
        return tab

    return open_rows


def finished(tab):
    eventually(lambda: "busy" not in tab.data)
    return tab.data.get("survey")


def test_max_length_counts_the_answers_that_it_cuts_and_such_a_row_opens_in_explore(opened):
    tab = opened([{"messages": ONE}, {"messages": [ONE[0], message("assistant", "A plum. " * 12)]}])
    assert finished(tab)["cut"][0][:2] == ["rows with a cut answer", "0"]
    survey = tab.act("max-length", value=40).data["survey"]
    assert (survey["cut"][0][:2], survey["findings"][0]["rows"]) == (["row with a cut answer", "1"], [2])
    assert tab.act("open-row", row=2).visit.report().findings[0].code == "answer-truncated"


def test_figures_appear_while_reading_and_cancel_stops_it(opened):
    tab = opened([{"messages": ONE}] * 60_000)
    eventually(lambda: "survey" in tab.data)
    assert "busy" in tab.data
    job = tab.act("cancel").state.jobs["survey"][1]
    eventually(lambda: not job.running)
    assert (job.result, "survey" in tab.data) == (None, False)


def test_figures_go_with_the_file_that_they_came_from(opened):
    tab = opened([{"text": "a"}])
    assert finished(tab)["summary"].startswith("1 row ")
    tab.file.write_text(jsonl([{"text": "a"}] * 2))
    assert finished(tab)["summary"].startswith("2 rows")
    tab.file.unlink()
    assert finished(tab) is None
    assert "no file" in tab.problem
