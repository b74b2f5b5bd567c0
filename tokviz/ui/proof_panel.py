"""One visitor's proof: what it would download, how far it has come, and what it found."""

from dataclasses import dataclass

from typing_extensions import TypedDict

from tokviz.checkpoints import Checkpoint, Policy
from tokviz.encoding import Batch
from tokviz.errors import TokvizError
from tokviz.jobs import Job
from tokviz.proof.outcome import Proof
from tokviz.proof.queue import run_proof
from tokviz.proof.weights import UnsuitableModelError, Weights, find_weights, megabytes
from tokviz.views.payloads.proof import ProofPayload, proof_payload


class ProofStatus(TypedDict, total=False):
    offer: str
    busy: str
    fraction: float | None
    cancels: bool
    refusal: str
    instead: str | None
    """A checkpoint that the proof can run on."""
    result: ProofPayload
    stale: bool


@dataclass
class ProofPanel:
    _sizing: tuple[Checkpoint, Job[Weights]] | None = None
    _proving: tuple[Batch, Job[Proof]] | None = None

    def start(self, batch: Batch, policy: Policy) -> None:
        self.cancel()
        self._proving = batch, Job(lambda progress: run_proof(batch, policy, progress))

    def cancel(self) -> None:
        if self._proving:
            self._proving[1].cancel()
        self._proving = self._sizing = None

    def payload(self, batch: Batch, policy: Policy) -> ProofStatus:
        checkpoint = batch.checkpoint.unchanged
        shown: ProofStatus = {}
        if self._proving:
            proven, job = self._proving
            if job.running:
                return {"busy": job.step, "fraction": job.fraction, "cancels": True}
            if proven.checkpoint.unchanged is checkpoint and job.result:
                shown = {"result": proof_payload(job.result, proven), "stale": proven.case != batch.case}
            elif proven.case == batch.case and job.error:
                return _refusal(job.error)
        if self._sizing is None or self._sizing[0] is not checkpoint:
            self._sizing = checkpoint, Job(lambda _: find_weights(checkpoint, policy))
        sizing = self._sizing[1]
        if sizing.running:
            return {"busy": "Looking for the weights", **shown}
        if sizing.error:
            return _refusal(sizing.error) | shown
        size = sizing.result and sizing.result.download_bytes
        run = "Run it again" if shown else "Run the model"
        return {"offer": f"Download the weights ({megabytes(size)}) and run" if size else run, **shown}


def _refusal(error: TokvizError) -> ProofStatus:
    return {"refusal": str(error), "instead": error.instead if isinstance(error, UnsuitableModelError) else None}
