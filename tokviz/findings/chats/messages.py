"""Rules about what was put into a chat's messages."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from tokviz.encoding import Batch, Cells, Row, Source
from tokviz.encoding.chats.grammar import ROLES, UNKNOWN, Grammar, Turn, loosely
from tokviz.encoding.chats.marking import Message
from tokviz.encoding.chats.mends import AS_OBJECTS, mended, renaming
from tokviz.encoding.chats.messages import called_functions, decoded_arguments, is_unknown_role, usual_role
from tokviz.encoding.chats.rendering import template_of
from tokviz.findings.chats.turns import answers_in, may_have_turns, turn_name, turns_in
from tokviz.findings.finding import Fault, Finding, Fix, merged
from tokviz.findings.registry import rule
from tokviz.wording import listing, quote


def unknown_roles(batch: Batch) -> list[str]:
    in_messages = (message["role"] for chat in batch.case.chats or () for message in chat)
    in_rows = (turn.role for _, _, turn in turns_in(batch) if turn.role != UNKNOWN)
    unusual = [role for role in dict.fromkeys(in_messages if batch.case.chats else in_rows) if role not in ROLES]
    return [role for role in map(str, unusual) if is_unknown_role(str(role), template_of(batch.case, batch.checkpoint))]


def _for_roles(finding: Finding, roles: list[str]) -> Finding:
    return replace(finding, headline=_roles_headline(roles), fixes=(_rename_roles(roles),))


@rule("unknown-role", "warning", "typed", "pasted", screen=may_have_turns, restate=_for_roles)
def unknown_role(batch: Batch) -> Fault | None:
    """A role such as `human`, `gpt` or `developer` is one that the template leaves out or does not know.

    Fix: the usual names.
    """
    roles = unknown_roles(batch)
    if not roles:
        return None
    chats = [source.chat for source in batch.sources if source.chat]
    is_dropped = any(not part.spans and chat.roles[part.message] in roles for chat in chats for part in chat.parts)
    harm = "It may write such a message as another role's."
    if any(turn.role in roles for _, _, turn in turns_in(batch)):
        harm = "It writes the name as it is, so the model gets a turn that it may never have been trained on."
    if is_dropped:
        harm = "It leaves such a message out, so the model never sees it."
    if batch.case.task == "train" and (idle := idle_by_role(batch)):
        harm += f" No token of {listing(map(batch.row_label, sorted(idle)))} is learned."
    return Fault(
        _roles_headline(roles),
        harm,
        merged(
            (number, turn.whole.start, turn.content.start) for number, _, turn in turns_in(batch) if turn.role in roles
        ),
        (_rename_roles(roles, batch.case.to_dict().get("chats", ())),),
        names=tuple(roles),
    )


def _roles_headline(roles: Sequence[str]) -> str:
    return f"The template does not know the role{'s' if len(roles) > 1 else ''} {listing(map(quote, roles))}."


def _rename_roles(roles: Sequence[str], chats: Sequence[Sequence[dict[str, Any]]] = ()) -> Fix:
    advice = f"Templates know the roles {listing(ROLES)}."
    if not (mends := renaming(roles)):
        return Fix("Use the usual roles", advice=advice)
    if others := [role for role in roles if not usual_role(role)]:
        advice += f" Choose one for {listing(map(quote, others))} yourself."
    renamed = [mended(chat, *mends) for chat in chats]
    return Fix(mends[0].label, {"chats": renamed} if renamed else {}, advice=advice, code=mends[0].code)


def idle_by_role(batch: Batch) -> set[int]:
    """The rows that have an unknown role and learn nothing. The role is the cause, and has its own finding."""
    if not (strange := set(unknown_roles(batch))):
        return set()
    idle = ((n, row) for n, row in enumerate(batch.rows) if row.labels is not None and not row.learned(row.real))
    return {number for number, row in idle if not strange.isdisjoint(_roles(batch, row))}


def _roles(batch: Batch, row: Row) -> Iterable[str]:
    chat = batch.sources[row.sample].chat
    return chat.roles if chat else (turn.role for turn in row.turns or ())


@rule("template-applied-twice", "warning", "typed", "pasted", screen=may_have_turns)
def template_applied_twice(batch: Batch) -> Fault | None:
    """A message is text that the template has already written.

    Fix: the messages inside it.
    """
    if batch.grammar is None:
        return None
    cells = _nested_turns(batch)
    if batch.case.chats:
        cells = [cell for number in range(len(batch.sources)) for cell in nested_messages(batch, number, batch.grammar)]
    if not cells:
        return None
    fix = Fix("Apply it once", advice="Give the trainer messages, or text, but not both.")
    if batch.case.chats:
        chats = [_unwrapped(chat, batch.grammar) for chat in batch.case.to_dict()["chats"]]
        fix = Fix("Use the messages inside it", {"chats": chats}, advice=fix.advice)
    return Fault(
        f"The template was applied twice in {listing(batch.row_label(number) for number, _, _ in cells)}.",
        "A message already holds its markers, so the model reads a conversation inside a conversation.",
        merged(cells),
        (fix,),
    )


def wraps_another(batch: Batch, number: int, turn: Turn, following: Turn) -> bool:
    """Whether a turn is opened, and another begins where its message should."""
    if turn.role != "user" or turn.closer or following.role not in ("system", "user") or len(turn.content) > 2:
        return False
    ids = batch.rows[number].input_ids[turn.content.start : turn.content.stop]
    is_packed = following.whole.start in batch.rows[number].sample_starts
    return not is_packed and not batch.checkpoint.decode(ids, skip_special_tokens=True).strip()


def _nested_turns(batch: Batch) -> list[Cells]:
    return [
        (number, turn.whole.start, following.whole.stop)
        for number, row in enumerate(batch.rows)
        for turn, following in pairwise(row.turns or ())
        if wraps_another(batch, number, turn, following)
    ]


def nested_messages(batch: Batch, number: int, grammar: Grammar) -> list[Cells]:
    source: Source = batch.sources[number]
    nested = [part for part in (source.chat.parts if source.chat else ()) if _turns_inside(part.text, grammar)]
    return [cell for part in nested for span in part.spans for cell in batch.cells(number, source.tokens_in(span))]


def _turns_inside(content: object, grammar: Grammar) -> list[Message]:
    """The messages of a content that is a rendered chat. One that only mentions a marker has none."""
    if not isinstance(content, str):
        return []
    turns = grammar.split(content)
    is_plain_words = all(opener.contexts for opener in grammar.openers if opener.role in ROLES)
    is_chat = len(turns) > 1 or (any(turn.closer for turn in turns) and not is_plain_words)
    if not is_chat or turns[0].role == UNKNOWN:
        return []
    texts = ((turn.role, content[turn.content.start : turn.content.stop].strip()) for turn in turns)
    return [{"role": role, "content": text} for role, text in texts if text]


def _unwrapped(chat: list[Message], grammar: Grammar) -> list[Message]:
    return [inner for message in chat for inner in _turns_inside(message.get("content"), grammar) or [message]]


@rule("arguments-encoded-twice", "warning", "typed", "pasted", screen=may_have_turns)
def arguments_encoded_twice(batch: Batch) -> Fault | None:
    """A tool call's arguments reach the text as JSON inside a JSON string.

    Fix: the arguments as an object.
    """
    has_calls = any("tool_calls" in message for chat in batch.case.chats or () for message in chat)
    chats: list[list[dict[str, Any]]] = batch.case.to_dict()["chats"] if has_calls else []
    places: list[str] = []
    cells: list[Cells] = []
    for number, (chat, source) in enumerate(zip(chats, batch.sources, strict=False)):
        for function in (function for message in chat for function in called_functions(message)):
            arguments = function.get("arguments")
            if (decoded := decoded_arguments(arguments)) is not None and (span := _quoted_in(source.text, arguments)):
                function["arguments"] = decoded
                places.append(f"the call of {quote(str(function.get('name')))}")
                cells += batch.cells(number, source.tokens_in(span))
    lead = batch.grammar.before_arguments.strip() if batch.grammar and not batch.case.chats else ""
    for number, row, turn in answers_in(batch) if lead else ():
        text = batch.checkpoint.decode(row.input_ids[turn.content.start : turn.content.stop])
        if re.search(loosely(lead) + r'\s*"\{', text):
            places.append(turn_name(batch, number, turn))
            cells.append((number, turn.content.start, turn.content.stop))
    if not places:
        return None
    return Fault(
        f"In {listing(places, 3)}, the arguments are JSON inside a JSON string.",
        "The model learns to write escaped quotation marks, and its calls may not parse as the server expects.",
        merged(cells),
        (Fix(AS_OBJECTS.label, {"chats": chats} if chats else {}, advice=AS_OBJECTS.advice, code=AS_OBJECTS.code),),
    )


def _quoted_in(text: str, arguments: Any) -> tuple[int, int] | None:
    """Where a text has the arguments in quotation marks. Some templates write a string as it is, which is right."""
    forms = [json.dumps(arguments, ensure_ascii=is_ascii) for is_ascii in (False, True)]
    forms += [arguments] if arguments.lstrip().startswith('"') else []
    return next(((at, at + len(form)) for form in forms if (at := text.find(form)) >= 0), None)
