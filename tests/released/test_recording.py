"""A recording of a released format opens in every later release."""

import json

from tests.released.recording_1 import recording
from tokviz.runs.saved import judge_saved
from tokviz.runs.tour import Tour


def test_a_version_1_recording_is_audited_and_stepped_through(cli, tmp_path):
    (file := tmp_path / "kept").write_text(json.dumps(recording()))
    status, out, _ = cli("audit", file, "--json")
    told = json.loads(out)
    errors = {each["code"]: each["where"] for each in told["findings"] if each["severity"] == "error"}
    assert (status, told["batches"], errors) == (1, 2, {"id-out-of-range": "train.py:13", "ragged-batch": "train.py:9"})
    last = Tour.of(judge_saved(file.read_bytes(), "kept")).steps[-1].report
    assert last.to_dict()["rows"][0]["tokens"] == ["the", "sky"]
