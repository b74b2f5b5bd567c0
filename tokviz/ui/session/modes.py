"""The input modes of the editor: what each starts with, and how its typed fields become a case's keys."""

from collections.abc import Mapping

from tokviz.case.inputs import INPUT_KEYS, Mode
from tokviz.case.pasted import read_batch, read_value
from tokviz.checkpoints import Checkpoint
from tokviz.encoding import Batch
from tokviz.tracebacks.reading import refuse_traceback
from tokviz.ui.case_keys import Inputs

ANSWER_MODES = ("chats", "completions")
# These leave with their mode, and come back with it.
_MODE_SETTINGS = ("add_generation_prompt", "add_prefix_space", "max_target_length")
_MOST_STARTING_CELLS = 400

_STARTERS: dict[Mode, Inputs] = {
    "texts": {"texts": ["The reply was helpful."]},
    "pairs": {"texts": ["When did the reply come?"], "pairs": ["It was helpful, but it came three days too late."]},
    "chats": {"chats": [[{"role": "user", "content": "Name a colour."}, {"role": "assistant", "content": "Blue."}]]},
    "completions": {"texts": ["Is the sky blue? Answer:"], "completions": [" Yes, by day."]},
    "targets": {"texts": ["translate English to German: Thank you."], "targets": ["Danke."]},
    "words": {"words": [["The", "reply", "was", "unbelievably", "late", "."]]},
    "batch": {"batch": ""},
}


def mode_keys(values: Mapping[str, object]) -> dict[str, object]:
    """The keys that belong to the mode in use."""
    keys = {key: values[key] for key in (*INPUT_KEYS, *_MODE_SETTINGS) if key in values}
    return keys | ({"label_rule": "answer"} if values.get("label_rule") == "answer" else {})


def starter(mode: Mode, current: Batch | None) -> Mapping[str, object]:
    """Paste ids starts with the batch on screen, as Python would print it: the fields that the call returns."""
    if mode != "batch" or current is None or sum(map(len, current.rows)) > _MOST_STARTING_CELLS:
        return _STARTERS[mode]
    names = ("input_ids", "token_type_ids", *(["attention_mask"] if current.returns_mask else []), "labels")
    fields = (name for name in names if getattr(current.rows[0], name) is not None)
    form = "{}" if current.is_ragged else "tensor({})"
    printed = (f"'{name}': {form.format([getattr(row, name) for row in current.rows])}" for name in fields)
    labels = [f"'labels': {[row.target for row in current.rows]}"] if current.target else []
    if current.rows[0].answer is not None:
        starts, ends = zip(*(row.answer_positions for row in current.rows), strict=True)
        labels += [f"'start_positions': {list(starts)}", f"'end_positions': {list(ends)}"]
    template = {key: current.case.to_dict().get(key) for key in ("chat_template", "tools", "chat_template_kwargs")}
    return {"batch": "{" + ",\n ".join([*printed, *labels]) + "}", **template}


def answer_mode(checkpoint: Checkpoint | None) -> Mode:
    """An encoder-decoder takes a prompt and its answer apart, as source and target."""
    return "targets" if checkpoint and checkpoint.kind == "encoder-decoder" else "completions"


def parse_typed(values: Mapping[str, object]) -> dict[str, object]:
    """The values, with the fields that are typed as JSON read."""
    parsed = dict(values)
    if isinstance(batch := values.get("batch"), str):
        refuse_traceback(batch, is_in_app=True)
        parsed["batch"] = read_batch(batch)
    for key in ("tools", "chat_template_kwargs"):
        if isinstance(text := values.get(key), str):
            parsed[key] = read_value(text, key) if text.strip() else None
    return parsed
