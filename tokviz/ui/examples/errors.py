"""Examples of the libraries' error messages."""

from typing import cast

from tokviz.tracebacks.known import KNOWN_ERRORS
from tokviz.ui.case_keys import CaseKeys
from tokviz.ui.examples.example import Example

ERRORS = tuple(Example(each.title, each.note, cast(CaseKeys, each.case), each.shows, each) for each in KNOWN_ERRORS)
