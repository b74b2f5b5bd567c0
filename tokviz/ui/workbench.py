"""The one component, which holds the inputs and draws every view, and the updates that it is sent."""

import gc
import threading
from collections.abc import Callable, Mapping
from functools import cache
from itertools import count
from typing import Any

import streamlit as st
from cachetools import TTLCache, cached
from typing_extensions import TypedDict

from tokviz.case.inputs import Mode
from tokviz.errors import TokvizError, as_sentence
from tokviz.lessons.catalog import catalog
from tokviz.tracebacks.known import message_for
from tokviz.ui.case_keys import Inputs
from tokviz.ui.examples import GROUPS
from tokviz.ui.inbox import Outbox, receive
from tokviz.ui.notices import Notice, notices
from tokviz.ui.page import Page, Results
from tokviz.ui.pages import PAGES
from tokviz.ui.session.address import Address
from tokviz.ui.session.data import open_files
from tokviz.ui.session.requests import COMPONENT_KEY, note_handled, sent_outbox
from tokviz.ui.session.session import Reply, Session
from tokviz.ui.session.visit import Visit
from tokviz.views.assets import asset
from tokviz.views.payloads import to_json
from tokviz.views.payloads.run import RunPayload, run_payload
from tokviz.wording import listing

_serials = count()


class EditorPayload(TypedDict):
    revision: str
    mode: Mode
    inputs: Inputs
    takesPictures: bool | None
    """None while no checkpoint is loaded."""


class ErrorPayload(TypedDict):
    message: str
    cause: str
    sign: str
    """A pattern that finds the message in a traceback."""


class ExamplePayload(TypedDict):
    group: str
    title: str
    note: str
    shows: str | None
    error: ErrorPayload | None


class Screen(TypedDict):
    """What the component draws on every page."""

    session: str
    done: int
    """The number of the last message that was carried out."""
    page: str
    about: str
    editor: EditorPayload
    settings: Mapping[str, object]
    """The browser only keeps these, to give them back after a reload."""
    files: dict[str, str]
    """And these, which name the data files that are open."""
    examples: list[ExamplePayload]
    said: str | None
    """The library's message, for as long as the case is the example of it."""
    undo: str | None
    redo: str | None
    linkIsStale: bool
    """Whether the address holds a link to the case as it no longer is."""
    loading: str | None
    hasInputs: bool
    shares: bool
    isMainCase: bool
    """A lesson's case is not the visitor's own, which the browser keeps over a reload."""
    lessons: dict[str, str]
    """The lesson that explains a finding, by the finding's code."""
    run: RunPayload | None
    notices: list[Notice]
    replies: list[tuple[int, Reply]]


_EXAMPLES: list[ExamplePayload] = [
    {
        "group": group,
        "title": each.title,
        "note": each.note,
        "shows": each.shows,
        "error": {"message": known.message, "cause": known.cause, "sign": known.sign}
        if (known := each.error)
        else None,
    }
    for group, members in GROUPS.items()
    for each in members
]


def take_messages(session: Session) -> None:
    receive(session, sent_outbox())


def workbench(session: Session, page: Page[Any]) -> None:
    """Draw the inputs, and under them the page's results."""
    # Streamlit's one-letter shortcuts fire on keys that are typed inside a shadow root.
    _fragment(session, page, st.components.v2.component("tokviz", js=asset("bundle/mount.js"), isolate_styles=False))


@st.fragment
def _fragment(session: Session, page: Page[Any], component: Callable[..., Any]) -> None:
    take_messages(session)
    note_handled()
    if session.destination:
        (name, query), session.destination = session.destination, None
        st.switch_page(PAGES[name].stub, query_params=query)
    if session.widgets_are_stale:
        st.rerun()
    visit = page.visit(session)
    pending = _pending(visit, page)
    component(key=COMPONENT_KEY, data=update(visit, page, pending), on_outbox_change=lambda: take_messages(session))
    if pending:
        load_pending(visit, page)
        st.rerun()
    _settle()


def update_without_rerun(session: Session, outbox: Outbox) -> bytes | None:
    """As the fragment does it, or None where Streamlit has a part to play: widgets, a new page or a load."""
    receive(session, outbox)
    if session.destination or session.widgets_are_stale:
        return None
    page = PAGES[session.last_page]
    visit = page.visit(session)
    return None if _pending(visit, page) else update(visit, page, [])


def _pending(visit: Visit, page: Page[Any]) -> list[str]:
    """The checkpoints that may take seconds to load, so that the page is drawn first."""
    return [*([visit.settings["checkpoint"]] if visit.must_load else []), *page.pending(visit)]


def load_pending(visit: Visit, page: Page[Any]) -> None:
    visit.load()
    page.load(visit)


@cache
def _settle() -> None:
    """Keep the collector from walking the libraries' million objects, which stalls a run for a tenth of a second."""
    gc.freeze()


def update(visit: Visit, page: Page[Any], pending: list[str]) -> bytes:
    """Three lines: the `Screen` and the page's results as JSON, and a serial number.

    Streamlit passes bytes on as they are, while it writes other data out twice. By the number, the browser knows an
    update that was overtaken. It also makes each update differ, and Streamlit hands on only those that do.
    """
    session = visit.session
    serial, done, is_main = next(_serials), session.done, visit is session.state(Visit)
    gc.disable()  # It would walk a long text's offsets as they are made, though they form no cycles.
    try:
        with as_sentence():
            results = Results(None) if pending else page.results(visit)
    except TokvizError as error:
        results = Results(None, error)
    finally:
        gc.enable()
    drawn = to_json(results.data)
    # Only a finding links to a lesson, and reading the lessons would hold up the first screen.
    links_lessons = is_main and '"severity":' in drawn
    checkpoint = visit.loaded() if visit.mode == "chats" else None
    screen: Screen = {
        "session": session.id,
        "done": done,
        "page": page.name,
        "about": page.about,
        "editor": {
            "revision": visit.revision,
            "mode": visit.mode,
            "inputs": visit.inputs,
            "takesPictures": checkpoint.processor is not None if checkpoint else None,
        },
        "settings": visit.settings,
        "files": open_files(session),
        "examples": _EXAMPLES,
        "said": message_for(visit.values) if is_main and page.has_inputs else None,
        "undo": visit.history.past[-1][0] if visit.history.past else None,
        "redo": visit.history.future[-1][0] if visit.history.future else None,
        "linkIsStale": session.state(Address).is_stale,
        "loading": f"Loading {listing(pending)}…" if pending else None,
        "hasInputs": page.has_inputs,
        "shares": page.shares,
        "isMainCase": is_main,
        "lessons": _lessons_by_finding() if links_lessons else {},
        "run": run_payload(*visit.place, not visit.recorded) if page.shows_runs and visit.place else None,
        "notices": notices(visit, results.failure),
        "replies": list(session.replies.items()),
    }
    return "\n".join((to_json(screen), drawn, str(serial))).encode()


@cached(TTLCache(maxsize=1, ttl=10), lock=threading.Lock())
def _lessons_by_finding() -> dict[str, str]:
    return {code: name for name, lesson in catalog().lessons.items() for code in lesson.explains}
