"""Each right answer, against a direct call of the library: on every control, other checkpoints and other texts."""

import copy
import json
import re
from collections import Counter
from contextlib import suppress
from functools import cache
from itertools import product

import pytest

from tests.support.quick import import_torch
from tests.support.running import BERT, GPT2, ROBERTA, SMOL, T5, folder_of, library, run_case
from tokviz.case import Case
from tokviz.checkpoints import Reference, load
from tokviz.lessons.catalog import catalog
from tokviz.lessons.prose import NotApplicableError
from tokviz.lessons.quiz import quiz
from tokviz.ui.pages.learn.lesson_visit import stand_ins

# That on pictures needs a processor, and has its own tests.
LESSONS = {name: lesson for name, lesson in catalog().lessons.items() if name != "pictures"}
ARGUMENTS = ("add_special_tokens", "padding", "padding_side", "truncation", "max_length", "stride")


@cache
def changed(checkpoint, pad_fix, *added):
    tokenizer = copy.deepcopy(library(checkpoint))
    if pad_fix:
        tokenizer.add_special_tokens({"pad_token": tokenizer.eos_token if pad_fix == "eos-as-pad" else "[PAD]"})
    tokenizer.add_tokens(list(added))
    return tokenizer


@cache
def tiny_reader(checkpoint):
    """A one-layer model of the checkpoint's kind, with random weights."""
    import_torch()
    from transformers import AutoConfig, AutoModel

    config = AutoConfig.from_pretrained(folder_of(checkpoint), num_hidden_layers=1, vocab_size=8, pad_token_id=0)
    model = AutoModel.from_config(config, attn_implementation="eager").eval()
    return model.get_encoder() if config.is_encoder_decoder else model


class Direct:
    """The case's call, made without tokviz."""

    def __init__(self, case):
        self.case = case
        self.tokenizer = tokenizer = changed(case["checkpoint"], case.get("pad_fix"), *case.get("added_tokens", ()))
        tokenizer.truncation_side = case.get("truncation_side", "right")
        if "batch" in case:
            self.batch = case["batch"]
            return
        if "chats" in case:
            case = {**case, "texts": [self.rendered(case.get("add_generation_prompt"))], "add_special_tokens": False}
        ending = (tokenizer.eos_token or "") if case.get("append_eos") else ""
        self.texts = [text + ending for text in case["texts"]]
        self.whole = tokenizer(self.texts, add_special_tokens=False)
        arguments = {key: case[key] for key in (*ARGUMENTS, "return_overflowing_tokens") if key in case}
        try:
            self.batch = tokenizer(self.texts, case.get("pairs"), return_special_tokens_mask=True, **arguments)
        except ValueError:
            self.batch = None
        else:
            self.ids, self.masks = self.batch["input_ids"], self.batch["attention_mask"]
            self.kept = self.batch["special_tokens_mask"][0].count(0)

    def learns_eos(self):
        from transformers import DataCollatorForLanguageModeling, DataCollatorForSeq2Seq

        rows = [{"input_ids": ids, "labels": ids} for ids in self.tokenizer(self.texts)["input_ids"]]
        if self.case.get("label_rule") == "mask":
            batch = DataCollatorForSeq2Seq(self.tokenizer, return_tensors="np")(rows)
        else:
            stock = DataCollatorForLanguageModeling(self.tokenizer, mlm=False, return_tensors="np")
            batch = stock([{"input_ids": row["input_ids"]} for row in rows])
        return self.tokenizer.eos_token_id in batch["labels"][0]

    def rendered(self, prompt, stop=None):
        options = {"chat_template": self.case.get("chat_template"), "add_generation_prompt": bool(prompt)}
        return self.tokenizer.apply_chat_template(self.case["chats"][0][:stop], tokenize=False, **options)

    def tokens_on(self, start, stop):
        spans = self.whole.encodings[0].offsets
        return sum(first < stop and last > start for first, last in spans)

    def in_messages(self):
        contents = [each["content"] for each in self.case["chats"][0]]
        return sum(self.tokens_on(at := self.texts[0].rindex(each), at + len(each)) for each in contents)

    def learned(self):
        if self.case["label_rule"] == "mask":
            return len(self.ids[0]) - 1
        return self.tokens_on(len(self.rendered(True, -1)), len(self.texts[0].rstrip()))

    def sees(self, masked=True):
        """For each token of row 1, which tokens get any of its attention."""
        model, torch = tiny_reader(self.case["checkpoint"]), import_torch()
        mask = torch.tensor(self.masks[:1])
        output = model(torch.ones_like(mask) * 5, attention_mask=mask if masked else None, output_attentions=True)
        return output.attentions[0][0, 0] > 0

    def leaks(self):
        real = import_torch().tensor(self.masks[0]) == 1
        return bool(self.sees(masked=False)[real][:, ~real].any())

    def trained(self):
        from tokenizers import Tokenizer, models, trainers

        tokenizer = Tokenizer(models.BPE(unk_token="?"))
        tokenizer.train_from_iterator(self.texts[0].split(), trainers.BpeTrainer(min_frequency=2, special_tokens=["?"]))
        return tokenizer

    def first_pair(self):
        pair = "".join(json.loads(self.trained().to_str())["model"]["merges"][0])
        return Counter(self.texts[0][at : at + 2] for at in range(len(self.texts[0])))[pair]

    def attention_on_padding(self):
        torch = import_torch()
        mask = torch.tensor(self.masks[0])
        share = ((1.0 + torch.tensor(self.ids[0]) % 2) * mask).softmax(0)[mask == 0].sum()
        return "none" if share == 0 else "most" if share > 0.505 else "some"

    def bugs(self):
        spelled = set(self.tokenizer.all_special_ids) & {id for ids in self.whole["input_ids"] for id in ids}
        found = {
            "ragged-batch": len(set(map(len, self.ids))) > 1,
            "right-padded-generation": self.case["task"] == "generate" and not all(mask[-1] for mask in self.masks),
            "eos-not-learned": self.case["task"] == "train" and not self.learns_eos(),
            "special-token-in-text": spelled - {self.tokenizer.unk_token_id, self.tokenizer.eos_token_id},
        }
        return {code for code, holds in found.items() if holds} or {"none"}


def longest_word(text):
    return max(re.finditer(r"\w+", text), key=lambda found: len(found[0])).span()


ORACLES = {
    "tokens": [
        lambda d: d.tokens_on(*longest_word(d.texts[0])),
        lambda d: d.tokenizer.decode(d.ids[0], clean_up_tokenization_spaces=False) == d.texts[0],
    ],
    "offsets": [
        lambda d: d.batch.token_to_chars(0, len(d.ids[0]) - 1).start,
        lambda d: d.tokens_on(0, 1) > 1,
    ],
    "special-tokens": [lambda d: len(d.ids[0]), lambda d: d.kept],
    "padding": [
        lambda d: d.ids[0].count(d.tokenizer.pad_token_id),
        lambda d: sum(ids.count(d.tokenizer.pad_token_id) for ids in d.ids),
    ],
    "attention-mask": [
        lambda d: sum(d.masks[0]),
        lambda d: sum(d.batch["special_tokens_mask"][0]),
        lambda d: int(d.sees()[2].sum()),
        Direct.attention_on_padding,
    ],
    "truncation": [
        lambda d: len(d.whole["input_ids"][0]) - d.kept,
        lambda d: d.whole.token_to_chars(0, len(d.whole[0]) - 1) in d.batch[0].offsets,
        lambda d: len(d.ids),
    ],
    "pairs": [lambda d: sum(d.batch["token_type_ids"][0]), lambda d: d.ids[0] != d.ids[1]],
    "left-or-right": [lambda d: "text" if d.masks[0][-1] else "padding", lambda d: d.masks[0].index(1)],
    "no-pad-token": [lambda d: "pads" if d.batch else "error", Direct.learns_eos],
    "find-the-bug": [Direct.bugs] * 5,
    "bpe-training": [
        Direct.first_pair,
        lambda d: d.trained().get_vocab_size() - 1,
        lambda d: len(d.trained().encode(d.texts[1].split()[0])),
    ],
    "chat-templates": [
        lambda d: len(d.ids[0]) > 2 * d.in_messages(),
        lambda d: sum(id in d.tokenizer.all_special_ids for id in d.ids[0]),
        lambda d: d.texts[0] == d.rendered(True),
        Direct.learned,
    ],
    "what-attention-sees": [
        lambda d: d.masks[0].count(0),
        lambda d: int(d.sees()[d.masks[0].index(1) + 1].sum()),
        lambda d: d.batch["position_ids"][0][-1] + 1,
        Direct.leaks,
    ],
}


def test_every_lesson_loads_and_has_its_oracles():
    assert catalog().faults == []
    assert {name: len(lesson.questions) for name, lesson in LESSONS.items()} == {
        name: len(oracles) for name, oracles in ORACLES.items()
    }


QUESTIONS = [(name, number) for name in ORACLES for number in range(len(ORACLES[name]))]


def check(name, number, keys):
    """As the page does it, with what the checkpoint lacks filled in."""
    question = LESSONS[name].questions[number]
    keys = {key: value for key, value in {**question.case, **keys}.items() if value is not None}
    if keys["checkpoint"] != question.case["checkpoint"]:
        if keys["checkpoint"] != question.demo:
            keys.pop("pad_fix", None)
        keys |= stand_ins(question, keys, load(Reference(keys["checkpoint"])).facts)
    if library(keys["checkpoint"]).eos_token is None:
        keys.pop("append_eos", None)
    case = Case.from_dict(keys)
    asked = quiz(LESSONS[name], question, run_case(case))
    direct = Direct(case.to_dict())
    assert direct.batch or (name, number) == ("no-pad-token", 0), "a call that raises was graded"
    right = ORACLES[name][number](direct)
    rights = (
        right if isinstance(right, set) else {("yes" if right else "no") if isinstance(right, bool) else str(right)}
    )
    foreseen = {each for each in asked.answers if asked.label(each) != "Something else"}
    assert foreseen == rights or (rights == {"none"} and not foreseen), keys
    assert not re.search(r"\bNone\b|Undefined", str([asked.asks, asked.tells])), keys
    return asked


@pytest.mark.parametrize("on_demo", [False, True])
@pytest.mark.parametrize(("name", "number"), QUESTIONS)
def test_the_right_answer_is_the_librarys(name, number, on_demo):
    question = LESSONS[name].questions[number]
    assert question.before, "it opens on nothing to look at"
    controls = {**question.controls, **({"checkpoint": [question.demo]} if on_demo else {})}
    for values in product(*controls.values()):
        assert "Something else" not in check(name, number, dict(zip(controls, values, strict=True))).choices.values()


@pytest.mark.parametrize("checkpoint", [BERT, GPT2, ROBERTA, T5, SMOL])
def test_on_any_checkpoint_and_text_a_question_is_graded_rightly_or_does_not_apply(checkpoint):
    graded = set()
    for (name, number), text in product(QUESTIONS, [None, "", "Hi", "So, unbelievably 深 long " * 4 + "a text"]):
        texts = LESSONS[name].questions[number].case.get("texts")
        with suppress(NotApplicableError):
            check(
                name,
                number,
                {"checkpoint": checkpoint, "texts": texts and [texts[0] if text is None else text, *texts[1:]]},
            )
            graded.add(name)
    for_decoders = set() if checkpoint in (GPT2, SMOL) else {"left-or-right", "chat-templates"}
    assert graded == ORACLES.keys() - for_decoders - ({"find-the-bug"} if checkpoint == T5 else set())


def test_find_the_bug_has_four_different_bugs_and_a_sound_batch():
    lesson = LESSONS["find-the-bug"]
    answers = [quiz(lesson, each, run_case(Case.from_dict(each.case))).answer for each in lesson.questions]
    assert len(set(answers)) == 5
    assert "none" in answers
