"""Rules about a chat and its template."""

from collections.abc import Iterator
from functools import partial

from tokviz.encoding import Batch
from tokviz.encoding.chats.mends import all_mends, moving_reasoning
from tokviz.encoding.chats.rendering import count_lost, template_of
from tokviz.findings.chats.contents import as_fixes, cure
from tokviz.findings.chats.messages import unknown_roles
from tokviz.findings.chats.stops import make_it_stop
from tokviz.findings.chats.turns import answers_in
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.registry import rule
from tokviz.wording import listing, quote, sentence_case

_END_IN_EOS = Fix("End the turn in EOS", advice="Write EOS after each assistant's content.", code="{{ eos_token }}")
_RENDER_TO_ASK = Fix(
    "Render it with the generation prompt",
    advice="Give the prompt as messages, and have the template open the answer.",
    code="batch = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=True)",
)


def _lacks_template(batch: Batch) -> bool:
    """Whether the checkpoint has a template, and no row is in its form."""
    checkpoint, facts = batch.checkpoint, batch.checkpoint.facts
    template = batch.case.chat_template or facts.chat_template
    if batch.case.chats or not (template and batch.predicts_next) or any(row.turns for row in batch.rows):
        return False
    # A template of plain words shows only in its turns, and some cannot be split.
    usual = {*checkpoint.stop_ids, *(special.id for special in (facts.bos, facts.pad) if special)}
    markers = checkpoint.tokens(sorted({id for row in batch.rows for id in row.distinct_ids & facts.added} - usual))
    return not any(marker.strip() and marker in template for marker in markers)


@rule("no-generation-prompt", ("warning", "note"), "texts", "chats", "pasted", tasks=("generate",))
def no_generation_prompt(batch: Batch) -> Fault | None:
    """`generate`, and nothing opens the assistant's turn. A note for plain texts on a chat model.

    Fix: `add_generation_prompt`; make it a chat.
    """
    case = batch.case
    if "add_generation_prompt" in (batch.checkpoint.facts.chat_template or "") and _lacks_template(batch):
        chats = [[{"role": "user", "content": text}] for text in case.texts or ()]
        fix = Fix("Make it a chat", {"chats": chats, "add_generation_prompt": True}, ("texts",))
        return Fault(
            "This is a chat model, and these are plain texts.",
            "Without its template it may continue them rather than answer them.",
            fixes=(fix if chats else _RENDER_TO_ASK,),
            severity="note",
        )
    if case.chats:
        waiting = {
            number: source.chat.generation_prompt
            for number, source in enumerate(() if case.add_generation_prompt else batch.sources)
            if source.chat and source.chat.generation_prompt and source.chat.roles[-1] != "assistant"
        }
    else:
        waiting = dict(_unopened(batch))
    if not waiting:
        return None
    return Fault(
        f"Nothing opens the assistant's turn in {listing(batch.sources[number].label for number in waiting)}.",
        f"Without {quote(next(iter(waiting.values())))} the model may go on as the user.",
        merged(cell for n in waiting for cell in batch.cells(n, [len(batch.sources[n].ids) - 1])),
        (Fix("Add the generation prompt", {"add_generation_prompt": True}) if case.chats else _RENDER_TO_ASK,),
    )


def _unopened(batch: Batch) -> Iterator[tuple[int, str]]:
    """The sources whose last turn awaits an answer, each with the text that would open it."""
    grammar = batch.grammar
    if grammar is None or not grammar.prompt.strip():
        return
    asking = ("user", "system") if grammar.resumes_after_result else ("user", "system", "tool")
    for row in batch.rows:
        asks = row.turns and row.turns[-1].role in asking
        if asks and not batch.cut(row.sample):
            yield row.sample, grammar.prompt


@rule("template-not-applied", "note", "texts", "completions", "pasted", tasks=("train",))
def template_not_applied(batch: Batch) -> Fault | None:
    """`train` on plain strings, and the checkpoint has a chat template.

    Fix: give the data as messages.
    """
    if batch.rows[0].labels is None or not _lacks_template(batch):
        return None
    case = batch.case
    chats = [
        [{"role": "user", "content": prompt}, {"role": "assistant", "content": completion}]
        for prompt, completion in zip(case.texts or (), case.completions or (), strict=False)
    ]
    fix = Fix(
        "Make them chats",
        {"chats": chats} if chats else {},
        ("texts", "completions") if chats else (),
        "Give the data as messages, so that the template is applied. To go on with pretraining, leave it as it is.",
    )
    return Fault(
        "This checkpoint has a chat template, and these are plain strings without it.",
        "A model that is later prompted through its template gets a form that it was not trained on here.",
        fixes=(fix,),
    )


@rule("turn-end-not-a-stop", "warning", "typed", "pasted", tasks=("generate", "train"))
def turn_end_not_a_stop(batch: Batch) -> Fault | None:
    """The marker that closes a turn or a tool call is not one token, or is none of the model's stop ids.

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
    open_ended = [
        (number, closer)
        for number, closer in closers
        if set(stops).isdisjoint(batch.rows[number].input_ids[closer.start : closer.stop])
    ]
    ends_call = bool(closers and not open_ended) or not set(stops).isdisjoint(checkpoint.plain_ids([marker])[0])
    if ends_call:
        if not (grammar and grammar.call_closer):
            return None
        marker = grammar.call_closer
        closers = [
            (number, closer)
            for number, closer in open_ended
            if marker in checkpoint.decode(batch.rows[number].input_ids[closer.start : closer.stop])
        ]
        if not (closers or batch.case.tools) or set(stops) & set(checkpoint.plain_ids([grammar.before_result])[0]):
            return None
    (ids,) = checkpoint.plain_ids([marker])
    if ids[-1:] and ids[-1] in checkpoint.facts.added:  # Of two closers, the second ends the turn.
        ids = ids[-1:]
        (marker,) = checkpoint.tokens(ids)
    what = "A tool call" if ends_call else "A turn"
    if not marker:
        headline = "No marker closes an assistant's turn in this template."
    elif len(ids) == 1:
        known = f"stops only at {listing(map(str, stops))}" if stops else "has no id to stop at"
        headline = f"{what} ends in {marker} (id {ids[0]}), and the model {known}."
    else:
        headline = f"{what} ends in {marker}, which is {len(ids)} tokens, not one."
    return Fault(
        headline,
        f"Generation would run on past the end of the {'call' if ends_call else 'answer'}.",
        merged((number, closer.start, closer.stop) for number, closer in closers),
        (make_it_stop(batch, marker, ids, stops, ends_call) if marker else _END_IN_EOS,),
    )


@rule("template-drops-content", ("warning", "note"), "chats")
def template_drops_content(batch: Batch) -> Fault | None:
    """A message's content or tool call is not in the rendered text. A note for earlier reasoning.

    Fix: the form of message that the template writes, if it has one.
    """
    lost: list[tuple[int, str]] = []
    old_reasoning: list[tuple[int, str]] = []
    unknown = unknown_roles(batch)
    for number, source in enumerate(batch.sources):
        chat = source.chat
        if chat is None:
            continue
        place = f" of {source.label}" if len(batch.sources) > 1 else ""
        lost += [(number, f"the call of {quote(name)} in message {at + 1}{place}") for at, name in chat.lost_calls]
        for part in chat.parts:
            if not part.spans and chat.roles[part.message] not in unknown:
                what = f"{quote(part.text, 40)} ({chat.roles[part.message]}, message {part.message + 1}{place})"
                is_earlier = part.is_reasoning and part.message < len(chat.roles) - 1
                (old_reasoning if is_earlier else lost).append((number, what))
    if not (places := lost or old_reasoning):
        return None
    first, template = places[0][0], template_of(batch.case, batch.checkpoint)
    tried = all_mends((batch.case.chats or ())[first], template) if lost else moving_reasoning(template)
    mends = cure(batch, first, tried, partial(count_lost, batch.case))
    detail = "The model never sees it." if lost or mends else "A template may mean to drop earlier turns' reasoning."
    return Fault(
        sentence_case(f"the template leaves out {listing((what for _, what in places), 3)}."),
        " ".join([detail, *(mend.advice for mend in mends)]),
        fixes=as_fixes(batch, mends),
        severity="warning" if lost else "note",
    )
