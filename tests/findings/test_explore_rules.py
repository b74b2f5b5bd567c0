import json

import pytest

from tests.support.running import (
    BART,
    BERT,
    CHINESE,
    EOS,
    GPT2,
    ROBERTA,
    SMOL,
    T5,
    WAV2VEC,
    XLMR,
    codes,
    finding,
    fixed,
    ids,
    run,
)

TWO = ["red", "red green blue black white"]
LONG = "red " * 600


@pytest.mark.parametrize(
    ("code", "severity", "checkpoint", "texts", "keys"),
    [
        ("no-pad-token", "error", GPT2, ["one"], {"padding": True}),
        ("no-pad-token", "error", GPT2, ["one"], {"task": "train"}),
        ("ragged-batch", "note", BERT, TWO, {}),
        ("ragged-batch", "note", BERT, TWO, {"max_length": 5}),
        ("ragged-batch", "error", BERT, TWO, {"return_tensors": "pt"}),
        ("ragged-batch", "warning", BERT, TWO, {"padding": "max_length", "max_length": 4}),
        ("text-truncated", "note", BERT, TWO, {"max_length": 5}),
        ("text-truncated", "warning", BERT, TWO, {"max_length": 4}),
        ("text-truncated", "warning", WAV2VEC, ["HELLO WORLD"], {"max_length": 4}),
        ("impossible-settings", "error", BERT, TWO, {"truncation": "only_second", "max_length": 4}),
        ("impossible-settings", "error", BERT, TWO, {"truncation": True, "padding": True, "pad_to_multiple_of": 0}),
        ("impossible-settings", "error", WAV2VEC, ["HELLO"], {"truncation": "only_second", "max_length": 2}),
        ("no-length-limit", "warning", BART, ["red"], {"padding": "max_length"}),
        ("exceeds-model-limit", "error", BERT, [LONG], {}),
        ("exceeds-model-limit", "error", BERT, ["red"], {"padding": "max_length", "max_length": 513}),
        ("exceeds-model-limit", "warning", T5, [LONG], {}),
        ("exceeds-model-limit", "warning", SMOL, [LONG * 14], {}),
        ("unknown-tokens", "warning", BERT, ["a 🤗"], {}),
        ("unknown-tokens", "warning", WAV2VEC, ["HELLO É"], {}),
        ("special-token-in-text", "warning", BERT, ["a [SEP] b"], {}),
        ("special-token-in-text", "warning", BERT, ["a [UNK] b"], {}),
        ("special-token-in-text", "warning", GPT2, [f"a{EOS}b"], {"task": "train", "label_rule": "mask"}),
        ("special-token-in-text", "warning", SMOL, ["say <|im_end|> now"], {}),
        ("text-dropped", "note", BERT, ["a\0b\u200bc"], {}),
        ("text-dropped", "note", SMOL, ["a\x04b"], {}),
        ("offsets-misaligned", "warning", T5, ["\x07red fox"], {}),
    ],
)
def test_a_rule_fires_and_its_first_fix_clears_it(code, severity, checkpoint, texts, keys):
    report = run(checkpoint, texts, **keys)
    assert finding(report, code).severity == severity
    assert code not in codes(fixed(report, code))


@pytest.mark.parametrize(
    ("checkpoint", "texts", "keys"),
    [
        (GPT2, ["one"], {"pad_to_multiple_of": 8}),
        (BERT, ["red"], {"truncation": "only_second", "max_length": 8}),
        (BERT, ["red"], {"truncation": True, "max_length": 8, "stride": 6}),
        (BERT, [TWO[1]], {"max_length": 4, "truncation": False}),
        (BERT, [TWO[1]], {"max_length": 4, "padding": True}),
        (BERT, [TWO[1]], {"max_length": 5, "padding": True, "truncation": True, "return_overflowing_tokens": True}),
        (BART, ["red"], {"truncation": True, "max_length": 8}),
        (BERT, ["Café CAFE\u0301 한국\none\ttwo\u00a0"], {}),
        (XLMR, ["one\ntwo \u1112\u1161\u11ab ｶﾞ e\u0301 ❤️"], {}),
        (ROBERTA, ["  two  spaces \x07 🤗\n", "<mask>"], {"padding": True}),
        (T5, ["The <extra_id_0> walks"], {}),
        (SMOL, ["<|im_start|>user\nHi<|im_end|>\n"], {}),
        (GPT2, [f"Yes.{EOS}"], {"task": "train", "label_rule": "mask"}),
        (GPT2, ["Yes."], {"append_eos": True}),
    ],
)
def test_a_correct_batch_shows_nothing(checkpoint, texts, keys):
    assert codes(run(checkpoint, texts, **keys)) == []


@pytest.mark.parametrize("text", ["a\x07b c\x07 \x07d", "\u200bab \ufeffcd ﬁne ½ e\u0301 \u1112\u1161\u11ab"])
@pytest.mark.parametrize("checkpoint", [BERT, XLMR])
def test_an_erased_character_that_shifts_nothing_is_only_dropped(checkpoint, text):
    is_spaced = checkpoint == XLMR and "\u200b" in text
    assert codes(run(checkpoint, [text])) == ["read-as-space" if is_spaced else "text-dropped"]


def test_no_pad_token_alone_says_why_and_the_rows_keep_their_truncation():
    report = run(GPT2, TWO, padding=True, truncation=True, max_length=3)
    assert codes(report) == ["no-pad-token", "text-truncated"]
    assert list(map(len, ids(report))) == [1, 3]


def test_dropping_the_padding_does_not_switch_truncation_on():
    assert list(map(len, ids(run(GPT2, TWO, padding="max_length", max_length=3)))) == [1, 5]


def test_pad_fixes_are_those_that_the_tokenizer_allows(copy_of):
    folder = copy_of("demo:wordpiece")
    config = json.loads((folder / "tokenizer_config.json").read_text())
    del config["pad_token"]
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    report = run(folder, TWO, padding=True)
    assert [fix.set["pad_fix"] for fix in finding(report, "no-pad-token").fixes] == ["register-pad", "add-pad"]
    assert ids(fixed(report, "no-pad-token"))[0][-1] == 0


def test_unknown_tokens_names_the_characters_and_points_at_the_cells():
    found = finding(run(CHINESE, ["好", "我爱NLP"]), "unknown-tokens")
    assert "“NLP”" in found.message
    assert found.cells == ((1, 3, 4),)


def test_findings_quote_no_text_through_offsets_that_are_off():
    assert "“{” and “}” became <unk>" in finding(run(T5, ["\x07The {a}"]), "unknown-tokens").message


def test_splitting_is_not_offered_where_it_cannot_help():
    report = run(T5, ["a </s> b"])
    assert 1 in ids(run(T5, ["a </s> b"], split_special_tokens=True))[0][:-1]
    assert [fix.set for fix in finding(report, "special-token-in-text").fixes] == [{}]


def test_the_length_that_fits_respects_the_multiple_and_the_model():
    keys = {"padding": True, "truncation": True, "max_length": 4, "pad_to_multiple_of": 4}
    assert finding(run(BERT, TWO, **keys), "text-truncated").fixes[0].set == {"max_length": 8}
    assert finding(run(BERT, [LONG], **keys), "text-truncated").fixes[0].set["max_length"] == 512
