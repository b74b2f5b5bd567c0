"""The guesses about a file that its content does not settle."""

from tokviz.dataset.readers.columns import folded
from tokviz.dataset.readers.shapes import Columns
from tokviz.dataset.readers.table import ReadOptions, Table
from tokviz.findings import Fault, Finding
from tokviz.findings.registry import reports
from tokviz.wording import quote

_ANSWER_COLUMNS = ("answer", "response", "output", "completion", "reply", "target", "summary")


def reading_doubts(table: Table, reading: ReadOptions, columns: Columns) -> tuple[Finding, ...]:
    doubts = _header_guessed(table), _answers_not_read(table, reading, columns), _encoding_guessed(table, reading)
    return tuple(filter(None, doubts))


@reports("header-guessed", "warning", "data set")
def _header_guessed(table: Table) -> Fault | None:
    """The first line could be a header or a row.

    Fix: `--header-line`.
    """
    if not table.is_header_doubtful:
        return None
    headline = f"Line {table.header_line} is taken for the header, though it looks like the rows under it."
    return Fault(headline, "Set the header line to it, or to 0 for none.")


@reports("answers-not-read", "warning", "data set")
def _answers_not_read(table: Table, reading: ReadOptions, columns: Columns) -> Fault | None:
    """A column was guessed, and another that looks like its answers is left out.

    Fix: `--column` and `--completion`.
    """
    unread = (name for name in table.columns if folded(name) in _ANSWER_COLUMNS and name not in columns.names)
    worded = (
        name for name in unread if any(isinstance(each, str) and " " in each for each in table.first_values[name])
    )
    if columns.kind != "texts" or reading.column or not (answers := next(worded, None)):
        return None
    return Fault(
        f"Only {quote(columns.names[0])} is read, and not {quote(answers)}.",
        "If those are the answers, name both, as with --column and --completion. If not, name the first.",
    )


@reports("encoding-guessed", "note", "data set")
def _encoding_guessed(table: Table, reading: ReadOptions) -> Fault | None:
    """The file is not UTF-8, and you did not set its encoding.

    Fix: `--encoding`.
    """
    if not table.encoding or reading.encoding or table.encoding.startswith(("utf", "ascii")):
        return None
    words = (word for _, values in table.head for value in values for word in str(value).split())
    odd = next((word for word in words if not word.isascii()), None)
    example = f" It gives words such as {quote(odd, 30)}." if odd else ""
    return Fault(
        f"The file is not UTF-8, and {table.encoding} is a guess.{example}", "If that is wrong, set the encoding."
    )
