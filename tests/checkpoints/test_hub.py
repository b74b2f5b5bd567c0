"""The real Hub client against a small server on loopback that answers as the Hub does."""

import json

import pytest

from tests.support.driving import free_port
from tests.support.mock_hub import mock_hub
from tests.support.running import command, ids, run


@pytest.fixture
def hub(tmp_path):
    def encode(*names, port=None, token=""):
        cases = "\n".join(json.dumps({"checkpoint": name, "texts": ["The sky"]}) for name in names).encode()
        elsewhere = {"HF_ENDPOINT": f"http://127.0.0.1:{port}"} if port else {}
        return command("encode", "--case", "-", "--ids", stdin=cases, HF_TOKEN=token, **server.environment | elsewhere)

    with mock_hub(tmp_path) as server:
        server.encode = encode
        yield server


def sky():
    return " ".join(map(str, ids(run("demo:bpe", ["The sky"]))[0])) + "\n"


def test_each_refusal_of_the_hub_gets_its_own_remedy(hub):
    status, out, err = hub.encode("org/missing", "org/gated", "org/open@nope")
    missing, gated, revision = err.splitlines()
    assert (status, out) == (2, "")
    assert "check the spelling" in missing
    assert "org/gated is gated: accept its terms" in gated
    assert "no revision “nope”" in revision


def test_the_users_login_opens_a_gated_repo(hub):
    assert hub.encode("org/gated", token="mine") == (0, sky(), "")


def test_without_a_network_a_cached_checkpoint_opens_and_an_uncached_one_offers_the_demos(hub):
    assert hub.encode("org/open")[1] == sky()
    hub.silent = True
    for port in (hub.server_port, free_port()):
        status, out, err = hub.encode("org/open", "org/other", "demo:bpe", port=port)
        assert (status, out) == (2, sky() * 2)
        assert err.startswith("The Hub cannot be reached and org/other is not in the cache")
        assert "demo:wordpiece" in err


def test_a_download_that_is_cut_leaves_no_half_tokenizer_and_the_next_try_works(hub):
    hub.cuts = "tokenizer_config.json"
    for port in (None, free_port()):
        status, out, err = hub.encode("org/open", port=port)
        assert (status, out) == (2, "")
        assert err.startswith("The Hub cannot be reached")
    hub.cuts = None
    assert hub.encode("org/open") == (0, sky(), "")


@pytest.mark.parametrize("name", ["tokenizer.json", "config.json"])
def test_a_damaged_cached_file_is_named_and_the_next_try_works(hub, tmp_path, name):
    hub.encode("org/open")
    (file,) = tmp_path.glob(f"hub/*/snapshots/*/{name}")
    file.write_bytes(file.read_bytes()[:40])
    status, out, err = hub.encode("org/open", "org/open")
    assert (status, out) == (2, sky())
    assert err == f"The cached copy of org/open was damaged ({name}): try again to download it anew.\n"
