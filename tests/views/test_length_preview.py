"""What the browser draws while max_length is dragged, against what the library then gives."""

import json
import shutil
import subprocess
from itertools import product

from tests.support.driving import ROOT, require
from tests.support.quick import skip_if_quick
from tests.support.running import run, run_case
from tokviz.views.payloads.batch import batch_payload
from tokviz.views.payloads.length import length_payload, sliding

SCRIPT = """
import { readFileSync } from "node:fs";
import { atLength } from "./tokviz/web/report/length/preview.js";
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf-8")).map((each) => atLength(...each))));
"""
TEXTS = ["the sky", "", "a red fox ran over the very blue hill"]
INPUTS = [{"texts": TEXTS}, {"texts": TEXTS, "pairs": ["is blue today and so on", "a", "no"]}]
SETTINGS = [
    {},
    {"padding": True},
    {"padding": "max_length", "padding_side": "left"},
    {"padding": "longest", "truncation": True, "truncation_side": "left", "max_length": 9},
    {"padding": "max_length", "truncation": "only_first", "pad_to_multiple_of": 4, "max_length": 24},
]


def drawn(payload):
    fields = ("ids", "mask", "special", "types", "runs")
    return [[row[field] for field in fields] for row in payload["rows"]], [each["cut"] for each in payload["sources"]]


def test_the_preview_is_the_librarys_answer_at_every_length():
    skip_if_quick("a new process")
    asked, answers = [], []
    checkpoints = [{"checkpoint": "demo:wordpiece"}, {"checkpoint": "demo:bpe", "pad_fix": "eos-as-pad"}]
    for checkpoint, inputs, settings in product(checkpoints, INPUTS, SETTINGS):
        report = run(**checkpoint, **inputs, **settings)
        rule = length_payload(report.batch)
        for length in range(rule["least"], rule["most"] + 1, rule["step"]):
            asked.append([batch_payload(report.batch), rule, length])
            batch = run_case(report.case.apply(sliding(report.case, length))).batch
            answers.append(None if batch.refusal else batch_payload(batch))
    node = [require(shutil.which("node"), "Node.js"), "--input-type=module", "-e", SCRIPT]
    previews = json.loads(subprocess.check_output(node, input=json.dumps(asked).encode(), cwd=ROOT))
    assert [each and drawn(each) for each in previews] == [
        each and drawn(each) for each in json.loads(json.dumps(answers))
    ]
    assert len(list(filter(None, previews))) > 400
