"""The lines that define a case's inputs."""

import keyword

from tokviz.case import Case
from tokviz.encoding import Batch
from tokviz.encoding.chats.pictures import as_the_processor_reads
from tokviz.encoding.sources import appends_eos
from tokviz.snippets.literals import bracket, literal


def input_lines(batch: Batch, by_processor: bool = False) -> tuple[list[str], list[str]]:
    """The lines, and the names to pass to the tokenizer."""
    case = batch.case
    names = {"pairs": ["texts", "pairs"], "words": ["words"]}.get(case.mode, ["texts"])
    if case.chats:
        chats = [as_the_processor_reads(chat, batch.checkpoint) for chat in case.chats]
        rendering = render_call(case, "chats")
        if by_processor:
            rendering = rendering.replace("tokenizer", "processor", 1)
        lines = [f"chats = {literal(chats)}", *_chat_option_lines(case), f"texts = {rendering}"]
    elif case.completions:
        lines = [
            f"prompts = {literal(case.texts)}",
            f"completions = {literal(case.completions)}",
            "texts = [prompt + completion for prompt, completion in zip(prompts, completions)]",
        ]
    else:
        lines = [f"{name} = {literal(getattr(case, name))}" for name in names]
    if appends_eos(case, batch.checkpoint):
        last = names[-1]
        ended = {
            "words": '[row if "".join(row[-1:]).endswith(eos) else [*row, eos] for row in words]',
            "chats": "[text if text.rstrip().endswith(eos) else text + eos for text in texts]",
        }.get(case.mode, f"[text.removesuffix(eos) + eos for text in {last}]")
        lines += ["eos = tokenizer.eos_token", f"{last} = {ended}"]
    return lines, names


def _chat_option_lines(case: Case) -> list[str]:
    values = {"template": case.chat_template, "tools": case.tools}
    return [f"{name} = {literal(value)}" for name, value in values.items() if value is not None]


def render_call(case: Case, chats: str, indent: int = 0, **options: object) -> str:
    """The call of `apply_chat_template` on the variable `chats`."""
    arguments = [chats]
    if case.chat_template is not None:
        arguments.append("chat_template=template")
    if case.tools is not None:
        arguments.append("tools=tools")
    prompt = {} if case.add_generation_prompt is None else {"add_generation_prompt": case.add_generation_prompt}
    for name, value in {**(options or {"tokenize": False}), **prompt, **(case.chat_template_kwargs or {})}.items():
        is_plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name) and not name.startswith("__")
        arguments.append(f"{name}={literal(value, indent + 4)}" if is_plain else f"**{literal({name: value})}")
    return bracket("tokenizer.apply_chat_template(", arguments, ")", indent)
