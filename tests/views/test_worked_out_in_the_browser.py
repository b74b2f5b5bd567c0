"""What the browser works out by itself, against what the library gives."""

import json
from itertools import product

from tests.support.node import in_node
from tests.support.running import run, run_case
from tokviz.views.payloads.batch import batch_payload
from tokviz.views.payloads.length import length_payload, sliding

IMPORTS = """
import { atLength } from "./tokviz/web/report/length/preview.js";
import { Model } from "./tokviz/web/report/model.js";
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
    asked, answers = [], []
    checkpoints = [{"checkpoint": "demo:wordpiece"}, {"checkpoint": "demo:bpe", "pad_fix": "eos-as-pad"}]
    for checkpoint, inputs, settings in product(checkpoints, INPUTS, SETTINGS):
        report = run(**checkpoint, **inputs, **settings)
        rule = length_payload(report.batch)
        for length in range(rule["least"], rule["most"] + 1, rule["step"]):
            asked.append([batch_payload(report.batch), rule, length])
            batch = run_case(report.case.apply(sliding(report.case, length))).batch
            answers.append(None if batch.refusal else batch_payload(batch))
    previews = in_node(IMPORTS, "(each) => atLength(...each)", asked)
    assert [each and drawn(each) for each in previews] == [
        each and drawn(each) for each in json.loads(json.dumps(answers))
    ]
    assert len(list(filter(None, previews))) > 400


def test_offsets_and_word_ids_that_are_sent_short_are_still_the_librarys():
    windows = {"max_length": 9, "stride": 1, "return_overflowing_tokens": True}
    cases = product([*INPUTS, {"words": [["the", "unbelievable", "sky"]]}], [*SETTINGS, windows])
    batches = [run("demo:wordpiece", **inputs, **settings).batch for inputs, settings in cases]
    payloads = list(map(batch_payload, batches))
    read = "(batch) => batch.rows.map((row) => row.ids.map((_, at) => new Model(batch).offsets(row, at)))"
    assert in_node(IMPORTS, read, payloads) == [
        [list(map(list, row.offset_mapping)) for row in each.rows] for each in batches
    ]
    words = in_node(IMPORTS, "(batch) => new Model(batch).rows.map((row) => row.words)", payloads)
    assert words == [[row.word_ids for row in each.rows] for each in batches]
    assert {row["offsets"] == "spans" for each in payloads for row in each["rows"]} == {True, False}
