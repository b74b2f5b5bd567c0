"""Rows that tokviz changes in order to read them, and rows that are cut on the left."""

import copy
import json

import pytest
from tokenizers.processors import TemplateProcessing

from tests.support.data_files import jsonl
from tests.support.running import SMOL, execute, library, run
from tokviz.case import settings_only
from tokviz.checkpoints import Reference, load
from tokviz.dataset.checking.report import case_of
from tokviz.dataset.lengths.script import settings_script
from tokviz.dataset.lengths.survey import survey
from tokviz.dataset.readers.data import open_data
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.table import ReadOptions
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE
from tokviz.report import report as report_of

TEMPLATE = (
    "{{ tools | tojson if tools }}{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.reasoning_content }}"
    "{{ m.content }}{% for call in m.tool_calls %}{{ call.function | tojson }}{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
ASKED = "Name a fruit" + " now" * 30


def say(role, content, **more):
    return {"role": role, "content": content, **more}


def turn(source, value, **more):
    return {"from": source, "value": value, **more}


USER, GOOD, BAD = say("user", ASKED), say("assistant", "A ripe plum."), say("assistant", "No.")
SYSTEM, CALL = say("system", "Be kind."), {"name": "look_up", "arguments": {"word": "plum"}}
CALLING = say("assistant", "", tool_calls=[{"type": "function", "function": CALL}])
SIDES, PAIR = {"chosen": "A ripe plum.", "rejected": "No."}, {"prompt": [USER], "chosen": [GOOD], "rejected": [BAD]}
# A row, the plain row that it stands for, and what is said of it.
ROWS = {
    "an instruction beside a pair": (
        {"instruction": ASKED, "input": "Soon.", "system": "Be kind.", **SIDES},
        PAIR | {"prompt": [SYSTEM, say("user", f"{ASKED}\nSoon.")]},
        "other columns than “prompt”",
    ),
    "a system prompt beside texts": (
        {"system": ASKED, "prompt": "Well?\n", **SIDES},
        {"prompt": f"{ASKED}\nWell?\n", **SIDES},
        "system column is put",
    ),
    "conversations beside a pair": (
        {"conversations": [turn("human", ASKED)], **{side: turn("gpt", text) for side, text in SIDES.items()}},
        PAIR,
        "ShareGPT's roles",
    ),
    "messages beside a pair": ({"messages": [USER], "chosen": GOOD, "rejected": BAD}, PAIR, "other columns"),
    "messages beside a pair of texts": ({"messages": [USER], **SIDES}, PAIR, "other columns"),
    "a prompt in three columns": (
        {"prompt": ASKED, "messages": [USER, GOOD], "chosen": [USER, GOOD], "rejected": [USER, BAD]},
        PAIR,
        "counted once",
    ),
    "OpenAI's preference": (
        {"input": {"messages": [USER], "tools": [CALL]}, "preferred_output": [GOOD], "non_preferred_output": [BAD]},
        PAIR | {"tools": [CALL]},
        "other columns",
    ),
    "ShareGPT with further keys": (
        {"conversations": [turn("human", ASKED), turn("gpt", "No.", reasoning_content="Let me see. ")]},
        {"messages": [USER, BAD | {"reasoning_content": "Let me see. "}]},
        "TRL gives the template “gpt”",
    ),
    "the older function_call": (
        {
            "messages": [
                USER,
                say("assistant", None, function_call=CALL | {"arguments": json.dumps(CALL["arguments"])}),
                say("function", "ok", name="look_up"),
                GOOD,
            ],
            "functions": [CALL],
        },
        {"messages": [USER, CALLING, say("tool", "ok"), GOOD], "tools": [CALL]},
        "“function_call”",
    ),
    "parts": (
        {"messages": [say("user", [{"type": "input_text", "text": ASKED}, {"type": "citation"}]), GOOD]},
        {"messages": [USER, GOOD]},
        "with no “text”",
    ),
    "two system prompts": (
        {"messages": [SYSTEM, USER, GOOD], "system": "Be brief."},
        {"messages": [SYSTEM, USER, GOOD]},
        "system column is left out",
    ),
    "Alpaca with a text": (
        {"instruction": ASKED, "output": "A ripe plum.", "text": "All of it"},
        {"messages": [USER, GOOD]},
        "TRL trains on “text”",
    ),
}


def measured(rows, checkpoint=SMOL, **keys):
    keys = {"checkpoint": str(checkpoint), "chat_template": TEMPLATE, **keys}
    data = open_data([DataFile("a.jsonl", jsonl(rows).encode())], ReadOptions())
    return survey(data, load(Reference.of(settings_only(keys))), keys, lambda *_: None)


def found(result, max_length=None):
    return {each.finding.code: each.finding for each in result.findings(max_length)}


def scripted(result, rows, max_length=999):
    script = execute(settings_script(result, result.costs(max_length, 2, None), result.tally.checker.case))
    return script["tokenize"]({key: [row.get(key) for row in rows] for key in rows[-1]})["input_ids"]


@pytest.mark.parametrize("name", ROWS)
def test_a_changed_row_is_measured_as_its_plain_form_and_the_change_is_named_once(name):
    row, plain, said = ROWS[name]
    result, wanted = measured([row] * 3), measured([plain] * 3)
    assert (result.tally.sizes.counts, result.tally.learned) == (wanted.tally.sizes.counts, wanted.tally.learned)
    assert scripted(result, [row]) == scripted(wanted, [plain])
    assert max(map(len, scripted(result, [row]))) == result.lengths.longest > 30
    note = found(result)["trainers-differ"]
    assert (note.count, note.message.count(said)) == (3, 1)
    assert "trainers-differ" not in found(wanted)


def test_a_change_in_the_last_row_alone_is_named_with_that_row():
    rows = [{"messages": [USER, GOOD]}] * 300 + [{"messages": [turn("human", "Hi"), turn("gpt", "Hello")]}]
    assert found(measured(rows))["trainers-differ"].examples == (300,)


def test_an_answer_that_is_json_stays_a_text():
    answer = json.dumps({"from": "Paris", "role": "capital"})
    as_text, as_chat = ({"prompt": [USER], "completion": each} for each in (answer, [say("assistant", answer)]))
    assert measured([as_text]).tally.sizes.counts == measured([as_chat]).tally.sizes.counts


def test_chats_that_are_prompts_alone_end_in_the_generation_prompt():
    text = library(SMOL).apply_chat_template([USER], chat_template=TEMPLATE, add_generation_prompt=True, tokenize=False)
    result, ids = measured(rows := [{"prompt": [USER]}]), library(SMOL)(text)["input_ids"]
    assert (result.lengths.longest, scripted(result, rows)) == (len(ids), [ids])


@pytest.mark.parametrize("muted", [0, 1, 2])
def test_a_message_with_no_weight_is_not_learned_in_a_case_or_by_its_script(muted):
    answers = [each | {"weight": int(at != muted)} for at, each in enumerate((BAD, CALLING, GOOD))]
    chat = [USER, answers[0], USER, answers[1], say("tool", "ok"), answers[2]]
    report = run(SMOL, chats=[chat], chat_template=TEMPLATE, task="train", label_rule="answer")
    labels = report.batch.rows[0].labels
    learned = library(SMOL).decode([label for label in labels if label != -100])
    assert [text in learned for text in ("No.", "look_up", "ripe")] == [at != muted for at in range(3)]
    assert {each.code for each in report.findings if each.severity != "note"} <= {"no-assistant-mask"}
    assert list(execute(report.python)["batch"]["labels"][0]) == labels
    result = measured([{"messages": chat}])
    assert result.tally.learned == len(labels) - labels.count(-100)
    assert "TRL learns them" in found(result)["trainers-differ"].message


def test_a_chat_in_which_no_answer_has_weight_has_nothing_to_learn():
    assert '"weight": 0' in found(measured([{"messages": [USER, GOOD | {"weight": 0}]}]))["nothing-to-learn"].message


def test_texts_to_train_on_get_eos_unless_that_is_turned_off():
    rows = [{"text": "A ripe plum."}]
    ended, bare = measured(rows, task="train"), measured(rows, task="train", append_eos=False)
    assert ended.lengths.longest == bare.lengths.longest + 1 == len(scripted(ended, rows)[0])
    assert "eos-not-learned" in found(bare).keys() - found(ended).keys()
    assert "trainers-differ" in found(ended).keys() - found(bare).keys()


@pytest.mark.parametrize("append_eos", [True, False])
@pytest.mark.parametrize(
    "row",
    [
        {"text": "A plum"},
        {"question": "What?", "context": "A plum", "answers": ["plum"]},
        {"tokens": ["A", "plum"]},
        {"prompt": "Name it:", "completion": " a plum"},
        {"messages": [USER, GOOD]},
    ],
    ids=lambda row: next(iter(row)),
)
def test_the_script_appends_eos_just_where_the_lengths_do(row, append_eos):
    keys = {"chat_template": "{% for m in messages %}{{ m.role }}: {{ m.content }};{% endfor %}"}
    result = measured([row], "demo:bpe", append_eos=append_eos, add_prefix_space=True, **keys)
    (ids,) = scripted(result, [row])
    assert (len(ids), ids[-1] == library("demo:bpe").eos_token_id) == (result.lengths.longest, append_eos)


@pytest.fixture(scope="module", params=["without BOS", "with BOS"])
def left(tmp_path_factory, request):
    folder, tokenizer = tmp_path_factory.mktemp("left"), copy.deepcopy(library("demo:bpe"))
    if request.param == "with BOS":
        tokenizer.add_special_tokens({"bos_token": "<s>"})
        opening = TemplateProcessing(single="<s> $A", special_tokens=[("<s>", tokenizer.bos_token_id)])
        tokenizer.backend_tokenizer.post_processor = opening
    tokenizer.save_pretrained(folder)
    config = json.loads((folder / "tokenizer_config.json").read_text())
    (folder / "tokenizer_config.json").write_text(
        json.dumps(config | {"truncation_side": "left", "tokenizer_class": "PreTrainedTokenizerFast"})
    )
    (folder / "config.json").write_text(json.dumps({"model_type": "gpt2", "architectures": ["GPT2LMHeadModel"]}))
    return folder


@pytest.mark.parametrize(
    "row",
    [
        {"prompt": "Name a fruit for me:", "completion": " a ripe plum"},
        {"messages": [say("user", "Hi"), BAD, say("user", "Do"), GOOD]},
        {"prompt": "Name it:", "chosen": " a plum, I think", "rejected": " no fig, I think"},
    ],
    ids=["completion", "chat", "preference"],
)
def test_a_cut_on_the_left_has_the_findings_of_the_row_that_is_opened(row, left):
    result = measured([row], left, chat_template=None if "prompt" in row else PLAIN_TEMPLATE)
    (_, data_row), seen = result.tally.sizes.most[0], set()
    for max_length in range(result.tally.specials + 1, result.lengths.longest + 1):
        report = report_of(case_of(result.tally, [data_row], max_length), result.tally.checkpoint)
        codes = {each.code for each in report.findings} & {"nothing-to-learn", "answer-truncated"}
        ids = [each.input_ids for each in report.batch.rows]
        codes |= {"chosen-equals-rejected"} if ids[:1] == ids[1:] else set()
        codes |= {"text-truncated"} if max_length < result.lengths.longest else set()
        assert found(result, max_length).keys() - found(result).keys() == codes, max_length
        if max_length % 9 == 0:
            assert scripted(result, [row], max_length) == ids
        seen |= codes
    assert seen >= {"answer-truncated", "text-truncated"}


def test_ids_are_cut_on_the_left_in_the_findings_the_script_and_the_opened_row(left):
    rows = [{"input_ids": [*range(40, 60), 7, 8, 9], "labels": [-100] * 20 + [7, 8, 9]}]
    result = measured(rows, left, chat_template=None)
    assert found(result, 5).keys() - found(result).keys() == {"text-truncated"}
    opened = case_of(result.tally, [result.tally.sizes.most[0][1]], 5)
    assert scripted(result, rows, 5) == opened.batch["input_ids"] == [[58, 59, 7, 8, 9]]
    assert "nothing-to-learn" in found(measured(rows, left, chat_template=None, truncation_side="right"), 5)
