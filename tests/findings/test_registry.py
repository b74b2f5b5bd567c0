"""A rule is one function, and everything else follows from its decorator."""

import json
import re

import pytest

import tokviz
from scripts import findings_page
from tests.support.data_files import jsonl
from tests.support.driving import ROOT
from tests.support.quick import import_torch
from tests.support.running import codes, library, run
from tests.support.tiny_models import tiny_config, tiny_model
from tokviz.findings import Fault
from tokviz.findings.registry import RULES, rule, rules_for

TEXTS = ["the sky"] * 7 + ["the blue sky"]


@pytest.fixture
def new_rule():
    blue = library("demo:wordpiece").convert_tokens_to_ids("blue")

    @rule("feeling-blue", "warning", "typed", "pasted")
    def feeling_blue(batch):
        """A row holds the word “blue”.

        Fix: cheer up.
        """
        cells = [
            (n, at, at + 1) for n, row in enumerate(batch.rows) for at, id in enumerate(row.input_ids) if id == blue
        ]
        return Fault(f"There is blue in {batch.row_label(cells[0][0])}.", "", tuple(cells)) if cells else None

    yield
    RULES.remove(feeling_blue)


def counted(findings):
    return [(each["code"], each["count"], each["examples"], each["message"]) for each in findings]


IN_THE_LAST_ROW = [("feeling-blue", 1, [7], "1 of 8 rows: There is blue in row 8.")]


def test_a_new_rule_is_in_a_typed_case_a_pasted_batch_a_file_and_the_docs(new_rule, cli, tmp_path):
    assert (codes(run("demo:wordpiece", TEXTS[-1:])), codes(run("demo:wordpiece", TEXTS[:1]))) == (["feeling-blue"], [])
    assert codes(run("demo:wordpiece", batch=dict(library("demo:wordpiece")(TEXTS[-1:])))) == ["feeling-blue"]
    (file := tmp_path / "a.jsonl").write_text(jsonl({"text": text} for text in TEXTS))
    for command in ("audit", "lengths"):
        assert counted(json.loads(cli(command, "demo:wordpiece", file, "--json")[1])["findings"]) == IN_THE_LAST_ROW
    assert "| `feeling-blue` | warning | A row holds the word “blue”. | cheer up |" in findings_page.page()


def test_a_new_rule_is_in_a_trainers_audit(new_rule, tmp_path):
    import_torch()
    pytest.importorskip("accelerate", reason="needs trl: run the tests without --no-torch")
    from transformers import Trainer, TrainingArguments

    tokenizer = library("demo:wordpiece")
    model = tiny_model(tiny_config("bert", vocab_size=len(tokenizer)), "AutoModelForSequenceClassification")
    rows = [{**tokenizer(text), "labels": 1} for text in TEXTS]
    trainer = Trainer(model, TrainingArguments(tmp_path, use_cpu=True), train_dataset=rows, processing_class=tokenizer)
    assert counted(tokviz.audit(trainer).to_dict()["findings"]) == IN_THE_LAST_ROW


def test_each_cause_that_a_rule_names_is_some_rules_code():
    findings_page.page()
    assert {code for each in RULES for code in each.after + each.explained_by} <= {each.code for each in RULES}


def test_no_finding_gets_its_code_outside_the_registry():
    source = "".join(file.read_text(encoding="utf-8") for file in ROOT.glob("tokviz/**/*.py"))
    assert re.findall(r'\bFinding\(\s*"[a-z-]+"', source) == []


@pytest.mark.parametrize("kind", ["pasted", "labels"])
def test_every_rule_that_misleads_runs_before_any_that_could_be_misled(kind):
    misleads = [each.misleads for each in rules_for((kind,), "train")]
    assert any(misleads) and misleads == sorted(misleads, reverse=True)
