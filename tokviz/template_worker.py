"""Renders chat templates, in a worker. It lies outside `encoding/`, whose imports would slow that worker's start."""

import gc
import json
import re
import sys
import traceback
from collections.abc import Callable
from itertools import zip_longest
from os.path import commonprefix
from typing import Any

from tokviz.internals.transformers import as_passed_on, template_renderer
from tokviz.workers import cap_memory

_SPARE_BYTES = 2**30
_AT_ONCE = 16


def render(request: dict[str, Any], job: dict[str, Any], chats: list[Any]) -> list[dict[str, Any]]:
    """For each chat, its text and generation spans, or the template's error."""
    try:
        texts, spans = template_renderer()(
            conversations=list(map(as_passed_on, chats)),
            chat_template=request["template"],
            tools=job.get("tools", request["tools"]),
            add_generation_prompt=job["prompt"],
            return_assistant_tokens_mask=job.get("track", False),
            **(request["variables"] | job.get("variables", {})),
        )
        "".join(texts).encode()
    except Exception as error:  # A template can raise anything.
        return [_failure(error)] if len(chats) == 1 else [render(request, job, [chat])[0] for chat in chats]
    return [{"text": text, "spans": found or []} for text, found in zip_longest(texts, spans)]


def _failure(error: Exception) -> dict[str, Any]:
    if isinstance(error, MemoryError):
        return {"error": "it ran out of memory", "line": None}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
    line = getattr(error, "lineno", None) or (frames[-1].lineno if frames else None)
    return {"error": str(getattr(error, "message", None) or error)[:300], "line": line}


def add_asking(request: dict[str, Any], chats: list[Any], results: list[dict[str, Any]]) -> None:
    """The text from which the model would be asked for the last answer, where a chat does not start with it."""
    answered = [
        (chat[:-1], result)
        for chat, result in zip(chats, results, strict=True)
        if "text" in result and len(chat) > 1 and chat[-1]["role"] == "assistant"
    ]
    job = {"prompt": True, "variables": {"continue_final_message": False}}
    for (_, result), asked in zip(answered, render(request, job, [chat for chat, _ in answered]), strict=True):
        text = asked.get("text", "")
        if len(text) <= 2 * request["limit"] and not result["text"].startswith(text):
            result["asking"] = text


# The exported script has this function's very source.
def answer_spans(render: Callable[..., str], chat: list[Any], text: str, end: str) -> list[tuple[int, int]]:
    """What each answer adds to the prompt that asks for it, through the marker `end`."""

    def shared(other: str) -> int:
        """How far a render agrees with the text. Two markers may begin alike."""
        same = commonprefix([text, other])  # noqa: RUF071
        return len(same if same in (text, other) else re.sub(r"[<\[][^<>\[\]\s]*\Z", "", same))

    spans = []
    for number in (number for number, message in enumerate(chat) if message["role"] == "assistant"):
        asked, answered = render(chat[:number], True), render(chat[: number + 1], False)
        start = shared(asked)
        if start < len(asked) and asked.startswith(before := render(chat[:number], False)):
            # A template may write an instruction after whichever message is the last.
            prompt = asked[len(before) :]
            if prompt and (at := text.find(prompt, max(start - len(prompt), 0), start + len(prompt))) >= 0:
                start, answered = at + len(prompt), answered.removesuffix(before[at:])
        stop = max(shared(answered), start)
        # A template may write or close an answer otherwise once a turn follows it.
        differs = stop < min(len(answered), len(text))
        if end and end in text[start:stop]:
            tail = text[start:stop].rpartition(end)[2]
            stop -= len(tail) if differs or tail.isspace() or asked.endswith(tail) else 0
        elif end and (at := text.find(end, stop)) >= 0 and (differs or not text[stop:at].strip()):
            stop = at + len(end)
        elif differs:
            raise ValueError(f"Nothing shows where message {number + 1} ends.")
        spans.append((start, stop))
    return spans


def _answers(request: dict[str, Any], job: dict[str, Any], chat: list[Any]) -> dict[str, Any]:
    def text_of(messages: list[Any], prompt: bool) -> str:
        settings = {"prompt": prompt, "variables": {"continue_final_message": False}}
        # apply_chat_template refuses a chat with no message.
        return str((render(request, settings, [messages])[0] if messages else {})["text"])

    try:
        return {"spans": answer_spans(text_of, chat, render(request, job, [chat])[0]["text"], job["end"])}
    except (KeyError, ValueError):
        return {}


def answer(request_json: str) -> dict[str, Any]:
    """A list of results for each job. The texts of a job that `counts` must fit the limit together.

    A job that names an `end` gets the spans of each chat's answers, and no text.
    """
    request = json.loads(request_json)
    results: list[list[dict[str, Any]]] = []
    for job in request["jobs"]:
        if "end" in job:
            results.append([_answers(request, job, chat) for chat in job["chats"]])
            continue
        results.append([])
        counted = 0
        for start in range(0, len(job["chats"]), _AT_ONCE):
            rendered = render(request, job, chats := job["chats"][start : start + _AT_ONCE])
            for result in rendered:
                counted += (size := len(result.get("text", "")))
                if job.get("counts") and counted > request["limit"]:
                    return {"characters": counted}
                results[-1].append(result if size <= 2 * request["limit"] else {"error": "too long", "line": None})
            if job.get("asks"):
                add_asking(request, chats, rendered)
    return {"results": results}


def initialize() -> None:
    gc.set_threshold(50_000)
    sys.modules["torch"] = None  # type: ignore[assignment]
    template_renderer()
    cap_memory(_SPARE_BYTES)
    gc.freeze()  # Each collection would walk what the imports made.
