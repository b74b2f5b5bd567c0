"""What tiktoken knows about an encoding and has no public call for."""

from functools import cache
from importlib.util import find_spec, module_from_spec
from typing import Any


def pattern_of(encoding: Any) -> str:
    return str(encoding._pat_str)


def special_tokens_of(encoding: Any) -> dict[str, int]:
    """In their order, which tells which of two names for one id is in use. The public set has none."""
    return dict(encoding._special_tokens)


def is_registered(encoding: Any) -> bool:
    """Whether `get_encoding` gave this object. Asking that function could start a download."""
    from tiktoken.registry import ENCODINGS

    return ENCODINGS.get(encoding.name) is encoding


@cache
def patterns_by_name() -> dict[str, str]:
    """tiktoken gives a pattern only with the ranks, so this asks a copy of its table that downloads none."""
    spec = find_spec("tiktoken_ext.openai_public")
    assert spec and spec.loader
    table: Any = module_from_spec(spec)
    spec.loader.exec_module(table)
    table.load_tiktoken_bpe = table.data_gym_to_mergeable_bpe_ranks = lambda *_, **__: {}
    return {name: make()["pat_str"] for name, make in table.ENCODING_CONSTRUCTORS.items()}
