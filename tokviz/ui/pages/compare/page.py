"""What the Compare page shows for a visit, and what its buttons do."""

from contextlib import suppress
from dataclasses import dataclass, field

import streamlit as st
from typing_extensions import TypedDict

from tokviz.case.model import Compared
from tokviz.checkpoints import Checkpoint, Reference, load
from tokviz.checkpoints.formats.engine import Engine
from tokviz.compare.splits import plain_texts
from tokviz.errors import TokvizError
from tokviz.ui.actions import Retry
from tokviz.ui.page import Page, Results
from tokviz.ui.pages.compare.diff import ChooseDiff, DiffData, diff_data
from tokviz.ui.pages.compare.rates import ChooseColumns, CloseData, RatesData, RatesState, RefuseData, rates_data
from tokviz.ui.session.session import State
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar.controls import folded
from tokviz.ui.sidebar.data_source import most_upload_bytes, source_picker
from tokviz.ui.sidebar.picker import picker
from tokviz.views.payloads.compare import ComparisonPayload, comparison_payload

_USUAL = ("openai-community/gpt2", "FacebookAI/xlm-roberta-base", "google-bert/bert-base-uncased")
_MOST_OTHERS = 3


@dataclass
class _Loads(State):
    # None for one that loaded. A failure is kept until "Try again", or each keystroke would wait for the network.
    tried: dict[Reference, TokvizError | None] = field(default_factory=dict)
    uploads: tuple[str, ...] = ()


def _tried(visit: Visit) -> dict[Reference, TokvizError | None]:
    """A new upload may be the very one that was missing."""
    loads, uploads = visit.session.state(_Loads), tuple(visit.policy.uploads)
    if loads.uploads != uploads:
        loads.tried, loads.uploads = {each: None for each, failure in loads.tried.items() if not failure}, uploads
    return loads.tried


class CompareData(TypedDict):
    rates: RatesData | None
    diff: DiffData | None
    comparison: ComparisonPayload | None
    failures: list[tuple[str, bool]]
    """Each with whether a second try can go otherwise."""
    mostUploadBytes: int


def _others(visit: Visit) -> list[Compared]:
    if "compare" in visit.values:
        return list(map(Compared.model_validate, visit.settings.get("compare") or ()))
    first = visit.settings["checkpoint"]
    usual: tuple[str, ...] = ("demo:wordpiece", "demo:bpe") if first.startswith("demo:") else _USUAL
    usual = tuple(visit.policy.offered) if visit.policy.only_named else usual
    return [Compared(checkpoint=name) for name in usual if name != first][:2]


def _reference(other: Compared) -> Reference:
    follows = bool(other.follow_file)
    return Reference(other.checkpoint, other.revision, follow_file=follows, pattern=other.pattern, is_compared=True)


def _name(reference: Reference) -> str:
    revision = f"@{reference.revision}" if reference.revision else ""
    return reference.name + revision + (" (from the file)" if reference.follow_file else "")


def _load(visit: Visit, reference: Reference) -> Checkpoint:
    tried = _tried(visit)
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
        folded("Compare on a data file", lambda: source_picker(visit, visit.session.state(RatesState)))


def _other_pickers(visit: Visit) -> None:
    others = _others(visit)
    for slot, other in enumerate([*others, None][:_MOST_OTHERS]):
        shown = _name(Reference(other.checkpoint, other.revision)) if other else None
        st.session_state[f"compare-{slot}"] = shown
        st.session_state[f"compare-file-{slot}"] = bool(other and other.follow_file)
        st.selectbox(
            f"Checkpoint {slot + 2}",
            list(
                dict.fromkeys(
                    [*visit.policy.offered, *visit.policy.uploads, *filter(None, [visit.settings["checkpoint"], shown])]
                )
            ),
            index=None,
            key=f"compare-{slot}",
            accept_new_options=True,
            filter_mode="contains",
            placeholder="Add one",
            help="Any Hub name, name@revision, Hub URL, folder, tokenizer file or OpenAI model.",
            on_change=_changed,
            args=(visit, slot),
        )
        pattern = other.pattern if other else None
        st.session_state[f"compare-pattern-{slot}"] = pattern or ""
        engine = _engine(visit, other) if other else None
        if pattern or (engine and engine.pattern):
            st.text_input("`pattern`", key=f"compare-pattern-{slot}", on_change=_changed, args=(visit, slot))
        elif other and not engine:
            st.checkbox(
                "as its tokenizer.json says", key=f"compare-file-{slot}", on_change=_changed, args=(visit, slot)
            )


def _engine(visit: Visit, other: Compared) -> Engine | None:
    """That of a checkpoint which has loaded."""
    reference = _reference(other)
    with suppress(TokvizError):
        return _load(visit, reference).facts.engine if reference in _tried(visit) else None
    return None


def _changed(visit: Visit, slot: int) -> None:
    others = _others(visit)
    name = (st.session_state[f"compare-{slot}"] or "").strip()
    is_the_same = any(other.checkpoint == name for other in others[slot : slot + 1])
    pattern = st.session_state.get(f"compare-pattern-{slot}", "").strip() if is_the_same else None
    follows = st.session_state.get(f"compare-file-{slot}")
    entry = [Compared(checkpoint=name, follow_file=follows or None, pattern=pattern or None)] if name else []
    others[slot : slot + 1] = entry
    visit.set({"compare": [other.model_dump(exclude_none=True) for other in others]})


def _results(visit: Visit) -> Results[CompareData]:
    texts = plain_texts(visit.case())
    entrants, failures = [], []
    for reference in (None, *map(_reference, _others(visit))):
        try:
            checkpoint = _load(visit, reference) if reference else visit.checkpoint()
            entrants.append((_name(reference or visit.reference()), checkpoint))
        except TokvizError as error:
            failures.append((str(error), error.may_pass))
    comparison = comparison_payload(entrants, texts) if entrants else None
    data: CompareData = {
        "comparison": comparison,
        "failures": failures,
        "diff": diff_data(visit, entrants, texts),
        "rates": rates_data(visit, entrants),
        "mostUploadBytes": most_upload_bytes(),
    }
    return Results(data)


def _pending(visit: Visit) -> list[str]:
    tried = _tried(visit)
    return [reference.name for reference in map(_reference, _others(visit)) if reference not in tried]


def _load_others(visit: Visit) -> None:
    for reference in map(_reference, _others(visit)):
        with suppress(TokvizError):  # The results show it.
            _load(visit, reference)


class RetryAll(Retry):
    def perform(self, visit: Visit) -> None:
        _tried(visit).clear()
        super().perform(visit)


PAGE = Page(
    name="compare",
    title="Compare",
    about="See how several tokenizers split the same texts, and whether two of them are the same.",
    results=_results,
    widgets=_widgets,
    actions=(RetryAll, ChooseDiff, ChooseColumns, CloseData, RefuseData),
    pending=_pending,
    load=_load_others,
)
