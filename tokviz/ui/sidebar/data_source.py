"""Where a page's data comes from: an upload or, for the owner of the machine, a path."""

import streamlit as st

from tokviz.case import limits
from tokviz.dataset.readers.files import DataFile
from tokviz.ui.session.data import DataState
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar.controls import take_files


def source_picker(visit: Visit, state: DataState, side_by_side: bool = False) -> None:
    takes_paths = not visit.policy.is_guest
    upload, path = st.columns(2, vertical_alignment="top") if side_by_side and takes_paths else [st.container()] * 2
    upload.file_uploader(
        "Upload CSV, TSV, JSONL, JSON, Parquet, Arrow, XLSX, CoNLL or text",
        accept_multiple_files=True,
        key=f"data-upload-{state.upload_key}",
        on_change=_uploaded,
        args=(visit, state),
    )
    if takes_paths:
        st.session_state["data-path"] = state.path
        path.text_input(
            "Or give a path, a folder or a glob",
            key="data-path",
            placeholder="~/data/train-*.parquet",
            help="Files on this machine are streamed, so they can be of any size.",
            on_change=lambda: state.use([], st.session_state["data-path"].strip()),
        )


def _uploaded(visit: Visit, state: DataState) -> None:
    """Each upload replaces the last, so that a file which was refused does not spoil the next."""
    files = take_files(f"data-upload-{state.upload_key}")
    state.upload_key += 1
    if sum(len(data) for _, data in files) > limits.UPLOAD_BYTES:
        visit.complaint = (
            f"The upload is over the limit of {limits.UPLOAD_BYTES >> 20} MB: give fewer files, or a path."
        )
    elif files:
        visit.complaint = None
        state.use([DataFile(name, data) for name, data in files], "")
