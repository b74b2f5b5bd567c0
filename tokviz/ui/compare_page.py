"""The Compare page: its sidebar, and what it shows for a visit."""

from contextlib import suppress
from typing import Any

import streamlit as st

from tokviz.checkpoints import Checkpoint, Reference, load
from tokviz.compare.splits import plain_texts
from tokviz.errors import TokvizError
from tokviz.ui.actions import Handler
from tokviz.ui.visit import Visit
from tokviz.ui.workbench import forget_link
from tokviz.views.compare_payload import comparison_payload

_USUAL = ("openai-community/gpt2", "FacebookAI/xlm-roberta-base", "google-bert/bert-base-uncased")
_MOST_OTHERS = 3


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


def _failures() -> dict[Reference, TokvizError]:
    """Kept until "Try again", or each keystroke would wait for the network."""
    failures: dict[Reference, TokvizError] = st.session_state.setdefault("compare_failures", {})
    return failures


def _load(visit: Visit, reference: Reference) -> Checkpoint:
    if reference in _failures():
        raise _failures()[reference].with_traceback(None)
    try:
        return load(reference, visit.policy)
    except TokvizError as error:
        _failures()[reference] = error
        raise


def sidebar(visit: Visit) -> None:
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
    forget_link(visit)


def results(visit: Visit) -> dict[str, Any]:
    texts = plain_texts(visit.case())
    entrants, failures = [], []
    for reference in (None, *map(_reference, _others(visit))):
        try:
            checkpoint = _load(visit, reference) if reference else visit.checkpoint()
            entrants.append((_name(reference or visit.reference()), checkpoint))
        except TokvizError as error:
            failures.append(str(error))
    return {"comparison": {"failures": failures, **(comparison_payload(entrants, texts) if entrants else {})}}


def pending(visit: Visit) -> list[str]:
    seen: set[Reference] = st.session_state.setdefault("compare_seen", set())
    return [reference.name for reference in map(_reference, _others(visit)) if reference not in seen]


def load_others(visit: Visit) -> None:
    for reference in map(_reference, _others(visit)):
        with suppress(TokvizError):  # The results show it.
            _load(visit, reference)
        st.session_state.setdefault("compare_seen", set()).add(reference)


def _retry(visit: Visit, action: dict[str, Any]) -> None:
    _failures().clear()
    st.session_state.pop("compare_seen", None)
    visit.retry()


ACTIONS: dict[str, Handler] = {"retry": _retry}
