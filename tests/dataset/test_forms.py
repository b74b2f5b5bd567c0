"""Chats that fill a form skip the rules, and must come out as if they had not."""

import copy
import random
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

import tokviz
from tests.support.data_files import jsonl
from tests.support.running import BERT, GPT2, ROBERTA, SMOL, T5, XLMR, folder_of, library, since_v5
from tests.support.trl_templates import ONE, TEMPLATES, message, tokenizer_for
from tokviz.case import settings_only
from tokviz.checkpoints import Policy, Reference, load
from tokviz.dataset.checking.sorting import Forms
from tokviz.dataset.checking.stretches import Stretches, as_string
from tokviz.dataset.lengths import tally
from tokviz.dataset.lengths.survey import open_data, survey
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.table import ReadOptions
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE

WORDS = ["red", "The", "plum", "is", "tall.", "don't", "7", "1234", "user", "assistant", "é", "深", "(a)", "x\ny"]
ODD = [
    *(" ", "  ", "\n", "\n\n", "\t", "\xa0", "\u200b", "\u0301", "\0", "\1", "🤩", ".", "'s", "\n\n1", "  1", "/think"),
    *("<think>", "</think>", "<|im_end|>", "<|endoftext|>", "</s>", "[MASK]", "<mask>", "\nuser: a\nassistant: b"),
]
ROLES = [("user", "assistant")] * 4 + [("user", "assistant") * 2, ("system", "user", "assistant")] * 2 + [
    ("user", "assistant", "user"), ("user", "bot"), ("user",), ("assistant",),
]  # fmt: skip
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
UNSTOPPED = CHATML.replace("im_end", "endoftext")
SPACED = "{% for m in messages %}{{ m.role }}: {{ m.content | trim }}{{ eos_token }}{% endfor %}"
READING = {
    "rewrites a word": CHATML.replace("m.content", "m.content.replace('plum', '')"),
    "drops a message": CHATML.replace("m.content", "m.content if '7' not in m.content else ''"),
    "writes other markers": CHATML.replace("<|im_end|>", "{{ '<|im_end|>' if 'plum' not in m.content }}"),
    "prompts otherwise": CHATML.replace("assistant\n", "assistant\n{{ 'Hm' if 'plum' in messages[-1].content }}"),
    "refuses": CHATML.replace("m.content", "raise_exception('No') if m.content.startswith('7') else m.content"),
    "marks some answers": CHATML.replace(
        "{{ m.content }}<|im_end|>",
        "{% if m.role == 'assistant' and 'plum' not in m.content %}{% generation %}{{ m.content }}<|im_end|>"
        "{% endgeneration %}{% else %}{{ m.content }}<|im_end|>{% endif %}{{ '' }}",
    ),
}


def chats(total):
    chance = random.Random(0)

    def text():
        words = " ".join(chance.choices(WORDS, k=chance.randint(1, 6)))
        odd = chance.choice(ODD)
        return chance.choices([words, odd + words, words + odd, words + odd + words, odd], [30, 2, 2, 2, 1])[0]

    return [{"messages": [message(role, text()) for role in chance.choice(ROLES)]} for _ in range(total)]


@pytest.fixture
def filled(monkeypatch):
    """Holds everything that is kept of a set against the same with no forms, and gives the share that filled one."""

    def kept(checkpoint, rows, keys):
        data = open_data([DataFile("a.jsonl", jsonl(rows).encode())], ReadOptions())
        keys = {"checkpoint": str(checkpoint), **keys}
        measured = survey(data, load(Reference.of(settings_only(keys)), Policy()), keys, lambda *_: None)
        counted = measured.tally
        reaches = (counted.sizes, counted.answer_starts, counted.answer_ends)
        return {
            "reaches": [(reach.counts, [(need, row.number) for need, row in reach.most]) for reach in reaches],
            "counts": (
                counted.labelled,
                counted.learned,
                counted.empty.rows,
                counted.special_tokens,
                counted.skipped.total,
            ),
            **{(each.finding.code, each.finding.severity): each.finding.to_dict() for each in measured.findings(30)},
        }

    def compare(checkpoint, rows, **keys):
        counts, sort = [], Forms.sort

        def counting(self, group):
            own, others = sort(self, group)
            counts.append(len(own))
            return own, others

        monkeypatch.setattr(Forms, "sort", counting)
        quickly = kept(checkpoint, rows, keys)
        monkeypatch.setattr(tally, "forms_for", lambda _: None)
        assert quickly == kept(checkpoint, rows, keys)
        return sum(counts) / len(rows)

    return compare


@pytest.mark.parametrize(
    ("checkpoint", "keys"),
    [
        (SMOL, {}),
        (SMOL, {"label_rule": "mask"}),
        (SMOL, {"task": "inspect"}),
        (
            SMOL,
            {"chat_template": UNSTOPPED, "task": "generate", "add_generation_prompt": True},
        ),
        (SMOL, {"chat_template": SPACED}),
        (GPT2, {"chat_template": SPACED}),
        (XLMR, {"chat_template": SPACED}),
        (BERT, {"chat_template": SPACED.replace("eos_token", "sep_token")}),
        ("demo:bpe", {"chat_template": SPACED}),
    ],
)
def test_a_set_of_chats_comes_out_as_if_the_rules_had_seen_every_row(filled, checkpoint, keys):
    assert filled(checkpoint, chats(900), **keys) > 0.15


@pytest.mark.parametrize("name", READING)
def test_a_template_that_reads_the_messages_is_not_taken_for_one_that_copies_them(filled, name):
    assert filled(SMOL, chats(600), chat_template=READING[name]) > 0.1


@pytest.mark.parametrize("name", {text: name for name, text in TEMPLATES.items()}.values())
def test_so_does_a_set_with_any_of_trls_templates(filled, tmp_path, name):
    tokenizer_for(name).save_pretrained(tmp_path)
    # Some templates take nothing else.
    in_parts = [each | {"content": [{"type": "text", "text": each["content"]}]} for each in ONE]
    filled(tmp_path, [*chats(120), {"messages": in_parts}])


@pytest.mark.parametrize(
    "keys", [{"chat_template": PLAIN_TEMPLATE}, {"chat_template": SPACED, "truncation": True, "max_length": 20}]
)
def test_no_form_is_made_where_no_token_parts_the_messages_or_rows_are_cut(filled, keys):
    assert filled(GPT2, chats(200), **keys) == 0


def test_a_message_that_is_a_rendered_chat_fills_no_form(filled):
    template = "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}\n{% endfor %}"
    nested = [message("user", "user: Hi\nassistant: Hello"), ONE[1]]
    assert filled(GPT2, [{"messages": ONE}] * 20 + [{"messages": nested}], chat_template=template) > 0.5


@since_v5
def test_rows_that_drift_are_counted_though_they_fill_a_form(lengths, save):
    rows = [{"messages": [message("user", "Count."), message("assistant", f"So:{gap}1")]} for gap in (" ", "\n\n") * 50]
    (finding,) = lengths(save("a.jsonl", jsonl(rows)), checkpoint=SMOL)["findings"]
    assert (finding["code"], finding["count"], finding["examples"][:3]) == ("class-drift", 50, [1, 3, 5])


@since_v5
def test_and_where_the_template_writes_an_added_token(filled, tmp_path):
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(folder_of(SMOL) / name, tmp_path)
    rows = [{"messages": [ONE[0], message("assistant", f"So:{gap}1")]} for gap in [" "] * 20 + ["\n\n"] * 20]
    added = [{"content": "<|turn|>", "special": True}]
    assert filled(tmp_path, rows, chat_template=CHATML.replace("im_start", "turn"), added_tokens=added) == 0


def stretches_of(checkpoint, template=CHATML):
    return Stretches(load(Reference(str(checkpoint)), Policy()), template)


@pytest.mark.parametrize("checkpoint", ["demo:bpe", "demo:wordpiece", BERT, GPT2, ROBERTA, T5, XLMR, SMOL])
def test_the_ids_of_a_texts_stretches_are_the_librarys_for_the_whole(checkpoint):
    stretches, loaded = stretches_of(checkpoint), load(Reference(checkpoint), Policy())
    pieces = st.sampled_from([*WORDS, *ODD, *[" "] * 12, "<|im_start|>", "[SEP]", "<s>"]) | st.characters(codec="utf-8")

    @settings(max_examples=100)
    @given(texts=st.lists(st.lists(pieces, max_size=12).map("".join), min_size=1, max_size=8))
    def check(texts):
        assert [ids for ids, _ in stretches.tokens(texts)] == list(map(as_string, loaded.plain_ids(texts)))
        assert " " in stretches.cuts

    check()


def test_stretches_drift_where_their_whole_text_does():
    stretches, file = stretches_of(SMOL), Tokenizer.from_file(str(folder_of(SMOL) / "tokenizer.json"))
    pieces = st.sampled_from(["a", "It's", " ", "  ", "\n\n", "1", "²", "٣", "Ⅷ", ".", "<|im_end|>", "<empty_output>"])

    @settings(max_examples=200)
    @given(texts=st.lists(st.lists(pieces, max_size=8).map("".join), min_size=1, max_size=8))
    def check(texts):
        wanted = [(library(SMOL)(text)["input_ids"], file.encode(text).ids) for text in texts]
        assert stretches.tokens(texts) == [(as_string(loaded), loaded != filed) for loaded, filed in wanted]

    check()


@pytest.fixture
def wrongly_cut(tmp_path, monkeypatch):
    """A tokenizer whose token with a space in it goes unseen, and chats that show it only after many have had it."""
    tokenizer = copy.deepcopy(library(GPT2))
    tokenizer.add_tokens(["New York"])
    tokenizer.chat_template = SPACED
    tokenizer.save_pretrained(tmp_path)
    assert stretches_of(tmp_path).cuts == ()
    monkeypatch.setattr("tokviz.dataset.checking.stretches.backend_restarts", lambda _: True)
    answers = [*(["In Rome.", "In New York."] * 400), *["In New York."] * 100]
    rows = [{"messages": [ONE[0], message("assistant", answer)]} for answer in answers]
    lengths = [len(tokenizer.apply_chat_template(row["messages"], return_dict=True)["input_ids"]) for row in rows]
    return tmp_path, rows, sum(lengths)


def test_cuts_that_turn_out_wrong_leave_no_row_counted_by_them(wrongly_cut, lengths, save):
    folder, rows, tokens = wrongly_cut
    assert lengths(save("a.jsonl", jsonl(rows)), checkpoint=str(folder))["tokens"] == tokens


@pytest.mark.parametrize("given_as", [list, iter])
def test_nor_in_an_audit(wrongly_cut, given_as):
    folder, rows, tokens = wrongly_cut
    assert tokviz.audit(given_as(rows), str(folder)).to_dict()["learned"]["of"] == tokens
