"""Telling the owner's own browser from everyone else's, connection by connection."""

import os
import secrets
from ipaddress import ip_address
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from tokviz.checkpoints.policy import SHARED_VARIABLE, Policy, guest_policy

# A page sees only its connection's headers. Without this mark it serves a guest, so any other way in is safe too.
_MARK = "x-tokviz-owner"
_SECRET = secrets.token_hex(16)
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")


def mark_owner(app: ASGIApp) -> ASGIApp:
    """The middleware that marks the owner's connections."""

    async def marking(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket" and is_owner(scope):
            scope = {**scope, "headers": [*scope["headers"], (_MARK.encode(), _SECRET.encode())]}
        await app(scope, receive, send)

    return marking


def is_owner(scope: Scope) -> bool:
    """Whether a connection came straight from this machine, and from a page that was opened under its own name."""
    headers = Headers(scope=scope)
    if os.environ.get(SHARED_VARIABLE) or any(name.startswith(_PROXY_HEADERS) for name in headers):
        return False
    host = f"//{headers.get('host', '')}"
    try:
        names = [urlsplit(address).hostname for address in (host, headers.get("origin", host))]
    except ValueError:
        return False
    return all(map(is_loopback, [(scope.get("server") or [None])[0], *names]))


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(str(host).removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False


def connection_policy() -> Policy:
    if _SECRET in st.context.headers.get_all(_MARK):
        return Policy()
    # A heavy batch would take every thread of the library's one pool, and all other calls would wait for it.
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    return guest_policy()
