"""Carrying out the browser's messages, each once and in order.

Streamlit merges and drops requests that pile up, so a click cannot be an event. The browser keeps every message that
is not yet done in one value, which is sent whole with each request (web/app/outbox.js).
"""

from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from typing_extensions import TypedDict

from tokviz.errors import TokvizError, as_sentence
from tokviz.ui.actions import COMMON
from tokviz.ui.page import Action, Page
from tokviz.ui.pages import PAGES
from tokviz.ui.session.session import Session
from tokviz.ui.session.visit import Visit


class Message(TypedDict):
    number: int
    page: str
    """The page that sent it, which may since have been left."""
    action: dict[str, object]


class Outbox(TypedDict):
    session: str
    seen: int
    """The last message that the browser knows to be done, and whose reply it has."""
    messages: list[Message]


def receive(session: Session, outbox: Outbox | None) -> None:
    if not outbox or outbox["session"] != session.id:
        return
    with session.lock:
        session.replies = {number: reply for number, reply in session.replies.items() if number > outbox["seen"]}
        for message in outbox["messages"]:
            if message["number"] > session.done:
                session.done = message["number"]
                _carry_out(session, PAGES[message["page"]], message["action"])


def _carry_out(session: Session, page: Page[Any], sent: dict[str, object]) -> None:
    visit = page.visit(session)
    before = _in_widgets(visit)
    try:
        with as_sentence():
            _checked(page, sent).perform(visit)
    except TokvizError as error:
        visit.complaint = str(error)
    session.widgets_are_stale |= _in_widgets(visit) != before


def _in_widgets(visit: Visit) -> object:
    return visit.settings, visit.inputs.keys()


def _checked(page: Page[Any], sent: dict[str, object]) -> Action:
    for kind in (*page.actions, *COMMON):
        with suppress(ValidationError):
            return kind.model_validate(sent)
    raise TokvizError("The page asked for something that this server does not offer: reload the page.")
