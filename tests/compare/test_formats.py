"""Differences between two files of one format, and across formats."""

import json

import pytest

import tokviz
from tests.support import formats
from tests.support.running import T5, folder_of

PLAIN = "{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}"
WITH_TOOLS = "{{ tools | tojson }}" + PLAIN


def diff(a, b):
    return tokviz.diff(a, b).to_dict()


def test_across_formats_the_verdict_names_what_was_compared_and_a_lost_merge_is_found(tmp_path):
    whole = formats.bpe_gguf(tmp_path / "whole.gguf", "demo:bpe")
    found = diff("demo:bpe", whole)
    assert (found["same"], "ids of hard texts and of every token" in found["compared"]) == (True, True)
    assert {"whole pipelines", "sides and length limits"} <= set(found["not_compared"])
    assert found["notes"][0].startswith("Compared: vocabularies")
    merges = json.loads((folder_of("demo:bpe") / "tokenizer.json").read_bytes())["model"]["merges"]
    cut = formats.bpe_gguf(tmp_path / "cut.gguf", "demo:bpe", token_merges=list(map(" ".join, merges[:-1])))
    for other, stage in (("demo:bpe", None), (whole, "model")):
        (each,) = diff(other, cut)["differences"]
        assert (each["stage"], each["example"]["a"][-1]) == (stage, "".join(merges[-1]))


def test_two_ggufs_differ_in_their_context_length_and_a_lost_template(tmp_path):
    one = formats.bpe_gguf(tmp_path / "one.gguf", "demo:bpe", chat_template=PLAIN)
    other = formats.bpe_gguf(tmp_path / "other.gguf", "demo:bpe", context_length=64)
    assert [each["kind"] for each in diff(one, other)["differences"]] == ["settings", "chats"]


def test_a_ggufs_tool_use_template_renders_the_chats_with_tools(copy_of, tmp_path):
    named = [{"name": "default", "template": PLAIN}, {"name": "tool_use", "template": WITH_TOOLS}]
    config = (folder := copy_of("demo:bpe")) / "tokenizer_config.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | {"chat_template": named}))
    assert diff(folder, formats.bpe_gguf(tmp_path / "both.gguf", "demo:bpe", chat_template=named))["same"]
    (lost,) = diff(folder, formats.bpe_gguf(tmp_path / "one.gguf", "demo:bpe", chat_template=PLAIN))["differences"]
    assert "tools and a tool call" in lost["message"]


@pytest.mark.parametrize(("score", "stages"), [(None, []), (-99.0, ["model"])])
def test_two_sentencepiece_models_differ_in_one_score(score, stages, tmp_path):
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    model = ModelProto.FromString((original := folder_of(T5) / "spiece.model").read_bytes())
    piece = next(each for each in model.pieces if each.piece == "▁harbour")
    piece.score = score or piece.score
    (tmp_path / "other.model").write_bytes(model.SerializeToString())
    found = diff(original, tmp_path / "other.model")["differences"]
    assert [each["stage"] for each in found if each["example"]] == stages
    assert len(found) == len(stages)
