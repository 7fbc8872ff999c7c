import pytest

from steroids_tui.config.action_table import DEFAULT_ACTIONS, PLACES
from steroids_tui.config.layers import load_config

# The first release's actions, each with its default keys. People's settings name them.
RELEASED = """
review|enter approve|a reject|x dispute|! status|s new|n edit|e move|m reorder_down|J reorder_up|K delete|d
note|N skip|z reset_rejections|0 assign|@ blocked_reason|W restart_task|ctrl+t stop_task|X open_spec|o
copy_id|y open_section|enter new_section|n rename_section|e section_down|J section_up|K delete_section|d
rename_view|e delete_view|d working_tree|w next_file|] previous_file|[ next_task|J previous_task|K
guidelines|I side_with_coder|c side_with_reviewer|x decide|d positions|e accept_value|enter|tab save|ctrl+s
change|enter|e toggle|space reset|d|delete add_item|n item_down|J item_up|K preview_hook|t edit_file|o
switch_file|s changed_only|c start_runner|n stop_runner|x release_lock|U all_runners|a follow|G|end
older_match|n newer_match|N wrap|w stream_log|f taller|= shorter|- open_project|enter create_project|n
open_demo|d go_to_task|enter apply_filter|enter|down filter|/ sort|S board|b save_view|F mark|space
mark_range|v mark_all|* needs_me|i mark_seen purge backups|B back_up clean_backups import_checklist
export_checklist hooks run_hooks hook_log|L trust|T revoke_trust down|j|down up|k|up page_down|ctrl+d|pagedown
page_up|ctrl+u|pageup top|g|home bottom|G|end next_pane|tab previous_pane|shift+tab pane_left|h|left
pane_right|l|right undo|u redo|ctrl+r back|escape zoom|+ view_tasks|1 view_disputes|2 view_activity|3
view_config|4 view_overview|5 projects|p documents|D runners|r focus_runners|R problems|P theme palette|ctrl+p
help|? quit|q|ctrl+c
"""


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
        ("open_demo=s", {"open_demo": ("s",), "set_up_here": ()}),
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


def test_released_actions_keep_their_keys_and_newer_ones_give_way():
    released = {name: tuple(keys) for name, *keys in (word.split("|") for word in RELEASED.split())}
    assert {name: DEFAULT_ACTIONS[name].keys for name in released} == released
    newer = (action for name, action in DEFAULT_ACTIONS.items() if name not in released)
    assert [action.name for action in newer if action.keys and not action.gives_way] == []
