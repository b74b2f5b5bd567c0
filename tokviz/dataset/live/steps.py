"""Trying a trainer's step on one small batch. No weight, gradient or counter changes."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from tokviz.dataset.live.sources import Source
from tokviz.dataset.live.trainers import overrides, pad_id_set_by
from tokviz.internals.transformers import on_device, stand_in_for
from tokviz.recorder.models import transformer_in

# Parameters times tokens: a few seconds on a CPU. The tokens are capped too, for the sake of memory.
_MOST_WORK = 10**11
# A logit costs about as much as this many parameters, which matters for a small model.
_WORK_A_LOGIT = 3_000
_GPU_GAIN = 100
_MOST_TOKENS = 2_048


class Step:
    """Calling it raises what the trainer would on that batch."""

    def __init__(self, source: Source) -> None:
        self.trainer, self.is_training = source.trainer, source.is_trained_on
        self.weights = list(self.trainer.model.parameters())
        self.logits = _logits_a_token(self.trainer.model)
        # On a GPU, an index out of range ends every later call of the process.
        self.survives_a_bad_index = self.trainer.args.device.type == "cpu"

    @property
    def obstacle(self) -> str | None:
        trainer = self.trainer
        if trainer.args.world_size > 1 or trainer.is_deepspeed_enabled or trainer.is_fsdp_enabled:
            return "the trainer is distributed"
        if {each.device.type for each in self.weights} != {trainer.args.device.type}:
            return "the model is not on the trainer's device yet"
        return "the trainer has a training_step of its own" if overrides(trainer, "training_step") else None

    def affords(self, batch: Any) -> bool:
        fields = batch.items() if isinstance(batch, Mapping) else ()
        tokens = sum(each.numel() for name, each in fields if name.endswith("input_ids") and hasattr(each, "numel"))
        work = max(tokens, 1) * (sum(each.numel() for each in self.weights) + _WORK_A_LOGIT * self.logits)
        most = _MOST_WORK * (1 if self.survives_a_bad_index else _GPU_GAIN)
        return not self.obstacle and tokens <= _MOST_TOKENS and work <= most

    def __call__(self, batch: Any) -> None:
        torch, trainer = sys.modules["torch"], stand_in_for(self.trainer)
        with self._borrowed() as model, trainer.accelerator.autocast():
            if not self.is_training:
                trainer.prediction_step(model, batch, True)
                return
            _, labelled = trainer.get_batch_samples(iter([batch]), 1, trainer.args.device)
            # A class or a score of the wrong type may raise only on the way back, of which the last layer is enough.
            with torch.set_grad_enabled(not self.logits):
                loss = trainer.compute_loss(model, on_device(trainer, batch), num_items_in_batch=labelled)
            if loss.requires_grad and (last := [each for each in self.weights if each.requires_grad][-1:]):
                torch.autograd.grad(loss.sum(), last, allow_unused=True)

    def foresee(self, batch: Any) -> None:
        """In place of a step that cannot be tried: raise where the labels do not suit one of transformers' heads."""
        trainer = self.trainer
        model = trainer.model.get_base_model() if hasattr(trainer.model, "get_base_model") else trainer.model
        is_usual = trainer.compute_loss.__qualname__ == "Trainer.compute_loss" and not trainer.compute_loss_func
        if not (is_usual and type(model).__module__.startswith("transformers.") and isinstance(batch, Mapping)):
            return
        if self.is_training and trainer.label_names and all(batch.get(name) is None for name in trainer.label_names):
            raise ValueError("the batch has no labels")
        labels: Any = batch.get("labels")
        if type(model).__name__.endswith("ForSequenceClassification") and hasattr(labels, "is_floating_point"):
            kind, is_one_each = model.config.problem_type, labels.numel() == len(labels)
            takes_classes = model.config.num_labels > 1 and kind in (None, "single_label_classification")
            if (takes_classes and is_one_each) == labels.is_floating_point() and model.config.num_labels > 1:
                raise ValueError(f"the labels are of type {labels.dtype}")

    @contextmanager
    def _borrowed(self) -> Iterator[Any]:
        model = self.trainer.model
        modules = list(model.modules())
        configs = {id(config): config for each in modules if hasattr(config := vars(each).get("config"), "to_dict")}
        with ExitStack() as later:
            for config in configs.values():  # A classifier writes there what it takes its first labels for.
                later.callback(_put_back, vars(config), dict(vars(config)))
            for module in modules:  # In training, a batch norm would count the batch.
                later.callback(setattr, module, "training", module.training)
                module.training = False
            for weight in self.weights:  # Some losses run a backward pass of their own.
                later.callback(setattr, weight, "grad", weight.grad)
                weight.grad = None
            if (pad_id := pad_id_set_by(self.trainer)) is not None:
                for config in configs.values():
                    config.pad_token_id = pad_id
            yield model


def _logits_a_token(model: Any) -> int:
    """0 for any model but a language model."""
    base = transformer_in(model)
    return int(getattr(base.get_output_embeddings(), "out_features", 0)) if base is not None else 0


def _put_back(attributes: dict[str, Any], before: dict[str, Any]) -> None:
    attributes.clear()
    attributes.update(before)


def says_nothing_of_the_data(error: Exception) -> bool:
    """Outside `train()` there is no optimizer, no count of steps, and no gradient checkpointing to save memory."""
    is_memory = isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
    return is_memory or isinstance(error, AttributeError | ZeroDivisionError | ImportError)
