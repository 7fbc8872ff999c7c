import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest

from tests.cli.conftest import cli, shop  # noqa: F401
from tests.cli.processes import PATIENCE


class Received(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.received.append(Received(self.command, self.path, dict(self.headers), body))
        reply = self.server.replies.pop(0) if self.server.replies else 200
        if self.server.rules and reply == 200:
            reply = self.server.rules(self.server.received[-1])
        if reply == "hang":
            self.server.finished.wait(PATIENCE)
        elif reply != "drop":
            status, headers, *said = reply if isinstance(reply, tuple) else (reply, {})
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write("".join(said).encode())

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    """Gives its `replies` in turn, then what its `rules` make of the request, or else 200."""
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.received, running.replies, running.finished = [], [], threading.Event()
        running.rules = None
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.finished.set()
        running.shutdown()


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("steroids_tui.project.hooks.webhook.sleep", taken.append)
    return taken
