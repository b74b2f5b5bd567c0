"""The one error that users see."""


class TokvizError(ValueError):
    """Bad input. The message is a plain sentence that names the cause and the remedy."""

    def __init__(self, message: str, **remedy: str | None) -> None:
        """`remedy` holds keys of the case that may each mend it: a value to set, or None to unset the key."""
        super().__init__(message)
        self.remedy = remedy


def first_line(error: BaseException) -> str:
    """A library's error, cut down to what fits inside one of our sentences."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return lines[0][:240].rstrip(". ")
