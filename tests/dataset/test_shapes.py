"""Each common shape, with no flags, against what the library makes of the same rows."""

import json

import datasets
import pandas as pd
import pytest

from tests.support.data_files import jsonl
from tests.support.quick import import_torch
from tests.support.running import BERT, SMOL, execute, library, since_v5

TEMPLATE = (
    "{{ tools | tojson if tools else '' }}{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}"
    "{% for call in m.tool_calls %}{{ call.function | tojson }}{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SCHEMA = {"name": "look_up", "parameters": {"type": "object"}}
TOOLS = [{"type": "function", "function": SCHEMA}]
CALL = {"name": "look_up", "arguments": {"word": "plum"}}
SIZES = (1, 7, 3)


def say(role, content, **more):
    return {"role": role, "content": content, **more}


def chat(*messages, tools=None):
    text = library(SMOL).apply_chat_template(list(messages), tools=tools, chat_template=TEMPLATE, tokenize=False)
    return text_length(text)


def text_length(text):
    return len(library(SMOL)(text)["input_ids"])


def shapes(n):
    """For each shape, a row and its length."""
    q, a = "Name a fruit" + " now" * n, "A plum" + " again" * n
    user, answer, short = say("user", q), say("assistant", a), say("assistant", "No.")
    called = [
        user,
        say("assistant", "", tool_calls=[{"type": "function", "function": CALL}]),
        say("tool", "ok"),
        answer,
    ]
    sharegpt = [("human", q), ("function_call", json.dumps(CALL)), ("observation", "ok"), ("gpt", a)]
    in_parts = [each | {"content": [{"type": "text", "text": each["content"]}]} for each in (user, answer)]
    eos = library(SMOL).eos_token
    return {
        "alpaca": (
            {"instruction": q, "input": "Be kind." if n > 1 else "", "output": a},
            chat(say("user", f"{q}\nBe kind." if n > 1 else q), answer),
        ),
        "sharegpt": (
            {
                "conversations": [{"from": f, "value": v} for f, v in sharegpt],
                "system": "Hi",
                "tools": json.dumps([SCHEMA]),
            },
            chat(say("system", "Hi"), *called, tools=TOOLS),
        ),
        "messages": ({"messages": called, "tools": TOOLS}, chat(*called, tools=TOOLS)),
        "messages in parts": ({"messages": in_parts}, chat(user, answer)),
        "prompt-completion as texts": ({"prompt": q, "completion": " " + a}, text_length(f"{q} {a}{eos}")),
        "prompt-completion as chats": ({"prompt": [user], "completion": [answer]}, chat(user, answer)),
        "preference as texts": ({"prompt": q, "chosen": " No.", "rejected": " " + a}, text_length(f"{q} {a}{eos}")),
        "preference as chats": ({"prompt": [user], "chosen": [answer], "rejected": [short]}, chat(user, answer)),
        "preference as whole chats": (
            {"prompt": q, "chosen": [user, short], "rejected": [user, answer]},
            chat(user, answer),
        ),
        "ids": ({"input_ids": [50] * n + [2], "labels": [-100] * n + [2]}, n + 1),
        "ids of pairs": ({"prompt_ids": [50] * n, "chosen_ids": [60, 2], "rejected_ids": [70, 71, 2]}, n + 3),
    }


@pytest.fixture
def measure(lengths, save):
    return lambda path, *flags: lengths(path, "--chat-template", save("t.jinja", TEMPLATE), *flags, checkpoint=SMOL)


def all_lengths(report):
    return [int(length) for length, rows in report["lengths"].items() for _ in range(rows)]


def tokenized(report, data):
    script = execute(report["python"])
    rows = data.map(script["tokenize"], batched=True, remove_columns=data.column_names)
    assert script["collator"](list(rows))["input_ids"].shape[0] == len(rows)
    return list(map(len, rows["input_ids"]))


@since_v5
@pytest.mark.parametrize("name", shapes(1))
def test_a_shape_is_recognised_in_each_format_and_its_python_gives_those_lengths(name, measure, save, tmp_path):
    import_torch()
    rows, expected = zip(*(shapes(n)[name] for n in SIZES), strict=True)
    in_cells = pd.DataFrame(
        [{key: json.dumps(v) if isinstance(v, list) else v for key, v in row.items()} for row in rows]
    )
    as_json = {
        key: datasets.List(datasets.Json())
        for key, v in rows[0].items()
        if isinstance(v, list) and isinstance(v[0], dict)
    }
    features = datasets.Features({**datasets.Dataset.from_list(list(rows)).features, **as_json})
    data = datasets.Dataset.from_list(list(rows), features)
    data.save_to_disk(tmp_path / "saved")
    data.to_parquet(tmp_path / "a.parquet")
    files = {
        save("a.jsonl", jsonl(rows)): data,
        save("a.csv", in_cells.to_csv(index=False)): datasets.Dataset.from_pandas(in_cells),
        tmp_path / "saved": data,
        tmp_path / "a.parquet": data,
    }
    for path, loaded in files.items():
        report = measure(path, "--max-length", 500)
        assert (report["read"]["shape"], all_lengths(report)) == (name.split()[0], sorted(expected))
        assert [each["message"] for each in report["findings"] if each["severity"] != "note"] == []
        made = tokenized(report, loaded)
        sides = len(made) // len(rows)
        assert [max(made[at : at + sides]) for at in range(0, len(made), sides)] == list(expected)


def test_squads_nesting_gives_a_row_for_each_question(lengths, save):
    import_torch()
    context, asked = "The plum is purple and sweet.", ["What is purple?", "Is it sweet, or is it sour?"]
    qas = [{"id": q, "question": q, "answers": [{"text": "plum", "answer_start": 4}]} for q in asked]
    articles = [{"title": "Plums", "paragraphs": [{"context": context, "qas": qas}]}]
    expected = list(map(len, library(BERT)(asked, [context] * 2)["input_ids"]))
    for path in (save("a.json", json.dumps({"version": "1", "data": articles})), save("a.jsonl", jsonl(articles))):
        report = lengths(path, checkpoint=BERT)
        assert (report["read"]["shape"], all_lengths(report)) == ("squad", expected)
        assert tokenized(report, datasets.Dataset.from_list(articles)) == expected
    assert lengths(path, "--column", "title", checkpoint=BERT)["count"] == 1


def test_words_with_tags_from_jsonl_and_from_conll(lengths, save):
    import_torch()
    sentences = [["Ada", "unbelievably", "ran", "#"], ["Go"]]
    rows = [{"tokens": words, "ner_tags": ["O"] * len(words)} for words in sentences]
    conll = "-DOCSTART- -X- O\n\n" + "\n\n".join("\n".join(f"{word} NN O" for word in words) for words in sentences)
    expected = list(map(len, library(BERT)(sentences, is_split_into_words=True)["input_ids"]))
    for path in (save("a.jsonl", jsonl(rows)), save("a.conll", conll)):
        report = lengths(path, checkpoint=BERT)
        assert (report["read"]["shape"], all_lengths(report)) == ("words", sorted(expected))
        assert tokenized(report, datasets.Dataset.from_list(rows)) == expected


def test_the_python_reads_a_nested_column(lengths, save):
    import_torch()
    rows = [{"translation": {"de": "Danke sehr", "en": "Thanks"}}]
    report = lengths(save("a.jsonl", jsonl(rows)), "--column", "translation.de", checkpoint=BERT)
    assert tokenized(report, datasets.Dataset.from_list(rows)) == all_lengths(report)


def test_a_named_column_or_shape_overrides_the_choice(measure, save, cli):
    path = save("a.jsonl", jsonl([shapes(7)["alpaca"][0]]))
    alone = [text_length("Name a fruit" + " now" * 7)]
    assert (
        all_lengths(measure(path, "--column", "instruction")) == all_lengths(measure(path, "--shape", "plain")) == alone
    )
    assert "needs prompt and completion" in cli("lengths", SMOL, path, "--shape", "prompt-completion")[2]
    assert "name a column" in cli("lengths", "demo:bpe", path)[2]


def test_lists_that_numpy_printed_into_a_csv_are_read_item_by_item(lengths, tmp_path):
    import_torch()
    for column, values in (("tokens", ["a", "b's", "3"]), ("input_ids", [5, 60, 7])):
        datasets.Dataset.from_dict({column: [values]}).to_csv(tmp_path / "a.csv")
        expected = len(library(BERT)(values, is_split_into_words=True)["input_ids"]) if column == "tokens" else 3
        assert all_lengths(lengths(tmp_path / "a.csv", checkpoint=BERT)) == [expected]
