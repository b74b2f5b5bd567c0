"""A program that was written from a release's user docs keeps working."""

import json
from inspect import Parameter

import pytest

import tokviz
from tests.released import surface
from tests.support.driving import ROOT, serving
from tests.support.visitor import Visitor

RELEASED = json.loads((ROOT / "tests/released/surface.json").read_text(encoding="utf-8"))
TWO_TEXTS = {"checkpoint": "demo:bpe", "texts": ["a", "a b"]}


def test_the_names_are_still_exported():
    assert set(RELEASED["all"]) <= set(tokviz.__all__)
    assert all(hasattr(tokviz, name) for name in tokviz.__all__)


@pytest.mark.parametrize("name", RELEASED["python"])
def test_a_function_still_takes_its_arguments_and_needs_no_more(name):
    released, signature = RELEASED["python"][name], surface.signature(name)
    positional = [each.name for each in signature.parameters.values() if each.kind == Parameter.POSITIONAL_OR_KEYWORD]
    assert positional[: len(released["positional"])] == released["positional"]
    signature.bind(**dict.fromkeys(released["required"]))
    signature.bind(**dict.fromkeys(released["positional"] + released["keywords"]))


def test_every_key_of_a_case_is_still_a_keyword():
    unset = dict.fromkeys(RELEASED["case keys"])
    assert tokviz.encode(**unset | TWO_TEXTS).to_dict() == tokviz.encode(**TWO_TEXTS).to_dict()


def test_a_fix_applies_to_its_case():
    case = tokviz.Case.from_dict({**TWO_TEXTS, "padding": True})
    fix = tokviz.encode(case).to_dict()["findings"][0]["fixes"][0]
    assert tokviz.encode(case.apply(fix["set"], fix["unset"])).to_dict()["findings"] == []
    assert tokviz.encode(case, pad_fix="add-pad").to_dict()["rows"][0]["attention_mask"] == [1, 0]


def test_a_result_gives_its_findings_and_raises_for_them():
    result = tokviz.encode(**TWO_TEXTS, padding=True)
    (finding,) = result.findings
    assert (isinstance(finding, tokviz.Finding), finding.code) == (True, "no-pad-token")
    assert all(hasattr(finding, name) for name in RELEASED["finding"])
    with pytest.raises(tokviz.TokvizError):
        result.raise_for("warning")


def test_an_unknown_key_is_refused_by_its_name():
    with pytest.raises(tokviz.TokvizError, match="max_lenght"):
        tokviz.encode("demo:bpe", "a", max_lenght=3)


def test_each_function_gives_a_result_that_draws_itself():
    results = (
        tokviz.encode("demo:bpe", "a"),
        tokviz.audit([[1, 2]], "demo:bpe"),
        tokviz.check("demo:bpe"),
        tokviz.diff("demo:bpe", "demo:wordpiece"),
    )
    for result in results:
        assert isinstance(result, tokviz.Result)
        assert all("demo:bpe" in drawn for drawn in (result.to_html(), result._repr_html_(), str(result)))


@pytest.mark.parametrize("name", RELEASED["commands"])
def test_a_command_still_takes_its_arguments_and_flags(name):
    released, now = RELEASED["commands"][name], surface.command_line(name)
    kinds = zip(now["arguments"][: len(released["arguments"])], released["arguments"], strict=True)
    assert all(kind in (was, "many") for kind, was in kinds)
    assert released["flags"].items() <= now["flags"].items()
    assert now["required"] <= released["required"]


@pytest.mark.parametrize("name", RELEASED["json"])
def test_a_command_still_prints_its_keys_and_exits_as_it_did(name, cli, tmp_path, monkeypatch):
    surface.write_inputs(tmp_path)
    monkeypatch.chdir(tmp_path)
    status, out, _ = cli(*surface.CALLS[name], "--json")
    assert status == RELEASED["json"][name]["status"]
    assert set(RELEASED["json"][name]["keys"]) <= surface.key_paths([json.loads(line) for line in out.splitlines()])


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["encode", "demo:wordpiece", "🤗"], 0),
        (["encode", "demo:wordpiece", "🤗", "--fail-on", "warning"], 1),
        (["encode", "demo:bpe", "a", "--padding", "longest"], 1),
        (["encode", "demo:bpe", "a", "--no-such-flag"], 2),
        (["encode", "demo:none", "a"], 2),
    ],
)
def test_the_exit_status_is_0_for_fine_1_for_a_finding_and_2_for_a_wrong_call(cli, arguments, status):
    assert cli(*arguments)[0] == status


def test_every_finding_code_still_has_a_rule():
    """Another test holds that page to the rules."""
    assert set(RELEASED["codes"]) <= set(surface.documented_codes(ROOT / "docs" / "findings.md"))


def test_every_route_and_lesson_link_opens_its_page():
    shows = {"": "report", "fix-padding": "padding", "compare": "comparison", "dataset": "reading"}
    shows |= {"checkpoint": "inspection", "learn": "lesson"}
    with serving(TOKVIZ_CHECKPOINT="demo:bpe", HF_HUB_OFFLINE="1") as server:
        for route in RELEASED["routes"]:
            with Visitor(server.address, route) as visitor:
                assert visitor.data[shows[route]]
                assert visitor.problem == ""
        titles = set()
        for lesson in RELEASED["lessons"]:
            with Visitor(server.address, "learn", query=f"lesson={lesson}&question=2") as visitor:
                assert (visitor.problem, visitor.data["lead"]["number"]) == ("", 1)
                titles.add(visitor.data["lead"]["title"])
        assert len(titles) == len(RELEASED["lessons"])
