"""A guest's heavy case is worked out in a second process, since Python runs only one thread at a time.

That process runs this file as its script, at a low priority. Heavy cases wait for each other, and nobody else waits.
"""

import atexit
import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from tokviz.case import Case
from tokviz.checkpoints import Policy
from tokviz.errors import TokvizError, as_sentence
from tokviz.own_process import take_over
from tokviz.report import load_and_report
from tokviz.views.payloads.explore import explored
from tokviz.views.payloads.report import Tab
from tokviz.views.payloads.why import Focus
from tokviz.workers import Worker

# In the app's own process, a case of this many characters or cells holds the others up for some tens of milliseconds.
_HEAVY = 50_000
_SECONDS = 180
_turn = threading.Lock()
_running: list[Worker] = []


def is_heavy(case: Case) -> bool:
    padding = (
        len(case.texts or case.chats or case.words or ()) * (case.max_length or 0) * (case.padding == "max_length")
    )
    return len(case.model_dump_json(exclude_none=True)) + padding > _HEAVY


def explored_apart(case: Case, policy: Policy, tab: Tab, focus: Focus) -> str:
    uploads = {name: str(folder) for name, folder in policy.uploads.items()}
    request = {"case": case.to_dict(), "policy": {**vars(policy), "uploads": uploads}, "tab": tab, "focus": focus}
    with _turn:
        if not (_running and _running[0].is_alive):
            _running[:] = [Worker(Path(__file__))]
        answer = _running[0].ask(json.dumps(request).encode() + b"\n", _SECONDS, _read)
    if answer is None:
        raise TokvizError("This case took the server too much time or memory: shorten it, or run tokviz yourself.")
    if isinstance(answer, list):
        raise TokvizError(answer[0], **answer[1])
    return str(answer)


def _read(line: bytes) -> object:
    """A payload stays as it was written, since to parse it would hold the others up. An error comes as a list."""
    return line[:-1].decode() if line.endswith(b"}\n") else json.loads(line)


@atexit.register
def _stop() -> None:
    for worker in _running:
        worker.stop()


def _serve() -> None:
    take_over()
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    channel = os.fdopen(os.dup(1), "w", newline="\n")  # `_read` goes by how a line ends, on Windows too.
    os.dup2(2, 1)  # Whatever a library prints must not pass for an answer.
    for request in map(json.loads, sys.stdin):
        given = request["policy"]
        uploads = {name: Path(folder) for name, folder in given["uploads"].items()}
        policy = Policy(given["is_guest"], tuple(given["named"]), given["only_named"], tuple(given["models"]), uploads)
        try:
            with as_sentence():
                report = load_and_report(Case.from_dict(request["case"]), policy)
                answer = explored(report, request["tab"], tuple(request["focus"]))
        except TokvizError as error:
            answer = json.dumps([str(error), error.remedy])
        print(answer, file=channel, flush=True)


if __name__ == "__main__":
    _serve()
