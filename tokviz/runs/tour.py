"""A run as the steps that the explorer goes through, the worst first."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from tokviz.case import Case
from tokviz.case.links import RECORDED
from tokviz.checkpoints import Checkpoint
from tokviz.findings.coverage import Coverage
from tokviz.report import Report
from tokviz.runs.judged import Judged
from tokviz.runs.recording import Call
from tokviz.runs.report import RunReport
from tokviz.wording import count, visible

_KINDS = {
    "training": "Training batch",
    "evaluation": "Evaluation batch",
    "generate": "Generation batch",
    "cached": "Cached step",
    "tokenizer": "Tokenizer call",
    "collator": "Collator call",
}
_NO_TOKENIZER = "No tokenizer was found, so only the ids' range and length are checked."
_READ_BY = {"model": "No tokenizer was seen, so the ids are read with the model's own.", "none": _NO_TOKENIZER}
_LONGEST_PLACE = 200


@dataclass(frozen=True)
class _Unsure(Report):
    """Of a call that raised or was not read whole, for which a lack of findings is no good news."""

    @property
    def coverage(self) -> Coverage:
        return super().coverage if self.batch else Coverage((), (("batch", "the call has no rows"),))

    @property
    def all_clear(self) -> None:
        return None


@dataclass(frozen=True)
class Step:
    title: str
    # How many findings of each severity it has, in words.
    verdict: str
    error: str | None
    remarks: tuple[str, ...]
    # With the findings that the run gives this call.
    report: Report


@dataclass(frozen=True, eq=False)
class Tour:
    steps: tuple[Step, ...]
    # By the names that the steps' cases have for them, which name no path and no repository.
    checkpoints: dict[str, Checkpoint]
    lines: tuple[str, ...]

    @classmethod
    def of(cls, run: RunReport) -> "Tour":
        names: dict[Checkpoint, str] = {}
        steps = []
        for judged in sorted(run.judged, key=lambda each: each.gravity):
            if not (judged.reports or judged.findings or judged.call.error):
                continue
            if judged.checkpoint not in names:
                names[judged.checkpoint] = _name(judged.checkpoint, set(names.values()))
            reports = _reports(judged, names[judged.checkpoint])
            for number, report in enumerate(reports, 1):
                part = f", part {number} of {len(reports)}" if len(reports) > 1 else ""
                error = visible(str(judged.call.error)) if judged.call.error else None
                steps.append(Step(_title(judged.call, run) + part, _verdict(report), error, _remarks(judged), report))
        # In the terminal, the findings of all calls follow these lines.
        lines = tuple(visible(re.sub(r" See [\w, -]+ below\.$", "", line)) for line in [*run.lines, *run.unchecked])
        return cls(tuple(steps), {name: checkpoint for checkpoint, name in names.items()}, lines)


def _name(checkpoint: Checkpoint, taken: set[str]) -> str:
    last = re.split(r"[/\\]", checkpoint.origin.name.rstrip("/\\"))[-1]
    name = RECORDED + (re.sub(r"[^\w.-]+", "-", last)[:40] or "tokenizer")
    return next(each for each in (name, *(f"{name}-{n + 2}" for n in range(len(taken)))) if each not in taken)


def _reports(judged: Judged, name: str) -> list[Report]:
    if not judged.reports:
        return [_Unsure(Case(checkpoint=name, texts=("",)), judged.findings)]
    kind = _Unsure if judged.call.error or judged.whose == "none" else Report
    reports = []
    for each in judged.reports:
        case = each.case.model_copy(update={"checkpoint": name})
        findings = judged.findings if len(judged.reports) == 1 else each.findings
        reports.append(kind(case, findings, each.batch and replace(each.batch, case=case)))
    return reports


def _title(call: Call, run: RunReport) -> str:
    models = run.recording.models
    number = f" {call.number:,}" if call.number else ""
    model = f" of {models[call.model].class_name[:_LONGEST_PLACE]}" if call.model and len(models) > 1 else ""
    place = f" at {where[-_LONGEST_PLACE:]}" if (where := run.where(call)) else ""
    return visible(_KINDS[call.kind] + number + model + place)


def _verdict(report: Report) -> str:
    counts = Counter(finding.severity for finding in report.findings)
    return ", ".join(count(number, severity) for severity, number in counts.items()) or "no finding"


def _remarks(judged: Judged) -> tuple[str, ...]:
    is_explained = any(finding.severity == "error" for finding in judged.findings)
    remarks = (
        "Nothing in what it was given explains that." if judged.call.error and not is_explained else None,
        _READ_BY.get(judged.whose) if judged.reports else "This call has no rows to show.",
    )
    return tuple(filter(None, remarks))
