"""Runs of a model take turns, so that one model is in memory."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from tokviz.checkpoints import Policy
from tokviz.checkpoints.loading.hub_cache import discard_damaged
from tokviz.encoding import Batch
from tokviz.errors import TokvizError, first_line
from tokviz.jobs import Progress
from tokviz.proof import process
from tokviz.proof.attention import Attention
from tokviz.proof.inputs import ModelInputs, for_attention, for_proof
from tokviz.proof.outcome import Proof
from tokviz.proof.weights import ProofKind, UnsuitableModelError, fetch, find_weights, is_weights

_ONE_AT_A_TIME = threading.Lock()


def run_proof(batch: Batch, policy: Policy, progress: Progress) -> Proof:
    proof: Proof = _run("prove", for_proof, batch, policy, progress)
    return proof


def run_attention(batch: Batch, row: int, policy: Policy, progress: Progress) -> Attention:
    attention: Attention = _run("attend", partial(for_attention, number=row), batch, policy, progress)
    return attention


def _run(
    task: process.Task,
    prepare: Callable[[Batch, Path, ProofKind], ModelInputs],
    batch: Batch,
    policy: Policy,
    progress: Progress,
) -> Any:
    while not _ONE_AT_A_TIME.acquire(timeout=0.2):
        progress("Waiting for another run to finish", None)
    try:
        checkpoint = batch.checkpoint
        weights = find_weights(checkpoint, policy)
        folder = fetch(weights, policy, progress)
        inputs = prepare(batch, folder, weights.kind)
        return process.run(task, inputs, checkpoint, progress)
    except process.ModelFault as fault:
        if weights.origin.kind == "hub":
            discard_damaged(folder, weights.origin.name, is_weights)
        raise UnsuitableModelError(f"The model of {checkpoint.origin.name} {fault}", weights.kind) from None
    except RuntimeError as error:
        raise TokvizError(f"The model could not run this batch ({first_line(error)}): try another model.") from error
    finally:
        _ONE_AT_A_TIME.release()
