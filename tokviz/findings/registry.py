"""The rules. Each describes itself in its decorator, and every list of rules is derived from those."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import Any, Literal, ParamSpec, TypedDict, Unpack, overload

from tokviz.case import Case, Task
from tokviz.checkpoints import Checkpoint
from tokviz.encoding import Batch, Source
from tokviz.findings.finding import Fault, Finding, Severity, merged
from tokviz.findings.screens import Screen

P = ParamSpec("P")
# "typed" is any call of the tokenizer, and the next five are its modes. A batch that was made elsewhere is "pasted",
# or "labels" where it has nothing else. "targets" are an encoder-decoder's, also pasted if the rule suits "labels".
Input = Literal["typed", "texts", "pairs", "completions", "words", "chats", "targets", "pasted", "labels"]
# What else a finding can be about. A "format" is a checkpoint that another library runs.
Subject = Literal["checkpoint", "format", "two checkpoints", "data set"]
# The tokens of one text at which a rule fires, which may be none. None where the rule is quiet.
Spot = Callable[[Source, Case, Checkpoint], Sequence[int] | None]
# What a `Spot` gave, by the number of the source.
Hits = Mapping[int, Sequence[int]]


@dataclass(frozen=True, eq=False)
class Rule:
    code: str
    # The first is the usual one. A fault may name another of these.
    severities: tuple[Severity, ...]
    inputs: tuple[Input | Subject, ...]
    # Its docstring says when the rule fires, and then any "Fix: …".
    function: Callable[..., Fault | None]
    # The rule runs only for these tasks, if any are named.
    tasks: tuple[Task, ...] = ()
    # The finding is dropped where findings with these codes cover all of its cells.
    explained_by: tuple[str, ...] = ()
    # It comes after the findings with these codes, since mending those often clears it.
    after: tuple[str, ...] = ()
    # Whether the fault would mislead other rules, so that they get the batch with its first fix applied.
    misleads: bool = False
    # Whether it is about how the tokenizer was called, and not about what the rows hold. Such a rule does not run on a
    # data set, for which tokviz makes the call, and speaks once for an encoder-decoder's sources and targets.
    is_about_the_call: bool = False
    # Picks the plain texts of a data set that it can fire on. Without one it runs on every row.
    screen: Screen | None = None
    # Decides where it fires, text by text. `function` then gets the `Hits` too, and only puts them into words.
    spot: Spot | None = None
    # Words a data set's finding anew, for the `names` that the faults of all its rows have.
    restate: Callable[[Finding, list[str]], Finding] | None = None
    # Whether its caller must run it, since it takes more than its subject.
    is_called_by_name: bool = False

    def __call__(self, batch: Batch) -> Finding | None:
        """The finding, if the rule suits the batch and fires."""
        fault = self.run(batch) if self.suits(inputs_of(batch), batch.case.task) else None
        return fault and self.finding(fault)

    def suits(self, inputs: Iterable[str], task: Task | None = None) -> bool:
        return not set(inputs).isdisjoint(self.inputs) and (not self.tasks or task in self.tasks)

    def run(self, batch: Batch, is_worded: bool = True) -> Fault | None:
        """Without `is_worded`, a fault may have no more than its severity and its cells."""
        if self.spot is None:
            return self.function(batch)
        hits = {}
        for number, source in enumerate(batch.sources):
            tokens = self.spot(source, batch.case, batch.checkpoint)
            # A token that truncation took does no harm.
            if tokens is not None and ((kept := batch.kept(number, tokens)) or not tokens):
                hits[number] = kept
        if not hits:
            return None
        cells = merged(cell for number, tokens in hits.items() for cell in batch.cells(number, tokens))
        fault = self.function(batch, hits) if is_worded else None
        return (fault or Fault("", ""))._replace(cells=cells)

    def finding(self, fault: Fault) -> Finding:
        severity = fault.severity or self.severities[0]
        assert severity in self.severities
        return Finding(
            self.code, severity, fault.headline, fault.detail, fault.cells, fault.fixes, fault.line, fault.beside
        )


RULES: list[Rule] = []


class _Traits(TypedDict, total=False):
    tasks: tuple[Task, ...]
    explained_by: tuple[str, ...]
    after: tuple[str, ...]
    misleads: bool
    is_about_the_call: bool
    screen: Screen
    spot: Spot
    restate: Callable[[Finding, list[str]], Finding]


def rule(
    code: str, severity: Severity | tuple[Severity, ...], *inputs: Input | Subject, **traits: Unpack[_Traits]
) -> Callable[[Callable[..., Fault | None]], Rule]:
    """Have a function run on every batch of those kinds, or on every checkpoint. `Rule` describes the traits."""
    return lambda function: _add(code, severity, inputs, function, **traits)


class reports:
    """Give a code to a function that its caller runs by name. It then returns a `Finding` in place of its `Fault`."""

    def __init__(self, code: str, severity: Severity | tuple[Severity, ...], subject: Subject) -> None:
        self._code, self._severity, self._subject = code, severity, subject

    @overload
    def __call__(self, function: Callable[P, Fault]) -> Callable[P, Finding]: ...
    @overload
    def __call__(self, function: Callable[P, Fault | None]) -> Callable[P, Finding | None]: ...
    def __call__(self, function: Callable[P, Fault | None]) -> Callable[P, Finding | None]:
        added = _add(self._code, self._severity, (self._subject,), function, is_called_by_name=True)

        @wraps(function)
        def report(*arguments: P.args, **keywords: P.kwargs) -> Finding | None:
            fault = function(*arguments, **keywords)
            return fault and added.finding(fault)

        return report


def _add(code: str, severity: Severity | tuple[Severity, ...], *fields: Any, **traits: Any) -> Rule:
    RULES.append(Rule(code, (severity,) if isinstance(severity, str) else severity, *fields, **traits))
    return RULES[-1]


def inputs_of(batch: Batch) -> tuple[str, ...]:
    if batch.given:
        return ("labels",) if batch.is_target else ("pasted",)
    if batch.is_target:
        return ("targets",)
    mode = batch.case.mode
    return "typed", "texts" if mode == "targets" else mode


def rules_for(inputs: tuple[str, ...], task: Task | None = None, in_a_set: bool = False) -> tuple[Rule, ...]:
    return _rules_for(tuple(RULES), inputs, task, in_a_set)


@lru_cache(maxsize=256)
def _rules_for(rules: tuple[Rule, ...], inputs: tuple[str, ...], task: Task | None, in_a_set: bool) -> tuple[Rule, ...]:
    return tuple(
        each
        for each in _in_order(rules)
        if each.suits(inputs, task) and not (each.is_called_by_name or (in_a_set and each.is_about_the_call))
    )


def place_of(code: str) -> int:
    """Where findings with this code stand among those of their severity."""
    return max(place for place, each in enumerate(_in_order(tuple(RULES))) if each.code == code)


@lru_cache(maxsize=1)
def _in_order(rules: tuple[Rule, ...]) -> list[Rule]:
    """Those that mislead come first, and each rule comes after its causes."""
    waiting, ordered = sorted(rules, key=lambda each: (not each.misleads, each.function.__module__)), []
    while waiting:
        codes = {each.code for each in waiting if each.misleads == waiting[0].misleads}
        ordered.append(next(each for each in waiting if codes.isdisjoint(each.after + each.explained_by)))
        waiting.remove(ordered[-1])
    return ordered
