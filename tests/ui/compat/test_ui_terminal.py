"""The installed command, in a real terminal."""

import re
import signal
import sys

import pytest

from benchmarks.terminal import Terminal
from steroids_tui.project.last_look import last_looks
from steroids_tui.system.locking import folder_lock
from tests.builders import Files, entry, task

pytestmark = pytest.mark.slow

APP = [sys.executable, "-m", "steroids_tui"]


def test_triage_while_an_agent_writes(files, home):
    hostile = "Evil \x1b]0;pwned\x07 [/] title"
    files.write([task("a", status="review"), task("b", status="review"), task("c", hostile)])
    with Terminal([*APP, "--user", "me"], cwd=files.root) as terminal:
        terminal.sees("0/3 done")
        files.update("c", entry("pending", "completed"))
        terminal.sees("1/3 done")
        for key, place in (("j", "2 of 3"), ("k", "1 of 3")):
            terminal.send(key)
            terminal.sees(place)
        terminal.send("ajxadd a test\rq")

        assert terminal.exit_code() == 0
        assert terminal.is_restored
        assert b"\x1b]0;pwned" not in terminal.output
        assert b"\x1b]2;" not in terminal.output
    assert files.column("status") == ["completed", "in_progress", "completed"]
    assert files.task("b")["audit"][-1]["approval"]["notes"] == "add a test"
    assert files.task("b")["audit"][-1]["actor"] == {"type": "human", "user": "me"}
    assert [path.name for path in files.folder.iterdir()] == ["tasks.json"]
    assert len(list((home / ".steroids/seen").iterdir())) == 1


def test_a_new_need_raises_a_notification_and_is_counted_in_the_title(files):
    files.write([task("a", status="review"), task("b", "Evil \x07\x1b]0;pwned\x9c title")])
    with Terminal([*APP, "--set", "tui.notify=true"], cwd=files.root) as terminal:
        terminal.wait(lambda: b"\x1b[22;2t\x1b]2;(1) shop - steroids-tui\x1b\\" in terminal.output)
        files.update("b", entry("pending", "review"))
        terminal.wait(lambda: b"needs review\x1b\\" in terminal.output)
        terminal.send("q")
        assert terminal.exit_code() == 0
    shown = terminal.output.decode()
    assert re.findall(r"\x1b]9;(.*?)\x1b", shown) == [
        "steroids-tui, shop: “Evil ��]0;pwned� title”, needs review"
    ]
    assert re.findall(r"\x1b]2;(.*?)\x1b", shown) == [
        "(1) shop - steroids-tui",
        "(2) shop - steroids-tui",
        "",
    ]
    assert (shown.count("\x1b[22;2t"), shown.count("\x1b[23;2t")) == (1, 1)


def test_notes_are_written_in_the_editor_which_gets_the_terminal(files, tmp_path):
    editor = tmp_path / "editor.py"
    editor.write_text("import sys\nopen(sys.argv[1], 'a').write('\\n' + input('your notes? '))\n")
    files.write([task("a", status="review")])
    with Terminal(APP, cwd=files.root, env={"EDITOR": f"{sys.executable} {editor}"}) as terminal:
        terminal.sees("0/1 done")
        terminal.send("xfirst\x0f")
        terminal.sees("your notes?")
        terminal.send("second\r")
        terminal.wait(lambda: "second" in terminal.text and "your notes?" not in terminal.text)
        terminal.send("\rq")
        assert terminal.exit_code() == 0
    assert files.task("a")["audit"][-1]["approval"]["notes"] == "first\nsecond"


def test_signals_restore_the_terminal_and_the_waiting_change_is_still_saved(files):
    files.write([task("a", status="review")])
    with Terminal(APP, cwd=files.root) as terminal:
        terminal.sees("0/1 done")
        with folder_lock(files.folder):
            terminal.send("a")
            terminal.sees("1/1 done")
            terminal.process.send_signal(signal.SIGTERM)
            terminal.wait(lambda: terminal.is_restored)
            terminal.process.send_signal(signal.SIGTERM)
            terminal.process.send_signal(signal.SIGHUP)
        assert terminal.exit_code() == 128 + signal.SIGTERM
    assert files.column("status") == ["completed"]


def test_a_change_that_fails_after_quitting_is_printed_with_its_notes(files):
    files.write([task("a", status="review")])
    with Terminal(APP, cwd=files.root) as terminal:
        terminal.sees("0/1 done")
        with folder_lock(files.folder):
            terminal.send("xmy long notes\rq")
            terminal.wait(lambda: terminal.is_restored)
            files.update("a", entry("review", "completed", approved=True))
        assert terminal.exit_code() == 1
        assert b"Not saved" in terminal.output
        assert b"notes: my long notes" in terminal.output
    assert files.column("status") == ["completed"]


def test_with_no_project_one_can_be_created(files):
    with Terminal(APP, cwd=files.root) as terminal:
        terminal.sees("There is no project")
        terminal.send("n")
        terminal.sees("No tasks yet")
        terminal.send("nFirst\rq")
        assert terminal.exit_code() == 0
    assert files.column("title") == ["First"]


def test_with_no_project_the_demo_opens_and_leaves_nothing(files, home, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with Terminal(APP, cwd=files.root, env={"TMPDIR": str(scratch)}) as terminal:
        terminal.sees("Open the demo")
        terminal.send("d")
        terminal.sees("A customer can enter one code")
        terminal.send("ap")
        terminal.sees("Leave the demo")
        terminal.send("\r")
        terminal.sees("There is no project")
        assert list(scratch.iterdir()) == []
        terminal.send("q")
        assert terminal.exit_code() == 0
    assert [*scratch.iterdir(), *home.iterdir(), *files.root.iterdir()] == []


def test_switching_stays_on_the_screen_and_keeps_the_flags(files, home, tmp_path):
    other = Files(tmp_path / "blog").write([task("b", status="review")])
    fired = tmp_path / "fired"
    hook = {
        "name": "h",
        "event": "task.completed",
        "type": "script",
        "command": "touch",
        "args": [str(fired)],
    }
    Files(home).save({"hooks": [hook]}, home / ".steroids/config.yaml")
    flags = ["--user", "me", "--no-hooks", "--set", f"projects.basePath={tmp_path}"]
    with Terminal([*APP, *flags], cwd=files.write([task("a")]).root) as terminal:
        terminal.sees("Task a")
        terminal.send("p")
        terminal.sees("1 needs you")
        terminal.send("g\r")
        terminal.sees("Task b")
        terminal.send("aq")
        assert terminal.exit_code() == 0
        assert terminal.output.count(b"\x1b[?1049l") == 1
        assert b"Still running" not in terminal.output
    assert other.task("b")["audit"][-1]["actor"] == {"type": "human", "user": "me"}
    assert not fired.exists()
    assert list(last_looks()) in ([other.root, files.root], [files.root, other.root])


def test_config_browse_opens_on_the_form(files):
    files.write([task("a")])
    with Terminal([*APP, "config", "browse", "--set", "tui.theme=light"], cwd=files.root) as terminal:
        terminal.sees("In effect: light, from a --set flag")
        terminal.send("q")
        assert terminal.exit_code() == 0


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_without_colour_the_terminal_keeps_its_own(files, theme):
    files.write([task("a")])
    with Terminal([*APP, "--set", f"tui.theme={theme}"], cwd=files.root, env={"NO_COLOR": "1"}) as terminal:
        terminal.sees("Task a")
        terminal.send("nnew")
        terminal.sees("Description")
        assert not re.search(rb"\x1b\[[0-9;]*[34]8;[25];", terminal.output)
        assert re.search(rb"\x1b\[(\d+;)*7[;m]", terminal.output), "the cursor is shown in reverse"
