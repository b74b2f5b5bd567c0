"""Choosing a checkpoint, and the facts under the choice."""

from importlib.metadata import version

import streamlit as st

from tokviz.checkpoints import SUGGESTED, Checkpoint
from tokviz.checkpoints.uploads import store_upload
from tokviz.errors import TokvizError
from tokviz.ui import controls
from tokviz.ui.visit import Visit
from tokviz.ui.workbench import forget_link
from tokviz.views.captions import checkpoint_lines
from tokviz.wording import visible

_HELP = "Pick one, or type any Hub name, Hub URL or folder and press Enter."


def picker(visit: Visit) -> None:
    current = visit.values["checkpoint"]
    st.session_state["checkpoint"] = current
    st.selectbox(
        "Checkpoint",
        list(dict.fromkeys([*SUGGESTED, *visit.uploads, current])),
        key="checkpoint",
        accept_new_options=True,
        filter_mode="contains",
        placeholder="Hub name, URL or folder",
        help=_HELP + "\n\n" + "\n".join(f"- `{name}`: {note}" for name, note in SUGGESTED.items()),
        on_change=_picked,
        args=(visit,),
    )
    checkpoint = visit.loaded()
    with st.container(key="facts"):
        # st.text, since a checkpoint's tokens must not be read as Markdown.
        st.text("\n".join(map(visible, checkpoint_lines(checkpoint))) if checkpoint else "Not loaded\n\u00a0")
    if visit.values.get("follow_file"):
        _follow_file(visit)
    controls.folded("Revision, upload, versions", lambda: _details(visit, checkpoint))


def _details(visit: Visit, checkpoint: Checkpoint | None) -> None:
    controls.line(visit, "revision", "A branch, tag or commit on the Hub.", "main")
    if not visit.values.get("follow_file"):
        _follow_file(visit)
    controls.line(visit, "model", "Another checkpoint whose config.json the findings use.", "this checkpoint")
    st.file_uploader(
        "Tokenizer files",
        accept_multiple_files=True,
        key="upload",
        help="tokenizer.json, with tokenizer_config.json and config.json if you have them.",
        on_change=_uploaded,
        args=(visit,),
    )
    with st.container(key="versions"):
        lines = [f"{name} {version(name)}" for name in ("transformers", "tokenizers")]
        st.text("\n".join([*([f"Loaded as {checkpoint.facts.class_name}"] if checkpoint else []), *lines]))


def _follow_file(visit: Visit) -> None:
    controls.flag(visit, "follow_file", "Tokenize exactly as tokenizer.json says, whatever class the config names.")


def _picked(visit: Visit) -> None:
    if name := (st.session_state["checkpoint"] or "").strip():
        visit.pick(name)
        forget_link(visit)


def _uploaded(visit: Visit) -> None:
    files = st.session_state["upload"]
    if not files:
        return
    try:
        folder = store_upload((file.name, file.getvalue()) for file in files)
    except TokvizError as error:
        visit.complaint = str(error)
        return
    visit.uploads = {"upload:files": folder}
    visit.complaint = None
    visit.pick("upload:files")
    visit.retry()
    forget_link(visit)
