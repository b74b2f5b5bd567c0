"""Image tokens are folded in what the server draws, and the settings on offer are those that move the count."""

import re

import pytest

from tests.support.processors import FAMILIES, SMOLVLM, built, picture, processed, said, save, smolvlm
from tests.support.running import SMOL, finding, ids, run, since_v5
from tokviz.views.payloads.batch import batch_payload
from tokviz.views.payloads.costs import costs_payload, with_setting
from tokviz.views.payloads.decoded import decoded_rows
from tokviz.views.terminal.report import plain_text

pytestmark = since_v5
CHAT = [said("user", picture(), "What is it?"), said("assistant", "Red.")]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {family: str(save(family, tmp_path_factory.mktemp(family))) for family in FAMILIES}


def chips(text):
    return [int(each) for each in re.findall(r"\[image,\s+(\d+)\s+tokens\]", text)]


def test_the_terminal_folds_turns_text_and_grid_and_reaches_the_words_after_a_thousand_image_tokens():
    text = plain_text(run(SMOLVLM, chats=[[said("user", picture(), picture(), "Which?")]]))
    assert (chips(text), "<image>" in text, "Only the first" in text) == ([64] * 52, False, False)
    assert "Which│?" in text and "12 tiles, 832 image tokens" in text


def test_the_terminal_parts_a_run_where_it_is_cut(folders):
    report = run(folders["qwen2_vl"], chats=[CHAT], max_length=40)
    kept = ids(report)[0].count(report.checkpoint.image_id)
    text = " ".join(plain_text(report).split())
    assert f"[image, {kept} tokens]│«cut: [image, {77 - kept} tokens]" in text
    assert f"7 rows of 11 patches, 77 image tokens, {77 - kept} cut" in text


def test_a_pasted_run_is_folded_and_parted_where_its_labels_change(folders):
    (row,) = processed(built("qwen2_vl"), [CHAT])["input_ids"]
    start = row.index(built("qwen2_vl").image_token_id) + 30
    report = run(folders["qwen2_vl"], batch={"input_ids": [row], "labels": [[-100] * start + row[start:]]})
    assert chips(plain_text(report)) == [30, 47, 77, 30, 47]
    (source,) = batch_payload(report.batch)["sources"]
    ((_, _, first, last),) = source["images"]
    assert source["text"][first:last] == "<|image_pad|>" * 77


def test_neighbouring_pictures_are_two_runs_and_a_lone_placeholder_is_none(folders):
    template = "{% for part in messages[0].content %}<image>{% endfor %}"
    report = run(folders["llava"], chats=[[said("user", picture(), picture())]], chat_template=template)
    (source,) = batch_payload(report.batch)["sources"]
    assert [run[:2] for run in source["images"]] == [(each.first, each.stop) for each in source["pictures"]]
    assert len(source["images"]) == 2
    assert "images" not in batch_payload(run(folders["llava"], ["a <image> b"]).batch)["sources"][0]


def test_a_cut_run_differs_from_its_decoding_as_a_whole(folders):
    (row,) = decoded_rows(run(folders["qwen2_vl"], chats=[CHAT], max_length=40).batch)["rows"]
    before, _ = row["variants"]["00"]
    assert [(text.count("<|image_pad|>"), differs) for text, differs in before if "image_pad" in text] == [(77, True)]


@pytest.mark.parametrize(
    ("family", "names"),
    [
        ("smolvlm", ["do_image_splitting", "size.longest_edge"]),
        ("qwen2_vl", ["size.longest_edge"]),
        ("gemma3", ["do_pan_and_scan"]),
        ("llava", []),
    ],
)
def test_each_setting_on_offer_moves_the_count_as_it_does_in_the_library(folders, family, names):
    chat, name = [said("user", picture(1300, 700))], folders.get(family, SMOLVLM)
    usual = run(name, chats=[chat])
    settings = costs_payload(usual.batch)["settings"]
    assert [each["name"] for each in settings] == names
    for each in settings:
        value = not each["value"] if isinstance(each["value"], bool) else each["value"] // 4
        kwargs = with_setting(usual.checkpoint.processor, None, each["name"], value)
        changed = run(name, chats=[chat], processor_kwargs=kwargs)
        library = smolvlm() if family == "smolvlm" else built(family)
        assert ids(changed) == processed(library, [chat], **kwargs)["input_ids"] != ids(usual)
        assert {"name": each["name"], "value": value} in costs_payload(changed.batch)["settings"]


def test_a_chat_without_pictures_gets_no_settings():
    for name in (SMOL, SMOLVLM):
        assert costs_payload(run(name, chats=[[{"role": "user", "content": "Hi"}]]).batch) is None


@pytest.mark.parametrize("family", FAMILIES)
def test_a_cut_through_a_picture_quotes_no_image_tokens_and_a_cut_after_it_quotes_the_words(folders, family):
    def detail(max_length):
        report = run(folders[family], chats=[CHAT], truncation=True, max_length=max_length)
        return finding(report, "text-truncated").message

    (row,) = processed(built(family), [CHAT])["input_ids"]
    assert "“" not in detail(row.index(run(folders[family], ["Hi"]).batch.checkpoint.image_id) + 2)
    assert "“" in detail(len(row) - 4)
