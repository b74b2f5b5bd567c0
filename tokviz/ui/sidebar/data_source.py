"""Where a page's data comes from: an upload or, for the owner of the machine, a path."""

import streamlit as st

from tokviz.case import limits
from tokviz.dataset.readers.files import DataFile
from tokviz.errors import TokvizError
from tokviz.ui.session.data import DataState
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar.controls import bind, bind_upload


def source_picker(visit: Visit, state: DataState, side_by_side: bool = False) -> None:
    takes_paths = not visit.policy.is_guest
    upload, path = st.columns(2, vertical_alignment="top") if side_by_side and takes_paths else [st.container()] * 2
    upload.file_uploader(
        "Upload CSV, TSV, JSONL, JSON, Parquet, Arrow, XLSX, CoNLL or text",
        accept_multiple_files=True,
        **bind_upload(visit, "data-upload", lambda files: _take(visit, state, files)),
    )
    if takes_paths:
        path.text_input(
            "Or give a path, a folder or a glob",
            placeholder="~/data/train-*.parquet",
            help="Files on this machine are streamed, so they can be of any size.",
            **bind("data-path", state.path, lambda typed: state.use([], typed.strip())),
        )


def _take(visit: Visit, state: DataState, files: list[tuple[str, bytes]]) -> None:
    """Each upload replaces the last, so that a file which was refused does not spoil the next."""
    if sum(len(data) for _, data in files) > limits.UPLOAD_BYTES:
        raise TokvizError(
            f"The upload is over the limit of {limits.UPLOAD_BYTES >> 20} MB: give fewer files, or a path."
        )
    visit.complaint = None
    state.use([DataFile(name, data) for name, data in files], "")
