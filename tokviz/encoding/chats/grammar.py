"""How a template opens and closes its turns, and splitting a text by that. learning.py finds it out."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from os.path import commonprefix
from typing import NamedTuple

import regex

ROLES = ("system", "user", "assistant", "tool")
# The role of text that no opener accounts for, as at the head of a row that was cut from the left.
UNKNOWN = "unknown"
# Not a turn, but what the template puts before each conversation.
PREAMBLE = "preamble"


class Turn(NamedTuple):
    """One turn. Its ranges count characters in a text, and cells in a row."""

    role: str
    whole: range
    # The message. For the assistant it is all that the model writes before the closer.
    content: range
    # The markers that end the turn. Where the template has none, the next turn's opener ends an answer.
    closer: range
    # The first of several closers is enough to stop the model, and this is where it ends.
    stop: int
    # The places after an empty block of reasoning, or after the reasoning, at which trainers also begin to learn.
    later_starts: tuple[int, ...] = ()
    opens_conversation: bool = False

    @property
    def answer(self) -> range:
        return range(self.content.start, self.closer.stop if self.closer else self.content.stop)


@dataclass(frozen=True)
class Opener:
    # Empty where the template writes any role's name, which then follows the `key`.
    role: str
    # The shortest text that tells this opener from the others, and the whole of it.
    key: str
    header: str = ""
    # A key of plain words counts only at the start of a text or after one of these.
    contexts: tuple[str, ...] = ()
    # A role with no opener of its own begins after the `key`, which closes a turn of one of these roles.
    follows: tuple[str, ...] = ()


@dataclass(frozen=True)
class Grammar:
    openers: tuple[Opener, ...]
    # By role. An answer has one for the middle of a chat, one for its end and one for a tool call, if they differ.
    closers: Mapping[str, tuple[str, ...]]
    # What closes the last answer of a chat. It is empty where nothing does.
    last_closer: str
    # Whether an answer has no closer even when a turn follows, so that the model stops at that turn's opener.
    ends_by_next_opener: bool
    # What follows the user's turn at inference.
    prompt: str
    # Headers with the scaffolding that comes before an answer without reasoning, and the text that ends reasoning.
    lead_ins: tuple[str, ...]
    reasoning_end: str
    # Whether the assistant's opener comes again between its reasoning and its answer.
    reopens: bool
    # Whether a system prompt stands at the head with no opener.
    has_bare_system: bool
    # Markers that come only at the end of a conversation, for a template that does not mark the start.
    farewells: tuple[str, ...]
    # BOS, EOS and PAD, which belong to no message.
    fillers: tuple[str, ...]
    # What stands between a tool's name and its arguments.
    before_arguments: str
    # A marker that closes only tool calls, if there is one, and all that stands between a call and its result.
    call_closer: str
    before_result: str
    # Whether the template's generation blocks end before an answer's closer.
    marks_omit_closer: bool
    # Whether one conversation after another can be told from a single one.
    marks_conversations: bool = False

    @cached_property
    def _openers(self) -> list[Opener]:
        return sorted(self.openers, key=lambda opener: (not opener.role, -len(opener.key)))

    @cached_property
    def _opening(self) -> regex.Pattern[str]:
        # A role's name may have vowel signs, which are no part of a word for `re`.
        ends = (
            r"\w+(?=\W)" if not each.role else r"\b" if regex.match(r"[^\W_]", each.key[-1]) else ""
            for each in self._openers
        )
        # The empty group names the opener. One around the key would keep a search from skipping to its first character.
        keys = (f"{loosely(each.key)}{end}()" for each, end in zip(self._openers, ends, strict=True))
        return regex.compile("|".join(keys) or "(?!)")

    @cached_property
    def _closing(self) -> Mapping[str, re.Pattern[str]]:
        return {role: any_of(closers) for role, closers in self.closers.items()}

    @cached_property
    def _filler(self) -> re.Pattern[str]:
        preambles = (opener.key for opener in self.openers if opener.role == PREAMBLE)
        return re.compile(rf"(?:\s|{any_of([*self.fillers, *preambles]).pattern})*")

    @property
    def turn_end(self) -> str:
        """The text with which a model that was trained on this template ends its reply. It may be empty."""
        if self.last_closer or not self.ends_by_next_opener:
            return self.last_closer or self.closers["assistant"][0]
        return next((opener.key for opener in self.openers if opener.role == "user" and not opener.contexts), "")

    @property
    def resumes_after_result(self) -> bool:
        """Whether the assistant goes on after a tool's result with no header."""
        return any("tool" in opener.follows for opener in self.openers)

    def split(self, text: str) -> list[Turn]:
        """The turns, which together cover the text. There are none where it has no opener."""
        turns: list[Turn] = []
        stretches = list(self._stretches(text)) if self._opening.search(text) else []
        if all(role in (UNKNOWN, PREAMBLE) for role, _, _ in stretches):
            return turns
        reached, opens = 0, True
        for (role, start, opener), (*_, stop, following) in zip(
            stretches, [*stretches[1:], ("", len(text), None)], strict=True
        ):
            opens = opens or role == PREAMBLE
            has_no_header = opener is None or role == PREAMBLE or opener.follows
            if has_no_header and self._filler.fullmatch(text, start, stop):
                continue
            if role in (UNKNOWN, PREAMBLE):
                is_head = self.has_bare_system or role == PREAMBLE
                role = "system" if is_head and not self._closing["assistant"].search(text, start, stop) else UNKNOWN
            turn = self._turn(text, role, range(start, stop), opener, following)
            if has_no_header and not turn.content and following and following.role == "tool":
                continue  # Only what stands between two results.
            opens = opens or self._begins_anew(text, turns[-1], role, following)
            turns.append(turn._replace(whole=range(reached, stop), opens_conversation=opens))
            reached, opens = stop, False
        if len(turns) > 1 and turns[-1].role == "user" and turns[-2].closer.stop >= len(text.rstrip()):
            turns.pop()
        return [*turns[:-1], *(last._replace(whole=range(last.whole.start, len(text))) for last in turns[-1:])]

    def _stretches(self, text: str) -> Iterator[tuple[str, int, Opener | None]]:
        """The role that begins at each opener, and where."""
        current = UNKNOWN
        yield current, 0, None
        for found in self._opening.finditer(text):
            opener = self._openers[(found.lastindex or 1) - 1]
            role = opener.role or regex.findall(r"\w+$", found[0])[0]
            if opener.contexts and found.start() and not text.endswith(opener.contexts, 0, found.start()):
                continue
            if opener.follows and current not in opener.follows:
                continue
            if role == current and (role == "tool" or (role == "assistant" and self.reopens)):
                continue
            current = role
            yield role, found.end() if opener.follows else found.start(), opener

    def _turn(self, text: str, role: str, stretch: range, opener: Opener | None, following: Opener | None) -> Turn:
        written = text[stretch.start : stretch.stop]
        header = opener.header or f"{opener.key}{role}\n" if opener and not opener.follows else ""
        if role == "assistant" and written.startswith(self.prompt) and self.prompt:
            header = self.prompt
        start = len(header if written.startswith(header) else commonprefix([written, header]))  # noqa: RUF071
        if opener and not opener.follows and (key := re.match(loosely(opener.key), written)):
            start = max(start, key.end())
        if role == "assistant":
            return self._answer(text, stretch, stretch.start + start, bool(opener and opener.follows), following)
        found = list(self._closing.get(role, self._closing["user"]).finditer(text, stretch.start + start, stretch.stop))
        closer = range(*found[-1].span()) if found else range(stretch.stop, stretch.stop)
        return Turn(role, stretch, range(stretch.start + start, closer.start), closer, closer.stop)

    def _answer(self, text: str, stretch: range, start: int, is_resumed: bool, following: Opener | None) -> Turn:
        reopened = [found.end() for found in self._opening.finditer(text, start, stretch.stop)] if self.reopens else []
        written = text[stretch.start : stretch.stop]
        later = [stretch.start + len(lead_in) for lead_in in self.lead_ins if written.startswith(lead_in)]
        reasoned = text.find(self.reasoning_end, start, stretch.stop) if self.reasoning_end else -1
        if reasoned > max(later, default=start) and not any(reasoned < at for at in later):
            later += [reasoned + len(end) for end in (self.reasoning_end, self.reasoning_end.rstrip())]
        if text[start - 1 : start].isspace():  # Most tokenizers join further whitespace to the header's.
            later.append(stretch.stop - len(text[start : stretch.stop].lstrip()))
        closer, stop = range(stretch.stop, stretch.stop), stretch.stop
        closers = list(self._closing["assistant"].finditer(text, max([start, *reopened]), stretch.stop))
        if closers:
            # With no opener, several answers in a row look like one.
            spoken = (each for each in closers if not self._filler.fullmatch(text, closers[0].end(), each.end()))
            found = [closers[0], *(spoken if is_resumed else ())][-1]
            matches = (re.match(loosely(each), found[0]) for each in self.closers["assistant"])
            closer, stop = range(*found.span()), found.start() + min(match.end() for match in matches if match)
        elif self.ends_by_next_opener and following and following.role in ("user", "tool") and not following.contexts:
            stop = stretch.stop + len(following.key)
            closer = range(stretch.stop, stop)
        return Turn("assistant", stretch, range(start, closer.start), closer, stop, tuple(later))

    def _begins_anew(self, text: str, before: Turn, role: str, following: Opener | None) -> bool:
        """Whether a turn begins another conversation, in a template that has no preamble to say so."""
        if before.role not in ("assistant", UNKNOWN) or any(opener.role == PREAMBLE for opener in self.openers):
            return False
        ending = text[before.content.stop : before.whole.stop]
        is_system = role == "system" and (following is None or following.role in ("system", "user"))
        return is_system or (role == "user" and any(marker in ending for marker in self.farewells))


@lru_cache(1024)
def loosely(marker: str) -> str:
    """A pattern for the marker with any whitespace in it, since tokenizers add and drop some."""
    return r"\s*".join(map(re.escape, marker.split()))


def any_of(markers: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(loosely, sorted(set(markers), key=lambda each: (-len(each), each)))) or "(?!)")
