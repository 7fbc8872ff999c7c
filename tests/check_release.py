"""Runs the first release, built from this repository's history, beside the checkout."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

RELEASE = "b025ed3"
CHECKOUT = Path(__file__).resolve().parents[1]
NEW = Path(sys.executable).with_name("steroids-tui")

SETTINGS = """\
# A comment that must stay.
ai:
  coder: {command: [sh, -c, 'cat > /dev/null; echo $$ > "$STEROIDS_TASK_ID.txt"']}
  reviewer: {command: [sh, -c, 'echo Fine.; echo "VERDICT: approve"']}
hooks:
  - {name: echo, event: task.completed, type: script, command: echo, args: ["{{task.title}}"]}
"""
HISTORY = """\
trust --yes
tasks add Cart --section Shop --source SPEC.md#cart
tasks add Café --section Shop --description "Two lines"
tasks add Refund --section Money
tasks add Search
tasks add Photos
tasks add Ledger
tasks add Later
runners start --task Cart
tasks update Café --status review
tasks reject Café --notes "Not yet"
tasks update Refund --status review
tasks update Search --status review
dispute create Search --reason scope --position "Out of it"
dispute log Photos --notes Naming
backup create"""
READING = """\
tasks list
tasks list --status all --sort status
tasks list --filter "section:Shop -is:disputed"
tasks list --search caf --status all
tasks show Cart
tasks show Nothing
tasks audit Café
tasks export
sections list
dispute list --status all
dispute show Search
runners list
runners logs
locks list
hooks list
hooks logs
hooks test task.completed --task Cart
config get runners.maxRejections
config get hooks
config validate
config path
backup list
health
projects list
tasks approve Later
tasks frobnicate"""
CHANGING = """\
tasks add New --section Shop --after Cart
tasks update Later --status in_progress --title Sooner --notes Why
tasks approve Refund --notes Good
tasks reject Refund --notes Bad
tasks delete Later --yes
tasks delete Later
tasks import TODO.md
sections add More
sections rename Shop Store
sections delete Money --yes
dispute create Ledger --reason Why
dispute position Search --side reviewer --position No
dispute resolve Search --decision coder
dispute resolve Search
runners start --task Later
runners stop --all
runners wakeup --dry-run
locks cleanup
config set runners.maxRejections 7
config unset ai.reviewer.command
hooks run task.completed --task Cart
purge tasks --older-than 0s --yes
backup restore latest --yes
backup clean --yes
trust --revoke
init"""
# What differs between any two runs: ids, times, ages and process ids.
PASSING = re.compile(
    r"\b[0-9a-f]{8}(-[0-9a-f-]{27})?\b|\d{4}-\d\d-\d\dT[\d:.-]+Z?|\d\d:\d\d| +(\d+[sm]|now)\b( ago)?|just now"
)
PASSING_KEYS = {"pid", "seconds"}
# The release said "No work is left" here, with work left.
CORRECTED = {"runners start --task Later": "reason"}


class Place:
    """A project in a repository, with a home of its own."""

    def __init__(self, folder):
        self.folder, self.root = folder, folder / "shop"
        self.root.mkdir(parents=True)
        (folder / "home").mkdir()
        people = {
            f"GIT_{who}_{what}": "tester" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
        }
        self.environment = {"PATH": os.defpath, "HOME": str(folder / "home"), "LANG": "C.UTF-8", **people}
        (self.root / "SPEC.md").write_text("# Cart\n\nIt adds up.\n")
        (self.root / "TODO.md").write_text("## Shop\n\n- [ ] Coupons\n- [x] Taxes\n")
        self.do("git", "init\nadd --all\ncommit --message Start")

    def run(self, program, line):
        words = [program, *shlex.split(line)]
        return subprocess.run(
            words,
            cwd=self.root,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    def do(self, program, lines):
        for line in lines.splitlines():
            ended = self.run(program, line)
            assert ended.returncode == 0, f"{line}: {ended.stderr}"

    def start(self, program, settings):
        self.do(program, "init")
        (self.root / ".steroids/config.yaml").write_text(settings)

    def state(self, name="tasks"):
        return json.loads((self.root / f".steroids/{name}.json").read_text())

    def every_byte(self):
        return {path: path.read_bytes() for path in self.root.glob(".steroids/**/*") if path.is_file()}


@pytest.fixture(scope="session")
def old(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("release")
    source = scratch / "source"
    subprocess.run(["git", "archive", "--output", scratch / "source.tar", RELEASE], cwd=CHECKOUT, check=True)
    shutil.unpack_archive(scratch / "source.tar", source)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", scratch / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", scratch / "venv/bin/python", "install", "--quiet"]
    subprocess.run([*pip, "--constraint", source / ".ci/constraints.txt", source], check=True)
    return scratch / "venv/bin/steroids-tui"


@pytest.fixture(scope="session")
def released_project(old, tmp_path_factory):
    """Gives what the release has stored, each time afresh and at the same path."""
    scratch = tmp_path_factory.mktemp("stored")
    place = Place(scratch / "place")
    place.start(old, SETTINGS)
    place.do(old, HISTORY)
    shutil.copytree(place.folder, scratch / "copy")

    def fresh():
        shutil.rmtree(place.folder)
        shutil.copytree(scratch / "copy", place.folder)
        return place

    return fresh


def kept_of(new, old):
    """The new value, less the members that the old one lacks: adding one breaks no program."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: kept_of(new[key], old[key]) for key in old if key in new and key not in PASSING_KEYS}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(kept_of, new, old))
    return PASSING.sub("…", new) if isinstance(new, str) else new


@pytest.mark.parametrize("line", [*READING.splitlines(), *CHANGING.splitlines()])
def test_a_command_answers_and_writes_as_it_did(old, released_project, line):
    results = []
    for program in (old, NEW):
        place = released_project()
        before = place.every_byte()
        ended = place.run(program, f"{line} --json")
        assert place.every_byte() == before or line not in READING.splitlines()
        envelope = json.loads(ended.stdout)
        # A message is for a person, and may be reworded.
        envelope["error"] = envelope.get("error") and envelope["error"]["code"]
        if line in CORRECTED:
            del envelope["data"][CORRECTED[line]]
        settings = (place.root / ".steroids/config.yaml").read_text()
        results.append([ended.returncode, envelope, place.state(), place.state("disputes"), settings])
    was, now = results
    assert kept_of(now, was) == kept_of(was, was)


@pytest.mark.parametrize(
    "line", ["tasks list --status all", "tasks export", "sections list", "config get hooks"]
)
def test_a_listing_prints_as_it_did(old, released_project, line):
    place = released_project()
    was, now = (PASSING.sub("…", place.run(program, line).stdout) for program in (old, NEW))
    assert was and now == was


def test_the_release_keeps_the_newer_fields(old, tmp_path):
    place = Place(tmp_path)
    place.start(NEW, f"{SETTINGS}runners: {{isolation: worktree, checks: [{{name: tests, run: 'true'}}]}}\n")
    place.do(
        NEW,
        """trust --yes
        tasks import SPEC.md --as headings
        tasks add Merged --priority high
        tasks add Waiting --depends-on Merged
        runners start --task Merged
        runners start --task Waiting --set runners.approval=person
        tasks add Parked
        tasks hold Parked --reason Later
        tasks add Asking
        dispute create Asking --type question --reason Which?
        runners pause""",
    )
    before, disputes = place.state()["tasks"], place.state("disputes")["disputes"]
    newer = {"priority", "dependsOn", "hold", "origin", "work", "checks", "calls"}
    assert newer <= {key for task in before for key in task}
    for task in before:
        place.do(old, f"tasks update {task['id']} --description Edited --notes Seen")
    place.do(old, "tasks add Another\ndispute log Another --notes Naming\nconfig set runners.maxRejections 7")
    place.do(old, "runners list\nbackup list\nbackup create\nbackup restore latest --yes\nrunners stop --all")
    for was, now in zip(before, place.state()["tasks"], strict=False):
        assert now == was | {"description": "Edited", "audit": [*was["audit"], now["audit"][-1]]}
    assert place.state("disputes")["disputes"][:-1] == disputes
    place.do(NEW, "runners resume\ntasks approve Waiting")
    assert place.run("git", "log --format=%s").stdout.split() == ["Waiting", "Merged", "Start"]
