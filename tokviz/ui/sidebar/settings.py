"""The settings of the call, under the library's own names."""

from typing import get_args

import streamlit as st

from tokviz.case import Task
from tokviz.ui.session.modes import ANSWER_MODES
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar import controls
from tokviz.ui.sidebar.picker import picker

_STRATEGIES = ("longest_first", "only_first", "only_second")
_RARE = ("pad_to_multiple_of", "split_special_tokens", "return_overflowing_tokens", "stride", "added_tokens")


def call_sidebar(visit: Visit) -> None:
    with st.sidebar:
        picker(visit)
        _call_settings(visit)


def _call_settings(visit: Visit) -> None:
    _task(visit)
    if visit.mode == "batch":
        _pad_fix(visit, "How the tokenizer that made this batch got its padding token, if it had none.")
        controls.folded("Added tokens", lambda: _added_tokens(visit))
        return
    if visit.mode == "chats":
        controls.flag(visit, "add_generation_prompt", "End the chat by opening the assistant's turn.")
    if visit.mode == "words" or "add_prefix_space" in visit.values:
        controls.flag(visit, "add_prefix_space", "Load a byte-level tokenizer so that it puts a space before words.")
    _padding(visit)
    _truncation(visit)
    if visit.mode == "targets":
        controls.whole_number(visit, "max_target_length", "The length that targets are cut to.", "as max_length")
    controls.flag(visit, "add_special_tokens", "Whether to add the tokens that frame a text, such as [CLS].")
    controls.folded("Windows, multiples, added tokens", lambda: _rare(visit))
    if in_force := [key for key in (*_RARE, *_RETURNS) if key in visit.values]:
        st.caption("Set in there: " + ", ".join(f"`{key}`" for key in in_force))


def _task(visit: Visit) -> None:
    task = visit.settings.get("task") or "inspect"
    st.segmented_control(
        "This batch is for",
        get_args(Task),
        format_func=str.capitalize,
        required=True,
        help="The findings and the recommended fix depend on what the model is to do with the batch.",
        **controls.bind("setting-task", task, visit.set_task),
    )
    checkpoint = visit.loaded()
    is_decoder = checkpoint is not None and checkpoint.kind == "decoder"
    if task == "generate" and is_decoder:
        controls.whole_number(visit, "max_new_tokens", "The room that the reply needs.")
    if visit.values.keys() & {"batch", "targets", "tags", "answer_spans"} and "append_eos" not in visit.values:
        return
    if task == "train" and is_decoder:
        has_answers = visit.mode in ANSWER_MODES or visit.values.get("label_rule") == "answer"
        controls.options(
            visit,
            "label_rule",
            "What gets the label -100: every PAD id (as when unset), only mask 0, or all that is not an answer.",
            {rule: rule for rule in ("pad-id", "mask", "answer") if has_answers or rule != "answer"},
        )
    elif task == "train" and checkpoint:
        st.caption("This model needs labels: give tags in Words, answers in Pairs, or targets.")
    if (task == "train" and is_decoder) or "append_eos" in visit.values:
        controls.flag(visit, "append_eos", "End each text in EOS, so that the model can learn to stop.")


def _padding(visit: Visit) -> None:
    controls.options(
        visit,
        "padding",
        "Fill short rows up to the longest row or to max_length, so that the batch is a rectangle.",
        {"off": False, "longest": "longest", "max_length": "max_length"},
    )
    controls.side(visit, "padding_side", "Which end of a short row gets the padding; unset leaves it to the tokenizer.")
    if "pad_fix" in visit.values:
        _pad_fix(visit, "How this tokenizer was given a padding token.")


def _pad_fix(visit: Visit, help: str) -> None:
    fixes = {name: name for name in ("register-pad", "eos-as-pad", "add-pad")}
    controls.options(visit, "pad_fix", help, fixes, menu=True)


def _truncation(visit: Visit) -> None:
    tells_texts_apart = visit.mode == "pairs" or visit.values.get("truncation") in _STRATEGIES[1:]
    controls.options(
        visit,
        "truncation",
        "Cut rows to max_length; when this and padding are unset, max_length alone turns it on.",
        {"off": False, **{name: name for name in _STRATEGIES[: 3 if tells_texts_apart else 1]}},
        menu=True,
    )
    controls.side(visit, "truncation_side", "Which end of a long text is cut off; unset leaves it to the tokenizer.")
    controls.whole_number(
        visit, "max_length", "The row length, special tokens included, for truncation and for padding to max_length."
    )


_RETURNS = ("return_tensors", "return_token_type_ids", "return_attention_mask")


def _rare(visit: Visit) -> None:
    controls.flag(visit, "return_overflowing_tokens", "Keep what truncation cuts, as further rows (windows).")
    if visit.values.get("return_overflowing_tokens") or "stride" in visit.values:
        controls.whole_number(visit, "stride", "How many tokens each window repeats from the one before.")
    controls.whole_number(visit, "pad_to_multiple_of", "Round the padded width up to a multiple of this number.")
    controls.flag(visit, "split_special_tokens", "Treat a special token that is typed in a text as ordinary text.")
    _added_tokens(visit)
    controls.options(visit, "return_tensors", "Ask for PyTorch tensors or NumPy arrays.", {"pt": "pt", "np": "np"})
    controls.flag(visit, "return_token_type_ids", "Whether the call returns token_type_ids.")
    controls.flag(visit, "return_attention_mask", "Whether the call returns attention_mask.")


def _added_tokens(visit: Visit) -> None:
    if controls.refused(visit, "added_tokens"):
        return
    added = visit.settings.get("added_tokens") or ()
    tokens = {each if isinstance(each, str) else each["content"]: each for each in added}
    st.multiselect(
        "`added_tokens`",
        list(tokens),
        accept_new_options=True,
        placeholder="Type a token, then Enter",
        help="Strings to add to the vocabulary with add_tokens.",
        **controls.bind_key(
            visit, "added_tokens", list(tokens), lambda kept: [tokens.get(token, token) for token in kept] or None
        ),
    )
