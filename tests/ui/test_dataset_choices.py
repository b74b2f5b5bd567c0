import pytest

from tests.support.data_files import jsonl
from tests.support.driving import eventually
from tests.support.tab import Tab
from tokviz.ui.pages.dataset.state import DatasetState
from tokviz.views.payloads.survey import encoding_names


def opened(path):
    tab = Tab("dataset", checkpoint="demo:bpe", texts=["sky"])
    tab.session.state(DatasetState).use([], str(path))
    return settled(tab)


def settled(tab):
    eventually(lambda: "busy" not in tab.data)
    return tab


def test_every_encoding_on_offer_reads_a_file_that_was_saved_in_it(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("a plum\n")
    tab = opened(path)
    assert {"utf-8", "cp1250", "mac-roman", "shift_jis", "iso8859-15"} < set(encoding_names())
    for name in encoding_names():
        path.write_bytes("a plum\n".encode(name))
        shown = settled(tab.act("read-as", changes={"encoding": name})).data
        assert (name, tab.problem, shown["source"]["rows"]) == (name, "", [["1", "a plum"]])


def test_the_page_and_the_terminal_each_name_their_own_way_to_give_a_template(tmp_path, cli):
    path = tmp_path / "a.jsonl"
    path.write_text(jsonl([{"instruction": "Name a fruit.", "output": "A plum."}]))
    problem = opened(path).problem
    assert ("Prompt format" in problem, "--" in problem) == (True, False)
    assert "--chat-template FILE" in cli("lengths", "demo:bpe", path)[2]


@pytest.mark.parametrize("typed", ["0", "-5", "12.5", "1,5", "9" * 5000, "many"])
def test_a_wrong_max_length_is_neither_costed_nor_saved(tmp_path, typed):
    (tmp_path / "a.txt").write_text("a plum\n")
    tab = opened(tmp_path / "a.txt").act("max-length", value=typed)
    assert tab.data["refusal"].startswith("max_length cannot be")
    assert tab.act("download", what="json").data["replies"] == []
    assert tab.act("max-length", value="1,024").data["survey"]["maxLength"] == 1024
