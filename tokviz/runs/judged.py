"""A recorded call with its findings."""

from dataclasses import dataclass

from tokviz.checkpoints import Checkpoint
from tokviz.findings import Finding
from tokviz.findings.finding import SEVERITIES
from tokviz.report import Report
from tokviz.runs.readers import Whose
from tokviz.runs.recording import Call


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
