"""Rules about a chat and its template."""

from tokviz.encoding import Batch
from tokviz.encoding.labels import label_rule
from tokviz.findings.finding import Finding, Fix, merged
from tokviz.findings.registry import rule
from tokviz.findings.task.generation import generates
from tokviz.findings.text.vocabulary import is_rendered_chat
from tokviz.snippets import literal
from tokviz.snippets.causal_labels import answer_span_lines
from tokviz.wording import listing, quote, sentence_case


@rule("typed")
def no_generation_prompt(batch: Batch) -> Finding | None:
    """`generate`, and nothing opens the assistant's turn. A note for plain texts on a chat model.

    Fix: `add_generation_prompt`; make it a chat.
    """
    case = batch.case
    if case.task != "generate":
        return None
    if (
        case.mode == "texts"
        and generates(batch)
        and "add_generation_prompt" in (batch.checkpoint.facts.chat_template or "")
    ):
        if all(is_rendered_chat(source, batch) for source in batch.sources):
            return None
        chats = [[{"role": "user", "content": text}] for text in case.texts or ()]
        return Finding(
            "no-generation-prompt",
            "note",
            "This is a chat model, and these are plain texts.",
            "Without its template it continues them rather than answers them.",
            fixes=(Fix("Make it a chat", {"chats": chats, "add_generation_prompt": True}, ("texts",)),),
        )
    waiting = {
        number: source.chat
        for number, source in enumerate(batch.sources)
        if source.chat and source.chat.generation_prompt and source.chat.roles[-1] != "assistant"
    }
    if case.add_generation_prompt or not waiting:
        return None
    return Finding(
        "no-generation-prompt",
        "warning",
        f"Nothing opens the assistant's turn in {listing(batch.sources[number].label for number in waiting)}.",
        f"Without {quote(next(iter(waiting.values())).generation_prompt)} the model may go on as the user.",
        merged(cell for n in waiting for cell in batch.cells(n, [len(batch.sources[n].ids) - 1])),
        (Fix("Add the generation prompt", {"add_generation_prompt": True}),),
    )


@rule("typed")
def turn_end_not_a_stop(batch: Batch) -> Finding | None:
    """The marker that closes a turn is not one token, or is none of the model's stop ids.

    Fix: register it; add it to the stop ids.
    """
    checkpoint, chat = batch.checkpoint, batch.sources[0].chat
    if (
        batch.case.task not in ("generate", "train")
        or checkpoint.kind != "decoder"
        or not chat
        or chat.turn_end is None
    ):
        return None
    marker = chat.turn_end
    # `generate` stops at the model's ids alone. The tokenizer's EOS stands in where no config names any.
    stops = (checkpoint.model and checkpoint.model.stop_ids) or tuple(checkpoint.stop_ids)
    ids = checkpoint.plain_ids([marker])[0]
    if len(ids) == 1 and ids[0] in stops:
        return None
    make_it_stop = Fix(
        "Make it a stop",
        advice="Add its id to those at which the model stops, and save the model.",
        code=f"model.generation_config.eos_token_id = [{''.join(f'{id}, ' for id in stops)}"
        f"tokenizer.convert_tokens_to_ids({literal(marker)})]",
    )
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
        fixes = (Fix(f"Register {marker}", {"added_tokens": added}, (), make_it_stop.advice, make_it_stop.code),)
    closers = (
        batch.cells(number, source.tokens_in(turn.closer))
        for number, source in enumerate(batch.sources)
        for turn in (source.chat.turns if source.chat else ())
        if turn.closer
    )
    return Finding(
        "turn-end-not-a-stop",
        "warning",
        headline,
        "Generation would run on past the end of the answer.",
        merged(cell for cells in closers for cell in cells),
        fixes,
    )


@rule("typed")
def template_drops_content(batch: Batch) -> Finding | None:
    """A message's content or tool call is not in the rendered text. A note for earlier reasoning.

    Fix: none.
    """
    lost: list[str] = []
    old_reasoning: list[str] = []
    for source in batch.sources:
        chat = source.chat
        if chat is None:
            continue
        place = f" of {source.label}" if len(batch.sources) > 1 else ""
        lost += [f"the call of {quote(name)} in message {number + 1}{place}" for number, name in chat.lost_calls]
        for part in chat.parts:
            if not part.spans:
                what = f"{quote(part.text, 40)} ({chat.roles[part.message]}, message {part.message + 1}{place})"
                is_earlier = part.is_reasoning and part.message < len(chat.roles) - 1
                (old_reasoning if is_earlier else lost).append(what)
    if not lost and not old_reasoning:
        return None
    return Finding(
        "template-drops-content",
        "warning" if lost else "note",
        sentence_case(f"the template leaves out {listing(lost or old_reasoning, 3)}."),
        "The model never sees it." if lost else "It drops the reasoning of earlier turns, as such templates mean to.",
    )


@rule("typed")
def no_assistant_mask(batch: Batch) -> Finding | None:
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
    return Finding(
        "no-assistant-mask",
        "warning",
        "The template has no {% generation %} block, so the library's assistant_masks are all zeros.",
        "The labels here are derived: tokviz rendered the chat with marks around each answer.",
        fixes=(fix,),
    )
