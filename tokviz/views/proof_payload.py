"""A finished proof, as the page shows it."""

from typing import Any

from tokviz.encoding import Batch
from tokviz.proof.outcome import Proof, Reading, Way
from tokviz.wording import listing, quote

_TWO_MEASURES = (
    "The output is from generate(), which corrects positions by itself, and is what counts for generation. "
    "The logits are from a plain call over the text's own tokens, and are what counts for training and scoring."
)


def proof_payload(proof: Proof, batch: Batch) -> dict[str, Any]:
    used = Way(batch.plan.padding_side, batch.returns_mask)
    generating = batch.case.task == "generate" and proof.kind == "decoder"
    holds, headline, detail = proof.verdict(used, generating)
    remarks = [{"tone": "good" if holds else "warning", "headline": headline, "detail": detail}]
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
                "readings": [
                    {
                        "way": str(reading.way),
                        "used": reading.way == used,
                        "output": reading.output,
                        "difference": f"{reading.difference:.2g}"
                        if reading.difference < 10
                        else f"{reading.difference:.0f}",
                        **_judged(reading, generating),
                    }
                    for reading in trial.readings
                ],
            }
            for trial in proof.trials
        ],
    }


def _judged(reading: Reading, generating: bool) -> dict[str, Any]:
    if generating and reading.same_output and not reading.way.suits_generation:
        return {"verdict": "same continuation, by chance", "same": False}
    return {"verdict": reading.verdict, "same": reading.same_output if generating else reading.same_numbers}
