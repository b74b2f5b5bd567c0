"""The real Hub client against a small server on loopback that answers as the Hub does."""

import json
import shutil

import pytest

from tests.support.driving import free_port
from tests.support.mock_hub import mock_hub
from tests.support.quick import import_torch
from tests.support.running import command, ids, run
from tokviz import TokvizError
from tokviz.checkpoints import DEMOS, Policy, Reference, load
from tokviz.proof.weights import fetch, find_weights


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


def test_each_refusal_of_the_hub_gets_the_remedy_that_suits_it(hub):
    status, out, err = hub.encode("org/missing", "org/gated", "org/open@nope")
    missing, gated, revision = err.splitlines()
    assert (status, out) == (2, "")
    assert "check the spelling" in missing
    assert "org/gated is gated: accept its terms" in gated
    assert "no revision “nope”" in revision


def test_the_users_login_opens_a_gated_repo(hub):
    assert hub.encode("org/gated", token="mine") == (0, sky(), "")


def test_without_an_answer_a_cached_checkpoint_opens_and_an_uncached_one_offers_the_demos(hub):
    assert hub.encode("org/open")[1] == sky()
    hub.silent = True
    for port, cause in ((hub.server_port, "is too slow to answer for"), (free_port(), "cannot be reached and")):
        status, out, err = hub.encode("org/open", "org/other", "demo:bpe", port=port)
        assert (status, out) == (2, sky() * 2)
        assert err.startswith(f"The Hub {cause} org/other")
        assert "demo:wordpiece" in err


@pytest.mark.parametrize(("status", "words"), [(429, "limiting the rate"), (503, "server error 503")])
def test_a_hub_in_trouble_is_not_called_unreachable(hub, status, words):
    hub.refusal = status
    assert words in hub.encode("org/open")[2]


def test_a_slow_hub_completes_a_cache_that_another_program_left_in_part(hub, tmp_path):
    hub.encode("org/open")
    shutil.rmtree(next(tmp_path.glob("hub/*/.tokviz")))
    next(tmp_path.glob("hub/*/snapshots/*/tokenizer.json")).unlink()
    hub.delay = 0.9
    assert hub.encode("org/open") == (0, sky(), "")


def test_a_mirror_that_describes_one_commit_and_serves_another_opens_and_its_copy_is_known_to_be_whole(hub, tmp_path):
    hub.described = "b" * 40
    assert hub.encode("org/open") == hub.encode("org/open", port=free_port()) == (0, sky(), "")
    next(tmp_path.glob("hub/*/snapshots/*/tokenizer_config.json")).unlink()
    assert hub.encode("org/open", port=free_port())[:2] == (2, "")


def test_a_cached_tokenizer_that_needs_no_vocabulary_opens_offline(hub):
    hub.files = {"tokenizer_config.json": b'{"tokenizer_class": "ByT5Tokenizer"}'}
    online = hub.encode("org/bytes")
    assert online == hub.encode("org/bytes", port=free_port()) == (0, "87 107 104 35 118 110 124 1\n", "")


def test_a_cache_that_cannot_be_written_is_named(hub, tmp_path):
    (tmp_path / "hub").write_text("A file is in the way.")
    assert "could not be saved in the cache" in hub.encode("org/open")[2]


def test_a_download_that_is_cut_leaves_no_half_tokenizer_and_the_next_try_works(hub):
    hub.cuts = "tokenizer_config.json"
    for port in (None, free_port()):
        status, out, err = hub.encode("org/open", port=port)
        assert (status, out) == (2, "")
        assert err.startswith("The Hub cannot be reached")
    hub.cuts = None
    assert hub.encode("org/open") == (0, sky(), "")


def test_each_trouble_with_the_weights_is_named_and_the_next_try_works(hub, tmp_path, monkeypatch):
    import_torch()
    from huggingface_hub import constants

    address = hub.environment["HF_ENDPOINT"]
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", address)
    monkeypatch.setattr("tokviz.checkpoints.loading.hub._PATIENCE", 3)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    policy = Policy()
    hub.files["model.safetensors"] = b"weights"
    checkpoint = load(Reference("org/weights"), policy)
    troubles = [
        ("gate", "safetensors", "is gated"),
        ("refusal", 404, "neither a folder nor a Hub checkpoint"),
        ("refusal", 429, "limiting the rate of requests for the weights of"),
        ("silent", True, "too slow to answer for the weights of"),
    ]
    for name, value, words in troubles:
        with monkeypatch.context() as trouble, pytest.raises(TokvizError, match=words):
            trouble.setattr(hub, name, value)
            find_weights(checkpoint, policy)
    hub.delay = 0.9
    folder = fetch(find_weights(checkpoint, policy), policy, lambda *_: None)
    assert (folder / "model.safetensors").read_bytes() == b"weights"


@pytest.mark.parametrize("name", ["tokenizer.json", "config.json"])
def test_a_damaged_cached_file_is_named_and_the_next_try_works(hub, tmp_path, name):
    hub.encode("org/open")
    (file,) = tmp_path.glob(f"hub/*/snapshots/*/{name}")
    file.write_bytes(file.read_bytes()[:40])
    status, out, err = hub.encode("org/open", "org/open")
    assert (status, out) == (2, sky())
    assert err == f"The cached copy of org/open was damaged ({name}): try again to download it anew.\n"


def test_a_link_into_a_subfolder_loads_that_tokenizer_and_the_top_names_it(hub):
    hub.files = {f"tokenizer_2/{name}": data for name, data in hub.files.items()}
    links = (
        f"https://huggingface.co/org/two/{way}" for way in ("tree/main/tokenizer_2", "blob/main/tokenizer_2/a.json")
    )
    status, out, err = hub.encode(*links, "org/two", "https://huggingface.co/org/two/tree/main/../..")
    assert (status, out) == (2, sky() * 2)
    assert "give huggingface.co/org/two/tree/main/tokenizer_2" in err
    assert "is no folder of a repository" in err
    assert hub.encode("huggingface.co/org/two/tree/main/tokenizer_2", port=free_port())[1] == sky()


@pytest.mark.parametrize("described", [None, "b" * 40])
def test_a_cached_checkpoint_gives_way_to_the_commit_that_the_hub_now_serves(hub, described):
    hub.described = described
    assert hub.encode("org/open")[1] == sky()
    hub.commit = "c" * 40
    hub.files = {file.name: file.read_bytes() for file in DEMOS["demo:wordpiece"].iterdir()}
    assert hub.encode("org/open")[1].split() == list(map(str, ids(run("demo:wordpiece", ["The sky"]))[0]))
