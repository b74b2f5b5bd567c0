"""What is done around each call that the hooks catch."""

from __future__ import annotations

import inspect
import os
import sys
import threading
import time
import traceback
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from . import ENOUGH
from .journal import Journal
from .models import class_names, compiled_in, describe, transformer_in
from .places import callers, is_the_users, place_of
from .values import batch_of, plain, sizes_of
from .vocabularies import Tokenizers

Call = Callable[..., Any]
OF_A_PROCESSOR = "processor"
# A program that catches its errors may raise without end. Past these, each takes the place of the last.
_MOST_RAISED = 20
_MOST_MODELS = 100
_MOST_FAULTS = 5
_SECONDS_TO_BE_STOPPED = 30
_MOST_MESSAGE = 2_000
_OF_PROCESSING = ("text", "truncation", "max_length")
_OF_GENERATING = ("pad_token_id", "eos_token_id", "max_new_tokens")


class _State(threading.local):
    # Whether a model, or a tokenizer, is already running on this thread.
    in_model = in_tokenizer = False
    # The batch of the trainer's step that is running.
    step: Any = None
    # The last error that was written down. The error itself would keep its frames, and their tensors, alive.
    written: tuple[int, str] | None = None


class Recorder:
    def __init__(self, folder: str, batches: int, stops: bool = False) -> None:
        self.journal, self.batches, self.stops = Journal(folder), batches, stops
        self.tokenizers, self.state = Tokenizers(), _State()
        self.is_on = True
        self.faults: list[str] = []
        self._home = os.getcwd()  # noqa: PTH109
        self._counts: dict[int, dict[str, int]] = {}
        self._models = self._raised = 0
        self._compiled: set[type] = set()
        self._unwritten: str | None = None

    def model(self, method: str, call: Call, model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Around `forward` and `generate`. Only the outermost call of a thread counts."""
        state = self.state
        if state.in_model:
            return call(model, *args, **kwargs)
        kind, number, name, event = "", 0, None, None
        try:
            kind, number = self._count(method, model, kwargs)
            if 0 < number <= self.batches:
                event = self._model_event(kind, method, model, args, kwargs)
                self.journal.write(name := self.journal.new_name("call"), event and {**event, "number": number})
        except Exception as error:
            self.fault(error)
        state.in_model = True
        try:
            result = call(model, *args, **kwargs)
        except Exception as error:
            with self.guard():
                event = event or self._model_event(kind, method, model, args, kwargs, after=error)
                self._write_raised(event and {**event, "number": number}, error, name)
            raise
        finally:
            state.in_model = False
        if self.stops and number == self.batches and kind != "cached":
            self._wait_to_be_stopped()
        if name and event and kind == "training" and not model.training:
            with self.guard():
                self._await_backward(name, {**event, "number": number}, result)
        return result

    def compiled(self, method: str, call: Call, module: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """A compiled module of the user's own takes its inputs in its own way, so it is only named."""
        inner = compiled_in(module)
        if {"PreTrainedModel", "PeftModel"}.intersection(class_names(inner)):
            return self.model(method, call, module, args, kwargs)
        if type(inner) not in self._compiled and not self.state.in_model:
            self._compiled.add(type(inner))
            with self.guard():
                if transformer_in(inner) is not None:
                    self.journal.share("unseen", type(inner).__name__)
        return call(module, *args, **kwargs)

    def _await_backward(self, name: str, event: dict[str, Any], result: Any) -> None:
        """A model is loaded in evaluation mode, so only a gradient tells a loop that trains from one that scores."""

        def note(_: Any) -> None:
            with self.guard():
                self.journal.write(name, {**event, "has_backward": True})

        outputs = result.values() if isinstance(result, Mapping) else result if isinstance(result, tuple) else ()
        if nodes := [each.grad_fn for each in outputs if getattr(each, "grad_fn", None)]:
            self.journal.write(name, {**event, "has_backward": False})
            for node in nodes:
                node.register_prehook(note)

    def tokenizer(self, method: str, call: Call, tokenizer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        state = self.state
        if state.in_tokenizer or state.in_model:
            return call(tokenizer, *args, **kwargs)
        state.in_tokenizer = True
        try:
            result = call(tokenizer, *args, **kwargs)
        except Exception as error:
            with self.guard():
                if method != "__init__":
                    named = _by_name(getattr(type(tokenizer), method), args, kwargs)
                    given = {**plain(named), "text_type": type(named.get("text")).__name__}
                    keys = [self.tokenizers.note(tokenizer).write(self.journal)]
                    self._write_raised(
                        {"kind": "tokenizer", "method": method, "given": given, "tokenizers": keys}, error
                    )
            raise
        finally:
            state.in_tokenizer = False
        try:
            seen = self.tokenizers.note(tokenizer)
            if method not in ("__init__", "decode", "batch_decode"):
                seen.was_called, seen.last_ids = True, result.get("input_ids") if hasattr(result, "get") else result
        except Exception as error:
            self.fault(error)
        return result

    def processor(self, method: str, call: Call, processor: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        try:
            return call(processor, *args, **kwargs)
        except Exception as error:
            with self.guard():
                if method != "__init__" and not (self.state.in_model or self._is_written(error)):
                    keys = [seen.write(self.journal) for seen in [self.tokenizers.note_processor(processor)] if seen]
                    given = _by_name(type(processor).__call__, args, kwargs)
                    given.update(given.get("text_kwargs") or {})
                    sizes = sizes_of(given.get("images"))
                    given = {"sizes": sizes, **{key: plain(given.get(key)) for key in _OF_PROCESSING}}
                    event = {"kind": "tokenizer", "method": OF_A_PROCESSOR, "given": given, "tokenizers": keys}
                    self._write_raised(event, error)
            raise
        finally:
            with self.guard():
                self.tokenizers.note_processor(processor)

    def collator(self, _: str, call: Call, owner: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Around a collator of transformers, or a DataLoader's fetcher, which calls any collator."""
        try:
            return call(owner, *args, **kwargs)
        except Exception as error:
            with self.guard():
                frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
                is_fetcher = hasattr(owner, "collate_fn")
                rows = frames[1].f_locals.get("data") if is_fetcher else next(iter((*args, *kwargs.values())), None)
                if rows is not None and not isinstance(error, StopIteration) and not self._is_written(error):
                    collator = owner.collate_fn if is_fetcher else owner
                    name = getattr(collator, "__name__", type(collator).__name__)
                    self._write_raised({"kind": "collator", "method": name, "given": {"rows": plain(rows)}}, error)
                del frames
            raise

    def step(self, method: str, call: Call, trainer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """A trainer may keep the labels from the model, and compute the loss itself."""
        state = self.state
        before, state.step = state.step, args[1] if len(args) > 1 else kwargs.get("inputs")
        try:
            return call(trainer, *args, **kwargs)
        except Exception as error:
            with self.guard():
                if isinstance(state.step, Mapping) and not self._is_written(error):
                    kind = "training" if method == "training_step" else "evaluation"
                    self._write_raised(self._model_event(kind, method, trainer.model, (), state.step, error), error)
            raise
        finally:
            state.step = before

    def end(self, error: BaseException | None) -> None:
        """Note the error that ended the process, so that it can be told from those that were caught."""
        with self.guard():
            if self._unwritten and self.journal.folder.exists():
                print(f"tokviz could not write its recording, so calls are missing: {self._unwritten}", file=sys.stderr)
            if isinstance(error, Exception):
                frames = reversed(list(traceback.walk_tb(error.__traceback__)))
                told = "".join(traceback.format_exception(type(error), error, None))
                ending = {**_error(error), "told": told, "where": place_of(frames, self._home)}
                self.journal.write(self.journal.new_name("ending"), ending)

    @contextmanager
    def guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.fault(error)

    def fault(self, error: Exception) -> None:
        """A fault of the recorder must not reach the program."""
        said = f"{type(error).__name__}: {error}"[:_MOST_MESSAGE]
        if said not in self.faults and len(self.faults) < _MOST_FAULTS:
            self.faults.append(said)
            try:
                self.journal.share("fault", said)
            except OSError:  # Without this, a full disk would pass for a run in which no model was called.
                self._unwritten = said

    def _count(self, method: str, model: Any, kwargs: Mapping[str, Any]) -> tuple[str, int]:
        """The kind of call, and its number among those to this model. It is 0 for a call that is never recorded."""
        if method == "generate":
            kind = "generate"
        elif kwargs.get("past_key_values") is not None and _has_tokens(kwargs["past_key_values"]):
            kind = "cached"
        else:
            learns = model.training or kwargs.get("labels") is not None
            kind = "training" if learns and sys.modules["torch"].is_grad_enabled() else "evaluation"
        # DataParallel makes new copies of a model for each step, which share its config.
        owner = getattr(model, "config", model) if "_is_replica" in vars(model) else model
        counts = self._counts.get(id(owner))
        if counts is None:
            self._models += 1
            if self._models > _MOST_MODELS:
                self.fault(OverflowError(f"only the first {_MOST_MODELS} models of a process are recorded"))
                return kind, 0
            counts = self._counts[id(owner)] = {}
            weakref.finalize(owner, self._counts.pop, id(owner), None)
        number = counts[kind] = counts.get(kind, 0) + 1
        # One step of a hand-written decoding loop is enough to say that such steps are not checked.
        return kind, 0 if kind == "cached" and number > 1 else number

    def _model_event(
        self,
        kind: str,
        method: str,
        model: Any,
        args: tuple[Any, ...],
        kwargs: Mapping[str, Any],
        after: Exception | None = None,
    ) -> dict[str, Any] | None:
        """None for a compiled module that holds no transformers model, or that takes its inputs in its own way."""
        base = transformer_in(model)
        described = None if base is None else describe(model)
        if described is None:
            return None
        given = _by_name(getattr(type(base), "generate" if method == "generate" else "forward"), args, kwargs)
        if method == "generate":
            if given.get("inputs") is not None:
                given[getattr(base, "main_input_name", "input_ids")] = given.pop("inputs")
            config = given.get("generation_config")
            layers = (described["generation"] or {}, config.to_dict() if config else {}, given)
            stated = {key: plain(each[key]) for each in layers for key in _OF_GENERATING if each.get(key) is not None}
            described["generation"] = {**layers[0], **stated}
        event: dict[str, Any] = {"kind": kind, "method": method, "model": self.journal.share("model", described)}
        try:
            batch = batch_of(given)
        except Exception:
            if after is None:
                raise
            # After an assert on the GPU, its tensors can no longer be read.
            return {**event, **self._place(), "is_unread": True}
        ids = batch["fields"].get("input_ids")
        if isinstance(self.state.step, Mapping) and ids is not None:
            whole = batch_of(self.state.step)
            if whole["fields"].get("input_ids") == ids:
                batch = {key: batch[key] + whole[key] if key == "floats" else whole[key] | batch[key] for key in batch}
        if ids is None and given.get("input_ids") is not None:
            event["given"] = {"ids_type": type(given["input_ids"]).__name__}
        keys, cuts = [], []
        for seen in self.tokenizers.candidates(ids[0] if ids and isinstance(ids, list) else None):
            with self.guard():
                keys.append(seen.write(self.journal))
                cuts += seen.cuts_at()
        event["cuts_at"] = cuts
        return {**event, **batch, "tokenizers": keys, **self._place()}

    def _place(self) -> dict[str, Any]:
        frames = list(callers(sys._getframe(1)))
        is_direct = bool(frames) and is_the_users(frames[0][0])
        return {"where": place_of(frames, self._home), "is_direct": is_direct, "folder": os.getcwd()}  # noqa: PTH109

    def _is_written(self, error: Exception) -> bool:
        return self.state.written == (id(error), str(error))

    def _write_raised(self, event: dict[str, Any] | None, error: Exception, name: str | None = None) -> None:
        if not event:
            return
        self.state.written = id(error), str(error)
        if name is None:
            self._raised += 1
            name = self.journal.new_name("call") if self._raised < _MOST_RAISED else f"call-last-{os.getpid()}"
        self.journal.write(name, {**self._place(), **event, "error": _error(error)})

    def _wait_to_be_stopped(self) -> None:
        """The program must not go on to save a half-trained model, and its launcher must not start it again."""
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()
        with self.guard():
            (self.journal.folder / ENOUGH).touch()
            time.sleep(_SECONDS_TO_BE_STOPPED)
            os._exit(0)


def _error(error: Exception) -> dict[str, str]:
    return {"type": type(error).__name__, "message": str(error)[:_MOST_MESSAGE]}


def _has_tokens(cache: Any) -> bool:
    return bool(cache.get_seq_length() if hasattr(cache, "get_seq_length") else len(cache))


def _by_name(method: Call, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    names = list(inspect.signature(method).parameters)[1:] if args else []
    return {**dict(zip(names, args)), **kwargs}
