"""The one error that users see."""


class TokvizError(ValueError):
    """Bad input. The message is a plain sentence that names the cause and the remedy."""


def first_line(error: BaseException) -> str:
    """A library's error, cut down to what fits inside one of our sentences."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return lines[0][:240].rstrip(". ")
