"""The case that a visitor works on. Every change to it goes through one history."""

import secrets
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self, cast

from tokviz.case import Case, Task, settings_only
from tokviz.case.inputs import INPUT_KEYS, Mode, mode_of
from tokviz.checkpoints import Checkpoint, NoVocabularyError, Policy, Reference, load
from tokviz.checkpoints.loading.cache import is_in_memory
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE
from tokviz.errors import TokvizError
from tokviz.findings.text.vocabulary import no_vocabulary
from tokviz.report import Report, report
from tokviz.runs.recording import is_recording
from tokviz.runs.tour import Step, Tour
from tokviz.ui.case_keys import CaseKeys, Inputs
from tokviz.ui.examples import opening_case
from tokviz.ui.session.draft import Draft
from tokviz.ui.session.history import History, Way
from tokviz.ui.session.modes import ANSWER_MODES, answer_mode, mode_keys, parse_typed, starter
from tokviz.ui.session.runs import opening_tour, uploaded_tour
from tokviz.ui.session.session import S, State
from tokviz.ui.session.uploads import Uploads
from tokviz.wording import listing, quote

# These share one button.
_APART_OR_JOINED = ("completions", "targets")
OF_ONE_CHECKPOINT = ("revision", "model", "follow_file", "pattern", "pad_fix", "pad_token")
_MOST_TOURS = 3


def _new_revision() -> str:
    """Random, so that none equals one of a lesson's visit, or one from before a restart."""
    return secrets.token_hex(6)


def _keys_of(case: Case) -> dict[str, object]:
    return {key: value for key, value in case.to_dict().items() if key != "version"}


@dataclass
class Visit(State):
    history: History = field(default_factory=lambda: History(Draft(opening_case())))
    # Is new whenever the inputs change other than by typing, which tells the browser to take them.
    revision: str = field(default_factory=_new_revision)
    uploads: Uploads = field(default_factory=Uploads)
    # What went wrong with the last link, file or upload.
    complaint: str | None = None
    _last_revision: str | None = None
    # The checkpoint that the inputs are still to be fitted to, until it has loaded.
    _picked: str | None = None
    _tried: Reference | None = None
    _failure: TokvizError | None = None
    _report: Report | None = None
    _case: tuple[Mapping[str, object], Case] | None = None
    _settings_case: tuple[str, Case] | None = None
    _tours: dict[int, Tour] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if tour := opening_tour():
            self._tours[0] = tour
            self.history = History(Draft(_keys_of(tour.steps[0].report.case), place=(0, 0)))

    @property
    def policy(self) -> Policy:
        recorded = self.place[0].checkpoints if self.place else {}
        return replace(self.session.policy, uploads=self.uploads.folders, recorded=recorded)

    @property
    def place(self) -> tuple[Tour, int] | None:
        """The recording that is open, and the step of it that was last shown."""
        place = self.history.now.place
        return (self._tours[place[0]], place[1]) if place and place[0] in self._tours else None

    @property
    def recorded(self) -> Step | None:
        """That step, for as long as the case is the recorded one."""
        step = self.place[0].steps[self.place[1]] if self.place else None
        return step if step and self._is_at(step) else None

    def _is_at(self, step: Step) -> bool:
        try:
            return self.case().model_copy(update={"compare": None}) == step.report.case
        except TokvizError:
            return False

    @property
    def values(self) -> Mapping[str, object]:
        """Every key by its name. `inputs` and `settings` are the same with their types."""
        return self.history.now.values

    @property
    def mode(self) -> Mode:
        return self.history.now.mode

    @property
    def inputs(self) -> Inputs:
        return cast(Inputs, {key: self.values[key] for key in INPUT_KEYS if key in self.values})

    @property
    def settings(self) -> CaseKeys:
        return cast(CaseKeys, {key: value for key, value in self.values.items() if key not in INPUT_KEYS})

    def state(self, kind: type[S]) -> S:
        """Of this visit alone, since a lesson has a case of its own."""
        return self.session.state(kind, self)

    def end(self) -> None:
        self.uploads.end()
        self._tours.clear()

    def take_over(self, earlier: Self) -> None:
        if not self.uploads.folders:
            self.uploads, earlier.uploads = earlier.uploads, self.uploads
        if earlier.place:
            self.history.now = replace(self.history.now, place=earlier.history.now.place)
        self._tours, earlier._tours = self._tours | earlier._tours, {}
        self.retry()

    def revise(self) -> None:
        self._last_revision, self.revision = self.revision, _new_revision()

    def start(self, case: Case) -> None:
        """Begin anew, with nothing to undo."""
        self.history, self.complaint = History(Draft(_keys_of(case))), None
        self.revise()

    def restore(self, values: Mapping[str, object], revision: str | None) -> None:
        """Take back what the browser kept over a reload or a restart. Its inputs may be half typed.

        An editor that is still on screen keeps its `revision`, so that what is typed meanwhile counts.
        """
        settings_only(values)
        kept = {key: value for key, value in values.items() if value is not None}
        place, steps = self.history.now.place, self.place[0].steps if self.place else ()
        self.history, self.revision = History(Draft(kept, place=place)), revision or _new_revision()
        if place:
            at = next((at for at, step in enumerate(steps) if self._is_at(step)), place[1])
            self.history.now = Draft(kept, place=(place[0], at))

    def take_typed(self, inputs: Mapping[str, object], revision: str, step: str | None) -> None:
        """Take the browser's inputs. Keystrokes in a row are undone together, and a named `step` by itself."""
        now, past = self.history.now, self.history.past
        if revision == self.revision:
            self.history.record(step or "Typed", now.changed(inputs), None if step else "typing")
            self.complaint = None
        elif revision == self._last_revision and past:
            # These keys were typed just as an action replaced the inputs. They belong to the case before it.
            label, before = past[-1]
            past[-1] = label, (typed := before.changed(inputs))
            if mode_of(inputs) != self.mode:
                self.history.now = replace(now, shelf={**now.shelf, typed.mode: mode_keys(typed.values)})

    def apply(
        self, label: str, changes: Mapping[str, object], unset: Iterable[str] = (), gesture: str | None = None
    ) -> None:
        """Set keys and unset others, as one step."""
        before = self.inputs
        self.history.record(label, self.history.now.changed({**dict.fromkeys(unset), **changes}), gesture)
        self._show_changes(before)

    def set(self, changes: Mapping[str, object], gesture: str | None = None) -> None:
        """A step that is named after its keys. None unsets a key."""
        changed = [key for key, value in changes.items() if self.values.get(key) != value]
        if changed:
            self.apply(f"Changed {listing(changed, 2)}", changes, gesture=gesture)

    def amend(self, changes: Mapping[str, object]) -> None:
        """A change that follows from the last step, and is undone with it."""
        before = self.inputs
        self.history.now = self.history.now.changed(changes)
        self._show_changes(before)

    def travel(self, way: Way) -> None:
        before = self.inputs
        self.history.travel(way)
        self._show_changes(before)

    def _show_changes(self, inputs_before: Inputs) -> None:
        self.complaint = None
        if self.inputs != inputs_before:
            self.revise()

    def open(self, label: str, case: Case) -> None:
        """The checkpoints on Compare stay, unless the case names its own."""
        self.apply(label, _keys_of(case), self.values.keys() - {"compare"})

    def pick(self, name: str) -> None:
        """Change the checkpoint, and drop what belongs to the old one, such as an unedited copy of its template."""
        old = self.loaded()
        is_copy = old and self.values.get("chat_template", "") == old.facts.chat_template
        self.apply(
            f"Picked {name}", {"checkpoint": name}, [*OF_ONE_CHECKPOINT, *(["chat_template"] if is_copy else [])]
        )
        self._picked = name

    def take_upload(self, files: Iterable[tuple[str, bytes]]) -> None:
        files = list(files)
        if not any(is_recording(data) for _, data in files):
            current = self.settings["checkpoint"]
            # Files that are uploaded again keep the settings that were made for them.
            if (name := self.uploads.add(files, current)) != current:
                self.pick(name)
            self.complaint = None
            self.retry()
        elif len(files) > 1:
            raise TokvizError("A recording has its own tokenizer: upload it alone.")
        else:
            self.open_recording(*files[0])

    def open_recording(self, name: str, data: bytes) -> None:
        tour, main = uploaded_tour(data, name, self.policy), self.session.state(Visit)
        number = max(main._tours, default=0) + 1
        main._tours = dict([*main._tours.items(), (number, tour)][-_MOST_TOURS:])
        main._show(f"Opened {quote(name)}", number, 0)
        if self.session.last_page != "explore":
            self.session.go("explore")

    def step_to(self, at: int) -> None:
        place = self.history.now.place
        if place and self.place and 0 <= at < len(self.place[0].steps):
            self._show(f"Went to {at + 1:,} of {len(self.place[0].steps):,}", place[0], at)

    def _show(self, label: str, number: int, at: int) -> None:
        keys = {
            **dict.fromkeys(self.values.keys() - {"compare"}),
            **_keys_of(self._tours[number].steps[at].report.case),
        }
        self.history.record(label, replace(self.history.now.changed(keys), place=(number, at)))
        self.complaint = self._report = self._tried = None
        self.revise()
        self.load()

    def set_task(self, task: Task) -> None:
        """An EOS that was appended for training would end every prompt, so it leaves with that task."""
        leaves_training = self.values.get("task") == "train" and task != "train"
        self.apply(
            "Changed the task", {"task": None if task == "inspect" else task}, ["append_eos"] if leaves_training else []
        )

    def switch(self, mode: Mode) -> None:
        """Change the input mode. Each keeps what was typed in it."""
        shelf = self.history.now.shelf
        if mode in _APART_OR_JOINED:
            used = next((each for each in (self.mode, *reversed(list(shelf))) if each in _APART_OR_JOINED), None)
            mode = used or answer_mode(self.loaded())
        if mode != self.mode:
            taken = shelf.get(mode) or starter(mode, self._report.batch if self._report else None)
            if mode in ANSWER_MODES and self.values.get("label_rule") == "answer":
                taken = {**taken, "label_rule": "answer"}
            self.apply("Changed the input", taken, mode_keys(self.values))
            self._fit_to_checkpoint()
            if self.must_load:  # It is fitted once it has loaded.
                self._picked = self.settings["checkpoint"]

    def load_if_quick(self) -> None:
        """Spare the page a drawing that would only say that the checkpoint is loading."""
        if self.must_load and is_in_memory(self.reference(), self.policy):
            self.load()

    def load(self) -> None:
        """A checkpoint that was just picked may need the inputs another way. A link's case stays as it is."""
        with suppress(TokvizError):  # The page shows it.
            self.checkpoint()
        if self._picked == self.settings["checkpoint"]:
            self._fit_to_checkpoint()
        self._picked = None

    def _fit_to_checkpoint(self) -> None:
        old, checkpoint = self.mode, self.loaded()
        if checkpoint is None:
            return
        if checkpoint.facts.chat_template and self.values.get("chat_template") == PLAIN_TEMPLATE:
            self.amend({"chat_template": None})
        if old in _APART_OR_JOINED and (new := answer_mode(checkpoint)) != old:
            self.amend({old: None, new: self.values[old]})
            now = self.history.now
            self.history.now = replace(now, shelf={mode: keys for mode, keys in now.shelf.items() if mode != old})

    def case(self) -> Case:
        if self._case is None or self._case[0] is not self.values:
            self._case = self.values, Case.from_dict(parse_typed(self.values))
        return self._case[1]

    def settings_case(self) -> Case:
        """The case without its inputs, so it does not depend on their being valid."""
        settings = repr(self.settings)  # Not the dict, in which 1 would pass for True.
        if self._settings_case is None or self._settings_case[0] != settings:
            self._settings_case = settings, settings_only(self.values)
        return self._settings_case[1]

    def reference(self) -> Reference:
        """What to load."""
        return Reference.of(self.settings_case())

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

    def forget_report(self) -> None:
        self._report = None

    def report(self) -> Report:
        """A recorded call has the findings that its run gave it, until it is changed."""
        return step.report if (step := self.recorded) else self.usual_report()

    def usual_report(self) -> Report:
        case = self.case()
        try:
            checkpoint = self.checkpoint()
        except NoVocabularyError as error:
            return Report(case, (no_vocabulary(error),))
        last = self._report
        if not (last and last.batch and last.case == case and last.batch.checkpoint is checkpoint):
            last = self._report = report(case, checkpoint)
        return last
