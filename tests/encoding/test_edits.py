"""After an edit in a long text, the batch is the one that a whole call gives."""

import random

import pytest

from tests.support.running import BERT, GPT2, ROBERTA, SMOL, T5, XLMR, run
from tokviz.encoding import encode, shortcuts

WORDS = ["the", "Sky", "unbelievable", "don't", "1234", "é", "深度", "a.b,", "\n\n", "", "🤩", "(x)"]
TYPED = [
    *("", ".", "x", " ", "   ", "\n", "'s", "7", " red fox ", "\u0301", "\u200b", "\ufeff", "\x07", "深", "🤩"),
    *("[SEP]", "</s>", " <mask>", "<|endoftext|>", "a" * 300),
]
SETTINGS = [
    {},
    {"padding": True, "task": "train"},
    {"padding": True, "padding_side": "left", "add_special_tokens": False},
    {"padding": True, "pad_to_multiple_of": 8},
    {"max_length": 64},
    {"truncation": True, "max_length": 64, "truncation_side": "left", "padding": True},
]


@pytest.fixture
def edits(monkeypatch):
    """What each search for an edit came to. Short texts count as long, to keep the test quick."""
    found, find_edit = [], shortcuts.find_edit
    monkeypatch.setattr("tokviz.encoding.edits.HEAVY", 1_000)
    monkeypatch.setattr(shortcuts, "find_edit", lambda *given: found.append(find_edit(*given)) or found[-1])
    return found


def after(before, **changes):
    case = before.case.apply(changes)
    batch, whole = encode(case, before.checkpoint, before), encode(case, before.checkpoint)
    assert (batch.rows, batch.sources) == (whole.rows, whole.sources)
    return batch


@pytest.mark.parametrize("keys", SETTINGS)
@pytest.mark.parametrize("checkpoint", ["demo:bpe", "demo:wordpiece", BERT, GPT2, ROBERTA, T5, XLMR, SMOL])
def test_one_edit_after_another_gives_what_whole_calls_give(edits, checkpoint, keys):
    chance = random.Random(0)
    text = " ".join(chance.choices(WORDS, k=400))
    fix = {"pad_fix": "eos-as-pad"} if checkpoint in ("demo:bpe", GPT2) else {}
    batch = run(checkpoint, ["a short one", text, ""], **keys, **fix).batch
    for _ in range(40):
        at = chance.choice([0, len(text), *chance.choices(range(len(text)), k=3)])
        text = text[:at] + chance.choice(TYPED) + text[at + chance.choice([0, 0, 1, 9]) :]
        batch = after(batch, texts=["a short one", text, ""])
    assert sum(map(bool, edits)) > 10


def test_padding_follows_when_another_row_becomes_the_longest(edits):
    batch = run("demo:wordpiece", ["the sky " * 300, "the sky " * 299], padding=True).batch
    for times in (299, 298, 299, 301):
        batch = after(batch, texts=["the sky " * times, "the sky " * 299])
    assert all(edits)


@pytest.mark.parametrize("changes", [{"add_special_tokens": False}, {"max_length": 9}, {"split_special_tokens": True}])
def test_nothing_is_kept_when_a_setting_changes_too(edits, changes):
    text = "the [SEP] sky " * 300
    after(run("demo:wordpiece", [text]).batch, texts=["a" + text], **changes)
    assert edits == [None]


def test_nor_where_an_added_token_reaches_far(edits):
    words = "sky " * 200
    batch = run("demo:bpe", [f"{words}end {words}"], added_tokens=[f"A {words}end"]).batch
    assert len(after(batch, texts=[f"A {words}end {words}"]).rows[0]) < len(batch.rows[0]) * 0.6
    assert edits == [None]


@pytest.mark.parametrize("gap", [" ", " " * 5_000])
def test_a_cut_row_is_whole_though_its_head_holds_few_tokens(gap):
    (row,) = run("demo:wordpiece", [f"the{gap}" + "sky " * 9_000], max_length=12).batch.rows
    assert (len(row), row.offset_mapping[2]) == (12, (3 + len(gap), 6 + len(gap)))
