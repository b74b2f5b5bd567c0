"""Pictures as people have them become parts with the size that the library reads."""

import base64
import io
import json
import os
import struct

import numpy as np
import pytest
from PIL import Image
from transformers.image_utils import load_image

from tokviz.case.pasted import read_chats
from tokviz.case.pictures import part_for, with_sizes
from tokviz.case.placeholders import with_media

SIZED = {"type": "image", "width": 30, "height": 20}
OTHER = {"type": "image", "width": 5, "height": 9}


def saved(format="PNG", orientation=1):
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    Image.new("RGB", (30, 20)).save(file, format, exif=exif)
    return file.getvalue()


def encoded(data):
    return base64.b64encode(data).decode()


def sized(part, folder=None):
    return with_sizes({"role": "user", "content": [part]}, folder)["content"][0]


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize("orientation", [1, 3, 5, 6, 8])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_file_is_turned_as_the_library_turns_it_and_no_pixel_is_decoded(format, orientation, monkeypatch):
    data = encoded(saved(format, orientation))
    width, height = load_image(data).size
    monkeypatch.setattr(Image.Image, "load", None)
    assert part_for("image", data, None) == {"type": "image", "width": width, "height": height}


def test_the_turn_of_a_png_may_come_after_its_pixels():
    data = saved("PNG", 6)
    start = data.index(b"eXIf") - 4
    stop = start + 12 + struct.unpack(">I", data[start : start + 4])[0]
    moved = encoded(data[:start] + data[stop:-12] + data[start:stop] + data[-12:])
    part = part_for("image", moved, None)
    assert (part["width"], part["height"]) == load_image(moved).size == (20, 30)


def test_each_way_to_give_a_picture_leaves_only_its_size(tmp_path):
    (tmp_path / "a.png").write_bytes(saved())
    url = f"data:image/png;base64,{encoded(saved())}"
    parts = [
        {"type": "image", "image": Image.new("RGB", (30, 20))},
        {"type": "image", "image": np.zeros((20, 30, 3))},
        {"type": "image", "image": np.zeros((3, 20, 30))},
        {"type": "image", "image": tmp_path / "a.png"},
        {"type": "image", "path": "a.png", "text": None, "url": None},
        {"type": "image", "base64": encoded(saved("JPEG"))},
        {"type": "image", "image": {"bytes": saved(), "path": "gone.png"}},
        {"type": "image", "image": {"bytes": None, "path": "a.png"}},
        {"type": "image_url", "image_url": {"url": url, "detail": "low"}},
        {"type": "input_image", "image_url": url},
        SIZED | {"url": "https://example.invalid/a.png"},
        SIZED,
    ]
    assert [sized(part, tmp_path) for part in parts] == [SIZED] * len(parts)


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("cat.jpg", "“cat.jpg” was not found"),
        ("https://example.invalid/a.png", "is a URL, and none is fetched"),
        ("notes.txt", "is no picture"),
        ("pipe", "no regular file"),
        (os.devnull, "no regular file"),
        (".", "no regular file"),
        ("a\0b", "was not found"),
        ("data:image/png;base64,AAAA", "is no picture"),
        (7, "holds no picture"),
    ],
)
@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="There are no named pipes here.")
def test_a_picture_without_a_size_says_why(tmp_path, source, why):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "notes.txt").write_text("Hello")
    assert why in part_for("image", source, tmp_path)["unread"]


def test_a_pasted_chat_opens_no_path(tmp_path):
    (tmp_path / "a.png").write_bytes(saved())
    row = json.dumps({"messages": [{"role": "user", "content": "Hi"}], "images": [str(tmp_path / "a.png")]})
    assert "none is opened" in read_chats(row)["chats"][0][0]["content"][0]["unread"]
    assert read_chats(row, folder=tmp_path)["chats"][0][0]["content"] == [SIZED, text("Hi")]


def test_a_sound_or_a_video_is_not_kept():
    sound = {"type": "input_audio", "input_audio": {"data": "AAAA" * 100, "format": "wav"}}
    assert sized(sound) == {"type": "audio", "unread": "it is not read"}
    assert sized({"type": "video", "path": "a.mp4"}) == {"type": "video", "unread": "“a.mp4” is not read"}


@pytest.mark.parametrize(
    ("content", "placed"),
    [
        ("Hi", [SIZED, OTHER, text("Hi")]),
        ("<image>or<image>\n<video>", [SIZED, text("or"), OTHER, text("\n<video>")]),
        ([text("<image> <image>")], [SIZED, text(" "), OTHER]),
        ([{"type": "image"}, OTHER, {"type": "image", "index": 1}], [SIZED, OTHER, OTHER]),
    ],
)
def test_pictures_go_to_their_placeholders_in_order(content, placed):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": content}]
    before = json.dumps(chat)
    system, user = with_media(chat, {"image": [SIZED, OTHER]})
    assert (system["content"], user["content"], json.dumps(chat)) == ([text("Be brief.")], placed, before)


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ("<image>", "2 pictures for 1 placeholder"),
        ("<image>" * 3, "2 pictures for 3 placeholders"),
        ([text("Hi")], "2 pictures for 0 placeholders"),
    ],
)
def test_more_or_fewer_pictures_than_placeholders_leave_an_unread_part(content, why):
    (message,) = with_media([{"role": "user", "content": content}], {"image": [SIZED, OTHER]})
    assert {"type": "image", "unread": f"the chat has {why}"} in message["content"]
