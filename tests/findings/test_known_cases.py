import json
import re

import pytest

from tests.support.processors import SMOLVLM
from tests.support.running import V4, codes, execute, ids, known_cases, run_case, since_v5
from tokviz.case import Case
from tokviz.ui.examples import EXAMPLES

each_case = pytest.mark.parametrize(
    "known",
    [
        pytest.param(known, id=known["name"], marks=([since_v5] if "words-glued" in known.get("fires", ()) else []))
        for known in known_cases()
    ],
)


@each_case
def test_rows_and_findings_are_the_known_ones(known):
    report = run_case(Case.from_dict(known["case"]))
    if known.get("rows", ()) is None:
        assert report.batch.refusal
    elif "rows" in known:
        # DistilBERT's tokenizer gives no token_type_ids in transformers 4.
        absent = {"token_type_ids"} if V4 and "distilbert" in report.case.checkpoint else set()
        for row, expected in zip(report.to_dict()["rows"], known["rows"], strict=True):
            keys = expected.keys() - absent
            assert {key: row[key] for key in keys} == {key: expected[key] for key in keys}
    faults = [finding for finding in report.findings if finding.severity != "note"]
    flagged = {(row, at) for fault in faults for row, start, stop in fault.cells for at in range(start, stop)}
    words = json.dumps(report.to_dict()["findings"], ensure_ascii=False)
    assert set(known.get("fires", ())) <= set(codes(report))
    assert not set(known.get("silent", ())) & set(codes(report))
    assert set(map(tuple, known.get("flags", ()))) <= flagged
    assert re.search(known.get("says", ""), words)
    assert "never_says" not in known or not re.search(known["never_says"], words)
    assert not known.get("clean") or [fault.message for fault in faults] == []
    assert not known.get("warns") or faults


@each_case
def test_the_python_rebuilds_the_ids_or_raises_as_the_report_says(known):
    report = run_case(Case.from_dict(known["case"]))
    assert "tokviz" not in report.python
    if report.batch.refusal:
        with pytest.raises(BaseException, match=r"padding token|stride|multiple|Truncation"):
            execute(report.python)
        return
    batch = execute(report.python)["batch"]
    if report.case.batch:
        assert batch.items() >= report.case.batch.items()
        assert batch.get("input_ids", ids(report)) == ids(report)
        return
    assert batch["input_ids"] == ids(report)
    assert batch.get("labels") == (report.batch.rows[0].labels and [row.labels for row in report.batch.rows])


@each_case
def test_every_finding_points_inside_the_batch_and_its_first_fix_clears_it(known):
    report = run_case(Case.from_dict(known["case"]))
    for finding in report.findings:
        assert all(0 <= start < stop <= len(report.batch.rows[row]) for row, start, stop in finding.cells)
        after = [run_case(report.case.apply(fix.set, fix.unset)) for fix in finding.fixes if fix.set or fix.unset]
        assert not any("impossible-settings" in codes(each) for each in after)
        # Registering a marker makes it one token. Making it a stop is the model's side, and comes as advice.
        if after and finding.code != "turn-end-not-a-stop":
            assert finding.code not in codes(after[0])


@pytest.mark.parametrize(
    "example", [each for each in EXAMPLES if each.shows or not each.error], ids=lambda example: example.title
)
def test_an_example_shows_its_one_thing(example):
    if V4 and example.case["checkpoint"] == SMOLVLM:
        pytest.skip("Pictures are tested on transformers 5.")
    report = run_case(Case.from_dict(example.case))
    if example.shows and not (V4 and example.shows == "class-drift"):
        assert codes(report)[0] == example.shows
    else:
        assert [finding.code for finding in report.findings if finding.severity != "note"] == []
