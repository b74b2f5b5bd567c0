"""Renders chat templates: a JSON request a line on stdin, an answer a line on stdout.

It is run as a script, in a process that can be killed, and imports nothing of tokviz.
"""

import faulthandler
import gc
import json
import sys
import traceback
from contextlib import suppress
from typing import Any

import psutil

_SPARE_BYTES = 2**30
_SECONDS_UNWATCHED = 30


def render(request: dict[str, Any], job: dict[str, Any]) -> dict[str, Any]:
    from transformers.utils.chat_template_utils import render_jinja_template

    if job["messages"] is None:
        return {}
    try:
        texts, spans = render_jinja_template(
            conversations=[job["messages"]],
            chat_template=request["template"],
            tools=request["tools"],
            add_generation_prompt=job["prompt"],
            return_assistant_tokens_mask=job["track"],
            **(request["variables"] | job.get("variables", {})),
        )
        texts[0].encode()
    except MemoryError:
        return {"error": "it ran out of memory", "line": None}
    except Exception as error:  # A template can raise anything.
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
        line = getattr(error, "lineno", None) or (frames[-1].lineno if frames else None)
        return {"error": str(getattr(error, "message", None) or error)[:300], "line": line}
    return {"text": texts[0], "spans": spans[0] if spans else []}


def asking(request: dict[str, Any], messages: list[Any]) -> dict[str, str]:
    """The text from which the model would be asked for the last message."""
    job = {"messages": messages[:-1], "prompt": True, "track": False, "variables": {"continue_final_message": False}}
    text = render(request, job).get("text")
    return {} if text is None or len(text) > 2 * request["limit"] else {"asking": text}


def answer(request: dict[str, Any]) -> dict[str, Any]:
    results, counted = [], 0
    for job in request["jobs"]:
        results.append(render(request, job))
        size = len(results[-1].get("text", ""))
        if job.get("counts"):
            counted += size
            if counted > request["limit"]:
                return {"characters": counted}
        elif size > 2 * request["limit"]:
            results[-1] = {"error": "too long", "line": None}
        if job.get("asks") and "text" in results[-1]:
            results[-1] |= asking(request, job["messages"])
    return {"results": results}


def main() -> None:
    sys.modules["torch"] = None  # type: ignore[assignment]  # Not needed here, and slow to import.
    gc.set_threshold(50_000)
    import transformers.utils.chat_template_utils  # noqa: F401

    with suppress(ImportError, ValueError, OSError):  # Only some systems can cap memory.
        import resource

        cap = psutil.Process().memory_info().vms + _SPARE_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    gc.freeze()  # Each collection would walk what the imports made.
    print("{}", flush=True)
    for line in sys.stdin:
        # Should tokviz itself be killed meanwhile, nobody else would stop an endless template.
        faulthandler.dump_traceback_later(_SECONDS_UNWATCHED, exit=True)
        print(json.dumps(answer(json.loads(line))), flush=True)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
