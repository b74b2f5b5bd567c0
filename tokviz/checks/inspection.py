"""Everything that can be said of a checkpoint without a batch."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint, NoVocabularyError, Policy, Reference, load
from tokviz.checkpoints.drift import DIGITS, PROBES, Drift, find_drift, pre_tokens, tokenizer_file
from tokviz.checkpoints.files import read_json, unnamed_settings
from tokviz.checks import alphabet, originals, rules  # noqa: F401  Importing a module registers its rules.
from tokviz.checks.repair import holds_after, verified_diff
from tokviz.encoding import encode
from tokviz.errors import TokvizError
from tokviz.findings import Fault, Finding, Fix
from tokviz.findings.chats import templates
from tokviz.findings.finding import gravest_first
from tokviz.findings.registry import reports, rules_for
from tokviz.findings.text.drift import FOLLOW_FILE, drift_fault
from tokviz.findings.text.vocabulary import no_vocabulary
from tokviz.snippets.tokenizer_lines import from_pretrained

_USER = {"role": "user", "content": "Name a colour."}
_ANSWER = {"role": "assistant", "content": "Blue."}
_PROBE_CHATS = {
    "a question and its answer": [_USER, _ANSWER],
    "with a system message": [{"role": "system", "content": "Be brief."}, _USER, _ANSWER],
    "two exchanges": [_USER, _ANSWER, {**_USER, "content": "Another?"}, {**_ANSWER, "content": "Red."}],
}
_SAVE_ANEW = Fix(
    "Save it anew",
    advice="No class follows the file here, so the config may add tokens that the file lacks. If the model was "
    "trained with the tokenizer as it loads, write the file from that.",
    code='tokenizer.save_pretrained("this-folder")',
)


@dataclass(frozen=True)
class Inspection:
    name: str
    findings: tuple[Finding, ...]
    checkpoint: Checkpoint | None = None
    digit_rule: str | None = None
    digit_tokens: tuple[str, ...] = ()
    # A verified edit of tokenizer_config.json that ends the drift.
    diff: str | None = None
    # For each probe chat, what the template made of it or why it refused.
    probe_chats: tuple[tuple[str, str], ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "checkpoint": self.name,
            "class": self.checkpoint.facts.class_name if self.checkpoint else None,
            "library": self.checkpoint.facts.library if self.checkpoint else None,
            "findings": [finding.to_dict() for finding in self.findings],
            "digits": {"rule": self.digit_rule, "tokens": list(self.digit_tokens)},
        }


def load_and_inspect(reference: Reference, policy: Policy, keep: bool = True) -> Inspection:
    try:
        return inspect(load(reference, policy, keep), policy)
    except NoVocabularyError as error:
        return Inspection(reference.name, (no_vocabulary(error),))


def inspect(checkpoint: Checkpoint, policy: Policy, texts: Sequence[str] = ()) -> Inspection:
    """`texts` are the user's own, which are probed for drift too."""
    listed = rules_for(("format",) if checkpoint.facts.engine else ("checkpoint",))
    findings = [rule.finding(fault) for rule in listed if (fault := rule.function(checkpoint))]
    findings += filter(None, [originals.sentencepiece_drift(checkpoint, texts)])
    model = checkpoint.model_origin
    if model and model.folder != checkpoint.origin.folder and checkpoint.origin.kind != "object":
        with suppress(TokvizError):  # A model's folder may have no tokenizer to hold this one against.
            findings += filter(
                None, [rules.model_mismatch(checkpoint, load(Reference(model.name, model.revision), policy))]
            )
    diff = None
    # A prefix space that the user asked for is meant to depart from the file.
    if checkpoint.origin.add_prefix_space is None and (drift := find_drift(checkpoint, [*PROBES, *texts], framed=True)):
        diff = verified_diff(checkpoint, [*PROBES, *texts])
        follows = diff or holds_after(
            checkpoint, {}, lambda copy: not find_drift(copy, [drift.text], True), follow_file=True
        )
        fixes = (FOLLOW_FILE, _repair(checkpoint, diff, policy)) if follows else (_SAVE_ANEW,)
        findings.insert(0, _class_drift(drift, checkpoint, fixes))
    probe_chats, chat_findings = _try_template(checkpoint)
    tokens = tuple(checkpoint.tokens(checkpoint.plain_ids([DIGITS])[0]))
    ordered = gravest_first([*findings, *chat_findings])
    return Inspection(checkpoint.origin.name, ordered, checkpoint, digit_rule(checkpoint), tokens, diff, probe_chats)


@reports("class-drift", "warning", "checkpoint")
def _class_drift(drift: Drift, checkpoint: Checkpoint, fixes: tuple[Fix, ...]) -> Fault:
    """The loaded tokenizer and `tokenizer.json` give different ids on a probe or on your text.

    Fix: `follow_file`; a diff of `tokenizer_config.json`, or the loading code.
    """
    return drift_fault(drift, checkpoint, fixes)


def _repair(checkpoint: Checkpoint, diff: str | None, policy: Policy) -> Fix:
    if diff:
        folder, how = checkpoint.origin.folder, "Apply this in the checkpoint's folder with “patch -p1”."
        if folder and (folder / "tokenizer_config.json").is_symlink():
            # patch refuses a link, and writing through it would spoil the cache for every revision.
            source = "FOLDER" if policy.is_guest else shlex.quote(str(folder))
            how = (
                f"The files are links, so copy them with “cp -RL {source} repaired”. Apply this there with “patch -p1”."
            )
        advice = f"{how} A copy with it applied agrees with the file."
        return Fix("Repair the config", advice=advice, code=diff)
    assert checkpoint.origin.folder
    with checkpoint.borrow() as tokenizer:
        settings = unnamed_settings(tokenizer, read_json(checkpoint.origin.folder, "tokenizer_config.json", ""))
    load_line = from_pretrained("tokenizer = PreTrainedTokenizerFast", checkpoint.origin, **settings)
    return Fix(
        "Load it by the file",
        advice="Editing tokenizer_class did not help on a copy, and model_type may force the class. Load it so.",
        code=f"from transformers import PreTrainedTokenizerFast\n\n{load_line}",
    )


def digit_rule(checkpoint: Checkpoint) -> str | None:
    """How `tokenizer.json` cuts a run of digits before its model sees it."""
    file = tokenizer_file(checkpoint)
    if file is None:
        return None
    sizes = [size for piece in pre_tokens(file.backend, DIGITS) if (size := sum(map(str.isdigit, piece)))]
    if sum(sizes) != len(DIGITS):
        return "other"
    if len(sizes) in (1, len(DIGITS)):
        return "none" if len(sizes) == 1 else "single"
    if len(set(sizes[:-1])) == 1 and sizes[-1] < sizes[0]:
        return "chunks-from-left"
    return "groups-from-right" if len(set(sizes[1:])) == 1 and sizes[0] < sizes[-1] else "other"


def _try_template(checkpoint: Checkpoint) -> tuple[tuple[tuple[str, str], ...], list[Finding]]:
    if not checkpoint.facts.chat_template:
        return (), []
    shown, found = [], {}
    for title, chat in _PROBE_CHATS.items():
        try:
            batch = encode(Case.from_dict({"checkpoint": "probe", "chats": [chat], "task": "generate"}), checkpoint)
        except TokvizError as error:
            shown.append((title, str(error)))
            if len(shown) == 1:  # Refusing a system message is a template's right. Refusing every chat is not.
                return tuple(shown), [rules.template_fails(error)]
            continue
        shown.append((title, batch.sources[0].text))
        for finding in filter(None, (templates.turn_end_not_a_stop(batch), templates.template_drops_content(batch))):
            found[finding.code] = replace(finding, cells=())
    return tuple(shown), list(found.values())
