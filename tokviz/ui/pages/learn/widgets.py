"""The list of lessons, and the lesson in the address bar."""

import re

import streamlit as st

from tokviz.lessons.catalog import catalog
from tokviz.ui.pages.learn.learner import Learner
from tokviz.ui.session.visit import Visit
from tokviz.ui.sidebar.picker import picker
from tokviz.wording import quote


def widgets(visit: Visit) -> None:
    lessons, learner = catalog().lessons, visit.session.state(Learner)
    learner.catch_up()
    _follow_address(learner)
    st.session_state["lesson"] = learner.lesson.name if learner.lesson.name in lessons else None
    titles = {name: f"{place}\\. {_unmarked(lesson.title)}" for place, (name, lesson) in enumerate(lessons.items(), 1)}
    with st.sidebar:
        st.radio(
            "Lessons",
            list(lessons),
            format_func=titles.__getitem__,
            key="lesson",
            on_change=lambda: learner.begin(lessons[st.session_state["lesson"]]),
        )
        picker(visit)


def _follow_address(learner: Learner) -> None:
    """Open the lesson that a new address names, and otherwise put the open one in the address."""
    lessons, address = catalog().lessons, st.query_params.to_dict()
    name, number = learner.lesson.name, learner.number
    # A bare address is the first question's, except on the way in from another page, when the lesson goes on.
    if address != learner.address and (address or learner.session.last_page == "learn"):
        name, typed = address.get("lesson", next(iter(lessons))), address.get("question", "")
        number = int(typed) - 1 if typed.isdecimal() and len(typed) < 5 else 0
    if name not in lessons:  # A link from version 1 has hyphens for the vowel signs of a name.
        name = next((each for each in lessons if re.sub(r"\W+", "-", each).strip("-") == name), name)
    if name not in lessons:
        if name != learner.lesson.name:  # Whoever is in a lesson goes on, even while its file is half written.
            learner.visit.complaint = f"There is no lesson {quote(name)} on this server: pick one from the list."
    elif (name, number) != (learner.lesson.name, learner.number):
        learner.begin(lessons[name], number)
    wanted = {"lesson": learner.lesson.name, **({"question": str(learner.number + 1)} if learner.number else {})}
    if not address and wanted == {"lesson": next(iter(lessons))}:
        wanted = {}  # A new address would be a new step in the browser's history, which Back could never pass.
    if address != wanted:
        st.query_params.from_dict(wanted)
    learner.address = wanted


def _unmarked(title: str) -> str:
    """Streamlit reads a label as Markdown."""
    return "".join(each if each.isalnum() or each == " " or not each.isascii() else f"\\{each}" for each in title)
