"""Turns and their rules, on the installed TRL's templates and on what its collators make."""

import json
import re

import pytest

from tests.support.quick import import_torch
from tests.support.running import SMOL, execute, finding, library, run, since_v5
from tests.support.trl_templates import ONE, TEMPLATES, TOOL, TWINS, TWO, chats_for, marked, tokenizer_for
from tokviz.case.pasted import plain_batch
from tokviz.findings.chats.turns import has_empty_answer

import_torch()
pytestmark = since_v5
sft = pytest.importorskip("trl.trainer.sft_trainer", reason="needs trl: run the tests without --no-torch")
dpo = pytest.importorskip("trl.trainer.dpo_trainer")


def saved(tokenizer, folder, examples):
    """A checkpoint that stops where the template's marks end, as its generation_config.json alone says."""

    def end(labels):
        return [id for id in labels if id != -100 and tokenizer.decode([id]).strip()][-1]

    ends = {end(example["labels"]) for example in examples}
    if chats_for(tokenizer, [TOOL]):
        ends.add(end(examples[-1]["labels"][: cell_of(tokenizer, examples[-1]["input_ids"], "Purple")]))
    tokenizer.save_pretrained(folder)
    (folder / "config.json").write_text(json.dumps({"model_type": "llama", "vocab_size": len(tokenizer)}))
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": sorted(ends)}))
    return folder


def audit(checkpoint, batch, **keys):
    return run(checkpoint, batch=plain_batch(batch), task="train", **keys)


def faults(report):
    return {each.code: each.cells for each in report.findings if each.severity != "note"}


def cell_of(tokenizer, ids, word):
    return next(at for at in range(len(ids)) if word in tokenizer.decode(ids[: at + 1]))


def changed(example, cells, is_learned):
    pairs = enumerate(zip(example["input_ids"], example["labels"], strict=True))
    return example | {"labels": [(id if is_learned else -100) if at in cells else label for at, (id, label) in pairs]}


@pytest.mark.parametrize("name", TWINS)
def test_right_batches_are_quiet_and_each_planted_fault_is_found_alone(name, tmp_path):
    tokenizer = tokenizer_for(name)
    examples = [marked(tokenizer, chat) for chat in chats_for(tokenizer)]
    folder, (one, two) = saved(tokenizer, tmp_path, examples), examples[:2]
    padded = sft.DataCollatorForLanguageModeling(tokenizer.pad_token_id)
    flat = sft.DataCollatorForLanguageModeling(tokenizer.pad_token_id, padding_free=True, pad_to_multiple_of=64)
    packed = {key: one[key] + two[key] for key in one} | {"seq_lengths": [len(one["labels"]), len(two["labels"])]}
    ids = two["input_ids"]
    question = cell_of(tokenizer, ids, "Which tree")
    first = [at for at in range(question) if two["labels"][at] != -100]
    second = [at for at in range(question, len(ids)) if two["labels"][at] != -100]
    right = [
        padded(examples),
        flat(examples),
        padded([packed, one | {"seq_lengths": [len(one["labels"])]}]),
        padded([changed(two, first, False)]),
        padded([{"input_ids": each["input_ids"]} for each in examples]),
        examples,
        [packed],
    ]
    for batch in right:
        assert faults(audit(folder, batch)) == {}

    end = [at for at in first if tokenizer.decode([ids[at]]).strip()][-1]
    start, oak = cell_of(tokenizer, ids, "one.") - 1, cell_of(tokenizer, ids, "oak")
    planted = [
        ("wrong-turn-learned", question, changed(two, range(first[0], len(ids)), True)),
        ("answer-partly-learned", end, changed(two, [end], False)),
        ("answer-partly-learned", start, changed(two, [start], False)),
        ("answer-partly-learned", oak, changed(two, range(second[0], oak + 1), False)),
        ("answer-not-learned", oak, changed(two, second, False)),
    ]
    if audit(folder, two).batch.grammar.last_closer:
        planted.append(("answer-truncated", oak, {key: values[: oak + 1] for key, values in two.items()}))
    if chats_for(tokenizer, [TOOL]):
        result = cell_of(tokenizer, examples[-1]["input_ids"], "Purple")
        planted.append(("wrong-turn-learned", result, changed(examples[-1], [result], True)))
    for code, at, example in planted:
        found = faults(audit(folder, padded([example, one])))
        assert list(found) == [code]
        assert any(row == 0 and start <= at < stop for row, start, stop in found[code])


@pytest.mark.parametrize("name", [name for name in TEMPLATES if f"{name}_training" in TWINS])
def test_derived_labels_agree_with_the_twins_marks_and_the_script_gives_them(name, tmp_path):
    tokenizer, twin = tokenizer_for(name), TEMPLATES[f"{name}_training"]
    tokenizer.chat_template = twin
    chats = chats_for(tokenizer)
    examples = [marked(tokenizer, chat) for chat in chats]
    tokenizer.chat_template = re.sub(r"\{%(-?)\s*(end)?generation\s*(-?)%\}", r"{%\1 set _ = 0 \3%}", twin)
    report = run(saved(tokenizer, tmp_path, examples), chats=chats, task="train", label_rule="answer")
    assert faults(report).keys() <= {"no-assistant-mask", "prompt-not-a-prefix", "template-drops-content"}
    assert execute(report.python)["batch"]["labels"] == [row.labels for row in report.batch.rows]
    for row, example in zip(report.batch.rows, examples, strict=True):
        assert row.input_ids == example["input_ids"]
        differing = [
            id for id, *labels in zip(row.input_ids, row.labels, example["labels"], strict=True) if len(set(labels)) > 1
        ]
        # Twins differ among themselves on whitespace, and on whether reasoning that the prompt closes is learned.
        assert re.fullmatch(r"(\s|</?think>|Trees are tall\.)*", tokenizer.decode(differing))


@pytest.mark.parametrize("name", TEMPLATES)
def test_every_template_splits_bare_ids_as_it_splits_the_messages(name, tmp_path):
    tokenizer = tokenizer_for(name)
    tokenizer.save_pretrained(tmp_path)
    chats = chats_for(tokenizer)
    typed = run(tmp_path, chats=chats).to_dict()["rows"]
    pasted = run(tmp_path, batch={"input_ids": [row["input_ids"] for row in typed]})
    assert [row["turns"] for row in pasted.to_dict()["rows"]] == [row["turns"] for row in typed]
    assert "double-eos" not in faults(pasted)
    assert not any(has_empty_answer(pasted.batch, row) for row in pasted.batch.rows)
    for chat, row in zip(chats, typed, strict=True):
        roles = [turn["role"] for turn in row["turns"] if turn["role"] != "system"]
        # A template may write a tool's result as a user's turn, and may always open one more answer.
        assert re.fullmatch(
            "".join(each["role"] for each in chat).replace("tool", "(tool|user)") + "(assistant)?", "".join(roles)
        )


def preference(rejected="A stone."):
    tokenizer = library(SMOL)
    prompt = tokenizer.apply_chat_template(ONE[:1], add_generation_prompt=True, return_dict=True)["input_ids"]
    sides = tokenizer([f"{text}<|im_end|>\n" for text in ("A plum is one of them.", rejected)])["input_ids"]
    return {"prompt_ids": prompt, "chosen_ids": sides[0], "rejected_ids": sides[1]}


@pytest.mark.parametrize(
    ("settings", "rejected", "expected"),
    [
        ({}, "A stone.", []),
        ({}, "A plum is one of them.", ["chosen-equals-rejected"]),
        ({"max_length": 35}, "A stone.", ["chosen-equals-rejected"]),
        ({"max_length": 39}, "A stone.", ["answer-truncated"]),
        ({"max_length": 20, "truncation_mode": "keep_end"}, "A stone.", ["prompts-differ"]),
    ],
)
def test_a_batch_of_the_preference_collator(settings, rejected, expected):
    batch = dpo.DataCollatorForPreference(library(SMOL).pad_token_id, **settings)([preference(rejected)] * 2)
    report = audit(SMOL, batch)
    assert list(faults(report)) == expected
    assert report.batch.row_label(2) == "rejected 1"


def test_preference_rows_are_compared_within_max_length():
    assert faults(audit(SMOL, [preference()], max_length=36)) == {}
    assert "Truncation to 35" in finding(audit(SMOL, [preference()], max_length=35), "chosen-equals-rejected").message


def test_whole_conversations_of_a_preference_must_share_their_prompt():
    chosen, rejected, other = (
        library(SMOL).apply_chat_template(chat, return_dict=True)["input_ids"]
        for chat in (ONE, ONE[:1] + TWO[3:], TWO[2:])
    )
    assert faults(audit(SMOL, {"chosen_ids": chosen, "rejected_ids": rejected})) == {}
    assert list(faults(audit(SMOL, {"chosen_ids": chosen, "rejected_ids": other}))) == ["prompts-differ"]
