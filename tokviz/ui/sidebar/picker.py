"""Choosing a checkpoint, and the facts under the choice."""

from importlib.metadata import version

import streamlit as st

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.reference import SUGGESTED
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar import controls
from tokviz.views.captions import checkpoint_lines
from tokviz.wording import visible


def picker(visit: Visit) -> None:
    current, policy = visit.settings["checkpoint"], visit.policy
    kinds = "Hub name, URL or OpenAI model" if policy.is_guest else "Hub name, URL, path or OpenAI model"
    intro = "This server opens only these." if policy.only_named else f"Pick one, or type any {kinds} and press Enter."
    notes = [f"- `{name}`: {SUGGESTED[name]}" for name in policy.offered if name in SUGGESTED]
    st.selectbox(
        "Checkpoint",
        list(dict.fromkeys([*policy.offered, *policy.uploads, *policy.recorded, current])),
        accept_new_options=not policy.only_named,
        filter_mode="contains",
        placeholder=kinds,
        help="\n".join([intro, "", *notes]),
        **controls.bind("checkpoint", current, lambda typed: _pick(visit, typed)),
    )
    checkpoint = visit.loaded()
    with st.container(key="facts"):
        # st.text, since a checkpoint's tokens must not be read as Markdown.
        st.text("\n".join(map(visible, checkpoint_lines(checkpoint))) if checkpoint else "Not loaded\n\u00a0")
    if visit.values.get("follow_file"):
        _follow_file(visit)
    if "pattern" in visit.values or (checkpoint and checkpoint.facts.engine and checkpoint.facts.engine.pattern):
        controls.line(visit, "pattern", "What splits a text for this file: an encoding's name or a regular expression.")
    controls.folded("Revision, upload, versions", lambda: _details(visit, checkpoint))


def _details(visit: Visit, checkpoint: Checkpoint | None) -> None:
    controls.line(visit, "revision", "A branch, tag or commit on the Hub.", "main")
    if not visit.values.get("follow_file"):
        _follow_file(visit)
    controls.line(visit, "model", "Another checkpoint whose config.json the findings use.", "this checkpoint")
    st.container(key="upload").file_uploader(
        "Tokenizer files, or a recording",
        accept_multiple_files=True,
        disabled=visit.policy.only_named,
        help="tokenizer.json, with tokenizer_config.json and config.json if you have them. You can add those later. "
        "Or one .gguf, .tiktoken or .model file, or tekken.json. Or the file of `tokviz run --save`.",
        **controls.bind_upload(visit, "upload", visit.take_upload),
    )
    with st.container(key="versions"):
        lines = [f"{name} {version(name)}" for name in ("transformers", "tokenizers")]
        st.text("\n".join([*([f"Loaded as {checkpoint.facts.class_name}"] if checkpoint else []), *lines]))


def _follow_file(visit: Visit) -> None:
    controls.flag(visit, "follow_file", "Tokenize exactly as tokenizer.json says, whatever class the config names.")


def _pick(visit: Visit, typed: str | None) -> None:
    if name := (typed or "").strip():
        visit.pick(name)
