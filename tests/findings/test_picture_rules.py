"""Findings about image tokens, held against small real models."""

import json

import pytest
import transformers

import tokviz
from tests.support.processors import FAMILIES, picture, processed, said, save, seeing, small
from tests.support.quick import import_torch
from tests.support.running import codes, execute, finding, fixed, ids, run, since_v5
from tokviz.case.pasted import read_batch
from tokviz.checkpoints import Policy, Reference, load
from tokviz.snippets.batch_script import batch_script
from tokviz.snippets.fix_script import fix_script

pytestmark = since_v5
families = pytest.mark.parametrize("family", [*FAMILIES, "idefics3"])
MISMATCH, LEARNED = "image-tokens-mismatch", "image-tokens-learned"
ANSWER = said("assistant", "A red square.")
CHATS = [
    [said("user", "Hi"), ANSWER],
    [said("user", picture(), "What is it?"), ANSWER],
    [said("user", "Look", picture(90, 400), "and", picture(), "Which?"), ANSWER, said("user", "Sure?"), ANSWER],
]
ANSWERS = {"task": "train", "label_rule": "answer", "padding": True}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    made = {family: str(save(family, tmp_path_factory.mktemp(family))) for family in FAMILIES}

    def folder(family):
        if family not in made:
            small(family).save_pretrained(made.setdefault(family, str(tmp_path_factory.mktemp(family))))
        return made[family]

    return folder


def gravity(result, code=MISMATCH):
    return [each.severity for each in result.findings if each.code == code]


def raises(model, batch):
    try:
        model(**batch)
    except (ValueError, RuntimeError, IndexError):
        return True
    return False


def batches(processor):
    """Right ones and wrong ones, by name."""
    whole = dict(processed(processor, CHATS, padding=True, return_tensors="pt"))
    texts = processor.apply_chat_template(CHATS, tokenize=False)
    per_token = [name for name, value in whole.items() if value.shape == whole["input_ids"].shape]
    pictures = {name: value for name, value in whole.items() if name not in per_token}
    bare = dict(processor.tokenizer(texts, padding=True, add_special_tokens=False, return_tensors="pt"))
    fewer = processed(processor, CHATS[:2], padding=True, return_tensors="pt")
    return {
        "whole": whole,
        "cut after the pictures": whole | {name: whole[name][:, :-4] for name in per_token},
        "cut": whole | {name: whole[name][:, :-50] for name in per_token},
        "cut early": whole | {name: whole[name][:, :3] for name in per_token},
        "by the tokenizer": bare | pictures,
        "too few pictures": whole | {name: fewer[name] for name in pictures},
        "too many pictures": dict(fewer) | pictures,
    }


@families
def test_a_batch_gets_the_error_just_where_the_model_raises(family):
    import_torch()
    processor, model = seeing(family)
    given = batches(processor)
    crashes = {name: raises(model, batch) for name, batch in given.items()}
    assert [name for name in given if not crashes[name]] == ["whole", "cut after the pictures"]
    assert {name: gravity(tokviz.audit(batch, processor)) == ["error"] for name, batch in given.items()} == crashes


@families
def test_the_ids_alone_show_a_cut_picture_and_a_bare_placeholder(folders, family):
    import_torch()
    given, image_id = batches(small(family)), run(folders(family), "a").checkpoint.image_id
    row = given["whole"]["input_ids"][1].tolist()
    assert MISMATCH not in codes(run(folders(family), batch={"input_ids": given["whole"]["input_ids"].tolist()}))
    assert MISMATCH in codes(run(folders(family), batch={"input_ids": row[: row.index(image_id) + 7]}))
    bare = run(folders(family), batch={"input_ids": given["by the tokenizer"]["input_ids"].tolist()})
    assert "one placeholder stands for a whole picture" in finding(bare, MISMATCH).message


@families
def test_a_printed_batch_keeps_shapes_and_no_pixels(family):
    import_torch()
    processor = small(family)
    for name in ("whole", "too many pictures"):
        batch = batches(processor)[name]
        shapes = {key: value.shape if "pixel" in key else value.tolist() for key, value in batch.items()}
        for text in (str(batch), str(shapes)):
            fields = read_batch(text)
            assert fields["pixel_values"].keys() == {"shape"} and read_batch(json.dumps(fields)) == fields
        assert bool(gravity(tokviz.audit(str(shapes), processor))) == (name != "whole")


def test_positions_in_three_directions_are_no_misfit():
    import_torch()
    processor, model = seeing("qwen2_vl")
    batch = batches(processor)["whole"]
    taken = ("input_ids", "mm_token_type_ids", "image_grid_thw", "attention_mask")
    batch["position_ids"], _ = model.model.get_rope_index(**{name: batch[name] for name in taken})
    assert (raises(model, batch), tokviz.audit(batch, processor).findings) == (False, ())


@families
def test_rows_that_each_hold_their_own_pixels_are_checked_one_by_one(family):
    made = (processed(small(family), [chat], return_tensors="np") for chat in CHATS)
    rows = [
        {name: each if name.startswith(("pixel", "image")) else each[0] for name, each in row.items()} for row in made
    ]
    assert not gravity(tokviz.audit(rows, small(family))) and not gravity(tokviz.audit(iter(rows), small(family)))
    rows[-1] |= {name: rows[1][name] for name in rows[1] if name.startswith(("pixel", "image"))}
    assert gravity(tokviz.audit(rows, small(family))) == ["error"]
    assert finding(tokviz.audit(iter(rows), small(family)), MISMATCH).examples == (2,)


def test_shortened_ids_beside_pixels_get_advice_that_prints_no_pixels():
    with pytest.raises(tokviz.TokvizError, match=r"value\.shape"):
        read_batch("{'pixel_values': tensor([[1., ..., 2.]]), 'input_ids': tensor([[1, ..., 2]])}")


@families
def test_right_chats_and_batches_get_no_finding(folders, family):
    typed = run(folders(family), chats=CHATS, **ANSWERS)
    assert codes(typed) == ["no-assistant-mask"]
    batch = processed(small(family), CHATS, padding=True, return_tensors="np")
    pasted = tokviz.audit({**batch, "labels": [row.labels for row in typed.batch.rows]}, small(family), task="train")
    assert pasted.findings == ()
    ends = [[turn["last"] for row in each.to_dict()["rows"] for turn in row["turns"]] for each in (pasted, typed)]
    assert ends[0] == ends[1]
    keys = {"padding": True, "padding_side": "left"}
    prompts = [chat[:1] for chat in CHATS]
    assert codes(run(folders(family), chats=prompts, task="generate", add_generation_prompt=True, **keys)) == []
    asked = processed(small(family), prompts, True, return_tensors="np", **keys)
    assert tokviz.audit(asked, small(family), task="generate").findings == ()


@families
def test_truncation_is_an_error_only_where_it_takes_image_tokens(folders, family):
    keys = {"chats": CHATS, "truncation": True, "truncation_side": "right"}
    width = run(folders(family), chats=CHATS).batch.width
    assert MISMATCH not in codes(run(folders(family), max_length=width - 4, **keys))
    cut = run(folders(family), max_length=width - 50, **keys)
    for fix in finding(cut, MISMATCH).fixes:
        assert ids(fixed(cut, MISMATCH, fix.label)) == processed(small(family), CHATS)["input_ids"]


@families
@pytest.mark.parametrize("parts", [[], [picture()]])
def test_a_placeholder_without_a_picture_is_an_error_that_its_fix_mends(folders, family, parts):
    chat = [said("user", *parts, f"{small(family).image_token} What?")]
    with pytest.raises(ValueError):
        processed(small(family), [chat])
    report = run(folders(family), chats=[CHATS[1], chat], padding=True)
    assert (codes(report), gravity(report), codes(fixed(report, MISMATCH))) == ([MISMATCH], ["error"], [])


def test_a_template_that_writes_no_placeholder_is_named(folders):
    template = small("llava").chat_template.replace("<image>", "")
    report = run(folders("llava"), chats=CHATS[1:2], chat_template=template)
    assert "0 placeholders" in finding(report, MISMATCH).message


@families
def test_a_placeholder_in_a_typed_text_needs_the_processor(folders, family):
    report = run(folders(family), ["Hello", f"{small(family).image_token} What is it?"], padding=True)
    assert (codes(report), codes(fixed(report, MISMATCH))) == ([MISMATCH], [])


@families
def test_labels_that_copy_the_ids_learn_image_tokens_until_fixed(folders, family):
    typed = run(folders(family), chats=CHATS, task="train", padding=True)
    rows = typed.batch.rows
    fields = {name: [getattr(row, name) for row in rows] for name in ("input_ids", "attention_mask", "labels")}
    for report in (typed, run(folders(family), batch=fields, task="train")):
        assert gravity(report, LEARNED) == ["warning"] and LEARNED not in codes(fixed(report, LEARNED))


@pytest.mark.parametrize("family", ["llava", "gemma3", "idefics3"])
@pytest.mark.parametrize(
    "keys",
    [
        ANSWERS,
        ANSWERS | {"chats": [[*CHATS[1][:1], ANSWER | {"weight": 0}, *CHATS[2]]], "return_tensors": "np"},
        {"task": "train", "label_rule": "mask", "padding": True, "padding_side": "left"},
        {"chats": CHATS[:1], "add_generation_prompt": True},
        {"processor_kwargs": {"do_normalize": False}},
    ],
)
def test_the_script_calls_the_processor_and_gives_the_same_batch(folders, family, keys):
    report = run(folders(family), **{"chats": CHATS, **keys})
    made = execute(batch_script(report.batch))["batch"]
    for name in ("input_ids", "attention_mask", *(["labels"] if "task" in keys else [])):
        assert [list(row) for row in made[name]] == [getattr(row, name) for row in report.batch.rows]


@pytest.mark.parametrize(
    ("family", "keys"),
    [("llava", ANSWERS), ("gemma3", {"task": "generate", "padding_side": "left", "max_new_tokens": 1})],
)
def test_the_fix_script_runs_the_model_on_pictures(folders, family, keys, tmp_path, monkeypatch):
    import_torch()
    folder = tmp_path / "model"
    transformers.AutoProcessor.from_pretrained(folders(family)).save_pretrained(folder)
    seeing(family)[1].save_pretrained(folder)
    monkeypatch.chdir(tmp_path)
    report = run(folder, chats=CHATS, pad_fix="add-pad", pad_token="[PAD]", **{**keys, "padding": True})
    made = execute(fix_script(report.batch))["batch"]
    assert (made["input_ids"].tolist(), "pixel_values" in made) == (ids(report), True)


def test_a_guests_processor_may_not_ask_for_endless_image_tokens(tmp_path):
    file = save("gemma3", tmp_path) / "processor_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"image_seq_length": 10**5}))
    checkpoint = load(Reference("upload:files"), Policy(True, uploads={"upload:files": tmp_path}))
    assert "image_seq_length is 100,000" in checkpoint.processor_fault


def test_check_and_diff_name_a_processor_that_does_not_load(folders, tmp_path):
    save("llava", tmp_path)
    (tmp_path / "processor_config.json").write_text(json.dumps({"processor_class": "MyOwnProcessor"}))
    assert "MyOwnProcessor" in finding(tokviz.check(tmp_path), "processor-not-loaded").message
    assert "MyOwnProcessor" in repr(tokviz.diff(folders("llava"), tmp_path))
    assert "processor-not-loaded" not in codes(tokviz.check(folders("llava")))
