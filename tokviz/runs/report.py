"""The result of a run: what its models were given, and what is wrong with it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tokviz.dataset.live.sources import Gap
from tokviz.errors import TokvizError
from tokviz.findings import Finding
from tokviz.findings.coverage import Coverage
from tokviz.findings.finding import gravest_first
from tokviz.recorder.calls import OF_A_PROCESSOR
from tokviz.report import Report
from tokviz.runs.crashes import is_fatal
from tokviz.runs.judged import Judged
from tokviz.runs.judging import judge
from tokviz.runs.recording import Call, Recording
from tokviz.wording import count, listing, quote

_MOST_EXAMPLES = 10
_MOST_CRASHES = 3
_PURPOSES = {"training": "for training", "evaluation": "for evaluation", "generate": "to generate from"}
NO_MODEL = (
    "No model was called, so no batch was checked. tokviz sees the models of transformers in Python 3.9 or newer, "
    "unless a process drops PYTHONPATH or calls them only from inside compiled code."
)


@dataclass(frozen=True)
class RunReport:
    recording: Recording
    judged: Sequence[Judged]
    gaps: Sequence[Gap]

    @classmethod
    def of(cls, recording: Recording, may_load: bool = False) -> "RunReport":
        """`may_load` is for a recording that was made here and now, whose names can be trusted."""
        return cls(recording, *judge(recording, may_load))

    @property
    def batches(self) -> list[Judged]:
        return [each for each in self.judged if each.call.model and each.call.kind != "cached"]

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """One for each fault and each line that leads to it, worded for the batch that raised or else for the first."""
        alike: dict[tuple[str, str, str | None], list[tuple[int, Finding]]] = defaultdict(list)
        batches = self.batches
        for number, each in enumerate([*batches, *(each for each in self.judged if not each.call.model)]):
            for finding in each.findings:
                found = alike[finding.code, finding.severity, self.where(each.call)]
                found.insert(0 if each.call.error else len(found), (number, finding))
        findings = []
        for (_, _, where), found in alike.items():
            finding, numbers = replace(found[0][1], where=where or "a library's own thread"), [at for at, _ in found]
            if numbers[0] < len(batches):
                headline = f"{len(numbers):,} of {_batches(len(batches))}: {finding.headline}"
                finding = replace(
                    finding, headline=headline, count=len(numbers), examples=tuple(numbers[:_MOST_EXAMPLES])
                )
            findings.append(finding)
        return gravest_first(findings)

    @property
    def lines(self) -> list[str]:
        """What was recorded, and how the program ended."""
        faults = [f"The recorder had a fault, so some calls may be missing: {each}" for each in self.recording.faults]
        has_trained = any(each.call.kind == "training" for each in self.judged)
        stop = f"The command was stopped there{'' if has_trained else ', before any call for training'}."
        stopped = [stop] if self.recording.was_stopped else []
        return [*(list(self._given()) or [NO_MODEL]), *stopped, *self._crashes(), *faults]

    @property
    def summary(self) -> str:
        return " ".join(self.lines)

    @property
    def coverage(self) -> Coverage:
        read = [each for each in self.batches if each.whose != "none"]
        of_batches = Coverage.of_all({one.coverage for each in read for one in each.reports})
        unread = any(each.reports and each.whose == "none" for each in self.batches)
        gaps = [*self.gaps, *([("tokens, masks and labels", "no tokenizer was found")] if unread else [])]
        checked = of_batches.checked or (("ids", "length") if unread else ())
        return Coverage(checked, tuple(dict.fromkeys([*of_batches.not_checked, *gaps])))

    @property
    def all_clear(self) -> str | None:
        coverage = self.coverage
        if not coverage.checked or any(finding.severity != "note" for finding in self.findings):
            return None
        return f"No {'warning or error' if self.findings else 'problem'} was found in these batches. {coverage}"

    @property
    def unchecked(self) -> list[str]:
        return [f"Not checked: {what}, as {why}." for what, why in dict.fromkeys(self.gaps)]

    @property
    def worst_first(self) -> list[tuple[Judged, Report]]:
        return [(each, one) for each in sorted(self.judged, key=lambda each: each.gravity) for one in each.reports]

    @property
    def worst(self) -> Report:
        if not (shown := self.worst_first):
            raise TokvizError("No batch was recorded, so there is none to show.")
        return shown[0][1]

    def to_dict(self) -> dict[str, Any]:
        coverage = self.coverage
        return {
            "findings": [finding.to_dict() for finding in self.findings],
            "batches": len(self.batches),
            "summary": self.summary,
            "checked": list(coverage.checked),
            "not_checked": [{"what": what, "why": why} for what, why in coverage.not_checked],
        }

    def where(self, call: Call) -> str | None:
        """A worker that was started afresh has none of the user's frames."""
        endings = (each.where for each in self.recording.endings if is_fatal(call, self.recording))
        return call.where or next(endings, None)

    def _given(self) -> Iterator[str]:
        alike = defaultdict(list)
        for each in self.batches:
            model = self.recording.models[each.call.model or ""]
            alike[model.class_name, model.name, each.call.kind, each.whose, each.checkpoint.origin.name].append(
                each.call
            )
        for (class_name, name, kind, whose, tokenizer), calls in alike.items():
            shapes = [shape for call in calls if len(shape := call.shapes.get("input_ids", [])) == 2]
            size = (
                f", of {_range([rows for rows, _ in shapes])} × {_range([ids for _, ids in shapes])} ids"
                if shapes
                else ""
            )
            places = f" at {listing(wheres, 3)}" if (wheres := [call.where for call in calls if call.where]) else ""
            named = f"{class_name} ({name})" if name else class_name
            reader = {
                "program": "" if tokenizer in (name, "your tokenizer") else f" The tokenizer is {quote(tokenizer)}.",
                "model": " No tokenizer was seen, so the ids are read with the model's own.",
                "none": " No tokenizer was found, so only the ids' range and length are checked.",
            }[whose]
            yield f"{named} got {_batches(len(calls))} {_PURPOSES[kind]}{size}{places}.{reader if shapes else ''}"

    def _crashes(self) -> list[str]:
        raised = [each for each in self.judged if each.call.error]
        lines = []
        for each in sorted(raised, key=lambda each: not is_fatal(each.call, self.recording)):
            call, causes = (
                each.call,
                [one.code for one in each.findings if one.severity == "error" or not each.call.model],
            )
            what = (
                f"Call {call.number:,} to the model"
                if call.number
                else "A step"
                if call.model
                else f"The {OF_A_PROCESSOR if call.method == OF_A_PROCESSOR else call.kind}"
            )
            cause = f"See {listing(causes)} below." if causes else "Nothing in what it was given explains that."
            where = f" at {place}" if (place := self.where(call)) else ""
            lines.append(f"{what}{where} raised {str(call.error).rstrip('.')}. {cause}")
        if not any(is_fatal(each.call, self.recording) for each in raised):
            lines += [
                f"The program ended in {str(each).rstrip('.')}{f', at {each.where}' if each.where else ''}. "
                "It came from no call that tokviz watches."
                for each in self.recording.endings[:1]
            ]
        lines = list(dict.fromkeys(lines))
        more = [f"{count(len(lines) - _MOST_CRASHES, 'more call')} raised."] if len(lines) > _MOST_CRASHES else []
        return [*lines[:_MOST_CRASHES], *more]


def _batches(number: int) -> str:
    return f"{number:,} batch{'' if number == 1 else 'es'}"


def _range(numbers: list[int]) -> str:
    return f"{min(numbers):,}" if min(numbers) == max(numbers) else f"{min(numbers):,} to {max(numbers):,}"
