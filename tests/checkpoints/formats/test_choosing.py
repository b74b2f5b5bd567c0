"""Which file or encoding a name stands for, and why the Hub refuses one."""

import json
import shutil

import pytest

from tests.support import formats
from tests.support.mock_hub import mock_hub
from tests.support.running import command, ids, run
from tokviz import TokvizError
from tokviz.checkpoints import Policy
from tokviz.checkpoints.formats.gguf import holds_a_model
from tokviz.checkpoints.formats.tiktoken import encoding_name
from tokviz.checkpoints.loading.hub_gguf import choose
from tokviz.checks.scan import find_checkpoints

FILES = ["m-BF16.gguf", "m-F16.gguf", "m-IQ4_XS.gguf", "m.Q6_K_L.gguf", "Q8_0/m-Q8_0-00001-of-00002.gguf"]
BESIDE = ["mmproj-F16.gguf", "mtp-m-F16.gguf", "imatrix_unsloth.gguf", "m.imatrix.gguf", "m-00002-of-00002.gguf"]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("ft:gpt-4.1-mini-2025-04-14:acme::AbC123", "o200k_base"),
        ("ft:gpt-4.1-2025-04-14:acme:v1.2:AbC123", "o200k_base"),
        ("ft:o4-mini-2025-04-16:acme::AbC123", "o200k_base"),
        ("ft:gpt-4-0613:acme::AbC123", "cl100k_base"),
        ("curie:ft-acme-2023-01-01", "r50k_base"),
        ("ft:gpt-4x:acme::AbC123", None),
    ],
)
def test_a_fine_tune_has_the_encoding_of_its_base_model(name, encoding):
    assert encoding_name(name) == encoding


@pytest.mark.parametrize(("tag", "place"), [("bf16", 0), ("F16", 1), ("Q6_K_L", 3), ("q8_0", 4)])
def test_a_tag_picks_its_file(tag, place):
    assert choose("org/name", None, FILES, tag) == FILES[place]


@pytest.mark.parametrize("tag", ["F16", "Q4_XS", "Q6_K", "Q8"])
def test_a_part_of_a_tag_picks_no_file(tag):
    with pytest.raises(TokvizError, match="no GGUF file for"):
        choose("org/name", None, [each for each in FILES if each != "m-F16.gguf"], tag)


def test_what_lies_beside_a_model_is_passed_over():
    assert list(filter(holds_a_model, [*FILES, *BESIDE, "imatrix/m.gguf"])) == [*FILES, "imatrix/m.gguf"]


def test_a_folder_of_split_parts_opens_and_is_scanned(cli, tmp_path):
    (folder := tmp_path / "served").mkdir()
    first = formats.bpe_gguf(folder / "m-00001-of-00002.gguf", "demo:bpe")
    for name in BESIDE:
        (folder / name).touch()
    assert ids(run(folder, ["the sky"])) == ids(run("demo:bpe", ["the sky"]))
    status, out, _ = cli("scan", tmp_path, "--json")
    assert (status, json.loads(out)["checkpoint"], json.loads(out)["class"]) == (0, str(first), "llama.cpp")


def test_a_scan_lists_each_gguf_beside_a_checkpoint_and_no_other_kind_of_model(copy_of, tmp_path):
    folder = copy_of("demo:bpe")
    (bare := tmp_path / "quantised").mkdir()
    shutil.copy(folder / "config.json", bare)
    files = [folder / "m.gguf", bare / "m-F16.gguf", bare / "m-Q8_0.gguf"]
    for file in (*files, tmp_path / "word2vec.model"):
        file.touch()
    assert find_checkpoints(str(tmp_path), Policy()) == [folder, *files]


@pytest.mark.parametrize(("is_mirror", "token"), [(False, ""), (False, "another"), (True, "")])
def test_a_gate_a_mistyped_repository_and_a_missing_revision_are_told_apart(is_mirror, token, tmp_path):
    expected = {
        "org/gated/m-F16.gguf": "org/gated is gated",
        "org/gated:F16": "org/gated is gated",
        "huggingface.co/org/gated/tree/v2": "org/gated is gated",
        "huggingface.co/org/missing/blob/main/m-F16.gguf": "check the spelling",
        "huggingface.co/org/missing/tree/main": "check the spelling",
        "org/missing@v2": "check the spelling",
        "huggingface.co/org/open/blob/nope/m-F16.gguf": "no revision “nope”",
        "org/open@nope": "no revision “nope”",
    }
    cases = "\n".join(json.dumps({"checkpoint": name, "texts": ["a"]}) for name in expected).encode()
    with mock_hub(tmp_path) as hub:
        hub.is_mirror, hub.files["m-F16.gguf"] = is_mirror, b""
        said = command("encode", "--case", "-", "--ids", stdin=cases, HF_TOKEN=token, **hub.environment)[2]
    lines = zip(expected.values(), said.splitlines(), strict=True)
    assert [line for words, line in lines if words not in line] == []
