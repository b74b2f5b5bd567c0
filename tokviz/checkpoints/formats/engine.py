"""All that tokviz needs from a tokenizer's own library."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Literal

from tokviz.case import Span
from tokviz.errors import TokvizError

# How tokens write their text: each byte as a character (Ġa), with ▁ for a space, or with ## inside a word.
Spelling = Literal["bytes", "spaces", "wordpiece"]


@dataclass(frozen=True, eq=False)
class Engine:
    library: str
    version: str
    algorithm: str
    # The token of each id, or None where the id is not in use.
    tokens: Sequence[str | None]
    spelling: Spelling
    # The ids of each text with nothing added. The flag says whether a special token that a text spells gets its id.
    encode: Callable[[list[str], bool], list[list[int]]]
    # Python that uses the library alone to turn `texts` into `ids`, given `path` and `pattern`.
    # Its flags say whether to add the frame, and whether to read special tokens.
    python: Callable[[bool, bool], str]
    specials: frozenset[int] = frozenset()
    # Tokens that are matched whole before the rest is split, and are not special.
    added: frozenset[int] = frozenset()
    # The ids of "bos", "eos", "pad", "unk" and "mask", as far as the tokenizer states them.
    roles: Mapping[str, int] = field(default_factory=dict)
    # The ids that the library puts before a text, and after it. None where the file leaves that to the caller.
    frame: tuple[Sequence[int], Sequence[int]] | None = ((), ())
    # Whether the library can find special tokens in a text at all.
    reads_specials: bool = True
    # The library's own offsets. "derived" where the tokens spell the text, and None where they do not.
    offsets: Callable[[str], list[Span]] | Literal["derived"] | None = "derived"
    normalize: Callable[[str], str] = str
    puts_space_first: bool = False
    # Several are given by name, as transformers has them.
    chat_template: str | dict[str, str] | None = None
    # Whether a server puts the frame around a rendered chat that lacks it.
    frames_chats: bool = False
    stop_ids: frozenset[int] = frozenset()
    limit: int | None = None
    # A hash of what a BPE merges by: its ranks, or its merges, each written as two parts with a space between.
    merges: int | None = None
    # What decides the ids besides the tokens, by stage and by name, to hold against another of the same library.
    settings: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    # The regular expression of a file that holds none.
    pattern: str | None = None
    # What the ids rest on that nobody has stated: a cause, and its consequence.
    guess: tuple[str, str] | None = None
    # For the Checkpoint page: a label and its value.
    details: Sequence[tuple[str, str]] = ()

    @property
    def label(self) -> str:
        return f"{self.library} {self.version}"

    @property
    def refusals(self) -> dict[str, str]:
        """The keys of a case that cannot apply, each with the reason."""
        return {
            "follow_file": f"{self.library} reads no tokenizer.json",
            "add_prefix_space": f"{self.library} has no such setting",
            "added_tokens": f"{self.library} cannot add tokens to a vocabulary",
        }


def require(module: str, package: str, extra: str, name: str) -> None:
    if find_spec(module) is None:
        raise TokvizError(
            f'{name} needs the optional extra “{extra}”: run pip install ".[{extra}]" in the folder of tokviz, '
            f"or pip install {package} anywhere."
        )
