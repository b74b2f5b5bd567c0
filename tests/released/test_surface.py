"""A program that was written against a release keeps working."""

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
    assert issubclass(tokviz.TokvizError, ValueError)


@pytest.mark.parametrize("name", RELEASED["python"])
def test_a_function_still_takes_its_arguments_and_needs_no_more(name):
    released, signature = RELEASED["python"][name], surface.signature(name)
    positional = [each.name for each in signature.parameters.values() if each.kind == Parameter.POSITIONAL_OR_KEYWORD]
    assert positional[: len(released["positional"])] == released["positional"]
    signature.bind(**dict.fromkeys(released["required"]))
    signature.bind(**dict.fromkeys(released["positional"] + released["keywords"]))


def test_every_key_of_a_case_is_still_a_keyword_and_an_attribute():
    unset = dict.fromkeys(RELEASED["case keys"])
    assert tokviz.encode(**unset | TWO_TEXTS).to_dict() == tokviz.encode(**TWO_TEXTS).to_dict()
    case = tokviz.Case(**unset | TWO_TEXTS)
    assert [key for key in RELEASED["case keys"] if getattr(case, key) is not None] == ["checkpoint", "texts"]


def test_a_case_can_be_made_before_it_has_an_input():
    case = tokviz.Case(checkpoint="demo:bpe", padding=True)
    assert (case.mode, case.to_dict()) == ("texts", {"version": 1, "checkpoint": "demo:bpe", "padding": True})
    assert case.apply({"texts": ["a", "a b"]}, ["padding"]) == tokviz.Case.from_dict(TWO_TEXTS)


def test_a_cases_dict_runs_with_its_version_and_its_fix_applies():
    case = tokviz.Case.from_dict({**TWO_TEXTS, "padding": True})
    fix = tokviz.encode(**case.to_dict()).to_dict()["findings"][0]["fixes"][0]
    assert tokviz.encode(**case.apply(fix["set"], fix["unset"]).to_dict()).to_dict()["findings"] == []


def test_an_unknown_keyword_is_a_tokviz_error():
    with pytest.raises(tokviz.TokvizError, match="did you mean max_length"):
        tokviz.encode("demo:bpe", "a", max_lenght=3)
    with pytest.raises(tokviz.TokvizError, match="did you mean pad_fix"):
        tokviz.audit([[1, 2]], "demo:bpe", padfix="add-pad")


def test_each_function_gives_a_result_that_draws_itself():
    for result in (tokviz.encode("demo:bpe", "a"), tokviz.audit([[1, 2]], "demo:bpe"), tokviz.check("demo:bpe")):
        assert isinstance(result, tokviz.Result)
        assert result.to_html().startswith("<!doctype html>")
        assert result._repr_html_().startswith("<iframe")
        assert "demo:bpe" in repr(result)


@pytest.mark.parametrize("name", RELEASED["commands"])
def test_a_command_still_takes_its_arguments_and_flags(name):
    released, now = RELEASED["commands"][name], surface.command_line(name)
    assert now["arguments"][: len(released["arguments"])] == released["arguments"]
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
        (["--version"], 0),
        (["encode", "demo:wordpiece", "🤗"], 0),
        (["encode", "demo:wordpiece", "🤗", "--fail-on", "warning"], 1),
        (["encode", "demo:bpe", "a", "--padding"], 1),
        (["encode", "demo:bpe", "a", "--no-such-flag"], 2),
        (["encode", "demo:none", "a"], 2),
    ],
)
def test_the_exit_status_is_0_for_fine_1_for_a_finding_and_2_for_a_wrong_call(cli, arguments, status):
    assert cli(*arguments)[0] == status


def test_every_finding_code_still_has_a_rule():
    """Other tests hold that page to the rules."""
    assert set(RELEASED["codes"]) <= surface.documented_codes(ROOT / "docs/findings.md")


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
