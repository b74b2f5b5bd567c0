"""The real attention weights under Who sees whom, for any page that shows it."""

from typing import Literal

from pydantic import NonNegativeInt

from tokviz.ui.page import Action
from tokviz.ui.proof_panel import AttentionPanel, AttentionStatus
from tokviz.ui.session.visit import Visit


def attention_status(visit: Visit) -> AttentionStatus | None:
    batch = visit.report().batch
    return visit.state(AttentionPanel).payload(batch, visit.policy) if batch and not batch.is_target else None


class RunAttention(Action):
    type: Literal["attend"]
    row: NonNegativeInt

    def perform(self, visit: Visit) -> None:
        visit.state(AttentionPanel).row = self.row
        if batch := visit.report().batch:
            visit.state(AttentionPanel).start(batch, visit.policy)


class StopAttention(Action):
    type: Literal["stop-attending"]

    def perform(self, visit: Visit) -> None:
        visit.state(AttentionPanel).end()


class ChooseRow(Action):
    type: Literal["attention-row"]
    row: NonNegativeInt

    def perform(self, visit: Visit) -> None:
        visit.state(AttentionPanel).row = self.row


class ChooseHead(Action):
    type: Literal["head"]
    layer: NonNegativeInt
    head: NonNegativeInt

    def perform(self, visit: Visit) -> None:
        visit.state(AttentionPanel).head = self.layer, self.head


ATTENTION_ACTIONS = (RunAttention, StopAttention, ChooseRow, ChooseHead)
