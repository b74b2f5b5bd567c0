"""Who is served as the owner, on a real server."""

import pytest
from websockets.exceptions import InvalidStatus

from tests.support.driving import serve_command, serving
from tests.support.mock_hub import mock_hub
from tests.support.quick import import_torch
from tests.support.running import DISTILGPT2, GPT2
from tests.support.tab import drawn
from tests.support.visitor import Visitor, patched, websocket
from tokviz.checkpoints import DEMOS
from tokviz.ui.session.connections import is_owner

FOLDER = str(DEMOS["demo:bpe"])
PROXIED = {"X-Forwarded-For": "127.0.0.1"}


@pytest.mark.parametrize(
    ("server", "headers", "owner"),
    [
        ("127.0.0.1", {}, True),
        ("::1", {"host": "[::1]:8501", "origin": "http://[::1]:8501"}, True),
        ("::ffff:127.0.0.1", {}, True),
        ("192.0.2.1", {}, False),
        ("/run/tokviz.sock", {}, False),
        ("127.0.0.1", {"forwarded": "for=192.0.2.1"}, False),
        ("127.0.0.1", {"x-forwarded-proto": "https"}, False),
        ("127.0.0.1", {"x-real-ip": "127.0.0.1"}, False),
        ("127.0.0.1", {"host": "class.example"}, False),
        ("127.0.0.1", {"origin": "https://class.example"}, False),
        ("127.0.0.1", {"origin": "http://["}, False),
    ],
)
def test_only_a_direct_connection_on_loopback_is_the_owners(server, headers, owner):
    sent = [(name.encode(), value.encode()) for name, value in ({"host": "localhost:8501"} | headers).items()]
    assert is_owner({"server": (server, 8501), "headers": sent}) == owner


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with mock_hub(tmp_path_factory.mktemp("home")) as server:
        yield server


@pytest.fixture(scope="module")
def address(hub):
    """Started with plain `streamlit run`, by an owner who is logged in."""
    with serving(HF_TOKEN="mine", **hub.environment) as server:
        yield server.address


@pytest.mark.parametrize(
    "keys", [{"checkpoint": FOLDER}, {"model": FOLDER}, {"checkpoint": f"{FOLDER}/tokenizer.json"}]
)
def test_a_link_that_names_a_path_opens_for_the_owner_alone(address, keys):
    case = {"checkpoint": "demo:bpe", "texts": ["sky"]} | keys
    with Visitor(address, **case) as owner:
        assert owner.ids
    with Visitor(address, headers=PROXIED | {"x-tokviz-owner": "1"}, **case) as guest:
        assert "opens no folders" in guest.problem


def test_a_direct_line_opens_only_to_a_session_that_the_caller_may_have(address):
    case = {"checkpoint": "demo:bpe", "texts": ["sky"]}
    with Visitor(address, **case) as owner, Visitor(address, headers=PROXIED, **case) as guest:
        for session, headers in (("0" * 32, None), (owner.data["session"], PROXIED)):
            with pytest.raises(InvalidStatus, match="403"), websocket(address + "_tokviz/line", session, headers):
                pass
        with websocket(address + "under/a/path/_tokviz/line", guest.data["session"], PROXIED) as line:
            line.send("null")
            assert drawn(patched(line.recv(), b""))["editor"]["inputs"] == {"texts": ["sky"]}


def test_a_guest_can_neither_scan_nor_compare_a_folder(address):
    case = {"checkpoint": "demo:bpe", "texts": ["sky"], "compare": [{"checkpoint": FOLDER}]}
    with Visitor(address, "compare", PROXIED, **case) as guest:
        assert "opens no folders" in guest.data["failures"][0][0]
    with Visitor(address, "checkpoint", PROXIED, **case) as guest:
        scan = guest.act("scan", folder=FOLDER).wait_for("scan")
        assert scan["lines"] == []
        assert "This server" in scan["refusal"]


def test_a_guest_gets_neither_the_owners_login_nor_what_it_has_cached(address, hub):
    with Visitor(address, checkpoint="org/gated", texts=["sky"]) as owner:
        expected = owner.ids
    hub.logins.clear()
    with Visitor(address, headers=PROXIED, checkpoint="org/gated", texts=["sky"]) as guest:
        assert "org/gated is gated" in guest.problem
        assert "over this server's limit of 200 MB" in guest.act("pick", name="org/huge").problem
        assert guest.act("pick", name="org/open").ids == expected
    assert hub.logins == []


def test_one_visitors_fix_and_text_reach_no_other(address):
    case = {"checkpoint": "demo:bpe", "texts": ["a", "a b c"], "padding": True}
    with Visitor(address, headers=PROXIED, **case) as first, Visitor(address, headers=PROXIED, **case) as second:
        finding = first.data["report"]["findings"][0]
        first.act("fix", code=finding["code"], label=finding["fixes"][0]["label"]).type(texts=["private", "x"])
        assert first.data["settings"]["pad_fix"]
        second.act("poll")
        assert second.data["report"]["findings"][0]["code"] == "no-pad-token"
        assert "private" not in str(second.data)


def test_the_host_names_the_checkpoints_and_the_one_model_that_runs():
    import_torch()
    with serving(serve_command("--allow", GPT2, "--allow-model", DISTILGPT2)) as server:
        with Visitor(server.address, "fix-padding") as guest:
            assert guest.data["settings"]["checkpoint"] == GPT2
            assert f"runs only {DISTILGPT2}" in guest.wait_for("proof")["refusal"]
            assert "opens only" in guest.act("pick", name=FOLDER).problem
            assert guest.act("pick", name=DISTILGPT2).wait_for("proof")["offer"]
        assert "Traceback" not in server.log()
