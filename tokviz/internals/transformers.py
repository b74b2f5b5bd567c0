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


def kept_columns(trainer: Any) -> frozenset[str]:
    """The columns that `remove_unused_columns` leaves. Only making a loader would show them otherwise."""
    stand_in = copy.copy(trainer)
    stand_in._set_signature_columns_if_needed()
    return frozenset(stand_in._signature_columns)
