"""The Dataset page's data, for web/dataset-view.js."""

from collections.abc import Sequence
from typing import Any

from tokviz.corpus.columns import Columns
from tokviz.corpus.costs import Costs
from tokviz.corpus.files import ENCODINGS, DataFile
from tokviz.corpus.survey import Survey
from tokviz.corpus.table import Table
from tokviz.views.survey import excerpt, histogram, survey_lines
from tokviz.wording import count, visible

_FIRST_ROWS = 4
_MOST_COLUMNS = 12
_MOST_SKIPPED = 50


def source_payload(files: Sequence[DataFile], table: Table, columns: Columns | None) -> dict[str, Any]:
    used = list(columns.names) if columns else []
    shown = [at for at, name in enumerate(table.columns) if at < _MOST_COLUMNS or name in used]
    return {
        "about": table.file.format + (f", {count(len(files), 'file')}" if len(files) > 1 else ""),
        "columns": table.columns,
        "used": used,
        "kind": columns and columns.kind,
        "encoding": table.encoding,
        "encodings": list(
            dict.fromkeys(filter(None, (*ENCODINGS, "cp1251", "cp932", "big5", "euc_kr", table.encoding)))
        ),
        "separator": table.separator,
        "isDelimited": table.file.format in ("CSV", "TSV", "text"),
        "header_line": table.header_line,
        "sheet": table.sheet,
        "sheets": table.sheets,
        "head": [table.unit, *(table.columns[at] for at in shown)],
        "rows": [
            [f"{line:,}", *(visible(excerpt(values[at])) for at in shown)] for line, values in table.head[:_FIRST_ROWS]
        ],
    }


def survey_payload(survey: Survey, costs: Costs) -> dict[str, Any]:
    lines, limit = survey_lines(survey, costs), survey.tally.checkpoint.limit
    recommended = survey.recommended(costs.multiple)
    # A limit far beyond the data would squeeze every bar into the left edge.
    reach = max(recommended, limit if limit and limit <= 2 * survey.lengths.longest else 0)
    return {
        **lines,
        "skipped": lines["skipped"][:_MOST_SKIPPED],
        "speed": f"{survey.lengths.rows / survey.seconds:,.0f} rows a second",
        "histogram": histogram(survey, 96, reach),
        "limit": limit,
        "least": survey.tally.specials + 1,
        "recommended": recommended,
        "maxLength": costs.max_length,
        "batchSize": costs.batch_size,
        "counts": {
            "unknown": survey.tally.unknown.rows,
            "special": survey.tally.special.rows,
            "empty": survey.tally.empty.rows,
            "skipped": survey.tally.skipped.total,
        },
    }
