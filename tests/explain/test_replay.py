import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from tests.support.driving import ROOT
from tests.support.running import BERT, GPT2, ROBERTA, SMOL, T5, WAV2VEC, XLMR, library, run
from tokviz.case import limits
from tokviz.checkpoints import Reference, adopt, load
from tokviz.errors import TokvizError
from tokviz.explain import explain
from tokviz.explain.bpe import Bpe
from tokviz.views.payloads.why import why_payload

CORPUS = (ROOT / "scripts" / "demo_text.txt").read_text(encoding="utf-8").splitlines()
PARTS = ["the", " unbelievably", "Héllo", " ", "  ", "\n", "12345", "don't", "🤗", "深度", "\x07", "ﬁ", "aaaa", "▁"]
PARTS += ["[SEP]", "</s>", "<mask>", "<unk>", "<|endoftext|>", "<|im_start|>", "##", "\u200b", "مرحبا", " helpful"]
TEXTS = st.lists(st.sampled_from(PARTS) | st.text(st.characters(codec="utf-8"), max_size=4), max_size=8).map("".join)
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]


def trained(model, trainer, pre_tokenizer=None, normalizer=None, edit=lambda model: None):
    backend = Tokenizer(model)
    backend.pre_tokenizer, backend.normalizer = pre_tokenizer, normalizer
    backend.train_from_iterator(CORPUS, trainer)
    state = json.loads(backend.to_str())
    edit(state["model"])
    return PreTrainedTokenizerFast(tokenizer_object=Tokenizer.from_str(json.dumps(state)))


def bpe(pre_tokenizer, normalizer=None, edit=lambda model: None, affixes=None, **options):
    trainer = trainers.BpeTrainer(vocab_size=400, special_tokens=["<unk>"], show_progress=False, **affixes or {})
    return trained(models.BPE(**options, **affixes or {}), trainer, pre_tokenizer, normalizer, edit)


def with_words(*words):
    return lambda model: model["vocab"].update({word: len(model["vocab"]) + n for n, word in enumerate(words)})


def unigram_with_bytes(model):
    model.update(byte_fallback=True, vocab=model["vocab"] + [[token, 0.0] for token in BYTES])


SMALL = {
    "byte fallback, no pre-tokenizer": lambda: bpe(
        None,
        normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]),
        with_words(*BYTES),
        unk_token="<unk>",
        byte_fallback=True,
        fuse_unk=True,
    ),
    "ignore_merges": lambda: bpe(pre_tokenizers.Whitespace(), None, with_words("aaaa"), ignore_merges=True),
    "fused unknowns": lambda: bpe(pre_tokenizers.Metaspace(prepend_scheme="first"), unk_token="<unk>", fuse_unk=True),
    "prefix and suffix": lambda: bpe(
        pre_tokenizers.Whitespace(),
        affixes={"continuing_subword_prefix": "##", "end_of_word_suffix": "</w>"},
        unk_token="<unk>",
    ),
    "Unigram with bytes": lambda: trained(
        models.Unigram(),
        trainers.UnigramTrainer(vocab_size=300, special_tokens=["<unk>"], unk_token="<unk>", show_progress=False),
        pre_tokenizers.Metaspace(),
        edit=unigram_with_bytes,
    ),
}


def adopted(tokenizer):
    return adopt(tokenizer, Reference("adopted"))


@pytest.mark.parametrize("name", [BERT, GPT2, ROBERTA, T5, XLMR, SMOL, *SMALL])
def test_the_replay_ends_in_the_librarys_tokens(name):
    tokenizer = SMALL[name]() if name in SMALL else library(name)
    checkpoint = adopted(tokenizer) if name in SMALL else load(Reference(name))

    @settings(max_examples=150)
    @given(TEXTS)
    @example("".join(PARTS))
    def check(text):
        words = explain(text, checkpoint).words
        assert [word.replay for word in words if isinstance(word.replay, str)] == []
        expected = tokenizer.convert_ids_to_tokens(tokenizer([text], add_special_tokens=False)["input_ids"][0])
        assert [token for word in words for token in word.replay.tokens] == expected

    check()


def replay(checkpoint, text, **keys):
    (word,) = explain(text, run(checkpoint, [text], **keys).batch.checkpoint).words
    return word.replay


def test_each_merge_has_its_rank_in_the_merges_file():
    merges = json.loads(library(GPT2).backend_tokenizer.to_str())["model"]["merges"]
    told = replay(GPT2, "tokenizing")
    assert len(told.steps) == len("tokenizing") - len(told.tokens)
    for step in told.steps:
        assert merges[step.facts["rank"]] == [step.facts["left"], step.facts["right"]]
        assert "tokenizing"[step.start : step.stop] == step.token


def test_wordpiece_lists_the_longer_tries_and_says_why_a_word_is_unknown():
    first = replay(BERT, "tokenizing").steps[0]
    assert (first.token, first.facts["missed"]) == (
        "token",
        ["tokenizing", "tokenizin", "tokenizi", "tokeniz", "tokeni"],
    )
    assert replay(BERT, "ab🤗").steps[-1].says == "Not even “##🤗” is in the vocabulary."
    assert "any over 100 is [UNK]" in replay(BERT, "a" * 101).steps[0].says


def test_unigrams_winner_and_runner_up_are_the_two_best_of_all_splits():
    scores = dict(json.loads(library(T5).backend_tokenizer.to_str())["model"]["vocab"])

    def splits(word):
        starts = (word[:stop] for stop in range(1, len(word) + 1) if word[:stop] in scores)
        return [[start, *rest] for start in starts for rest in splits(word[len(start) :])] if word else [[]]

    best = sorted(splits("▁tokenizing"), key=lambda split: -sum(map(scores.get, split)))[:2]
    paths = replay(T5, "tokenizing").paths
    assert [path.tokens for path in paths] == best
    assert [path.score for path in paths] == pytest.approx([sum(map(scores.get, split)) for split in best])


def test_added_tokens_and_ignored_merges_are_named_as_the_cause():
    assert "added token" in replay(GPT2, "tokviz", added_tokens=["tokviz"]).steps[0].says
    assert "ignore_merges" in explain("aaaa", adopted(SMALL["ignore_merges"]())).words[0].replay.steps[0].says
    typed = explain("Hé [SEP]", load(Reference(BERT)))
    assert (typed.normalized, typed.words[0].normalized, typed.words[1].span) == ("he [SEP]", "he", (3, 8))
    assert [word.piece for word in explain("[SEP]", typed.checkpoint, True).words] == ["[", "sep", "]"]


def test_no_steps_are_shown_where_they_could_be_wrong(monkeypatch):
    word_level = trained(models.WordLevel(unk_token="?"), trainers.WordLevelTrainer(special_tokens=["?"]))
    dropout = bpe(pre_tokenizers.Whitespace(), dropout=0.5)
    for checkpoint, cause in [
        (adopted(word_level), "WordLevel"),
        (adopted(dropout), "dropout"),
        (load(Reference(WAV2VEC)), "Python"),
    ]:
        (word,) = explain("THE", checkpoint).to_dict()["words"]
        assert word["steps"] == []
        assert cause in word["unavailable"]
    monkeypatch.setattr(Bpe, "_units", lambda self, word: (["x"], ""))
    assert "other tokens" in replay(GPT2, "red")


@pytest.mark.parametrize("name", [GPT2, T5])
def test_a_long_word_is_refused_by_name_and_keeps_its_tokens(name):
    assert replay(name, "ab" * 249).steps
    report = run(name, ["ab" * 5_000])
    (word,) = why_payload(report.batch)["words"]
    assert "over the limit of 500" in word["unavailable"]
    assert word["count"] == len(report.batch.sources[0].ids)
    with pytest.raises(TokvizError, match="limit of 20,000"):
        explain("a " * limits.EXPLAINED_CHARACTERS, report.batch.checkpoint).to_dict()


@pytest.mark.parametrize("inputs", [{"texts": ["red fox, " * 200]}, {"words": [["unbelievably", "", "it's"] * 90]}])
def test_the_page_gets_the_words_around_any_token(inputs):
    batch = run(BERT, **inputs).batch
    words = why_payload(batch, (0, 500))["words"]
    assert any(word["first"] <= 500 < word["first"] + word["count"] for word in words)
    assert all(batch.sources[0].ids[word["first"] :][: word["count"]] == word["ids"] for word in words)


def test_the_command_prints_the_stages_and_the_json(cli):
    status, out, _ = cli("explain", BERT, "Héllo tokenizing [red]")
    assert status == 0
    assert all(
        part in out for part in ("“hello tokenizing [red]”", "token ##izing", "missed: tokenizing", "[CLS] … [SEP]")
    )
    told = json.loads(cli("explain", GPT2, "-", "--json", stdin=b"a tokenizer")[1])
    assert told["normalized"] == "a tokenizer"
    assert [word["tokens"] for word in told["words"]] == [["a"], ["Ġtoken", "izer"]]
    assert json.loads(cli("explain", T5, "", "--json")[1]) == {"normalized": "", "words": []}
