"""Running the rules on a batch, so that one cause gives one finding."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from tokviz.case import Case
from tokviz.case.trainers import model_fields
from tokviz.checkpoints import Checkpoint
from tokviz.encoding import Batch, Cells, Source, encode
from tokviz.findings.finding import Fault, Finding, Fix, gravest_first, merged
from tokviz.findings.pasted.advice import as_advice, with_fields
from tokviz.findings.registry import Rule, inputs_of, rules_for
from tokviz.findings.targets import of_the_targets

# Their cells count in each text's tokens, which is enough to tell whether one fault explains another.
Spots = dict[Rule, tuple[Cells, ...]]


def find(batch: Batch) -> tuple[Finding, ...]:
    """Every finding about the batch, the gravest first."""
    faults, mended = _run(batch, rules_for(inputs_of(batch), batch.case.task), is_worded=True)
    findings = [rule.finding(fault) for rule, fault in faults.items()]
    for rule, fault in _in_the_targets(mended, is_worded=True).items():
        if not (rule.is_about_the_call and rule in faults):
            findings.append(of_the_targets(rule.finding(fault), batch))
    return gravest_first(map(as_advice, findings) if batch.given else findings)


def faults_in(batch: Batch, rules: Sequence[Rule]) -> dict[Rule, Fault]:
    """For a data set, which needs no wording, and counts a fault of a row's targets as one of that row."""
    faults, mended = _run(batch, rules, is_worded=False)
    for rule, fault in _in_the_targets(mended, is_worded=False).items():
        if rule in rules:
            faults[rule] = fault._replace(cells=fault.cells + faults[rule].cells) if rule in faults else fault
    return faults


def _in_the_targets(batch: Batch, is_worded: bool) -> dict[Rule, Fault]:
    if batch.target is None:
        return {}
    rules = [each for each in rules_for(("targets",)) if each.suits(inputs_of(batch.target))]
    return _run(batch.target, rules, is_worded)[0]


def _run(batch: Batch, rules: Sequence[Rule], is_worded: bool) -> tuple[dict[Rule, Fault], Batch]:
    """The faults, and the batch without those that mislead."""
    faults, mended = {}, batch
    for rule in rules:
        if (fault := rule.run(mended, is_worded)) is None:
            continue
        faults[rule] = fault
        if rule.misleads:
            faults[rule] = fault._replace(fixes=tuple(_alone(fix, mended, batch) for fix in fault.fixes))
            if fault.fixes and "batch" in fault.fixes[0].set:
                mended = encode(batch.case.model_copy(update=dict(fault.fixes[0].set)), batch.checkpoint)
    return unexplained(faults), mended


def spots_in(sources: Sequence[Source], rules: Iterable[Rule], case: Case, checkpoint: Checkpoint) -> Spots:
    """Where rules that have a `spot` fire, with no batch made."""
    spots: Spots = {}
    for rule in rules:
        assert rule.spot
        for number, source in enumerate(sources):
            if (tokens := rule.spot(source, case, checkpoint)) is not None:
                spots[rule] = (*spots.get(rule, ()), *[(number, token, token + 1) for token in tokens])
    return spots


def unexplained(faults: dict[Rule, Fault]) -> dict[Rule, Fault]:
    if len(faults) < 2:
        return faults
    return {rule: fault for rule, fault in faults.items() if not _is_explained(rule, faults)}


def _is_explained(rule: Rule, faults: Mapping[Rule, Fault]) -> bool:
    causes = [cell for other, fault in faults.items() if other.code in rule.explained_by for cell in fault.cells]
    return bool(causes and faults[rule].cells) and merged([*causes, *faults[rule].cells]) == merged(causes)


def _alone(fix: Fix, mended: Batch, batch: Batch) -> Fix:
    """The fix without the earlier ones' changes to other fields."""
    before = model_fields(mended.case.batch or {})
    changed = {name: value for name, value in fix.set.get("batch", {}).items() if value != before.get(name)}
    return replace(fix, set=with_fields(batch, **changed)) if changed else fix
