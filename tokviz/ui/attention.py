"""The real attention weights under Who sees whom, for any page that shows it."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import NonNegativeInt

from tokviz.ui.page import Action
from tokviz.ui.proof_panel import AttentionPanel, AttentionStatus
from tokviz.ui.session.session import State
from tokviz.ui.session.visit import Visit


@dataclass
class _Weights(State):
    # By the identity of the visit, since a lesson has a case of its own.
    panels: dict[int, AttentionPanel] = field(default_factory=dict)

    def end(self) -> None:
        for panel in self.panels.values():
            panel.cancel()


def attention_panel(visit: Visit) -> AttentionPanel:
    return visit.session.state(_Weights).panels.setdefault(id(visit), AttentionPanel())


def attention_status(visit: Visit) -> AttentionStatus | None:
    batch = visit.report().batch
    return attention_panel(visit).payload(batch, visit.policy) if batch and not batch.is_target else None


class RunAttention(Action):
    type: Literal["attend"]
    row: NonNegativeInt

    def perform(self, visit: Visit) -> None:
        panel = attention_panel(visit)
        panel.row = self.row
        if batch := visit.report().batch:
            panel.start(batch, visit.policy)


class StopAttention(Action):
    type: Literal["stop-attending"]

    def perform(self, visit: Visit) -> None:
        attention_panel(visit).cancel()


class ChooseRow(Action):
    type: Literal["attention-row"]
    row: NonNegativeInt

    def perform(self, visit: Visit) -> None:
        attention_panel(visit).row = self.row


class ChooseHead(Action):
    type: Literal["head"]
    layer: NonNegativeInt
    head: NonNegativeInt

    def perform(self, visit: Visit) -> None:
        attention_panel(visit).head = self.layer, self.head


ATTENTION_ACTIONS = (RunAttention, StopAttention, ChooseRow, ChooseHead)
