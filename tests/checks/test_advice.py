"""Each advice is followed on the checkpoint that drew it."""

import io
import json
import re

import pytest
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from tests.support import formats
from tests.support.driving import ROOT
from tests.support.quick import import_torch
from tests.support.running import GPT2, ROBERTA, SMOL, T5, codes, execute, finding, since_v5
from tests.support.tiny_models import tiny_config, tiny_model
from tokviz.checkpoints import Policy, Reference
from tokviz.checks.inspection import load_and_inspect

LINES = (ROOT / "scripts/demo_text.txt").read_text(encoding="utf-8").splitlines()


def check(name, **keys):
    return load_and_inspect(Reference(str(name), **keys), Policy(), keep=False)


def edit(file, part=None, **keys):
    saved = json.loads(file.read_bytes()) if file.exists() else {}
    (saved[part] if part else saved).update(keys)
    file.write_text(json.dumps(saved))


def follow_the_lines(folder, code):
    """Put each of a finding's config lines where its advice says."""
    for fix in finding(check(folder), code).fixes:
        part, file = re.search(r"et this in (?:“(\w+)” of )?(\w+\.json)", fix.advice).groups()
        edit(folder / file, part, **json.loads(f"{{{fix.code}}}"))


def follow_the_code(folder, code, label=None, **variables):
    """Run a finding's code on the folder's tokenizer, and return the variables."""
    fix = next(each for each in finding(check(folder), code).fixes if each.code and label in (None, each.label))
    variables["tokenizer"] = AutoTokenizer.from_pretrained(folder)
    exec(fix.code.replace('"this-folder"', repr(str(folder))), variables)
    return variables


def warnings(folder):
    return [each.code for each in check(folder).findings if each.severity != "note"]


def trained(folder, alphabet=(), normalizer=None):
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    backend.normalizer = normalizer or normalizers.Sequence([])
    backend.train_from_iterator(LINES, trainers.BpeTrainer(vocab_size=400, initial_alphabet=list(alphabet)))
    PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<|endoftext|>").save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("code", "file", "keys"),
    [
        ("pad-not-registered", "tokenizer_config.json", {"pad_token": None}),
        ("special-id-mismatch", "config.json", {"pad_token_id": 9}),
        ("special-id-mismatch", "generation_config.json", {"pad_token_id": 9}),
        ("no-length-limit", "tokenizer_config.json", {"model_max_length": int(1e30)}),
        ("length-limit-mismatch", "tokenizer_config.json", {"model_max_length": 10**6}),
        (
            "baked-in-settings",
            "tokenizer.json",
            {"truncation": {"max_length": 8, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}},
        ),
    ],
)
def test_a_config_line_clears_its_finding(copy_of, code, file, keys):
    edit((folder := copy_of("demo:wordpiece")) / file, **keys)
    follow_the_lines(folder, code)
    assert codes(check(folder)) == []


def test_mending_eos_keeps_the_other_stops_and_goes_where_the_model_reads_it(copy_of):
    folder = copy_of("demo:bpe")
    edit(folder / "generation_config.json", eos_token_id=[5, 6])
    (folder / "config.json").write_text('{"model_type": "llava", "text_config": {"eos_token_id": 5}}')
    follow_the_lines(folder, "special-id-mismatch")
    assert (warnings(folder), check(folder).checkpoint.model.stop_ids) == ([], (0, 5, 6))
    assert json.loads((folder / "config.json").read_bytes())["text_config"] == {"eos_token_id": 0}


def test_no_config_line_is_given_where_the_limit_is_unknown(copy_of):
    assert not finding(check(copy_of("demo:bpe", "tokenizer.json")), "no-length-limit").fixes[0].code


@pytest.mark.parametrize(
    ("tokenizer_class", "keeps_the_file"),
    [("BertTokenizer", True), ("BertTokenizer", False), ("PreTrainedTokenizerFast", True)],
)
def test_the_capitals_are_kept_whichever_file_lowers_them(copy_of, tokenizer_class, keeps_the_file):
    folder = copy_of("google-bert/bert-base-cased")
    edit(folder / "tokenizer_config.json", tokenizer_class=tokenizer_class, do_lower_case=True, pad_token="[PAD]")
    edit(folder / "tokenizer.json", "normalizer", lowercase=True)
    if not keeps_the_file:
        (folder / "tokenizer.json").unlink()
    follow_the_lines(folder, "cased-vocabulary-lowercased")
    assert (warnings(folder), AutoTokenizer.from_pretrained(folder).tokenize("The")) == ([], ["The"])


def test_eos_becomes_the_pad_and_the_collator_then_keeps_its_label(copy_of):
    folder = copy_of("demo:bpe")
    follow_the_code(folder, "no-pad-token")["tokenizer"].save_pretrained(folder)
    assert codes(check(folder)) == ["pad-is-eos"]
    made = follow_the_code(folder, "pad-is-eos", example={"input_ids": [7, 0]})
    rows = [made["example"], {"input_ids": [7, 8, 0], "labels": [7, 8, 0]}]
    assert made["collator"](rows, return_tensors="np")["labels"].tolist() == [[7, 0, -100], [7, 8, 0]]


@pytest.mark.parametrize("code", ["no-pad-token", "id-out-of-range"])
def test_the_embeddings_fit_the_tokenizer_after_the_advice(copy_of, code):
    import_torch()
    folder = copy_of("demo:bpe", "tokenizer.json")
    size = check(folder).checkpoint.facts.size - (code == "id-out-of-range")
    model = tiny_model(tiny_config("llama", vocab_size=size, pad_token_id=None), "AutoModelForCausalLM")
    model.save_pretrained(folder)
    edit(folder / "tokenizer_config.json", tokenizer_class="PreTrainedTokenizerFast", model_max_length=64)
    made = follow_the_code(folder, code, model=model)
    for each in ("tokenizer", "model"):
        made[each].save_pretrained(folder)
    assert {code, "id-out-of-range"}.isdisjoint(codes(check(folder)))


def test_a_ctc_model_gets_a_new_head_since_it_has_no_embeddings(copy_of):
    torch = import_torch()
    folder = copy_of("demo:wordpiece")
    sizes = {"conv_dim": [8] * 7, "num_conv_pos_embedding_groups": 2, "pad_token_id": 0}
    model = tiny_model(tiny_config("wav2vec2", **sizes), "AutoModelForCTC")
    model.save_pretrained(folder)
    sound, labels = torch.zeros(1, 4000), torch.tensor([[200]])
    with pytest.raises((ValueError, RuntimeError)):
        model(sound, labels=labels + 1)
    model = follow_the_code(folder, "id-out-of-range")["model"]
    model.save_pretrained(folder)
    assert model(sound, labels=labels + 1).loss is not None
    assert "id-out-of-range" not in codes(check(folder))


def test_the_models_own_tokenizer_loads_and_fits_it(tmp_path):
    (fix,) = finding(check("demo:bpe", model="demo:wordpiece"), "model-mismatch").fixes
    execute(fix.code)["tokenizer"].save_pretrained(tmp_path)
    assert "model-mismatch" not in codes(check(tmp_path, model="demo:wordpiece"))


def test_where_no_class_follows_the_file_it_is_saved_anew(copy_of):
    folder = copy_of("demo:bpe")
    edit(folder / "tokenizer_config.json", added_tokens_decoder={"800": {"content": "2024", "special": False}})
    assert [each.label for each in finding(check(folder), "class-drift").fixes] == ["Save it anew"]
    follow_the_code(folder, "class-drift")
    assert "class-drift" not in codes(check(folder))


@since_v5
def test_the_sentencepiece_line_gives_the_ids_of_the_model_file(tmp_path, monkeypatch):
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES), model_writer=model, model_type="bpe", vocab_size=300, minloglevel=2
    )
    (tmp_path / "tokenizer.model").write_bytes(model.getvalue())
    edit(tmp_path / "tokenizer_config.json", tokenizer_class="LlamaTokenizer")
    monkeypatch.chdir(tmp_path)
    expected = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()).encode("a  b")
    assert follow_the_code(tmp_path, "sentencepiece-drift", text="a  b")["ids"] == expected


@pytest.mark.parametrize("label", ["Add the bytes", "Train it anew"])
def test_a_byte_level_bpe_without_its_alphabet_loses_letters_until_the_advice_is_followed(label, tmp_path, monkeypatch):
    monkeypatch.chdir(folder := trained(tmp_path))
    before = AutoTokenizer.from_pretrained(folder)
    assert before.decode(before.encode("Ω я")) != "Ω я"
    made = follow_the_code(folder, "byte-alphabet-missing", label, texts=LINES)
    if label == "Train it anew":
        made["tokenizer"].save_pretrained(folder)
    after = AutoTokenizer.from_pretrained(folder)
    assert (warnings(folder), after.decode(after.encode("Ω я"))) == ([], "Ω я")
    assert label == "Train it anew" or before.get_vocab().items() <= after.get_vocab().items()


def test_one_missing_byte_is_found_in_a_gguf_too(tmp_path):
    folder = trained(tmp_path, set(pre_tokenizers.ByteLevel.alphabet()) - {"Ð"})
    for name in (folder, formats.bpe_gguf(tmp_path / "m.gguf", str(folder))):
        assert "lacks 1 of its 256 bytes" in finding(check(name), "byte-alphabet-missing").message


def test_bytes_that_the_normalizer_never_lets_through_are_not_missed(tmp_path):
    alphabet = [each for each in pre_tokenizers.ByteLevel.alphabet() if not "A" <= each <= "Z"]
    assert "byte-alphabet-missing" not in codes(check(trained(tmp_path, alphabet, normalizers.Lowercase())))


@pytest.mark.parametrize("name", [SMOL, GPT2, ROBERTA, T5, "demo:bpe"])
def test_a_stock_checkpoint_lacks_no_byte_that_text_needs(name):
    assert "byte-alphabet-missing" not in codes(check(name))
