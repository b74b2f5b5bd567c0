"""Each page's data and actions, on the demo tokenizers."""

import base64
import io
import json
import shutil
import zipfile
from typing import get_args, get_type_hints

import pytest
from pydantic import TypeAdapter

from tests.support.driving import ROOT, eventually
from tests.support.tab import Tab
from tokviz.case.links import from_link
from tokviz.checkpoints import DEMOS
from tokviz.ui.pages import PAGES
from tokviz.ui.pages.learn.learner import Learner
from tokviz.ui.workbench import Screen, update

NO_PAD = {"checkpoint": "demo:bpe", "texts": ["a", "a b c"], "padding": True}
CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes"}]


def saved(tab):
    return base64.b64decode(tab.reply["base64"])


def offline_lesson():
    tab = Tab("learn")
    learner = tab.session.state(Learner)
    learner.visit.unreachable |= {name for question in learner.lesson.questions for name in question.checkpoints}
    return tab.act("question", number=0)


@pytest.mark.parametrize("name", PAGES)
def test_a_page_has_its_stub_and_its_front_end_module(name):
    assert f'show("{name}")' in (ROOT / PAGES[name].stub).read_text()
    assert (ROOT / "tokviz/web/pages" / name / "page.js").exists()


@pytest.mark.parametrize(
    ("name", "case"),
    [
        *((name, NO_PAD) for name in PAGES),
        ("fix_padding", {"texts": ["a"]}),
        ("explore", {"words": [["red", "fox"]], "tags": [["B", "O"]], "added_tokens": ["fox"]}),
        ("explore", {"texts": ["a"], "pairs": ["a red fox"], "answer_spans": ["red"], "max_length": 5}),
        ("explore", {"chats": [CHAT], "chat_template": "{{ messages[0].content }}"}),
        ("explore", {"batch": {"input_ids": [[2, 7, 3]], "labels": [[-100, 7, 3]]}}),
    ],
)
def test_what_a_page_sends_is_what_its_types_promise(name, case):
    tab, page = offline_lesson() if name == "learn" else Tab(name, **case), PAGES[name]
    kind = TypeAdapter(get_args(get_type_hints(page.results)["return"])[0])
    eventually(lambda: not tab.data.get("busy"))
    for open_tab in ("table", "why", "decoded") if name == "explore" else [None]:
        sent = update(page.visit((tab.act("tab", tab=open_tab) if open_tab else tab).session), page, [])
        screen, results, _ = sent.split(b"\n")
        assert TypeAdapter(Screen).validate_json(screen, strict=True, extra="forbid")["notices"] == []
        assert kind.validate_json(results, strict=True, extra="forbid")


def test_explore_applies_a_fix_and_takes_it_back():
    tab = Tab(**NO_PAD)
    (finding,) = tab.data["report"]["findings"]
    tab.act("fix", code=finding["code"], label=finding["fixes"][0]["label"])
    assert tab.data["report"]["findings"] == []
    assert tab.act("undo").data["report"]["findings"] == [finding]


def test_explore_draws_the_rows_while_the_tags_are_half_typed():
    tab = Tab().act("mode", mode="words").type(words=[["red", "fox"]], tags=[["B"]])
    assert "2 words and 1 tag" in tab.problem
    assert tab.data["report"]["batch"]["sources"][0]["text"] == "red fox"


def test_a_link_and_a_file_both_hold_the_case():
    tab = Tab(**NO_PAD)
    link = tab.act("share", address="http://localhost/").reply["link"]
    assert from_link(link.removeprefix("http://localhost/?case=")) == tab.visit.case()
    content = tab.act("export", what="case").reply["base64"]
    assert Tab().act("open", name="case.json", content=content).visit.values == tab.visit.values


def test_fix_padding_hands_out_the_tokenizer_with_the_pad_that_was_named():
    tab = Tab("fix_padding", **NO_PAD).act("name-pad", token="<fill>").act("download", kind="add-pad")
    config = json.loads(zipfile.ZipFile(io.BytesIO(saved(tab))).read("tokenizer_config.json"))
    assert config["pad_token"] == "<fill>"
    assert tab.act("use", kind="add-pad").data["padding"]["fixedBy"]
    assert tab.visit.values["pad_token"] == "<fill>"


def test_only_a_checkpoint_that_is_in_memory_loads_before_the_page_is_drawn(tmp_path):
    keys = {"checkpoint": str(shutil.copytree(DEMOS["demo:bpe"], tmp_path / "own")), "texts": ["a"]}
    first, second = Tab(**keys).visit, Tab(**keys).visit
    first.load_if_quick()
    assert first.must_load
    first.load()
    second.load_if_quick()
    assert second.loaded() is first.checkpoint()


def test_compare_shows_the_others_beside_one_that_does_not_load():
    tab = Tab("compare", texts=["red"], compare=[{"checkpoint": "demo:none"}, {"checkpoint": "demo:bpe"}])
    assert tab.data["comparison"]["names"] == ["demo:wordpiece", "demo:bpe"]
    assert "no “demo:none”" in tab.data["failures"][0][0]


def test_checkpoint_finds_a_token_and_opens_it_in_explore():
    tab = Tab("checkpoint").act("search", query="##s", only="all")
    id, token, text, _ = tab.data["vocabulary"]["tokens"][0]
    assert token == "##s"
    assert tab.act("send-token", id=id, text=text).data["report"]["batch"]["rows"][0]["ids"] == [id]


def test_checkpoint_scans_a_folder():
    tab = Tab("checkpoint").act("scan", folder=str(DEMOS["demo:bpe"].parent))
    eventually(lambda: not tab.data["scan"]["busy"])
    assert [line["name"] for line in tab.data["scan"]["lines"]] == sorted(map(str, DEMOS.values()))


def test_dataset_follows_max_length_and_opens_a_row_cut_to_it():
    tab = Tab("dataset")
    eventually(lambda: "survey" in tab.data)
    row, _, length, _ = tab.act("max-length", value=9).data["survey"]["rows"]["longest"][0]
    assert json.loads(saved(tab.act("download", what="json")))["max_length"] == 9
    batch = tab.act("open-row", row=row).data["report"]["batch"]
    assert (len(batch["rows"][0]["ids"]), len(batch["sources"][0]["ids"]) + 2) == (9, length)


def test_a_lesson_has_a_separate_case_until_it_is_taken_to_explore():
    tab = offline_lesson()
    assert "outcome" not in tab.data["lesson"]
    outcome = tab.act("predict", value="").data["lesson"]["outcome"]
    assert outcome["right"] == outcome["now"] != ""
    assert tab.act("next").act("next").data["lead"]["number"] == 1
    texts = tab.data["editor"]["inputs"]["texts"]
    assert tab.visit.values["texts"] == ["sky"] != texts
    assert tab.act("go", page="explore").data["editor"]["inputs"]["texts"] == texts
