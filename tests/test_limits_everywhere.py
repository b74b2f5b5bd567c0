"""Each limit, just below and just above, through the API, the command and the app, under caps on memory and time."""

import base64
import json
import subprocess
import sys

import pytest

from tests.support.driving import serve_command, serving
from tests.support.quick import skip_if_quick
from tests.support.visitor import Visitor

pytest.importorskip("resource")

CAPPED = [
    sys.executable,
    "-c",
    "import os, resource, sys; resource.setrlimit(resource.RLIMIT_DATA, (4 * 2**30,) * 2); "
    "os.execv(sys.argv[1], sys.argv[1:])",
]
SECONDS = 300
API = """
import json, sys, tokviz
for line in sys.stdin:
    try:
        print(json.dumps({"rows": len(tokviz.encode(**json.loads(line)).to_dict()["rows"])}))
    except tokviz.TokvizError as error:
        print(json.dumps({"error": str(error)}))
"""
CHAT = [[{"role": "user", "content": "the sky " * 25}]]


def windows(over):
    return {
        "texts": ["a " * (16498 + over)],
        "truncation": True,
        "max_length": 500,
        "stride": 498,
        "add_special_tokens": False,
    }


def looping(times):
    loop = f"{{% for a in range({times}) %}}{{% for b in range(100000) %}}{{% endfor %}}{{% endfor %}}"
    return {"chats": CHAT, "chat_template": loop + "a"}


# For each limit: a case that is over it by 0 or 1, the rows that it has at 0, and the words of the refusal at 1.
LIMITS = {
    "inputs": (lambda over: {"texts": ["a"] * (1024 + over)}, 1024, "limit of 1,024"),
    "characters": (lambda over: {"texts": ["the sky " * 125_000 + "a" * over]}, 1, "1,000,001 characters"),
    "rendered characters": (
        lambda over: {"chats": CHAT, "chat_template": "{{ messages[0].content * 5000 }}" + "a" * over},
        1,
        "1,000,001 characters",
    ),
    "cells": (
        lambda over: {"texts": ["a"], "padding": "max_length", "max_length": 4 * 10**6 + over},
        1,
        "4,000,001 cells",
    ),
    "windows": (windows, 1, "windows of 4,000,500 cells"),
    "template time": (lambda over: looping(100_000 if over else 5), 1, "limit of 5 seconds"),
}
CASES = [{"checkpoint": "demo:wordpiece", **make(over)} for make, *_ in LIMITS.values() for over in (0, 1)]


def piped(*command):
    skip_if_quick("a new process")
    lines = "\n".join(map(json.dumps, CASES)).encode()
    done = subprocess.run([*CAPPED, sys.executable, *command], input=lines, capture_output=True, timeout=SECONDS)
    assert b"Traceback" not in done.stderr
    return map(json.loads, done.stdout.splitlines())


def through_the_api():
    return [each.get("error") or each["rows"] for each in piped("-c", API)]


def through_the_command():
    answers = piped("-m", "tokviz.cli", "encode", "--case", "-", "--json")
    return [each.get("error") or len(each["rows"]) for each in answers]


def through_the_app():
    command = [*CAPPED, *serve_command("--shared", "--checkpoint", "demo:wordpiece")]
    with serving(command) as server, Visitor(server.address) as visitor:
        contents = (base64.b64encode(json.dumps(case).encode()).decode() for case in CASES)
        return [visitor.act("open", name="case.json", content=each).problem or len(visitor.ids) for each in contents]


@pytest.mark.parametrize("way", [through_the_api, through_the_command, through_the_app])
def test_a_case_at_each_limit_runs_and_one_past_it_is_refused_by_name(way):
    answers = way()
    for (name, (_, rows, words)), below, above in zip(LIMITS.items(), answers[::2], answers[1::2], strict=True):
        assert below == rows, name
        assert words in above, name
