"""Compare: the same texts through two to four checkpoints."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from typing_extensions import TypedDict

from tokviz.checkpoints import Checkpoint, Reference, load
from tokviz.compare.splits import plain_texts
from tokviz.errors import TokvizError
from tokviz.ui.actions import Retry
from tokviz.ui.page import Page, Results
from tokviz.ui.session.session import State
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar.picker import picker
from tokviz.views.payloads.compare import ComparisonPayload, comparison_payload

_USUAL = ("openai-community/gpt2", "FacebookAI/xlm-roberta-base", "google-bert/bert-base-uncased")
_MOST_OTHERS = 3


@dataclass
class _Loads(State):
    # None for one that loaded. A failure is kept until "Try again", or each keystroke would wait for the network.
    tried: dict[Reference, TokvizError | None] = field(default_factory=dict)


class CompareData(TypedDict):
    comparison: ComparisonPayload | None
    failures: list[str]


def _others(visit: Visit) -> list[dict[str, Any]]:
    if "compare" in visit.values:
        return list(visit.values["compare"])
    own = visit.values["checkpoint"]
    usual: tuple[str, ...] = ("demo:wordpiece", "demo:bpe") if own.startswith("demo:") else _USUAL
    usual = tuple(visit.policy.offered) if visit.policy.only_named else usual
    return [{"checkpoint": name} for name in usual if name != own][:2]


def _reference(other: dict[str, Any]) -> Reference:
    return Reference(other["checkpoint"], other.get("revision"), follow_file=bool(other.get("follow_file")))


def _name(reference: Reference) -> str:
    revision = f"@{reference.revision}" if reference.revision else ""
    return reference.name + revision + " (from the file)" * reference.follow_file


def _load(visit: Visit, reference: Reference) -> Checkpoint:
    tried = visit.session.state(_Loads).tried
    if failure := tried.get(reference):
        raise failure.with_traceback(None)
    try:
        checkpoint = load(reference, visit.policy)
    except TokvizError as error:
        tried[reference] = error
        raise
    tried[reference] = None
    return checkpoint


def _widgets(visit: Visit) -> None:
    with st.sidebar:
        picker(visit)
        _other_pickers(visit)


def _other_pickers(visit: Visit) -> None:
    others = _others(visit)
    for slot, other in enumerate([*others, {}][:_MOST_OTHERS]):
        shown = other.get("checkpoint") and _name(Reference(other["checkpoint"], other.get("revision")))
        st.session_state[f"compare-{slot}"] = shown
        st.session_state[f"compare-file-{slot}"] = bool(other.get("follow_file"))
        st.selectbox(
            f"Checkpoint {slot + 2}",
            list(dict.fromkeys([*visit.policy.offered, *filter(None, [visit.values["checkpoint"], shown])])),
            index=None,
            key=f"compare-{slot}",
            accept_new_options=True,
            filter_mode="contains",
            placeholder="Add one",
            help="Any Hub name, name@revision, Hub URL or folder.",
            on_change=_changed,
            args=(visit, slot),
        )
        if other:
            st.checkbox(
                "as its tokenizer.json says", key=f"compare-file-{slot}", on_change=_changed, args=(visit, slot)
            )


def _changed(visit: Visit, slot: int) -> None:
    others = _others(visit)
    name = (st.session_state[f"compare-{slot}"] or "").strip()
    entry = {"checkpoint": name, **({"follow_file": True} if st.session_state.get(f"compare-file-{slot}") else {})}
    others[slot : slot + 1] = [entry] if name else []
    visit.set({"compare": others})


def _results(visit: Visit) -> Results[CompareData]:
    texts = plain_texts(visit.case())
    entrants, failures = [], []
    for reference in (None, *map(_reference, _others(visit))):
        try:
            checkpoint = _load(visit, reference) if reference else visit.checkpoint()
            entrants.append((_name(reference or visit.reference()), checkpoint))
        except TokvizError as error:
            failures.append(str(error))
    return Results({"comparison": comparison_payload(entrants, texts) if entrants else None, "failures": failures})


def _pending(visit: Visit) -> list[str]:
    tried = visit.session.state(_Loads).tried
    return [reference.name for reference in map(_reference, _others(visit)) if reference not in tried]


def _load_others(visit: Visit) -> None:
    for reference in map(_reference, _others(visit)):
        with suppress(TokvizError):  # The results show it.
            _load(visit, reference)


class RetryAll(Retry):
    def perform(self, visit: Visit) -> None:
        visit.session.state(_Loads).tried.clear()
        super().perform(visit)


PAGE = Page(
    name="compare",
    title="Compare",
    results=_results,
    widgets=_widgets,
    actions=(RetryAll,),
    pending=_pending,
    load=_load_others,
)
