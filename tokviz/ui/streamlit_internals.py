"""All that the app's Python uses of Streamlit's private parts. frame.css also styles its elements by their test ids.

Without these parts no session has an id. Keystrokes then go through Streamlit, which also keeps what a closed tab held.
"""

from collections.abc import Iterable
from contextlib import suppress

from starlette.types import Scope


def session_id() -> str | None:
    """Streamlit's id for the session whose script is running."""
    with suppress(ImportError, AttributeError):
        from streamlit.runtime import get_instance
        from streamlit.runtime.scriptrunner import get_script_run_ctx

        context = get_script_run_ctx()
        if context and all(hasattr(get_instance(), name) for name in ("is_active_session", "close_session")):
            return context.session_id
    return None


def is_connected(session: str) -> bool:
    from streamlit.runtime import get_instance

    return get_instance().is_active_session(session)


def close_session(session: str) -> None:
    from streamlit.runtime import get_instance

    get_instance().close_session(session)


def resumed_sessions(connection: Scope) -> Iterable[str]:
    """Names among which a tab that comes back gives the id of its session."""
    return tuple(connection.get("subprotocols", ()))


def forget_upload(file_id: str) -> None:
    """Streamlit would keep an uploaded file in memory until the session ends."""
    with suppress(ImportError, AttributeError, TypeError):
        from streamlit.runtime.scriptrunner import get_script_run_ctx

        if context := get_script_run_ctx():
            context.uploaded_file_mgr.remove_file(context.session_id, file_id)  # type: ignore[attr-defined]
