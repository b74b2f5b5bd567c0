"""Finding a format's file, and what is said when it is wrong."""

import json
import shutil

import pytest

import tokviz
from tests.support import formats
from tests.support.mock_hub import mock_hub
from tests.support.running import GPT2, SMOL, T5, codes, command, execute, fixed, folder_of, ids, library, run, since_v5
from tests.support.tab import Tab
from tokviz.checkpoints import Policy, Reference, load
from tokviz.checkpoints.formats import engine
from tokviz.errors import TokvizError

CHAT = [{"role": "user", "content": "Hi"}]
TEMPLATE = "{% for m in messages %}[{{ m.role }}] {{ m.content }}{{ eos_token }}{% endfor %}"


@pytest.fixture
def ranks(tmp_path):
    import tiktoken

    ranks = {bytes([byte]): byte for byte in range(256)} | {b"12": 256, b"34": 257, b"1234": 258}
    encoding = tiktoken.Encoding("custom", pat_str=".", mergeable_ranks=ranks, special_tokens={})
    return formats.write_ranks(tmp_path / "custom.tiktoken", encoding)


@pytest.fixture
def gguf(tmp_path):
    return formats.bpe_gguf(tmp_path / "model.gguf", "demo:bpe")


def kinds(a, b):
    return {each["kind"]: each for each in tokviz.diff(a, b).to_dict()["differences"]}


def test_a_file_of_ranks_says_which_pattern_splits_its_texts(ranks):
    assert (ids(guessed := run(ranks, ["1234"])), codes(guessed)) == ([[256, 51, 52]], ["pattern-guessed"])
    assert "cl100k_base" in guessed.findings[0].message
    for pattern in (" R50K_base", r"\d+"):
        assert (ids(told := run(ranks, ["1234"], pattern=pattern)), codes(told)) == ([[258]], [])
    assert codes(run(shutil.copyfile(ranks, ranks.with_stem("o200k_base")), ["1234"])) == []


@pytest.mark.parametrize("pattern", ["cl100k", "(a"])
def test_a_mistyped_pattern_is_refused(ranks, pattern):
    with pytest.raises(TokvizError, match="no encoding's name and no regular expression"):
        run(ranks, ["a"], pattern=pattern)


def test_a_pattern_for_another_kind_of_tokenizer_is_refused():
    with pytest.raises(TokvizError, match="pattern cannot apply"):
        run("demo:bpe", ["a"], pattern="cl100k_base")


def test_ranks_read_alike_as_an_editor_saves_them_and_under_llamas_name(ranks, tmp_path):
    (folder := tmp_path / "original").mkdir()
    (folder / "tokenizer.model").write_bytes(b"\xef\xbb\xbf" + ranks.read_bytes().replace(b"\n", b" \r\n\r\n"))
    for name in (folder, folder / "tokenizer.model", ranks.rename(tmp_path / "CUSTOM.TIKTOKEN")):
        assert ids(run(name, ["1234"], pattern=r"\d+")) == [[258]]


def test_a_file_that_changes_is_read_again(ranks):
    assert ids(run(ranks, ["1234"], pattern=r"\d+")) == [[258]]
    ranks.write_bytes(ranks.read_bytes().rsplit(b"\n", 2)[0])
    assert ids(run(ranks, ["1234"], pattern=r"\d+")) == [[256, 257]]


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("a.tiktoken", b"YQ== 0\nnot base64\n", "Line 2 of"),
        ("a.tiktoken", b"YQ== 0\nYg== 0\n", "a rank of its own"),
        ("a.tiktoken", b"YQ== 999999999\n", "a rank of its own"),
        ("a.tiktoken", b"YQ== 0\n", "tiktoken refuses this text"),
        ("a.model", b"\x01\x02 nothing", "no sentencepiece model"),
        ("a.model", b"", "no sentencepiece model"),
        ("tekken.json", b'{"config": {}}', "mistral-common cannot load"),
        ("a.gguf", b"version https://git-lfs", "does not begin as a GGUF file"),
        ("a.gguf", b"GGUF\3\0\0\0" + b"\xff" * 40, "ends within its header"),
    ],
)
def test_a_damaged_file_gets_a_sentence(name, data, said, tmp_path):
    formats.package_folder("llama_cpp")
    (tmp_path / name).write_bytes(data)
    with pytest.raises(TokvizError, match=said):
        run(tmp_path / name, ["b"])


def test_a_missing_file_and_a_missing_extra_are_named(tmp_path, monkeypatch):
    with pytest.raises(TokvizError, match="There is no file"):
        run(tmp_path / "none.gguf", ["a"])
    monkeypatch.setattr(engine, "find_spec", lambda _: None)
    for name, extra in (("a.gguf", "gguf"), ("tekken.json", "mistral")):
        (tmp_path / name).touch()
        with pytest.raises(TokvizError, match=rf'pip install "\.\[{extra}\]"'):
            run(tmp_path / name, ["a"])


def test_ranks_that_cannot_be_downloaded_get_a_sentence(tmp_path):
    with mock_hub(tmp_path) as hub:  # As a proxy, it refuses every tunnel.
        proxy = dict.fromkeys(("https_proxy", "HTTPS_PROXY"), hub.environment["HF_ENDPOINT"])
        status, _, said = command("encode", "gpt-4o", "a", TIKTOKEN_CACHE_DIR=str(tmp_path), **proxy)
    assert (status, said.startswith("tiktoken could not download the ranks of o200k_base")) == (2, True)


def test_gpt2_is_still_the_hubs(monkeypatch):
    from tokviz.checkpoints.formats.tiktoken import encoding_name

    names = ("gpt2", "gpt2-medium", "openai/gpt-4o", "gpt-4o.gguf", "gpt-4o-mini", "CL100K_BASE")
    assert list(map(encoding_name, names)) == [None, None, None, None, "o200k_base", "cl100k_base"]


def test_a_model_file_beside_its_config_stands_for_the_folder_except_in_a_comparison():
    file = folder_of(T5) / "spiece.model"
    assert ids(run(file, ["a"])) == [library(T5)("a")["input_ids"]]
    assert tokviz.diff(T5, file).to_dict()["libraries"][1].startswith("sentencepiece")


def test_a_guest_reaches_no_file_and_can_upload_one(ranks, gguf):
    for file in (ranks, gguf, gguf.parent):
        with pytest.raises(TokvizError, match="opens no folders"):
            load(Reference(str(file)), Policy(is_guest=True))
    assert load(Reference(str(gguf)), Policy(True, (str(gguf),), True)).facts.engine
    for name in ("gpt-4o", "org/name:Q4_K_M", "org/name/a.gguf"):
        with pytest.raises(TokvizError, match="opens only"):
            load(Reference(name), Policy(True, (str(gguf),), True))
    tab = Tab()
    for file, runs in ((ranks, "tiktoken"), (gguf, "llama.cpp")):
        tab.visit.take_upload([(file.name, file.read_bytes())])
        assert (tab.problem, tab.visit.checkpoint().facts.class_name) == ("", runs)


def test_only_the_header_of_a_gguf_is_needed_whatever_its_name(gguf, tmp_path):
    expected = [library("demo:bpe")("the sky")["input_ids"]]
    (blob := tmp_path / "sha256-0a1b").write_bytes(gguf.read_bytes()[:-4000])
    assert ids(run(blob, ["the sky"])) == ids(run(tmp_path, ["the sky"])) == expected


def test_llama_cpp_can_abort_on_a_file_or_a_text_and_tokviz_goes_on(tmp_path):
    tokens, types = ["<unk>", "<s>", "</s>", "▁", "a", "<0x0A>"], [2, 3, 3, 1, 1, 6]
    few = formats.write_gguf(tmp_path / "few.gguf", "llama", tokens, types)
    with pytest.raises(TokvizError, match="aborts or hangs on this text"):
        run(few, ["b"])
    assert ids(run(few, ["a"])) == [[1, 3, 4]]
    odd = formats.bpe_gguf(tmp_path / "odd.gguf", "demo:bpe", tokenizer_pre="nonesuch")
    with pytest.raises(TokvizError, match=r"cannot load the vocabulary .*unknown pre-tokenizer"):
        run(odd, ["a"])


def test_a_gguf_on_the_hub_is_found_by_its_address_its_tag_or_alone(gguf, tmp_path):
    expected = " ".join(map(str, library("demo:bpe")("the sky")["input_ids"]))
    with mock_hub(tmp_path / "home") as hub:
        hub.files = {"m-Q4_K_M.gguf": gguf.read_bytes() + bytes(2**26), "m-Q8_0.gguf": b"", "mmproj-f16.gguf": b""}
        hub.cuts = ".gguf"  # Whoever read on to the end would meet an error.
        names = ("hf.co/org/name/blob/main/m-Q4_K_M.gguf", "org/name:q4_k_m", "org/name/m-Q4_K_M.gguf", "org/name")
        cases = "\n".join(json.dumps({"checkpoint": name, "texts": ["the sky"]}) for name in names)
        (tmp_path / "cases.jsonl").write_text(cases)
        _, out, said = command("encode", "--case", tmp_path / "cases.jsonl", "--ids", **hub.environment)
        assert (out.splitlines(), "holds several GGUF files" in said) == ([expected] * 3, True)
        assert "has no file “other.gguf”" in command("encode", "org/name/other.gguf", "a", **hub.environment)[2]
        assert "is gated" in command("encode", "org/gated/m-Q4_K_M.gguf", "a", **hub.environment)[2]
        hub.files = {"m-Q4_K_M.gguf": hub.files["m-Q4_K_M.gguf"], "config.json": b'{"model_type": "llama"}'}
        assert command("encode", "org/name", "the sky", "--ids", **hub.environment)[1].strip() == expected


def test_a_faithful_gguf_is_the_same_and_a_wrong_pre_tokenizer_is_blamed(tmp_path):
    assert kinds(GPT2, formats.bpe_gguf(tmp_path / "good.gguf", GPT2)) == {}
    for pre in ("llama-bpe", None):
        wrong = formats.bpe_gguf(tmp_path / f"{pre}.gguf", GPT2, tokenizer_pre=pre, add_bos_token=False)
        assert [(kind, each["stage"]) for kind, each in kinds(GPT2, wrong).items()] == [("texts", "pre-tokenizer")]
    assert [each.code for each in tokviz.check(wrong).findings] == ["pattern-guessed"]


def test_a_stop_that_the_gguf_lacks_is_a_difference(copy_of, tmp_path):
    (copy := copy_of(GPT2)).joinpath("generation_config.json").write_text('{"eos_token_id": [50256, 198]}')
    assert "stop ids" in kinds(copy, formats.bpe_gguf(tmp_path / "a.gguf", GPT2))["special-ids"]["message"]


def test_a_chat_gets_the_bos_that_the_server_adds_and_a_doubled_one_shows(tmp_path):
    silent, once, twice = (
        formats.sentencepiece_gguf(tmp_path / f"{times}.gguf", chat_template="{{ bos_token }}" * times + TEMPLATE)
        for times in range(3)
    )
    assert kinds(silent, once) == {}
    assert kinds(once, twice)["chats"]["example"]["b"][:2] == ["<s>", "<s>"]
    report, right = run(silent, chats=[CHAT]), run(once, chats=[CHAT])
    assert (codes(report), codes(right)) == (["server-adds-bos"], [])
    assert ids(fixed(report, "server-adds-bos")) == ids(right)
    assert Tab("checkpoint", checkpoint=str(silent), texts=["a"]).data["inspection"]["template"] == TEMPLATE


def test_a_folder_with_a_config_and_tekken_json_loads(tmp_path):
    shutil.copyfile(formats.mistral_file("tekken_240911.json"), tmp_path / "tekken.json")
    (tmp_path / "config.json").write_text('{"model_type": "mistral", "vocab_size": 131072}')
    report = run(tmp_path, ["Hello world"])
    assert (ids(report), report.checkpoint.model.rows) == ([[1, 22177, 4304]], 131072)
    assert execute(report.python)["batch"]["input_ids"] == ids(report)


@since_v5
def test_a_class_that_drifts_is_named_and_its_file_tells_a_good_gguf_from_a_bad_one(tmp_path):
    keys = {"bos_token_id": 1, "eos_token_id": 2, "add_bos_token": False}
    good, bad = (
        formats.bpe_gguf(tmp_path / f"{pre}.gguf", SMOL, tokenizer_pre=pre, **keys) for pre in ("smollm", "llama-bpe")
    )
    notes = " ".join(tokviz.diff(SMOL, good).to_dict()["notes"])
    assert "A as loaded departs from its own tokenizer.json" in notes
    assert "B states no PAD id or UNK id" in notes
    assert "a template of its own choice" in notes
    by_file = [tokviz.diff(SMOL, each, follow_file=True).to_dict() for each in (good, bad)]
    assert [[each["kind"] for each in one["differences"]] for one in by_file] == [["chats"], ["texts", "chats"]]
    assert by_file[1]["notes"][-1].startswith("B has the pre-tokenizer “llama-bpe”. If that is the model's own")


def test_harmony_stops_after_an_answer_and_after_a_call():
    formats.use_litellms_ranks()
    checkpoint = load(Reference("o200k_harmony"))
    assert set(checkpoint.tokens(list(checkpoint.stop_ids))) == {"<|endoftext|>", "<|return|>", "<|call|>"}
