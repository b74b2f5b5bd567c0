"""Trainers and recorded runs of models that see or hear."""

import numpy as np
import pytest
import transformers
from PIL import Image

import tokviz
from tests.support.processors import FAMILIES, picture, processed, said, seeing
from tests.support.quick import import_torch
from tests.support.running import WAV2VEC, codes, finding, folder_of, since_v5

pytestmark = since_v5
families = pytest.mark.parametrize("family", [*FAMILIES, "idefics3"])
MISMATCH = "image-tokens-mismatch"
ANSWER = said("assistant", "A red square.")
CHATS = [[said("user", picture(*size), "What is it?"), ANSWER] for size in ((90, 400), (300, 200))]


@pytest.fixture(autouse=True)
def _torch():
    import_torch()


def sft(family, folder, completes, **settings):
    trl, datasets = pytest.importorskip("trl"), pytest.importorskip("datasets")
    processor, model = seeing(family)
    model = type(model)(model.config)
    asked = [{"role": "user", "content": "What is it?"}]
    answer = [{"role": "assistant", "content": "A red square."}]
    row = {"prompt": asked, "completion": answer} if completes else {"messages": asked + answer}
    rows = [row | {"images": [Image.new("RGB", size, "red")]} for size in ((90, 400), (64, 64), (300, 200))]
    args = trl.SFTConfig(
        str(folder), per_device_train_batch_size=2, max_steps=2, use_cpu=True, bf16=False, report_to=[], **settings
    )
    args.save_strategy = "no"
    return trl.SFTTrainer(model, args, train_dataset=datasets.Dataset.from_list(rows), processing_class=processor)


@families
@pytest.mark.parametrize("completes", [True, False])
def test_trl_gets_a_finding_only_where_it_learns_image_tokens(family, completes, tmp_path):
    trainer = sft(family, tmp_path, completes)
    audited = tokviz.audit(trainer)
    with tokviz.watch() as run:
        trainer.train()
    expected = [] if completes else ["image-tokens-learned", "prompt-is-trained"]
    assert (codes(audited), codes(run.result)) == (expected, expected)
    assert not completes or "number of image tokens," in " ".join(repr(audited).split())


@families
@pytest.mark.parametrize("completes", [True, False])
def test_a_max_length_on_which_trl_raises_is_named(family, completes, tmp_path):
    trainer = sft(family, tmp_path, completes, max_length=14)
    assert finding(tokviz.audit(trainer), MISMATCH).severity == "error"
    with pytest.raises((ValueError, TypeError, RuntimeError)), tokviz.watch() as run:
        trainer.train()
    assert finding(run.result, MISMATCH).severity == "error"


@families
def test_a_processor_that_raises_on_its_placeholders_gets_the_cause(family):
    processor, _ = seeing(family)
    with pytest.raises(ValueError), tokviz.watch() as run:
        processor(text=[processor.image_token * 2], images=[[Image.new("RGB", (64, 64))]])
    assert "placeholders than pictures" in finding(run.result, MISMATCH).message


@families
def test_a_saved_recording_holds_the_processor_and_no_pixels(family, tmp_path):
    processor, model = seeing(family)
    batch = processed(processor, CHATS, padding=True, return_tensors="pt")
    cut = {name: each[:, :14] if each.shape == batch["input_ids"].shape else each for name, each in batch.items()}
    with pytest.raises(ValueError, match="do not match"), tokviz.watch() as run:
        model(**cut)
    run._recording.save(tmp_path / "run.json")
    assert "its pictures need" in finding(tokviz.audit(tmp_path / "run.json"), MISMATCH).message
    assert len(str(run._recording.calls[-1].fields)) < 1000


def test_a_model_that_gets_image_tokens_and_no_pixels_is_named():
    processor, model = seeing("llava")
    batch = processed(processor, CHATS, padding=True, return_tensors="pt")
    with tokviz.watch() as run:
        model(batch["input_ids"], attention_mask=batch["attention_mask"])
    assert codes(run.result) == ["pictures-not-passed"]


def hearing(name):
    config = transformers.AutoConfig.from_pretrained(folder_of(name))
    if name == WAV2VEC:
        config.update({"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16})
        config.update({"conv_dim": [8] * 7, "mask_time_prob": 0.0})
        return transformers.Wav2Vec2ForCTC(config)
    sizes = {"layers": 1, "attention_heads": 1, "ffn_dim": 8}
    config.update({"d_model": 8} | {f"{part}_{key}": sizes[key] for part in ("encoder", "decoder") for key in sizes})
    return transformers.WhisperForConditionalGeneration(config)


class Collator:
    def __init__(self, processor, filler):
        self.processor, self.filler = processor, filler

    def __call__(self, rows):
        batch = self.processor.feature_extractor(
            [row["sound"] for row in rows], sampling_rate=16_000, return_tensors="pt"
        )
        labels = self.processor.tokenizer([row["text"] for row in rows], padding=True, return_tensors="pt")
        ids = labels["input_ids"].masked_fill(labels["attention_mask"] == 0, self.filler)
        return {**batch, "labels": ids[:, 1:] if "input_features" in batch else ids}


@pytest.mark.parametrize("name", ["openai/whisper-tiny", WAV2VEC])
@pytest.mark.parametrize("gets_all", [True, False])
def test_a_trainer_for_sound_is_read_with_its_processor(name, gets_all, tmp_path):
    processor = transformers.AutoProcessor.from_pretrained(folder_of(name))
    rows = [{"sound": np.linspace(0, 1, 16_000), "text": text} for text in ("HELLO", "GOOD DAY TO YOU")]
    args = transformers.TrainingArguments(
        str(tmp_path), max_steps=1, use_cpu=True, report_to=[], remove_unused_columns=False, save_strategy="no"
    )
    given = processor if gets_all else processor.feature_extractor
    trainer = transformers.Trainer(hearing(name), args, Collator(processor, -100), rows, processing_class=given)
    with tokviz.watch() as run:
        trainer.train()
    assert (codes(tokviz.audit(trainer)), codes(run.result)) == ([], [])
    trainer.data_collator.filler = -1
    assert "label-out-of-range" in codes(tokviz.audit(trainer))
