"""The case that a visitor works on. It is held as typed, valid or not, so that bad input loses nothing."""

import secrets
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tokviz.case import Case, settings_only
from tokviz.case.inputs import INPUT_KEYS, Mode, mode_of
from tokviz.checkpoints import Checkpoint, NoVocabularyError, Policy, Reference, load
from tokviz.checkpoints.loading.cache import forget
from tokviz.errors import TokvizError
from tokviz.findings.text.vocabulary import no_vocabulary
from tokviz.report import Report, report
from tokviz.ui.examples import opening_case
from tokviz.ui.session.modes import ANSWER_MODES, answer_mode, mode_keys, parse_typed, starter
from tokviz.ui.session.session import State

_UNDO_STEPS = 50
_UPLOAD = "upload:files"
# These share one button.
_APART_OR_JOINED = ("completions", "targets")


def _new_revision() -> str:
    """Random, so that none equals one of a lesson's visit, or one from before a restart."""
    return secrets.token_hex(6)


@dataclass(frozen=True)
class Change:
    """A change that can be undone: its name, and what its keys held before (None for unset)."""

    label: str
    before: dict[str, Any]


@dataclass
class Visit(State):
    values: dict[str, Any] = field(default_factory=opening_case)
    # Is new whenever the inputs change other than by typing, which tells the browser to take them.
    revision: str = field(default_factory=_new_revision)
    # What each mode held when it was last in use.
    shelf: dict[Mode, dict[str, Any]] = field(default_factory=dict)
    steps: list[Change] = field(default_factory=list)
    # What went wrong with the last link, file or upload.
    complaint: str | None = None
    _uploads: dict[str, Path] = field(default_factory=dict)
    _upload: ExitStack = field(default_factory=ExitStack)
    _picked: bool = False
    _tried: Reference | None = None
    _failure: TokvizError | None = None
    _report: Report | None = None
    _case: Case | None = None

    @property
    def policy(self) -> Policy:
        return replace(self.session.policy, uploads=self._uploads)

    @property
    def mode(self) -> Mode:
        return mode_of(self.values)

    @property
    def inputs(self) -> dict[str, Any]:
        return {key: self.values[key] for key in INPUT_KEYS if key in self.values}

    @property
    def settings(self) -> dict[str, Any]:
        return {key: value for key, value in self.values.items() if key not in INPUT_KEYS}

    def take_upload(self, folder: TemporaryDirectory[str]) -> None:
        """Open uploaded tokenizer files, and delete the last ones."""
        self._upload.close()
        path = Path(self._upload.enter_context(folder))
        self._upload.callback(forget, path)
        self._uploads = {_UPLOAD: path}
        self.complaint = None
        self.pick(_UPLOAD)
        self.retry()

    def end(self) -> None:
        self._upload.close()

    def revise(self) -> None:
        self.revision = _new_revision()

    def take_typed(self, inputs: Mapping[str, Any], step: str | None) -> None:
        """Take the browser's inputs. A change that it names as a `step`, such as removing a text, can be undone."""
        if step:
            self._remember(step, self._write(inputs))
        else:
            self.set(inputs)

    def restore(self, values: Mapping[str, Any], revision: str | None) -> None:
        """Take back what the browser kept over a reload or a restart. Its inputs may be half typed.

        An editor that is still on screen keeps its `revision`, so that what is typed meanwhile counts.
        """
        settings_only(values)
        self.set({**dict.fromkeys(self.values), **values})
        self.revision = revision or _new_revision()

    def set(self, changes: Mapping[str, Any]) -> None:
        """Set keys, or unset them with None. A step over the same keys can no longer be undone, nor those before it."""
        changed = self._write(changes)
        self.steps = list(takewhile(lambda step: changed.keys().isdisjoint(step.before), reversed(self.steps)))[::-1]

    def apply(self, label: str, changes: Mapping[str, Any], unset: Iterable[str] = ()) -> None:
        """Make a change that `undo` takes back."""
        self._remember(label, self._replace({**dict.fromkeys(unset), **changes}))

    def open(self, label: str, case: Case) -> None:
        keys = case.to_dict()
        del keys["version"]
        self.apply(label, keys, self.values)
        self._picked = False

    def undo(self) -> None:
        if self.steps:
            self._replace(self.steps.pop().before)

    def pick(self, name: str) -> None:
        """Change the checkpoint, and drop the keys that belong to the old one."""
        self.set({"checkpoint": name, **dict.fromkeys(("revision", "model", "follow_file", "pad_fix", "pad_token"))})
        self._picked = True

    def set_task(self, task: str | None) -> None:
        """An EOS that was appended for training would end every prompt, so it leaves with that task."""
        leaves_training = self.values.get("task") == "train" and task != "train"
        self.set({"task": task, **({"append_eos": None} if leaves_training else {})})

    def switch(self, mode: Mode) -> None:
        """Change the input mode. Each keeps what was typed in it."""
        if mode in _APART_OR_JOINED:
            used = next((each for each in (self.mode, *reversed(self.shelf)) if each in _APART_OR_JOINED), None)
            mode = used or answer_mode(self.loaded())
        if mode != self.mode:
            taken = self.shelf.get(mode) or starter(mode, self._report.batch if self._report else None)
            if mode in ANSWER_MODES and self.values.get("label_rule") == "answer":
                taken = {**taken, "label_rule": "answer"}
            self.set({**dict.fromkeys(mode_keys(self.values)), **taken})
            self.revise()
        self._fit_answers()

    def after_loading(self) -> None:
        """A checkpoint that was just picked may take its answers the other way. A link's case stays as it is."""
        if self._picked:
            self._picked = False
            self._fit_answers()

    def _fit_answers(self) -> None:
        old, checkpoint = self.mode, self.loaded()
        if old in _APART_OR_JOINED and checkpoint and (new := answer_mode(checkpoint)) != old:
            self.set({old: None, new: self.values[old]})
            del self.shelf[old]
            self.revise()

    def case(self) -> Case:
        self._case = self._case or Case.from_dict(parse_typed(self.values))
        return self._case

    def reference(self) -> Reference:
        """What to load. It does not depend on the inputs being valid."""
        return Reference.of(settings_only(self.values))

    @property
    def must_load(self) -> bool:
        """Whether `checkpoint` may take seconds, so that the page should be drawn first."""
        try:
            reference = self.reference()
        except TokvizError:
            return False
        return self._tried is None or (self._tried.name, self._tried.revision) != (reference.name, reference.revision)

    def checkpoint(self) -> Checkpoint:
        """The loaded checkpoint. A failure is kept until `retry`, or each keystroke would wait for the network."""
        reference = self.reference()
        if reference == self._tried and self._failure:
            raise self._failure.with_traceback(None)
        try:
            self._failure = None
            return load(reference, self.policy)
        except TokvizError as error:
            self._failure = error
            raise
        finally:
            self._tried = reference

    def loaded(self) -> Checkpoint | None:
        """The checkpoint, if it is at hand."""
        try:
            return None if self.must_load else self.checkpoint()
        except TokvizError:
            return None

    @property
    def load_failed(self) -> bool:
        return self._failure is not None

    def retry(self) -> None:
        self._tried = None

    def report(self) -> Report:
        case = self.case()
        try:
            checkpoint = self.checkpoint()
        except NoVocabularyError as error:
            return Report(case, (no_vocabulary(error),))
        last = self._report
        if not (last and last.batch and last.case == case and last.batch.checkpoint is checkpoint):
            last = self._report = report(case, checkpoint)
        return last

    def _remember(self, label: str, before: dict[str, Any]) -> None:
        if before:
            self.steps = [*self.steps[-_UNDO_STEPS:], Change(label, before)]

    def _write(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        before = {key: self.values.get(key) for key, value in changes.items() if self.values.get(key) != value}
        self.shelf[self.mode] = mode_keys(self.values)
        self.values = {key: value for key, value in {**self.values, **changes}.items() if value is not None}
        if before:
            self.complaint = self._case = None
        return before

    def _replace(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        before = self._write(changes)
        if not before.keys().isdisjoint(INPUT_KEYS):
            self.revise()
        return before
