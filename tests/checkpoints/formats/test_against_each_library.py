"""Each format gives the ids of the library that its users run, and all else is built on those ids."""

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import tokviz
from tests.support import formats
from tests.support.formats import MAKERS
from tests.support.running import GPT2, codes, execute, ids, library, run
from tests.support.tab import Tab
from tokviz.checkpoints.pieces import token_bytes

PARTS = ["a", " the", "  ", "\n\n", "\t", "2024", "don't", "é", "中文", "🤗", "▁", "\0", "<s>", "</s>", "<|endoftext|>"]
TEXTS = st.lists(st.sampled_from(PARTS) | st.characters(codec="utf-8"), max_size=12).map("".join)


@pytest.fixture(scope="module", params=MAKERS)
def sample(request, tmp_path_factory):
    return MAKERS[request.param](tmp_path_factory.mktemp("format"))


@settings(max_examples=80)
@given(text=TEXTS)
@example(text="")
@example(text="  a</s> 🤗🤗▁b")
def test_the_ids_are_the_librarys_and_each_offset_holds_its_token(sample, text):
    batch = sample.run([text]).batch
    assert batch.rows[0].input_ids == sample.encode(text)
    (source,), facts = batch.sources, batch.checkpoint.facts
    if (facts.unk and facts.unk.id in source.ids) or (
        sample.library == "sentencepiece" and facts.algorithm == "Unigram"
    ):
        return  # Its normalizer rewrites the text, and the offsets are its own.
    spaced = text if facts.byte_level else text.replace(" ", "▁")
    reached = 0
    for token, (start, end) in zip(batch.checkpoint.tokens(source.ids), source.spans, strict=True):
        data, covered = token_bytes(token, facts.byte_level), spaced[start:end]
        assert reached - 1 <= start <= reached
        assert data in covered.encode() or data.removeprefix("▁".encode()) == covered.encode()
        # No character at either edge could be left out.
        assert len(covered) < 2 or len(data) > len(covered[1:-1].encode()) + 1
        reached = end
    assert reached == len(text)


@pytest.mark.parametrize("side", ["left", "right"])
def test_padding_and_truncation_work_on_the_librarys_ids(sample, side):
    texts = ["one two three four five six seven eight", "hi"]
    settings = {"padding": True, "truncation": True, "max_length": 5, "padding_side": side, "truncation_side": side}
    report = sample.run(texts, pad_fix="add-pad", **settings)
    facts, (long, short) = report.checkpoint.facts, map(sample.encode, texts)
    opening, padding = long[: facts.added_to_text], [facts.pad.id] * (5 - len(short))
    assert ids(report) == (
        [long[:5], short + padding] if side == "right" else [opening + long[len(opening) - 5 :], padding + short]
    )
    assert facts.pad.id == report.checkpoint.unchanged.facts.size
    assert codes(report) == ["text-truncated"]
    assert execute(report.python)["batch"]["input_ids"] == ids(report)


@pytest.mark.parametrize("keys", [{}, {"add_special_tokens": False}, {"split_special_tokens": True}])
def test_the_script_for_plain_texts_uses_the_library_alone(sample, keys):
    report = sample.run(['a "b"\n\n</s>', "<|endoftext|>"], **keys)
    assert "tokviz." not in report.python
    assert execute(report.python)["batch"]["input_ids"] == ids(report)


def test_an_appended_eos_is_the_eos_and_an_answer_gets_its_labels(sample):
    if sample.keys:
        pytest.skip("a file of ranks has no EOS")
    report = sample.run(["Say it:"], completions=[" yes"], task="train", label_rule="answer", append_eos=True)
    (row,), eos = report.batch.rows, report.checkpoint.facts.eos.id
    assert row.input_ids == [*sample.encode("Say it: yes"), eos]
    assert [label for label in row.labels if label != -100] == row.input_ids[-2:]
    notes = ["template-not-applied"] if report.checkpoint.facts.chat_template else []
    assert (codes(report), execute(report.python)["batch"]["labels"]) == (notes, [row.labels])


def test_lengths_count_the_librarys_ids(sample, cli, tmp_path):
    texts = ["The sky is blue.", "深度学习 is a good deal longer than that, 1234567"]
    (data := tmp_path / "a.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    status, out, _ = cli("lengths", sample.name, data, "--json", *(["--pattern", "p50k_base"] if sample.keys else []))
    found = json.loads(out)
    assert (status, found["lengths"]) == (0, {str(len(sample.encode(text))): 1 for text in texts})
    assert execute(found["python"])["tokenize"]({"text": texts})["input_ids"] == list(map(sample.encode, texts))


@pytest.mark.parametrize("page", ["explore", "fix_padding", "compare", "checkpoint"])
def test_each_page_opens_each_format(sample, page):
    case = {
        "checkpoint": sample.name,
        "texts": ["a", "a b"],
        "compare": [{"checkpoint": "demo:bpe"}],
        **(sample.keys or {}),
    }
    tab = Tab(page, **case)
    assert tab.problem == ""
    assert page not in ("compare", "checkpoint") or sample.library in json.dumps(tab.data)


def test_a_format_names_its_library_equals_itself_and_refuses_what_cannot_apply(sample):
    assert sample.run(["a"]).to_dict()["library"].startswith(sample.library)
    assert tokviz.diff(sample.name, sample.name, **sample.keys or {}).to_dict()["same"]
    for key, value in {"added_tokens": ["zorb"], "add_prefix_space": True, "follow_file": True}.items():
        with pytest.raises(tokviz.TokvizError, match=f"{key} cannot apply .* since {sample.library}"):
            sample.run(["a"], **{key: value})


@pytest.fixture(scope="module")
def gpt2_gguf(tmp_path_factory):
    return str(formats.bpe_gguf(tmp_path_factory.mktemp("gguf") / "model.gguf", GPT2))


@settings(max_examples=60)
@given(
    texts=st.lists(st.text("ab é🤗\n", max_size=20), min_size=2, max_size=2),
    mode=st.sampled_from(["texts", "pairs", "words"]),
    keys=st.fixed_dictionaries(
        {},
        optional={
            "padding": st.sampled_from(["longest", "max_length"]),
            "truncation": st.sampled_from(["longest_first", "only_first"]),
            "max_length": st.integers(1, 12),
            "pad_to_multiple_of": st.sampled_from([2, 4]),
            "stride": st.integers(0, 2),
            "return_overflowing_tokens": st.just(True),
            "return_token_type_ids": st.just(True),
            "padding_side": st.just("left"),
            "truncation_side": st.just("left"),
        },
    ),
)
def test_what_tokviz_derives_is_what_transformers_gives_for_the_same_vocabulary(gpt2_gguf, texts, mode, keys):
    inputs = {"texts": {"texts": texts}, "pairs": {"texts": texts, "pairs": texts[::-1]}, "words": {"words": [texts]}}
    keys = {"max_length": 12, "pad_fix": "eos-as-pad", **keys, **inputs[mode]}
    derived, real = (run(name, **keys).to_dict()["rows"] for name in (gpt2_gguf, GPT2))
    for row in [*derived, *real] if mode != "words" else ():
        del row["word_ids"]
    assert derived == real


def test_a_live_encoding_is_itself():
    import tiktoken

    ranks = {bytes([byte]): byte for byte in range(256)} | {b"ab": 256}
    encoding = tiktoken.Encoding("mine", pat_str=r"\S+", mergeable_ranks=ranks, special_tokens={"<|end|>": 300})
    (row,) = tokviz.encode(encoding, "ab  c<|end|>").to_dict()["rows"]
    assert row["input_ids"] == encoding.encode("ab  c<|end|>", allowed_special="all") == [256, 99, 300]
    assert row["offset_mapping"] == [[0, 2], [4, 5], [5, 12]]


def test_a_live_backend_pads_and_cuts_as_it_is_set_to_and_stays_as_it_was():
    from tokenizers import Tokenizer

    backend = Tokenizer.from_str(library("demo:wordpiece").backend_tokenizer.to_str())
    backend.enable_truncation(5, direction="left")
    backend.enable_padding(direction="left")
    texts, before = ["the sky is very blue today", "a"], backend.to_str()
    rows = tokviz.encode(backend, texts).to_dict()["rows"]
    assert [row["input_ids"] for row in rows] == [each.ids for each in backend.encode_batch(texts)]
    assert backend.to_str() == before


def test_a_tekken_chat_is_mistral_commons():
    file = formats.mistral_file("tekken_240911.json")
    from mistral_common.protocol.instruct.request import ChatCompletionRequest
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    roles = ("system", "user", "assistant", "user")
    chat = [{"role": role, "content": f"Text of the {role}."} for role in roles]
    expected = MistralTokenizer.from_file(str(file)).encode_chat_completion(ChatCompletionRequest(messages=chat)).tokens
    report = run(file, chats=[chat])
    assert ids(report) == [expected] == execute(report.python)["batch"]["input_ids"]
