"""What holds for a setting that is unset, and where that comes from."""

from tokviz.encoding.plan import make_plan
from tokviz.errors import TokvizError
from tokviz.ui.session.visit import Visit

_DEFAULTS = {
    **dict.fromkeys(
        ("padding", "return_overflowing_tokens", "add_generation_prompt", "append_eos", "follow_file"), "off"
    ),
    "stride": "0",
    "pad_to_multiple_of": "none",
    "return_tensors": "lists",
    "label_rule": "pad-id",
    "max_new_tokens": "20",
}


def in_effect(visit: Visit, key: str) -> str | None:
    if key in visit.values:
        return None
    if key in _DEFAULTS:
        return f"{_DEFAULTS[key]}, by default"
    if key == "add_special_tokens":
        return "off, as the template writes them" if visit.mode == "chats" else "on, by default"
    checkpoint = visit.loaded()
    if checkpoint is None:
        return None
    facts = checkpoint.facts
    if key == "truncation":
        try:
            strategy = make_plan(visit.settings_case(), facts).truncation
        except TokvizError:
            return None
        return f"{strategy}, from max_length" if strategy else "off, by default"
    defaults = {
        "padding_side": facts.padding_side,
        "truncation_side": facts.truncation_side,
        "max_length": f"{facts.limit:,}" if facts.limit else "none",
        "return_attention_mask": _switch(facts.returns_mask),
        "return_token_type_ids": _switch(facts.returns_types),
        "split_special_tokens": _switch(facts.splits_specials),
    }
    return f"{defaults[key]}, from the tokenizer" if key in defaults else None


def _switch(is_on: bool) -> str:
    return "on" if is_on else "off"
