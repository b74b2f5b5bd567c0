"""A tab's direct line to its session: an outbox comes in, and an update goes out as a patch.

For each rerun Streamlit starts a thread and renders the whole page several times, which takes longer than tokviz's own
work on a keystroke. An empty answer tells the browser to ask through Streamlit after all (web/app/direct.js).
"""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from tokviz.ui.patches import Patcher
from tokviz.ui.session.connections import is_owner
from tokviz.ui.session.departure import living_session
from tokviz.ui.session.session import Session


async def _serve(socket: WebSocket) -> None:
    # Only its own tab knows a session's id. It comes as the subprotocol, since addresses end up in logs.
    name = "".join(socket.scope.get("subprotocols", ()))
    session = living_session(name)
    if session is None or not (session.policy.is_guest or is_owner(socket.scope)):
        await socket.close()
        return
    await socket.accept(name)
    patcher = Patcher()
    # A thread of its own, so that visitors with heavy cases cannot use up a common pool.
    with ThreadPoolExecutor(1) as thread, suppress(WebSocketDisconnect):
        async for outbox in socket.iter_text():
            if living_session(name) is None:
                break
            await socket.send_bytes(await asyncio.wrap_future(thread.submit(_answer, session, outbox, patcher)))


def _answer(session: Session, outbox: str, patcher: Patcher) -> bytes:
    from tokviz.ui.workbench import update_without_rerun  # Here, so that the server starts without the pages.

    update = update_without_rerun(session, json.loads(patcher.unabridged(outbox)))
    return patcher.patch(update) if update else b""


# Under whatever path the app is served.
DIRECT_LINE = WebSocketRoute("/{base:path}_tokviz/line", _serve)
