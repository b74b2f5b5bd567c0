"""A small server on loopback that answers as the Hub does, for the real Hub client to talk to."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tokviz.checkpoints import DEMOS

FILES = {file.name: file.read_bytes() for file in DEMOS["demo:bpe"].iterdir()}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path, files = self.path.split("?")[0], self.server.files
        self.server.logins += filter(None, [self.headers["Authorization"]])
        self.server.closing.wait(self.server.delay)
        if self.server.silent:
            self.server.closing.wait(60)
        elif self.server.refusal:
            self.answer(self.server.refusal, b"")
        elif "org/missing" in path:
            self.refuse(404 if self.headers["Authorization"] else 401, "RepoNotFound")
        elif "/revision/nope" in path or "/resolve/nope/" in path:
            self.refuse(404, "RevisionNotFound")
        elif "/tree/" in path:
            self.answer(404, b"")
        elif path.startswith("/api/"):
            scale = 10**5 if "org/huge" in path else 1
            listed = [{"rfilename": name, "size": len(data) * scale} for name, data in files.items()]
            info = {"id": "org/name", "sha": self.server.described or self.server.commit, "siblings": listed}
            self.answer(200, json.dumps(info | {"gated": self.server.gate in path and "manual"}).encode())
        elif self.server.gate in path and self.headers["Authorization"] != "Bearer mine":
            self.refuse(403 if self.headers["Authorization"] else 401, "GatedRepo")
        elif (data := files.get(path.split("/", 5)[5])) is None:
            self.answer(404, b"", {"X-Error-Code": "EntryNotFound"})
        else:
            self.answer(200, data, {"X-Repo-Commit": self.server.commit, "ETag": f'"{etag(data)}"'})

    do_HEAD = do_GET

    def refuse(self, status, code):
        """A mirror gives no reason."""
        self.answer(*((403, b"") if self.server.is_mirror else (status, b"", {"X-Error-Code": code})))

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            is_cut = self.server.cuts and self.path.endswith(self.server.cuts)
            self.wfile.write(body[: len(body) // 2] if is_cut else body)

    def log_message(self, *_):
        pass


def etag(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


@contextmanager
def mock_hub(home):
    """Its `environment` sends a process to it, with `home` as the cache."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.silent, server.closing, server.cuts, server.logins = False, threading.Event(), None, []
    server.files, server.gate, server.delay, server.refusal = dict(FILES), "org/gated", 0, None
    server.commit, server.described, server.is_mirror = "a" * 40, None, False
    server.environment = {
        "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        "HF_HOME": str(home),
        "HF_HUB_CACHE": str(home / "hub"),
    }
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield server
    finally:
        server.closing.set()
        server.shutdown()
