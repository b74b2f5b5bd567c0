"""Two tokenizers that differ are never called the same, and two faithful copies always are."""

import copy
import json
import random

import pytest
from tokenizers import Tokenizer
from tokenizers.processors import TemplateProcessing
from transformers import AutoTokenizer, PreTrainedTokenizerFast

import tokviz
from tests.support.driving import eventually
from tests.support.running import BERT, GPT2, ROBERTA, T5, WAV2VEC, library
from tests.support.tab import Tab
from tokviz.dataset.readers.files import DataFile
from tokviz.ui.pages.compare.rates import RatesState

TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}"


def differences(a, b):
    return tokviz.diff(a, b).to_dict()["differences"]


def saved(name):
    return json.loads(library(name).backend_tokenizer.to_str())


def built(state):
    return PreTrainedTokenizerFast(tokenizer_object=Tokenizer.from_str(json.dumps(state)))


def changed(name, **attributes):
    tokenizer = copy.deepcopy(library(name))
    for attribute, value in attributes.items():
        setattr(tokenizer, attribute, value)
    return tokenizer


def shows(example, a, b):
    return a.encode(example["text"]) != b.encode(example["text"]) and example["a_ids"] != example["b_ids"]


def word(state, chance):
    return chance.choice([token for token in state["model"]["vocab"] if token.isascii() and token.isalpha()][60:])


def put_first(state, stage, step):
    key = {"normalizer": "normalizers", "pre_tokenizer": "pretokenizers"}[stage]
    state[stage] = {"type": "Sequence", key: [step, *filter(None, [state[stage]])]}


def add_a_token(state, chance, content=None):
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
    state["added_tokens"].append({"id": 10**6, "content": content or f"zq{chance.randrange(999)}", **flags})


def add_a_known_token(state, chance):
    add_a_token(state, chance, word(state, chance))


def flip_a_flag(state, chance):
    chance.choice(state["added_tokens"])[chance.choice(["single_word", "lstrip", "rstrip"])] ^= True


def swap_two_ids(state, chance):
    vocabulary, one = state["model"]["vocab"], word(state, chance)
    vocabulary[one], vocabulary["a"] = vocabulary["a"], vocabulary[one]


def drop_a_merge(state, chance):
    state["model"]["merges"].pop(chance.randrange(len(state["model"]["merges"])))


def put_a_merge_last(state, chance):
    state["model"]["merges"].append(state["model"]["merges"].pop(chance.randrange(20)))


def shorten_the_longest_word(state, chance):
    state["model"]["max_input_chars_per_word"] = chance.randrange(40, 99)


def replace_a_rare_word(state, chance):
    put_first(state, "normalizer", {"type": "Replace", "pattern": {"String": f"q{chance.random()}"}, "content": "a"})


def replace_a_rare_letter(state, chance):
    start = chance.randrange(0x1200, 0x1240)
    pattern = {"Regex": rf"[\x{{{start:x}}}-\x{{{start + 2:x}}}]"}
    put_first(state, "normalizer", {"type": "Replace", "pattern": pattern, "content": "a"})


def split_within_a_word(state, chance):
    pattern = {"String": word(state, chance)[-2:]}
    put_first(state, "pre_tokenizer", {"type": "Split", "pattern": pattern, "behavior": "Removed", "invert": False})


def drop_the_decoder(state, _):
    state["decoder"] = None


def close_a_pair_otherwise(state, _):
    single = "[CLS] $A [SEP]"
    tokens = [state["post_processor"][role] for role in ("cls", "sep")]
    processor = TemplateProcessing(single, f"{single} $B:1", list(map(tuple, tokens)))
    state["post_processor"] = json.loads(processor.__getstate__())


SHOWN_BY_A_TEXT = [
    *((name, mutate) for name in ("demo:bpe", "demo:wordpiece") for mutate in (
        add_a_token, add_a_known_token, swap_two_ids, replace_a_rare_word, replace_a_rare_letter, split_within_a_word,
    )),
    ("demo:bpe", flip_a_flag), ("demo:bpe", drop_a_merge), ("demo:bpe", put_a_merge_last),
    ("demo:wordpiece", shorten_the_longest_word),
]  # fmt: skip


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("name", "mutate"), SHOWN_BY_A_TEXT)
def test_a_mutated_tokenizer_differs_on_a_text_that_is_shown_and_equals_its_saved_copy(name, mutate, seed, tmp_path):
    before, state = built(saved(name)), saved(name)
    mutate(state, random.Random(seed))
    after = built(state)
    examples = [each["example"] for each in differences(*[before, after][:: 1 if seed else -1]) if each["example"]]
    assert examples
    assert all(shows(each, before, after) for each in examples)
    after.save_pretrained(tmp_path)
    assert differences(after, tmp_path) == []


@pytest.mark.parametrize(("mutate", "kind"), [(drop_the_decoder, "decoding"), (close_a_pair_otherwise, "frame")])
def test_the_stages_after_the_model_are_compared(mutate, kind):
    mutate(state := saved("demo:wordpiece"), None)
    assert [each["kind"] for each in differences(built(saved("demo:wordpiece")), built(state))] == [kind]


def test_words_that_bert_already_has_differ_once_they_are_added():
    (grown := changed(BERT)).add_tokens(["corona", "virus"])
    (found,) = differences(library(BERT), grown)
    assert (found["stage"], shows(found["example"], library(BERT), grown)) == ("added tokens", True)


def test_gpt2_differs_without_its_last_merges():
    whole, state = built(saved(GPT2)), saved(GPT2)
    del state["model"]["merges"][-50:]
    (found,) = differences(whole, cut := built(state))
    assert (found["stage"], "49,950" in found["message"], shows(found["example"], whole, cut)) == ("model", True, True)


def test_one_unigram_score_makes_a_difference():
    whole, state = built(saved(T5)), saved(T5)
    next(each for each in state["model"]["vocab"] if each[0] == "▁harbour")[1] = -99.0
    (found,) = differences(whole, lowered := built(state))
    assert (found["stage"], shows(found["example"], whole, lowered)) == ("model", True)


def test_a_change_that_no_text_shows_is_reported_as_perhaps_harmless():
    put_first(
        state := saved("demo:wordpiece"), "normalizer", {"type": "Strip", "strip_left": True, "strip_right": True}
    )
    (found,) = differences(built(saved("demo:wordpiece")), built(state))
    assert (found["stage"], found["example"], "may be harmless" in found["message"]) == ("normalizer", None, True)


def test_dropout_is_named_as_the_reason_that_ids_change():
    (state := saved("demo:bpe"))["model"]["dropout"] = 0.9
    assert "B has BPE dropout" in tokviz.diff(built(saved("demo:bpe")), built(state)).to_dict()["notes"][-1]


def test_an_added_token_that_both_have_is_not_blamed_for_what_is_beside_it():
    before, state = built(saved("demo:bpe")), saved("demo:bpe")
    state["normalizer"] = {"type": "Lowercase"}
    state["model"]["merges"].pop()
    found = tokviz.diff(before, built(state), ["<|endoftext|>The"]).to_dict()["differences"]
    assert [each["stage"] for each in found] == ["normalizer", "model", "normalizer"]


@pytest.mark.parametrize(
    ("attribute", "value", "said"),
    [
        ("padding_side", "left", "padding_side is “right” in A, and “left” in B"),
        ("truncation_side", "left", "truncation_side"),
        ("model_max_length", 77, "77 in B"),
        ("model_input_names", ["input_ids"], "model_input_names"),
        ("pad_token", None, "B has none"),
        ("cls_token", "[MASK]", "cls_token"),
        ("chat_template", TEMPLATE, "A has no chat template"),
    ],
)
def test_a_setting_that_differs_is_named(attribute, value, said):
    found = differences(library("demo:wordpiece"), changed("demo:wordpiece", **{attribute: value}))
    assert any(said in each["message"] for each in found)


def test_offsets_that_differ_under_the_same_ids_are_shown():
    before, after = (saved("demo:bpe") for _ in range(2))
    for state, trims in ((before, False), (after, True)):
        state["post_processor"] = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": trims}
    assert [each["kind"] for each in differences(built(before), built(after))] == ["offsets"]


@pytest.mark.parametrize(
    ("template", "said"),
    [
        (None, "B has none"),
        (TEMPLATE + "{% if enable_thinking is false %}no{% endif %}", "enable_thinking=False"),
        (TEMPLATE.replace("m.content", "m.content | trim"), "spaces around a message"),
        (TEMPLATE + "{% if messages | length > 50 %}long{% endif %}", "may be harmless"),
        ({"default": TEMPLATE, "rag": "{{ documents }}"}, "Only B has a chat template named “rag”"),
    ],
)
def test_a_template_that_the_usual_conversations_cannot_tell_apart_differs(template, said):
    (found,) = differences(*(changed("demo:bpe", chat_template=each) for each in (TEMPLATE, template)))
    assert (found["stage"], said in found["message"]) == ("chat template", True)


@pytest.mark.parametrize("name", [BERT, ROBERTA, T5, WAV2VEC])
def test_a_copy_that_was_used_saved_and_loaded_is_the_same(name, tmp_path):
    used = changed(name)
    used(["a", "b c"], padding=True, truncation=True, max_length=4)
    used.save_pretrained(tmp_path)
    assert differences(name, tmp_path) == differences(used, AutoTokenizer.from_pretrained(tmp_path)) == []


def test_the_page_compares_the_typed_texts_and_the_data_file(tmp_path):
    (grown := changed("demo:bpe")).add_tokens(["zorb"])
    grown.save_pretrained(tmp_path)
    tab = Tab("compare", checkpoint="demo:bpe", texts=["sky"], compare=[{"checkpoint": str(tmp_path)}])

    def headlines():
        return " ".join(each["headline"] for each in tab.data["diff"]["findings"])

    assert "All of your texts get the same ids" in tab.act("diff", pair=[0, 1]).data["diff"]["verdict"]
    tab.type(texts=["a zorb", "sky"])
    assert "your texts get other ids (1 of 2" in headlines()
    tab.session.state(RatesState).use([DataFile("a.csv", b"text\nred\nthe zorb\na fox\n")], "")
    eventually(lambda: not tab.data["diff"]["busy"])
    assert "the data file's texts get other ids (1 of 3" in headlines()
    tab.session.state(RatesState).use([], str(tmp_path / "none.csv"))
    eventually(lambda: "The data file was not compared" in tab.data["diff"]["verdict"])
