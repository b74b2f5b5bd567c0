"""The whole of a PAD fix as a script: load, fix, save both, reload, check, and make the task's own call."""

import re

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.checkpoint import Origin
from tokviz.encoding import IGNORED, Batch, encode
from tokviz.encoding.labels import label_rule
from tokviz.encoding.plan import call_arguments
from tokviz.snippets.batch_script import batch_script, side_lines
from tokviz.snippets.causal_labels import causal_label_lines
from tokviz.snippets.input_lines import input_lines
from tokviz.snippets.literals import call, literal
from tokviz.snippets.processor_lines import (
    processor_call_lines,
    processor_label_lines,
    processor_load_lines,
    uses_processor,
)
from tokviz.snippets.task_labels import task_label_lines
from tokviz.snippets.tokenizer_lines import change_lines, from_pretrained, import_line, load_lines, tokenizer_class

RESIZE = """\
if len(tokenizer) > model.get_input_embeddings().num_embeddings:  # never shrink
    model.resize_token_embeddings(len(tokenizer))"""
RESIZE_CAVEAT = (
    "With an adapter, resize the base model before attaching it, each time, and train and save the embeddings with "
    "it (modules_to_save). A quantised model may refuse: resize the full-precision one, then quantise again."
)
_CHANCES = """\
if model.config.num_labels == 1 or model.config.problem_type == "regression":
    print(output.logits)  # scores
elif model.config.problem_type == "multi_label_classification":
    print(output.logits.sigmoid())
else:
    print(output.logits.softmax(-1))"""
_HEADS = ("SequenceClassification", "TokenClassification", "QuestionAnswering", "MaskedLM")


def model_class(case: Case, checkpoint: Checkpoint) -> str:
    """The Auto class for the labels and the task or, where they leave it open, for the checkpoint's own head."""
    task = case.task
    if case.tags or case.answer_spans:
        return "AutoModelForTokenClassification" if case.tags else "AutoModelForQuestionAnswering"
    if checkpoint.processor and task != "classify":
        return "AutoModelForImageTextToText"
    if task == "classify":
        return "AutoModelForSequenceClassification"
    architecture = (checkpoint.model and checkpoint.model.architecture) or ""
    head = next((head for head in _HEADS if architecture.endswith(f"For{head}")), None)
    if checkpoint.kind == "encoder" or (head and task not in ("generate", "train")):
        return f"AutoModelFor{head}" if head else "AutoModel"
    return "AutoModelForCausalLM" if checkpoint.kind == "decoder" else "AutoModelForSeq2SeqLM"


def collator_class(batch: Batch) -> str | None:
    rule = label_rule(batch.case, batch.checkpoint)
    return rule and ("DataCollatorForLanguageModeling" if rule == "pad-id" else "DataCollatorForSeq2Seq")


def fix_script(batch: Batch) -> str:
    case, checkpoint = batch.case, batch.checkpoint
    if checkpoint.facts.engine:  # There is no model to change, and nothing that transformers could save.
        return batch_script(batch)
    auto = model_class(case, checkpoint)
    is_demo = checkpoint.model_origin is not None and checkpoint.model_origin.kind == "demo"
    stem = re.sub(r"[^\w.-]+", "-", checkpoint.origin.name.rstrip("/\\").rsplit("/", 1)[-1])[-40:]
    by_processor = uses_processor(batch)
    inputs, names = input_lines(batch, by_processor)
    if by_processor:
        loading, calling = processor_load_lines(case, checkpoint, auto), _processor_lines(batch)
        saved, reloading = (
            "processor",
            ["processor = AutoProcessor.from_pretrained(folder)", "tokenizer = processor.tokenizer"],
        )
    else:
        imports = filter(None, [collator_class(batch), "AutoConfig" if is_demo else None])
        loading = [import_line(case, checkpoint, auto, *imports), "", *load_lines(checkpoint)]
        calling = _collator_lines(batch, names) if collator_class(batch) else _tensor_lines(batch, names)
        saved, reloading = "tokenizer", [f"tokenizer = {tokenizer_class(case.follow_file)}.from_pretrained(folder)"]
    lines = [
        "import tempfile",
        "",
        *loading,
        *_model_lines(batch, auto),
        "",
        *change_lines(case, checkpoint),
        RESIZE,
        "model.config.pad_token_id = tokenizer.pad_token_id",
        *(["model.config.get_text_config().pad_token_id = tokenizer.pad_token_id"] if checkpoint.processor else []),
        "if model.can_generate():",
        "    model.generation_config.pad_token_id = tokenizer.pad_token_id",
        "",
        "# Save the two together, in a new folder, and check what was saved.",
        f'folder = tempfile.mkdtemp(prefix={literal(f"{stem}-with-pad-")}, dir=".")',
        "model.save_pretrained(folder)",
        f"{saved}.save_pretrained(folder)",
        'print("Saved in", folder)',
        *reloading,
        f"model = {auto}.from_pretrained(folder)",
        "assert tokenizer.pad_token_id == model.config.pad_token_id",
        "assert len(tokenizer) <= model.get_input_embeddings().num_embeddings",
        "",
        *side_lines(batch),
        *inputs,
        *calling,
        'ids, mask = batch["input_ids"], batch["attention_mask"]',
        "assert ids.shape == mask.shape",
        "assert (ids[mask == 0] == tokenizer.pad_token_id).all()",
        *_task_lines(batch, auto),
    ]
    return "\n".join(lines) + "\n"


def _model_lines(batch: Batch, auto: str) -> list[str]:
    checkpoint, origin = batch.checkpoint, batch.checkpoint.model_origin
    head: dict[str, object] = {}
    if batch.case.tags and checkpoint.head != "TokenClassification":
        head["num_labels"] = max(2, *(label + 1 for row in batch.rows for label in row.labels or [0]))
    elif auto == "AutoModelForSequenceClassification" and origin and "Classification" not in (checkpoint.head or ""):
        head["num_labels"] = 2  # A config may name a single label, as distilgpt2's does, whose chance is always 1.
    if origin and origin.kind == "demo":
        config = from_pretrained("AutoConfig", origin, **head)
        return [f"config = {config}", f"model = {auto}.from_config(config)  # a demo has no weights"]
    if origin is None or origin.kind == "upload":
        mine = from_pretrained(f"model = {auto}", Origin("hub", "my-model"), **head)
        return ["# Put the name or folder of your model here.", mine]
    lines = [from_pretrained(f"model = {auto}", origin, use_safetensors=True, **head)]
    if (
        checkpoint.model
        and auto.endswith("Classification")
        and "Classification" not in str(checkpoint.model.architecture)
    ):
        lines.insert(0, "# This checkpoint has no classification head, so the model gets a new, untrained one.")
    return lines


def _tensor_lines(batch: Batch, names: list[str]) -> list[str]:
    """Labels are made as lists, and then everything becomes a tensor."""
    arguments = {key: value for key, value in call_arguments(batch.case).items() if key != "return_tensors"}
    if batch.is_ragged:
        arguments["padding"] = "longest"
    if not batch.returns_mask:
        arguments["return_attention_mask"] = True
    if not (labels := task_label_lines(batch)):
        arguments["return_tensors"] = "pt"
    lines = [call("batch = tokenizer", *names, **arguments), *labels]
    if batch.plan.windows:
        lines.append('del batch["overflow_to_sample_mapping"]')
    return [*lines, 'batch.convert_to_tensors("pt")'] if labels else lines


def _processor_lines(batch: Batch) -> list[str]:
    """A processor pads by itself, since no collator of the library can stack pictures of several sizes."""
    if batch.is_ragged:
        batch = encode(
            batch.case.model_copy(update={"padding": "longest", "truncation": batch.plan.truncation or False}),
            batch.checkpoint,
        )
    labels = processor_label_lines(batch)
    lines = processor_call_lines(batch, return_tensors="pt", return_attention_mask=True)
    return [*lines, *labels, 'batch.convert_to_tensors("pt")'] if labels else lines


def collator_line(batch: Batch) -> str:
    plan, name = batch.plan, collator_class(batch)
    options: dict[str, object] = {"pad_to_multiple_of": plan.multiple} if plan.multiple else {}
    if name == "DataCollatorForLanguageModeling":
        options = {"mlm": False, **options}
    elif plan.padding == "max_length":
        options = {"padding": "max_length", "max_length": plan.max_length, **options}
    return call(f"collator = {name}", "tokenizer", **options)


def _collator_lines(batch: Batch, names: list[str]) -> list[str]:
    """The examples are tokenized without padding, as in a data set, and the collator pads them."""
    plan, keeps_labels = batch.plan, collator_class(batch) == "DataCollatorForSeq2Seq"
    left_to_collator = ("padding", "padding_side", "pad_to_multiple_of", "return_tensors", "return_attention_mask")
    arguments = {key: value for key, value in call_arguments(batch.case).items() if key not in left_to_collator}
    if "max_length" in arguments:  # With padding gone, max_length alone would truncate.
        arguments["truncation"] = plan.truncation or False
    if plan.padding == "max_length" and not keeps_labels:  # That collator pads only to the longest.
        arguments["padding"] = "max_length"
    lines = [f"tokenizer.padding_side = {literal(plan.padding_side)}", call("batch = tokenizer", *names, **arguments)]
    if keeps_labels:
        lines += [
            *causal_label_lines(batch, padded=False),
            'examples = [{"input_ids": i, "labels": l} for i, l in zip(batch["input_ids"], batch["labels"])]',
            "# DataCollatorForLanguageModeling would overwrite these labels. This one keeps them.",
        ]
    else:
        lines.append(
            'examples = [{"input_ids": row.ids, "attention_mask": row.attention_mask} for row in batch.encodings]'
            if "padding" in arguments
            else 'examples = [{"input_ids": ids} for ids in batch["input_ids"]]'
        )
    return [*lines, collator_line(batch), "batch = collator(examples)"]


def _task_lines(batch: Batch, auto: str) -> list[str]:
    case, eos = batch.case, batch.checkpoint.facts.eos
    if collator_class(batch):
        lines = ['assert (batch["labels"][mask == 0] == -100).all()']
        labels = [label for row in batch.rows for label in row.labels or () if label != IGNORED]
        if eos and eos.id in labels:
            lines.append('assert (batch["labels"] == tokenizer.eos_token_id).any()  # the real EOS is learned')
        return [*lines, "", "output = model(**batch)", 'print("loss", output.loss.item())']
    if case.tags or case.answer_spans or case.targets:
        return ["", "output = model(**batch)", 'print("loss", output.loss.item())']
    if auto == "AutoModelForSeq2SeqLM" or (case.task == "generate" and auto.endswith(("CausalLM", "TextToText"))):
        reply = "output" if auto == "AutoModelForSeq2SeqLM" else "output[:, ids.shape[1] :]"
        given = ["**batch"] if uses_processor(batch) else ["ids", "attention_mask=mask"]
        options = {"max_new_tokens": case.max_new_tokens or 20, "do_sample": False}
        return [
            "",
            call("output = model.generate", *given, **options),
            f"print(tokenizer.batch_decode({reply}, skip_special_tokens=True))",
        ]
    return ["", "output = model(**batch)", _CHANCES if case.task == "classify" else "print(output[0].shape)"]
