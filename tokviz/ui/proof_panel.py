"""One visitor's runs of a model: what they would download, how far they have come, and what they found."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar, cast

from typing_extensions import TypedDict

from tokviz.checkpoints import Checkpoint, Policy
from tokviz.encoding import Batch
from tokviz.errors import TokvizError
from tokviz.jobs import Job, Progress
from tokviz.proof.attention import Attention
from tokviz.proof.inputs import check_attention
from tokviz.proof.outcome import Proof
from tokviz.proof.queue import run_attention, run_proof
from tokviz.proof.weights import Weights, find_weights, megabytes
from tokviz.ui.page import Action
from tokviz.ui.session.session import State
from tokviz.ui.session.visit import Visit
from tokviz.views.payloads.attention import AttentionPayload, attention_payload
from tokviz.views.payloads.proof import ProofPayload, proof_payload

T = TypeVar("T")
# A small model that is in memory answers this soon, and its weights then never leave the screen.
_GRACE_SECONDS = 0.25


class RunStatus(TypedDict, total=False):
    offer: str
    busy: str
    fraction: float | None
    cancels: bool
    refusal: str
    mayPass: bool
    instead: str | None
    """A checkpoint whose model can be run."""


class ProofStatus(RunStatus, total=False):
    result: ProofPayload
    stale: bool


class AttentionStatus(RunStatus, total=False):
    result: AttentionPayload


@dataclass
class _Runs(State, Generic[T]):
    _sizing: tuple[Checkpoint, Job[Weights]] | None = None
    _last: tuple[Batch, Job[T]] | None = None

    def end(self) -> None:
        if self._last:
            self._last[1].cancel()
        self._last = self._sizing = None

    def _start(self, batch: Batch, work: Callable[[Progress], T]) -> None:
        self.end()
        self._last = batch, Job(work)

    def _last_on(self, checkpoint: Checkpoint) -> tuple[Batch, Job[T]] | None:
        return self._last if self._last and self._last[0].checkpoint.unchanged is checkpoint.unchanged else None

    def _status(self, batch: Batch, policy: Policy, label: str) -> RunStatus:
        checkpoint = batch.checkpoint.unchanged
        if self._last:
            ran, job = self._last
            if job.running:
                return {"busy": job.step, "fraction": job.fraction, "cancels": True}
            if job.error and ran.case == batch.case:
                return _refusal(job.error)
        if self._sizing is None or self._sizing[0] is not checkpoint:
            self._sizing = checkpoint, Job(lambda _: find_weights(checkpoint, policy))
        sizing = self._sizing[1]
        if sizing.running:
            return {"busy": "Looking for the weights"}
        if sizing.error:
            return _refusal(sizing.error)
        size = sizing.result and sizing.result.download_bytes
        return {"offer": f"Download the weights ({megabytes(size)}) and run" if size else label}


def _refusal(error: TokvizError) -> RunStatus:
    return {"refusal": str(error), "instead": error.remedy.get("checkpoint"), "mayPass": error.may_pass}


class ProofPanel(_Runs[Proof]):
    def start(self, batch: Batch, policy: Policy) -> None:
        self._start(batch, lambda progress: run_proof(batch, policy, progress))

    def payload(self, batch: Batch, policy: Policy) -> ProofStatus:
        ran, job = self._last_on(batch.checkpoint) or (batch, None)
        proof = job.result if job and not job.running else None
        status = cast(ProofStatus, self._status(batch, policy, "Run it again" if proof else "Run the model"))
        if proof:
            status.update({"result": proof_payload(proof, ran), "stale": ran.case != batch.case})
        return status


class CancelProof(Action):
    type: Literal["cancel"]

    def perform(self, visit: Visit) -> None:
        visit.state(ProofPanel).end()


@dataclass
class AttentionPanel(_Runs[Attention]):
    """Once it has run, it follows the case for as long as the checkpoint stays."""

    row: int = 0
    # The layer and the head. None stands for the one that leaks most.
    head: tuple[int, int] | None = None
    _ran_row: int = 0

    def start(self, batch: Batch, policy: Policy) -> None:
        row = self._ran_row = min(self.row, len(batch.rows) - 1)
        self._start(batch, lambda progress: run_attention(batch, row, policy, progress))

    def payload(self, batch: Batch, policy: Policy) -> AttentionStatus:
        try:
            check_attention(batch, min(self.row, len(batch.rows) - 1))
        except TokvizError as error:
            return cast(AttentionStatus, _refusal(error))
        if self._last and self._last_on(batch.checkpoint):
            if not (self._last[1].running or self._is_of(batch)):
                self.start(batch, policy)
                self._last[1].wait(_GRACE_SECONDS)
            job = self._last[1]
            if job.running or not self._is_of(batch):
                return {"busy": job.step, "fraction": job.fraction, "cancels": True}
            if job.result:
                return {"result": attention_payload(job.result, batch, self._ran_row, self.head)}
        return cast(AttentionStatus, self._status(batch, policy, "Show the model's weights"))

    def _is_of(self, batch: Batch) -> bool:
        assert self._last
        return (self._last[0].case, self._ran_row) == (batch.case, min(self.row, len(batch.rows) - 1))
