"""The rules of a batch, on every row of a file."""

import json

import numpy as np
import pytest

import tokviz
from tests.support.data_files import jsonl
from tests.support.running import SMOL, codes, run
from tests.support.trl_templates import ONE, message
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE

LONG = [ONE[0], message("assistant", "A plum is one. " * 20)]


@pytest.fixture
def audit(cli, save):
    def call(rows, *flags, template=PLAIN_TEMPLATE):
        path, template = save("a.jsonl", jsonl(rows)), save("t.jinja", template)
        status, out, _ = cli("audit", "demo:bpe", path, "--json", "--chat-template", template, *flags)
        report = json.loads(out)
        return status, {each["code"]: (each["count"], each["examples"]) for each in report["findings"]}, report

    return call


def test_a_clean_set_says_what_it_read_and_what_share_is_learned(audit):
    status, found, report = audit([{"messages": ONE}] * 3, "--fail-on", "warning")
    (row,) = run("demo:bpe", chats=[ONE], chat_template=PLAIN_TEMPLATE, task="train", label_rule="answer").batch.rows
    assert (status, found, report["count"]) == (0, {}, 3)
    assert (report["learned"]["tokens"], report["learned"]["of"]) == (
        3 * (len(row) - row.labels.count(-100)),
        3 * len(row),
    )


def test_each_fault_is_counted_with_the_indices_of_its_rows(audit):
    rows = [{"messages": ONE}] * 600
    rows[3] = rows[400] = {"messages": [message("human", "Hi"), ONE[1]]}
    rows[299] = {"messages": [ONE[0], message("assistant", "Say [MASK].")]}
    rows[300] = {"messages": [ONE[0], message("assistant", "refuse")]}
    rows[301] = {"messages": "none"}
    rows[399] = {"messages": ONE[:1]}
    refusing = "{% if messages[-1].content == 'refuse' %}{{ raise_exception('No.') }}{% endif %}" + PLAIN_TEMPLATE
    status, found, report = audit(rows, template=refusing)
    assert (status, report["skipped"]) == (1, 2)
    assert found == {
        "nothing-to-learn": (1, [399]),
        "unknown-role": (2, [3, 400]),
        "foreign-marker": (1, [299]),
        "template-refuses": (1, [300]),
        "row-unreadable": (1, [301]),
    }
    assert "1 of 600 rows: Row 400 has nothing to learn" in report["findings"][0]["message"]


def test_every_unknown_role_of_a_set_is_named_and_renamed(audit):
    rows = [{"messages": ONE}] * 600
    for at, role in ((3, "human"), (4, "User"), (500, "usr")):
        rows[at] = {"messages": [message(role, "Hi"), ONE[1]]}
    status, found, report = audit(rows)
    assert (status, found) == (0, {"unknown-role": (3, [3, 4, 500])})
    (finding,) = report["findings"]
    assert "“human”, “User” and “usr”" in finding["message"]
    assert '{"human": "user", "User": "user"}' in finding["fixes"][0]["advice"]
    assert "Choose one for “usr”" in finding["fixes"][0]["advice"]


def test_a_set_whose_roles_leave_nothing_to_learn_fails(cli, save):
    path = save("a.jsonl", jsonl([{"messages": [message("human", "Hi"), message("gpt", "Hello.")]}] * 5))
    status, out, _ = cli("audit", SMOL, path, "--json")
    found = {each["code"]: each for each in json.loads(out)["findings"]}
    assert (status, list(found)) == (1, ["nothing-to-learn", "unknown-role"])
    assert "No token of row 1 is learned" in found["unknown-role"]["message"]


def test_a_fault_with_two_causes_has_the_fix_for_each(audit):
    rows = [{"messages": ONE[:1]}, {"messages": [message("user", LONG[1]["content"]), ONE[1]]}]
    finding = audit(rows, "--max-length", 40)[2]["findings"][0]
    assert (finding["code"], finding["count"]) == ("nothing-to-learn", 2)
    assert {"Give it an answer", "Make room"} <= {fix["label"] for fix in finding["fixes"]}


def test_a_fix_names_another_command_only_where_this_one_lacks_the_flag(cli, save):
    path, template = save("a.jsonl", jsonl([{"messages": ONE}, {"messages": ONE[:1]}])), save("t.jinja", PLAIN_TEMPLATE)
    given = "demo:bpe", path, "--chat-template", template
    assert "(--label-rule mask)" in cli("audit", *given)[1]
    assert "nothing-to-learn" not in cli("audit", *given, "--label-rule", "mask")[1]
    assert "(--label-rule mask)" in cli("lengths", *given)[1]
    assert "(with tokviz encode: --truncation" in cli("audit", "demo:bpe", save("long.txt", "the sky " * 200))[1]


def test_an_empty_answer_shows_in_bare_ids_too(audit):
    chats = [[ONE[0], message("assistant", said)] for said in ("A", "", "A plum.", " ")]
    batch = run("demo:bpe", chats=chats, chat_template=PLAIN_TEMPLATE, task="train", label_rule="answer").batch
    rows = [{"input_ids": row.input_ids, "labels": row.labels} for row in batch.rows]
    assert audit([*rows, *rows[:1] * 1100])[1] == {"empty-text": (2, [1, 3])}


def test_a_line_that_breaks_off_is_named_in_a_whole_sentence(cli, save):
    path = save("a.jsonl", '{"text": "The sky"}\n{"text": "is bl\n{"text": "blue"}\n')
    (finding,) = json.loads(cli("audit", "demo:bpe", path, "--json")[1])["findings"]
    assert "Row 2 is not valid JSON (Unterminated string)." in finding["message"]


def test_answers_are_cut_exactly_where_the_library_would_cut_them(audit):
    keys = {"chat_template": PLAIN_TEMPLATE, "task": "train", "label_rule": "answer"}
    whole = len(run("demo:bpe", chats=[ONE], **keys).batch.rows[0])
    for length in range(whole - 16, whole + 1):
        expected = set(codes(run("demo:bpe", chats=[ONE], max_length=length, **keys))) - {"text-truncated"}
        assert audit([{"messages": ONE}], "--max-length", length)[1].keys() == expected


def test_a_cut_answer_is_a_warning_in_bare_ids_with_no_task(audit):
    (row,) = run("demo:bpe", chats=[ONE], chat_template=PLAIN_TEMPLATE, task="train", label_rule="answer").batch.rows
    rows = [{"input_ids": row.input_ids, "labels": row.labels}] * 1500
    rows[1321] = {key: values[:-4] for key, values in rows[0].items()}
    assert audit(rows, "--fail-on", "warning")[:2] == (1, {"answer-truncated": (1, [1321])})
    rows[7] = {key: [*values[:2], *values] for key, values in rows[0].items()}
    assert audit(rows, "--max-length", len(row))[1]["answer-truncated"] == (2, [7, 1321])


def test_a_few_examples_in_a_file_are_still_one_batch(cli, save):
    path = save("a.jsonl", jsonl([{"input_ids": [50, 60], "labels": [50, 60]}] * 3))
    report = json.loads(cli("audit", "demo:bpe", path, "--json")[1])
    assert (len(report["rows"]), [each["code"] for each in report["findings"]]) == (3, ["eos-not-learned"])


def test_preferences_are_equal_as_given_or_after_the_cut(audit):
    def pair(chosen, rejected):
        return {"prompt": ONE[:1], "chosen": chosen[1:], "rejected": rejected[1:]}

    rows = [pair(ONE, [ONE[0], message("assistant", "No.")]), pair(ONE, ONE)]
    assert audit(rows)[1] == {"chosen-equals-rejected": (1, [1])}
    shared = len(run("demo:bpe", chats=[ONE], chat_template=PLAIN_TEMPLATE).batch.rows[0]) - 2
    assert audit([rows[0], pair(ONE, LONG)], "--max-length", shared)[1]["chosen-equals-rejected"] == (1, [1])
    assert "chosen-equals-rejected" not in audit([pair(ONE, LONG)], "--max-length", shared + 1)[1]


def test_texts_with_labels_are_a_set_and_not_a_decoders_targets(audit):
    assert audit([{"text": "The sky", "label": 1}, {"text": " ", "label": 0}])[1] == {"empty-text": (1, [1])}


def test_chats_that_are_only_prompts_are_not_faulted_for_having_no_answer(audit):
    assert audit([{"prompt": ONE[:1]}] * 2)[1] == {}


def audited(cli, tmp_path, rows, *flags):
    (file := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    found = json.loads(cli("audit", "demo:bpe", file, "--json", *flags)[1])
    return {each["code"]: each for each in found["findings"]}, found["summary"]


def test_every_text_to_train_on_that_gets_an_unasked_eos_is_counted(cli, tmp_path):
    rows = [{"text": "the sky<|endoftext|>" if number < 4 else "the sky"} for number in range(10)]
    training = ("--task", "train", "--pad-fix", "add-pad")
    found = audited(cli, tmp_path, rows, *training)[0]
    assert (found["trainers-differ"]["count"], "eos-not-learned" in found) == (6, False)
    assert "trainers-differ" not in audited(cli, tmp_path, rows, *training, "--append-eos")[0]


def test_answers_that_are_not_read_are_named_unless_the_column_was(cli, tmp_path):
    rows = [{"question": "What is blue today?", "answer": "The sky."}] * 3
    found, summary = audited(cli, tmp_path, rows)
    assert (list(found), "“question”" in summary) == (["answers-not-read"], True)
    assert audited(cli, tmp_path, rows, "--column", "question")[0] == {}
    assert audited(cli, tmp_path, [{"text": "the sky", "target": "blue"}] * 3)[0] == {}


@pytest.mark.parametrize(("empty", "severity"), [(2, "note"), (9, "warning")])
def test_empty_answers_are_a_warning_when_they_are_most(cli, tmp_path, empty, severity):
    rows = [{"prompt": "Say:", "completion": " yes" if number >= empty else ""} for number in range(10)]
    assert audited(cli, tmp_path, rows)[0]["empty-text"]["severity"] == severity


def test_unreadable_rows_are_named_once_for_each_cause(audit):
    rows = [{"messages": ONE}, {"messages": "none"}, {"messages": "none"}, {"messages": None}]
    (found,) = audit(rows)[2]["findings"]
    assert [f"Row {number} " in found["message"] for number in (2, 3, 4)] == [True, False, True]


def test_the_learned_share_says_answers_alone_only_where_that_holds(cli, save):
    flags = save("a.jsonl", jsonl([{"messages": ONE}])), "--chat-template", save("t.jinja", PLAIN_TEMPLATE)
    assert "alone" in cli("audit", "demo:bpe", *flags)[1]
    assert "alone" not in cli("audit", "demo:bpe", *flags, "--label-rule", "mask")[1]


def test_bare_prompts_need_no_answer_unless_they_are_cut(audit):
    (row,) = run("demo:bpe", chats=[ONE[:1]], chat_template=PLAIN_TEMPLATE, add_generation_prompt=True).batch.rows
    rows = [{"input_ids": row.input_ids}] * 1500
    rows[9] = {"input_ids": row.input_ids[: row.turns[0].content.stop - 1]}
    assert audit(rows)[1]["answer-missing"] == (1, [9])


def test_numpys_strings_are_texts():
    rows = [{"messages": [message(each["role"], np.str_(each["content"])) for each in ONE]}] * 2
    assert tokviz.audit(rows, "demo:bpe", chat_template=PLAIN_TEMPLATE).to_dict()["count"] == 2
