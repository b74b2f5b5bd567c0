"""Short ways to run a case, and the checkpoints that the tests use."""

import json
import os
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support.quick import skip_if_quick
from tokviz.case import Case
from tokviz.checkpoints import Policy
from tokviz.checkpoints.loading.locating import locate
from tokviz.report import load_and_report

BERT = "google-bert/bert-base-uncased"
CHINESE = "google-bert/bert-base-chinese"
GPT2 = "openai-community/gpt2"
DISTILGPT2 = "distilbert/distilgpt2"
ROBERTA = "FacebookAI/roberta-base"
XLMR = "FacebookAI/xlm-roberta-base"
T5 = "google-t5/t5-small"
BART = "facebook/bart-large-cnn"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
WAV2VEC = "facebook/wav2vec2-base-960h"
EOS = "<|endoftext|>"
# transformers 4 refuses words on a byte-level tokenizer without add_prefix_space, and follows tokenizer.json.
V4 = version("transformers").startswith("4.")
since_v5 = pytest.mark.skipif(V4, reason="transformers 4 itself behaves otherwise")


def run(checkpoint, texts=None, **keys):
    return run_case(Case.from_dict({"checkpoint": str(checkpoint), "texts": texts, **keys}))


def run_case(case):
    return load_and_report(case, Policy())


def ids(report):
    return [row.input_ids for row in report.batch.rows]


def codes(report):
    """Without the note that asks for a task, which any pasted labels get."""
    return [finding.code for finding in report.findings if finding.code != "task-not-set"]


def finding(report, code):
    (found,) = [each for each in report.findings if each.code == code]
    return found


def fixed(report, code, label=None):
    """The report after a finding's fix: the one with that label, or the first."""
    fix = next(fix for fix in finding(report, code).fixes if label in (None, fix.label))
    return run_case(report.case.apply(fix.set, fix.unset))


def folder_of(checkpoint):
    return locate(checkpoint, None, Policy()).folder


@cache
def library(checkpoint):
    """A tokenizer that tokviz has never touched."""
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder_of(checkpoint))


def execute(script):
    """Run an exported script, and return its variables."""
    variables = {}
    exec(script, variables)
    return variables


def known_cases():
    files = sorted((Path(__file__).parents[1] / "findings" / "cases").glob("*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").split("\n") if line]


def command(*arguments, stdin=b"", **environment):
    """Run `tokviz` in a process of its own: exit status, stdout, stderr."""
    skip_if_quick("a new process")
    done = subprocess.run(
        [sys.executable, "-m", "tokviz.cli", *map(str, arguments)],
        input=stdin,
        capture_output=True,
        env={**os.environ, **environment},
        timeout=120,
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()
