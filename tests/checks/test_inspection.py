import json
import re
import subprocess

import pytest
from tokenizers import Regex, Tokenizer, pre_tokenizers

import tokviz
from tests.support.running import (
    BART,
    BERT,
    DISTILGPT2,
    GPT2,
    ROBERTA,
    SMOL,
    SST2,
    T5,
    XLMR,
    codes,
    execute,
    finding,
    fixed,
    ids,
    run,
)
from tokviz import TokvizError
from tokviz.checkpoints import Policy, Reference, load
from tokviz.checkpoints.drift import DIGITS
from tokviz.checkpoints.vocabulary import search
from tokviz.checks.inspection import inspect, load_and_inspect
from tokviz.views.payloads.inspection import inspection_payload
from tokviz.views.terminal.report import plain_text

SPLITS = {
    "single": r"\p{N}",
    "chunks-from-left": r"\p{N}{1,3}",
    "groups-from-right": r"\p{N}{1,3}(?=(?:\p{N}{3})*\b)",
    "other": r"5",
    "none": None,
}


def check(name, **keys):
    return load_and_inspect(Reference(str(name), **keys), Policy(), keep=False)


def edit(file, **changes):
    file.write_text(json.dumps({**json.loads(file.read_text(encoding="utf-8")), **changes}, indent=2))


@pytest.fixture
def built(copy_of):
    """GPT-2's vocabulary under a digit rule and a tokenizer class."""

    def build(rule, tokenizer_class, model_type="llama"):
        folder = copy_of(GPT2, "tokenizer.json")
        if SPLITS[rule]:
            backend = Tokenizer.from_file(str(folder / "tokenizer.json"))
            split = pre_tokenizers.Split(Regex(SPLITS[rule]), "isolated")
            backend.pre_tokenizer = pre_tokenizers.Sequence([split, backend.pre_tokenizer])
            backend.save(str(folder / "tokenizer.json"))
        (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": tokenizer_class}, indent=2))
        (folder / "config.json").write_text(json.dumps({"model_type": model_type, "vocab_size": 50257}))
        return folder

    return build


@pytest.mark.parametrize("tokenizer_class", ["PreTrainedTokenizerFast", "GPT2Tokenizer", "Qwen2Tokenizer"])
@pytest.mark.parametrize("rule", SPLITS)
def test_the_digit_rule_and_the_drift_verdict(built, rule, tokenizer_class):
    found = check(built(rule, tokenizer_class))
    drifts = tokenizer_class == "Qwen2Tokenizer" or (tokenizer_class == "GPT2Tokenizer" and rule != "none")
    assert (found.digit_rule, "class-drift" in codes(found), found.diff is not None) == (rule, drifts, drifts)
    if tokenizer_class == "Qwen2Tokenizer":
        assert found.digit_tokens == tuple(DIGITS)


def test_the_repair_applies_as_a_patch_and_ends_the_drift(built):
    folder = built("chunks-from-left", "Qwen2Tokenizer")
    before = check(folder)
    assert "The cause is in the pre-tokenizer" in finding(before, "class-drift").message
    subprocess.run(["git", "apply", "-"], input=before.diff.encode(), cwd=folder, check=True)
    after = check(folder)
    assert "class-drift" not in codes(after)
    assert after.digit_tokens == ("123", "456", "789", "012", "3")
    assert after.checkpoint.facts.eos == before.checkpoint.facts.eos


def test_a_lost_lowercasing_is_traced_to_the_normalizer_with_a_plain_letter(copy_of):
    folder = copy_of(BERT)
    edit(folder / "tokenizer_config.json", do_lower_case=False)
    found = check(folder)
    assert re.search(r"splits “[A-Z]” .* in the normalizer", finding(found, "class-drift").message)
    assert all(f"       {line}\n" in plain_text(found) for line in found.diff.splitlines())


def test_where_model_type_forces_the_class_the_loading_code_is_given(built):
    found = check(built("chunks-from-left", "PreTrainedTokenizerFast", "qwen2"))
    assert found.diff is None
    tokenizer = execute(finding(found, "class-drift").fixes[-1].code)["tokenizer"]
    assert tokenizer.tokenize(DIGITS) == ["123", "456", "789", "012", "3"]


def test_explore_shows_drift_only_on_texts_that_it_changes_and_follows_the_file():
    assert codes(run(SMOL, ["123 and 4"])) == []
    report = run(SMOL, ["Some words first, then a\n\n1"])
    assert "“\\n\\n1”" in finding(report, "class-drift").message
    assert finding(report, "class-drift").cells == ((0, 6, 8),)
    after = fixed(report, "class-drift")
    assert (codes(after), ids(after)[0][-2:]) == ([], [1116, 33])
    assert execute(after.python)["batch"]["input_ids"] == ids(after)


def test_following_the_file_keeps_what_the_class_alone_knew():
    usual, filed = (run(BERT, ["a", "b c"], pairs=["d", "e"], padding=True, follow_file=flag) for flag in (False, True))
    assert usual.to_dict()["rows"] == filed.to_dict()["rows"]
    assert execute(filed.python)["batch"]["token_type_ids"] == [row.token_type_ids for row in usual.batch.rows]
    with pytest.raises(TokvizError, match=r"no tokenizer\.json"):
        run(SST2, ["a"], follow_file=True)


def test_the_users_own_texts_are_probed_too(copy_of):
    folder = copy_of("demo:bpe")
    token = {
        "content": "zebra",
        "special": False,
        "normalized": True,
        "lstrip": False,
        "rstrip": False,
        "single_word": False,
    }
    edit(folder / "tokenizer_config.json", added_tokens_decoder={"800": token})
    checkpoint = load(Reference(str(folder)))
    assert "class-drift" not in codes(inspect(checkpoint, Policy()))
    assert "“zebra”" in finding(inspect(checkpoint, Policy(), ["a zebra crossing"]), "class-drift").message


@pytest.mark.parametrize(
    ("name", "code"),
    [
        (SMOL, "class-drift"),
        (SMOL, "pad-is-eos"),
        (BART, "id-out-of-range"),
        (BART, "no-length-limit"),
        (GPT2, "no-pad-token"),
        ("openai/whisper-tiny", "length-limit-mismatch"),
        ("sentence-transformers/all-MiniLM-L6-v2", "baked-in-settings"),
    ],
)
def test_a_stock_checkpoint_shows_its_finding_with_a_remedy(name, code):
    assert finding(check(name), code).fixes[-1].code


@pytest.mark.parametrize("name", [BERT, GPT2, T5, ROBERTA, XLMR, "demo:bpe", "demo:wordpiece"])
def test_a_sound_checkpoint_shows_no_warning(name):
    assert [each["code"] for each in tokviz.check(name).to_dict()["findings"] if each["severity"] != "note"] == []


def test_special_ids_are_held_against_both_configs(copy_of):
    folder = copy_of("demo:bpe")
    (folder / "generation_config.json").write_text('{"eos_token_id": [5, 0], "pad_token_id": 7}')
    assert "special-id-mismatch" not in codes(check(folder))
    edit(folder / "config.json", eos_token_id=5)
    assert "5 in config.json" in finding(check(folder), "special-id-mismatch").message


def test_a_reserved_pad_should_be_registered(copy_of):
    folder = copy_of("demo:wordpiece")
    edit(folder / "tokenizer_config.json", pad_token=None)
    assert finding(check(folder), "pad-not-registered").fixes[0].code == '"pad_token": "[PAD]"'


def test_ids_are_held_against_the_named_model_or_an_adapters_base(copy_of):
    assert "model-mismatch" in codes(check(GPT2, model=ROBERTA))
    assert "model-mismatch" not in codes(check(GPT2, model=DISTILGPT2))
    adapter = copy_of(GPT2, "tokenizer.json")
    (adapter / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": ROBERTA}))
    assert "model-mismatch" in codes(check(adapter))


@pytest.mark.parametrize(
    ("template", "code"),
    [
        (
            "{% for m in messages if m.role != 'system' %}{{ m.content + eos_token }}{% endfor %}",
            "template-drops-content",
        ),
        ("{% for m in messages %}{{ m.content }}<|end|>{% endfor %}", "turn-end-not-a-stop"),
        ("{% if %}", "template-fails"),
    ],
)
def test_the_template_is_tried_on_probe_chats(copy_of, template, code):
    folder = copy_of("demo:bpe")
    (folder / "chat_template.jinja").write_text(template)
    assert codes(check(folder)) == [code, "no-pad-token"]


def test_the_pipeline_marks_the_stage_that_differs():
    rows = inspection_payload(check(SMOL))["tables"][-1]["rows"]
    (differing,) = [cells for cells, differs in rows if differs]
    assert differing[0] == "pre-tokenizer"
    assert ["each digit" in words for words in differing[1:]] == [True, False]


def test_the_vocabulary_is_searched_by_text_id_and_kind():
    gpt2 = load(Reference(GPT2))
    assert [search(gpt2, query, "all")[0] for query in (" the", "Ġthe", "Hello", "15496")] == [262, 262, 15496, 15496]
    assert search(gpt2, "", "special") == search(gpt2, "", "added") == [50256]
    assert 12520 in search(gpt2, "f0 9f", "bytes")
    assert search(load(Reference(T5)), " the", "all")[0] == 8
    assert len(search(gpt2, "", "all")) == 50257
