"""Putting the recorder around the methods of transformers, PEFT and torch, as each module is imported."""

from __future__ import annotations

import atexit
import functools
import inspect
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import BATCHES_VARIABLE, FOLDER_VARIABLE, STOP_VARIABLE
from .calls import Call, Recorder
from .places import hide_the_recorder

# The modules, the base class in them, what the recorder takes it for, and the methods that each subclass may define.
# `forward` is there for wrappers that call it directly, and `__call__` for a `forward` that was compiled or replaced.
_TARGETS = (
    (r"transformers\.modeling_utils", "PreTrainedModel", "model", ("__call__", "generate")),
    (r"transformers\.models\.\w+\.modeling_\w+", "PreTrainedModel", "model", ("forward", "generate")),
    (r"transformers\.generation\.utils", "GenerationMixin", "model", ("generate",)),
    (r"peft\.(peft|mixed)_model", "Peft(Mixed)?Model", "model", ("__call__", "forward", "generate")),
    (r"torch\._dynamo\.eval_frame", "OptimizedModule", "compiled", ("__call__",)),
    (
        r"transformers\.tokenization_utils_base",
        "PreTrainedTokenizerBase",
        "tokenizer",
        ("__init__", "__call__", "pad", "encode", "apply_chat_template", "decode", "batch_decode"),
    ),
    (r"transformers\.(processing_utils|models\.\w+\.processing_\w+)", "ProcessorMixin", "processor", ("__call__",)),
    # Not that of a subclass, whose code object `from_pretrained` reads to learn which settings it takes.
    (r"transformers\.processing_utils", "ProcessorMixin", "processor", ("__init__",)),
    (r"transformers\.data\.data_collator", r"\w*DataCollator\w*", "collator", ("__call__",)),
    (r"torch\.utils\.data\._utils\.fetch", "_BaseDatasetFetcher", "collator", ("fetch",)),
    (r"transformers\.trainer", "Trainer", "step", ("training_step", "prediction_step")),
)
_ANY_TARGET = re.compile("|".join(modules for modules, *_ in _TARGETS))


class Hooks:
    """An import hook. Until `remove` is called, it also covers the modules that were imported before it."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self._replaced: list[tuple[type, str, Any]] = []
        self._finding: set[str] = set()
        for name, module in list(sys.modules.items()):
            if module and _ANY_TARGET.fullmatch(name):
                self._patch(module)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in self._finding or not _ANY_TARGET.fullmatch(name):
            return None
        self._finding.add(name)
        try:
            finders = (each for each in sys.meta_path if hasattr(each, "find_spec"))
            spec: Any = next(filter(None, (each.find_spec(name, path, target) for each in finders)), None)
        finally:
            self._finding.discard(name)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def exec_module(module: ModuleType) -> None:
            vars(spec.loader).pop("exec_module", None)
            execute(module)
            self._patch(module)

        with self.recorder.guard():
            spec.loader.exec_module = exec_module
        return spec  # type: ignore[no-any-return]

    def remove(self) -> None:
        """Whoever has kept a method meanwhile then gets one that only passes the call on."""
        self.recorder.is_on = False
        for owner, name, before in reversed(self._replaced):
            setattr(owner, name, before) if before else delattr(owner, name)

    def _patch(self, module: ModuleType) -> None:
        with self.recorder.guard():
            for owner, name, role in _methods_in(module) if self.recorder.is_on else ():
                self._replaced.append((owner, name, vars(owner).get(name)))
                setattr(owner, name, self._wrapped(owner, name, role))

    def _wrapped(self, owner: Any, name: str, role: str) -> Call:
        def inherited(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            return getattr(super(owner, self), name)(*args, **kwargs)

        recorder, call = self.recorder, vars(owner).get(name, inherited)
        around = getattr(recorder, role)
        is_compiling = _compiling_test() if role in ("model", "compiled") else bool

        def wrapper(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            # Code that is being compiled must stay one graph, so a compiled model is recorded from outside.
            if is_compiling() or not recorder.is_on:
                return call(self, *args, **kwargs)
            try:
                return around(name, call, self, args, kwargs)
            except BaseException as error:
                hide_the_recorder(error)
                raise

        # torch.compile counts its recompilations for each code object.
        wrapper.__code__ = wrapper.__code__.replace()
        return functools.update_wrapper(wrapper, getattr(owner, name))


def start(environment: Mapping[str, str]) -> Hooks | None:
    """In a process of `tokviz run`."""
    if FOLDER_VARIABLE not in environment:
        return None
    recorder = Recorder(environment[FOLDER_VARIABLE], int(environment[BATCHES_VARIABLE]), STOP_VARIABLE in environment)
    atexit.register(lambda: recorder.end(getattr(sys, "last_value", None)))
    return Hooks(recorder)


def _methods_in(module: ModuleType) -> Iterator[tuple[type, str, str]]:
    classes = {each for each in list(vars(module).values()) if type in type(each).__mro__}
    for modules, base, role, names in _TARGETS:
        for owner in classes if re.fullmatch(modules, module.__name__) else ():
            if owner.__module__ == module.__name__ and any(re.fullmatch(base, each.__name__) for each in owner.__mro__):
                is_base = role in ("model", "compiled") and re.fullmatch(base, owner.__name__)
                for name in names:
                    if inspect.isfunction(vars(owner).get(name)) or (is_base and name == "__call__"):
                        yield owner, name, role


def _compiling_test() -> Callable[[], bool]:
    """torch.compile knows this very function, and takes it for True."""
    torch: Any = sys.modules.get("torch")
    modules: list[Any] = [getattr(torch, name, None) for name in ("compiler", "_utils")]
    return next((each.is_compiling for each in modules if hasattr(each, "is_compiling")), bool)
