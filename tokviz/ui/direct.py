"""A tab's direct line to its session: an outbox comes in, and an update goes out.

For each rerun Streamlit starts a thread and renders the whole page several times, which takes longer than tokviz's own
work on a keystroke. An empty answer tells the browser to ask through Streamlit after all (web/app/direct.js).
"""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from tokviz.ui.session.connections import is_owner
from tokviz.ui.session.departure import living_session
from tokviz.ui.session.session import Session


async def _serve(socket: WebSocket) -> None:
    # Only its own tab knows a session's id. It comes as the subprotocol, since addresses end up in logs.
    name = "".join(socket.scope.get("subprotocols", ()))
    session = living_session(name)
    if session is None or not (session.policy.is_guest or is_owner(socket.scope)):
        return await socket.close()
    await socket.accept(name)
    # A thread of its own, so that visitors with heavy cases cannot use up a common pool.
    with ThreadPoolExecutor(1) as thread, suppress(WebSocketDisconnect):
        async for outbox in socket.iter_text():
            if living_session(name) is None:
                return await socket.close()
            await socket.send_bytes(await asyncio.wrap_future(thread.submit(_answer, session, outbox)))


def _answer(session: Session, outbox: str) -> bytes:
    from tokviz.ui.workbench import update_without_rerun  # Here, so that the server starts without the pages.

    return update_without_rerun(session, json.loads(outbox)) or b""


# Under whatever path the app is served.
DIRECT_LINE = WebSocketRoute("/{base:path}_tokviz/line", _serve)
