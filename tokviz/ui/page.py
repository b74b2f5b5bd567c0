"""What a page is made of."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from tokviz.errors import TokvizError
from tokviz.ui.session.session import SavedFile, Session
from tokviz.ui.session.visit import Visit
from tokviz.views.payloads import Json

Data = TypeVar("Data")


class Action(BaseModel):
    """Something that the browser asks for. A subclass has a literal `type`, and its fields are checked on arrival."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)

    type: str

    def perform(self, visit: Visit) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Results(Generic[Data]):
    data: Data | Json
    # An error to show beside the data, where some of the page can do without what failed.
    failure: TokvizError | None = None


@dataclass(frozen=True, kw_only=True)
class Page(Generic[Data]):
    # Also names its stub in pages/, its folder in web/pages/ and, with hyphens, its route.
    name: str
    title: str
    # The line that says what it does.
    about: str = ""
    results: Callable[[Visit], Results[Data]]
    # Draws its Streamlit widgets.
    widgets: Callable[[Visit], None]
    # Its own actions, which take the place of common ones of the same type.
    actions: tuple[type[Action], ...] = ()
    # The case that it shows, if that is not the visitor's own.
    visit: Callable[[Session], Visit] = lambda session: session.state(Visit)
    has_inputs: bool = True
    # Whether Share and Export apply: they carry the case, which not every page shows.
    shares: bool = True
    # Whether it steps through an open recording.
    shows_runs: bool = False
    # The names of further checkpoints that are still to be loaded, and how to load them.
    pending: Callable[[Visit], list[str]] = lambda _: []
    load: Callable[[Visit], None] = lambda _: None

    @property
    def stub(self) -> str:
        return f"pages/{self.name}.py"


def send_file(visit: Visit, name: str, content: bytes) -> None:
    visit.session.answer(SavedFile(name, base64.b64encode(content).decode()))
