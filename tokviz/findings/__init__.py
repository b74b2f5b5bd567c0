"""Rules that name what is wrong with a batch, and offer the fix."""

from tokviz.encoding import Batch
from tokviz.findings import characters, embeddings, generation, length, padding, settings, sides, training, vocabulary
from tokviz.findings.finding import SEVERITIES, Finding, Fix, Rule

__all__ = ["RULES", "Finding", "Fix", "find"]

RULES: tuple[Rule, ...] = (
    padding.no_pad_token,
    settings.impossible_settings,
    padding.ragged_batch,
    length.exceeds_model_limit,
    embeddings.id_out_of_range,
    sides.right_padded_generation,
    sides.left_padded_positions,
    sides.model_pad_unset,
    generation.prompt_ends_in_eos,
    generation.no_room_to_reply,
    training.eos_not_learned,
    length.no_length_limit,
    length.text_truncated,
    vocabulary.unknown_tokens,
    vocabulary.special_token_in_text,
    characters.text_dropped,
    characters.offsets_misaligned,
    characters.offsets_unavailable,
)


def find(batch: Batch) -> tuple[Finding, ...]:
    """Every finding about the batch, the gravest first."""
    findings = filter(None, (rule(batch) for rule in RULES))
    return tuple(sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)))
