"""The case of a question, on whichever checkpoint the learner has picked."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tokviz.case import Case
from tokviz.case.inputs import INPUT_KEYS
from tokviz.case.keywords import EncodeKeys
from tokviz.checkpoints import Checkpoint, Reference, load
from tokviz.checkpoints.facts.tokenizer import TokenizerFacts
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE
from tokviz.errors import TokvizError
from tokviz.lessons.lesson import Question
from tokviz.ui.session.visit import OF_ONE_CHECKPOINT, Visit


@dataclass
class LessonVisit(Visit):
    """What stands in for a PAD or a template is worked out on each use, and never enters the history."""

    question: Question = field(init=False)
    # The lessons' checkpoints that did not load.
    unreachable: set[str] = field(default_factory=set)

    def ask(self, question: Question) -> None:
        self.question = question
        self.start(Case.from_dict(question.case))
        self._avoid_unreachable()

    def reword(self, question: Question) -> None:
        """Take a newer version of the question. What the learner has changed stays."""
        old, new = (Case.from_dict(each.case).to_dict() for each in (self.question, question))
        kept = {key for key in {*old, *self.values} if self.values.get(key) != old.get(key)}
        if self.values["checkpoint"] == self.question.demo and old["checkpoint"] in self.unreachable:
            kept -= {"checkpoint", "revision", "model"}
        for together in (INPUT_KEYS, ("checkpoint", *OF_ONE_CHECKPOINT)):
            if not kept.isdisjoint(together):
                kept.update(together)
        self.question = question
        self.amend({key: new.get(key) for key in {*old, *new} - kept - {"version"}})
        self._avoid_unreachable()

    def pick(self, name: str) -> None:
        """The question's own checkpoint comes back as the question has set it up."""
        super().pick(name)
        if name == self.question.case["checkpoint"]:
            self.amend({key: self.question.case.get(key) for key in OF_ONE_CHECKPOINT})

    def choose(self, key: str, value: object) -> None:
        """Set a control. The question's PAD was meant for its own checkpoint, unless it is a control too."""
        changes, case = {key: value}, self.question.case
        if key == "checkpoint" and "pad_fix" not in self.question.controls:
            changes |= {each: case.get(each) if value == case[key] else None for each in ("pad_fix", "pad_token")}
        self.set(changes)

    def load(self) -> None:
        super().load()
        if self.load_failed and (name := self.settings["checkpoint"]) in self.question.checkpoints:
            self.unreachable.add(name)
            self._avoid_unreachable()

    def _avoid_unreachable(self) -> None:
        if self.settings["checkpoint"] in self.unreachable:
            self.amend({"checkpoint": self.question.demo, "revision": None, "model": None})

    def stand_ins(self) -> EncodeKeys:
        try:
            return stand_ins(self.question, self.values, super().checkpoint().facts)
        except TokvizError:  # `checkpoint` raises it for the page.
            return {}

    def case(self) -> Case:
        case = super().case()
        return case.apply(lacking) if (lacking := self.stand_ins()) else case

    def checkpoint(self) -> Checkpoint:
        if pad_fix := self.stand_ins().get("pad_fix"):
            return load(Reference.of(self.settings_case().apply({"pad_fix": pad_fix})), self.policy)
        return super().checkpoint()


def stand_ins(question: Question, values: Mapping[str, object], facts: TokenizerFacts) -> EncodeKeys:
    """What another checkpoint lacks for the question: a PAD, unless that is its subject, and a chat template."""
    changes: EncodeKeys = {}
    if values["checkpoint"] == question.case["checkpoint"]:
        return changes
    offered = question.controls.get("pad_fix")
    is_about_pad = offered and (None in offered or not question.case.get("pad_fix"))
    if facts.pad is None and (values.get("padding") or "padding" in question.controls) and not is_about_pad:
        changes["pad_fix"] = (Case.from_dict(question.case).pad_fix or "eos-as-pad") if facts.eos else "add-pad"
    if "chats" in values and not (facts.chat_template or values.get("chat_template")):
        changes["chat_template"] = PLAIN_TEMPLATE
    return changes
