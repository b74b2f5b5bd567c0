"""Running the rules for a pasted batch on each recorded call."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from tokviz.checkpoints import Checkpoint
from tokviz.dataset.live.harms import Cuts
from tokviz.dataset.live.sources import Gap
from tokviz.dataset.live.weights import Weights, new_token_frozen, weigh
from tokviz.encoding import Batch
from tokviz.encoding.filler import right_masks
from tokviz.findings import Finding, find
from tokviz.findings.finding import SEVERITIES, gravest_first
from tokviz.findings.pasted.mask import mask_mismatch
from tokviz.findings.pictures.calls import pictures_not_passed, refusal_in
from tokviz.findings.pictures.counts import image_tokens_mismatch
from tokviz.findings.task.training import eos_not_learned
from tokviz.report import Report
from tokviz.runs import crashes
from tokviz.runs.batches import batches_of, writes
from tokviz.runs.readers import Readers, Whose
from tokviz.runs.recording import Call, Recording

_OF_LEARNING = (eos_not_learned.code, "answer-truncated")
# These hold whatever the tokens are.
_WITHOUT_A_TOKENIZER = (
    "id-out-of-range",
    "index-out-of-range",
    "label-out-of-range",
    "exceeds-model-limit",
    "shape-mismatch",
    "image-tokens-mismatch",
)


@dataclass(frozen=True)
class Judged:
    call: Call
    findings: tuple[Finding, ...]
    # What the explorer can show of it: more than one where it has more rows than a case holds.
    reports: tuple[Report, ...]
    checkpoint: Checkpoint
    whose: Whose

    @property
    def gravity(self) -> tuple[bool, list[int]]:
        """Lower is worse."""
        counts = [-sum(each.severity == severity for each in self.findings) for severity in SEVERITIES]
        return self.call.error is None, counts


def judge(recording: Recording, may_load: bool) -> tuple[list[Judged], list[Gap]]:
    readers, gaps = Readers(recording, may_load), list[Gap]()
    weights: dict[Checkpoint, Weights] = {}
    judged = []
    fed = {call.model for call in recording.calls if not _is_a_dummy(call)}
    for call in recording.calls:
        checkpoint, whose = readers.of(call)
        if call.model is None:
            judged += [_of_arguments(call, checkpoint, whose, recording)] if crashes.is_a_crash(call, recording) else []
            continue
        model = recording.models[call.model]
        if checkpoint not in weights and whose == "program":
            weights[checkpoint] = weigh(model, checkpoint, lambda name: readers.named(name, call.folder))  # noqa: B023
        batches = batches_of(call, checkpoint, (model.generation or {}).get("max_new_tokens"), gaps)
        reports = []
        for batch in batches:
            found = _findings(call, batch, whose, weights.get(checkpoint, Weights()))
            excused = (_excused(each, call, batch, call.model in fed) for each in found)
            reports.append(Report(batch.case, gravest_first(excused), batch))
        findings = gravest_first(
            {(each.code, each.severity): each for one in reports[::-1] for each in one.findings}.values()
        )
        if call.error and not any(each.severity == "error" for each in findings):
            causes = (crashes.with_the_error(each, call) for each in crashes.causes_in_the_call(call, checkpoint))
            findings = (*causes, *findings)
        judged.append(Judged(call, findings, tuple(reports), checkpoint, whose))
    gaps += [("the program's tokenizer", why.rstrip(".")) for why in readers.faults.values()]
    return _with_cuts(_with_stops_of_the_whole_run(judged)), gaps


def _findings(call: Call, batch: Batch, whose: Whose, weights: Weights) -> Iterator[Finding]:
    found = [*find(batch), *(crashes.causes_in_types(call, batch) if call.error else ())]
    found = _with_pictures(found, call, batch)
    found += [weights.mismatch] if weights.mismatch else []
    if call.kind == "training" and (ids := frozenset().union(*map(weights.frozen_in, batch.rows))):
        found.append(new_token_frozen(ids, weights, batch.checkpoint))
    for finding in found:
        if whose == "none" and not (finding.code in _WITHOUT_A_TOKENIZER and finding.severity == "error"):
            continue
        if finding.code in _OF_LEARNING and (call.kind != "training" or batch.rows[0].labels is None):
            continue
        yield (
            crashes.with_the_error(finding, call) if crashes.is_the_cause(finding, call, batch.checkpoint) else finding
        )


def _excused(finding: Finding, call: Call, batch: Batch, gets_texts: bool) -> Finding:
    """The call shows what a pasted batch does not: some warnings do no harm to what the model is asked for."""
    if finding.severity != "warning" or call.error or "labels" in call.fields:
        return finding
    if gets_texts and _is_a_dummy(call):
        why = "The batch is all zeros or all ones, so it may be a warm-up."
    elif (
        finding.code == mask_mismatch.code
        and call.kind == "evaluation"
        and writes(batch.checkpoint)
        and batch.checkpoint.kind == "decoder"
        and "attention_mask" not in call.fields
        and all(mask == sorted(mask, reverse=True) for mask in right_masks(batch))
    ):
        why = "No token sees the padding after it, so this harms only code that reads the outputs at the padding."
    else:
        return finding
    return replace(finding, severity="note", detail=f"{finding.detail} {why}")


def _is_a_dummy(call: Call) -> bool:
    rows = call.fields.get("input_ids")
    if not (isinstance(rows, list) and rows and isinstance(rows[0], list)):
        return False
    return any(rows == [[id] * len(rows[0])] * len(rows) for id in (0, 1))


def _with_pictures(found: list[Finding], call: Call, batch: Batch) -> list[Finding]:
    """What the model did with the image tokens outweighs what was worked out for them."""
    errors = [each for each in found if (each.code, each.severity) == (image_tokens_mismatch.code, "error")]
    if call.error is None:
        detail = "This model did not raise on that, so it may get only a part of the picture, or none."
        found = [replace(each, severity="warning", detail=detail) if each in errors else each for each in found]
    said = refusal_in(call.error.message) if call.error and not errors else None
    return [*found, *filter(None, [said, pictures_not_passed(batch, call.shapes)])]


def _of_arguments(call: Call, checkpoint: Checkpoint, whose: Whose, recording: Recording) -> Judged:
    is_known = whose == "program" or call.kind == "collator"
    shown = crashes.replayed(call, checkpoint) if is_known else None
    causes = [each for each in shown.findings if each.severity == "error"] if shown else []
    causes = causes or list(filter(None, [refusal_in(call.error.message if call.error else "")]))
    causes = causes or (list(crashes.causes_in_arguments(call, checkpoint)) if is_known else [])
    findings = tuple(crashes.with_the_error(each, call) for each in causes)
    later = takewhile(lambda each: each is not call, reversed(recording.calls))
    if not recording.has_failed and any(each.model for each in later):
        findings = tuple(
            replace(each, severity="note", detail=f"{each.detail} The program went on to a model.") for each in findings
        )
    return Judged(call, findings, (shown,) if shown else (), checkpoint, whose)


def _with_cuts(judged: list[Judged]) -> list[Judged]:
    """Whether most rows are cut short shows only in all that a model got, and not in one batch."""
    by_model: defaultdict[str | None, Cuts] = defaultdict(Cuts)
    for each in judged:
        for row in (row for one in each.reports if one.batch and each.call.model for row in one.batch.rows):
            by_model[each.call.model].add(0, None, row.input_ids[row.real.start : row.real.stop])

    def with_cut(each: Judged) -> Judged:
        cuts, lengths = by_model[each.call.model], each.call.cuts_at
        found = cuts.finding(each.checkpoint, lengths) if max(cuts.lengths, default=0) in lengths else None
        if not (found and each.reports):
            return each
        # The texts are not recorded, so it stays a guess how much was cut.
        note = replace(found[0], severity="note")
        reports = tuple(replace(one, findings=(*one.findings, note)) for one in each.reports)
        return replace(each, findings=(*each.findings, note), reports=reports)

    return list(map(with_cut, judged))


def _with_stops_of_the_whole_run(judged: list[Judged]) -> list[Judged]:
    """Rows that were cut, or sliced from a long text, end in no EOS. The model learns to stop from the others."""
    stopping = {
        each.call.model
        for each in judged
        if each.call.kind == "training" and any(one.batch and _learns_a_stop(one.batch) for one in each.reports)
    }
    scoring = {each.call.model for each in judged if each.call.has_backward is False}
    scoring -= {each.call.model for each in judged if each.call.has_backward}

    def softened(finding: Finding, each: Judged) -> Finding:
        if finding.code != eos_not_learned.code or len(each.reports) > 1 or not (batch := each.reports[0].batch):
            return finding
        if any(batch.rows[row].input_ids[at] in batch.checkpoint.stop_ids for row, at, _ in finding.cells):
            return finding
        if each.call.model in scoring:
            return replace(
                finding, severity="note", headline="No gradient was taken, so these rows may be only scored."
            )
        if each.call.model in stopping:
            return replace(finding, severity="note", headline="The model learns to stop from other rows, not these.")
        if len(batch.rows) > 1 and len(widths) == 1 and not any(row.turns for row in batch.rows):
            return replace(finding, severity="note", headline="These rows may be blocks of a longer text.")
        return finding

    widths = {len(row.real) for each in judged for one in each.reports if one.batch for row in one.batch.rows}
    return [replace(each, findings=gravest_first(softened(one, each) for one in each.findings)) for each in judged]


def _learns_a_stop(batch: Batch) -> bool:
    stops = batch.checkpoint.stop_ids
    return any(
        row.input_ids[at] in stops for row in batch.rows if row.labels is not None for at in row.learned(row.real[1:])
    )
