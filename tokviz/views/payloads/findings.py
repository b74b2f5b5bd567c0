"""Findings and remarks, as the browser draws them."""

from typing import Literal

from typing_extensions import TypedDict

from tokviz.encoding import Cells
from tokviz.findings import Finding
from tokviz.findings.finding import Severity


class RemarkPayload(TypedDict):
    tone: Literal["good"] | Severity
    headline: str
    detail: str


class FixPayload(TypedDict):
    label: str
    applies: bool
    advice: str
    code: str


class FindingPayload(TypedDict):
    code: str
    severity: Severity
    headline: str
    detail: str
    cells: tuple[Cells, ...]
    line: str
    beside: tuple[tuple[str, str], ...]
    fixes: list[FixPayload]


def finding_payload(finding: Finding) -> FindingPayload:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "headline": finding.headline,
        "detail": finding.detail,
        "cells": finding.cells,
        "line": finding.line,
        "beside": finding.beside,
        "fixes": [
            {"label": fix.label, "applies": bool(fix.set or fix.unset), "advice": fix.advice, "code": fix.code}
            for fix in finding.fixes
        ],
    }
