import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tokviz
from tokviz import Case, TokvizError
from tokviz.case.pasted import read_batch, read_chats

IDS = [[101, 7592, 102], [101, 102, 0]]
MASK = [[1, 1, 1], [1, 1, 0]]
BOTH = {"input_ids": IDS, "attention_mask": MASK}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(BOTH),
        str(BOTH),
        json.dumps({name: np.array(value).astype(str).tolist() for name, value in BOTH.items()}),
        str({name: np.array(value, dtype=np.int32) for name, value in BOTH.items()}),
        f"{{'input_ids': tensor({IDS}, device='cuda:0'), 'attention_mask': tensor({MASK}, dtype=torch.int8)}}",
        f"BatchEncoding({BOTH})",
        f"BatchEncoding(data={BOTH}, encodings=None)",
        f"Out[12]:\r\n{BOTH}\r\n",
        f"```python\n>>> print(batch)\nbatch = {BOTH},\n```",
        f"input_ids: {np.array(IDS)}\n\nAttention Mask: {np.array(MASK)}",
        f"input_ids tensor({IDS})\nattention_mask tensor([[True, True, True], [True, True, False]])",
        f"{{'Input_IDs': {IDS}, 'attention_mask': tensor([[1., 1., 1.], [1., 1., 0.]], grad_fn=<Copy>), 'x': ''}}",
        str([{"input_ids": ids, "attention_mask": mask} for ids, mask in zip(IDS, MASK, strict=True)]),
        "\n".join(json.dumps({"input_ids": ids, "attention_mask": mask}) for ids, mask in zip(IDS, MASK, strict=True)),
    ],
)
def test_a_batch_reads_the_same_however_it_was_printed(text):
    assert read_batch(text) == BOTH


@pytest.mark.parametrize(
    "text", [str(IDS), str(np.array(IDS)), "101 7592 102\n101 102 0", "101, 7592,\n102\n101, 102, 0"]
)
def test_ids_alone_are_a_batch(text):
    assert read_batch(text) == {"input_ids": IDS}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (str(np.arange(2000)), "print it whole"),
        ('{"input_ids": [1,\n 2,, 3]}', "line 2, column 4"),
        ("tensor([[1, 2]", "expected “]”"),
        ("  ", "no batch yet"),
        ("[" * 5000, "fewer levels"),
        ("[" + "9" * 5000 + "]", "smaller number"),
        ('{"attention_mask": [1]}', "no list named input_ids"),
        ("[[[1, 2]], [[3, 4]]]", "three dimensions"),
        ('["a"]', "each row is a list of token ids"),
        ("[1.5]", "each row is a list of token ids"),
        ("[[1], None]", "Row 2"),
        (str([[1] * 4000] * 1001), "limit of 4,000,000"),
    ],
    ids=range(12),
)
def test_what_is_no_batch_gets_a_sentence(text, words):
    with pytest.raises(TokvizError, match=words):
        tokviz.audit(text, "demo:wordpiece")


def test_nothing_is_evaluated(tmp_path):
    with pytest.raises(TokvizError):
        tokviz.audit(f"[open({str(tmp_path / 'ran')!r}, 'w').write('x')]", "demo:wordpiece")
    assert list(tmp_path.iterdir()) == []


PIECES = [
    "[",
    "]",
    "(",
    ")",
    "{",
    "}",
    ",",
    ":",
    " ",
    "\n",
    "1",
    "-100",
    "2.5",
    "None",
    "tensor(",
    "'",
    "'labels'",
    "=",
    "x",
]
PIECES += [
    "'input_ids':",
    "'attention_mask':",
    "[[1, 2], [3, 0]]",
    "[1, 0]",
    "'position_ids':",
    "\\",
    "'role'",
    "1e999",
]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_gives_a_report_or_a_sentence(text):
    assert read_batch(json.dumps({"input_ids": [[5]], "note": text})) == {"input_ids": [[5]]}
    assert read_chats(json.dumps([{"role": "user", "content": text}]))["chats"][0][0]["content"] == text
    with suppress(TokvizError):
        assert repr(tokviz.audit(text, "demo:bpe", task="train")).startswith("demo:bpe")
    with suppress(TokvizError):
        assert Case.from_dict({"checkpoint": "demo:bpe", **read_chats(text)}).chats


CHAT = [
    {"role": "user", "content": 'It\'s "x"\n'},
    {"role": "assistant", "content": None, "tool_calls": [{"name": "f"}]},
]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(CHAT),
        json.dumps([CHAT]),
        json.dumps({"model": "m", "messages": CHAT}, indent=2),
        f"messages = {CHAT}",
        "\n".join(map(json.dumps, CHAT)),
    ],
)
def test_a_chat_reads_the_same_however_it_was_pasted(text):
    assert read_chats(text) == {"chats": [CHAT]}


def test_lines_of_messages_objects_are_several_chats_and_broken_json_is_located():
    line = json.dumps({"messages": CHAT, "tools": [{"name": "f"}]})
    assert read_chats(f"{line}\n\n{line}\n") == {"chats": [CHAT, CHAT], "tools": [{"name": "f"}]}
    with pytest.raises(TokvizError, match="line 2, column 17"):
        read_chats('[\n{"role": "user" "content": "a"}\n]')


@pytest.mark.parametrize("name", ["label", "label_ids", "Labels"])
def test_labels_are_read_under_their_other_names(name):
    assert read_batch(f'{{"input_ids": [1], "{name}": [2]}}') == {"input_ids": [1], "labels": [2]}
