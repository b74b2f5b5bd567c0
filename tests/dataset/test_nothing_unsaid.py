"""Text in an unusual place is measured or named, and rows of ids are checked however few they are."""

import csv
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from PIL import Image

import tokviz
from tests.support.quick import import_torch
from tests.support.running import run

DEMO = "demo:bpe"
SEES = "HuggingFaceTB/SmolVLM-256M-Instruct"
LONG = " ".join(["the sky is blue"] * 12)
CHAT = [{"role": "user", "content": "the sky"}, {"role": "assistant", "content": "is blue"}]
TEMPLATE = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"


def jsonl(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def found(report):
    return {each["code"]: each["message"] for each in report["findings"]}


def left_out(report):
    return [each["what"] for each in report["read"]["left_out"]]


def size(text):
    return len(run(DEMO, [text]).batch.rows[0])


@pytest.fixture
def measure(lengths, save):
    return lambda path, *flags: lengths(path, "--chat-template", save("t", TEMPLATE), *flags, checkpoint=DEMO)


PAIR = {"prompt": CHAT[:1], "chosen": CHAT[1:], "rejected": [{"role": "assistant", "content": "no"}]}
ODD_ROWS = {
    "“Prompt”": ({"prompt": "a", "completion": " b"}, {"Prompt": LONG}),
    "“text.1”": ({"text": "the sky"}, {"text.1": LONG}),
    "“meta”": ({"text": "the sky", "meta": {"n": 1}}, {"meta": [LONG]}),
    "“sums”": ({"text": "the sky"}, {"sums": "12 - 4 " * 30}),
    "“history”": (PAIR, {"history": [[LONG, LONG]]}),
    "the messages' key “context”": ({"messages": CHAT}, {"messages": [{**CHAT[0], "context": LONG}, CHAT[1]]}),
}


@pytest.mark.parametrize("name", ODD_ROWS)
def test_text_in_one_odd_row_is_named_wherever_that_row_stands(measure, save, name):
    row, odd = ODD_ROWS[name]
    usual, reports = [row] * 20, []
    assert left_out(measure(save("a.jsonl", jsonl(usual)))) == []
    for rows in ([*usual, row | odd], [odd | row | odd, *usual]):
        reports.append(measure(save("a.jsonl", jsonl(rows))))
        assert left_out(reports[-1]) == [name]
    assert reports[0]["lengths"] == reports[1]["lengths"]


def test_a_key_of_messages_that_a_csv_file_holds_as_text_is_named(measure, tmp_path):
    pd.DataFrame({"messages": [[{**CHAT[0], "images": ["a.png"]}, CHAT[1]]] * 3}).to_csv(tmp_path / "a.csv")
    assert left_out(measure(tmp_path / "a.csv")) == ["the messages' key “images”"]


@pytest.mark.parametrize("name", ["a.parquet", "a.parquet.gzip"])
def test_a_column_of_bytes_is_named(measure, tmp_path, name):
    pd.DataFrame({"body": [LONG.encode()] * 3, "title": "the sky"}).to_parquet(tmp_path / name, compression="gzip")
    assert left_out(measure(tmp_path / name)) == ["“body”"]


def test_a_script_without_spaces_has_words_and_sentences(measure, save):
    sentence = "天空是蓝色的大海也是" * 4
    assert measure(save("a.jsonl", jsonl([{"kind": "a b c", "正文": sentence}] * 3)))["max"] == size(sentence)
    for answer, is_said in ((sentence, True), ("是", False)):
        report = measure(save("a.jsonl", jsonl([{"question": "天空", "answer": answer}] * 3)))
        assert ("answers-not-read" in found(report)) == is_said


def test_a_file_that_two_globs_match_is_measured_once(measure, save, tmp_path):
    assert measure(save("a.jsonl", jsonl([{"text": "a"}] * 3)), tmp_path / "*.jsonl")["count"] == 3


@pytest.mark.parametrize(("beside", "may_be_rows"), [([LONG] * 2, True), (["very good", "bad"], False), (LONG, False)])
def test_a_list_of_sentences_beside_the_rows_may_be_rows(measure, save, beside, may_be_rows):
    report = measure(save("a.json", json.dumps({"train": [{"text": "the sky"}] * 5, "test": beside})))
    assert (len(left_out(report)), "data-left-out" in found(report)) == (1, may_be_rows)


def test_a_set_that_was_saved_over_a_dataset_dict_is_read_as_datasets_reads_it(measure, tmp_path):
    import_torch()
    datasets = pytest.importorskip("datasets")
    datasets.DatasetDict(train=datasets.Dataset.from_dict({"text": ["a"] * 9})).save_to_disk(tmp_path / "d")
    assert measure(tmp_path / "d")["count"] == 9
    datasets.Dataset.from_dict({"text": ["b"] * 4}).save_to_disk(tmp_path / "d")
    assert measure(tmp_path / "d")["count"] == len(datasets.load_from_disk(tmp_path / "d")) == 4


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_rows_that_stray_quotation_marks_join_are_named(measure, save, name):
    lines = ["text", *(f"the sky {n}" for n in range(300))]
    assert found(measure(save(name, "\n".join(lines)))) == {}
    lines[-5], lines[-1] = '"the sea', 'is 5"'
    assert found(measure(save(name, "\n".join(lines))))["rows-span-lines"].startswith(
        "1 row spans several lines, from line 297."
    )


def test_rows_of_several_lines_are_counted_over_all_files_in_any_order(measure, save):
    csv.writer(text := io.StringIO()).writerows([["text", "n"], ["a b", 1], ["c\nd", 2], ["e\r\nf", 3]])
    files = [save(name, text.getvalue()) for name in ("a.csv", "b.csv")]
    for order in (files, files[::-1]):
        assert (
            "4 rows span several lines, the first from line 3 of “a.csv”." in found(measure(*order))["rows-span-lines"]
        )


def test_a_value_that_is_a_usual_name_does_not_pass_for_the_header_unsaid(measure, save):
    rows = [f"{LONG} {n},{'review' if n == 6 else 'other'}" for n in range(20)]
    assert "header-guessed" in found(measure(save("a.csv", "\n".join(rows))))
    assert "header-guessed" not in found(measure(save("a.csv", "\n".join(["Our data,", "text,kind", *rows]))))


def test_a_text_that_a_workbook_holds_as_a_formula_is_measured_and_named(measure, tmp_path):
    text = f"== Sky == {LONG}"
    pd.DataFrame({"text": ["the sky"] * 5 + [text]}).to_excel(tmp_path / "a.xlsx", index=False, engine="openpyxl")
    report = measure(tmp_path / "a.xlsx")
    assert (report["count"], report["max"]) == (6, size(text))
    assert left_out(report) == ["the results of formulas in “a.xlsx”"]


def test_a_formula_gives_its_saved_result(measure, tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "n"], ["the sky", 1], [], ["=A2", 2], ["the sea", 3], ["=A9", 4]):
        book.active.append(row)
    book.save(written := io.BytesIO())
    # openpyxl saves no results, so they are put in as Excel writes them.
    with zipfile.ZipFile(written) as source, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as target:
        for name in source.namelist():
            xml = source.read(name).decode().replace("<v />", "<v/>").replace("<v></v>", "<v/>")
            for cell, result in (("A2", LONG), ("A9", "")):
                xml = xml.replace(f"><f>{cell}</f><v/>", f' t="str"><f>{cell}</f><v>{result}</v>')
            target.writestr(name, xml)
    report = measure(tmp_path / "a.xlsx")
    assert (report["count"], report["max"], left_out(report)) == (4, size(LONG), [])
    assert "empty-text" in found(report)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("New York\tB-LOC\nsleeps\tO\n", ["New York", "sleeps"]),
        ("1-2\tcannot\t_\t_\t_\n1\tcan\tcan\tAUX\t_\n2\tnot\tnot\tPART\t_\n", ["can", "not"]),
        ("1 CD I-NP O\n2 CD I-NP O\n", ["1", "2"]),
    ],
)
def test_the_words_of_a_conll_file_are_whole_and_are_not_their_numbers(measure, save, content, words):
    assert measure(save("a.conll", content))["max"] == len(run(DEMO, words=[words]).batch.rows[0])


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_a_few_tokenized_rows_have_the_faults_that_many_have(cli, save, name):
    reports = []
    for total in (3, 1026):
        rows = [{"input_ids": [50, 60], "labels": [-100, -100]}] * total
        path = save(name, jsonl(rows) if name == "a.jsonl" else json.dumps(rows))
        reports += [json.loads(cli("audit", DEMO, path, "--json")[1]), tokviz.audit(path, DEMO).to_dict()]
    assert [list(found(each)) for each in reports] == [["nothing-to-learn"]] * 4


def test_a_given_task_holds_for_tokenized_rows_and_one_object_is_told_which_to_set(cli, save):
    rows = save("a.jsonl", jsonl([{"input_ids": [50, 60], "labels": [50, 60]}] * 3))
    assert found(json.loads(cli("audit", DEMO, rows, "--json", "--task", "inspect")[1])) == {}
    batch = save("a.json", json.dumps({"input_ids": [[50, 60]] * 3, "labels": [[50, 60]] * 3}))
    assert list(found(json.loads(cli("audit", DEMO, batch, "--json")[1]))) == ["task-not-set"]


def test_a_cut_preference_is_said_to_be_dropped_by_a_reward_trainer(measure, save):
    for row, is_said in (({"chosen": f" {LONG}", "rejected": " no"}, True), ({"completion": f" {LONG}"}, False)):
        report = measure(save("a.jsonl", jsonl([{"prompt": "the sky", **row}])), "--max-length", 8)
        assert ("RewardTrainer" in found(report)["answer-truncated"]) == is_said


@pytest.mark.parametrize("column", ["path", "bytes"])
def test_pictures_under_another_name_get_a_warning_and_no_length(lengths, measure, tmp_path, column):
    Image.new("RGB", (40, 30)).save(file := tmp_path / "a.png")
    cell = "a.png" if column == "path" else {"bytes": file.read_bytes(), "path": None}
    pd.DataFrame([{"messages": CHAT, "photo": cell}] * 3).to_parquet(path := tmp_path / "a.parquet")
    report = lengths(path, checkpoint=SEES)
    assert (report["max_length"], list(found(report))) == (None, ["pictures-not-read"])
    blind = measure(path)
    assert (left_out(blind), "pictures-not-read" in found(blind)) == (["“photo”"], False)
    pd.DataFrame([{"messages": CHAT, "image": cell, "id": "a.png"}] * 3).to_parquet(path)
    assert found(lengths(path, checkpoint=SEES)) == {}


def test_pictures_under_another_name_get_a_warning_in_the_api():
    rows = [{"messages": CHAT, "photo": Image.new("RGB", (40, 30))}] * 3
    assert [each.code for each in tokviz.audit(rows, SEES).findings] == ["pictures-not-read"]


def test_a_file_in_a_message_is_named_as_uncounted():
    parts = [{"type": "file", "file": {"file_id": "a"}}, {"type": "text", "text": "the sky"}]
    result = tokviz.encode(SEES, chats=[[{"role": "user", "content": parts}]])
    assert "The file in message 1" in found(result.to_dict())["part-uncounted"]


def test_a_role_with_vowel_signs_keeps_its_whole_name():
    chat = [CHAT[0], {"role": "सहायिका", "content": "the sea"}, CHAT[1]]
    ids = run(DEMO, chats=[chat], chat_template=TEMPLATE).batch.rows[0].input_ids
    report = run(DEMO, batch={"input_ids": [ids], "labels": [ids]}, chat_template=TEMPLATE)
    assert [turn.role for turn in report.batch.rows[0].turns] == ["user", "सहायिका", "assistant"]


@pytest.mark.parametrize("level", ["article", "paragraph", "question"])
def test_text_at_any_level_of_squads_nesting_is_named(lengths, save, level):
    def article(**hints):
        asked = {"question": "what is blue?", "answers": [], **hints.get("question", {})}
        return {
            "paragraphs": [{"context": LONG, "qas": [asked], **hints.get("paragraph", {})}],
            **hints.get("article", {}),
        }

    path = save("a.json", json.dumps({"data": [article(), article(**{level: {"hint": LONG}})]}))
    report = lengths(path, checkpoint=DEMO)
    assert (report["count"], [each["what"] for each in report["read"]["left_out"]]) == (2, ["“hint”"])


@pytest.mark.parametrize("part", ["image", "input_audio", "video", "text"])
@pytest.mark.parametrize("shape", ["messages", "rejected"])
def test_a_part_that_a_template_for_text_drops_is_uncounted(lengths, save, tmp_path, part, shape):
    (template := tmp_path / "t.jinja").write_text(TEMPLATE)
    first = {"type": part, **({"text": "see"} if part == "text" else {})}
    odd = [{"role": "user", "content": [first, {"type": "text", "text": "the sky"}]}, CHAT[1]]
    rows = [{shape: chat, **({"chosen": CHAT} if shape == "rejected" else {})} for chat in (CHAT, CHAT, odd)]
    report = lengths(save("a.jsonl", jsonl(rows)), "--chat-template", template, checkpoint=DEMO)
    places = [each["examples"] for each in report["findings"] if each["code"] == "part-uncounted"]
    assert (places, report["max_length"] is None) == (([], False) if part == "text" else ([[2]], True))
