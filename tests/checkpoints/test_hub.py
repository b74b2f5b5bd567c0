"""The real Hub client against a small server on loopback that answers as the Hub does."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.driving import free_port
from tests.running import command, ids, run
from tokviz.checkpoints import DEMOS

FILES = {file.name: file.read_bytes() for file in DEMOS["demo:bpe"].iterdir()}
COMMIT = "a" * 40


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.split("?")[0]
        if self.server.silent:
            self.server.closing.wait(60)
        elif "org/missing" in path:
            self.answer(401, b"", {"X-Error-Code": "RepoNotFound"})
        elif "/revision/nope" in path:
            self.answer(404, b"", {"X-Error-Code": "RevisionNotFound"})
        elif "/tree/" in path:
            tree = [
                {"type": "file", "path": name, "size": len(data), "oid": etag(data)} for name, data in FILES.items()
            ]
            self.answer(200, json.dumps(tree).encode())
        elif path.startswith("/api/"):
            info = {"id": "org/name", "sha": COMMIT, "siblings": [{"rfilename": name} for name in FILES]}
            self.answer(200, json.dumps(info).encode())
        elif "org/gated" in path and self.headers["Authorization"] != "Bearer mine":
            self.answer(401, b"", {"X-Error-Code": "GatedRepo"})
        else:
            data = FILES[path.rsplit("/", 1)[1]]
            self.answer(200, data, {"X-Repo-Commit": COMMIT, "ETag": f'"{etag(data)}"'})

    do_HEAD = do_GET

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def etag(data):
    return hashlib.sha1(data).hexdigest()


@pytest.fixture
def hub(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.silent, server.closing = False, threading.Event()
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def encode(*names, port=server.server_port, token=""):
        cases = "\n".join(json.dumps({"checkpoint": name, "texts": ["The sky"]}) for name in names).encode()
        environment = {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(tmp_path), "HF_TOKEN": token}
        environment["HF_HUB_CACHE"] = str(tmp_path / "hub")
        return command("encode", "--case", "-", "--ids", stdin=cases, **environment)

    server.encode = encode
    yield server
    server.closing.set()
    server.shutdown()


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
