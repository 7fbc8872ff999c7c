"""Hooks to configure, and ways to wait for a process without a clock."""

import json
import os
import select

import yaml

from tests.cli.processes import PATIENCE

NASTY = "$(touch pwned); `id` '\"\\ {{project.path}} ${HOOK_TOKEN} a/b?c=d#e\r\nX-Evil: 1 茶"


def configure(folder, **settings):
    (folder / ".steroids").mkdir(exist_ok=True)
    (folder / ".steroids/config.yaml").write_text(yaml.safe_dump(settings))


def shell(name, event, script, *args, **fields):
    hook = {"name": name, "event": event, "type": "script", "command": "sh"}
    return hook | {"args": ["-c", script, name, *args]} | fields


def recorder(event, name=None, **fields):
    """Appends its payload to `heard` in the project."""
    return shell(name or event, event, "cat >> heard", **fields)


def webhook(url, **fields):
    return {"name": "notify", "event": "task.created", "type": "webhook", "url": url} | fields


def heard(files):
    path = files.root / "heard"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def events(files):
    return [payload["event"] for payload in heard(files)]


class Pipe:
    """A named pipe. It is held open at both ends, so nobody blocks on opening it."""

    def __init__(self, path):
        os.mkfifo(path)
        self._reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        self._writer = os.open(path, os.O_WRONLY)

    def send(self):
        os.write(self._writer, b"go\n")

    def receive(self):
        assert select.select([self._reader], [], [], PATIENCE)[0]
        return os.read(self._reader, 1000)

    def all_writers_have_gone(self):
        os.close(self._writer)
        return self.receive() == b""
