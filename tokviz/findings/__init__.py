"""Rules that name what is wrong with a batch, and offer the fix."""

from tokviz.encoding import Batch
from tokviz.findings import (
    answers,
    audit,
    characters,
    chats,
    drift,
    embeddings,
    generation,
    joins,
    labels,
    length,
    padding,
    settings,
    sides,
    spans,
    targets,
    training,
    vocabulary,
)
from tokviz.findings.finding import Finding, Fix, Rule, gravest_first

__all__ = ["Finding", "Fix", "find"]

# These need only the rows.
_ROW_RULES: tuple[Rule, ...] = (
    padding.ragged_batch,
    length.exceeds_model_limit,
    embeddings.id_out_of_range,
    answers.nothing_to_learn,
    sides.right_padded_generation,
    sides.left_padded_positions,
    sides.model_pad_unset,
    generation.prompt_ends_in_eos,
    generation.empty_prompt,
    generation.no_room_to_reply,
    training.eos_not_learned,
    joins.double_bos,
    labels.prompt_is_trained,
)
_CALL_RULES: tuple[Rule, ...] = (
    padding.no_pad_token,
    settings.impossible_settings,
    answers.answer_truncated,
    spans.answer_in_no_window,
    answers.boundary_merge,
    chats.no_generation_prompt,
    chats.turn_end_not_a_stop,
    chats.template_drops_content,
    joins.words_glued,
    joins.added_token_splits_word,
    *_ROW_RULES,
    chats.no_assistant_mask,
    drift.class_drift,
    length.no_length_limit,
    length.text_truncated,
    vocabulary.unknown_tokens,
    vocabulary.special_token_in_text,
    characters.text_dropped,
    characters.offsets_misaligned,
    characters.offsets_unavailable,
)
_AUDIT_RULES: tuple[Rule, ...] = (
    audit.shape_mismatch,
    audit.ragged_labels,
    audit.mask_mismatch,
    audit.labels_on_padding,
    labels.labels_already_shifted,
    labels.pad_in_labels,
    labels.tags_misaligned,
    *_ROW_RULES,
    audit.unknown_ids,
)


def find(batch: Batch) -> tuple[Finding, ...]:
    """Every finding about the batch, the gravest first."""
    findings = [finding for rule in (_AUDIT_RULES if batch.given else _CALL_RULES) if (finding := rule(batch))]
    if batch.given:
        findings = [audit.as_advice(finding) for finding in findings]
    return gravest_first([*findings, *targets.target_findings(batch, findings)])
