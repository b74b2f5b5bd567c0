"""Turns and their rules on templates of unusual shapes."""

import json

import pytest

from tests.support.quick import import_torch
from tests.support.running import SMOL, codes, execute, finding, fixed, library, run
from tests.support.tiny_models import tiny_config, tiny_model
from tests.support.trl_templates import ONE, REASONED, TOOL, TWO, message
from tokviz import TokvizError
from tokviz.encoding.chats.rendering import PLAIN_TEMPLATE
from tokviz.views.conversations import conversations
from tokviz.views.terminal.report import plain_text

EOS = "<|endoftext|>"
MARKERS = [{"content": f"<{name}>", "special": True} for name in ("turn", "user", "bot", "tool", "done")]
CALLS = "{% for c in m.tool_calls %}call {{ c.function.name }} with {{ c.function.arguments | tojson }}{% endfor %}"


def each(body, prompt, head=""):
    return (
        head + "{% for m in messages %}" + body + "{% endfor %}{% if add_generation_prompt %}" + prompt + "{% endif %}"
    )


def by_role(user, answer, prompt="", head=""):
    return each("{% if m.role == 'assistant' %}" + answer + "{% else %}" + user + "{% endif %}", prompt, head)


SAID = "{{ m.content }}"
NAMED = each("<turn>{{ m.role }}\n" + SAID + CALLS + "{{ eos_token }}\n", "<turn>assistant\n")
SHAPES = {
    "named": (NAMED, EOS),
    "two closers": (by_role(f"<user>{SAID}<done>", f"<bot>{SAID}<done>{EOS}", "<bot>"), f"<done>{EOS}"),
    "no header": (by_role(f"[ASK]{SAID}[/ASK]", SAID + EOS), EOS),
    "a date": (by_role(f"<user>{SAID}", f"<bot>{SAID}{EOS}", "<bot>", "<turn>{{ strftime_now('%c') }}"), EOS),
    "plain words": (by_role("### Question:\n" + SAID + "\n\n", f"### Reply:\n{SAID}{EOS}", "### Reply:\n"), EOS),
    "on one line": (by_role(f"USER: {SAID} ", f"ASSISTANT:{SAID}{EOS}", "ASSISTANT:", "A talk. "), EOS),
}
OPEN_ENDED = by_role(f"<user>{SAID}", "<bot>" + SAID + "{% if not loop.last %}" + EOS + "{% endif %}", "<bot>")


def typed(chats, template=NAMED, checkpoint="demo:bpe", **keys):
    keys = {"task": "train", "label_rule": "answer", "added_tokens": MARKERS, **keys}
    return run(checkpoint, chats=chats, chat_template=template, **keys)


def pasted(report, **fields):
    batch = {name: [getattr(row, name) for row in report.batch.rows] for name in ("input_ids", "labels")} | fields
    keys = {"task": "train", "added_tokens": MARKERS, "chat_template": report.case.chat_template}
    return run(report.case.checkpoint, batch=batch, **keys)


def faults(report):
    ignored = ("no-assistant-mask", "id-out-of-range")
    return [each.code for each in report.findings if each.severity != "note" and each.code not in ignored]


def learned(report):
    return report.batch.checkpoint.decode([label for label in report.batch.rows[0].labels if label != -100])


@pytest.mark.parametrize(("template", "closer"), SHAPES.values(), ids=SHAPES)
def test_answers_are_found_in_messages_and_in_bare_ids(template, closer):
    report = typed([TWO], template)
    assert learned(report) == f"A plum is one.{closer}The oak is tall.{closer}"
    assert execute(report.python)["batch"]["labels"] == [report.batch.rows[0].labels]
    again = pasted(report)
    assert (faults(report), faults(again)) == ([], [])
    turns = again.to_dict()["rows"][0]["turns"]
    assert [turn["role"] for turn in turns][-4:] == ["user", "assistant", "user", "assistant"]
    assert [turn["first"] for turn in turns] == [0, *(turn["last"] + 1 for turn in turns[:-1])]
    assert sum(turn["learned"] for turn in turns) == sum(label != -100 for label in report.batch.rows[0].labels)


def test_an_answer_keeps_its_edge_whitespace_and_its_call_and_never_a_result():
    report = typed([[*TOOL[:3], message("assistant", "  A plum.\n")]])
    assert learned(report) == f'call look_up with {{"word": "plum"}}{EOS}  A plum.\n{EOS}'
    assert execute(report.python)["batch"]["labels"] == [report.batch.rows[0].labels]


def test_a_template_that_closes_no_last_answer_is_not_taken_for_truncation():
    assert faults(typed([TWO], OPEN_ENDED)) == faults(pasted(typed([TWO], OPEN_ENDED))) == []
    assert "no end marker after the last answer" in finding(typed([ONE], OPEN_ENDED), "eos-not-learned").message


def test_its_pasted_ids_are_not_said_to_be_checked_for_a_cut():
    def gaps(report):
        return [gap["what"] for gap in report.to_dict()["not_checked"]]

    assert "cut answers" in gaps(pasted(typed([TWO], OPEN_ENDED)))
    assert "cut answers" not in gaps(typed([TWO], OPEN_ENDED)) + gaps(pasted(typed([TWO])))


@pytest.mark.parametrize("is_listed", [True, False])
def test_the_next_opener_ends_an_answer_where_generation_config_lists_it(is_listed, copy_of):
    template, folder = by_role(f"<user>{SAID}", f"<bot>{SAID}", "<bot>"), copy_of("demo:bpe")
    (user,) = typed([ONE], template).batch.checkpoint.plain_ids(["<user>"])[0]
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": [0, *([user] if is_listed else [])]}))
    report = typed([TWO], template, folder)
    assert learned(report) == "A plum is one.<user>The oak is tall."
    assert faults(report) == ([] if is_listed else ["turn-end-not-a-stop"])


def test_a_template_with_no_markers_gives_no_turns_and_says_so():
    report = typed([TWO], "{% for m in messages %}{{ m.content }}{% endfor %}")
    assert learned(report) == "A plum is one.The oak is tall."
    for result in (report, pasted(report)):
        assert "turns" not in result.to_dict()["rows"][0]
        assert "turns-unknown" in codes(result)
        assert "turns" in [gap["what"] for gap in result.to_dict()["not_checked"]]


def test_a_whole_text_is_a_note_that_counts_every_prompt():
    whole, answers = typed([TWO], label_rule="mask"), typed([TWO])
    # The first cell is never predicted, and a line break follows each answer.
    expected = answers.batch.rows[0].labels.count(-100) - 3
    assert faults(whole) == []
    assert f"in {expected} tokens" in finding(whole, "prompt-is-trained").message


def test_marks_that_leave_out_the_end_marker_are_found_in_typed_chats():
    template = PLAIN_TEMPLATE.replace("{{ eos_token }}{% endgeneration %}", "{% endgeneration %}{{ eos_token }}")
    assert faults(typed([TWO], template)) == ["eos-not-learned"]


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_cut_after_the_first_answer_is_a_fault_only_inside_another(side):
    answer = typed([TWO]).batch.rows[0].turns[-1]
    for length in range(answer.whole.start - 6, answer.whole.stop):
        cut = typed([TWO], max_length=length, truncation_side=side)
        is_inside = side == "right" and answer.content.start < length <= answer.closer.start
        assert faults(pasted(cut)) == (["answer-truncated"] if is_inside else [])


def test_packed_conversations_need_positions_that_restart():
    system = message("system", "Be brief.")
    one, two = typed([[system, *ONE], [system, *TWO]]).batch.rows
    report = pasted(typed([ONE]), input_ids=[one.input_ids + two.input_ids], labels=[one.labels + two.labels])
    assert finding(report, "packed-without-positions").cells == ((0, len(one), len(one) + 1),)
    after = fixed(report, "packed-without-positions")
    assert (faults(after), after.batch.rows[0].sample_starts) == ([], [0, len(one)])


def test_a_template_applied_twice_is_found_in_ids_too_and_a_mention_is_not():
    text = typed([ONE]).batch.sources[0].text
    report = typed([[message("user", text)]], label_rule="mask")
    assert faults(report) == faults(pasted(report)) == ["template-applied-twice"]
    assert list(fixed(report, "template-applied-twice").case.chats[0]) == ONE
    assert "template-applied-twice" not in codes(typed([[message("user", "What is <turn>user for?"), ONE[1]]]))


@pytest.mark.parametrize(("role", "usual"), [("developer", "system"), ("Human", "user"), ("observation", "tool")])
def test_a_role_by_another_name_is_mapped_unless_the_template_knows_it(role, usual):
    chat = [message(role, "Be brief."), *ONE]
    report = typed([chat])
    assert faults(report) == faults(pasted(report)) == ["unknown-role"]
    assert fixed(report, "unknown-role").case.chats[0][0]["role"] == usual
    dropping = by_role("{% if m.role == 'user' %}<user>" + SAID + "{% endif %}", f"<bot>{SAID}{EOS}", "<bot>")
    assert faults(typed([chat], dropping)) == ["unknown-role"]
    assert faults(typed([chat], f"{{# '{role}' #}}{NAMED}")) == []
    with pytest.raises(TokvizError, match=f"Rename “{role}” to {usual}"):
        typed([chat], "{{ raise_exception('No.') if messages[0].role not in ['system', 'user', 'tool'] }}" + NAMED)


def test_arguments_as_a_string_are_a_fault_only_where_the_template_encodes_them_again():
    chat = json.loads(json.dumps(TOOL).replace('{"word": "plum"}', json.dumps('{"word": "plum"}')))
    report = typed([chat])
    assert faults(report) == faults(pasted(report)) == ["arguments-encoded-twice"]
    assert faults(typed([chat], NAMED.replace(" | tojson", ""))) == []


def test_reasoning_is_offered_the_key_that_the_template_reads():
    report = typed([REASONED], NAMED.replace(SAID, "{{ m.reasoning }}" + SAID))
    assert "Trees are tall." in learned(fixed(report, "template-drops-content"))


@pytest.mark.parametrize("name", ["completion_mask", "assistant_masks"])
def test_a_mask_stands_for_labels_and_one_of_another_length_is_named(name):
    (row,) = (report := typed([TWO])).batch.rows
    mask = [int(label != -100) for label in row.labels]
    assert pasted(report, labels=None, **{name: [mask]}).batch.rows[0].labels == row.labels
    assert name in finding(pasted(report, labels=None, **{name: [mask[1:]]}), "shape-mismatch").message


def test_rows_that_are_not_collated_get_no_note_about_their_lengths():
    assert "ragged-batch" not in codes(pasted(typed([ONE, TWO])))


def test_the_terminal_leads_with_what_is_learned():
    report = typed([ONE])
    lines = plain_text(report).splitlines()
    assert lines[2].startswith("What is learned")
    assert f"⟦A plum is one.{EOS}⟧" in lines[5]
    assert f"{report.to_dict()['rows'][0]['turns'][1]['learned']} of " in lines[5]


def test_a_row_with_a_fault_is_drawn_however_far_down_it_stands():
    rows = typed([TWO] * 200).batch.rows
    report = pasted(typed([TWO] * 200), labels=[*(row.labels for row in rows[1:]), rows[0].input_ids])
    found = conversations(report.batch, report.findings)
    assert found.more
    assert found.shown[-1].label == "row 200"


def test_a_mask_beside_restarting_positions_is_noted_because_the_model_then_attends_across():
    torch = import_torch()
    model, ids, positions = tiny_model(tiny_config("llama")), [[50, 60, 0, 70, 80, 0]], [[0, 1, 2, 0, 1, 2]]
    alone = model(input_ids=torch.tensor([ids[0][3:]]))[0]
    for mask in ({}, {"attention_mask": [[1] * 6]}):
        batch = {"input_ids": ids, "position_ids": positions, **mask}
        packed = model(**{name: torch.tensor(rows) for name, rows in batch.items()}, use_cache=False)[0]
        is_apart = torch.allclose(alone, packed[:, 3:], atol=1e-4)
        assert ("packed-with-mask" in codes(run("demo:bpe", batch=batch))) == (not is_apart) == bool(mask)


def test_with_two_masks_a_token_is_learned_only_where_both_say_so():
    batch = {"input_ids": [50, 60, 70], "completion_mask": [0, 1, 1], "assistant_masks": [1, 0, 1]}
    assert run("demo:bpe", batch=batch).batch.rows[0].labels == [-100, -100, 70]


def test_an_opener_of_plain_words_counts_only_where_the_template_puts_one():
    chat = [ONE[0], message("assistant", "Begin with ### Question: and go on.")]
    report = pasted(typed([chat], SHAPES["plain words"][0]))
    assert [turn.role for turn in report.batch.rows[0].turns] == ["user", "assistant"]


def test_where_roles_cannot_be_told_apart_an_answer_still_has_its_end_marker():
    report = typed([TWO], "{% for m in messages %}{{ m.content }}<done>{% endfor %}")
    assert learned(report) == "A plum is one.<done>The oak is tall.<done>"
    assert "turn-end-not-a-stop" in codes(report)


@pytest.mark.parametrize("label_rule", ["answer", "mask"])
@pytest.mark.parametrize("template", [template for template, _ in SHAPES.values()], ids=SHAPES)
def test_a_cut_between_the_first_question_and_an_answers_end_is_never_silent(template, label_rule):
    report = typed([TWO], template, label_rule=label_rule)
    (row,) = report.batch.rows
    answers = [turn for turn in row.turns if turn.role == "assistant"]
    first = next(turn.content.start for turn in row.turns if turn.role == "user")
    for length in [*range(first + 2, answers[0].stop), *range(row.turns[-2].content.start + 2, answers[1].stop)]:
        cut = pasted(report, input_ids=[row.input_ids[:length]], labels=[row.labels[:length]])
        expected = {"answer-missing", "answer-truncated", "nothing-to-learn", "last-turn-unanswered"}
        assert len(expected.intersection(codes(cut))) == 1, (cut.batch.sources[0].text, codes(cut))
        assert len(faults(cut)) <= 1, (cut.batch.sources[0].text, codes(cut))


@pytest.mark.parametrize("after", [[], ONE])
def test_an_end_marker_that_stands_twice_in_pasted_ids_is_found(after):
    def checked(said):
        chat = [ONE[0], message("assistant", said), *after]
        ids = library(SMOL).apply_chat_template(chat, return_dict=True)["input_ids"]
        return ids, run(SMOL, batch={"input_ids": [ids], "labels": [ids]}, task="train")

    ids, twice = checked("A plum.<|im_end|>")
    ((_, start, stop),) = finding(twice, "double-eos").cells
    assert library(SMOL).decode(ids[start:stop]) == "<|im_end|>" * 2
    assert faults(checked("A plum.")[1]) == []


def test_a_doubled_end_marker_is_found_where_it_is_also_bos_and_ends_the_chat():
    twice = [*TWO[:3], message("assistant", "The oak is tall." + EOS)]
    assert faults(pasted(typed([twice]))) == ["double-eos"]


@pytest.mark.parametrize("shape", ["named", "no header", "plain words", "on one line"])
def test_the_bos_of_the_next_chat_is_no_doubled_end_marker(shape):
    report = typed([TWO], EOS + SHAPES[shape][0])
    ids = report.batch.rows[0].input_ids * 2
    packed = pasted(report, input_ids=[ids], labels=[ids])
    assert "double-eos" not in codes(packed)
    assert sum(turn.opens_conversation for turn in packed.batch.rows[0].turns) == 2


def test_a_doubled_end_marker_is_found_in_a_rows_last_cells_where_pad_is_another_token(copy_of):
    folder = copy_of("demo:bpe")
    config = json.loads((file := folder / "tokenizer_config.json").read_text())
    file.write_text(json.dumps(config | {"pad_token": "<pad>", "bos_token": "<turn>"}))
    template, twice = SHAPES["plain words"][0], [*TWO[:3], message("assistant", "The oak is tall." + EOS)]
    assert faults(pasted(typed([twice], template, folder))) == ["double-eos"]
    assert faults(pasted(typed([TWO], template, folder))) == []


def test_a_template_that_writes_its_end_marker_twice_is_no_fault():
    template = by_role(f"<user>{SAID}", f"<bot>{SAID}{EOS}{EOS}\n", "<bot>")
    assert "double-eos" not in codes(pasted(typed([TWO], template)))


def test_an_answer_that_is_cut_away_whole_is_not_said_to_be_learned():
    answer = typed([ONE]).batch.rows[0].turns[-1].content
    gone, part = (finding(typed([ONE], max_length=answer.start + more), "answer-truncated") for more in (0, 1))
    assert ("never ends" in gone.message, "never ends" in part.message) == (False, True)


def test_a_chat_without_an_answer_is_a_warning_and_a_last_question_is_a_note():
    assert faults(typed([ONE[:1]], label_rule="mask")) == ["answer-missing"]
    assert faults(typed([ONE[:1]])) == ["nothing-to-learn"]
    trailing, swapped = typed([TWO[:3]]), typed([TWO[1:3]])
    assert faults(trailing) == faults(swapped) == []
    assert "swapped" not in finding(trailing, "last-turn-unanswered").detail
    assert "swapped" in finding(swapped, "last-turn-unanswered").detail


def test_a_greeting_a_last_tool_result_and_a_prompt_to_generate_from_need_no_answer():
    prompt = typed([ONE[:1]], task="generate", label_rule=None, add_generation_prompt=True)
    for report in (typed([TWO[1:]]), typed([TOOL[:3]]), prompt):
        assert not {"answer-missing", "last-turn-unanswered"}.intersection(codes(report))


def test_a_learned_question_is_quoted_with_its_spaces():
    report = typed([[*TWO[:2], message("user", "Order  4000?"), TWO[3]]])
    (row,) = report.batch.rows
    start = row.turns[0].whole.stop
    labels = [-100] * start + row.input_ids[start:]
    assert "“Order  4000?”" in finding(pasted(report, labels=[labels]), "wrong-turn-learned").detail
