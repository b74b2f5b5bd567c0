"""Whether two chat templates give a conversation the same ids."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, zip_longest
from typing import Any

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint
from tokviz.compare.pair import Difference, Pair, changed
from tokviz.encoding import encode
from tokviz.errors import TokvizError
from tokviz.wording import listing, quote

_MOST_VARIABLES = 30
_QUESTION, _ANSWER = {"role": "user", "content": "Name a fruit."}, {"role": "assistant", "content": "A plum."}
_CALL = {"type": "function", "id": "call00001", "function": {"name": "find", "arguments": {"kind": "fruit"}}}
_KIND = {"type": "object", "properties": {"kind": {"type": "string", "description": "What to find."}}}
_TOOLS = [{"type": "function", "function": {"name": "find", "description": "Finds one.", "parameters": _KIND}}]
_RESULT = {"role": "tool", "content": "plum", "name": "find", "tool_call_id": "call00001"}
_PROMPT = {"chats": [_QUESTION], "add_generation_prompt": True}
CHATS: dict[str, dict[str, Any]] = {
    "a question": {"chats": [_QUESTION]},
    "a question with the generation prompt": _PROMPT,
    "two exchanges": {"chats": [_QUESTION, _ANSWER] * 2},
    "a system turn": {"chats": [{"role": "system", "content": "Be brief."}, _QUESTION, _ANSWER]},
    "tools": {**_PROMPT, "tools": _TOOLS},
    "a tool call": {"chats": [_QUESTION, {**_ANSWER, "content": "", "tool_calls": [_CALL]}, _RESULT], "tools": _TOOLS},
}
_RARER_CHATS: dict[str, dict[str, Any]] = {
    "spaces around a message": {"chats": [{**each, "content": " Yes.\n"} for each in (_QUESTION, _ANSWER)]},
    "reasoning": {"chats": [_QUESTION, {**_ANSWER, "reasoning_content": "Hm.", "thinking": "Hm."}] * 2},
    "a think block": {"chats": [_QUESTION, {**_ANSWER, "content": "<think>\nHm.\n</think>\n\nA plum."}] * 2},
    "a list of parts": {"chats": [{**_QUESTION, "content": [{"type": "text", "text": "Name a fruit."}]}]},
}


def templates(checkpoint: Checkpoint) -> dict[str, str]:
    """By name, as a GGUF file spells it."""
    with checkpoint.borrow() as tokenizer:
        given = tokenizer.chat_template
    named = given if isinstance(given, dict) else {"default": given}
    return {re.sub(r"\W", "_", name): template for name, template in named.items() if template}


def stores_templates(checkpoint: Checkpoint) -> bool:
    """Whether its format has a place for one. That of tekken.json is written by its library."""
    return checkpoint.facts.engine.frames_chats if checkpoint.facts.engine else not checkpoint.origin.is_bare


def of_chats(pair: Pair) -> Iterator[Difference]:
    old, new = map(templates, pair.both)
    are_stored = all(map(stores_templates, pair.both))
    if not (old and new):
        if are_stored and (old or new):
            message = "A has a chat template, and B has none." if old else "A has no chat template, and B has one."
            yield Difference("chats", message, len(CHATS), len(CHATS), "chat template")
        return
    found = _of_conversations(pair, CHATS)
    if found and found.stage:
        yield found
        return
    yield from filter(None, [found])
    is_served = any(each.facts.engine for each in pair.both)
    programs = ({name: _program(text, is_served) for name, text in side.items()} for side in (old, new))
    for name, sides in changed(*programs).items() if are_stored else ():
        if None in sides:
            message = f"Only {'A' if sides[0] else 'B'} has a chat template named {quote(name)}."
        elif (rarer := _of_conversations(pair, _RARER_CHATS | _with_variables(sides))) and rarer.stage:
            yield rarer
            return
        else:
            at = next(at for at, two in enumerate(zip_longest(*sides)) if two[0] != two[1])
            one, other = (quote(" ".join(side[max(at - 3, 0) : at + 5])) for side in sides)
            message = (
                f"The template {quote(name)} has {one} in A, and {other} in B. "
                "No conversation was found that shows this, so it may be harmless."
            )
        yield Difference("chats", message, 1, 1, "chat template")


def _program(template: str, is_served: bool) -> list[str]:
    """Without the comments and the spacing that Jinja drops, or a BOS that a server would supply."""
    from jinja2 import Environment, TemplateSyntaxError

    template = re.sub(r"\{\{-?\s*bos_token\s*-?\}\}", "", template) if is_served else template
    try:
        tokens = Environment(trim_blocks=True, lstrip_blocks=True).lexer.tokenize(template)
        marks = {"variable_begin": "{{", "variable_end": "}}", "block_begin": "{%", "block_end": "%}"}
        return [marks.get(each.type) or (repr if each.type == "string" else str)(each.value) for each in tokens]
    except TemplateSyntaxError:
        return [template]


def _with_variables(programs: tuple[list[str], ...]) -> dict[str, dict[str, Any]]:
    """A prompt with each name that the templates test, such as enable_thinking, set either way."""
    tested = (name for each in programs for before, name in pairwise(each) if before in ("if", "elif", "not", "and"))
    return {
        f"{name}={value}": {**_PROMPT, "chat_template_kwargs": {name: value}}
        for name in list(dict.fromkeys(filter(str.isidentifier, tested)))[:_MOST_VARIABLES]
        for value in (False, True)
    }


def _of_conversations(pair: Pair, chats: dict[str, dict[str, Any]]) -> Difference | None:
    made = {name: [_chat_ids(each, keys) for each in pair.both] for name, keys in chats.items()}
    differing = {name: ids for name, ids in made.items() if ids[0] != ids[1]}
    if not differing:
        return None
    # One whose text differs comes first, so that a difference in splitting cannot hide one in the templates.
    rewritten = [
        name
        for name, (old, new) in differing.items()
        if None in (old, new) or _texts_differ(pair, old or [], new or [])
    ]
    name = next(iter(rewritten or differing))
    message = f"{len(differing)} of {len(made)} conversations get other ids: {listing([name, *differing], 6)}."
    found = Difference("chats", message, len(differing), len(made), "chat template" if rewritten else None)
    if None in differing[name]:
        return replace(found, message=f"{message} The template of {'AB'[made[name].index(None)]} refuses the first.")
    return replace(found, example=pair.example(name, [row or [] for row in differing[name]]))


def _texts_differ(pair: Pair, old: list[int], new: list[int]) -> bool:
    """A normalizer changes the decoded text too, so the templates must differ for them to be blamed."""
    given = [(templates(each), each.facts.template_variables) for each in pair.both]
    return given[0] != given[1] and pair.a.decode(old) != pair.b.decode(new)


def _chat_ids(checkpoint: Checkpoint, keys: dict[str, Any]) -> list[int] | None:
    try:
        ids = encode(Case.from_dict({"checkpoint": checkpoint.origin.name, **keys}), checkpoint).rows[0].input_ids
    except TokvizError:
        return None
    if not (checkpoint.facts.engine and checkpoint.facts.engine.frames_chats):
        return ids
    # llama.cpp's server takes one BOS and one EOS off what the template wrote, and then adds those of the file.
    before, after = map(list, checkpoint.facts.frame)
    return (before if ids[: len(before)] != before else []) + ids + (after if ids[-len(after) :] != after else [])
