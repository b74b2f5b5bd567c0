"""Checkpoints whose files are broken, old or unusual."""

import io
import json
import shutil
from importlib.util import find_spec

import pytest

import tokviz
from tests.support.driving import ROOT
from tests.support.running import folder_of, ids, run, since_v5
from tokviz import TokvizError


def found(folder):
    return [finding["code"] for finding in tokviz.check(folder).to_dict()["findings"]]


def edit(file, **keys):
    file.write_text(json.dumps({**json.loads(file.read_text(encoding="utf-8")), **keys}))


def test_a_panic_in_rust_is_a_sentence_and_the_scan_goes_on(copy_of, cli, tmp_path):
    _, broken, _ = folders = [copy_of("demo:wordpiece") for _ in range(3)]
    edit(broken / "tokenizer.json", normalizer={"type": "Precompiled", "precompiled_charsmap": None})
    edit(broken / "tokenizer_config.json", tokenizer_class="PreTrainedTokenizerFast")
    with pytest.raises(TokvizError, match=broken.name):
        run(broken, ["a"])
    status, out, err = cli("scan", tmp_path)
    assert status == 2
    assert all(folder.name in out + err for folder in folders)


def test_a_processors_chat_template_is_read(copy_of):
    folder = copy_of("demo:bpe")
    (folder / "chat_template.json").write_text(json.dumps({"chat_template": "{{ messages[0].content }}"}))
    assert ids(run(folder, chats=[[{"role": "user", "content": "sky"}]])) == ids(run("demo:bpe", ["sky"]))


@pytest.mark.skipif(find_spec("fugashi") is not None, reason="fugashi is installed")
def test_a_missing_package_is_named(tmp_path):
    config = {"tokenizer_class": "BertJapaneseTokenizer", "word_tokenizer_type": "mecab"}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\n")
    with pytest.raises(TokvizError, match="needs the package fugashi"):
        run(tmp_path, ["a"])


@pytest.mark.parametrize(("name", "fires"), [("bert-base-cased", True), ("bert-base-uncased", False)])
def test_a_cased_vocabulary_that_loads_lower_casing_is_found(name, fires, tmp_path):
    for file in ("vocab.txt", "config.json"):
        shutil.copy(folder_of(f"google-bert/{name}") / file, tmp_path)
    assert ("cased-vocabulary-lowercased" in found(tmp_path)) == fires
    assert "cased-vocabulary-lowercased" not in found(f"google-bert/{name}")


@since_v5
def test_a_tokenizer_model_that_transformers_splits_otherwise_is_found(tmp_path):
    import sentencepiece

    lines, model = (ROOT / "scripts/demo_text.txt").read_text(encoding="utf-8").splitlines(), io.BytesIO()
    settings = {"model_type": "bpe", "vocab_size": 500, "byte_fallback": True, "normalization_rule_name": "identity"}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=model, remove_extra_whitespaces=False, minloglevel=2, **settings
    )
    (tmp_path / "tokenizer.model").write_bytes(model.getvalue())
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "LlamaTokenizer", "legacy": false}')
    original = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    assert ids(run(tmp_path, ["  a"], add_special_tokens=False)) != [original.encode("  a")]
    assert "sentencepiece-drift" in found(tmp_path)
