"""A report: the rows of a case, what is wrong with them, and the Python that rebuilds them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint, NoVocabularyError, Policy, Reference, load
from tokviz.encoding import Batch, encode
from tokviz.encoding.filler import with_true_padding
from tokviz.findings import Finding, find
from tokviz.findings.coverage import Coverage, coverage
from tokviz.findings.text.vocabulary import no_vocabulary
from tokviz.snippets import batch_script


@dataclass(frozen=True)
class Report:
    case: Case
    findings: tuple[Finding, ...]
    # None when the checkpoint has no vocabulary to make rows with.
    batch: Batch | None = None

    def __post_init__(self) -> None:
        # The rules judge a batch by its own mask. Every view draws it from here, with the padding where it really is.
        object.__setattr__(self, "batch", self.batch and with_true_padding(self.batch))

    @property
    def name(self) -> str:
        return self.case.checkpoint

    @property
    def checkpoint(self) -> Checkpoint | None:
        return self.batch.checkpoint if self.batch else None

    @property
    def coverage(self) -> Coverage:
        return coverage(self.batch) if self.batch else Coverage((), (("batch", "there is no vocabulary"),))

    @property
    def all_clear(self) -> str | None:
        """What to say when there is no warning and no error."""
        if any(finding.severity != "note" for finding in self.findings):
            return None
        return f"No {'problem was' if not self.findings else 'warning or error was'} found. {self.coverage}"

    @cached_property
    def python(self) -> str:
        return batch_script(self.batch) if self.batch else ""

    def to_dict(self) -> dict[str, Any]:
        batch = self.batch
        return {
            "rows": _row_dicts(batch) if batch else [],
            "library": batch.checkpoint.facts.library if batch else None,
            "findings": [finding.to_dict() for finding in self.findings],
            "checked": list(self.coverage.checked),
            "not_checked": [{"what": what, "why": why} for what, why in self.coverage.not_checked],
            "python": self.python,
        }


def _row_dicts(batch: Batch) -> list[dict[str, Any]]:
    ids = list(frozenset().union(*(row.distinct_ids for row in batch.rows)))
    tokens = dict(zip(ids, batch.checkpoint.tokens(ids), strict=True))
    return [row.to_dict([tokens[id] for id in row.input_ids]) for row in batch.rows]


def report(case: Case, checkpoint: Checkpoint) -> Report:
    batch = encode(case, checkpoint)
    return Report(case, find(batch), batch)


def load_and_report(case: Case, policy: Policy) -> Report:
    try:
        return report(case, load(Reference.of(case), policy))
    except NoVocabularyError as error:
        return Report(case, (no_vocabulary(error),))
