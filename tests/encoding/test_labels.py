"""Targets, tags and answer spans, against the real collators and the exported script."""

import copy
import json
from functools import cache

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from transformers import AutoConfig, DataCollatorForSeq2Seq, DataCollatorForTokenClassification

import tokviz
from tests.support.quick import import_torch
from tests.support.running import (
    BART,
    BERT,
    GPT2,
    ROBERTA,
    T5,
    WAV2VEC,
    XLMR,
    codes,
    execute,
    folder_of,
    library,
    run,
    since_v5,
)
from tokviz import TokvizError
from tokviz.views.labels import answers, tagged_words

PARTS = ["The", " fox", " unbelievably", ",", " 1234", " ", "é", "🤗", " 深度", "\n", " late."]
TEXT = st.lists(st.sampled_from(PARTS), max_size=8).map("".join)
WORD = st.sampled_from(["The", "unbelievably", ",", "it's", "🤗", "New York", ""])
SIDE = st.sampled_from(["left", "right"])


@cache
def sided(name, side):
    tokenizer = copy.deepcopy(library(name))
    tokenizer.padding_side = side
    return tokenizer


@cache
def empty_model(folder):
    """Its shifting needs no weights."""
    torch = import_torch()
    from transformers import AutoModelForSeq2SeqLM

    with torch.device("meta"):
        return AutoModelForSeq2SeqLM.from_config(AutoConfig.from_pretrained(folder))


def field(report, name):
    return [row[name] for row in report.to_dict()["rows"]]


def scripted(report):
    """The exported script's batch, with the tokenizer loaded only once."""
    tokenizer = sided(report.case.checkpoint, "right")
    load = next(line for line in report.python.split("\n") if line.startswith("tokenizer = "))
    variables = {"tokenizer": tokenizer}
    exec(report.python.replace(load, "tokenizer.truncation_side = 'right'"), variables)
    return variables["batch"]


def warnings_of(batch, name, task):
    return [each for each in tokviz.audit(batch, name, task=task).to_dict()["findings"] if each["severity"] != "note"]


@pytest.mark.parametrize("name", [T5, BART])
@settings(max_examples=40)
@given(
    st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=3), SIDE, st.none() | st.sampled_from([4, 8]), st.booleans()
)
def test_targets_equal_the_seq2seq_collator(name, examples, side, most, rounds):
    texts, targets = map(list, zip(*examples, strict=True))
    multiple = 4 if rounds else None
    keys = {"padding": True, "padding_side": side, "pad_to_multiple_of": multiple}
    report = run(name, texts, targets=targets, max_target_length=most, **keys)
    tokenizer = sided(name, side)
    features = [
        {**tokenizer(text), "labels": tokenizer(text_target=target, max_length=most, truncation=bool(most)).input_ids}
        for text, target in examples
    ]
    expected = DataCollatorForSeq2Seq(tokenizer, empty_model(folder_of(name)), pad_to_multiple_of=multiple)(features)
    script = scripted(report)
    for key in ("input_ids", "attention_mask", "labels", "decoder_input_ids"):
        assert field(report, key) == expected[key].tolist() == script[key], key


def test_without_a_length_of_their_own_targets_are_cut_and_padded_as_in_the_librarys_joint_call():
    texts, targets = ["a b c d e f g h", "a"], ["one two three four five six seven", "one"]
    keys = {"padding": "max_length", "truncation": True, "max_length": 6}
    labels = library(T5)(texts, text_target=targets, **keys)["labels"]
    assert field(run(T5, texts, targets=targets, **keys), "labels") == [[id or -100 for id in row] for row in labels]


def test_mbart_starts_its_decoder_from_the_last_label(copy_of):
    folder = copy_of(BART)
    config = json.loads((folder / "config.json").read_text()) | {"model_type": "mbart", "decoder_start_token_id": None}
    (folder / "config.json").write_text(json.dumps(config))
    report = run(
        BART, ["a", "b"], targets=["one", "two and three"], padding=True, model=str(folder), add_special_tokens=False
    )
    model, torch = empty_model(folder), import_torch()
    expected = model.prepare_decoder_input_ids_from_labels(torch.tensor(field(report, "labels"))).tolist()
    assert field(report, "decoder_input_ids") == expected == execute(report.python)["batch"]["decoder_input_ids"]


@pytest.mark.parametrize("name", [BERT, pytest.param(ROBERTA, marks=since_v5), XLMR])
@settings(max_examples=40)
@given(
    st.lists(st.lists(st.tuples(WORD, st.integers(0, 8)), min_size=1, max_size=6), min_size=1, max_size=3),
    SIDE,
    st.integers(3, 20),
)
def test_padded_tags_equal_the_token_classification_collator(name, examples, side, most):
    words, tags = ([[pair[part] for pair in example] for example in examples] for part in (0, 1))
    report = run(name, words=words, tags=tags, padding=True, padding_side=side, truncation=True, max_length=most)
    tokenizer, features = sided(name, side), []
    for row_words, row_tags in zip(words, tags, strict=True):
        encoded = tokenizer(row_words, is_split_into_words=True, truncation=True, max_length=most)
        labels = [-100] * len(encoded.input_ids)
        for word, tag in enumerate(row_tags):
            if tokens := encoded.word_to_tokens(word):
                labels[tokens.start] = tag
        features.append({**encoded, "labels": labels})
    expected = DataCollatorForTokenClassification(tokenizer, return_tensors="np")(features)
    assert field(report, "labels") == expected["labels"].tolist() == scripted(report)["labels"]


def test_named_tags_take_the_models_numbers_or_else_start_from_o():
    keys = {"words": [["Ada", "met", "Bob"]], "tags": [["B-PER", "O", "B-LOC"]]}
    assert field(run(BERT, **keys), "labels") == [[-100, 2, 0, 1, -100]]
    ner = run("dslim/bert-base-NER", **keys)
    known = AutoConfig.from_pretrained(folder_of("dslim/bert-base-NER")).label2id
    assert [label for label in field(ner, "labels")[0] if label != -100] == [known[tag] for tag in keys["tags"][0]]
    assert execute(ner.python)["batch"]["labels"] == field(ner, "labels")
    assert field(run(BERT, words=["a", "b"], tags=["3", "-100"]), "labels") == [[-100, 3, -100, -100]]


def test_words_that_lose_their_tag_are_marked():
    report = run(BERT, words=[["a", "\x07", "b", "c"]], tags=[[1, 2, 3, 4]], max_length=4)
    assert [word.lost for word in tagged_words(report.batch)[0]] == [None, "no token", None, "cut"]


def test_tags_on_a_decoder_are_not_taken_for_next_token_labels():
    report = run(GPT2, words=[["Hi", "you"]], tags=[[1, 2]], task="train", add_prefix_space=True, append_eos=True)
    assert (field(report, "labels"), codes(report)) == ([[1, 2, -100]], [])
    assert execute(report.python)["batch"]["labels"] == [[1, 2, -100]]


@pytest.mark.parametrize("name", [BERT, ROBERTA, T5, XLMR])
@settings(max_examples=80)
@given(TEXT, st.data(), SIDE, SIDE, st.integers(0, 2), st.integers(9, 16))
def test_the_tokens_from_start_to_end_cover_the_answer(name, context, data, side, cut_side, stride, most):
    start, end = sorted(data.draw(st.integers(0, len(context))) for _ in range(2))
    answer = context[start:end]
    assume(answer.strip())
    keys = {"pairs": [context], "answer_spans": [[start, end]], "padding": True, "padding_side": side}
    windows = {"truncation": "only_second", "max_length": most, "stride": stride, "return_overflowing_tokens": True}
    for report in (run(name, ["Why?"], **keys), run(name, ["Why?"], **keys, **windows, truncation_side=cut_side)):
        held = [row for row in report.to_dict()["rows"] if row["end_position"]]
        assert bool(held) != ("answer-in-no-window" in codes(report))
        assert held or report.case.max_length
        for row in held:
            first, last = (row["offset_mapping"][row[key]] for key in ("start_position", "end_position"))
            assert row["sequence_ids"][row["start_position"]] == row["sequence_ids"][row["end_position"]] == 1
            assert first[0] <= end - len(answer.lstrip()) and last[1] >= start + len(answer.rstrip())
            assert first[1] > start and last[0] < end
        script = scripted(report)
        assert script["start_positions"] == field(report, "start_position")
        assert script["end_positions"] == field(report, "end_position")


def test_an_answer_given_as_text_becomes_its_span_and_one_inside_a_token_gets_a_note():
    report = run(
        BERT, ["a", "b", "c"], pairs=["🤗 was helpful", "no", "so late"], answer_spans=["help", None, " late "]
    )
    assert report.case.to_dict()["answer_spans"] == [[6, 10], [0, 0], [3, 7]]
    assert [each.note for each in answers(report.batch)] == [
        "It ends inside a token, so the model is taught “helpful”.",
        "",
        "",
    ]
    assert field(report, "start_position") == [5, 0, 4]


@pytest.mark.parametrize("kind", ["np", "pt"])
@pytest.mark.parametrize(
    "keys",
    [
        {"checkpoint": T5, "texts": ["a b c d e f g"], "targets": ["one"]},
        {"checkpoint": BERT, "words": [list("abcdefg")], "tags": [list("OBOBOBO")]},
        {
            "checkpoint": BERT,
            "texts": ["q"],
            "pairs": ["a b c d e"],
            "answer_spans": ["d"],
            "truncation": "only_second",
        },
    ],
)
def test_the_script_gives_tensors_with_labels_for_each_window(keys, kind):
    if kind == "pt":
        import_torch()
    windows = {"truncation": True, "max_length": 6, "return_overflowing_tokens": True, "padding": True}
    report = run(**windows | keys, return_tensors=kind)
    batch = execute(report.python)["batch"]
    theirs, ours = ("start_positions", "start_position") if "pairs" in keys else ("labels", "labels")
    assert len(report.batch.rows) > 1
    assert batch[theirs].tolist() == field(report, ours)


def test_the_collators_own_batches_audit_with_no_warning():
    for name in (T5, BART):
        tokenizer = library(name)
        features = [
            tokenizer(text, text_target=target) for text, target in [("Hi", "A long reply."), ("A long text", "No")]
        ]
        assert (
            warnings_of(DataCollatorForSeq2Seq(tokenizer, empty_model(folder_of(name)))(features), name, "train") == []
        )
    features = [
        {"input_ids": [101, 7592, 102], "labels": [-100, 0, -100]},
        {"input_ids": [101, 7592, 2088, 102], "labels": [-100, 1, 0, -100]},
    ]
    for task in ("classify", "train"):
        assert warnings_of(DataCollatorForTokenClassification(library(BERT))(features), BERT, task) == []


@pytest.mark.parametrize(
    ("checkpoint", "keys", "sentence"),
    [
        (BERT, {"words": [["a"], ["a", "b"]], "tags": [[1], [1]]}, "Text 2 has 2 words and 1 tag"),
        (BERT, {"words": [["a"], ["b"]], "tags": [[1]]}, "words has 2 and tags has 1"),
        (BERT, {"words": [["a", "b"]], "tags": [["O", 1]]}, "the name “O” and the number 1"),
        (BERT, {"words": [["a"]], "tags": [[1.5]]}, "Item 1 of tags"),
        (BERT, {"texts": ["a"], "tags": [[1]]}, "tags but no words"),
        (BERT, {"texts": ["a"], "answer_spans": [[0, 1]]}, "answer_spans but no pairs"),
        (BERT, {"texts": ["a"], "pairs": ["bc"], "answer_spans": [[1, 3]]}, r"\[1, 3\] of pair 1 lies outside"),
        (BERT, {"texts": ["a"], "pairs": ["bc"], "answer_spans": [[2, 1]]}, r"\[2, 1\] of pair 1 is reversed"),
        (BERT, {"texts": ["a"], "pairs": ["bc"], "answer_spans": [[-1, 1]]}, "Item 1 of answer_spans"),
        (BERT, {"texts": ["a"], "pairs": ["bc"], "answer_spans": ["x"]}, "“x” is not in the second text of pair 1"),
        (BERT, {"texts": ["a"], "pairs": ["bc"], "answer_spans": ["BC"]}, "match its capitals"),
        (BERT, {"texts": ["a"], "targets": ["b"]}, "has targets, and .* has no decoder"),
        (GPT2, {"texts": ["a"], "targets": ["b"]}, "give them as completions"),
        (T5, {"texts": ["a", "b"], "targets": ["b"]}, "texts has 2 and targets has 1"),
        (WAV2VEC, {"words": [["A"]], "tags": [[1]]}, "tags needs offsets"),
    ],
)
def test_bad_labels_get_a_sentence_that_names_the_input(checkpoint, keys, sentence):
    with pytest.raises(TokvizError, match=sentence):
        run(checkpoint, **keys)


def test_the_terminal_draws_each_job(cli):
    assert "decoder_input_ids" in cli("encode", T5, "a", "--target", "b")[1]
    assert "Ada/B ran/O«cut»" in cli("encode", BERT, "Ada ran", "--words", "--tags", "B, O", "--max-length", 3)[1]
    for flag in (("--answer", "c"), ("--answer-span", "2:3")):
        assert "start_position 4, end_position 4" in cli("encode", BERT, "a", "--pair", "b c", *flag)[1]
