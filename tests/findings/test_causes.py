"""A finding names the cause that it has tested, whichever way the batch came."""

import copy
import json
import math

import pandas as pd
import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

import tokviz
from tests.support.data_files import jsonl
from tests.support.running import BERT, GPT2, ROBERTA, SMOL, T5, WAV2VEC, codes, execute, finding, fixed, library, run
from tokviz.errors import TokvizError

NER = "dslim/bert-base-NER"
LLAMA_2 = (
    "{% for m in messages %}{% if m.role == 'user' %}{{ bos_token }}[INST] {{ m.content }} [/INST]"
    "{% else %} {{ m.content }} {{ eos_token }}{% endif %}{% endfor %}"
)


def trained_bpe(trainer, **model):
    from transformers import PreTrainedTokenizerFast

    backend = Tokenizer(models.BPE(**model))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    backend.train_from_iterator(["the cat sat on the mat", "ça va"], trainer)
    return PreTrainedTokenizerFast(tokenizer_object=backend, **model)


def found(result):
    return {each.code: each for each in result.findings}


@pytest.mark.parametrize("model", [{}, {"unk_token": "<unk>"}], ids=["dropped", "unknown"])
@pytest.mark.parametrize("text", ["the quick cat", "the mat é", "the cat\nsat", "zz"])
def test_a_missing_byte_is_the_one_finding_and_training_with_the_advice_mends_it(text, model):
    tokenizer = trained_bpe(trainers.BpeTrainer(special_tokens=list(model.values())), **model)
    assert tokenizer.decode(tokenizer(text)["input_ids"]) != text
    (only,) = tokviz.encode(tokenizer, text).findings
    assert (only.code, only.severity) == ("byte-alphabet-missing", "warning")
    assert tokviz.audit([{"text": "the cat"}, {"text": text}], tokenizer).findings[0].examples == (1,)
    exec(only.fixes[0].code, names := {"trainers": trainers, "pre_tokenizers": pre_tokenizers})
    again = trained_bpe(names["trainer"])
    assert (tokviz.encode(again, text).findings, again.decode(again(text)["input_ids"])) == ((), text)


def test_missing_bytes_are_no_fault_of_a_text_that_needs_none_of_them():
    tokenizer = trained_bpe(trainers.BpeTrainer(special_tokens=["<|end|>"]))
    assert "byte-alphabet-missing" not in found(tokviz.encode(tokenizer, ["the cat", "ça<|end|>"]))
    assert codes(run(SMOL, ["a\x04b"])) == ["text-dropped"]


def test_lower_case_on_an_upper_case_vocabulary_is_mended_by_upper_case():
    report = run(WAV2VEC, ["warm tea"])
    assert "unknown-tokens" not in codes(fixed(report, "unknown-tokens"))
    exec(finding(report, "unknown-tokens").fixes[0].code, names := {"texts": ["warm tea"]})
    assert names["texts"] == ["WARM TEA"]


def test_a_ctc_model_gets_texts_in_its_alphabet_and_no_added_token():
    fixes = finding(run(WAV2VEC, ["CAFÉ, NO?"]), "unknown-tokens").fixes
    assert [fix.set for fix in fixes] == [{"texts": ["CAFE NO"]}]


@pytest.mark.parametrize(("text", "is_unknown"), [("warm tea", True), ("WARM TEA", False)])
def test_ctc_labels_of_unk_are_found_when_pasted_and_in_a_set(text, is_unknown):
    labels = library(WAV2VEC)(text)["input_ids"]
    for given in ({"labels": [labels]}, iter([{"labels": [labels]}] * 2)):
        unknown = found(tokviz.audit(given, WAV2VEC, task="train")).get("unknown-tokens")
        assert bool(unknown and "upper case" in unknown.message) == is_unknown


@pytest.mark.parametrize(
    ("target", "code"), [("Gut 深", "unknown-tokens"), ("Gut</s>", "double-eos"), ("Gut [MASK]", "foreign-marker")]
)
def test_a_target_gets_the_same_finding_typed_and_pasted(target, code):
    batch = dict(library(T5)(["Good"], text_target=[target]))
    rows = iter([library(T5)("Good", text_target=each) for each in ("Gut", target)])
    assert [(each.code, each.examples) for each in tokviz.audit(rows, T5).findings] == [(code, (1,))]
    assert (
        codes(run(T5, ["Good"], targets=[target], task="train")) == codes(run(T5, batch=batch, task="train")) == [code]
    )


@pytest.mark.parametrize("missing", [None, math.nan, pd.NA])
@pytest.mark.parametrize("key", ["texts", "pairs", "completions"])
def test_a_missing_text_is_named_with_its_row(key, missing):
    with pytest.raises(TokvizError, match=rf"{key} holds \w+ in row 2, a missing value"):
        tokviz.encode("demo:bpe", **{"texts": ["a", "b"], key: pd.Series(["a", missing], dtype=object).tolist()})


def test_a_missing_content_is_named_with_its_row():
    chats = [[{"role": "user", "content": content}] for content in ("Hi", math.nan)]
    with pytest.raises(TokvizError, match="NaN in row 2, a missing value"):
        tokviz.encode("demo:bpe", chats=chats)


@pytest.mark.parametrize("missing", [None, math.nan])
@pytest.mark.parametrize(
    "fields",
    [
        lambda gap: {"labels": [1, gap]},
        lambda gap: {"labels": [[0.5], [gap]]},
        lambda gap: {"labels": [[-100, 1, -100], [-100, gap, -100]]},
        lambda gap: {"labels": [[-100, 1, -100], gap]},
        lambda gap: {"start_positions": [1, gap], "end_positions": [1, 1]},
        lambda gap: {"attention_mask": [[1, 1, 1], [1, gap, 1]]},
    ],
)
def test_a_missing_value_in_a_batch_is_the_one_error_and_has_its_row(fields, missing):
    batch = {"input_ids": [[2, 9, 3]] * 2, **fields(missing)}
    for given in (batch, repr(batch)):
        (error,) = [each for each in tokviz.audit(given, "demo:wordpiece").findings if each.severity != "note"]
        assert (error.code, error.cells, "in row 2" in error.message) == ("missing-value", ((1, 0, 3),), True)


def test_an_example_without_a_label_is_found_though_it_comes_first():
    rows = [{"input_ids": [2, 9, 3]}, {"input_ids": [2, 9, 3], "label": 1}]
    assert "in row 1" in found(tokviz.audit(rows, "demo:wordpiece"))["missing-value"].message


def test_an_empty_label_in_a_file_is_found_with_its_row(cli, tmp_path):
    rows = [{"input_ids": [2, 9, 3], "labels": None if number == 2500 else 1} for number in range(2600)]
    (file := tmp_path / "a.jsonl").write_text(jsonl(rows))
    (error,) = json.loads(cli("audit", "demo:wordpiece", file, "--json")[1])["findings"]
    assert (error["code"], error["examples"]) == ("missing-value", [2500])


def test_unshifted_decoder_inputs_are_named_beside_pad_in_the_labels():
    batch = dict(library(T5)(["Good day", "Yes"], text_target=["Guten Tag", "Ja"], padding=True))
    assert codes(run(T5, batch=batch | {"decoder_input_ids": batch["labels"]}, task="train")) == [
        "labels-misplaced",
        "pad-in-labels",
    ]
    shifted = [[0, *row[:-1]] for row in batch["labels"]]
    assert codes(run(T5, batch=batch | {"decoder_input_ids": shifted}, task="train")) == ["pad-in-labels"]


@pytest.mark.parametrize("task", [None, "classify"])
@pytest.mark.parametrize(
    ("checkpoint", "texts"),
    [
        (BERT, ["[CLS] Hi [SEP]"]),
        (BERT, ["[CLS] Hi"]),
        (ROBERTA, ["<s>Hi</s>", "Yes"]),
        (BERT, ["[CLS] a [SEP] b [SEP]"]),
    ],
)
def test_mending_a_double_bos_draws_no_new_finding(checkpoint, texts, task):
    report = run(checkpoint, texts, task=task, padding=True)
    assert set(codes(fixed(report, "double-bos"))) <= set(codes(report)) - {"double-bos", "special-token-in-text"}


def test_a_rendered_chat_on_one_line_is_quiet_once_its_double_bos_is_mended(tmp_path):
    from tokenizers import processors
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(ROBERTA, chat_template=LLAMA_2)
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A", pair="<s> $A $B", special_tokens=[("<s>", 0)]
    )
    chat = [{"role": role, "content": "Hi"} for role in ("user", "assistant", "user")]
    text = tokenizer.apply_chat_template(chat, tokenize=False)
    fix = found(tokviz.encode(tokenizer, text))["double-bos"].fixes[0]
    assert tokviz.encode(tokenizer, text, **fix.set).findings == ()
    assert "special-token-in-text" in found(tokviz.encode(tokenizer, "<s>a </s> b", **fix.set))


@pytest.mark.parametrize(
    ("checkpoint", "text", "fires"),
    [
        (GPT2, "She works as a ", True),
        (SMOL, "She works as a ", True),
        (GPT2, "She works as a", False),
        (GPT2, "She works as a\n", False),
        (T5, "She works as a ", False),
    ],
)
def test_a_prompt_that_ends_in_a_lone_space_is_found_typed_and_pasted(checkpoint, text, fires):
    typed = run(checkpoint, [text], task="generate")
    pasted = run(checkpoint, batch=dict(library(checkpoint)([text])), task="generate")
    assert ["prompt-ends-in-space" in codes(each) for each in (typed, pasted)] == [fires] * 2
    assert "prompt-ends-in-space" not in codes(run(checkpoint, [text], task="train", label_rule="mask"))


def test_a_space_that_the_generation_prompt_ends_in_is_meant():
    template = "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
    keys = {"chat_template": template + "{{ 'assistant: ' if add_generation_prompt }}", "task": "generate"}
    typed = run(GPT2, chats=[[{"role": "user", "content": "Hi"}]], add_generation_prompt=True, **keys)
    pasted = run(GPT2, batch={"input_ids": [typed.batch.rows[0].input_ids]}, **keys)
    assert "prompt-ends-in-space" not in codes(typed) + codes(pasted)


@pytest.mark.parametrize(("later", "fires"), [("B-PER", True), ("I-PER", False), (None, False)])
def test_a_b_tag_on_a_words_later_pieces_is_found(later, fires):
    from transformers import AutoConfig

    number = AutoConfig.from_pretrained(NER).label2id | {None: -100}
    encoded = library(NER)([["Ada", "Wolfgangsson", "Bob"]], is_split_into_words=True)
    words = encoded.word_ids()
    tags = [None if word is None else later if word == words[at - 1] else "B-PER" for at, word in enumerate(words)]
    report = run(NER, batch={**encoded, "labels": [[number[tag] for tag in tags]]}, task="train")
    assert codes(report) == (["tag-on-later-piece"] if fires else [])
    assert not fires or codes(fixed(report, "tag-on-later-piece")) == []


@pytest.mark.parametrize(
    ("checkpoint", "text", "mended"),
    [(BERT, "<s>A plum</s>", "A plum"), (T5, "a[SEP]b[SEP]", "a b"), (ROBERTA, "[CLS]A [MASK].", "A <mask>.")],
)
def test_mending_a_foreign_marker_draws_no_new_finding(checkpoint, text, mended):
    after = fixed(run(checkpoint, [text]), "foreign-marker")
    assert (after.case.texts, codes(after)) == ((mended,), [])


def test_masked_words_on_a_decoder_are_blamed_on_the_masking():
    tokenizer = copy.deepcopy(library(GPT2))
    tokenizer.mask_token = "!"
    result = tokviz.audit({"input_ids": [[464, 0, 318]], "labels": [[-100, 6766, -100]]}, tokenizer, task="train")
    assert "mlm=True" in found(result)["wrong-label"].message


@pytest.mark.parametrize("total", [2, 2600])
def test_prompt_and_completion_ids_in_a_file_are_joined(cli, tmp_path, total):
    (file := tmp_path / "a.jsonl").write_text(jsonl([{"prompt_ids": [464, 6766], "completion_ids": [318]}] * total))
    audited = json.loads(cli("audit", GPT2, file, "--json", "--task", "train")[1])
    assert [each["code"] for each in audited["findings"]] == ["eos-not-learned"]
    measured = json.loads(cli("lengths", GPT2, file, "--json")[1])
    assert (measured["max"], measured["learned"]["tokens"]) == (3, total)
    rows = execute(measured["python"])["tokenize"]({"prompt_ids": [[464, 6766]], "completion_ids": [[318]]})
    assert rows["input_ids"] == [[464, 6766, 318]]
