"""One browser tab. Each page keeps its own state in it."""

import secrets
import threading
from dataclasses import dataclass, field
from typing import Self, TypeVar, cast

from tokviz.checkpoints import Policy


@dataclass(frozen=True)
class SavedFile:
    name: str
    base64: str


@dataclass(frozen=True)
class ShareLink:
    """A link, or with None the reason why there is none."""

    link: str | None
    says: str


@dataclass(frozen=True)
class PasteRefusal:
    says: str


Reply = SavedFile | ShareLink | PasteRefusal


@dataclass
class State:
    """Something that a session keeps. `Session.state` makes one for each kind and owner, when first asked."""

    session: "Session"

    def end(self) -> None:
        """Cancel its work and delete its files."""

    def take_over(self, earlier: Self) -> None:
        """Take the uploads that the tab had before a reload, so that they no longer end with that session."""


S = TypeVar("S", bound=State)


@dataclass
class Session:
    policy: Policy
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    # The number of the browser's last message that was carried out. A run that replaces another must wait for it.
    done: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)
    # Answers that the browser may not have seen yet, by the number of the message that each answers.
    replies: dict[int, Reply] = field(default_factory=dict)
    # The page to go to, and the query for its address.
    destination: tuple[str, dict[str, str]] | None = None
    # Whether the Streamlit widgets show something that an action has changed since.
    widgets_are_stale: bool = False
    # The page whose widgets were drawn last.
    last_page: str = ""
    _states: dict[tuple[type[State], int], State] = field(default_factory=dict)

    def state(self, kind: type[S], owner: State | None = None) -> S:
        if (key := (kind, id(owner))) not in self._states:
            self._states[key] = kind(self)
        return cast(S, self._states[key])

    def take_over(self, earlier: "Session") -> None:
        """What the owner has opened never passes to a guest."""
        if earlier is not self and earlier.policy.is_guest == self.policy.is_guest:
            for (kind, owner), state in list(earlier._states.items()):
                if owner == id(None) and kind.take_over is not State.take_over:
                    self.state(kind).take_over(state)
            self.widgets_are_stale = True

    def answer(self, reply: Reply) -> None:
        self.replies[self.done] = reply

    def go(self, page: str, **query: str) -> None:
        self.destination = page, query

    def end(self) -> None:
        for state in self._states.values():
            state.end()
