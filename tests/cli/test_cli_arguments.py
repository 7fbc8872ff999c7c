import os
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from steroids_tui import __version__
from steroids_tui.cli.commands import GROUP_NAMES, load_group
from steroids_tui.cli.parser import parse, read_line
from steroids_tui.model.errors import NoProject
from steroids_tui.model.tasks import Actor, ActorKind
from steroids_tui.project import Project

COMMANDS = [f"{name} {one.name}".strip() for name in GROUP_NAMES for one in load_group(name).commands]


@pytest.mark.parametrize("place", range(4))
def test_common_flags_stand_anywhere(cli, shop, home, monkeypatch, place):
    monkeypatch.chdir(home)
    words = ["tasks", "approve", "t2"]
    words[place:place] = ["--project", shop.root, "--json", "--model=judge", "--no-hooks", "--no-color"]
    assert cli(*words).envelope["command"] == "tasks approve"
    assert shop.task("t2")["audit"][-1]["actor"] == {"type": "model", "model": "judge"}


@pytest.mark.parametrize("text", ["--json", "--help", "--", "-x", "--force=yes", "a=b", "tasks", "%s"])
def test_a_value_may_look_like_anything(cli, shop, text):
    assert cli("tasks", "add", "--description", text, "--", text).out.startswith("Added")
    assert cli("tasks", "update", "t4", f"--title={text}").code == 0
    assert shop.column("title")[-1] == shop.column("description")[-1] == shop.task("t4")["title"] == text


def test_a_title_that_only_starts_like_a_flag_needs_no_separator(cli, shop):
    assert cli.data("tasks", "add", "--json output is wrong")["task"]["title"] == "--json output is wrong"


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("task", "Did you mean tasks?"),
        ("tasks aprove t2", "Did you mean approve?"),
        ("tasks --stat all", "Did you mean --status?"),
        ("tasks --notes hello", "no flag --notes"),
        ("tasks delete t4 --ye", "no flag --ye"),
        ("tasks add", "required: TITLE"),
        ("tasks add two words", "“words” is one argument too many"),
        ("tasks reject t2", "required: --notes"),
        ("tasks list --limit -1", "not a whole number"),
        ("tasks list --sort colour", "invalid choice: 'colour'"),
        ("tasks list --status", "expected one argument"),
        ("tasks list --quiet=1", "ignored explicit argument '1'"),
        ("tasks list --project ''", "cannot be empty"),
        ("tasks list --format csv", "not a format"),
        ("tasks list --demo --project .", "cannot go with --project"),
        ("tasks approve t2 --actor model", "needs the model's name"),
        ("tasks approve t2 --model a --user b", "--actor human|model"),
    ],
)
def test_a_mistake_is_reported_in_text_or_as_one_object(cli, shop, line, complaint):
    before = shop.every_byte()
    text, structured = cli(*shlex.split(line)), cli("--json", *shlex.split(line))
    assert (text.code, text.out, structured.code, structured.err) == (2, "", 2, "")
    assert complaint in text.err
    assert list(structured.envelope) == ["success", "command", "timestamp", "error", "warnings"]
    assert structured.envelope["success"] is False
    assert structured.envelope["error"]["code"] == "INVALID_ARGUMENTS"
    assert shop.every_byte() == before


def test_json_after_the_mistake_still_counts(cli):
    assert cli("nonsense", "--bogus", "--json").envelope["error"]["code"] == "INVALID_ARGUMENTS"


@pytest.mark.parametrize(
    ("flags", "actor"),
    [
        ("", {"type": "human", "user": "tester"}),
        ("--user lead", {"type": "human", "user": "lead"}),
        ("--actor human --model judge", {"type": "human", "user": "tester"}),
        ("--actor model --model judge --user lead", {"type": "model", "model": "judge"}),
    ],
)
def test_who_acts(cli, shop, flags, actor):
    cli("tasks", "approve", "t2", *flags.split())
    assert shop.task("t2")["audit"][-1]["actor"] == actor


@pytest.mark.parametrize("words", dict.fromkeys(["", *GROUP_NAMES, *COMMANDS]))
def test_every_help_has_examples_that_parse(cli, words):
    ended = cli(*words.split(), "--help")
    examples = ended.out.rpartition("\nexample")[2].splitlines()[1:]
    assert ended.code == 0
    assert examples
    for example in examples:
        program, *argv = shlex.split(example)
        line = read_line(argv)
        assert program == "steroids-tui"
        assert line.command_name.startswith(words)
        assert line.has("--help") or parse(line)


def test_version_and_help_need_no_project(cli):
    assert cli("--version").out == f"steroids-tui {__version__}\n"
    assert cli.data("--version") == {"version": __version__}
    assert "--status" in cli.data("tasks", "list", "-h")["help"]


@pytest.mark.parametrize(
    ("fault", "ending"), [(KeyboardInterrupt, (130, "INTERRUPTED")), (KeyError, (1, "INTERNAL_ERROR"))]
)
def test_an_interruption_or_a_bug_still_gives_one_answer(cli, shop, monkeypatch, fault, ending):
    def load(self):
        raise fault

    monkeypatch.setattr(Project, "load", load)
    assert cli.failure("tasks") == ending
    assert "Traceback" not in cli("tasks").err
    assert ("Traceback" in cli("tasks", "--verbose").err) == (fault is KeyError)


def test_the_app_needs_a_terminal_and_no_json(cli):
    ended = cli()
    assert (ended.code, "needs a terminal" in ended.err) == (2, True)
    assert cli.failure() == (2, "INVALID_ARGUMENTS")


def test_the_app_gets_the_common_flags_and_its_error_is_reported(cli, monkeypatch):
    calls = []

    def run_app(start, write_err, **options):
        calls.append((start, options))
        raise NoProject("Nothing here.")

    monkeypatch.setitem(sys.modules, "steroids_tui.ui.launch", SimpleNamespace(run_app=run_app))
    monkeypatch.setattr("steroids_tui.cli.launch.is_terminal", lambda stream: True)
    ended = cli("--project", "there", "--dry-run", "--user", "lead", "--format", "steroids-json")
    actor = Actor(ActorKind.HUMAN, "lead")
    options = {"format_name": "steroids-json", "actor": actor, "read_only": True, "demo": False}
    assert calls == [(Path("there"), options | {"settings": (), "first_view": "tasks"})]
    assert (ended.code, ended.err) == (3, "error: Nothing here.\n")

    monkeypatch.setenv("STEROIDS_NO_HOOKS", "0")
    cli("config", "browse", "--set", "tui.theme=light", "--no-hooks")
    assert (calls[1][1]["first_view"], calls[1][1]["settings"]) == ("config", ["tui.theme=light"])
    assert os.environ["STEROIDS_NO_HOOKS"] == "1"


def test_a_command_on_the_demo_leaves_the_real_project_alone(cli, shop):
    before = shop.every_byte()
    added = cli.data("tasks", "add", "Try it", "--demo")
    assert added["changed"] is True
    assert shop.every_byte() == before
