"""Renders chat templates, in a worker. It lies outside `encoding/`, whose imports would slow that worker's start."""

import gc
import json
import sys
import traceback
from itertools import zip_longest
from typing import Any

from tokviz.internals.transformers import template_renderer
from tokviz.workers import cap_memory

_SPARE_BYTES = 2**30
_AT_ONCE = 16


def render(request: dict[str, Any], job: dict[str, Any], chats: list[Any]) -> list[dict[str, Any]]:
    """For each chat, its text and generation spans, or the template's error."""
    try:
        texts, spans = template_renderer()(
            conversations=chats,
            chat_template=request["template"],
            tools=request["tools"],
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


def answer(request_json: str) -> dict[str, Any]:
    """A list of results for each job. The texts of a job that `counts` must fit the limit together."""
    request = json.loads(request_json)
    results: list[list[dict[str, Any]]] = []
    for job in request["jobs"]:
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
