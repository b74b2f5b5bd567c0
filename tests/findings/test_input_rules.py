import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.running import (
    BERT,
    CHINESE,
    GPT2,
    ROBERTA,
    SMOL,
    T5,
    V4,
    codes,
    execute,
    finding,
    fixed,
    ids,
    library,
    run,
    since_v5,
)
from tokviz.views.captions import source_counts, types_line
from tokviz.views.explainers import additions, additions_line, strategies

ANSWER = {"task": "train", "label_rule": "answer", "append_eos": True}


@pytest.mark.parametrize(
    ("code", "checkpoint", "keys"),
    [
        ("double-bos", BERT, {"texts": ["[CLS] a"]}),
        ("answer-truncated", GPT2, {"texts": ["a b"], "completions": [" c d"], "max_length": 4, **ANSWER}),
        ("nothing-to-learn", GPT2, {"texts": ["a b"], "completions": [" c d"], "max_length": 2, **ANSWER}),
        ("nothing-to-learn", SMOL, {"chats": [[{"role": "user", "content": "a"}]], **ANSWER}),
        ("boundary-merge", SMOL, {"texts": ["Answer: "], "completions": ["yes"]}),
        pytest.param("words-glued", GPT2, {"words": [["The", "red"]]}, marks=since_v5),
        ("added-token-splits-word", GPT2, {"texts": ["gradients"], "added_tokens": ["grad"]}),
    ],
)
def test_a_rule_fires_and_its_first_fix_clears_it(code, checkpoint, keys):
    report = run(checkpoint, **keys)
    after = fixed(report, code)
    assert code not in codes(after)
    assert execute(after.python)["batch"]["input_ids"] == ids(after)


@pytest.mark.parametrize(
    ("code", "checkpoint", "keys"),
    [
        (
            "double-bos",
            GPT2,
            {"texts": ["a", "a b c"], "padding": True, "padding_side": "left", "pad_fix": "eos-as-pad"},
        ),
        (
            "answer-truncated",
            GPT2,
            {"texts": ["a b c"], "completions": [" d"], "max_length": 2, "truncation_side": "left"},
        ),
        ("boundary-merge", BERT, {"texts": ["Answer: "], "completions": ["yes"]}),
        ("boundary-merge", T5, {"texts": ["Answer:"], "completions": [" yes"]}),
        ("words-glued", BERT, {"words": [["The", "red"]]}),
        pytest.param("words-glued", ROBERTA, {"words": [["The", " red", "."]]}, marks=since_v5),
        ("added-token-splits-word", CHINESE, {"texts": ["我爱深度学习"], "added_tokens": ["深度"]}),
        ("added-token-splits-word", BERT, {"texts": ["a<e>b fox"], "added_tokens": ["<e>", "fox"]}),
    ],
)
def test_a_rule_stays_quiet(code, checkpoint, keys):
    assert code not in codes(run(checkpoint, **keys))


def test_answer_labels_are_counted_and_rebuilt_by_the_script():
    report = run(GPT2, ["a b"], completions=[" c"], **ANSWER)
    assert execute(report.python)["batch"]["labels"] == [report.batch.rows[0].labels] == [[-100, -100, 269, 50256]]
    assert source_counts(report.batch) == ["4 tokens · 2 learned"]


@given(
    words=st.lists(
        st.lists(st.sampled_from(["The", "unbelievably", "", " ", "New York", "🤗", "\x07"]), max_size=5),
        min_size=1,
        max_size=3,
    ),
    checkpoint=st.sampled_from([BERT, T5] if V4 else [BERT, ROBERTA, T5]),
    keys=st.sampled_from([{}, {"padding": True}, {"max_length": 5, "stride": 1, "return_overflowing_tokens": True}]),
)
def test_words_give_the_librarys_word_ids_and_offsets(words, checkpoint, keys):
    expected = library(checkpoint)(words, is_split_into_words=True, return_offsets_mapping=True, **keys)
    rows = run(checkpoint, words=words, **keys).batch.rows
    assert [(row.input_ids, row.offset_mapping) for row in rows] == list(
        zip(expected["input_ids"], expected["offset_mapping"], strict=True)
    )
    assert [row.word_ids for row in rows] == [expected.word_ids(number) for number in range(len(rows))]


def test_a_word_without_a_token_is_named():
    assert "Word 2 of text 1" in finding(run(BERT, words=[["a", " ", "b"]]), "text-dropped").message


def test_each_strategy_says_what_it_cuts():
    batch = run(BERT, ["a b c"], pairs=["d e f g h i"], max_length=7).batch
    assert [(each.outcome, each.chosen) for each in strategies(batch)] == [
        ("cuts 1 from the first text and 4 from the second", True),
        ("raises: it leaves no room", False),
        ("cuts 0 from the first text and 5 from the second", False),
    ]
    assert types_line(batch) is None
    assert "has no token_type_ids" in types_line(run(ROBERTA, ["a"], pairs=["b"]).batch)


def test_an_added_token_shows_the_split_before_and_after():
    batch = run(BERT, ["the gradient"], added_tokens=["adie", "the"]).batch
    new, old = additions(batch)
    assert (new.id, new.is_new, new.before, new.after) == (30522, True, ["gradient"], ["gr", "adie", "nt"])
    assert not old.is_new
    assert additions_line(batch).endswith("resize the embeddings from 30,522 rows to 30,523")
    assert additions_line(run(T5, ["{"], added_tokens=["{"]).batch).endswith("no resize is needed")
