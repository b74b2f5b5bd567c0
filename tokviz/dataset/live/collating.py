"""Taking every row through a collator, and a few of its batches through the trainer's step."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from tokviz.checkpoints.loading.objects import tokenizer_in
from tokviz.dataset.checking.counts import Flagged
from tokviz.dataset.checking.findings import counted
from tokviz.dataset.checking.tally import Tally
from tokviz.dataset.live import failures
from tokviz.dataset.live.batches import as_batch, check_batch, id_row, is_in_step, measure_batch, rows_of, unread_row
from tokviz.dataset.live.causes import Group, Rows, causes_of
from tokviz.dataset.live.harms import Cuts, batch_too_wide, harms_in
from tokviz.dataset.live.sources import Gap, Source
from tokviz.dataset.live.steps import Step, says_nothing_of_the_data
from tokviz.dataset.live.streams import is_stream
from tokviz.dataset.live.trainers import tokenizer_of
from tokviz.dataset.live.untouched import copy_of
from tokviz.dataset.live.weights import Weights, new_token_frozen
from tokviz.dataset.readers.rows import DataRow
from tokviz.encoding import Batch
from tokviz.errors import TokvizError, first_line
from tokviz.findings import Finding
from tokviz.findings.chats.answers import nothing_to_learn
from tokviz.findings.pictures.calls import cut_refused, refusal_in
from tokviz.findings.settings.length import exceeds_model_limit

# Looking for a cause takes many calls, so it is given up after this many batches without one.
_MOST_UNEXPLAINED = 5
_LABELS = ("labels", "start_positions", "end_positions")
_A_STEP = "a real step"


class Collating:
    def __init__(self, source: Source, tally: Tally, weights: Weights, tokenizer: Any) -> None:
        self.source, self.tally, self.weights = source, tally, weights
        self.collator = copy_of(source.collator)
        brought = source.trainer and tokenizer_of(source.trainer)
        held = (getattr(self.collator, key, None) for key in ("tokenizer", "processor"))
        self.tokenizers = list(map(tokenizer_in, [*held, tokenizer, brought]))
        self.collated = self.unexplained = 0
        self.cuts = Cuts()
        self.gaps: list[Gap] = []
        # What no rule for a batch could have found, as it reads for its first row.
        self.found: dict[tuple[str, str], tuple[Finding, Flagged]] = {}
        # Those that were looked for in every row. The others come from the few rows that were tried.
        self._counted: set[tuple[str, str]] = set()
        # The first group that drew each error from the rules, and the codes of those on which a step then passed.
        self.accused: dict[str, Group] = {}
        self.acquitted: set[str] = set()
        # Among the groups without an error: the shortest row and the longest, with their lengths and groups.
        self.extremes: list[tuple[int, tuple[int, Any], Group]] = []

    def take(self, group: Group) -> None:
        rows = [row for number, item in group if (row := id_row(number, item))]
        rows = rows if len(rows) == len(group) and self.source.shows_ids else []
        try:
            made = self._collate(group)
        except Exception as error:  # It is the user's own code.
            self._blame_collator(group, error)
            self._take_uncollated(group, rows)
            return
        self.collated += len(group)
        try:
            batch = as_batch(self.tally.checker, made, rows) if self.source.shows_ids else None
        except TokvizError as error:
            batch = None
            why = "they are no rows of token ids, or too large" if self.source.trainer else first_line(error)
            self.gaps.append(("the collator's batches", why))
        if batch is None:
            self.tally.unmeasured += len(group)
            self._offer(group, [len(str(item)) for _, item in group])
        else:
            self._take_collated(group, rows, batch, made)

    def finish(self) -> None:
        """Try the rows that are most likely to raise, and those that the rules say will."""
        self._counted = set(self.found)
        probes = list(self._probes())
        if self.source.trainer is None:
            return
        step = Step(self.source)
        if step.survives_a_bad_index:
            self.acquitted = {code for code, group in self.accused.items() if self._passes(step, group)}
        tried = [group for group in probes if step.affords(self._collate(group))]
        if not tried and self.extremes:
            few = [self.extremes[0][1]] * min(2, self.source.batch_size)
            tried = [few] if not self._raises(few) and step.affords(self._collate(few)) else []
        for group in tried:
            self._try(step, group)
        if not (tried or self.acquitted):
            is_large = "the model or its rows are too large to try one" if probes else "every batch has an error"
            self.gaps.append((_A_STEP, step.obstacle or is_large))
            for group in [*probes, *self.accused.values()][:1]:
                self._try(step.foresee, group)

    def findings(self, total: int) -> Iterator[Finding]:
        for key, (finding, rows) in self.found.items():
            if (finding.code, finding.severity) not in self.tally.found:
                numbered = counted(finding, rows, total)
                yield numbered if key in self._counted else replace(numbered, headline=finding.headline)

    def _collate(self, group: Group) -> Any:
        return self.collator(self.source.kept([item for _, item in group]))

    def _take_collated(self, group: Group, rows: list[DataRow], batch: Batch, made: Any) -> None:
        tally = self.tally

        def alone(place: int) -> Batch | None:
            try:
                return as_batch(tally.checker, self._collate(group[place : place + 1]), rows[place : place + 1])
            except Exception:  # A collator may need more than one row.
                return None

        are_known = bool(rows)
        rows = rows or rows_of(batch, group[0][0])
        assert batch.given
        if is_in_step(batch, rows) and not batch.given.cut_rows:
            lengths = measure_batch(tally, rows, batch)
        else:  # The batch does not show how long each row is.
            singles = tally.checker.batches(rows, tally.skipped)
            lengths = [min(tally.measure(row, each, each.rows, batch.width), batch.width) for (row,), each in singles]
        keys = check_batch(tally, rows, batch, alone if are_known else None)
        errors = {code for code, severity in keys if severity == "error" and code != nothing_to_learn.code}
        if self._is_too_wide(batch, rows, max(lengths, default=0)):
            errors.add(exceeds_model_limit.code)
        for finding, harmed in harms_in(batch, made, rows):
            self._note(finding, [row.number for row in harmed])
        for place, (number, item) in enumerate(group if is_in_step(batch, rows) and len(rows) == len(group) else ()):
            sides = batch.rows[place :: len(group)]
            self.cuts.add(
                number, item, max((each.input_ids[each.real.start : each.real.stop] for each in sides), key=len)
            )
        for place, row in enumerate(batch.rows):
            if ids := self.weights.frozen_in(row):
                numbers = [each.number for each in (rows[place % len(rows) :][:1] if len(batch.rows) > 1 else rows)]
                self._note(new_token_frozen(ids, self.weights, tally.checkpoint), numbers)
        self.accused = dict.fromkeys(errors, group) | self.accused
        if not errors:
            self._offer(group, lengths if len(lengths) == len(group) else [batch.width] * len(group))

    def _is_too_wide(self, batch: Batch, rows: Sequence[DataRow], longest: int) -> bool:
        """A row that is too long by itself is counted with the lengths."""
        model = batch.checkpoint.model
        if not (model and model.absolute_positions and model.positions and batch.width > model.positions):
            return False
        if batch.rows[0].position_ids:
            return any(max(row.position_ids or [0]) >= model.positions for row in batch.rows)
        if longest <= model.positions and model.positions_follow_columns:
            self._note(batch_too_wide(batch.width, model.positions), [row.number for row in rows])
        return longest > model.positions or model.positions_follow_columns

    def _take_uncollated(self, group: Group, rows: list[DataRow]) -> None:
        """Their ids can still be checked, so that one fault does not hide another."""
        self.gaps.append(("the batches of some rows", "the collator raises on them"))
        self.tally.unmeasured += len(group) - len(rows)
        inputs = (
            row._replace(inputs=[{name: row.inputs[0][name] for name in row.inputs[0] if name not in _LABELS}])
            for row in rows
        )
        for (row,), batch in self.tally.checker.batches(list(inputs), self.tally.skipped):
            self.tally.measure(row, batch, batch.rows, self.source.cuts_at or batch.width)
            check_batch(self.tally, [row], batch, None)

    def _offer(self, group: Group, lengths: Sequence[int]) -> None:
        known = [*self.extremes, *((length, row, group) for length, row in zip(lengths, group, strict=True))]
        self.extremes = [pick(known, key=lambda each: each[0]) for pick in (min, max)]

    def _probes(self) -> Iterator[Group]:
        """Shuffling can bring any two rows together, and so fail where the data's own order does not."""
        source = self.source
        is_shuffled = source.is_trained_on and not is_stream(source.data)
        is_shuffled = is_shuffled and getattr(source.trainer.args, "train_sampling_strategy", "") != "sequential"
        groups = [group for _, _, group in self.extremes]
        if is_shuffled and source.batch_size > 1 < self.collated and groups:
            groups = [[row for _, row, _ in self.extremes]]
        for group in groups[:1] if groups and groups[0] is groups[-1] else groups:
            try:
                self._collate(group)
            except Exception as error:  # It is the user's own code.
                self._blame_collator(group, error)
            else:
                yield group

    def _passes(self, step: Step, group: Group) -> bool:
        try:
            if is_affordable := step.affords(made := self._collate(group)):
                step(made)
        except Exception:  # It is the user's own code.
            return False
        return is_affordable

    def _try(self, step: Callable[[Any], None], group: Group) -> None:
        try:
            step(self._collate(group))
        except Exception as error:  # It is the user's own code.
            if found := refusal_in(str(error)):
                self._note(found, [number for number, _ in group], found.headline)
                return
            if self._explain(lambda rows: step(self.collator(rows)), group):
                return
            numbers = [number for number, _ in group]
            if says_nothing_of_the_data(error):
                self.gaps.append((_A_STEP, f"outside train() it raises {type(error).__name__}: {first_line(error)}"))
            else:
                self._note(failures.step_raises(f"A step on {failures.rows_named(numbers)}", error), numbers)

    def _blame_collator(self, group: Group, error: Exception) -> None:
        found = refusal_in(str(error)) or (cut_refused() if self._passes_uncut(group) else None)
        if not found and self.unexplained < _MOST_UNEXPLAINED and self._explain(self.collator, group):
            return
        numbers = [row[0] for row in group if self._raises([row] * len(group))] or [number for number, _ in group]
        self.unexplained += not found
        self._note(found or failures.collator_raises(numbers, error), numbers, found.headline if found else "")

    def _passes_uncut(self, group: Group) -> bool:
        """Whether the rows pass without the collator's `max_length`, and have image tokens where that cuts."""
        checkpoint, length = self.tally.checkpoint, getattr(self.collator, "max_length", None)
        if not (checkpoint.processor and type(length) is int):
            return False
        try:
            (uncut := copy(self.collator)).max_length = None
            batch = as_batch(self.tally.checker, uncut(self.source.kept([item for _, item in group])))
        except Exception:  # It is the user's own code.
            return False
        cut = slice(length, None) if checkpoint.facts.truncation_side == "right" else slice(-length)
        return any(checkpoint.image_id in source.ids[cut] for source in batch.sources)

    def _raises(self, group: Group) -> bool:
        try:
            self._collate(group)
        except Exception:  # It is the user's own code.
            return True
        return False

    def _explain(self, attempt: Callable[[Rows], object], group: Group) -> bool:
        causes = causes_of(attempt, group, self.source, self.tally.checkpoint, self.tokenizers)
        for cause in causes:
            self._note(cause.finding, cause.numbers or [number for number, _ in group], cause.column)
        return bool(causes)

    def _note(self, finding: Finding, numbers: Sequence[int], column: str = "") -> None:
        _, flagged = self.found.setdefault((finding.code, column), (replace(finding, cells=()), Flagged()))
        for number in sorted(set(numbers) - {row.number for _, row in flagged.first}):
            flagged.add(0, unread_row(number))
