"""Loading the pages and the opening checkpoint while the browser is still opening."""

import os
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from tokviz.case import settings_only
from tokviz.checkpoints import Policy, Reference, load
from tokviz.checkpoints.policy import SHARED_VARIABLE, guest_policy
from tokviz.errors import TokvizError


@asynccontextmanager
async def load_ahead(app: object) -> AsyncIterator[None]:
    threading.Thread(target=_load, daemon=True).start()
    yield


def _load() -> None:
    # A first visitor enters by the same module, and so waits for these imports and never crosses them.
    import tokviz.ui.frame  # noqa: F401
    from tokviz.ui.examples import opening_case
    from tokviz.ui.session.runs import opening_tour

    with suppress(TokvizError):  # The page says it.
        policy = guest_policy() if os.environ.get(SHARED_VARIABLE) else Policy()
        if not opening_tour():
            load(Reference.of(settings_only(opening_case())), policy)
