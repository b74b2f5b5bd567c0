"""Where a page's data comes from: an upload or, for the owner of the machine, a path."""

import streamlit as st

from tokviz.case import limits
from tokviz.dataset.readers.files import DataFile
from tokviz.ui.session.data import DataState
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar.controls import bind, bind_upload
from tokviz.wording import listing


def source_picker(visit: Visit, state: DataState, side_by_side: bool = False) -> None:
    takes_paths = not visit.policy.is_guest
    upload, path = st.columns(2, vertical_alignment="top") if side_by_side and takes_paths else [st.container()] * 2
    upload.file_uploader(
        "Upload CSV, TSV, JSONL, JSON, Parquet, Arrow, XLSX, CoNLL or text",
        accept_multiple_files=True,
        **bind_upload(visit, f"data-upload-{state.refusals}", lambda files: _take(visit, state, files)),
    )
    if takes_paths:
        path.text_input(
            "Or give a path, a folder or a glob",
            placeholder="~/data/train-*.parquet",
            help="Files on this machine are streamed, so they can be of any size.",
            **bind("data-path", state.path, lambda typed: state.use([], typed.strip())),
        )


def most_upload_bytes() -> int:
    """Streamlit's uploader counts a megabyte as a million bytes, except on Windows."""
    return min(int(st.get_option("server.maxUploadSize")), limits.UPLOAD_BYTES >> 20) * 10**6


def refuse_upload(visit: Visit, state: DataState, names: list[str]) -> None:
    """It replaces the last data as any upload does, whose figures would otherwise pass for its own."""
    way_out = "upload a part of it" if visit.policy.is_guest else "give its path, which has no limit"
    state.use([], "")
    state.refused = (
        listing(names),
        f"The upload is over the limit of {most_upload_bytes() // 10**6} MB, so none of it was read: "
        f"compress it, or {way_out}.",
    )
    # The uploader gets a new key, or it would go on showing the drag that it never saw end.
    state.refusals += 1
    visit.session.widgets_are_stale = True


def _take(visit: Visit, state: DataState, files: list[tuple[str, bytes]]) -> None:
    """Each upload replaces the last, so that a file which was refused does not spoil the next."""
    visit.complaint = None
    if sum(len(data) for _, data in files) > most_upload_bytes():
        refuse_upload(visit, state, [name for name, _ in files])
    else:
        state.use([DataFile(name, data) for name, data in files], "")
