"""The Dataset page's widgets: where the data comes from, and how it is batched."""

import streamlit as st

from tokviz.case import limits
from tokviz.dataset.lengths.survey import BATCH_SIZE
from tokviz.dataset.readers.files import DataFile
from tokviz.ui.pages.dataset.state import DatasetState
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar.controls import take_files
from tokviz.ui.sidebar.picker import picker


def widgets(visit: Visit) -> None:
    state = visit.session.state(DatasetState)
    with st.sidebar:
        picker(visit)
        _batching(state)
    _source_picker(visit, state)


def _source_picker(visit: Visit, state: DatasetState) -> None:
    upload, path = (st.container(), None) if visit.policy.is_guest else st.columns(2, vertical_alignment="top")
    upload.file_uploader(
        "Upload CSV, TSV, JSONL, JSON, Parquet, Arrow, XLSX, CoNLL or text",
        accept_multiple_files=True,
        key=f"data-upload-{state.upload_key}",
        on_change=_uploaded,
        args=(visit, state),
    )
    if path:
        st.session_state["data-path"] = state.path
        path.text_input(
            "Or give a path, a folder or a glob",
            key="data-path",
            placeholder="~/data/train-*.parquet",
            help="Files on this machine are streamed, so they can be of any size.",
            on_change=lambda: state.use([], st.session_state["data-path"].strip()),
        )


def _batching(state: DatasetState) -> None:
    _number(state, "batch_size", "`batch_size`", "How many rows are padded together.", str(BATCH_SIZE), BATCH_SIZE)
    _number(state, "multiple", "`pad_to_multiple_of`", "Round each batch's width up to a multiple of this.", "unset")
    _number(state, "sample", "Rows to measure", "Draw this many rows uniformly from all, which is quicker.", "all")


def _number(
    state: DatasetState, field: str, label: str, help: str, placeholder: str, default: int | None = None
) -> None:
    key = f"dataset-{field}"
    st.session_state[key] = getattr(state, field)
    st.number_input(
        label,
        min_value=1,
        max_value=limits.CELLS,
        value=None,
        placeholder=placeholder,
        help=help,
        key=key,
        on_change=lambda: setattr(state, field, st.session_state[key] or default),
    )


def _uploaded(visit: Visit, state: DatasetState) -> None:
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
