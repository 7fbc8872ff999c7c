"""A real git repository around a project."""

import shutil
import subprocess


class Repository:
    def __init__(self, root):
        self.root = root
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments, check=True):
        identity = ["-c", "user.name=coder-model", "-c", "user.email=coder@example.invalid"]
        command = ["git", *identity, *arguments]
        result = subprocess.run(command, cwd=self.root, capture_output=True, check=check)
        return result.stdout.decode(errors="replace").strip()

    def write(self, contents):
        for name, content in contents.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, message, contents=None):
        self.write(contents or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def only_programs(folder, monkeypatch, *agents, tools=("git",)):
    """Makes a PATH of some real tools and scripted agents, each of which leaves `ran` if it is started."""
    folder.mkdir()
    for name in tools:
        (folder / name).symlink_to(shutil.which(name))
    for name in agents:
        script(folder / name, f": > {folder}/ran")
    monkeypatch.setenv("PATH", str(folder))
    return folder
