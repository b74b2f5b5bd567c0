"""The lines that load a case's tokenizer and change it as the case does."""

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.checkpoint import Origin
from tokviz.checkpoints.files import processor_template, read_json, unnamed_settings
from tokviz.snippets.library_lines import bridge_lines
from tokviz.snippets.literals import bracket, call, literal

_SAVED_TO = "my-tokenizer"


def from_pretrained(target: str, origin: Origin, **keywords: object) -> str:
    """`target.from_pretrained(...)` for the origin's files."""
    location = {"hub": origin.name, "upload": _SAVED_TO, "object": _SAVED_TO}.get(origin.kind, str(origin.folder))
    if origin.subfolder:
        keywords = {"subfolder": origin.subfolder, **keywords}
    if origin.revision:
        keywords = {"revision": origin.revision, **keywords}
    return call(f"{target}.from_pretrained", literal(location), **keywords)


def tokenizer_class(follow_file: bool | None) -> str:
    return "PreTrainedTokenizerFast" if follow_file else "AutoTokenizer"


def load_lines(checkpoint: Checkpoint) -> list[str]:
    if checkpoint.facts.engine:
        return bridge_lines(checkpoint)
    origin = checkpoint.origin
    options: dict[str, object] = (
        {} if origin.add_prefix_space is None else {"add_prefix_space": origin.add_prefix_space}
    )
    if origin.follow_file and origin.folder:
        with checkpoint.unchanged.borrow() as tokenizer:
            options = unnamed_settings(tokenizer, read_json(origin.folder, "tokenizer_config.json", origin.name))
    load = from_pretrained(f"tokenizer = {tokenizer_class(origin.follow_file)}", origin, **options)
    template = origin.folder and processor_template(origin.folder, origin.name)
    if template and template == checkpoint.facts.chat_template:
        load += "\n# The tokenizer does not read chat_template.json by itself."
        load += f"\ntokenizer.chat_template = {literal(template)}"
    if checkpoint.origin.kind == "upload":
        return [f"# First put the uploaded files in a folder named {_SAVED_TO}.", load]
    if checkpoint.origin.kind == "object":
        # A side that was set on the object is not always saved with it.
        sides = {"padding_side": checkpoint.facts.padding_side, "truncation_side": checkpoint.facts.truncation_side}
        lines = [f"tokenizer.{name} = {literal(side)}" for name, side in sides.items() if side == "left"]
        saving = f'save("{_SAVED_TO}/tokenizer.json")' if origin.is_bare else f'save_pretrained("{_SAVED_TO}")'
        return [f"# First save your tokenizer: tokenizer.{saving}", load, *lines]
    return [load]


def pad_line(fix: str, token: str) -> str:
    if fix == "eos-as-pad":
        return "tokenizer.pad_token = tokenizer.eos_token"
    if fix == "add-pad":
        return f'tokenizer.add_special_tokens({{"pad_token": {literal(token)}}})'
    return f"tokenizer.pad_token = {literal(token)}"


def change_lines(case: Case, checkpoint: Checkpoint) -> list[str]:
    lines = []
    if case.pad_fix and checkpoint.facts.pad:
        lines.append(pad_line(case.pad_fix, checkpoint.facts.pad.token))
    if case.added_tokens:
        tokens = [
            literal(token)
            if isinstance(token, str)
            else call("AddedToken", literal(token.content), **token.model_dump(exclude={"content"}, exclude_none=True))
            for token in case.added_tokens
        ]
        lines.append(bracket("tokenizer.add_tokens([", tokens, "])"))
    return lines


def import_line(case: Case, checkpoint: Checkpoint, *others: str) -> str:
    if checkpoint.facts.engine:
        return "\n".join(["import tokviz", *(f"from transformers import {name}" for name in others)])
    names = {tokenizer_class(case.follow_file), *others}
    if not all(isinstance(token, str) for token in case.added_tokens or ()):
        names.add("AddedToken")
    return f"from transformers import {', '.join(sorted(names))}"
