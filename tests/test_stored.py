"""Files and links of a released format open, whole, in every later release."""

import json
from urllib.parse import parse_qs, urlsplit

from tests.driving import ROOT
from tests.running import run_case
from tokviz.case_files import read_cases
from tokviz.links import from_link

FILE = ROOT / "tests/stored/version-1.jsonl"


def test_version_1_files_and_links_open_whole_and_run():
    cases = read_cases(FILE.read_bytes(), FILE.name)
    assert [case.to_dict() for case in cases] == [json.loads(line) for line in FILE.read_bytes().splitlines()]
    links = FILE.with_suffix(".links").read_text().split()
    assert [from_link(parse_qs(urlsplit(link).query)["case"][0]) for link in links] == cases
    assert all(run_case(case).batch.rows for case in cases)
