"""The live views of a lesson's question. web/lesson-view.js draws them."""

import json
from dataclasses import asdict
from typing import Any

from tokviz.lessons.lesson import Question
from tokviz.lessons.weights import weights
from tokviz.report import Report
from tokviz.views.payload import batch_payload, finding_payload
from tokviz.wording import count


def views_payload(question: Question, report: Report, is_answered: bool) -> dict[str, Any]:
    assert report.batch
    names = question.after if is_answered else question.before
    batch = batch_payload(report.batch)
    if not is_answered:  # The sums beside a text, its cuts and its windows would give the answer away.
        for source in batch["sources"]:
            source |= {"counts": count(len(source["ids"]), "token"), "cut": [], "unbanded": True}
    return {
        "names": names,
        "batch": batch,
        "findings": [finding_payload(finding) for finding in report.findings] if "findings" in names else [],
        "weights": [asdict(weight) for weight in weights(report.batch.rows[0])] if "weights" in names else None,
    }


def controls_payload(question: Question, values: dict[str, Any]) -> list[dict[str, Any]]:
    def label(key: str, value: Any) -> str:
        if value is None or isinstance(value, str):
            return "unset" if value is None else value.rsplit("/")[-1] if key == "checkpoint" else value
        return " ".join(map(str, value)) if isinstance(value, list) else json.dumps(value)

    def chosen(key: str, offered: list[Any]) -> int | None:
        return offered.index(values.get(key)) if values.get(key) in offered else None

    return [
        {"key": key, "labels": [label(key, value) for value in offered], "chosen": chosen(key, offered)}
        for key, offered in question.controls.items()
    ]
