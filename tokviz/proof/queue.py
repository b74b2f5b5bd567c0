"""Proofs run one at a time, so that one model is in memory."""

import threading

from tokviz.checkpoints import Policy
from tokviz.checkpoints.loading.hub_cache import discard_damaged
from tokviz.encoding import Batch
from tokviz.errors import TokvizError, first_line
from tokviz.jobs import Progress
from tokviz.proof.outcome import Proof
from tokviz.proof.weights import UnsuitableModelError, fetch, find_weights, is_weights

_ONE_AT_A_TIME = threading.Lock()


def run_proof(batch: Batch, policy: Policy, progress: Progress) -> Proof:
    while not _ONE_AT_A_TIME.acquire(timeout=0.2):
        progress("Waiting for another proof to finish", None)
    try:
        weights = find_weights(batch.checkpoint, policy)
        folder = fetch(weights, policy, progress)
        from tokviz.proof.running import prove

        try:
            return prove(batch, folder, weights.kind, progress)
        except UnsuitableModelError:
            if weights.origin.kind == "hub":
                discard_damaged(folder, weights.origin.name, is_weights)
            raise
    except TokvizError:
        raise
    except Exception as error:  # A model can fail in any way, and the page must say so.
        raise TokvizError(f"The model could not run this batch ({first_line(error)}): try another model.") from error
    finally:
        _ONE_AT_A_TIME.release()
