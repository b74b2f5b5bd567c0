"""Small conversations that show how a template joins one turn to the next."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

from tokviz.encoding.chats.marking import REASONING_KEYS, Message
from tokviz.encoding.chats.process import run_template
from tokviz.errors import TokvizError

# Stand-ins for contents. Their lengths differ, so that a template which prints a length cannot pass it off as fixed.
SYSTEM, USER, ANSWER, USER_2, ANSWER_2, REASONING, RESULT, NAME, KEY, VALUE, ROLE = (
    f"zq{'7' * length}qz" for length in range(1, 12)
)
ROLE_OF = {
    SYSTEM: ("system", "user"),
    RESULT: ("tool", "user"),
    **dict.fromkeys((USER, USER_2), ("user",)),
    **dict.fromkeys((ANSWER, ANSWER_2, REASONING, VALUE), ("assistant",)),
}
GENERATION_TAG = re.compile(r"\{%[-+]?\s*generation\s*[-+]?%\}")
_LONGEST = 50_000
_PARAMETERS = {"type": "object", "properties": {KEY: {"type": "string", "description": "A word."}}, "required": [KEY]}
TOOLS = [{"type": "function", "function": {"name": NAME, "description": "Finds a word.", "parameters": _PARAMETERS}}]


@dataclass(frozen=True)
class Probe:
    """What the template made of one. The text is empty where it refused."""

    text: str = ""
    generated: tuple[tuple[int, int], ...] = ()

    def place(self, stand_in: str) -> range | None:
        found = list(re.finditer(stand_in, self.text, re.IGNORECASE))
        return range(*found[-1].span()) if found else None

    def between(self, first: str | None, second: str | None) -> str | None:
        """The text from one stand-in to another. None stands for the start or the end."""
        start = self.place(first) if first else range(0)
        stop = self.place(second) if second else range(len(self.text), 0)
        if not self.text or start is None or stop is None or start.stop > stop.start:
            return None
        return self.text[start.stop : stop.start]


@dataclass(frozen=True)
class Probes:
    question: Probe
    prompt: Probe
    one_answer: Probe
    two_answers: Probe
    system: Probe
    reasoning: Probe
    any_role: Probe
    call: Probe
    result: Probe


@lru_cache(maxsize=32)
def run_probes(template: str, variables: str) -> Probes | None:
    """`variables` are JSON. Some templates need tools, a content as a list of parts, or arguments as a string."""
    try:
        for tools, in_parts in product((None, TOOLS), (False, True)):
            probes = _run(template, variables, _plain_chats(in_parts), tools)
            if probes[2].between(USER, ANSWER) is not None:
                return Probes(*probes, *_call_probes(template, variables, in_parts))
    except TokvizError:  # It ran into the limit of time.
        pass
    return None


def _call_probes(template: str, variables: str, in_parts: bool) -> list[Probe]:
    """In the first form of which the template writes the call, or else in the first that it takes."""
    tried = []
    for tools, content, arguments in product((TOOLS, None), ("", None), ({KEY: VALUE}, json.dumps({KEY: VALUE}))):
        tried.append(probes := _run(template, variables, _tool_chats(in_parts, content, arguments), tools))
        if probes[0].place(VALUE):
            return probes
    return next((probes for probes in tried if probes[0].text), tried[0])


def _run(template: str, variables: str, chats: list[tuple[list[Message], bool]], tools: Any) -> list[Probe]:
    track = bool(GENERATION_TAG.search(template))
    jobs = [{"chats": [messages], "prompt": prompt, "track": track} for messages, prompt in chats]
    given = json.loads(variables) | {"continue_final_message": False}
    return [
        Probe(each["text"], tuple(map(tuple, each["spans"]))) if 0 < len(each.get("text", "")) < _LONGEST else Probe()
        for (each,) in run_template({"template": template, "tools": tools, "variables": given, "jobs": jobs})
    ]


def _message(in_parts: bool, role: str, text: str, **more: Any) -> Message:
    return {"role": role, "content": [{"type": "text", "text": text}] if in_parts else text, **more}


def _plain_chats(in_parts: bool) -> list[tuple[list[Message], bool]]:
    """Each with whether it gets the generation prompt, in the order of `Probes`."""
    user, answer = _message(in_parts, "user", USER), _message(in_parts, "assistant", ANSWER)
    return [
        ([user], False),
        ([user], True),
        ([user, answer], False),
        ([user, answer, _message(in_parts, "user", USER_2), _message(in_parts, "assistant", ANSWER_2)], False),
        ([_message(in_parts, "system", SYSTEM), user, answer], False),
        ([user, answer | dict.fromkeys(REASONING_KEYS, REASONING)], False),
        ([user, _message(in_parts, ROLE, USER_2)], False),
    ]


def _tool_chats(in_parts: bool, content: str | None, arguments: Any) -> list[tuple[list[Message], bool]]:
    call = {"type": "function", "id": "call00001", "function": {"name": NAME, "arguments": arguments}}
    calling = _message(in_parts, "assistant", "", tool_calls=[call]) | ({"content": None} if content is None else {})
    asked = [_message(in_parts, "user", USER), calling]
    result = _message(in_parts, "tool", RESULT, name=NAME, tool_call_id=call["id"])
    return [(asked, False), ([*asked, result, _message(in_parts, "assistant", ANSWER)], False)]
