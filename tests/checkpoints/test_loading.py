import json
import os

import pytest

from tests.support.running import BERT, GPT2, ROBERTA, SMOL, T5, codes, folder_of, ids, run
from tokviz import TokvizError
from tokviz.checkpoints import Policy, Reference, load
from tokviz.checkpoints.facts.model import describe_model
from tokviz.checkpoints.loading.hub import parse
from tokviz.checkpoints.loading.uploads import store_upload
from tokviz.views.captions import checkpoint_lines


def edit(file, **changes):
    file.write_text(json.dumps({**json.loads(file.read_text()), **changes}))


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        (BERT, ("WordPiece · 30,522 tokens · limit 512", "PAD [PAD] (0) · no EOS · lowercases")),
        (GPT2, ("Byte-level BPE · 50,257 tokens · limit 1,024", "no PAD · EOS <|endoftext|> (50256)")),
        (T5, ("Unigram · 32,100 tokens · limit 512", "PAD <pad> (0) · EOS </s> (1)")),
        (ROBERTA, ("Byte-level BPE · 50,265 tokens · limit 512", "PAD <pad> (1) · EOS </s> (2)")),
        ("demo:bpe", ("Byte-level BPE · 800 tokens · limit 128", "no PAD · EOS <|endoftext|> (0)")),
    ],
)
def test_a_tokenizer_states_its_algorithm_size_and_special_tokens(name, lines):
    assert checkpoint_lines(load(Reference(name))) == lines


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("gpt2", ("gpt2", None)),
        ("org/name@v2", ("org/name", "v2")),
        ("https://huggingface.co/org/name/", ("org/name", None)),
        ("HuggingFace.co/org/name?library=transformers", ("org/name", None)),
        ("https://hf.co/gpt2/tree/main", ("gpt2", "main")),
        ("https://huggingface.co/org/name/blob/abc123/tokenizer.json", ("org/name", "abc123")),
        ("https://huggingface.co/org/name/tree/refs%2Fpr%2F4", ("org/name", "refs/pr/4")),
        ("https://example.com/org/name", None),
        ("../name", None),
    ],
)
def test_a_hub_name_or_url_gives_its_repository_and_revision(typed, expected):
    assert parse(typed) == expected


def test_a_pasted_url_loads_and_its_revision_reaches_the_script():
    report = run(f" https://huggingface.co/{GPT2}/tree/main ", ["Hello"])
    assert ids(report) == [[15496]]
    assert f'"{GPT2}"' in report.python
    assert 'revision="main"' in report.python


@pytest.mark.parametrize(
    ("model_type", "architecture", "kind", "absolute"),
    [
        ("gpt2", "GPT2ForSequenceClassification", "decoder", True),
        ("llama", "LlamaModel", "decoder", False),
        ("gptj", "GPTJForCausalLM", "decoder", False),
        ("bloom", "BloomForCausalLM", "decoder", False),
        ("gemma3", "Gemma3ForConditionalGeneration", "decoder", False),
        ("bert", "BertModel", "encoder", True),
        ("mpnet", "MPNetModel", "encoder", True),
        ("modernbert", "ModernBertModel", "encoder", False),
        ("t5", "T5ForConditionalGeneration", "encoder-decoder", False),
        ("bart", "BartModel", "encoder-decoder", True),
    ],
)
def test_the_kind_of_model_comes_from_its_config(model_type, architecture, kind, absolute):
    facts = describe_model({"model_type": model_type, "architectures": [architecture]}, {}, "name")
    assert (facts.kind, facts.absolute_positions) == (kind, absolute)


def test_a_folder_is_read_again_when_its_files_change(copy_of):
    folder = copy_of("demo:bpe")
    assert load(Reference(str(folder))) is load(Reference(str(folder)))
    edit(folder / "tokenizer_config.json", pad_token="<|endoftext|>")
    assert load(Reference(str(folder))).facts.pad.id == 0


def test_a_fix_leaves_the_shared_tokenizer_alone():
    run(GPT2, ["a"], pad_fix="add-pad", added_tokens=["zzz"])
    with load(Reference(GPT2)).borrow() as tokenizer:
        assert (tokenizer.pad_token, len(tokenizer)) == (None, 50257)


@pytest.mark.parametrize(
    ("checkpoint", "keys", "words"),
    [
        (BERT, {"pad_fix": "eos-as-pad"}, "no EOS"),
        (BERT, {"append_eos": True}, "no EOS"),
        (GPT2, {"pad_fix": "register-pad"}, "not in the vocabulary"),
        ("demo:other", {}, "the demos are"),
        ("upload:files", {}, "upload its files again"),
        ("/no/such/folder", {}, "neither a folder nor a Hub name"),
        ("a\0b", {}, "neither a folder nor a Hub name"),
    ],
)
def test_what_cannot_load_gets_a_sentence(checkpoint, keys, words):
    with pytest.raises(TokvizError, match=words):
        run(checkpoint, ["a"], **keys)


def test_an_empty_folder_holds_no_tokenizer(tmp_path):
    with pytest.raises(TokvizError, match="holds no tokenizer"):
        run(tmp_path, ["a"])


@pytest.mark.parametrize("checkpoint", [BERT, GPT2, T5, SMOL])
def test_a_config_without_a_vocabulary_is_a_finding_not_a_junk_tokenizer(copy_of, checkpoint):
    report = run(copy_of(checkpoint, "config.json"), ["a"])
    assert (codes(report), report.to_dict()["rows"]) == (["no-vocabulary"], [])


@pytest.mark.parametrize("file", ["tokenizer.json", "tokenizer_config.json", "config.json"])
def test_a_damaged_file_is_named(copy_of, file):
    folder = copy_of("demo:bpe")
    os.truncate(folder / file, 40)
    with pytest.raises(TokvizError, match=f"^{file} in .* is damaged"):
        run(folder, ["a"])


def test_a_config_with_a_value_of_the_wrong_kind_gets_a_sentence(copy_of):
    folder = copy_of("demo:bpe")
    edit(folder / "config.json", architectures=5)
    with pytest.raises(TokvizError, match=r"wrong kind|cannot load"):
        run(folder, ["a"])


def test_code_that_a_checkpoint_brings_is_refused_and_never_run(copy_of):
    folder = copy_of("demo:bpe")
    (folder / "custom.py").write_text(f"open({str(folder / 'ran')!r}, 'w')\nclass Custom: pass")
    edit(
        folder / "tokenizer_config.json", tokenizer_class="Custom", auto_map={"AutoTokenizer": ["custom.Custom", None]}
    )
    with pytest.raises(TokvizError, match="needs its own Python code"):
        run(folder, ["a"])
    assert not (folder / "ran").exists()


def test_custom_code_for_the_model_alone_does_not_stop_the_tokenizer(copy_of):
    folder = copy_of("demo:bpe")
    (folder / "custom.py").write_text(f"open({str(folder / 'ran')!r}, 'w')\nclass Config: pass")
    edit(folder / "config.json", model_type="custom", auto_map={"AutoConfig": "custom.Config"})
    assert ids(run(folder, ["The sky"])) == ids(run("demo:bpe", ["The sky"]))
    assert not (folder / "ran").exists()


def test_the_findings_use_the_named_model_or_an_adapters_base(copy_of):
    folder = copy_of(BERT, "tokenizer.json", "tokenizer_config.json")
    assert load(Reference(str(folder), model=ROBERTA)).model.rows == 50265
    (folder / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": BERT}))
    assert load(Reference(str(folder))).model.rows == 30522


def test_a_policy_without_folders_cannot_tell_that_one_exists(tmp_path):
    for path in (tmp_path, tmp_path / "missing"):
        with pytest.raises(TokvizError, match="opens no folders"):
            load(Reference(str(path)), Policy(is_guest=True))


@pytest.mark.parametrize(
    "name", ["tokenizer.json", "Tokenizer (1).JSON", "model/tokenizer - Copy.json", "../tokenizer.json"]
)
def test_one_uploaded_file_is_enough_under_the_names_that_it_gets(name):
    upload = store_upload([(name, (folder_of(GPT2) / "tokenizer.json").read_bytes()), ("code.py", b"")])
    assert os.listdir(upload.name) == ["tokenizer.json"]  # noqa: PTH208
    assert ids(run(upload.name, ["Hello"])) == [[15496]]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ([("notes.txt", b"")], "No tokenizer file"),
        ([("vocab.txt", b""), ("vocab (1).txt", b"")], "twice"),
        ([("tokenizer.json", bytes(200 * 2**20 + 1))], "limit of 200 MB"),
    ],
    ids=["other", "twice", "large"],
)
def test_a_bad_upload_gets_a_sentence(files, words):
    with pytest.raises(TokvizError, match=words):
        store_upload(files)
