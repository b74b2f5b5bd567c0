"""The one error that users see."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from tokviz.wording import harmless


class TokvizError(ValueError):
    """Bad input. The message is a plain sentence that names the cause and the remedy."""

    # Whether the same request can go otherwise a second time, as when the network or a file has changed.
    may_pass = False

    def __init__(self, message: str, **remedy: str | None) -> None:
        """`remedy` holds keys of the case that may each mend it: a value to set, or None to unset the key."""
        super().__init__(harmless(message))
        self.remedy = remedy


class PassingError(TokvizError):
    may_pass = True


def is_fault(error: BaseException) -> bool:
    """A panic in Rust is no `Exception`. Neither is an interruption, which must pass."""
    return isinstance(error, Exception) or type(error).__name__ == "PanicException"


def first_line(error: BaseException) -> str:
    """A library's error, cut down to what fits inside one of our sentences."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return lines[0][:240].rstrip(". ")


@contextmanager
def as_sentence() -> Iterator[None]:
    """Turn a fault of tokviz's own into a sentence, so that the page and what was typed in it stay."""
    try:
        yield
    except TokvizError:
        raise
    except BaseException as error:
        if not is_fault(error):
            raise
        # The error's message is left out of the log, since it may quote typed text.
        stack = "".join(traceback.format_tb(error.__traceback__))
        logging.getLogger("tokviz").error("Traceback of a %s:\n%s", type(error).__name__, stack)
        raise TokvizError(
            f"tokviz failed on this case ({first_line(error)}): change it, and report the fault with the case file."
        ) from error
