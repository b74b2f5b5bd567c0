"""Chats with pictures get the ids of the checkpoint's processor."""

import json
import pickle

import pytest
import transformers

import tokviz
from tests.support.processors import FAMILIES, SMOLVLM, built, picture, processed, said, save, smolvlm
from tests.support.running import SMOL, WAV2VEC, codes, finding, folder_of, ids, run, since_v5
from tokviz.checkpoints import Policy, Reference, load
from tokviz.checkpoints.processor import Processor

pytestmark = since_v5
ANSWER = said("assistant", "A red square.")
CHATS = {
    "one": [said("user", picture(), "What is it?"), ANSWER],
    "after the text": [said("user", "Look: ", picture(90, 400))],
    "neighbours": [said("user", picture(), picture(90, 400), "Which?"), ANSWER],
    "in two turns": [said("user", picture(), "This?"), ANSWER, said("user", "And", picture(90, 400), "this?"), ANSWER],
    "five": [said("user", *[picture(90, 400), "or"] * 4, picture())],
    "none": [said("user", "Hello"), ANSWER],
}
QUICKLY = {"size": {"longest_edge": 600}}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {family: str(save(family, tmp_path_factory.mktemp(family))) for family in (*FAMILIES, "idefics2")}


def test_one_picture_costs_what_the_processor_says_and_its_tiles_are_known():
    chat = [said("user", picture(), "What is in this picture?")]
    report = run(SMOLVLM, chats=[chat], add_generation_prompt=True)
    assert ids(report) == processed(smolvlm(), [chat], True)["input_ids"]
    (shown,) = report.batch.sources[0].chat.media.pictures
    assert shown.tiles == (*((row, column) for row in range(3) for column in range(4)), None)
    assert (ids(report)[0].count(report.checkpoint.image_id), codes(report)) == (832, [])


@pytest.mark.parametrize("name", CHATS)
@pytest.mark.parametrize("family", [*FAMILIES, "idefics2", "smolvlm"])
def test_each_family_gives_the_ids_of_its_processor_from_files_and_as_an_object(folders, family, name):
    processor, kwargs = (smolvlm(), QUICKLY) if family == "smolvlm" else (built(family), {})
    want = processed(processor, [CHATS[name]], **kwargs)["input_ids"]
    report = run(
        folders.get(family, SMOLVLM), chats=[CHATS[name]], processor_kwargs=kwargs, task="train", label_rule="answer"
    )
    assert ids(report) == want
    row, rendered = report.batch.rows[0], report.batch.sources[0].chat
    learned = report.checkpoint.decode([label for label in row.labels if label != -100])
    assert learned.count("A red square.") == CHATS[name].count(ANSWER) and "image" not in learned
    token = report.checkpoint.processor.token
    in_pictures = [rendered.text[slice(*each.span)].count(token) for each in rendered.media.pictures]
    assert (all(in_pictures), sum(in_pictures)) == (True, want[0].count(report.checkpoint.image_id))
    assert all(rendered.text[slice(*span)] == part.text for part in rendered.parts for span in part.spans)
    if family != "smolvlm":
        assert [row["input_ids"] for row in tokviz.encode(processor, chats=CHATS[name]).to_dict()["rows"]] == want


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("side", ["left", "right"])
def test_a_padded_batch_has_the_masks_of_the_processor(folders, family, side):
    chats, keys = [CHATS["one"], CHATS["neighbours"]], {"padding": True, "padding_side": side}
    rows, want = run(folders[family], chats=chats, **keys).batch.rows, processed(built(family), chats, **keys)
    assert [(row.input_ids, row.attention_mask) for row in rows] == list(
        zip(want["input_ids"], want["attention_mask"], strict=True)
    )


@pytest.mark.parametrize(
    ("family", "kwargs"),
    [
        ("smolvlm", {"do_image_splitting": False}),
        ("qwen2_vl", {"min_pixels": 56 * 56, "max_pixels": 112 * 112}),
        ("qwen2_vl", {"images_kwargs": {"size": {"shortest_edge": 56 * 56, "longest_edge": 140 * 140}}}),
        ("gemma3", {"do_pan_and_scan": True, "pan_and_scan_min_crop_size": 50}),
    ],
)
def test_processor_kwargs_move_the_count(folders, family, kwargs):
    processor, name = smolvlm() if family == "smolvlm" else built(family), folders.get(family, SMOLVLM)
    with_them = ids(run(name, chats=[CHATS["one"]], processor_kwargs=kwargs))
    assert (
        with_them == processed(processor, [CHATS["one"]], **kwargs)["input_ids"] != ids(run(name, chats=[CHATS["one"]]))
    )


def test_the_grid_of_patches_is_known_where_the_output_tells_it(folders):
    (shown,) = run(folders["qwen2_vl"], chats=[CHATS["one"]]).batch.sources[0].chat.media.pictures
    assert (shown.grid, shown.tiles) == ((7, 11), (None,))


def test_a_cut_chat_with_a_picture_is_offered_no_other_cut(folders):
    report = run(folders["qwen2_vl"], chats=[CHATS["one"]], truncation=True, max_length=40)
    assert [fix.label.split(" to ")[0] for fix in finding(report, "text-truncated").fixes] == ["Set max_length"]


def test_each_size_is_worked_out_once(folders, monkeypatch):
    sizes, call = [], Processor._call
    monkeypatch.setattr(Processor, "_call", lambda *given: sizes.extend(given[3]) or call(*given))
    run(folders["qwen2_vl"], chats=[[said("user", picture(61 + n % 2, 70), f"Number {n}?")] for n in range(50)])
    assert len(sizes) <= 3


@pytest.mark.parametrize(
    ("part", "says"),
    [
        ({"type": "image"}, "no width and height"),
        ({"type": "image", "unread": "“a.jpg” was not found"}, "“a.jpg” was not found"),
        ({"type": "image_url", "image_url": {"url": "https://example.com/a.jpg"}}, "picture in message 1"),
        ({"type": "audio", "path": "a.wav"}, "does not count sound"),
        ({"type": "video", "path": "a.mp4"}, "does not count video"),
    ],
)
def test_a_part_that_cannot_be_counted_is_named_and_the_others_still_count(folders, part, says):
    report = run(folders["qwen2_vl"], chats=[[said("user", picture(), part, "Hi")]])
    assert (says in finding(report, "part-uncounted").message, len(ids(report)[0]) > 77) == (True, True)


def test_a_picture_on_a_checkpoint_without_a_processor_or_with_an_unknown_one_is_named(folders, tmp_path):
    assert (
        "no processor"
        in finding(run(SMOL, chats=[CHATS["one"]], chat_template="{{ messages }}"), "part-uncounted").message
    )
    save("llava", tmp_path)
    (tmp_path / "processor_config.json").write_text(json.dumps({"processor_class": "MyOwnProcessor"}))
    assert "MyOwnProcessor, is not in" in finding(run(str(tmp_path), chats=[CHATS["one"]]), "part-uncounted").message


@pytest.mark.parametrize(
    ("part", "kwargs", "says"),
    [
        (picture(10**6, 10**6), {}, "past the limit"),
        (picture(1, 30_000), {}, "past the limit"),
        (picture(0, 5), {}, "whole numbers from 1"),
        (picture("wide", 5), {}, "whole numbers from 1"),
        (picture(), {"size": {"longest_edge": 10**5}}, "size.longest_edge is 100,000"),
        (picture(), {"max_image_size": {"longest_edge": 1}}, "must be from 14"),
        (picture(), {"do_splitting": False}, "no setting"),
        (picture(), {"padding": True}, "in the case itself"),
        (picture(), {"size": "large"}, "processor refuses"),
    ],
)
def test_a_size_or_a_setting_that_cannot_be_used_gets_a_sentence(part, kwargs, says):
    with pytest.raises(tokviz.TokvizError, match=says):
        run(SMOLVLM, chats=[[said("user", part)]], processor_kwargs=kwargs)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_guest_gets_the_same_processor_unless_its_files_ask_for_too_much(tmp_path, family):
    def processor_of(folder):
        checkpoint = load(Reference("upload:files"), Policy(True, uploads={"upload:files": folder}))
        return pickle.loads(pickle.dumps(checkpoint))

    for name in "ab":
        (tmp_path / name).mkdir()
    assert (
        processor_of(save(family, tmp_path / "a")).processor.settings["size"]
        == built(family).image_processor.to_dict()["size"]
    )
    file = save(family, tmp_path / "b") / "preprocessor_config.json"
    config = json.loads(file.read_text())
    file.write_text(json.dumps(config | {"size": dict.fromkeys(config["size"], 10**9)}))
    assert "must be from" in processor_of(tmp_path / "b").processor_fault


@pytest.mark.parametrize("name", ["openai/whisper-tiny", WAV2VEC])
def test_a_processor_for_sound_stands_for_its_tokenizer(name):
    processor = transformers.AutoProcessor.from_pretrained(folder_of(name))
    (row,) = tokviz.encode(processor, "HELLO").to_dict()["rows"]
    assert row["input_ids"] == processor.tokenizer("HELLO")["input_ids"]
    assert tokviz.audit({"labels": [row["input_ids"]]}, processor).to_dict()["rows"][0]["labels"] == row["input_ids"]
