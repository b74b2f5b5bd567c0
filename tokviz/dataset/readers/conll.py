"""CoNLL: a word on each line with its tag last, and a blank line after each sentence."""

import re
from itertools import groupby

from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.objects import object_table
from tokviz.dataset.readers.table import Items, ReadOptions, Table
from tokviz.dataset.readers.text_files import as_text

# CoNLL-U and CoNLL-X give a word's place before it. "1-2" and "1.1" are the places of no word.
_PLACE = re.compile(r"\d+(?:[-.]\d+)?")
_MOST_UNNUMBERED = 4


def read_conll(file: DataFile, reading: ReadOptions) -> list[Table]:
    text = as_text(file, reading.encoding)

    def sentences(_: object) -> Items:
        lines = ((number, _cells(line)) for number, line in enumerate(text.lines(), 1) if not _is_comment(line))
        for has_words, group in groupby(lines, lambda line: bool(line[1]) and line[1][0] != "-DOCSTART-"):
            if has_words:
                numbers, cells = zip(*group, strict=True)
                if all(len(each) > _MOST_UNNUMBERED and _PLACE.fullmatch(each[0]) for each in cells):
                    cells = tuple(each[1:2] for each in cells if each[0].isdecimal())
                tags = [each[-1] for each in cells] if all(len(each) > 1 for each in cells) else None
                yield numbers[0], {"tokens": [each[0] for each in cells], "ner_tags": tags}

    return [object_table(file, sentences, "line", reading, text.encoding)]


def _cells(line: str) -> list[str]:
    """Between tabs, a word may hold a space."""
    return line.strip().split("\t") if "\t" in line.strip() else line.split()


def _is_comment(line: str) -> bool:
    """A lone # can be a word too."""
    return line.startswith("# ") and ("=" in line or line.split()[1:2] == ["id"])
