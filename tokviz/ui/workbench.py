"""The fragment that a keystroke reruns: one component, which holds the inputs and draws every view."""

import gc
import json
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import streamlit as st
from cachetools import TTLCache, cached

from tokviz.case_inputs import INPUT_KEYS
from tokviz.checkpoints import DEMOS
from tokviz.encoding.chats.rendering import NoTemplateError
from tokviz.errors import TokvizError, as_sentence
from tokviz.examples import EXAMPLES
from tokviz.lessons.catalog import catalog
from tokviz.links import PARAMETER
from tokviz.ui.actions import Handler, perform
from tokviz.ui.visit import Visit
from tokviz.views.assets import script
from tokviz.wording import listing


@dataclass(frozen=True)
class Page:
    """What a page adds to the component."""

    # Its data. Under "failure" it may hold an error to show beside the rest.
    results: Callable[[Visit], dict[str, Any]]
    # For its own buttons.
    handlers: Mapping[str, Handler] = field(default_factory=dict)
    has_inputs: bool = True
    # Whether Share and Export apply: they carry the case, which not every page shows.
    shares: bool = True
    # A lesson's case is not the visitor's own, which the browser keeps over a reload.
    is_lesson: bool = False
    # The names of further checkpoints that are still to be loaded, and how to load them.
    pending: Callable[[Visit], list[str]] = lambda _: []
    load: Callable[[Visit], None] = lambda _: None


_KEY = "workbench"
_PAGES = {"explore": "pages/explore.py", "fix-padding": "pages/fix_padding.py", "learn": "pages/learn.py"}
_EXAMPLES = [{"group": example.group, "title": example.title, "note": example.note} for example in EXAMPLES]


def workbench(visit: Visit, page: Page) -> None:
    """Draw the inputs, and under them the page's results."""
    component = st.components.v2.component(
        "tokviz",
        js=script("mount") + 'export default modules["mount"].render;',
        # Streamlit's one-letter shortcuts fire on keys that are typed inside a shadow root.
        isolate_styles=False,
    )
    _fragment(visit, page, component)


@st.fragment
def _fragment(visit: Visit, page: Page, component: Callable[..., Any]) -> None:
    if destination := st.session_state.pop("next_page", None):
        st.switch_page(_PAGES[destination])
    if st.session_state.pop("sidebar_is_stale", False):
        st.rerun()
    names = [*([visit.values["checkpoint"]] if visit.must_load else []), *page.pending(visit)]
    pending = listing(names) if names else None
    component(
        key=_KEY,
        data=_data(visit, page, pending),
        on_draft_change=lambda: _take_draft(visit),
        on_action_change=lambda: _take_action(visit, page.handlers),
    )
    visit.reply = None
    if pending:
        with suppress(TokvizError):  # The next run shows it.
            visit.checkpoint()
        visit.after_loading()
        page.load(visit)
        _settle()
        st.rerun()


@cache
def _settle() -> None:
    """Keep the collector from walking the libraries' million objects, which stalls a run for a tenth of a second."""
    gc.collect()
    gc.freeze()


def _data(visit: Visit, page: Page, pending: str | None) -> dict[str, Any]:
    notices = []
    if visit.complaint:
        notices.append({"message": visit.complaint, "actions": [{"label": "Dismiss", "action": {"type": "dismiss"}}]})
    try:
        with as_sentence():
            computed = {} if pending else page.results(visit)
    except TokvizError as error:
        computed = {"failure": error}
    if failure := computed.pop("failure", None):
        notices.append({"message": str(failure), "actions": _ways_out(visit, failure)})
    return {
        "visit": visit.id,
        "editor": {"revision": visit.revision, "mode": visit.mode, "inputs": visit.inputs},
        "settings": visit.settings,
        "examples": _EXAMPLES,
        "undo": visit.steps[-1].label if visit.steps else None,
        "tab": visit.tab,
        "loading": pending and f"Loading {pending}…",
        "hasInputs": page.has_inputs,
        "shares": page.shares,
        "isLesson": page.is_lesson,
        "lessons": {} if page.is_lesson else _lessons_by_finding(),
        "notices": notices,
        "reply": visit.reply,
        # Data that equals the last run's would not reach the component, which polls only when it is updated.
        "run": time.monotonic(),
        # Streamlit would write nested data out twice for each run, and parse it for each of its own renders.
        "results": {key: json.dumps(value, separators=(",", ":")) for key, value in computed.items()},
    }


@cached(TTLCache(maxsize=1, ttl=10), lock=threading.Lock())
def _lessons_by_finding() -> dict[str, str]:
    return {code: name for name, lesson in catalog().lessons.items() for code in lesson.explains}


def _ways_out(visit: Visit, error: TokvizError) -> list[dict[str, Any]]:
    ways: dict[str, dict[str, Any]] = {}
    if isinstance(error, NoTemplateError):
        ways["Use a plain template"] = {"type": "template"}
    if "targets" in error.remedy and (checkpoint := visit.loaded()) and checkpoint.kind == "decoder":
        ways["Join them to the texts"] = {"type": "mode", "mode": "completions"}
    if name := error.remedy.get("checkpoint"):
        ways[f"Use {name.rsplit('/')[-1]}"] = {"type": "pick", "name": name}
    suspects = [*error.remedy, *(("pad_fix", "model", "revision") if visit.load_failed else ())]
    ways |= {
        f"Unset {key}": {"type": "unset", "keys": [key]}
        for key in suspects
        if key in visit.values and key != "checkpoint"
    }
    if visit.load_failed:
        ways["Try again"] = {"type": "retry"}
        ways |= {f"Use {name}": {"type": "pick", "name": name} for name in DEMOS}
    return [{"label": label, "action": action} for label, action in ways.items()]


def _take_draft(visit: Visit) -> None:
    draft = st.session_state[_KEY].get("draft")
    if draft and draft["revision"] == visit.revision:
        visit.take_typed({key: draft["inputs"].get(key) for key in INPUT_KEYS}, draft.get("step"))
        forget_link(visit)


def _take_action(visit: Visit, handlers: Mapping[str, Handler]) -> None:
    action = st.session_state[_KEY].get("action")
    if not action:
        return
    if action["type"] == "go" and "go" not in handlers:
        st.session_state["wanted_lesson"] = action.get("lesson")
        st.session_state["next_page"] = action["page"]
        return
    before = visit.values
    perform(visit, action, handlers)
    if visit.values != before:
        forget_link(visit)
        st.session_state["sidebar_is_stale"] = True


def forget_link(visit: Visit) -> None:
    """Once the case has changed, the address bar must not pass for a link to it."""
    if visit.link:
        visit.link = None
        st.query_params.pop(PARAMETER, None)
