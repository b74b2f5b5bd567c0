import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import mock_hub
from tests.support.quick import skip_if_quick
from tests.support.running import BERT, ROBERTA, SMOL, T5, WAV2VEC, command, folder_of, library, since_v5
from tokviz.case import Case
from tokviz.checkpoints import Policy, Reference
from tokviz.checkpoints.loading.backend_alone import BackendAlone, is_plain_class
from tokviz.checkpoints.loading.snapshots import load_by_snapshot
from tokviz.report import load_and_report, report

TEXTS = st.lists(st.sampled_from(["a", " the", "\n\n", "1", "é", "深", "[SEP]", "</s>", "<mask>", " "])).map("".join)
KEYS = [{}, {"add_special_tokens": False}, {"split_special_tokens": True}, {"max_length": 4, "truncation_side": "left"}]


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HOME", str(tmp_path))
    return tmp_path / "tokviz-snapshots"


def from_snapshot(name):
    load_by_snapshot(Reference(str(name)))
    return load_by_snapshot(Reference(str(name)))


@since_v5
@pytest.mark.parametrize("name", ["demo:wordpiece", "demo:bpe", BERT, ROBERTA, T5, SMOL])
def test_a_report_from_a_snapshot_is_the_report_from_the_class(name, home):
    kept = from_snapshot(name)
    assert isinstance(kept._tokenizer, BackendAlone)

    @settings(max_examples=40)
    @given(st.lists(TEXTS, min_size=1, max_size=2), st.sampled_from(KEYS))
    def holds(texts, keys):
        case = Case.from_dict({"checkpoint": name, "texts": texts, **keys})
        assert report(case, kept).to_dict() == load_and_report(case, Policy()).to_dict()

    holds()


def test_a_changed_file_and_a_damaged_snapshot_are_not_trusted(home, copy_of):
    folder = copy_of("demo:wordpiece")
    assert from_snapshot(folder).facts.limit != 7
    config = json.loads((folder / "tokenizer_config.json").read_text())
    (folder / "tokenizer_config.json").write_text(json.dumps({**config, "model_max_length": 7}))
    assert load_by_snapshot(Reference(str(folder))).facts.limit == 7
    for file in home.iterdir():
        file.write_bytes(file.read_bytes()[:-100])
    assert load_by_snapshot(Reference(str(folder))).plain_ids(["the"]) == [[104]]


def test_a_class_that_does_more_than_its_backend_gets_none(home):
    from transformers import NllbTokenizerFast

    assert not is_plain_class(NllbTokenizerFast)
    assert not isinstance(from_snapshot(WAV2VEC)._tokenizer, BackendAlone)


def test_a_second_count_does_not_import_transformers(tmp_path, monkeypatch):
    skip_if_quick("a new process")
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    count = [sys.executable, "-X", "importtime", "-m", "tokviz.cli", "encode", "demo:wordpiece", "the sky", "--count"]
    runs = [subprocess.run(count, capture_output=True, text=True) for _ in range(2)]
    assert [(each.stdout, "| transformers\n" in each.stderr) for each in runs] == [("4\n", True), ("4\n", False)]


def test_a_count_follows_the_hub_to_a_new_revision(tmp_path):
    with mock_hub.mock_hub(tmp_path) as hub:
        ids = lambda: command("encode", "org/name", "the sky", "--ids", **hub.environment)[1].split()  # noqa: E731
        assert ids() == ids() == list(map(str, library("demo:bpe")("the sky")["input_ids"]))
        hub.files = {file.name: file.read_bytes() for file in folder_of("demo:wordpiece").iterdir()}
        hub.commit = "b" * 40
        assert ids() == ["2", "104", "368", "3"]
