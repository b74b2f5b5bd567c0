"""The rows of a set with pictures are as long as the processor makes them."""

import base64
import io
import json
import tracemalloc
import zipfile
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from transformers.image_utils import load_image

import tokviz
from tests.support import processors
from tests.support.processors import FAMILIES, SMOLVLM, built, picture, processed, said, smolvlm
from tests.support.quick import import_torch
from tests.support.running import SMOL, since_v5
from tokviz.checkpoints import Reference, load
from tokviz.dataset.lengths.survey import survey
from tokviz.dataset.readers.data import open_data
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.table import ReadOptions

pytestmark = since_v5
WIDE, TALL = picture(300, 200), picture(90, 400)
ANSWER, WORSE = said("assistant", "A red square."), said("assistant", "No.")
ASKED = said("user", WIDE, "What is it?")
PLAIN = [{"role": "user", "content": "What is it?"}, {"role": "assistant", "content": "A red square."}]
SLOT = {"type": "image"}


def photograph(width, height, orientation=1):
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    Image.new("RGB", (width, height)).save(file, "JPEG", exif=exif)
    return file.getvalue()


URL = f"data:image/jpeg;base64,{base64.b64encode(photograph(300, 200)).decode()}"


def turns(question):
    return [{"from": "human", "value": question}, {"from": "gpt", "value": "A red square."}]


# Each set's rows, with the chat that each comes to.
SETS = {
    "messages": [
        ({"messages": PLAIN, "images": ["wide.jpg"]}, [ASKED, ANSWER]),
        ({"messages": PLAIN, "images": []}, [said("user", "What is it?"), ANSWER]),
        (
            {"messages": [said("user", SLOT, "or", SLOT), ANSWER], "images": ["tall.jpg", URL]},
            [said("user", TALL, "or", WIDE), ANSWER],
        ),
    ],
    "openai": [
        (
            {"messages": [said("user", {"type": "image_url", "image_url": {"url": URL}}, "What is it?"), ANSWER]},
            [ASKED, ANSWER],
        )
    ],
    "llava": [
        ({"conversations": turns("Look:\n<image>"), "image": "tall.jpg"}, [said("user", "Look:\n", TALL), ANSWER]),
        ({"conversations": turns("Hi")}, [said("user", "Hi"), ANSWER]),
    ],
    "alpaca": [({"instruction": "<image>What is it?", "output": "A red square.", "images": [URL]}, [ASKED, ANSWER])],
    "completion": [({"prompt": PLAIN[:1], "completion": PLAIN[1:], "image": "wide.jpg"}, [ASKED, ANSWER])],
    "preference": [({"prompt": PLAIN[:1], "chosen": [ANSWER], "rejected": [WORSE], "images": [URL]}, [ASKED, ANSWER])],
    "texts": [
        ({"question": "What is it?", "chosen": "A red square.", "rejected": "No.", "image": URL}, [ASKED, ANSWER])
    ],
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {family: str(processors.save(family, tmp_path_factory.mktemp(family))) for family in FAMILIES}


@pytest.fixture
def write(save):
    save("wide.jpg", photograph(300, 200))
    save("tall.jpg", photograph(400, 90, orientation=6))
    return lambda rows: save("a.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))


def ids_of(processor, chats, **kwargs):
    return [list(processed(processor, [chat], **kwargs)["input_ids"][0]) for chat in chats]


def histogram(rows):
    return dict(Counter(str(len(row)) for row in rows))


def by_code(report):
    return {each["code"]: each for each in report["findings"]}


def executed(script):
    exec(script, names := {})
    return names


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("family", FAMILIES)
def test_the_lengths_and_the_script_agree_with_the_processor(lengths, write, folders, family, name):
    rows, chats = zip(*SETS[name], strict=True)
    report, want = lengths(write(rows), checkpoint=folders[family]), ids_of(built(family), chats)
    image_id = load(Reference(folders[family])).image_id
    assert (report["lengths"], report["read"]["left_out"]) == (histogram(want), [])
    assert report["pictures"]["tokens"] == sum(row.count(image_id) for row in want)
    assert [each["code"] for each in report["findings"] if each["severity"] != "note"] == []
    if family != "qwen2_vl":  # `AutoProcessor` needs torchvision for it.
        columns = {key: [row.get(key) for row in rows] for key in rows[0]}
        assert executed(report["python"])["tokenize"](columns)["input_ids"][: len(want)] == want


def test_smolvlm_takes_processor_kwargs_and_its_collator_gives_pixels(lengths, write):
    rows, chats = zip(*SETS["messages"], strict=True)
    kwargs = {"do_image_splitting": False}
    report = lengths(write(rows), "--processor-kwargs", json.dumps(kwargs), checkpoint=SMOLVLM)
    want = ids_of(smolvlm(), chats, **kwargs)
    assert (report["lengths"], report["pictures"]["tokens"]) == (histogram(want), 3 * 64)
    import_torch()
    batch = executed(report["python"])["collator"](rows)
    assert (batch["attention_mask"].sum(1).tolist(), len(batch["pixel_values"])) == (list(map(len, want)), 3)


def test_processor_kwargs_that_are_refused_are_no_fault_of_the_rows(cli, write, folders):
    path = write([SETS["messages"][0][0]])
    status, _, err = cli("lengths", folders["llava"], path, "--processor-kwargs", '{"nonsense": 1}')
    assert (status, err.count("nonsense"), "No row" in err) == (2, 1, False)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_picture_counts_as_cut_exactly_where_truncation_takes_one_of_its_tokens(folders, family, side):
    def pictures_kept(**keys):
        (row,) = tokviz.encode(folders[family], chats=[ASKED, ANSWER], truncation_side=side, **keys).to_dict()["rows"]
        return row["input_ids"].count(load(Reference(folders[family])).image_id)

    def rows_cut(max_length):
        rows = [{"messages": [ASKED, ANSWER]}]
        report = tokviz.audit(rows, folders[family], max_length=max_length, truncation_side=side).to_dict()
        assert by_code(report).get("image-tokens-mismatch", {"count": 0})["count"] == report["pictures"]["rows_cut"]
        return report["pictures"]["rows_cut"]

    least = next(each for each in range(16, 200) if pictures_kept(truncation=True, max_length=each) == pictures_kept())
    assert (rows_cut(least - 1), rows_cut(least)) == (1, 0)


def test_a_picture_in_a_prompt_is_not_counted_as_learned(lengths, write, folders):
    rows = [{"prompt": PLAIN[:1], "completion": PLAIN[1:], "images": images} for images in (["wide.jpg"], [])]
    learned = [lengths(write([row]), "--task", "train", checkpoint=SMOLVLM)["learned"]["tokens"] for row in rows]
    assert learned[0] == learned[1] > 0


@pytest.mark.parametrize(
    ("odd", "why"),
    [
        ({"messages": PLAIN, "images": ["cat.jpg"]}, "“cat.jpg” was not found"),
        ({"messages": [said("user", SLOT, "Hi"), ANSWER], "images": [URL, URL]}, "2 pictures for 1 placeholder"),
        ({"messages": turns("<image><image>"), "images": [URL]}, "1 picture for 2 placeholders"),
        ({"messages": turns("<image>")}, "0 pictures for 1 placeholder"),
        ({"messages": turns("<video>"), "videos": ["a.mp4"]}, "video"),
        ({"messages": turns("<audio>"), "audios": ["a.wav"]}, "sound"),
    ],
)
def test_no_length_is_recommended_from_a_row_with_an_uncounted_part(lengths, write, folders, odd, why):
    report = lengths(write([SETS["messages"][0][0], odd]), checkpoint=folders["qwen2_vl"])
    found = by_code(report)["part-uncounted"]
    assert (found["examples"], why in found["message"], report["pictures"]["rows_uncounted"]) == ([1], True, 1)
    assert report["recommendation"].startswith("No max_length is recommended: 1 row has")
    assert (report["max_length"], report["python"].startswith("# There is no script")) == (None, True)


def test_one_uncounted_row_in_hundreds_has_no_say_in_the_recommendation(lengths, write, folders):
    rows = [{"messages": [ASKED, ANSWER]}] * 120
    odd = {"messages": [said("user", SLOT, "word " * 20), ANSWER]}
    alone, beside = (lengths(write(each), checkpoint=folders["llava"]) for each in (rows, [*rows, odd]))
    assert beside["recommendation"].startswith(f"{alone['recommendation']} 1 row has a part that is not counted")


def test_on_a_checkpoint_without_pictures_a_mark_stays_text_and_the_column_is_named(lengths, write):
    row = SETS["llava"][0][0]
    report = lengths(write([row]), checkpoint=SMOL)
    assert report["read"]["left_out"] == [{"what": "“image”", "why": "another column"}]
    bare = lengths(write([{"conversations": row["conversations"]}]), checkpoint=SMOL)
    assert (report["lengths"], report["pictures"]) == (bare["lengths"], None)
    assert "<image>" in report["longest"][0]["text"]


def test_questions_about_pictures_are_read_with_their_answers_once_those_are_named(lengths, write, save, folders):
    row = {"question": "What is it?", "answer": "A red square."}
    save("b.jsonl", json.dumps(row))
    folder, llava = write([row | {"image": "wide.jpg"}]).parent, folders["llava"]
    assert "answers-not-read" in by_code(lengths(folder, checkpoint=llava))
    report = lengths(folder, "--column", "question", "--completion", "answer", checkpoint=llava)
    assert report["lengths"] == histogram(ids_of(built("llava"), [[ASKED, ANSWER], PLAIN]))


def test_an_upload_opens_no_path_but_those_inside_its_own_archive(write, folders, tmp_path):
    def uncounted(name, data):
        opened = open_data([DataFile(name, data)], ReadOptions())
        return survey(opened, load(Reference(folders["llava"])), {"checkpoint": "a"}, lambda *_: None).tally.uncounted

    path = write([{"messages": PLAIN, "image": each} for each in ("wide.jpg", str(tmp_path / "wide.jpg"))])
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in ("a.jsonl", "wide.jpg"):
            archive.write(tmp_path / name, f"data/{name}")
    assert uncounted("a.jsonl", path.read_bytes()).counts.total() == 2
    assert [row.number for _, row in uncounted("a.zip", packed.getvalue()).most] == [2]


def test_a_set_of_datasets_is_read_as_trl_reads_it_live_and_from_its_files(lengths, write, folders, tmp_path):
    import_torch()
    datasets, trl = pytest.importorskip("datasets"), pytest.importorskip("trl")
    cells = [[{"bytes": photograph(400, 90, 6), "path": None}], [{"bytes": None, "path": str(tmp_path / "wide.jpg")}]]
    data = datasets.Dataset.from_dict({"messages": [PLAIN, PLAIN], "images": cells})
    data = data.cast_column("images", datasets.List(datasets.Image()))
    chats = [trl.data_utils.prepare_multimodal_messages(row["messages"], row["images"]) for row in data]
    want = [built("qwen2_vl").apply_chat_template(chat, tokenize=True)[0] for chat in chats]
    data.to_parquet(tmp_path / "a.parquet")
    data.save_to_disk(tmp_path / "saved")
    for name in ("a.parquet", "saved"):
        report = lengths(tmp_path / name, checkpoint=folders["qwen2_vl"])
        assert (report["lengths"], report["read"]["left_out"]) == (histogram(want), [])
    for given in (data, list(data), data.to_iterable_dataset()):
        live = tokviz.audit(given, folders["qwen2_vl"]).to_dict()
        assert (live["max"], live["pictures"]["tokens"]) == (report["max"], report["pictures"]["tokens"])
        assert live["read"]["left_out"] == []


@pytest.mark.parametrize("form", ["open", "path", "array", "loaded"])
def test_encode_turns_a_picture_exactly_where_the_processor_does(write, folders, tmp_path, form):
    path = str(tmp_path / "tall.jpg")
    with Image.open(path) as image:
        given = {"open": image, "path": path, "array": np.array(image), "loaded": load_image(path)}[form]
        chat = [said("user", {"type": "image", "image": given}, "Hi")]
        kwargs = {"size": {"longest_edge": 1024}}
        rows = tokviz.encode(SMOLVLM, chats=chat, processor_kwargs=kwargs).to_dict()["rows"]
        assert [rows[0]["input_ids"]] == smolvlm().apply_chat_template(chat, tokenize=True, processor_kwargs=kwargs)


def test_the_command_reads_the_pictures_beside_a_chat_from_its_folder(cli, write, folders):
    path = write([{"messages": [{"role": "user", "content": "<image>What is it?"}], "images": ["wide.jpg"]}])
    _, out, _ = cli("encode", folders["qwen2_vl"], "--chat", path, "--count")
    assert int(out) == len(ids_of(built("qwen2_vl"), [[ASKED]])[0])
    _, out, err = cli("encode", SMOL, "--chat", path, "--python")
    assert ("<image>What is it?" in out, "takes none" in err) == (True, True)


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_few_photographs_are_in_memory_at_once(write, folders, tmp_path, name):
    import pyarrow.parquet

    heavy, total = base64.b64encode(photograph(300, 200) + bytes(150_000)).decode(), 200
    rows = [{"messages": PLAIN, "image": heavy}] * total
    write(rows)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "a.parquet")
    tokviz.audit(rows[:1], folders["llava"])
    tracemalloc.start()
    report = tokviz.audit(tmp_path / name, folders["llava"]).to_dict()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert report["pictures"]["rows"] == total
    assert peak < total * len(heavy) / 2
