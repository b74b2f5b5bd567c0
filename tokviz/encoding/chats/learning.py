"""Learning a template's grammar from what it makes of the probes. No template or marker is known by name.

The text between two contents is one turn's closer and then the next turn's opener. The closer is the part that also
comes when no turn follows.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import takewhile
from os.path import commonprefix

import regex

from tokviz.encoding.chats import probes as stand_in
from tokviz.encoding.chats.grammar import PREAMBLE, UNKNOWN, Grammar, Opener
from tokviz.encoding.chats.probes import ANSWER, ANSWER_2, REASONING, RESULT, SYSTEM, USER, USER_2, VALUE, Probes

# What looks like a marker though the tokenizer does not have it as a token.
_MARKER_SHAPE = r"<[^<>\s]{1,40}>|\[/?[A-Za-z_]{1,30}\]"


@dataclass(frozen=True)
class Markers:
    """The tokenizer's own. A text is compared in atoms, which are markers, words and single other characters."""

    added: tuple[str, ...]
    bos: str
    eos: str
    pad: str

    @cached_property
    def _marker(self) -> re.Pattern[str]:
        known = sorted({each for each in (*self.added, self.bos, self.eos) if each.strip()}, key=len, reverse=True)
        return re.compile("|".join([*map(re.escape, known), _MARKER_SHAPE]))

    def atoms(self, text: str) -> list[str]:
        return regex.findall(rf"{self._marker.pattern}|\w+|.", text, regex.DOTALL)  # re's \w lacks vowel signs.

    def within(self, text: str) -> list[str]:
        return self._marker.findall(text)

    def opens(self, text: str) -> bool:
        return self._marker.match(text) is not None

    def shared(self, texts: Iterable[str | None]) -> str:
        """The start that the texts have in common."""
        return "".join(commonprefix([self.atoms(text) for text in texts if text is not None]))  # noqa: RUF071

    def shared_end(self, *texts: str) -> str:
        return "".join(reversed(commonprefix([self.atoms(text)[::-1] for text in texts])))  # noqa: RUF071


@lru_cache(maxsize=32)
def learn(probes: Probes, markers: Markers) -> Grammar | None:
    """None unless the grammar splits every probe rightly."""
    if _has_trailer(probes):
        return None
    grammar = _Learner(probes, markers).grammar()
    for name, probe in vars(probes).items():
        turns = grammar.split(probe.text) if name not in ("question", "prompt", "any_role") else None
        for text, roles in stand_in.ROLE_OF.items() if turns is not None else ():
            place = probe.place(text)
            if place and not any(turn.role in roles and place.start in turn.content for turn in turns or ()):
                return None
    packed = grammar.split(probes.one_answer.text * 2)
    return replace(grammar, marks_conversations=any(turn.opens_conversation for turn in packed[1:]))


def _has_trailer(probes: Probes) -> bool:
    """Whether text follows whichever message is the last, even before the prompt. It would pass for a closer."""
    ending, prompt = (each.between(USER, None) or "" for each in (probes.question, probes.prompt))
    is_before_prompt = prompt != ending and prompt.startswith(ending)
    return is_before_prompt and not (probes.one_answer.between(USER, ANSWER) or "").startswith(ending.rstrip())


class _Learner:
    def __init__(self, probes: Probes, markers: Markers) -> None:
        self.probes, self.markers = probes, markers
        self.head = probes.one_answer.between(None, USER) or ""
        self.to_answer = probes.one_answer.between(USER, ANSWER) or ""
        self.to_user = probes.two_answers.between(ANSWER, USER_2)
        self.after_user = probes.question.between(USER, None)
        self.after_answer = probes.one_answer.between(ANSWER, None)
        self.user_closer = self._closer(self.to_answer, self.after_user)
        self.closer = max((self._closer(self.to_user, end) for end in (self.after_answer, self.after_user)), key=len)
        if not self.closer and (opener := markers.shared_end(self.head, self.to_user or "")).strip():
            self.closer = (self.to_user or "").removesuffix(opener)  # It is written only when a turn follows.
        # Some templates leave a call out, and still write its result.
        asked = VALUE if probes.result.place(VALUE) else USER
        self.to_result = probes.result.between(asked, RESULT)
        self.call_closer = self._closer(self.to_result, probes.call.between(asked, None))
        if self.closer.strip() and (at := (self.to_result or "").rfind(self.closer)) >= len(self.call_closer):
            self.call_closer = (self.to_result or "")[: at + len(self.closer)]
        self.user_header = (self.to_user or "").removeprefix(self.closer)
        if not self.user_header.strip() and self.closer.strip() and self.head.endswith(self.to_user or ""):
            # The user's opener is also written after the last answer.
            self.user_header, self.closer = self.to_user or "", ""
        if self.to_user is None:
            self.user_header = self.head.removeprefix(markers.bos)

    def _closer(self, joint: str | None, ending: str | None) -> str:
        """A template that always adds the generation prompt has an opener in its ending too, which is cut off."""
        atoms = self.markers.atoms(self.markers.shared([joint or "", ending or ""]))
        opening = self.markers.atoms(self.head.removeprefix(self.markers.bos))[:1]
        is_opener = opening and self.markers.opens(opening[0]) and opening[0] in atoms[1:]
        return "".join(atoms[: atoms.index(opening[0], 1)] if is_opener else atoms)

    def _from_turn(self, joint: str | None) -> str | None:
        """A joint after the user's turn, from where the next turn begins."""
        return None if joint is None else joint.removeprefix(self.user_closer).lstrip("" if self._is_headless else None)

    @cached_property
    def _is_headless(self) -> bool:
        return not self.to_answer.removeprefix(self.user_closer).strip()

    @cached_property
    def _lead_ins(self) -> list[str]:
        two = self.probes.two_answers
        joints = (self.to_answer, two.between(USER, ANSWER), two.between(USER_2, ANSWER_2))
        return list(dict.fromkeys(filter(None, map(self._from_turn, joints))))

    @cached_property
    def _preamble(self) -> str:
        """The markers before the first turn."""
        markers, system = self.markers, self.probes.system.between(None, SYSTEM)
        before_user = self.head.removesuffix(self.user_header.lstrip())
        if before_user != self.head and "".join(markers.within(before_user)) == before_user.strip():
            is_shared = system is None or (system.startswith(before_user) and len(markers.within(before_user)) < 3)
            if is_shared and not (self.user_closer.strip() and self.user_closer.strip() in before_user):
                return before_user
        of_the_user = markers.within(self.user_header)
        starts = [
            *of_the_user[:1],
            *(each for each in reversed(markers.within(system or "")) if each not in (*of_the_user, markers.bos)),
        ]
        at = next((at for start in starts if (at := (system or "").find(start)) >= 0), None)
        return (markers.bos if self.head.startswith(markers.bos) else "") if at is None else (system or "")[:at]

    @cached_property
    def _headers(self) -> dict[str, str]:
        probes, system = self.probes, self.probes.system.between(None, SYSTEM)
        variants = [*self._lead_ins, self._from_turn(probes.reasoning.between(USER, REASONING))]
        answer = "" if self._is_headless else self.markers.shared(variants)
        call = self._from_turn(probes.call.between(USER, VALUE))
        if call and self.markers.atoms(call)[:2] == self.markers.atoms(answer)[:2]:
            answer = self.markers.shared([answer, call])
        if self._reasoning_opener and self.markers.within(answer)[1:][-1:] == [self._reasoning_opener]:
            answer = answer.rpartition(self._reasoning_opener)[0]
        headers = {
            "user": self.user_header,
            "assistant": answer,
            "system": "" if system in (None, self.head) else (system or "").removeprefix(self._preamble),
            "tool": (self.to_result or "").removeprefix(self.call_closer).split(stand_in.NAME)[0],
        }
        is_users = {
            role: role != "user" and self.user_header.lstrip() == each.lstrip() for role, each in headers.items()
        }
        if headers["system"].lstrip().startswith(self.user_header.strip() or "\0"):
            is_users["system"] = True
        return {role: each.lstrip() for role, each in headers.items() if each.strip() and not is_users[role]}

    @cached_property
    def _reasoning_opener(self) -> str:
        return self._last_marker(self._from_turn(self.probes.reasoning.between(USER, REASONING)))

    def _key(self, role: str) -> str:
        """The shortest start of a role's header that no other role's begins with."""
        atoms = self.markers.atoms(self._headers[role])
        if not self.markers.opens(atoms[0]):
            return "".join(takewhile(lambda atom: not self.markers.opens(atom), atoms)).rstrip(" ")
        others = [self.markers.atoms(each) for other, each in self._headers.items() if other != role]
        shared = (len(commonprefix([atoms, other])) for other in others if other[: len(atoms)] != atoms)  # noqa: RUF071
        length = max([int(atoms[0] == self.markers.bos), *shared]) + 1
        while length < len(atoms) and atoms[length - 1].isspace():
            length += 1
        return "".join(atoms[:length]).rstrip()

    def _last_marker(self, text: str | None) -> str:
        return next(reversed(self.markers.within(text or "")), "")

    def _openers(self) -> Iterator[Opener]:
        markers, probes = self.markers, self.probes
        for role, header in self._headers.items():
            contexts = () if markers.opens(header) else self._contexts(role)
            yield Opener(role, self._key(role).strip(), header, contexts)
        if "assistant" not in self._headers and (
            key := self._last_marker(self.user_closer) or self.user_closer.strip()
        ):
            yield Opener("assistant", key, follows=("user", "system", UNKNOWN, PREAMBLE))
        if "user" not in self._headers and self.closer.strip():
            yield Opener("user", self.closer.strip(), follows=("assistant",))
        resumed = probes.result.between(RESULT, ANSWER) or ""
        has_header = "assistant" in self._headers and self._key("assistant") in resumed
        if not has_header and (key := self._last_marker(resumed)) and key != self._last_marker(self.user_closer):
            yield Opener("assistant", key, follows=("tool",))
        joint = (probes.any_role.between(USER, USER_2) or "").removeprefix(self.user_closer).lstrip()
        key, named, _ = joint.lower().partition(stand_in.ROLE)
        if named and markers.within(key) == [key.strip()]:
            yield Opener("", joint[: len(key)])
        preamble = self._preamble.strip()
        if preamble and preamble != markers.eos and preamble not in (probes.two_answers.between(USER, None) or ""):
            yield Opener(PREAMBLE, preamble)

    def _contexts(self, role: str) -> tuple[str, ...]:
        """What comes right before a header of plain words, in the probes."""
        header, probes = self._key(role), self.probes
        texts = [probes.result.text] if role == "tool" else [probes.two_answers.text, probes.system.text]
        befores = (text[: found.start()] for text in texts for found in re.finditer(re.escape(header), text))
        last_atoms = {self.markers.atoms(before[-60:])[-1] for before in befores if before}
        return tuple(sorted({*last_atoms, *filter(None, (self.markers.bos, self.markers.eos)), "\0"}))

    def _skippable(self) -> Iterator[str]:
        """Lead-ins that may stay unlearned, unless the template's own generation marks cover them."""
        for probe, user, answer in ((self.probes.one_answer, USER, ANSWER), (self.probes.two_answers, USER, ANSWER)):
            place, lead_in = probe.place(answer), self._from_turn(probe.between(user, answer))
            if place and lead_in and not any(start < place.start <= stop for start, stop in probe.generated):
                yield lead_in
        if self._reasoning_opener and self._reasoning_opener in self._prompt:
            yield self._from_turn(self.probes.reasoning.between(USER, REASONING)) or ""

    @cached_property
    def _prompt(self) -> str:
        is_written = self.probes.prompt != self.probes.question
        return (is_written and self._from_turn(self.probes.prompt.between(USER, None))) or ""

    def _marks_omit(self, closer: str) -> bool:
        probe, markers = self.probes.one_answer, self.markers.within(closer)
        if not (probe.generated and markers):
            return False
        return not any(markers[0] in probe.text[start:stop] for start, stop in probe.generated)

    def grammar(self) -> Grammar:
        markers, probes, openers = self.markers, self.probes, tuple(self._openers())
        keys = [opener.key for opener in openers if opener.role != PREAMBLE and not opener.follows]
        last = _before(self.after_answer or "", keys).strip()
        has_closers = (self.closer + (self.after_answer or "")).strip()
        called = self._last_marker(_before(self.call_closer, keys)) if has_closers else ""
        called = "" if called in self.closer + last else called
        answers = [self.closer.strip(), last, called, markers.eos]
        resumed = _before(probes.result.between(RESULT, ANSWER) or "", keys)
        system = _before(probes.system.between(SYSTEM, USER) or "", keys)
        others = {"user": self.user_closer, "system": system, "tool": self._last_marker(resumed)}
        reasoning_end = probes.reasoning.between(REASONING, ANSWER) or ""
        middle = probes.two_answers.between(USER, ANSWER_2) or ""
        has_default_system = "system" in self._headers and self._key("system") in self.head
        # Packing code puts a BOS between conversations, also where the template writes none.
        between = [markers.eos, markers.pad, "" if markers.bos in self.head else markers.bos]
        farewells = [each for each in [*markers.within(last), *between] if each and each not in middle]
        if last and markers.bos and markers.bos == markers.eos and self.head.startswith(markers.bos):
            farewells.append(f"{self.after_answer}{markers.bos}")  # Such a BOS is no opener, so it joins the last turn.
        return Grammar(
            openers=openers,
            closers={
                "assistant": tuple(dict.fromkeys(filter(None, answers))),
                **{role: tuple(filter(None, (each.strip(), self.closer.strip()))) for role, each in others.items()},
            },
            last_closer=last,
            ends_by_next_opener=not self.closer.strip(),
            prompt=self._prompt,
            lead_ins=tuple(self._skippable()),
            reasoning_end=reasoning_end if reasoning_end.strip() else "",
            reopens="assistant" in self._headers and self._key("assistant") in reasoning_end,
            has_bare_system="system" not in self._headers and probes.system.between(None, SYSTEM) == self._preamble,
            farewells=() if has_default_system else tuple(farewells),
            fillers=tuple(filter(None, (markers.bos, markers.eos, markers.pad))),
            before_arguments=(probes.call.between(stand_in.NAME, stand_in.KEY) or "").rpartition("{")[0],
            call_closer=called,
            before_result=self.to_result or "",
            marks_omit_closer=self._marks_omit(last),
        )


def _before(text: str, keys: Sequence[str]) -> str:
    return text[: min((at for key in keys if (at := text.find(key)) >= 0), default=len(text))]
