"""The Dataset page's widgets: where the data comes from, and how it is batched."""

import streamlit as st

from tokviz.dataset.lengths.survey import BATCH_SIZE
from tokviz.ui.pages.dataset.state import DatasetState
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar.controls import bind
from tokviz.ui.sidebar.data_source import source_picker
from tokviz.ui.sidebar.picker import picker


def widgets(visit: Visit) -> None:
    state = visit.session.state(DatasetState)
    with st.sidebar:
        picker(visit)
        _batching(state)
    source_picker(visit, state, side_by_side=True)


def _batching(state: DatasetState) -> None:
    _number(state, "batch_size", "`batch_size`", "How many rows are padded together.", str(BATCH_SIZE))
    _number(state, "multiple", "`pad_to_multiple_of`", "Round each batch's width up to a multiple of this.", "unset")
    _number(state, "sample", "Rows to measure", "Draw this many rows uniformly from all, which is quicker.", "all")


def _number(state: DatasetState, field: str, label: str, help: str, placeholder: str) -> None:
    """A text field, since `st.number_input` rounds or withholds a wrong number and so leaves the old figures up."""
    binding = bind(f"dataset-{field}", getattr(state, field), lambda typed: setattr(state, field, typed.strip()))
    st.text_input(label, placeholder=placeholder, help=help, autocomplete="off", **binding)
