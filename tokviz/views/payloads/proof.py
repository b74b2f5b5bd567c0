"""A finished proof, as the page shows it."""

from typing_extensions import TypedDict

from tokviz.encoding import Batch
from tokviz.proof.outcome import Proof, Reading, Way
from tokviz.views.payloads.findings import RemarkPayload
from tokviz.wording import listing, quote

_TWO_MEASURES = (
    "The output is from generate(), which corrects positions by itself, and is what counts for generation. "
    "The logits are from a plain call over the text's own tokens, and are what counts for training and scoring."
)


class ReadingPayload(TypedDict):
    way: str
    used: bool
    output: str
    difference: str
    verdict: str
    same: bool


class TrialPayload(TypedDict):
    title: str
    alone: str
    readings: list[ReadingPayload]


class ProofPayload(TypedDict):
    remarks: list[RemarkPayload]
    notes: str
    output: str | None
    measure: str
    trials: list[TrialPayload]


def proof_payload(proof: Proof, batch: Batch) -> ProofPayload:
    used = Way(batch.plan.padding_side, batch.returns_mask)
    generating = batch.case.task == "generate" and proof.kind == "decoder"
    holds, headline, detail = proof.verdict(used, generating)
    remarks: list[RemarkPayload] = [{"tone": "good" if holds else "warning", "headline": headline, "detail": detail}]
    if proof.untrained:
        remarks.append(
            {
                "tone": "warning",
                "headline": f"The embedding of {listing(map(quote, proof.untrained))} is about zero.",
                "detail": "The model was never trained on that: train the embeddings, or avoid the token.",
            }
        )
    return {
        "remarks": remarks,
        "notes": " ".join([*([_TWO_MEASURES] if proof.kind == "decoder" else []), *proof.notes]),
        "output": {"classifier": "probabilities", "encoder": None}.get(proof.kind, "greedy output"),
        "measure": proof.measure,
        "trials": [
            {
                "title": f"{trial.label}, padded from {trial.length:,} to {trial.width:,}",
                "alone": trial.alone,
                "readings": [_reading(reading, used, generating) for reading in trial.readings],
            }
            for trial in proof.trials
        ],
    }


def _reading(reading: Reading, used: Way, generating: bool) -> ReadingPayload:
    by_chance = generating and reading.same_output and not reading.way.suits_generation
    return {
        "way": str(reading.way),
        "used": reading.way == used,
        "output": reading.output,
        "difference": f"{reading.difference:.2g}" if reading.difference < 10 else f"{reading.difference:.0f}",
        "verdict": "same continuation, by chance" if by_chance else reading.verdict,
        "same": not by_chance and (reading.same_output if generating else reading.same_numbers),
    }
