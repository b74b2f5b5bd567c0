"""Each right answer, against a direct call of the library: on every control's values, and on the demos."""

import copy
from itertools import product

import pytest

from tests.support.quick import import_torch
from tests.support.running import folder_of, library, run_case
from tokviz.case import Case
from tokviz.lessons.catalog import catalog
from tokviz.lessons.quiz import quiz

LESSONS = catalog().lessons
ARGUMENTS = ("add_special_tokens", "padding", "padding_side", "truncation", "max_length", "stride")


class Direct:
    """The case's call, made without tokviz."""

    def __init__(self, case):
        self.case, self.tokenizer = case, library(case["checkpoint"])
        if {"pad_fix", "added_tokens", "truncation_side"} & case.keys():
            self.tokenizer = copy.deepcopy(self.tokenizer)
        tokenizer = self.tokenizer
        if fix := case.get("pad_fix"):
            tokenizer.add_special_tokens({"pad_token": tokenizer.eos_token if fix == "eos-as-pad" else "[PAD]"})
        if "added_tokens" in case:
            tokenizer.add_tokens(case["added_tokens"])
        tokenizer.truncation_side = case.get("truncation_side", "right")
        self.texts = [text + (tokenizer.eos_token if case.get("append_eos") else "") for text in case["texts"]]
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

    def third_token_sees(self):
        """In a one-layer model of the checkpoint's kind, with random weights."""
        torch = import_torch()
        from transformers import AutoConfig, AutoModel

        config = AutoConfig.from_pretrained(folder_of(self.case["checkpoint"]), num_hidden_layers=1)
        model = AutoModel.from_config(config, attn_implementation="eager").eval()
        return int((model(torch.tensor(self.ids), output_attentions=True).attentions[0][0, 0, 2] > 0).sum())

    def attention_on_padding(self):
        torch = import_torch()
        mask = torch.tensor(self.masks[0])
        share = ((1.0 + torch.tensor(self.ids[0]) % 2) * mask).softmax(0)[mask == 0].sum()
        return "none" if share == 0 else "most" if share > 0.505 else "some"

    def bug(self):
        if len(set(map(len, self.ids))) > 1:
            return "ragged-batch"
        if self.case["task"] == "generate" and not all(mask[-1] for mask in self.masks):
            return "right-padded-generation"
        if self.case["task"] == "train":
            return "none" if self.learns_eos() else "eos-not-learned"
        spelled = set(self.tokenizer.all_special_ids) & {id for ids in self.whole["input_ids"] for id in ids}
        return "special-token-in-text" if spelled - {self.tokenizer.unk_token_id} else "none"


def compared(tokens, words):
    return "more" if tokens > words else "same" if tokens == words else "fewer"


ORACLES = {
    "tokens": [
        lambda d: compared(len(d.ids[0]), len(d.texts[0].split())),
        lambda d: d.tokenizer.decode(d.ids[0], clean_up_tokenization_spaces=False) == d.texts[0],
    ],
    "offsets": [
        lambda d: d.batch.token_to_chars(0, len(d.ids[0]) - 1).start,
        lambda d: len(d.tokenizer.tokenize(d.texts[0][0])) > 1,
    ],
    "special-tokens": [lambda d: len(d.ids[0]), lambda d: d.kept],
    "padding": [
        lambda d: d.ids[0].count(d.tokenizer.pad_token_id),
        lambda d: sum(ids.count(d.tokenizer.pad_token_id) for ids in d.ids),
    ],
    "attention-mask": [
        lambda d: sum(d.masks[0]),
        lambda d: sum(d.batch["special_tokens_mask"][0]),
        Direct.third_token_sees,
        Direct.attention_on_padding,
    ],
    "truncation": [
        lambda d: len(d.whole["input_ids"][0]) - d.kept,
        lambda d: d.batch.char_to_token(0, len(d.texts[0]) - 1) is not None,
        lambda d: len(d.ids),
    ],
    "pairs": [lambda d: sum(d.batch["token_type_ids"][0]), lambda d: d.ids[0] != d.ids[1]],
    "left-or-right": [lambda d: "text" if d.masks[0][-1] else "padding", lambda d: d.masks[0].index(1)],
    "no-pad-token": [lambda d: "pads" if d.batch else "error", Direct.learns_eos],
    "find-the-bug": [Direct.bug] * 5,
}


def test_every_lesson_loads_and_has_its_oracles():
    assert catalog().faults == []
    assert {name: len(lesson.questions) for name, lesson in LESSONS.items()} == {
        name: len(oracles) for name, oracles in ORACLES.items()
    }


@pytest.mark.parametrize("on_demo", [False, True])
@pytest.mark.parametrize(("name", "number"), [(name, n) for name in ORACLES for n in range(len(ORACLES[name]))])
def test_the_right_answer_is_the_librarys(name, number, on_demo):
    question = LESSONS[name].questions[number]
    controls = {**question.controls, **({"checkpoint": [question.demo]} if on_demo else {})}
    for values in product(*controls.values()):
        case = Case.from_dict({**question.case, **dict(zip(controls, values, strict=True))})
        asked = quiz(LESSONS[name], question, run_case(case))
        right = ORACLES[name][number](Direct(case.to_dict()))
        assert asked.answer == (("yes" if right else "no") if isinstance(right, bool) else str(right)), values
        assert "Something else" not in asked.choices.values()


def test_find_the_bug_has_four_different_bugs_and_a_sound_batch():
    lesson = LESSONS["find-the-bug"]
    answers = [quiz(lesson, each, run_case(Case.from_dict(each.case))).answer for each in lesson.questions]
    assert len(set(answers)) == 5
    assert "none" in answers
