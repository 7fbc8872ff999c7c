import pytest

from steroids_tui.config.action_table import DEFAULT_ACTIONS, PLACES
from steroids_tui.config.layers import load_config


def keymap(entries):
    return load_config(None, flags=[f"tui.keys={entries}"]).keymap


@pytest.mark.parametrize(
    ("entries", "keys"),
    [
        ("approve=A", {"approve": ("A",), "tick_off_all": ()}),
        ("approve=Shift+a CTRL+A f2", {"approve": ("A", "ctrl+a", "f2"), "tick_off_all": ()}),
        (
            "approve=x, reject=a, all_runners=a",
            {"approve": ("x",), "reject": ("a",), "all_runners": ("a",), "send_comments": (), "tick_off": ()},
        ),
        ("approve=y, copy_id=none", {"approve": ("y",), "copy_id": ()}),
        ("approve=c", {"approve": ("c",), "comment": ()}),
        (
            "save=ctrl+s f2, palette=ctrl+o",
            {"save": ("ctrl+s", "f2"), "palette": ("ctrl+o",), "text_in_editor": ()},
        ),
        ("pane_left=H", {"pane_left": ("H",), "hold": ()}),
        ("quit=none", {"quit": ("ctrl+c",)}),
        ("back=Y esc", {"back": ("escape", "Y")}),
    ],
)
def test_keys_that_are_taken_as_given(entries, keys):
    assert keymap(entries) == (keys, ())


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ("aprove=A", "--set: tui.keys.aprove is not an action. Did you mean approve?"),
        ("approve=hyper+a", "not “hyper+a”"),
        ("approve=ctrl+m", "sends as enter"),
        ("approve=j", "clashes with down over j in the task list"),
        ("delete=q", "clashes with quit"),
        ("quit=a", "clashes with approve"),
        ("approve=A, reject=A", "clashes with approve"),
        ("approve=x, reject=j", "approve clashes with reject"),
        ("approve=ctrl+c", "always quits"),
        ("back=Y", "works in a text box"),
        ("palette=none", "needs a key"),
    ],
)
def test_entries_that_are_reported_and_passed_over(entries, words):
    keys, problems = keymap(entries)
    assert keys == {}
    assert words in " ".join(problem.message for problem in problems)


def test_a_project_cannot_change_keys(global_file, project_file):
    global_file.write("tui: {keys: {approve: A}}\n")
    project_file.write("tui: {keys: {approve: j, down: none}}\n")
    config = load_config(project_file.root)
    assert config.keymap.keys == {"approve": ("A",), "tick_off_all": ()}
    assert [problem.statement for problem in config.problems] == ["tui.keys is ignored in a project."]


def test_every_action_has_a_place():
    assert frozenset().union(*PLACES.values()) == DEFAULT_ACTIONS.keys()
