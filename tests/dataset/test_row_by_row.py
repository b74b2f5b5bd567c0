"""What must hold of any set: its findings and lengths are those of its rows checked one by one, in any order."""

import copy
import random
import threading
from collections import Counter, defaultdict

import pytest
from tokenizers import Regex, Tokenizer, normalizers, pre_tokenizers

import tokviz
from tests.support.data_files import jsonl
from tests.support.quick import skip_if_quick
from tests.support.running import BART, BERT, GPT2, ROBERTA, SMOL, T5, WAV2VEC, XLMR, library, run, since_v5
from tests.support.trl_templates import ONE, TEMPLATES, message, tokenizer_for
from tokviz.case import limits, settings_only
from tokviz.checkpoints import Reference, load
from tokviz.dataset.checking import cores
from tokviz.dataset.lengths.survey import survey
from tokviz.dataset.readers.data import open_data
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.table import ReadOptions
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE
from tokviz.errors import TokvizError
from tokviz.findings.registry import RULES
from tokviz.workers import Worker, WorkerError

WORDS = ["red", "The", "plum", "is", "tall.", "don't", "7", "1234", "user", "assistant", "é", "(a)", "New York"]
ODD = [
    *(" ", "  ", "\n", "\n\n", "\t", "\xa0", "\u200b", "\u0301", "\0", "\x07", "\x0b", "🤩", "深", "\n\n1", "  1", "<"),
    *("<think>", "</think>", "<|im_end|>", "<|endoftext|>", "<s>", "</s>", "[CLS]", "[SEP]", "[MASK]", "<mask>"),
    *("[UNK]", "x" * 101, "\nuser: a\nassistant: b"),
]
ROLES = [("user", "assistant")] * 4 + [("user", "assistant") * 2, ("system", "user", "assistant")] * 2 + [
    ("user", "assistant", "user"), ("user", "bot"), ("user",), ("assistant",),
]  # fmt: skip
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SPACED = "{% for m in messages %}{{ m.role }}: {{ m.content | trim }}{{ eos_token }}{% endfor %}"
READING = {
    "rewrites a word": CHATML.replace("m.content", "m.content.replace('plum', '')"),
    "drops a message": CHATML.replace("m.content", "m.content if '7' not in m.content else ''"),
    "writes other markers": CHATML.replace("<|im_end|>", "{{ '<|im_end|>' if 'plum' not in m.content }}"),
    "prompts otherwise": CHATML.replace("assistant\n", "assistant\n{{ 'Hm' if 'plum' in messages[-1].content }}"),
    "refuses": CHATML.replace("m.content", "raise_exception('No') if m.content.startswith('7') else m.content"),
    "leaves the last answer open": CHATML.replace("<|im_end|>", "{{ '<|im_end|>' if not loop.last }}"),
}
ABOUT_THE_CALL = {rule.code for rule in RULES if rule.is_about_the_call} - {"mask-mismatch", "no-pad-token"}


def texts(chance):
    while True:
        words, odd = " ".join(chance.choices(WORDS, k=chance.randint(1, 5))), chance.choice(ODD)
        forms = [words, odd + words, words + odd, words + odd + words + chance.choice(ODD), odd, ""]
        yield chance.choices(forms, [6, 3, 3, 3, 1, 0.2])[0]


def made(shape, total):
    """Rows of a file, each with the keys of its case."""
    chance = random.Random(0)
    text, training = texts(chance).__next__, {"task": "train", "label_rule": "answer"}
    for _ in range(total):
        one, other = text(), text()
        chat = [message(role, text()) for role in chance.choice(ROLES)]
        yield {
            "texts": ({"text": one}, {"texts": [one]}),
            "pairs": ({"text": one, "second": other}, {"texts": [one], "pairs": [other]}),
            "words": ({"tokens": ["A", one, other]}, {"words": [["A", one, other]]}),
            "completions": (
                {"prompt": one, "completion": other},
                {"texts": [one], "completions": [other], "append_eos": True, **training},
            ),
            "chats": ({"messages": chat}, {"chats": [chat], **training}),
        }[shape]


def as_a_set(checkpoint, rows, keys, pair=None):
    data = open_data([DataFile("a.jsonl", jsonl(rows).encode())], ReadOptions(pair and "text", pair))
    keys = {"checkpoint": str(checkpoint), **keys}
    return survey(data, load(Reference.of(settings_only(keys))), keys, lambda *_: None)


def holds_row_by_row(checkpoint, rows_and_cases, **keys):
    """It gives the codes that were found."""
    rows, alone = [], []
    for row, case in rows_and_cases:
        rows.append(row)
        try:
            alone.append(run(checkpoint, **{**case, **keys}))
        except TokvizError:
            alone.append(None)
    for order in (range(len(rows)), random.Random(1).sample(range(len(rows)), len(rows))):
        reports, wanted = [alone[number] for number in order], defaultdict(list)
        for place, report in enumerate(reports):
            for key in {(each.code, each.severity) for each in (report.findings if report else ())}:
                wanted[key] += [place] if key[0] not in ABOUT_THE_CALL else []
        measured = as_a_set(checkpoint, [rows[number] for number in order], keys, "second" in rows[0] and "second")
        tally, batches = measured.tally, [report.batch for report in reports if report]
        found = {key: (each.rows, [row.number - 1 for _, row in each.first]) for key, each in tally.found.items()}
        assert found == {key: (len(places), places[:10]) for key, places in wanted.items() if places}
        assert tally.sizes.counts == Counter(len(batch.rows[0]) for batch in batches)
        assert tally.skipped.total == reports.count(None)
        assert tally.unknown_tokens == sum(len(each.unknown(n)) for each in batches for n in range(len(each.sources)))
        assert not [each for each in measured.findings(None) if "random" in each.finding.detail]
    return {code for code, _ in found}


@pytest.mark.parametrize("shape", ["texts", "pairs"])
@pytest.mark.parametrize(
    "checkpoint", ["demo:bpe", "demo:wordpiece", BERT, GPT2, ROBERTA, BART, T5, XLMR, SMOL, WAV2VEC]
)
def test_plain_texts_get_the_findings_and_lengths_of_each_alone(checkpoint, shape):
    assert len(holds_row_by_row(checkpoint, made(shape, 250))) >= 2


@pytest.mark.parametrize(
    "keys",
    [
        {"task": "train", "append_eos": False, "label_rule": "pad-id"},
        {"task": "train", "pad_fix": "eos-as-pad", "append_eos": True, "label_rule": "pad-id"},
        {"task": "generate"},
        {"task": "classify"},
        {"added_tokens": ["New York", "lum", {"content": "is", "lstrip": True}]},
        {"added_tokens": [{"content": tag, "special": True} for tag in ("<think>", "</think>")]},
    ],
    ids=str,
)
@pytest.mark.parametrize("checkpoint", ["demo:bpe", SMOL])
def test_a_task_or_an_added_token_changes_a_set_as_it_changes_each_row(checkpoint, keys):
    assert holds_row_by_row(checkpoint, made("texts", 120), **keys)


def test_texts_give_the_same_whether_or_not_the_chunk_before_was_messy(monkeypatch):
    monkeypatch.setattr("tokviz.dataset.readers.rows._CHUNK_ROWS", 20)
    clean = [({"text": "A plum"}, {"texts": ["A plum"]})] * 40
    assert "unknown-tokens" in holds_row_by_row("demo:wordpiece", [*made("texts", 100), *clean, *made("texts", 60)])


@pytest.mark.parametrize(
    ("checkpoint", "shape", "keys"),
    [
        ("demo:bpe", "chats", {"chat_template": PLAIN_TEMPLATE}),
        ("demo:bpe", "completions", {}),
        ("demo:wordpiece", "words", {}),
        (SMOL, "chats", {}),
        (SMOL, "chats", {"label_rule": "mask"}),
        (SMOL, "chats", {"task": "generate"}),
        (SMOL, "completions", {}),
        (GPT2, "chats", {"chat_template": SPACED}),
        *((SMOL, "chats", {"chat_template": template}) for template in READING.values()),
    ],
)
def test_chats_completions_and_words_get_the_findings_and_lengths_of_each_alone(checkpoint, shape, keys):
    assert len(holds_row_by_row(checkpoint, made(shape, 100), **keys)) >= 2


def test_rows_of_ids_get_the_findings_of_each_alone():
    keys, chance, rows = {"chat_template": PLAIN_TEMPLATE, "task": "train"}, random.Random(0), []
    for _, case in made("chats", 80):
        (row,) = run("demo:bpe", **{**case, **keys}).batch.rows
        ids, labels, cut = row.input_ids, row.labels, chance.choice([None, None, -3, 9])
        labels = chance.choice([labels, labels, ids, [*labels[1:], -100], [-100] * len(ids)])
        rows.append({"input_ids": ids[:cut], "labels": labels[:cut]})
    found = holds_row_by_row("demo:bpe", ((row, {"batch": row}) for row in rows), **keys)
    assert {"nothing-to-learn", "labels-already-shifted", "prompt-is-trained", "answer-truncated"} <= found


@pytest.mark.parametrize("name", {text: name for name, text in TEMPLATES.items()}.values())
def test_chats_in_each_of_trls_templates_have_the_librarys_lengths(tmp_path, name):
    tokenizer = tokenizer_for(name)
    tokenizer.save_pretrained(tmp_path)

    def length(chat):
        try:
            return len(tokenizer.apply_chat_template(chat, return_dict=True)["input_ids"])
        except Exception:
            return None

    chats = [ONE, *(row["messages"] for row, _ in made("chats", 30))]
    if length(ONE) is None:  # Some templates take a content only in parts.
        chats = [[each | {"content": [{"type": "text", "text": each["content"]}]} for each in chat] for chat in chats]
    tally = as_a_set(tmp_path, [{"messages": chat} for chat in chats], {}).tally
    assert tally.sizes.counts == Counter(filter(None, map(length, chats)))


@pytest.mark.parametrize("place", [0, 9])
def test_a_row_whose_offsets_go_astray_is_found_wherever_it_stands(place):
    rows = [{"text": "A plain row"}] * 9
    rows.insert(place, {"text": "\x0bHello there world"})
    (found,) = tokviz.audit(rows, XLMR).findings
    assert (found.code, found.count, found.examples) == ("offsets-misaligned", 1, (place,))


def saved(folder, backend, **tokens):
    from transformers import PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, chat_template=SPACED, **tokens)
    tokenizer.save_pretrained(folder)
    return tokenizer


def assert_counted_as_the_library_does(lengths, save, folder, tokenizer, answers):
    rows = [{"messages": [ONE[0], message("assistant", answer)]} for answer in answers]
    wanted = [len(tokenizer.apply_chat_template(row["messages"], return_dict=True)["input_ids"]) for row in rows]
    report = lengths(save("a.jsonl", jsonl(rows)), "--max-length", max(wanted), checkpoint=folder)
    assert (report["tokens"], report["answers_cut"] or 0) == (sum(wanted), 0)


def test_code_among_chats_is_counted_as_a_chain_of_splits_cuts_it(lengths, save, tmp_path):
    backend = Tokenizer.from_str(library(GPT2).backend_tokenizer.to_str())
    splits = (r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+")
    backend.pre_tokenizer = pre_tokenizers.Sequence([
        *(pre_tokenizers.Split(Regex(pattern), "isolated") for pattern in splits),
        pre_tokenizers.Digits(individual_digits=True),
        pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
    ])  # fmt: skip
    tokenizer = saved(tmp_path / "coder", backend, eos_token="<|endoftext|>")
    answers = ["if a <= b + 1 == c:\n    x += y | z" if number % 10 == 3 else "A plum." for number in range(200)]
    assert_counted_as_the_library_does(lengths, save, tmp_path / "coder", tokenizer, answers)


def test_one_chat_with_an_added_token_of_several_words_is_counted_as_the_library_does(lengths, save, tmp_path):
    backend = Tokenizer.from_str(library(XLMR).backend_tokenizer.to_str())
    backend.normalizer, backend.pre_tokenizer = normalizers.Replace(" ", "▁"), pre_tokenizers.Metaspace()
    backend.add_tokens(["New York City"])
    tokenizer = saved(tmp_path / "added", backend, eos_token="</s>")
    answers = ["In New York City today." if number == 77 else "In Rome today." for number in range(200)]
    assert_counted_as_the_library_does(lengths, save, tmp_path / "added", tokenizer, answers)


def test_a_class_that_encodes_in_its_own_way_is_asked_and_not_its_backend():
    tokenizer = copy.deepcopy(library("demo:bpe"))

    class Shouting(type(tokenizer)):
        def __call__(self, text=None, *more, **keys):
            return super().__call__([each.upper() for each in text] if isinstance(text, list) else text, *more, **keys)

    tokenizer.__class__ = Shouting
    found = tokviz.audit([{"text": "a"}, {"text": "the blue sky"}], tokenizer).to_dict()
    assert found["max"] == len(library("demo:bpe")("THE BLUE SKY")["input_ids"])


@since_v5
def test_each_row_that_drifts_is_counted(lengths, save):
    rows = [{"messages": [message("user", "Count."), message("assistant", f"So:{gap}1")]} for gap in (" ", "\n\n") * 50]
    (finding,) = lengths(save("a.jsonl", jsonl(rows)), checkpoint=SMOL)["findings"]
    assert (finding["code"], finding["count"], finding["examples"][:3]) == ("class-drift", 50, [1, 3, 5])


def test_a_text_too_long_for_the_rules_is_counted_and_named():
    long = "🤩 " + "the " * (limits.CHARACTERS // 4)
    found = tokviz.audit([{"text": "the sky"}, {"text": long}], "demo:wordpiece").to_dict()
    assert {each["code"]: each["examples"] for each in found["findings"]}["row-unchecked"] == [1]
    assert found["max"] == len(library("demo:wordpiece")(long)["input_ids"])


def test_a_tag_in_other_letter_case_is_found_across_rows():
    rows = [{"tokens": ["the", "sky"], "ner_tags": ["O", "B-LOC"]} for _ in range(600)]
    rows[599]["ner_tags"][1] = "b-loc"
    (found,) = tokviz.audit(rows, "demo:wordpiece").findings
    assert (found.code, found.examples, "“B-LOC”" in found.headline) == ("unknown-tag", (599,), True)


@pytest.mark.parametrize("place", [0, 10])
def test_a_sentence_without_tags_hides_no_tags_of_the_others(place):
    rows = [{"tokens": ["the", "sky"], "ner_tags": ["O", tag]} for tag in ["B-LOC"] * 9 + ["b-loc"]]
    rows.insert(place, {"tokens": ["the"], "ner_tags": []})
    found = tokviz.audit(iter(rows), "demo:wordpiece")
    assert [each.count for each in found.findings if each.code == "unknown-tag"] == [1]


def test_what_was_not_checked_in_one_row_is_named_wherever_it_stands():
    rows = [{"input_ids": [50, 60], "labels": [50, 60]}] * 1100 + [{"input_ids": [50, 60]}]
    first, last = (tokviz.audit(iter(order), "demo:bpe").to_dict() for order in (rows, rows[::-1]))
    assert (first["checked"], first["not_checked"]) == (last["checked"], last["not_checked"])
    assert "labels of some rows" in [each["what"] for each in first["not_checked"]]


@pytest.mark.parametrize("shape", ["texts", "chats"])
@pytest.mark.parametrize("is_killed", [False, True])
def test_helpers_on_other_cores_change_no_figure_even_if_one_dies(monkeypatch, shape, is_killed):
    skip_if_quick("a new process")
    rows, keys = [row for row, _ in made(shape, 400)], {"chat_template": PLAIN_TEMPLATE, "pad_fix": "add-pad"}
    monkeypatch.setattr("tokviz.dataset.readers.rows._CHUNK_ROWS", 20)
    monkeypatch.setattr(cores, "_SECONDS_ALONE", 1e9)

    def outcome():
        measured = as_a_set("demo:bpe", rows, keys)
        return measured.tally.sizes, measured.tally.learned, [each.finding for each in measured.findings(30)]

    alone, given, start, submit = outcome(), [], cores._Helper.__init__, cores._Helper.submit

    def start_and_wait(helper, *arguments):
        start(helper, *arguments)
        helper._ready.result()

    def note_and_submit(helper, *arguments):
        given.append(future := submit(helper, *arguments))
        if len(given) == 1:
            future.result()
        elif is_killed:
            helper._worker.stop()
        return future

    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    monkeypatch.setattr(cores, "_SECONDS_ALONE", 0)
    monkeypatch.setattr(cores._Helper, "__init__", start_and_wait)
    monkeypatch.setattr(cores._Helper, "submit", note_and_submit)
    assert outcome() == alone
    assert given[0].result().sizes.counts.total() > 0


def test_a_helper_that_is_stopped_before_it_has_the_tokenizer_starts_no_new_process():
    skip_if_quick("a new process")
    is_sending, is_stopped, worker = threading.Event(), threading.Event(), Worker()

    class SlowToSend:
        def __reduce__(self):
            is_sending.set()
            is_stopped.wait()
            return int, ()

    worker.start()
    helper = cores._Helper(worker, SlowToSend())
    is_sending.wait()
    helper.stop()
    is_stopped.set()
    assert isinstance(helper._ready.exception(), WorkerError)
    assert worker.pid is None


def rows_in(_, part):
    return len(part)


def test_rows_that_cannot_be_sent_to_a_helper_are_checked_here(monkeypatch):
    skip_if_quick("a new process")

    checker = as_a_set("demo:bpe", [{"text": "A plum"}], {}).tally.checker
    start = cores._Helper.__init__

    def start_and_wait(helper, *arguments):
        start(helper, *arguments)
        helper._ready.result()

    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    monkeypatch.setattr(cores, "_SECONDS_ALONE", 0)
    monkeypatch.setattr(cores._Helper, "__init__", start_and_wait)
    parts = [[threading.Lock()] * size for size in range(1, 30)]
    assert list(cores.on_all_cores(rows_in, checker, parts)) == list(range(1, 30))
