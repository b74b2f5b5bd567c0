"""What was left out of the files, and the guesses about them that their content does not settle."""

from collections.abc import Iterable

from tokviz.dataset.converters import from_prompt
from tokviz.dataset.readers.columns import folded
from tokviz.dataset.readers.data import Data
from tokviz.dataset.readers.files import LeftOut
from tokviz.findings import Fault, Finding
from tokviz.findings.registry import reports
from tokviz.wording import count, listing, quote

_ANSWER_COLUMNS = ("answer", "response", "output", "completion", "reply", "target", "summary")


def reading_doubts(data: Data) -> tuple[Finding, ...]:
    rules = (
        _data_left_out,
        _header_guessed,
        _answers_not_read,
        _columns_not_read,
        _rows_span_lines,
        _splits_merged,
        _encoding_guessed,
    )
    return tuple(filter(None, (pictures_not_read(data.unread_pictures), *(rule(data) for rule in rules))))


def left_out_line(left_out: Iterable[LeftOut]) -> str | None:
    by_reason: dict[str, list[str]] = {}
    for each in left_out:
        by_reason.setdefault(each.why, []).append(each.what)
    named = [f"{listing(whats, 9)} ({why})" for why, whats in by_reason.items()]
    return f"Left out: {'; '.join(named)}." if named else None


@reports("data-left-out", "warning", "data set")
def _data_left_out(data: Data) -> Fault | None:
    """A file or a sheet may hold rows, and is not measured.

    Fix: measure it by itself, or name only the files or the sheet that you mean.
    """
    if not (line := left_out_line(each for each in data.left_out if each.may_be_rows)):
        return None
    return Fault(line, "Measure that by itself, or name only the files or the sheet that you mean.")


@reports("header-guessed", "warning", "data set")
def _header_guessed(data: Data) -> Fault | None:
    """The first line could be a header or a row.

    Fix: `--header-line`.
    """
    if not (tables := [part.table for part in data.parts if part.table.is_header_doubtful]):
        return None
    where = f" of {listing(sorted(table.title for table in tables))}" if len(data.parts) > 1 else ""
    headline = f"Line {tables[0].header_line}{where} is taken for the header, though it looks like the rows under it."
    return Fault(headline, "Set the header line to it, or to 0 for none.")


def _unread_answers(data: Data) -> list[str]:
    is_one_text = data.columns.kind == "texts" or data.columns.convert is from_prompt
    if not is_one_text or data.reading.column:
        return []
    columns = data.census.columns
    return [
        name for name in data.unread if folded(name) in _ANSWER_COLUMNS and columns[name].words > columns[name].texts
    ]


@reports("answers-not-read", "warning", "data set")
def _answers_not_read(data: Data) -> Fault | None:
    """A column was guessed, and another that looks like its answers is left out.

    Fix: `--column` and `--completion`.
    """
    if not (answers := _unread_answers(data)):
        return None
    return Fault(
        f"Only {quote(data.columns.names[0])} is read, and not {quote(answers[0])}.",
        "If those are the answers, name both, as with --column and --completion. If not, name the first.",
    )


@reports("pictures-not-read", "warning", "data set")
def pictures_not_read(columns: list[str]) -> Fault | None:
    """The checkpoint takes pictures, and a column of them is not read.

    Fix: call it `image` or `images`, beside a chat; or `--column` for a text alone.
    """
    if not columns:
        return None
    return Fault(
        f"The pictures in {listing(map(quote, columns))} are not counted.",
        "If the model gets them, the rows may be hundreds of tokens longer. They are read from a column “image” or "
        "“images”, beside a chat or beside --column with --completion.",
    )


@reports("rows-span-lines", "note", "data set")
def _rows_span_lines(data: Data) -> Fault | None:
    """In CSV or TSV, quotation marks join several lines into one row.

    Fix: if they are rows of their own, double the stray mark and quote its field.
    """
    if not (spans := sorted((each.table.title, *each.table.spanning) for each in data.parts if each.table.spanning)):
        return None
    (title, _, line), total = spans[0], sum(rows for _, rows, _ in spans)
    place = f"line {line:,}{f' of {title}' if len(data.parts) > 1 else ''}"
    span = "spans several lines, from" if total == 1 else "span several lines, the first from"
    return Fault(
        f"{count(total, 'row')} {span} {place}.",
        "That is right for a text with line breaks, but a stray quotation mark also joins the rows up to the next one.",
    )


@reports("columns-not-read", "note", "data set")
def _columns_not_read(data: Data) -> Fault | None:
    """The columns were guessed, and another one holds sentences or chats.

    Fix: `--column` or `--shape`.
    """
    columns, said = data.census.columns, _unread_answers(data)
    names = [name for name in data.unread if columns[name].holds_sentences and name not in said]
    if data.reading.named or data.reading.shape or not names:
        return None
    return Fault(
        f"The text in {listing(map(quote, names), 9)} is not measured.",
        "If your trainer uses it, the rows are longer than they are here: name the columns or the shape.",
    )


@reports("splits-merged", "note", "data set")
def _splits_merged(data: Data) -> Fault | None:
    """Several splits or sheets are measured as one set.

    Fix: name the files or the sheet of one.
    """
    if len(splits := data.splits) < 2:
        return None
    named = listing((f"{quote(name)} ({count(rows, 'row')})" for name, rows in splits.items()), 9)
    return Fault(f"{named} are measured together.", "To measure one alone, name its files or its sheet.")


@reports("encoding-guessed", "note", "data set")
def _encoding_guessed(data: Data) -> Fault | None:
    """A file is not UTF-8, and you did not set its encoding.

    Fix: `--encoding`.
    """
    parts = [part for part in data.parts if not (part.table.encoding or "utf").startswith(("utf", "ascii"))]
    if data.reading.encoding or not (guessed := sorted((part.table for part in parts), key=lambda table: table.title)):
        return None
    words = (word for _, row in parts[0].head for cell in row for word in str(cell).split())
    odd = next((word for word in words if not word.isascii()), None)
    example = f" It gives words such as {quote(odd, 30)}." if odd else ""
    files = listing(table.title for table in guessed) if len(data.parts) > 1 else "The file"
    encodings = listing(str(table.encoding) for table in guessed)
    return Fault(
        f"{files} {'is' if len(guessed) == 1 else 'are'} not UTF-8, and {encodings} is a guess.{example}",
        "If that is wrong, set the encoding.",
    )
