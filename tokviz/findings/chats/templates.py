"""Rules about a chat and its template."""

import re
from collections.abc import Iterator
from os.path import commonprefix

from tokviz.encoding import Batch, Cells
from tokviz.encoding.chats.grammar import loosely
from tokviz.encoding.chats.marking import REASONING_KEYS
from tokviz.encoding.chats.rendering import template_of
from tokviz.encoding.labels import label_rule
from tokviz.findings.chats.messages import unknown_roles
from tokviz.findings.chats.turns import answers_in, conversations, turn_name
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.registry import rule
from tokviz.findings.text.vocabulary import is_rendered_chat
from tokviz.snippets import literal
from tokviz.snippets.causal_labels import answer_span_lines
from tokviz.wording import listing, quote, sentence_case

# How many characters to show on each side of a difference.
_CONTEXT = 32


@rule("no-generation-prompt", ("warning", "note"), "texts", "chats", tasks=("generate",))
def no_generation_prompt(batch: Batch) -> Fault | None:
    """`generate`, and nothing opens the assistant's turn. A note for plain texts on a chat model.

    Fix: `add_generation_prompt`; make it a chat.
    """
    case = batch.case
    if (
        case.mode == "texts"
        and batch.checkpoint.kind == "decoder"
        and "add_generation_prompt" in (batch.checkpoint.facts.chat_template or "")
    ):
        if all(is_rendered_chat(source, batch.checkpoint) for source in batch.sources):
            return None
        chats = [[{"role": "user", "content": text}] for text in case.texts or ()]
        return Fault(
            "This is a chat model, and these are plain texts.",
            "Without its template it continues them rather than answers them.",
            fixes=(Fix("Make it a chat", {"chats": chats, "add_generation_prompt": True}, ("texts",)),),
            severity="note",
        )
    waiting = {
        number: source.chat
        for number, source in enumerate(batch.sources)
        if source.chat and source.chat.generation_prompt and source.chat.roles[-1] != "assistant"
    }
    if case.add_generation_prompt or not waiting:
        return None
    return Fault(
        f"Nothing opens the assistant's turn in {listing(batch.sources[number].label for number in waiting)}.",
        f"Without {quote(next(iter(waiting.values())).generation_prompt)} the model may go on as the user.",
        merged(cell for n in waiting for cell in batch.cells(n, [len(batch.sources[n].ids) - 1])),
        (Fix("Add the generation prompt", {"add_generation_prompt": True}),),
    )


@rule("turn-end-not-a-stop", "warning", "typed", "pasted", tasks=("generate", "train"))
def turn_end_not_a_stop(batch: Batch) -> Fault | None:
    """The marker that closes a turn is not one token, or is none of the model's stop ids.

    Fix: register it; add it to the stop ids.
    """
    checkpoint, chat = batch.checkpoint, batch.sources[0].chat
    grammar = batch.grammar if any(row.turns for row in batch.rows) else None
    marker = chat.turn_end if chat else grammar.turn_end if grammar else None
    if checkpoint.kind != "decoder" or marker is None:
        return None
    # `generate` stops at the model's ids alone. The tokenizer's EOS stands in where no config names any.
    stops = (checkpoint.model and checkpoint.model.stop_ids) or tuple(checkpoint.stop_ids)
    closers = [(number, turn.closer) for number, _, turn in answers_in(batch) if turn.closer]
    closings = [batch.rows[number].input_ids[closer.start : closer.stop] for number, closer in closers]
    if closings and not any(map(set(stops).isdisjoint, closings)):
        return None
    if not set(stops).isdisjoint(ids := checkpoint.plain_ids([marker])[0]):
        return None
    if ids[-1:] and ids[-1] in checkpoint.facts.added:  # Of two closers, the second ends the turn.
        ids = ids[-1:]
        (marker,) = checkpoint.tokens(ids)
    make_it_stop = Fix(
        "Make it a stop",
        advice="Add its id to those at which the model stops, and save the model.",
        code=f"model.generation_config.eos_token_id = [{''.join(f'{id}, ' for id in stops)}"
        f"tokenizer.convert_tokens_to_ids({literal(marker)})]",
    )
    if checkpoint.facts.engine and not checkpoint.model and len(ids) == 1:
        advice = f"Make id {ids[0]} the file's EOS, or give the server this stop."
        make_it_stop = Fix("Make it a stop", advice=advice, code=f'"stop": [{literal(marker)}]')
    fixes: tuple[Fix, ...] = (make_it_stop,)
    if not marker:
        headline = "No marker closes an assistant's turn in this template."
        fixes = (
            Fix("End the turn in EOS", advice="Write EOS after each assistant's content.", code="{{ eos_token }}"),
        )
    elif len(ids) == 1:
        known = f"stops only at {listing(map(str, stops))}" if stops else "has no id to stop at"
        headline = f"A turn ends in {marker} (id {ids[0]}), and the model {known}."
    else:
        headline = f"A turn ends in {marker}, which is {len(ids)} tokens, not one."
        added = [*batch.case.to_dict().get("added_tokens", []), {"content": marker, "special": True}]
        register = {} if batch.given else {"added_tokens": added}
        fixes = (Fix(f"Register {marker}", register, (), make_it_stop.advice, make_it_stop.code),)
    return Fault(
        headline,
        "Generation would run on past the end of the answer.",
        merged((number, closer.start, closer.stop) for number, closer in closers),
        fixes,
    )


@rule("template-drops-content", ("warning", "note"), "chats")
def template_drops_content(batch: Batch) -> Fault | None:
    """A message's content or tool call is not in the rendered text. A note for earlier reasoning.

    Fix: reasoning under the key that the template reads.
    """
    lost: list[str] = []
    old_reasoning: list[str] = []
    unknown = unknown_roles(batch)
    for source in batch.sources:
        chat = source.chat
        if chat is None:
            continue
        place = f" of {source.label}" if len(batch.sources) > 1 else ""
        lost += [f"the call of {quote(name)} in message {number + 1}{place}" for number, name in chat.lost_calls]
        for part in chat.parts:
            if not part.spans and chat.roles[part.message] not in unknown:
                what = f"{quote(part.text, 40)} ({chat.roles[part.message]}, message {part.message + 1}{place})"
                is_earlier = part.is_reasoning and part.message < len(chat.roles) - 1
                (old_reasoning if is_earlier else lost).append(what)
    if not lost and not old_reasoning:
        return None
    return Fault(
        sentence_case(f"the template leaves out {listing(lost or old_reasoning, 3)}."),
        "The model never sees it." if lost else "It drops the reasoning of earlier turns, as such templates mean to.",
        fixes=tuple(_move_reasoning(batch)),
        severity="warning" if lost else "note",
    )


def _move_reasoning(batch: Batch) -> Iterator[Fix]:
    """Templates differ in the key that they read reasoning from."""
    template, chats = template_of(batch.case, batch.checkpoint), batch.case.to_dict()["chats"]
    read = [key for key in REASONING_KEYS if re.search(rf"""[."']{key}\b""", template)]
    messages = [message for chat in chats for message in chat if message.keys().isdisjoint(read)]
    unread = [(message, key) for message in messages for key in REASONING_KEYS if key in message]
    if read and unread:
        for message, key in unread:
            message[read[0]] = message.pop(key)
        yield Fix(f"Give the reasoning as {read[0]}", {"chats": chats})


@rule("no-assistant-mask", "warning", "chats", tasks=("train",), is_about_the_call=True)
def no_assistant_mask(batch: Batch) -> Fault | None:
    """`answer` labels on a template with no `{% generation %}`.

    Fix: the code that derives them.
    """
    chat = batch.sources[0].chat
    if label_rule(batch.case, batch.checkpoint) != "answer" or chat is None or chat.generated is not None:
        return None
    fix = Fix(
        "Derive the spans",
        advice="This finds each answer's characters. The Python tab has the whole script, down to the labels.",
        code="\n".join(answer_span_lines(batch)),
    )
    return Fault(
        "The template has no {% generation %} block, so the library's assistant_masks are all zeros.",
        "The labels here are derived from how the template opens and closes the assistant's turn.",
        fixes=(fix,),
    )


@rule("prompt-not-a-prefix", ("warning", "note"), "typed", "pasted", tasks=("train",))
def prompt_not_a_prefix(batch: Batch) -> Fault | None:
    """`train`, and the text before a chat's last answer is not what the model is asked with. A note for pasted ids."""
    mismatches = list(_mismatches(batch))
    if not mismatches:
        return None
    label, asked, trained, _ = mismatches[0]
    shared = len(commonprefix([asked, trained]))  # noqa: RUF071
    start = max(shared - _CONTEXT, 0)
    asked, trained = (("…" if start else "") + text[start : shared + _CONTEXT] for text in (asked, trained))
    advice = (
        "Write the answers as the prompt leads into them, with reasoning if it opens that. Or set the template's "
        "variables, such as enable_thinking, alike in training and at inference."
    )
    return Fault(
        f"The prompt at inference is not the start of {label}.",
        f"The model is asked with {quote(asked, 100)} and trained on {quote(trained, 100)}, "
        "so it has never seen the text that it must continue.",
        merged(cell for *_, cells in mismatches for cell in cells),
        (Fix("Make the two agree", advice=advice),),
        beside=(("At inference", asked), ("In training", trained)),
        severity="note" if batch.given else "warning",
    )


def _mismatches(batch: Batch) -> Iterator[tuple[str, str, str, list[Cells]]]:
    """An input's name, its prompt at inference, its training text, and the cell at which they part."""
    for number, source in enumerate(batch.sources):
        if source.chat and source.chat.asking is not None and not source.text.startswith(source.chat.asking):
            shared = len(commonprefix([source.chat.asking, source.text]))  # noqa: RUF071
            cells = list(batch.cells(number, source.tokens_in((shared, shared + 1))))
            yield source.label, source.chat.asking, source.text, cells
    prompt = batch.grammar.prompt if batch.grammar and batch.given else ""
    for number, row in enumerate(batch.rows if prompt else ()):
        for *_, last in conversations(row):
            text = batch.checkpoint.decode(row.input_ids[last.whole.start : last.whole.stop][: 2 * len(prompt)])
            if last.role == "assistant" and last.closer and not re.search(loosely(prompt), text):
                yield (
                    turn_name(batch, number, last),
                    prompt,
                    text,
                    [(number, last.content.start, last.content.start + 1)],
                )


@rule("turns-unknown", "note", "chats", "pasted", tasks=("train",))
def turns_unknown(batch: Batch) -> Fault | None:
    """`train` with a template whose turns cannot be told apart in its output."""
    has_template = batch.case.chats or (
        batch.given and (batch.case.chat_template or batch.checkpoint.facts.chat_template)
    )
    if not batch.predicts_next or not has_template or batch.grammar:
        return None
    return Fault(
        "tokviz cannot tell where this template's turns begin and end.",
        "So it makes no claim about which turns are learned, or whether they are whole.",
    )
