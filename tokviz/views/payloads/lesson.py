"""The live views of a lesson's question."""

import json
from collections.abc import Mapping, Sequence

from typing_extensions import TypedDict

from tokviz.lessons.lesson import Question
from tokviz.lessons.training import Training
from tokviz.lessons.values import training_of
from tokviz.lessons.weights import Weight, weights
from tokviz.report import Report
from tokviz.views.payloads.batch import BatchPayload, batch_payload
from tokviz.views.payloads.findings import FindingPayload, finding_payload
from tokviz.wording import count


class LiveViews(TypedDict):
    names: Sequence[str]
    batch: BatchPayload
    findings: list[FindingPayload]
    weights: list[Weight] | None
    training: Training | None


class LessonControl(TypedDict):
    key: str
    labels: list[str]
    chosen: int | None


def views_payload(question: Question, report: Report, is_answered: bool) -> LiveViews:
    assert report.batch
    names = question.after if is_answered else question.before
    batch = batch_payload(report.batch)
    if not is_answered:  # The sums beside a text, its cuts and its windows would give the answer away.
        for source in batch["sources"]:
            source.update({"counts": count(len(source["ids"]), "token"), "cut": [], "unbanded": True})
            source.pop("learned", None)
    return {
        "names": names,
        "batch": batch,
        "findings": [finding_payload(finding) for finding in report.findings] if "findings" in names else [],
        "weights": weights(report.batch.rows[0]) if "weights" in names else None,
        "training": training_of(report.batch) if {"words", "training"} & set(names) else None,
    }


def controls_payload(question: Question, values: Mapping[str, object]) -> list[LessonControl]:
    def label(key: str, value: object) -> str:
        if value is None or isinstance(value, str):
            return "unset" if value is None else value.rsplit("/")[-1] if key == "checkpoint" else value
        return " ".join(map(str, value)) if isinstance(value, list) else json.dumps(value)

    def chosen(key: str, offered: Sequence[object]) -> int | None:
        return offered.index(values.get(key)) if values.get(key) in offered else None

    return [
        {"key": key, "labels": [label(key, value) for value in offered], "chosen": chosen(key, offered)}
        for key, offered in question.controls.items()
    ]
