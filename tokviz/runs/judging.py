"""Running the rules for a pasted batch on each recorded call."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from tokviz.checkpoints import Checkpoint
from tokviz.dataset.live.harms import Cuts
from tokviz.dataset.live.sources import Gap
from tokviz.dataset.live.weights import Weights, new_token_frozen, weigh
from tokviz.encoding import Batch
from tokviz.findings import Finding, find
from tokviz.findings.finding import gravest_first
from tokviz.findings.pictures.calls import pictures_not_passed, refusal_in
from tokviz.findings.pictures.counts import image_tokens_mismatch
from tokviz.report import Report
from tokviz.runs import crashes
from tokviz.runs.batches import batches_of
from tokviz.runs.excuses import OF_LEARNING, excused, is_a_dummy, with_sampled_answers, with_stops_of_the_whole_run
from tokviz.runs.judged import Judged
from tokviz.runs.readers import Readers, Whose
from tokviz.runs.recording import Call, Recording
from tokviz.wording import quote

# These hold whatever the tokens are.
_WITHOUT_A_TOKENIZER = (
    "id-out-of-range",
    "index-out-of-range",
    "label-out-of-range",
    "exceeds-model-limit",
    "shape-mismatch",
    "image-tokens-mismatch",
)


def judge(recording: Recording, may_load: bool) -> tuple[list[Judged], list[Gap]]:
    readers, gaps = Readers(recording, may_load), list[Gap]()
    weights: dict[Checkpoint, Weights] = {}
    judged = []
    fed = {call.model for call in recording.calls if not is_a_dummy(call)}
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
            found = (excused(each, call, batch, call.model in fed) for each in found)
            reports.append(Report(batch.case, gravest_first(found), batch))
        findings = gravest_first(
            {(each.code, each.severity): each for one in reports[::-1] for each in one.findings}.values()
        )
        if call.error and not any(each.severity == "error" for each in findings):
            causes = (crashes.with_the_error(each, call) for each in crashes.causes_in_the_call(call, checkpoint))
            findings = (*causes, *findings)
        judged.append(Judged(call, findings, tuple(reports), checkpoint, whose))
    gaps += [("the program's tokenizer", why.rstrip(".")) for why in readers.faults.values()]
    gaps += [(f"calls inside {quote(name)}", "it is compiled with the model in it") for name in recording.unseen]
    return _with_cuts(with_stops_of_the_whole_run(list(with_sampled_answers(judged)))), gaps


def _findings(call: Call, batch: Batch, whose: Whose, weights: Weights) -> Iterator[Finding]:
    found = [*find(batch), *(crashes.causes_in_types(call, batch) if call.error else ())]
    found = _with_pictures(found, call, batch)
    found += [weights.mismatch] if weights.mismatch else []
    if call.kind == "training" and (ids := frozenset().union(*map(weights.frozen_in, batch.rows))):
        found.append(new_token_frozen(ids, weights, batch.checkpoint))
    for finding in found:
        if whose == "none" and not (finding.code in _WITHOUT_A_TOKENIZER and finding.severity == "error"):
            continue
        if finding.code in OF_LEARNING and (call.kind != "training" or batch.rows[0].labels is None):
            continue
        yield (
            crashes.with_the_error(finding, call) if crashes.is_the_cause(finding, call, batch.checkpoint) else finding
        )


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
            by_model[each.call.model].add(0, None, row.real_ids)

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
