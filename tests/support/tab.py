"""A browser tab without a browser or a server: it sends actions to a session, and reads what a page would draw."""

import json

from tokviz.case import Case
from tokviz.checkpoints import Policy
from tokviz.ui.inbox import receive
from tokviz.ui.pages import PAGES
from tokviz.ui.session.session import Session
from tokviz.ui.session.visit import Visit
from tokviz.ui.workbench import load_pending, update


def drawn(sent):
    screen, results, _ = map(json.loads, sent.split(b"\n"))
    return screen | (results or {})


class Tab:
    def __init__(self, page="explore", **case):
        self.session, self.page = Session(Policy()), page
        self.visit = self.session.state(Visit)
        self.visit.start(Case.from_dict({"checkpoint": "demo:wordpiece", **(case or {"texts": ["sky"]})}))

    def act(self, type, **fields):
        done = self.session.done
        message = {"number": done + 1, "page": self.page, "action": {"type": type, **fields}}
        receive(self.session, {"session": self.session.id, "seen": done, "messages": [message]})
        if self.session.destination:
            (self.page, _), self.session.destination = self.session.destination, None
        return self

    def type(self, step=None, **inputs):
        return self.act("edit", revision=self.data["editor"]["revision"], inputs=inputs, step=step)

    @property
    def data(self):
        page = PAGES[self.page]
        visit = page.visit(self.session)
        for _ in range(3):
            load_pending(visit, page)
        return drawn(update(visit, page, []))

    @property
    def problem(self):
        return " ".join(notice["message"] for notice in self.data["notices"])

    @property
    def reply(self):
        return self.data["replies"][-1][1]
