"""A visitor without a browser: it speaks Streamlit's protocol and tokviz's to a server on this machine."""

import io
import json
import time
from contextlib import ExitStack
from urllib.parse import urlsplit

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from tests.support.tab import drawn
from tokviz.case import Case
from tokviz.case.links import to_link


def websocket(address, subprotocol, headers=None):
    options = {"max_size": None, "proxy": None, "ping_interval": None, "compression": None}
    return connect(address.replace("http", "ws", 1), subprotocols=[subprotocol], additional_headers=headers, **options)


def patched(patch, last):
    rest = io.BytesIO(patch)
    steps = json.loads(rest.readline())
    return b"".join(rest.read(size) + last[start:stop] for size, start, stop in steps) + rest.read()


class Visitor:
    """`data` is what the page's component was last given to draw."""

    def __init__(self, address, page="", headers=None, query="", **case):
        self._open, self._last = ExitStack(), b""
        self._socket = self._open.enter_context(websocket(address + "_stcore/stream", "streamlit", headers))
        message = BackMsg()
        message.rerun_script.page_name = page
        message.rerun_script.query_string = urlsplit(to_link(Case.from_dict(case), address)).query if case else query
        self._run(message)
        self._line = self._open.enter_context(websocket(address + "_tokviz/line", self.data["session"], headers))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._open.close()

    def type(self, **inputs):
        return self.act("edit", revision=self.data["editor"]["revision"], inputs=inputs)

    def act(self, type, **fields):
        return self.send({"type": type, **fields})

    def send(self, *actions):
        done = self.data["done"]
        messages = [
            {"number": number, "page": self.data["page"], "action": action}
            for number, action in enumerate(actions, done + 1)
        ]
        outbox = {"session": self.data["session"], "seen": done, "messages": messages}
        self._line.send(json.dumps(outbox))
        if patch := self._line.recv(timeout=180):
            self._last = patched(patch, self._last)
            self.data = drawn(self._last)
            return self
        message = BackMsg()
        message.rerun_script.page_script_hash, message.rerun_script.fragment_id = self._page, self._fragment
        message.rerun_script.widget_states.widgets.add(id=self._id, json_value=json.dumps({"outbox": outbox}))
        return self._run(message)

    def wait_for(self, part):
        """Poll, as the page does, until that part's work is done."""
        deadline = time.monotonic() + 120
        while self.data[part].get("busy") and time.monotonic() < deadline:
            time.sleep(0.1)
            self.act("poll")
        return self.data[part]

    @property
    def ids(self):
        return [row["ids"] for row in self.data["report"]["batch"]["rows"]]

    @property
    def problem(self):
        return " ".join(notice["message"] for notice in self.data["notices"])

    def _run(self, message):
        self._socket.send(message.SerializeToString())
        while True:
            reply = ForwardMsg.FromString(self._socket.recv(timeout=180))
            element = reply.delta.new_element
            assert not element.HasField("exception"), element.exception.message
            if element.bidi_component.component_name == "tokviz":
                self._id, self._fragment = element.bidi_component.id, reply.delta.fragment_id
                self._page = reply.metadata.active_script_hash
                self.data = drawn(element.bidi_component.bytes)
            if reply.HasField("script_finished") and reply.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                return self
