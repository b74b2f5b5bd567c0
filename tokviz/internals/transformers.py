"""What transformers has no public call for."""

import copy
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any


def replace_backend(tokenizer: Any, backend: Any) -> None:
    """`backend_tokenizer` has no setter, and the constructor takes only a real `tokenizers.Tokenizer`."""
    tokenizer._tokenizer = backend


@cache
def template_renderer() -> Callable[..., Any]:
    """What `apply_chat_template` renders with, for a process that needs nothing else of transformers.

    The packages around it are left empty, since filling them is most of the import.
    """
    for name in ("transformers", "transformers.utils"):
        spec = find_spec(name)
        assert spec
        sys.modules[name] = module_from_spec(spec)
    render: Callable[..., Any] = import_module("transformers.utils.chat_template_utils").render_jinja_template
    return render


def as_passed_on(chat: list[Any]) -> Any:
    """In newer versions, `apply_chat_template` drops a message's keys that are None before it renders."""
    if not any(None in message.values() for message in chat):
        return chat
    return getattr(sys.modules[template_renderer().__module__], "_normalize_chat_messages", list)(chat)


def kept_columns(trainer: Any) -> frozenset[str]:
    """The columns that `remove_unused_columns` leaves. Only making a loader would show them otherwise."""
    stand_in = copy.copy(trainer)
    stand_in._set_signature_columns_if_needed()
    return frozenset(stand_in._signature_columns)


def stand_in_for(trainer: Any) -> Any:
    """A trainer with the same model whose steps are neither counted nor logged."""
    stand_in = copy.copy(trainer)
    vars(stand_in).update(
        {name: _rewrapped(each) for name, each in vars(trainer).items() if not name.endswith("_dataset")}
    )
    stand_in.state, stand_in.log = copy.copy(trainer.state), lambda *_, **__: None
    return stand_in


def _rewrapped(value: Any) -> Any:
    """New lists and dicts around the same things."""
    if isinstance(value, dict):
        copied = copy.copy(value)
        for key in value:
            copied[key] = _rewrapped(value[key])
        return copied
    return list(map(_rewrapped, value)) if type(value) is list else value


def on_device(trainer: Any, batch: Any) -> Any:
    """`training_step` does this before the loss, and then goes on to the whole backward pass."""
    return trainer._prepare_inputs(batch)
