"""Whether two of the checkpoints are the same, on the typed texts and the data file too."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt
from typing_extensions import TypedDict

from tokviz.compare.diff import Diff, of_pair, with_texts
from tokviz.compare.pair import Difference, Pair
from tokviz.compare.texts import of_texts
from tokviz.dataset.readers.data import Data
from tokviz.dataset.texts import Texts
from tokviz.errors import TokvizError
from tokviz.jobs import Progress
from tokviz.ui.page import Action
from tokviz.ui.pages.compare.rates import RatesState
from tokviz.ui.session.session import State
from tokviz.ui.session.visit import Visit
from tokviz.views.payloads.compare import Entrant
from tokviz.views.payloads.findings import FindingPayload, finding_payload

_IN_THE_FILE = "the data file's texts"


@dataclass
class _Diffing(State):
    # The places of the two checkpoints whose differences are listed, and that list with the two that it is of.
    places: tuple[int, int] | None = None
    last: tuple[Pair, Diff] | None = None


class DiffData(TypedDict):
    pair: tuple[int, int]
    verdict: str
    findings: list[FindingPayload]
    busy: str | None
    """What is being done with the data file, which the verdict does not yet cover."""


def diff_data(visit: Visit, entrants: list[Entrant], texts: list[str]) -> DiffData | None:
    state, file = visit.session.state(_Diffing), visit.session.state(RatesState)
    if state.places is None or max(state.places) >= len(entrants):
        file.forget("diff")
        return None
    (name, a), (other_name, b) = (entrants[place] for place in state.places)
    if state.last is None or state.last[0] != Pair(a, b):
        state.last = (pair := Pair(a, b)), of_pair(pair)
    pair, found = state.last
    if any(texts):
        found = with_texts(found, pair, list(of_texts(pair, texts, "data", "your texts")))
    busy = None
    try:
        if file.name and (in_the_file := _of_the_file(visit, file, pair)) is not None:
            found = with_texts(found, pair, in_the_file, _IN_THE_FILE)
        elif file.name:
            busy = "Comparing the data file"
    except TokvizError as error:
        found = replace(found, notes=(*found.notes, f"The data file was not compared. {error}"))
    found = replace(found, names=(name, other_name))
    findings = list(map(finding_payload, found.findings))
    return {"pair": state.places, "verdict": found.verdict, "findings": findings, "busy": busy}


def _of_the_file(visit: Visit, file: RatesState, pair: Pair) -> list[Difference] | None:
    """None while the work runs."""
    opening = file.opening(visit.policy)
    if (opened := opening.outcome()) is None:
        return None
    rows = Texts(Data.of(opened, file.reading))

    def work(progress: Progress) -> list[Difference]:
        texts = (text for chunk in rows.chunks(progress) for _, row in chunk for text in row)
        return list(of_texts(pair, texts, "data", _IN_THE_FILE))

    return file.job("diff", (opening, pair), work).outcome()


class ChooseDiff(Action):
    type: Literal["diff"]
    pair: Annotated[list[NonNegativeInt], Field(min_length=2, max_length=2)] | None

    def perform(self, visit: Visit) -> None:
        visit.session.state(_Diffing).places = (self.pair[0], self.pair[1]) if self.pair else None
