"""The token table as a data frame, and as a CSV file."""

import csv
from collections.abc import Iterator

import pandas as pd

from tokviz.encoding import Batch
from tokviz.views.exports.spreadsheets import as_text_cell

_COLUMNS = ["row", "sample", "position", "token", "id", "start", "end", "source", "mask", "special", "word"]


def token_table(batch: Batch) -> pd.DataFrame:
    """One line for each cell of the batch, and after them one for each cell of its targets."""
    records = list(_records(batch))
    if batch.target:
        parts = (("input", records), ("target", _records(batch.target)))
        records = [{**record, "part": part} for part, part_records in parts for record in part_records]
    table = pd.DataFrame(records) if records else pd.DataFrame(columns=_COLUMNS)
    numbers = table.columns.difference(["token", "source", "part", "row_label"])
    return table.astype({"token": "string", "source": "string", **dict.fromkeys(numbers, "Int64")})


def _records(batch: Batch) -> Iterator[dict[str, object]]:
    for number, row in enumerate(batch.rows):
        source_text = {
            run.at + step: batch.sources[run.source].excerpt(run.first + step, run.first + step + 1)
            for run in row.runs
            for step in range(run.length)
        }
        for position, token in enumerate(batch.checkpoint.tokens(row.input_ids)):
            start, end = row.offset_mapping[position] if row.offset_mapping else (None, None)
            record: dict[str, object] = {
                "row": number,
                "sample": row.sample,
                "position": position,
                "token": token,
                "id": row.input_ids[position],
                "start": start,
                "end": end,
                "source": source_text.get(position, ""),
                "mask": row.attention_mask[position],
                "special": row.special_tokens_mask[position],
                "word": row.word_ids[position] if row.word_ids else None,
            }
            if row.token_type_ids is not None:
                record["type"] = row.token_type_ids[position]
            if row.labels is not None:
                record["label"] = row.labels[position] if position < len(row.labels) else None
            if row.position_ids is not None:
                record["position_id"] = row.position_ids[position]
            if batch.is_target and row.decoder_input_ids is not None:
                record["decoder_input_id"] = row.decoder_input_ids[position]
            if row.answer is not None:
                record["start_position"], record["end_position"] = row.answer_positions
            if row.target is not None and batch.target is None:
                record["row_label"] = (
                    row.target if isinstance(row.target, int | float) else as_text_cell(str(row.target))
                )
            yield record


def token_csv(batch: Batch) -> bytes:
    """The table for a spreadsheet: an apostrophe keeps a cell from being a formula, and a BOM marks it as UTF-8."""
    table = token_table(batch)
    for column in ("token", "source"):
        table[column] = table[column].astype(object).map(as_text_cell)
    return table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode("utf-8-sig")
