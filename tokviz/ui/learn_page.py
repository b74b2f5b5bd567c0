"""What the Learn page shows for a visit, and what its buttons do."""

from dataclasses import replace
from typing import Any

import streamlit as st

from tokviz.checkpoints.uploads import store_upload
from tokviz.errors import TokvizError
from tokviz.lessons.catalog import catalog
from tokviz.lessons.lesson import Lesson
from tokviz.lessons.quiz import Quiz, quiz
from tokviz.ui.actions import Action, Handler
from tokviz.ui.frame import current_visit
from tokviz.ui.learner import Learner
from tokviz.ui.picker import picker
from tokviz.ui.visit import Visit
from tokviz.views.lesson_payload import controls_payload, views_payload
from tokviz.wording import quote


def _learner() -> Learner:
    learner: Learner = st.session_state["learner"]
    return learner


def begin_lesson() -> Visit:
    """Open the lesson that the address names, draw the sidebar, and return the lesson's own visit."""
    lessons, own = catalog().lessons, current_visit()
    if "learner" not in st.session_state:
        apart = Visit(replace(own.policy, uploads={}), own.id)
        own.at_end.callback(apart.end)
        st.session_state["learner"] = Learner(apart, next(iter(lessons.values())))
        _learner().begin(_learner().lesson)
    learner = _learner()
    name = st.session_state.pop("wanted_lesson", None) or st.query_params.get("lesson", learner.lesson.name)
    typed = st.query_params.get("question", "")
    same = learner.number if name == learner.lesson.name else 0
    number = int(typed) - 1 if typed.isdecimal() and len(typed) < 5 else same
    if name not in lessons:
        learner.visit.complaint = f"There is no lesson {quote(name)} on this server: pick one from the list."
    elif (lessons[name], number) != (learner.lesson, learner.number):
        learner.begin(lessons[name], number)
    _write_address(learner)
    st.session_state.pop("sidebar_is_stale", None)
    st.session_state["lesson"] = learner.lesson.name if learner.lesson.name in lessons else None
    titles = {name: f"{place}\\. {_unmarked(lesson.title)}" for place, (name, lesson) in enumerate(lessons.items(), 1)}
    with st.sidebar:
        st.radio(
            "Lessons",
            list(lessons),
            format_func=titles.__getitem__,
            key="lesson",
            on_change=lambda: _go(lessons[st.session_state["lesson"]]),
        )
        picker(learner.visit)
    return learner.visit


def _unmarked(title: str) -> str:
    """Streamlit reads a label as Markdown."""
    return "".join(each if each.isalnum() or each == " " or not each.isascii() else f"\\{each}" for each in title)


def _write_address(learner: Learner) -> None:
    wanted = {"lesson": learner.lesson.name, **({"question": str(learner.number + 1)} if learner.number else {})}
    if st.query_params.to_dict() != wanted:
        st.query_params.from_dict(wanted)


def _go(lesson: Lesson, number: int = 0) -> None:
    _learner().begin(lesson, number)
    _write_address(_learner())
    st.session_state["sidebar_is_stale"] = True


def _quiz(visit: Visit) -> Quiz:
    return quiz(_learner().lesson, _learner().question, visit.report())


def _following(learner: Learner) -> Lesson | None:
    lessons = catalog().lessons
    names = list(lessons)
    later = names[names.index(learner.lesson.name) + 1 :] if learner.lesson.name in lessons else []
    return lessons[later[0]] if later else None


def results(visit: Visit) -> dict[str, Any]:
    learner = _learner()
    question, following = learner.question, _following(learner)
    missing = [name for name in question.checkpoints if name in learner.unreachable]
    stands_in = missing and visit.values["checkpoint"] == question.demo
    lead = {
        "title": learner.lesson.title,
        "number": learner.number,
        "questions": len(learner.lesson.questions),
        "faults": catalog().faults,
        "note": f"{missing[0]} did not load, so this runs on the small {question.demo}." if stands_in else None,
    }
    shown: dict[str, Any] = {"controls": controls_payload(question, visit.values)}
    try:
        asked = _quiz(visit)
    except TokvizError as error:  # The controls and Start over stay, since they can mend it.
        return {"lead": lead, "lesson": shown, "failure": error}
    report, prediction = visit.report(), learner.prediction
    shown |= {"asks": asked.asks, "choices": list(asked.choices.items())}
    shown["views"] = views_payload(question, report, prediction is not None)
    if prediction:
        is_last = learner.number + 1 == len(learner.lesson.questions)
        shown["outcome"] = {
            "predicted": prediction[0],
            "right": prediction[1],
            "now": asked.label(asked.answer),
            "tells": asked.tells,
            "next": (following and f"Next lesson: {following.title}") if is_last else "Next question",
        }
    proves = prediction and report.batch and "proof" in question.after
    proof = visit.proof.payload(report.batch, visit.policy) if proves and report.batch else None
    return {"lead": {**lead, "intro": asked.intro}, "lesson": shown, "proof": proof}


def _predict(visit: Visit, action: Action) -> None:
    asked, typed = _quiz(visit), action["value"].strip()
    if typed.isdecimal() and asked.answer.isdecimal():
        typed = typed.lstrip("0") or "0"
    _learner().prediction = asked.label(typed), asked.label(asked.answer)


def _next(visit: Visit, action: Action) -> None:
    learner = _learner()
    if learner.number + 1 < len(learner.lesson.questions):
        _go(learner.lesson, learner.number + 1)
    elif following := _following(learner):
        _go(following)


def _control(visit: Visit, action: Action) -> None:
    # A click can arrive after its question was left.
    for value in _learner().question.controls.get(action["key"], [])[action["index"] :][:1]:
        visit.set({action["key"]: value})


def _explore(visit: Visit, action: Action) -> None:
    """Also leads to another page, as a finding's button may."""
    own = current_visit()
    if folder := visit.policy.uploads.get(visit.values["checkpoint"]):
        own.take_upload(store_upload((file.name, file.read_bytes()) for file in folder.iterdir()))
    own.open(f"Lesson: {_learner().lesson.title}", visit.case())
    st.session_state["next_page"] = action.get("page", "explore")


def _prove(visit: Visit, action: Action) -> None:
    if batch := visit.report().batch:
        visit.proof.start(batch, visit.policy)


def after_loading(visit: Visit) -> None:
    _learner().after_loading()


ACTIONS: dict[str, Handler] = {
    "predict": _predict,
    "hide": lambda visit, _: setattr(_learner(), "prediction", None),
    "next": _next,
    "question": lambda visit, action: _go(_learner().lesson, action["number"]),
    "control": _control,
    "go": _explore,
    "restore": lambda visit, action: current_visit().restore(action["values"]),
    "prove": _prove,
    "cancel": lambda visit, _: visit.proof.cancel(),
}
