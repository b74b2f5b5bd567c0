"""Rules about making the batch a rectangle."""

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.loading.changes import DEFAULT_PAD
from tokviz.encoding import Batch
from tokviz.encoding.labels import label_rule
from tokviz.encoding.plan import hidden_by_generate
from tokviz.findings.finding import Fault, Fix, Severity, merged
from tokviz.findings.registry import rule
from tokviz.findings.screens import all_in_training
from tokviz.findings.settings.refusals import cut_to
from tokviz.snippets import literal
from tokviz.snippets.tokenizer_lines import pad_line

PAD_ERROR = "Asking to pad but the tokenizer does not have a padding token"


def pad_fixes(checkpoint: Checkpoint, new_token: str | None = None) -> tuple[Fix, ...]:
    """The ways to give this tokenizer a PAD, the least invasive first."""
    facts = checkpoint.unchanged.facts
    fixes = []
    if reserved := facts.reserved_pad:
        fixes.append(Fix(f"Register {reserved.token}", {"pad_fix": "register-pad", "pad_token": reserved.token}))
    if facts.eos:
        fixes.append(Fix("EOS as PAD", {"pad_fix": "eos-as-pad"}, ("pad_token",)))
    token = new_token or ("<|pad|>" if reserved and reserved.token == DEFAULT_PAD else DEFAULT_PAD)
    fixes.append(Fix(f"Add a {token} token", {"pad_fix": "add-pad", "pad_token": token}))
    return tuple(fixes)


def first_pad_line(checkpoint: Checkpoint) -> str:
    """The Python for the least invasive fix."""
    changes = pad_fixes(checkpoint)[0].set
    return pad_line(changes["pad_fix"], changes.get("pad_token", ""))


@rule("no-pad-token", "error", "typed", screen=all_in_training)
def no_pad_token(batch: Batch) -> Fault | None:
    """Padding or `pad-id` labels are asked for, and there is no PAD.

    Fix: register one, EOS as PAD, add one.
    """
    if batch.checkpoint.facts.pad:
        return None
    if batch.plan.padding:
        culprit = f"padding={literal(batch.case.padding)}"
    elif label_rule(batch.case, batch.checkpoint) == "pad-id":
        culprit = "DataCollatorForLanguageModeling, which always pads,"
    else:
        return None
    return Fault(
        "This tokenizer has no padding token,", f"so {culprit} raises “{PAD_ERROR}”.", fixes=pad_fixes(batch.checkpoint)
    )


@rule(
    "ragged-batch",
    ("note", "warning", "error"),
    "typed",
    "targets",
    after=("impossible-settings",),
    is_about_the_call=True,
)
def ragged_batch(batch: Batch) -> Fault | None:
    """Typed rows differ in length. A note with padding off, and an error with `return_tensors`.

    Fix: pad, or truncate.
    """
    if not batch.is_ragged or batch.refusal or no_pad_token(batch):
        return None
    plan, case = batch.plan, batch.case
    shortest = min(map(len, batch.rows))
    severity: Severity = "warning" if plan.padding else "note"
    detail = "so they cannot be stacked into one tensor."
    if case.return_tensors:
        severity = "error"
        outcome = "raises" if case.return_tensors == "pt" else "gives an array of lists that no model takes"
        detail = f"so return_tensors={literal(case.return_tensors)} {outcome}."
    fixes = [Fix("Pad to the longest", {"padding": "longest"})]
    if plan.truncation and case.truncation is None:
        # Turning padding on would switch off the truncation that max_length alone implies.
        fixes = [Fix("Pad to the longest", {"padding": "longest", "truncation": True})]
    if plan.padding == "max_length" and plan.max_length is not None:
        detail += f" Padding stops at max_length {plan.max_length:,}, and nothing cuts the longer rows."
        if cut := cut_to(batch, plan.max_length):
            fixes.insert(0, Fix("Turn on truncation", cut))
    return Fault(
        f"The rows have {shortest:,} to {batch.width:,} tokens,",
        detail,
        tuple((number, shortest, len(row)) for number, row in enumerate(batch.rows) if len(row) > shortest),
        tuple(fixes),
        severity=severity,
    )


@rule("mask-mismatch", "warning", "typed", is_about_the_call=True)
def mask_left_out(batch: Batch) -> Fault | None:
    """Typed rows are padded, and `return_attention_mask` is off.

    Fix: return it.
    """
    pad = batch.checkpoint.facts.pad
    if batch.case.return_attention_mask is not False or not pad:
        return None
    cells = merged(
        (n, *edge) for n, row in enumerate(batch.rows) for edge in ((0, row.real.start), (row.real.stop, len(row)))
    )
    if (
        not cells
        or pad.id == hidden_by_generate(batch.case, batch.checkpoint)
        or not batch.checkpoint.facts.returns_mask
    ):
        return None
    return Fault(
        "This batch is padded and has no attention_mask.",
        "The model reads the padding as text.",
        cells,
        (Fix("Return the mask", unset=("return_attention_mask",)),),
    )
