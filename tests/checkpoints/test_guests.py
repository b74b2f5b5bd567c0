"""What a guest's policy lets through."""

import gc
import json
import os
import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.support.running import BART, BERT, GPT2, SMOL, T5, WAV2VEC, folder_of, ids
from tokviz import Case, TokvizError
from tokviz.checkpoints import DEMOS, Policy, Reference, load
from tokviz.checkpoints.checkpoint import Origin
from tokviz.checkpoints.loading.hub_cache import trim
from tokviz.checkpoints.loading.locating import is_among, locate
from tokviz.checkpoints.reference import Changes
from tokviz.checks.inspection import load_and_inspect
from tokviz.explain.words import explain
from tokviz.report import load_and_report
from tokviz.ui.session.session import Session
from tokviz.ui.session.visit import Visit
from tokviz.views.payloads.compare import comparison_payload

GUEST = Policy(is_guest=True)
UPLOAD = Reference("upload:files")


def with_upload(folder):
    return replace(GUEST, uploads={UPLOAD.name: folder})


@pytest.mark.parametrize("name", [BERT, GPT2, T5, BART, SMOL, WAV2VEC])
def test_a_sanitized_tokenizer_is_the_same_tokenizer(name):
    sanitized, usual = load(UPLOAD, with_upload(folder_of(name))), load(Reference(name))
    assert sanitized.facts == usual.facts
    texts = ["Steps:\n\n1. MIX café 深度 </s>"]
    assert sanitized.copy_tokenizer()(texts).input_ids == usual.copy_tokenizer()(texts).input_ids


@pytest.mark.parametrize("file", ["tokenizer_config.json", "special_tokens_map.json"])
@pytest.mark.parametrize("key", ["vocab", "vocab_file", "init_inputs", "tokenizer_file", "fast_tokenizer_files"])
def test_an_uploaded_config_cannot_read_or_probe_the_servers_files(tmp_path, file, key):
    (tmp_path / "private.txt").write_text("\n".join(["[UNK]", *(f"secret{number}" for number in range(50))]))
    seen = []
    for target in (tmp_path / "private.txt", tmp_path / "missing.txt"):
        folder = tmp_path / target.stem
        folder.mkdir()
        (folder / "vocab.txt").write_text("\n".join(["[UNK]", *"abcdefghijklmnopq"]))
        files = {"tokenizer_config.json": {"tokenizer_class": "BertTokenizer"}}
        value = [str(target)] if key in ("init_inputs", "fast_tokenizer_files") else str(target)
        files.setdefault(file, {})[key] = value
        for name, settings in files.items():
            (folder / name).write_text(json.dumps(settings))
        seen.append(load_and_inspect(UPLOAD, with_upload(folder)).checkpoint.copy_tokenizer().get_vocab())
    assert seen[0] == seen[1]
    assert "a" in seen[0]


def test_a_host_can_name_the_only_checkpoints_and_a_folder_among_them(copy_of):
    folder = str(copy_of("demo:bpe"))
    policy = replace(with_upload(DEMOS["demo:bpe"]), named=(folder, BERT), only_named=True)
    assert load(Reference(folder), policy).facts == load(Reference("demo:bpe"), policy).facts
    for refused in (Reference(GPT2), Reference(BERT, "refs/pr/1"), Reference(folder, model=GPT2), UPLOAD):
        with pytest.raises(TokvizError, match="opens only"):
            load(refused, policy)
    with pytest.raises(TokvizError, match="opens no folders"):
        load(Reference(f"{folder}/.."), replace(policy, only_named=False))


def test_a_name_matches_in_any_spelling_but_only_at_its_revision():
    policy = replace(GUEST, named=(BERT, "org/name@v1"), only_named=True)
    assert locate(f"https://huggingface.co/{BERT.upper()}", "main", policy) == locate(BERT, None, policy)
    assert is_among(Origin("hub", "org/name", revision="v1"), policy.named)
    assert not is_among(Origin("hub", "org/name", revision="v2"), policy.named)


def test_a_named_folder_does_not_allow_the_hub_repository_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(DEMOS["demo:bpe"], "models/tiny")
    policy = replace(GUEST, named=("models/tiny",), only_named=True)
    assert locate("models/tiny", None, policy).kind == "folder"
    assert not is_among(Origin("hub", "models/tiny"), policy.named)
    with pytest.raises(TokvizError, match="opens only"):
        locate("models/tiny@main", None, policy)


def test_a_guests_heavy_call_keeps_nobody_waiting_and_gives_the_same_rows():
    long = Case.from_dict({"checkpoint": "demo:wordpiece", "texts": ["the sky " * 9000], "truncation": False})
    assert ids(load_and_report(long, GUEST)) == ids(load_and_report(long, Policy()))
    checkpoint = load(Reference("demo:wordpiece"), GUEST)
    with ThreadPoolExecutor() as other, checkpoint.borrow(size=10**6):
        assert other.submit(checkpoint.plain_ids, ["the"]).result(timeout=30)
    with ThreadPoolExecutor() as other, checkpoint.borrow():
        assert other.submit(explain, long.texts[0], checkpoint).result(timeout=30).normalized


def test_a_tokenizer_in_use_is_not_made_again_when_others_fill_the_cache(copy_of):
    variants = [Reference("demo:bpe", changes=Changes(added_tokens=(f"word{number}",))) for number in range(12)]
    for references in (variants, [Reference(str(copy_of("demo:bpe"))) for _ in range(12)]):
        held = [load(reference) for reference in references]
        assert load(references[0]) is held[0]


def test_an_upload_leaves_the_disk_and_every_cache_when_its_visit_ends():
    visit = Visit(Session(GUEST))
    visit.take_upload((file.name, file.read_bytes()) for file in DEMOS["demo:bpe"].iterdir())
    visit.set({"pad_fix": "add-pad"})
    comparison_payload([("other", load(Reference("demo:bpe"))), ("uploaded", visit.report().batch.checkpoint)], ["a"])
    folder, loaded = visit.policy.uploads[UPLOAD.name], weakref.ref(visit.checkpoint().unchanged)
    visit.end()
    del visit
    for _ in range(2):  # The variant's entry holds its base until the variant has gone.
        gc.collect()
    assert (folder.exists(), loaded()) == (False, None)


def test_trimming_the_cache_deletes_the_oldest_and_spares_the_named(tmp_path):
    for age, name in enumerate(["new", "old", "named"]):
        repository = tmp_path / f"models--org--{name}"
        snapshot = repository / "snapshots" / (str(age) * 40)
        shutil.copytree(DEMOS["demo:bpe"], snapshot)
        for file in snapshot.iterdir():
            os.utime(file, (10**9 - age, 10**9 - age))
    size = sum(file.stat().st_size for file in snapshot.iterdir())
    trim(tmp_path, size, {"org/named"})
    assert sorted(each.name for each in tmp_path.glob("models*")) == ["models--org--named", "models--org--new"]
