"""Widgets that each show one key of the case, and can leave it unset."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, TypedDict, TypeVar

import streamlit as st

from tokviz.errors import TokvizError
from tokviz.ui.session.requests import brings_actions
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar.in_effect import in_effect
from tokviz.ui.streamlit_internals import forget_upload

UNSET = "unset"
Shown = TypeVar("Shown")
_MOST_UNDER_WAY = 20


class Binding(TypedDict):
    key: str
    on_change: Callable[[], Any]


def bind(name: str, shown: Shown, write: Callable[[Shown], object]) -> Binding:
    """The arguments that have a widget display `shown`, and hand each new value to `write`."""
    # What a run has drawn reaches the browser, even where that run is interrupted and its state is lost.
    drawn = st.session_state.setdefault(f"{name}-drawn", deque(maxlen=_MOST_UNDER_WAY))
    for value in (st.session_state.get(name, shown), shown):
        if not drawn or drawn[-1] != value:
            drawn.append(value)
    st.session_state[name] = shown

    def changed() -> None:
        # A request for an action also carries each widget's value, which may be one that an earlier action replaced.
        if not (st.session_state[name] in drawn and brings_actions()):
            drawn.clear()
            write(st.session_state[name])

    return {"key": name, "on_change": changed}


def bind_key(visit: Visit, key: str, shown: Shown, read: Callable[[Shown], object] = lambda value: value) -> Binding:
    """`read` turns the widget's value into the key's."""
    return bind(f"setting-{key}", shown, lambda value: visit.set({key: read(value)}))


def _label(visit: Visit, key: str) -> str:
    holds = in_effect(visit, key)
    return f"`{key}` *{holds}*" if holds else f"`{key}`"


def options(visit: Visit, key: str, help: str, values: Mapping[str, object], *, menu: bool = False) -> None:
    """A choice among `values` (by label) and "unset"."""
    labelled = {UNSET: None, **values}
    value = visit.values.get(key)
    # Files and links may use the library's other spelling of the same choice.
    same: dict[object, object] = {"do_not_pad": False, "do_not_truncate": False, True: list(values.values())[1]}
    shown = next(label for wanted in (value, same.get(value)) for label, option in labelled.items() if option == wanted)
    binding = bind_key(visit, key, shown, labelled.get)
    if refused(visit, key):
        return
    if menu:
        st.selectbox(_label(visit, key), list(labelled), help=help, filter_mode=None, **binding)
    else:
        st.segmented_control(_label(visit, key), list(labelled), help=help, required=True, **binding)


def refused(visit: Visit, key: str) -> bool:
    """Whether the checkpoint's library cannot take a key. If so, a line says why in place of the control."""
    checkpoint = visit.loaded()
    reason = checkpoint and checkpoint.facts.engine and checkpoint.facts.engine.refusals.get(key)
    if reason:
        st.caption(f"`{key}` cannot apply: {reason}.")
    return bool(reason)


def flag(visit: Visit, key: str, help: str) -> None:
    options(visit, key, help, {"off": False, "on": True})


def side(visit: Visit, key: str, help: str) -> None:
    options(visit, key, help, {"left": "left", "right": "right"})


def whole_number(visit: Visit, key: str, help: str, placeholder: str = UNSET) -> None:
    binding = bind_key(visit, key, visit.values.get(key))
    st.number_input(_label(visit, key), min_value=0, step=1, value=None, placeholder=placeholder, help=help, **binding)


def line(visit: Visit, key: str, help: str, placeholder: str = UNSET) -> None:
    binding = bind_key(visit, key, str(visit.values.get(key, "")), lambda typed: typed.strip() or None)
    st.text_input(f"`{key}`", placeholder=placeholder, help=help, autocomplete="off", **binding)


def folded(label: str, draw: Callable[[], None]) -> None:
    """A section whose widgets exist only while it is open: the browser redraws every widget on each keystroke."""
    section = st.expander(label, type="compact", key=f"folded-{label}", on_change="rerun")
    if section.open:
        with section:
            draw()


def bind_upload(visit: Visit, name: str, take: Callable[[list[tuple[str, bytes]]], None]) -> Binding:
    """The arguments that have an uploader hand over its files' names and contents, of which Streamlit keeps no copy."""
    number = st.session_state.get(f"{name}s", 0)

    def uploaded() -> None:
        # Until the widget is drawn anew, each rerun calls this again, with stand-ins for the files that were taken.
        files = [file for file in st.session_state[f"{name}-{number}"] if hasattr(file, "getvalue")]
        if not files:
            return
        st.session_state[f"{name}s"] = number + 1  # A new key empties the widget.
        for file in files:
            forget_upload(file.file_id)
        try:
            take([(file.name, file.getvalue()) for file in files])
        except TokvizError as error:
            visit.complaint = str(error)

    return {"key": f"{name}-{number}", "on_change": uploaded}
