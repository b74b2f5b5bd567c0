import hashlib
import io
import json
import zipfile

import pytest
from transformers import AutoTokenizer

from tests.support.quick import import_torch
from tests.support.running import DISTILGPT2, EOS, GPT2, execute, folder_of, run, run_case
from tests.support.tiny_models import tiny_config, tiny_model
from tokviz.checkpoints import Policy
from tokviz.pad_fixes.advice import consequence, recommendation, short_code
from tokviz.pad_fixes.archive import tokenizer_zip
from tokviz.pad_fixes.previews import previews
from tokviz.snippets.fix_script import fix_script

TEXTS = ["Yes.", "Not now, sorry"]


def options(checkpoint=DISTILGPT2, texts=TEXTS, new_token=None, **keys):
    report = run(checkpoint, texts, **keys)
    return {each.kind: each for each in previews(report.case, report.batch.checkpoint, Policy(), new_token)}


@pytest.fixture
def with_reserved_pad(copy_of):
    """distilgpt2's tokenizer with a <|pad|> that is not registered, and a table with rows to spare."""
    folder = copy_of(DISTILGPT2)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens(["<|pad|>"], special_tokens=True)
    tokenizer.save_pretrained(folder)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps({**config, "vocab_size": 50304}))
    return folder


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ("inspect", "keeps its size"),
        ("generate", "pad on the left"),
        ("classify", "pad_token_id"),
        ("train", "by the mask"),
    ],
)
def test_the_task_decides_the_recommendation(task, words):
    assert words in recommendation(options(task=task)["eos-as-pad"])[1]


@pytest.mark.parametrize("task", ["inspect", "generate", "train"])
@pytest.mark.parametrize("keys", [{}, {"padding_side": "left"}, {"padding_side": "right"}, {"max_length": 9}])
def test_using_a_fix_gives_the_previewed_batch_and_a_clean_one(task, keys):
    case = run(DISTILGPT2, TEXTS, task=task, **keys).case
    for kind, preview in options(task=task, **keys).items():
        report = run_case(case.apply(preview.fix.set, preview.fix.unset))
        assert report.batch.rows == preview.batch.rows
        assert report.batch.plan.truncation == ("longest_first" if "max_length" in keys else None)
        assert [each.code for each in report.findings] == (["id-out-of-range"] if kind == "add-pad" else [])


def test_eos_as_pad_shows_training_labels_before_and_after():
    preview = options(texts=[text + EOS for text in TEXTS], task="train")["eos-as-pad"]
    assert preview.spoiled.rows[0].labels == [5297, 13, -100, -100, -100]
    assert preview.batch.rows[0].labels == [5297, 13, 50256, -100, -100]
    assert "DataCollatorForSeq2Seq" in short_code(preview)


def test_a_reserved_pad_comes_first_and_spare_rows_need_no_resize(with_reserved_pad):
    found = options(with_reserved_pad)
    assert list(found) == ["register-pad", "eos-as-pad", "add-pad"]
    assert consequence(found["add-pad"]).headline == "The model need not grow."
    assert "resize" not in short_code(found["add-pad"])
    assert consequence(options()["add-pad"]).headline == "The model must grow by one row."


def test_a_new_pad_that_is_an_ordinary_token_is_warned_of():
    assert consequence(options(new_token="!")["add-pad"]).headline == "! is already in the vocabulary."


def digest(folder):
    return {file.name: hashlib.sha1(file.read_bytes()).digest() for file in folder.glob("*.json")}


@pytest.mark.parametrize("task", ["generate", "classify", "train"])
@pytest.mark.parametrize("kind", ["eos-as-pad", "add-pad"])
def test_the_exported_script_saves_a_model_that_reloads_and_runs(kind, task, tmp_path, monkeypatch):
    import_torch()
    from transformers import AutoModel

    monkeypatch.chdir(tmp_path)
    before = digest(folder_of(DISTILGPT2))
    preview = options(task=task, max_new_tokens=2)[kind]
    result = execute(fix_script(preview.batch))
    assert result["ids"].tolist() == [row.input_ids for row in preview.batch.rows]
    if task == "train":
        assert result["batch"]["labels"].tolist()[0] == [5297, 13, 50256, -100, -100]
    (saved,) = tmp_path.iterdir()
    tokenizer, model = AutoTokenizer.from_pretrained(saved), AutoModel.from_pretrained(saved)
    assert model.config.pad_token_id == tokenizer.pad_token_id == {"eos-as-pad": 50256, "add-pad": 50257}[kind]
    assert model(**tokenizer(TEXTS, padding=True, return_tensors="pt"))[0].shape == (2, 4, 768)
    assert digest(folder_of(DISTILGPT2)) == before
    (saved / "model.safetensors").unlink()


@pytest.mark.parametrize("kind", ["register-pad", "add-pad"])
def test_the_script_never_shrinks_a_table_with_spare_rows(kind, with_reserved_pad, tmp_path, monkeypatch):
    import_torch()
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(DISTILGPT2)
    model.resize_token_embeddings(50304, mean_resizing=False)
    model.save_pretrained(with_reserved_pad)
    monkeypatch.chdir(tmp_path)
    result = execute(fix_script(options(with_reserved_pad, task="train")[kind].batch))
    assert result["model"].get_input_embeddings().num_embeddings == 50304
    assert result["batch"]["labels"].tolist()[0][:4] == [5297, 13, 50256, -100]
    for weights in tmp_path.glob("*/model.safetensors"):
        weights.unlink()


@pytest.mark.parametrize("task", ["inspect", "generate", "classify", "train"])
def test_the_script_runs_on_a_demo_with_windows(task, tmp_path, monkeypatch):
    import_torch()
    monkeypatch.chdir(tmp_path)
    keys = {"max_length": 4, "return_overflowing_tokens": True, "pad_to_multiple_of": 2, "truncation_side": "left"}
    for preview in options("demo:bpe", task=task, **keys).values():
        assert execute(fix_script(preview.batch))["ids"].tolist() == [row.input_ids for row in preview.batch.rows]


@pytest.mark.parametrize(("kind", "pad"), [("eos-as-pad", 50256), ("add-pad", 50257)])
def test_the_zip_holds_the_fix_and_none_of_the_cases_settings(kind, pad, tmp_path):
    keys = {"padding": "max_length", "max_length": 3, "truncation": True, "split_special_tokens": True}
    preview = options(GPT2, padding_side="left", truncation_side="left", **keys)[kind]
    zipfile.ZipFile(io.BytesIO(tokenizer_zip(preview.batch.checkpoint))).extractall(tmp_path)
    file = json.loads((tmp_path / "tokenizer.json").read_text(encoding="utf-8"))
    assert (file["padding"], file["truncation"]) == (None, None)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    assert tokenizer([EOS, "a b c d"], padding=True)["input_ids"] == [[50256, pad, pad, pad], [64, 275, 269, 288]]
    assert tokenizer.truncation_side == "right"
    assert str(folder_of(GPT2)) not in (tmp_path / "tokenizer_config.json").read_text()


@pytest.mark.parametrize("task", ["generate", "classify", "train"])
@pytest.mark.parametrize(
    "keys",
    [
        {"padding": "max_length", "max_length": 12},
        {"max_length": 3, "truncation": True},
        {"texts": ["Is it?", "No?"], "completions": [" Yes", " No, sorry"], "label_rule": "answer"},
        {"texts": None, "words": [["a"], ["the", "sky"]], "tags": [[1], [0, 1]], "add_prefix_space": True},
    ],
    ids=["max_length", "cut", "answers", "tags"],
)
def test_each_cards_script_makes_the_batch_that_the_card_shows(task, keys, tmp_path, monkeypatch):
    import_torch()
    monkeypatch.chdir(tmp_path)
    for preview in options("demo:bpe", task=task, **keys).values():
        result, rows = execute(fix_script(preview.batch)), preview.batch.rows
        assert result["ids"].tolist() == [row.input_ids for row in rows]
        if rows[0].labels:
            assert result["batch"]["labels"].tolist() == [row.labels for row in rows]


@pytest.mark.parametrize("kind", ["eos-as-pad", "add-pad"])
def test_the_short_code_for_training_makes_the_labels_that_the_card_shows(kind):
    import_torch()
    import transformers

    preview = options("demo:bpe", task="train")[kind]
    names = {name: getattr(transformers, name) for name in dir(transformers) if name.startswith("DataCollatorFor")}
    names |= {"tokenizer": AutoTokenizer.from_pretrained(folder_of("demo:bpe")), "text": TEXTS[1]}
    names["model"] = tiny_model(tiny_config("gpt2"))
    exec(short_code(preview), names)
    assert names["collator"]([names["example"]])["labels"].tolist() == [preview.batch.rows[1].labels]


def test_the_short_code_resizes_a_model_that_has_no_row_for_the_new_pad():
    found = options("demo:bpe")
    assert ["resize_token_embeddings" in short_code(found[kind]) for kind in ("add-pad", "eos-as-pad")] == [True, False]
