"""The findings about rows on which a collator or a step raises."""

from collections.abc import Sequence

from tokviz.checkpoints import Checkpoint
from tokviz.errors import first_line
from tokviz.findings import Fault, Fix
from tokviz.findings.registry import reports
from tokviz.snippets import literal
from tokviz.wording import listing, quote, visible

_NO_TENSOR = "The collator cannot make a tensor of that, so it raises."
_TOKENIZE_TARGETS = Fix(
    "Tokenize the targets",
    advice="Labels are ids. For an encoder-decoder, pass the targets as text_target. A decoder learns its input_ids.",
)


def _remove(name: str) -> Fix:
    advice = "If the model is not to read it, remove it before the collator gets the rows."
    return Fix("Remove the column", advice=advice, code=f"dataset = dataset.remove_columns({literal(name)})")


def _said(error: Exception) -> str:
    return f"{type(error).__name__}: {visible(first_line(error))}."


@reports("no-pad-token", "error", "data set")
def no_pad_token(has_eos: bool) -> Fault:
    """The collator pads, and its tokenizer has no PAD.

    Fix: give it one.
    """
    add = Fix(
        "Add a PAD",
        advice="The model then needs a row for it.",
        code='tokenizer.add_special_tokens({"pad_token": "[PAD]"})\n'
        "model.resize_token_embeddings(max(len(tokenizer), model.get_input_embeddings().num_embeddings))",
    )
    reuse = Fix(
        "Use EOS as PAD",
        advice="DataCollatorForLanguageModeling then hides every EOS from the loss.",
        code="tokenizer.pad_token = tokenizer.eos_token",
    )
    fixes = (add, reuse) if has_eos else (add,)
    return Fault("The tokenizer has no PAD token.", "The collator raises when it asks for padding.", fixes=fixes)


@reports("missing-value", "error", "data set")
def missing_value(name: str, number: int) -> Fault:
    """A row lacks a value that the collator or the model needs.

    Fix: drop the row.
    """
    code = f"dataset = dataset.filter(lambda row: row[{literal(name)}] is not None)"
    fix = Fix("Drop those rows", advice="Or fill the value in. A None inside a list counts too.", code=code)
    return Fault(f"Row {number:,} has a missing value in {quote(name)}.", "A batch with that row raises.", fixes=(fix,))


@reports("column-not-numbers", "error", "data set")
def text_column(name: str, example: str) -> Fault:
    """A column of text reaches a collator that takes only numbers.

    Fix: remove it.
    """
    headline = f"The column {quote(name)} holds text, such as {quote(example, 30)}, and is not removed."
    return Fault(headline, _NO_TENSOR, fixes=(_remove(name),))


@reports("column-unwanted", "error", "data set")
def column_unwanted(name: str) -> Fault:
    """A batch raises with some column, and passes without it.

    Fix: remove it.
    """
    return Fault(f"The batch raises with the column {quote(name)}.", "It passes without it.", fixes=(_remove(name),))


@reports("column-removed", "error", "data set")
def column_removed(name: str) -> Fault:
    """The trainer removes a column that the data's transform, the collator or the loss needs.

    Fix: `remove_unused_columns=False`.
    """
    advice = "Every column then reaches the collator, so remove those that it cannot take."
    return Fault(
        f"The trainer removes the column {quote(name)}, and the step raises without it.",
        "It keeps only the columns that the model's forward() names.",
        fixes=(Fix("Keep the columns", advice=advice, code="trainer.args.remove_unused_columns = False"),),
    )


@reports("label-type", "error", "data set")
def text_labels(name: str, example: str, are_targets: bool) -> Fault:
    """The labels are strings.

    Fix: number them.
    """
    advice = "This is for one class in each row. For tags, map each name to its number."
    fix = Fix("Number the classes", advice=advice, code=f"dataset = dataset.class_encode_column({literal(name)})")
    fix = _TOKENIZE_TARGETS if are_targets else fix
    return Fault(f"The labels in {quote(name)} are strings, such as {quote(example, 30)}.", _NO_TENSOR, fixes=(fix,))


@reports("label-type", "error", "data set")
def labels_not_whole(name: str, example: object, checkpoint: Checkpoint) -> Fault:
    """The labels are floats or booleans, and the loss takes classes.

    Fix: cast them.
    """
    kind = '"int64"'
    kind = (
        f"datasets.Value({kind})"
        if checkpoint.head == "SequenceClassification"
        else f"datasets.List(datasets.Value({kind}))"
    )
    fix = Fix(
        "Make them integers",
        advice="If they are scores and not classes, load the model with num_labels=1 instead.",
        code=f"dataset = dataset.cast_column({literal(name)}, {kind})",
    )
    noun = "booleans" if isinstance(example, bool) else "floats"
    headline = f"The labels in {quote(name)} are {noun}, such as {example}, and the loss takes integer classes."
    return Fault(headline, "The step raises on them.", fixes=(fix,))


@reports("label-type", "error", "data set")
def labels_not_floats(name: str, example: object) -> Fault:
    """The labels are integers, and the loss takes floats.

    Fix: cast them.
    """
    code = (
        f'column, floats = dataset.features[{literal(name)}], datasets.Value("float32")\n'
        f'floats = datasets.List(floats) if hasattr(column, "feature") else floats\n'
        f"dataset = dataset.cast_column({literal(name)}, floats)"
    )
    return Fault(
        f"The labels in {quote(name)} are integers, such as {example}, and the loss takes floats.",
        "It does where a row can have several classes. The step raises on them.",
        fixes=(Fix("Make them floats", advice="If each is one class, check the model's num_labels.", code=code),),
    )


@reports("labels-missing", "error", "data set")
def labels_missing(wanted: Sequence[str], others: Sequence[str], checkpoint: Checkpoint) -> Fault:
    """No labels reach the model, so it gives no loss.

    Fix: rename their column; a collator that makes them.
    """
    fixes = []
    if others:
        code = f"dataset = dataset.rename_column({literal(others[-1])}, {literal(wanted[0])})"
        fixes.append(Fix("Rename the column", advice="The trainer finds the labels by their name.", code=code))
    is_masked = checkpoint.head == "MaskedLM"
    if is_masked or (checkpoint.kind == "decoder" and checkpoint.head in (None, "CausalLM")):
        code = f"collator = DataCollatorForLanguageModeling(tokenizer, mlm={is_masked})"
        fixes.insert(0, Fix("Have the collator make them", advice="A language model learns its own ids.", code=code))
    if checkpoint.kind == "encoder-decoder" and checkpoint.head == "ConditionalGeneration":
        fixes.append(_TOKENIZE_TARGETS)
    where = f" They may be in {listing(map(quote, others))}." if others else ""
    return Fault(
        f"No column named {listing(map(quote, wanted))} reaches the model.{where}",
        "Without labels it gives no loss, and the step raises.",
        fixes=tuple(fixes),
    )


@reports("not-tokenized", "error", "data set")
def not_tokenized(columns: Sequence[str]) -> Fault:
    """The rows have no `input_ids`, and the collator makes none.

    Fix: tokenize them.
    """
    has = f", only {listing(map(quote, columns))}" if columns else ""
    fix = Fix("Tokenize the rows", advice="Map the tokenizer over the data, and pass the set that map() returns.")
    return Fault(
        f"The rows have no input_ids{has}.", "The collator does not tokenize, so the step raises.", fixes=(fix,)
    )


@reports("shape-mismatch", "error", "data set")
def extra_dimension() -> Fault:
    """Each row is a batch of one.

    Fix: tokenize without `return_tensors`.
    """
    fix = Fix("Drop that dimension", advice='Tokenize each row without return_tensors="pt", which adds it.')
    return Fault("Each row's input_ids are a list inside a list.", "The step raises on a batch of those.", fixes=(fix,))


@reports("ragged-batch", "error", "data set")
def ragged_inputs() -> Fault:
    """The rows differ in length, and the collator does not pad them.

    Fix: a collator that pads.
    """
    fix = Fix("Pad them", advice="Use a collator that pads.", code="collator = DataCollatorWithPadding(tokenizer)")
    return Fault("The rows differ in length, and the collator does not pad them.", _NO_TENSOR, fixes=(fix,))


@reports("ragged-batch", "error", "data set")
def ragged_column(name: str) -> Fault:
    """Another column differs in length, and the collator does not pad it.

    Fix: remove it.
    """
    headline = f"The column {quote(name)} differs in length from row to row, and the collator does not pad it."
    return Fault(headline, _NO_TENSOR, fixes=(_remove(name),))


@reports("ragged-labels", "error", "data set")
def ragged_labels(name: str, checkpoint: Checkpoint) -> Fault:
    """The labels differ in length, and the collator does not pad them.

    Fix: a collator that pads labels.
    """
    if checkpoint.head == "SequenceClassification":
        fix = Fix(
            "Give every row all the classes", advice="Write 1.0 for each class that it has, and 0.0 for the rest."
        )
    else:
        kind = "TokenClassification" if checkpoint.head == "TokenClassification" else "Seq2Seq"
        code = f"collator = DataCollatorFor{kind}(tokenizer)"
        fix = Fix("Use a collator that pads labels", advice="This one pads them with -100.", code=code)
    headline = f"The labels in {quote(name)} differ in length, and the collator does not pad them."
    return Fault(headline, _NO_TENSOR, fixes=(fix,))


@reports("collator-raises", "error", "data set")
def collator_raises(numbers: Sequence[int], error: Exception) -> Fault:
    """The collator raises, and no cause was found."""
    return Fault(f"The collator raises on {rows_named(numbers)}, and no cause was found.", _said(error))


@reports("step-raises", "error", "data set")
def step_raises(what: str, error: Exception) -> Fault:
    """Reading a row or trying a step raises, and no cause was found."""
    return Fault(f"{what} raises.", _said(error))


@reports("no-rows", "error", "data set")
def no_rows() -> Fault:
    """A trainer has no row to train on."""
    return Fault("There is no row to train on.", "train() raises.")


def rows_named(numbers: Sequence[int]) -> str:
    return f"row{'s' if len(set(numbers)) > 1 else ''} {listing(f'{number:,}' for number in numbers)}"
