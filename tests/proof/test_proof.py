import json
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.quick import import_torch
from tests.support.running import DISTILGPT2, SST2, T5, WAV2VEC, run
from tokviz import TokvizError
from tokviz.checkpoints import Policy
from tokviz.jobs import Job
from tokviz.proof.outcome import Way
from tokviz.proof.queue import run_proof
from tokviz.proof.weights import UnsuitableModelError, find_weights
from tokviz.ui.examples import OPENING

torch = import_torch()

LEFT, LEFT_BARE, RIGHT, RIGHT_BARE = Way("left", True), Way("left", False), Way("right", True), Way("right", False)
POSITIONED = Way("left", True, position_ids=True)


def prove(checkpoint, texts, **keys):
    proof = run_proof(run(checkpoint, texts, **keys).batch, Policy(), lambda *_: None)
    return proof, {reading.way: reading for reading in proof.trials[0].readings}


def test_distilgpt2_continues_rightly_only_when_padded_left_with_the_mask():
    proof, by = prove(
        DISTILGPT2, ["The capital of France is"], padding="max_length", max_length=19, pad_fix="eos-as-pad"
    )
    assert proof.trials[0].alone == by[LEFT].output == " the capital of the French Republic. The"
    assert by[LEFT_BARE].output == " a city of 1.5 million people"
    assert by[RIGHT].output == ".\n\n\nThe French capital is"
    assert by[LEFT].difference == pytest.approx(43, abs=1)
    assert by[POSITIONED].difference < 1e-3
    assert [proof.verdict(way, generating=True)[0] for way in (LEFT, RIGHT)] == [True, False]
    assert [proof.verdict(way, generating=False)[0] for way in (LEFT, RIGHT)] == [False, True]


def test_the_opening_texts_are_continued_with_words():
    proof, by = prove(DISTILGPT2, OPENING["texts"], padding=True, pad_fix="eos-as-pad")
    assert len(proof.trials[0].alone.split()) > 3
    assert (by[LEFT].same_output, by[RIGHT].same_output) == (True, False)
    assert "bars those" in proof.notes[0]


def test_a_continuation_that_survives_right_padding_by_chance_is_no_pass():
    proof, by = prove(DISTILGPT2, OPENING["texts"], padding=True, pad_fix="eos-as-pad")
    lucky = tuple(replace(reading, same_output=True) for reading in by.values())
    proof = replace(proof, trials=(replace(proof.trials[0], readings=lucky),))
    holds, headline, _ = proof.verdict(RIGHT, generating=True)
    assert (holds, "only by chance" in headline) == (False, True)
    assert "right" not in proof.verdict(LEFT, generating=True)[2]


def test_an_added_pad_is_proved_on_a_resized_model_and_the_next_proof_is_not():
    texts = ["The sky is", "My favourite thing to cook is"]
    before, _ = prove(DISTILGPT2, texts, padding=True, pad_fix="eos-as-pad")
    proof, by = prove(DISTILGPT2, texts, padding=True, pad_fix="add-pad")
    assert by[LEFT].same_output
    assert "resized to 50,258" in " ".join(proof.notes)
    assert prove(DISTILGPT2, texts, padding=True, pad_fix="eos-as-pad")[0] == before


def test_the_classifier_changes_its_mind_without_the_mask():
    proof, by = prove(SST2, ["The reply was helpful."], padding="max_length", max_length=128)
    assert proof.trials[0].alone == by[RIGHT].output == "NEGATIVE 0.0011 · POSITIVE 0.9989"
    assert by[RIGHT_BARE].output.endswith("POSITIVE 0.1986")
    assert (by[RIGHT].verdict, by[RIGHT_BARE].verdict) == ("same as alone", "differs")


def test_an_encoder_keeps_its_hidden_states_only_where_positions_and_mask_are_right():
    proof, _ = prove("sentence-transformers/all-MiniLM-L6-v2", ["red"], pairs=["a fox"])
    assert proof.ways("same_numbers") == [POSITIONED, RIGHT]
    assert proof.notes == ("No row has padding, so the proof adds some.",)


def test_t5_does_not_mind_the_side():
    proof, by = prove(T5, ["translate English to German: Good morning"], padding="max_length", max_length=40)
    assert proof.ways("same_numbers") == [LEFT, RIGHT]
    assert by[LEFT].output == proof.trials[0].alone == "Guten Morgen</s>"


@pytest.fixture
def tiny_model(copy_of):
    from transformers import AutoConfig, AutoModelForCausalLM

    folder = copy_of("demo:bpe")
    model = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(folder))
    with torch.no_grad():
        model.get_input_embeddings().weight[run("demo:bpe", ["x"]).batch.rows[0].input_ids] = 0
    model.save_pretrained(folder)
    return folder


def test_a_token_whose_embedding_is_zero_is_named(tiny_model):
    assert prove(tiny_model, ["x", "The sky"], padding=True, pad_fix="eos-as-pad")[0].untrained == ("x",)
    assert prove(tiny_model, ["The sky"], pad_fix="eos-as-pad")[0].untrained == ()


def test_pickled_weights_are_never_loaded(tiny_model):
    (tiny_model / "model.safetensors").rename(tiny_model / "pytorch_model.bin")
    with pytest.raises(UnsuitableModelError, match="no safetensors"):
        prove(tiny_model, ["x"], pad_fix="eos-as-pad")


def test_a_model_that_does_not_fit_is_refused_with_a_small_one_to_try(tiny_model):
    with (tiny_model / "model.safetensors").open("wb") as sparse:
        sparse.truncate(2 * 10**12)
    with pytest.raises(UnsuitableModelError, match=r"needs about 2001.1 GB of memory.*try distilbert/distilgpt2"):
        find_weights(run(tiny_model, ["x"]).batch.checkpoint, Policy())
    (tiny_model / "model.safetensors").unlink()


@pytest.mark.parametrize(
    ("checkpoint", "policy", "words"),
    [
        ("demo:bpe", Policy(), "without a model"),
        (WAV2VEC, Policy(), "sound"),
        (T5, Policy(is_guest=True), "does not run"),
        (T5, Policy(is_guest=True, models=(DISTILGPT2,)), "runs only distilbert/distilgpt2"),
    ],
)
def test_where_there_can_be_no_proof_a_sentence_says_why(checkpoint, policy, words):
    with pytest.raises(TokvizError, match=words):
        find_weights(run(checkpoint, ["A"]).batch.checkpoint, policy)


def test_without_torch_the_sentence_says_how_to_install_it(monkeypatch):
    checkpoint = run(T5, ["a"]).batch.checkpoint
    monkeypatch.setattr(sys, "path", [each for each in sys.path if not Path(each, "torch").is_dir()])
    with pytest.raises(TokvizError, match="pip install torch"):
        find_weights(checkpoint, Policy())


def test_code_that_comes_with_a_model_is_never_run(tiny_model):
    (tiny_model / "custom.py").write_text(f"open({str(tiny_model / 'ran')!r}, 'w')")
    config = json.loads((tiny_model / "config.json").read_text())
    code = {"AutoConfig": "custom.Config", "AutoModelForCausalLM": "custom.Model"}
    (tiny_model / "config.json").write_text(json.dumps({**config, "model_type": "custom", "auto_map": code}))
    with pytest.raises(UnsuitableModelError, match="does not load"):
        prove(tiny_model, ["x"], pad_fix="eos-as-pad")
    assert not (tiny_model / "ran").exists()


def test_a_cancelled_job_stops_without_an_error():
    def endless(progress):
        while True:
            progress("working", None)

    job = Job(endless)
    job.cancel()
    while job.running:
        time.sleep(0.01)
    assert (job.result, job.error) == (None, None)
