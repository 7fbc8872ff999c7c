import ctypes
import json
import os
import resource
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.builders import task
from tests.cli.processes import PATIENCE, environment, run
from tests.effort import by_effort

pytestmark = pytest.mark.slow

PR_CAPBSET_DROP = 24
CAP_DAC_OVERRIDE = 1

WRITER = """
import sys
from steroids_tui.cli.main import main

main(["tasks", "--quiet", "--limit", "0"])
print("ready", flush=True)
sys.stdin.read()
for turn in range(5):
    text, flags = f"{sys.argv[1]}-{turn}", ["--model", sys.argv[1], "--quiet"]
    assert main(["tasks", "add", text, "--section", "Shared", *flags]) == 0
    assert main(["tasks", "update", "common", "--notes", text, *flags]) == 0
"""

LOADED = """
import json, sys
from steroids_tui.cli.main import main

codes = [main(line.split()) for line in sys.argv[1:]]
print(json.dumps([codes, list(sys.modules)]))
"""


@pytest.mark.sampled
def test_many_writers_lose_no_update(files):
    count = by_effort(4, 8)
    files.write([task("common")])
    options = {"cwd": files.root, "env": environment(), "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with ExitStack() as stack:
        writers = [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", WRITER, f"w{number}"], **options))
            for number in range(count)
        ]
        assert [writer.stdout.readline() for writer in writers] == [b"ready\n"] * count
        for writer in writers:
            writer.stdin.close()
        assert [writer.wait(PATIENCE) for writer in writers] == [0] * count
    expected = [f"w{number}-{turn}" for number in range(count) for turn in range(5)]
    (shared,) = files.read()["sections"]
    assert sorted(files.column("title")[1:]) == expected
    assert set(files.column("sectionId")[1:]) == {shared["id"]}
    assert sorted(one["notes"] for one in files.task("common")["audit"]) == expected
    assert list(files.folder.iterdir()) == [files.tasks_path]


def loaded_by(files, *lines):
    command = [sys.executable, "-c", LOADED, *lines]
    output = subprocess.check_output(command, cwd=files.root, env=environment(), timeout=PATIENCE)
    codes, modules = json.loads(output.splitlines()[-1])
    assert codes == [0] * len(lines)
    return set(modules)


def test_no_command_loads_textual(shop):
    lines = ["--help", "init", "tasks show t2", "tasks approve t2", "sections", "dispute", "tasks --demo"]
    assert not loaded_by(shop, *lines) & {"textual", "steroids_tui.ui"}


def test_listing_loads_nothing_slow(shop):
    slow = {"rich", "pydantic", "filelock", "markdown_it", "dateutil", "subprocess", "steroids_tui.demo"}
    assert not loaded_by(shop, "tasks list --json", "tasks list") & slow


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"tasks": [\n  {"id": "1" "title": "x"}\n]}', "line 2"),
        ("", "empty"),
        ('{"tasks": [\n<<<<<<< HEAD\n=======\n>>>>>>> other\n]}', "conflict"),
    ],
)
def test_a_broken_file_is_named_and_left_alone(cli, shop, content, cause):
    shop.tasks_path.write_text(content)
    before = shop.every_byte()
    assert_explained(run(shop, "tasks", "add", "New"), 1, shop.tasks_path, cause)
    assert cli.failure("tasks", "list") == (1, "BROKEN_FILE")
    assert shop.every_byte() == before


def test_a_read_only_folder_is_named_and_left_alone(shop):
    libc = ctypes.CDLL(None)

    def obey_file_modes():
        if os.geteuid() == 0:
            assert libc.prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0) == 0

    before = shop.every_byte()
    shop.folder.chmod(0o555)
    ended = run(shop, "tasks", "approve", "t2", preexec_fn=obey_file_modes)
    shop.folder.chmod(0o755)
    assert_explained(ended, 5, shop.tasks_path, "read-only")
    assert shop.every_byte() == before


def test_a_full_disk_is_named_and_nothing_is_left_behind(shop):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))

    before = shop.every_byte()
    ended = run(shop, "dispute", "resolve", "d1", "--decision", "coder", preexec_fn=fill_the_disk)
    assert_explained(ended, 1, shop.tasks_path, "full")
    assert shop.every_byte() == before


def assert_explained(ended, code, path, cause):
    assert (ended.returncode, ended.stdout) == (code, "")
    assert str(path) in ended.stderr
    assert cause in ended.stderr.replace(str(path), "")
    assert "Traceback" not in ended.stderr


def test_a_closed_pipe_does_not_make_a_saved_change_look_failed(shop):
    reader, writer = os.pipe()
    os.close(reader)
    ended = run(shop, "tasks", "approve", "t2", stdout=writer)
    os.close(writer)
    assert (ended.returncode, ended.stderr, shop.task("t2")["status"]) == (0, "", "completed")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_a_failure(shop):
    with Path("/dev/full").open("w") as full:
        ended = run(shop, "tasks", stdout=full)
    assert (ended.returncode, ended.stderr.count("\n")) == (1, 1)
    assert "output is lost" in ended.stderr


def test_an_ascii_stdout_gets_readable_text_and_whole_json(files):
    files.write([task("1", "Tea 茶", "review")])
    ascii_only = environment(PYTHONIOENCODING="ascii")
    assert run(files, "tasks", "approve", "1", env=ascii_only).stdout == 'Approved "Tea ?".\n'
    shown = run(files, "tasks", "show", "1", "--json", env=ascii_only).stdout
    assert json.loads(shown)["data"]["task"]["title"] == "Tea 茶"
