"""A finding about a chat names the cause that holds, and its advice runs."""

import copy
import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.formats import bpe_gguf, llama
from tests.support.quick import import_torch
from tests.support.running import GPT2, SMOL, codes, finding, fixed, library, run
from tests.support.template_forms import END, FORMS, MARKERS, TOOLS, calling, chat_with, template
from tests.support.tiny_models import tiny_config, tiny_model
from tests.support.trl_templates import ONE, REASONED, TEMPLATES, TWO, chats_for, message, tokenizer_for
from tokviz import TokvizError
from tokviz.encoding.chats.mends import all_mends, mended

CALLS = "{% for c in m.tool_calls %}{{ c.function.name }}{{ c.function.arguments | tojson }}{% endfor %}"
OBJECT = {"word": "plum"}
IN_PARTS = [each | {"content": [{"type": "text", "text": each["content"]}]} for each in ONE]
needs_trl = pytest.mark.skipif(not TEMPLATES, reason="needs trl: run the tests without --no-torch")


def chatml(said, end="<|im_end|>"):
    turn = f"<|im_start|>{{{{ m.role }}}}\n{said}{end}\n"
    return template(turn, turn, turn, "<|im_start|>assistant\n")


def marked(block):
    turn = "<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n"
    return template(turn, f"<|im_start|>assistant\n{block}{{{{ '\\n' }}}}", turn, "<|im_start|>assistant\n")


OUTSIDE = marked("{% generation %}{{ m.content }}{% endgeneration %}<|im_end|>")
INSIDE = marked("{% generation %}{{ m.content }}<|im_end|>{% endgeneration %}")


def faults(report):
    return [each.code for each in report.findings if each.severity != "note"]


def words(found):
    return json.dumps(found.to_dict())


def ran(code, **variables):
    exec(code, variables)
    return variables


def advised(chat, code):
    return [ran(code, message=each)["message"] for each in copy.deepcopy(chat)]


def masks(chat_template=None, chat=ONE):
    keys = {"return_dict": True, "return_assistant_tokens_mask": True, "chat_template": chat_template}
    return dict(library(SMOL).apply_chat_template(chat, **keys))


@pytest.mark.parametrize(
    ("said", "chat", "cause"),
    [
        ("{{ m.content[0].text + '' }}", ONE, "wants a list of parts"),
        ("{{ m.content + '' }}", IN_PARTS, "wants a string: join"),
        ("{{ m.content + '' }}" + CALLS, chat_with(calling(None)), "content is null"),
        ("{{ m.content }}" + CALLS.replace("tojson", "items | list"), chat_with(calling()), "as an object"),
        ("{{ m.content }}" + CALLS.replace("| tojson", "+ ''"), chat_with(calling("", OBJECT)), "as JSON"),
        ("{{ m.content + '' }}" + CALLS.replace("tojson", "items | list"), chat_with(calling(None)), "null.*an object"),
        ("{{ tools | length }}{{ m.content }}", ONE, "want of tools"),
        ("{{ raise_exception('No.') }}", [message("human", "Hi"), calling(None)], "Mend it, or the chat"),
        ("{{ raise_exception('No.') if 'plum' in m.content }}{{ m.content }}", ONE, "Mend it, or the chat"),
    ],
    ids=range(9),
)
def test_a_refusal_names_only_the_change_that_makes_the_template_take_the_chat(said, chat, cause):
    with pytest.raises(TokvizError, match=cause) as refusal:
        run(SMOL, chats=[chat], chat_template=chatml(said))
    assert ("arguments are" in str(refusal.value)) == ("object" in cause or "JSON" in cause)


@pytest.mark.parametrize(
    ("said", "chat", "code", "cause"),
    [
        ("{% for part in m.content %}{{ part.text }}{% endfor %}", ONE, "template-drops-content", "list of parts"),
        ("{{ m.content if m.content is string }}", IN_PARTS, "template-drops-content", "wants a string"),
        (
            "{% if m.content is not string %}" + CALLS + "{% else %}{{ m.content }}{% endif %}",
            chat_with(calling("", OBJECT)),
            "template-drops-content",
            "content of null",
        ),
        ("{{ m.reasoning }}{{ m.content }}", REASONED, "template-drops-content", "key reasoning"),
        ("{{ m.reasoning }}{{ m.content }}", [*REASONED, *ONE], "template-drops-content", "key reasoning"),
        ("{{ m.get('content') }}" + CALLS, chat_with(calling(None, OBJECT)), "content-not-text", "null"),
        ("{{ m.content }}", IN_PARTS, "content-not-text", "list of parts"),
        ("{{ m.content }}" + CALLS, chat_with(calling()), "arguments-encoded-twice", "JSON inside"),
        ("{{ m.content }}", [message("human", "Hi"), ONE[1]], "unknown-role", "human"),
    ],
    ids=range(9),
)
def test_a_message_in_the_wrong_form_is_mended_by_the_fix_and_by_its_code(said, chat, code, cause):
    keys = {"chat_template": chatml(said)}
    report = run(SMOL, chats=[chat], **keys)
    assert cause in finding(report, code).message
    after = fixed(report, code)
    assert codes(after) == []
    assert advised(chat, finding(report, code).fixes[0].code) == after.case.to_dict()["chats"][0]


def test_the_code_of_every_mend_does_what_was_tried():
    chat = [message("human", "Hi"), *IN_PARTS, REASONED[3], calling(None), calling("", OBJECT)]
    for mend in all_mends(chat, "{{ m.reasoning }}"):
        assert advised(chat, mend.code) == mended(chat, mend) != chat, mend.label


def test_a_content_of_null_is_rendered_as_the_library_renders_it():
    chat, written = chat_with(calling(None)), chatml("{{ m.content }}{{ m.content is defined }}")
    expected = library(SMOL).apply_chat_template(chat, chat_template=written, tokenize=False)
    assert run(SMOL, chats=[chat], chat_template=written).batch.sources[0].text == expected


def test_no_form_is_blamed_where_none_helps_or_none_is_needed():
    assert finding(run(SMOL, chats=[chat_with(calling())]), "template-drops-content").fixes == ()
    chat = [message("user", "None of them."), calling(None, OBJECT)]
    assert codes(run(SMOL, chats=[chat], chat_template=chatml("{{ m.content or '' }}" + CALLS))) == []


def test_a_mask_of_zeros_is_put_down_to_the_template_only_where_that_has_no_block():
    report = run(SMOL, batch=masks(), task="train")
    assert "because the template has no {% generation %}" in finding(report, "nothing-to-learn").detail
    assert faults(fixed(report, "nothing-to-learn")) == []
    other = finding(run(SMOL, batch=masks(), task="train", chat_template=INSIDE), "nothing-to-learn")
    assert "may have no {% generation %}" in other.detail
    cut = {name: values[:4] for name, values in masks(INSIDE).items()}
    assert "cut off" in finding(run(SMOL, batch=cut, task="train", chat_template=INSIDE), "nothing-to-learn").detail


def test_an_end_marker_outside_the_generation_block_is_not_put_down_to_pad():
    assert library(SMOL).pad_token == library(SMOL).eos_token
    reports = {
        "lies outside the template's {% generation %}": [
            run(SMOL, chats=[ONE], chat_template=OUTSIDE, task="train", label_rule="answer"),
            run(SMOL, batch=masks(OUTSIDE), chat_template=OUTSIDE, task="train"),
        ],
        "may lie outside the template's {% generation %}": [run(SMOL, batch=masks(OUTSIDE), task="train")],
    }
    for cause, alike in reports.items():
        for found in (finding(report, "eos-not-learned") for report in alike):
            assert cause in found.detail
            assert "PAD" not in words(found)
    assert faults(run(SMOL, batch=masks(INSIDE), chat_template=INSIDE, task="train")) == []


def test_pad_is_named_as_the_cause_where_the_labels_are_the_usual_collators():
    ids, eos = masks()["input_ids"], library(SMOL).eos_token_id
    labels = [-100 if id == eos else id for id in ids]
    usual = run(SMOL, batch={"input_ids": ids, "labels": labels}, task="train")
    assert "usual collator does that when PAD is EOS" in finding(usual, "eos-not-learned").detail
    other = run(SMOL, batch={"input_ids": ids, "labels": [-100] * (len(ids) - 7) + labels[-7:]}, task="train")
    assert "may have been" in finding(other, "eos-not-learned").detail


def test_labels_by_the_mask_keep_the_eos_and_leave_out_the_padding():
    import_torch()
    tokenizer = library(SMOL)
    report = run(SMOL, ["Hi there<|im_end|>"], task="train", label_rule="pad-id")
    example = dict(tokenizer("Hi there<|im_end|>", padding="max_length", max_length=5, padding_side="right"))
    made = ran(finding(report, "eos-not-learned").fixes[0].code, example=example, tokenizer=tokenizer)
    assert made["collator"]([example])["labels"].tolist() == [[*report.batch.rows[0].input_ids, -100, -100]]


def test_the_advised_collator_keeps_a_masked_prompt_and_the_advised_spans_are_the_answers():
    import_torch()
    whole, answers = (run(SMOL, chats=[ONE], task="train", label_rule=rule) for rule in ("mask", "answer"))
    (row,), (source,), tokenizer = answers.batch.rows, answers.batch.sources, library(SMOL)
    collator = ran(finding(whole, "prompt-is-trained").fixes[0].code, tokenizer=tokenizer)["collator"]
    assert collator([{"input_ids": row.input_ids, "labels": row.labels}])["labels"].tolist() == [row.labels]
    made = ran(finding(answers, "no-assistant-mask").fixes[0].code, texts=[source.text])
    assert made["answers"] == [list(source.answers)]


@pytest.mark.parametrize("is_pasted", [False, True])
def test_the_code_that_registers_an_end_marker_makes_the_model_stop_at_it(is_pasted):
    import_torch()
    keys = {"chat_template": chatml("{{ m.content }}"), "task": "train"}
    report = run("demo:bpe", chats=[ONE], **keys)
    if is_pasted:
        report = run("demo:bpe", batch={"input_ids": report.batch.rows[0].input_ids}, **keys)
    tokenizer = copy.deepcopy(library("demo:bpe"))
    model = tiny_model(tiny_config("llama", vocab_size=len(tokenizer)), "AutoModelForCausalLM")
    ran(finding(report, "turn-end-not-a-stop").fixes[0].code, model=model, tokenizer=tokenizer)
    (id,) = tokenizer("<|im_end|>", add_special_tokens=False)["input_ids"]
    assert id in model.generation_config.eos_token_id
    assert id < model.get_input_embeddings().num_embeddings


def test_the_advised_eos_closes_a_turn():
    def report(end):
        written = "{% for m in messages %}{{ m.content }}" + end + "{% endfor %}"
        return run("demo:bpe", chats=[ONE], chat_template=written, task="generate")

    assert "turn-end-not-a-stop" not in codes(report(finding(report(""), "turn-end-not-a-stop").fixes[0].code))


def test_a_ggufs_control_token_becomes_a_stop_as_the_files_eot(tmp_path):
    pytest.importorskip("gguf", reason="needs the extra dev-formats")
    file = bpe_gguf(tmp_path / "model.gguf", SMOL)
    keys = {"chats": [ONE[:1]], "task": "generate", "add_generation_prompt": True}
    marker = "<jupyter_script>"
    keys["chat_template"] = chatml("{{ m.content }}", marker)
    (fix,) = finding(run(file, **keys), "turn-end-not-a-stop").fixes
    assert llama(file).detokenize(llama(file).tokenize(marker.encode(), special=True)) == b""
    assert '"stop"' not in fix.code
    program, *arguments = shlex.split(fix.code)
    subprocess.run([Path(sys.executable).with_name(program), *arguments], cwd=tmp_path, input=b"YES\n", check=True)
    assert "turn-end-not-a-stop" not in codes(run(tmp_path / "mended.gguf", **keys))

    keys["chat_template"] = chatml("{{ m.content }}", "<done>")
    (fix,) = finding(run(file, **keys), "turn-end-not-a-stop").fixes
    (stop,) = json.loads(f"{{{fix.code}}}")["stop"]
    assert (llama(file).detokenize(llama(file).tokenize(stop.encode(), special=True)), fix.set) == (b"<done>", {})


@needs_trl
@pytest.mark.parametrize(
    ("stops", "missing"),
    [(["<|return|>", "<|call|>"], None), (["<|return|>"], "<|call|>"), (["<|call|>"], "<|return|>")],
)
def test_harmony_must_stop_after_an_answer_and_after_a_call(stops, missing, tmp_path):
    tokenizer = tokenizer_for("gptoss")
    tokenizer.save_pretrained(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "llama", "vocab_size": len(tokenizer)}))
    stop_ids = tokenizer.convert_tokens_to_ids(stops)
    (tmp_path / "generation_config.json").write_text(json.dumps({"eos_token_id": stop_ids}))
    typed = run(tmp_path, chats=[chat_with(calling("", OBJECT))], task="train", label_rule="mask")
    pasted = run(tmp_path, batch={"input_ids": typed.batch.rows[0].input_ids}, task="train")
    asking = run(tmp_path, chats=[ONE[:1]], tools=TOOLS, task="generate", add_generation_prompt=True)
    for report in (typed, pasted, asking):
        assert faults(report) == (["turn-end-not-a-stop"] if missing else [])
        assert not missing or missing in finding(report, "turn-end-not-a-stop").headline
    if missing == "<|call|>":
        assert faults(run(tmp_path, chats=[TWO], task="train", label_rule="mask")) == []


@needs_trl
@pytest.mark.parametrize("name", ["phi4", "phi4_mini", "phi4_mini_reasoning", "qwen3", "llama3"])
@pytest.mark.parametrize("system", [[], [message("system", "Be brief.")]], ids=["no system", "system"])
def test_two_conversations_in_a_row_are_found_or_said_not_to_be_checked(name, system, tmp_path):
    tokenizer = tokenizer_for(name)
    tokenizer.save_pretrained(tmp_path)
    ids = tokenizer.apply_chat_template([*system, *ONE], return_dict=True)["input_ids"]

    def outcome(**fields):
        report = run(tmp_path, batch={"input_ids": ids * 2, "labels": ids * 2, **fields}, task="train")
        gaps = [gap["what"] for gap in report.to_dict()["not_checked"]]
        return "packed-without-positions" in codes(report), "packing" in gaps

    is_hidden = name in ("phi4", "qwen3") and not system
    assert outcome() == (not is_hidden, is_hidden)
    assert outcome(seq_lengths=[len(ids)] * 2) == (False, False)


@needs_trl
def test_a_bos_between_two_conversations_shows_the_second_though_the_template_writes_none(tmp_path):
    tokenizer = tokenizer_for("phi4")
    tokenizer.save_pretrained(tmp_path)
    ids = tokenizer.apply_chat_template(ONE, return_dict=True)["input_ids"]
    assert "packed-without-positions" in codes(run(tmp_path, batch={"input_ids": [*ids, tokenizer.bos_token_id, *ids]}))


def test_two_conversations_in_one_typed_text_are_found_as_in_its_ids():
    text = library(SMOL).apply_chat_template(ONE, tokenize=False)
    assert "packed-without-positions" in codes(run(SMOL, [text * 2], task="train"))
    assert "packed-without-positions" not in codes(run(SMOL, [text], task="train"))


@pytest.mark.parametrize("name", [name for name in TEMPLATES if not name.endswith("_training")][1::6])
def test_a_missing_generation_prompt_is_found_alike_in_messages_text_and_ids(name, tmp_path):
    tokenizer = tokenizer_for(name)
    tokenizer.save_pretrained(tmp_path)
    chat = chats_for(tokenizer)[1][:3]
    for prompt in (False, True):
        typed = run(tmp_path, chats=[chat], task="generate", add_generation_prompt=prompt)
        text = run(tmp_path, [typed.batch.sources[0].text], task="generate", add_special_tokens=False)
        pasted = run(tmp_path, batch={"input_ids": typed.batch.rows[0].input_ids}, task="generate")
        assert len({"no-generation-prompt" in faults(report) for report in (typed, text, pasted)}) == 1


def test_the_advice_for_pasted_ids_opens_the_answer():
    tokenizer = library(SMOL)
    for ids, severity in ((masks(chat=ONE[:1])["input_ids"], "warning"), (tokenizer("Hi")["input_ids"], "note")):
        found = finding(run(SMOL, batch={"input_ids": ids}, task="generate"), "no-generation-prompt")
        batch = ran(found.fixes[0].code, tokenizer=tokenizer, messages=ONE[:1])["batch"]
        assert (found.severity, codes(run(SMOL, batch=dict(batch), task="generate"))) == (severity, [])


def test_plain_strings_for_a_chat_model_get_a_note_whether_typed_or_pasted():
    keys = {"task": "train", "label_rule": "mask"}
    for checkpoint, text in (
        (SMOL, "Q: A fruit? A: Plum.<|im_end|>"),
        (SMOL, library(SMOL).apply_chat_template(ONE, tokenize=False)),
        (GPT2, f"Q: A fruit? A: Plum.{END}"),
    ):
        typed = run(checkpoint, [text], **keys)
        ids = typed.batch.rows[0].input_ids
        pasted = run(checkpoint, batch={"input_ids": ids, "labels": ids}, task="train")
        for report in (typed, pasted):
            assert ("template-not-applied" in codes(report)) == (checkpoint == SMOL and text.startswith("Q"))
            assert faults(report) == []
    completed = run(SMOL, ["A fruit?"], completions=[" Plum."], **keys)
    assert "template-not-applied" not in codes(fixed(completed, "template-not-applied"))


def test_a_chat_whose_turns_cannot_be_split_is_not_taken_for_a_plain_string():
    form = FORMS["an instruction follows the last message, and a call is not closed"]
    keys = {"task": "train", "added_tokens": MARKERS, "chat_template": form.template}
    ids = run("demo:bpe", chats=[ONE], tools=TOOLS, **keys).batch.rows[0].input_ids
    assert "template-not-applied" not in codes(run("demo:bpe", batch={"input_ids": ids, "labels": ids}, **keys))


def test_labels_that_all_land_on_the_padding_are_misplaced_and_nothing_else():
    eos = 50256
    long, short = [10, 11, 12, 13, 14, 15, 16, eos], [20, 21, eos]
    batch = {
        "input_ids": [long, [eos] * 5 + short],
        "attention_mask": [[1] * 8, [0] * 5 + [1] * 3],
        "labels": [long, short + [-100] * 5],
    }
    report = run(GPT2, batch=batch, task="train")
    assert [code for code in faults(report) if code != "left-padded-positions"] == ["labels-misplaced"]
    assert fixed(report, "labels-misplaced").batch.rows[1].labels == [-100] * 5 + short


@pytest.mark.parametrize(
    ("code", "labels", "mask"),
    [
        ("labels-already-shifted", [-100, 12, 50256, -100, -100], [1, 1, 1, 1, 0]),
        ("labels-already-shifted", [-100, 12, 50256, -100, -100], None),
        ("labels-on-padding", [-100, -100, 12, 50256, 50256], [1, 1, 1, 1, 0]),
    ],
)
def test_the_code_for_misplaced_labels_gives_those_of_the_fix_and_keeps_a_prompt_masked(code, labels, mask):
    torch = import_torch()
    batch = {"input_ids": [[10, 11, 12, 50256, 50256]], "labels": [labels]} | (
        {"attention_mask": [mask]} if mask else {}
    )
    (fix,) = finding(run(GPT2, batch=batch, task="train"), code).fixes
    made = ran(fix.code, batch={name: torch.tensor(rows) for name, rows in batch.items()})["batch"]
    assert made["labels"].tolist() == fix.set["batch"]["labels"]


def test_the_code_that_aligns_tags_clears_its_finding():
    keys, tags = {"task": "classify"}, [1, 0, 2]
    batch = library("demo:wordpiece")([["Unbelievably", "blue", "skies"]], is_split_into_words=True)
    ids = batch["input_ids"][0]
    wrong = run("demo:wordpiece", batch={"input_ids": ids, "labels": tags + [-100] * (len(ids) - 3)}, **keys)
    labels = ran(finding(wrong, "tags-misaligned").fixes[0].code, batch=batch, row=0, tags=tags)["labels"]
    assert "tags-misaligned" not in codes(run("demo:wordpiece", batch={"input_ids": ids, "labels": labels}, **keys))
