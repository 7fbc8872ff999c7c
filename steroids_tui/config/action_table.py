"""The one table of actions, with their default keys. Keys, footer, help, palette and manual come from it.

An action applies wherever the focused widget, one of its ancestors or one of their helpers has a method
`do_<name>`. Where two actions share a key, the one nearest to the focus wins.
"""

from typing import NamedTuple

from steroids_tui.model import changes
from steroids_tui.model.changes import Change


class Action(NamedTuple):
    name: str
    # As Textual names them, but a printable key is its character.
    keys: tuple[str, ...]
    description: str
    # Its word in the footer; with none it is only in help and the palette.
    hint: str = ""
    # The change that it makes, so that it can say why when the project forbids that.
    change: type[Change] | None = None
    # Whether it still works while a text box has the focus.
    while_typing: bool = False


def _action(
    name: str,
    keys: str,
    description: str,
    hint: str = "",
    change: type[Change] | None = None,
    *,
    while_typing: bool = False,
) -> Action:
    return Action(name, tuple(keys.split()), description, hint, change, while_typing)


MOVEMENT = "Moving around"

DEFAULT_GROUPS: dict[str, tuple[Action, ...]] = {
    "Tasks": (
        _action("review", "enter", "Open for review, with spec and diff", "Review"),
        _action("approve", "a", "Approve", "Approve", changes.Approve),
        _action("reject", "x", "Reject with notes, or reopen", "Reject", changes.Reject),
        _action("dispute", "!", "Open a dispute, or go to the open one", "Dispute", changes.OpenDispute),
        _action("status", "s", "Set the status", "Status", changes.SetStatus),
        _action("new", "n", "New task", "New", changes.AddTask),
        _action("edit", "e", "Edit the task", "", changes.EditTask),
        _action("move", "m", "Move to a section", "", changes.MoveTask),
        _action("reorder_down", "J", "Move the task down", "", changes.ReorderTask),
        _action("reorder_up", "K", "Move the task up", "", changes.ReorderTask),
        _action("delete", "d", "Delete the task", "", changes.DeleteTask),
        _action("note", "N", "Leave a note for the agents", "Note", changes.AddNote),
        _action("skip", "z", "Skip the task", "", changes.Skip),
        _action("reset_rejections", "0", "Reset the rejection count", "", changes.ResetRejections),
        _action("assign", "@", "Assign to an agent", "Assign", changes.Assign),
        _action("blocked_reason", "W", "Say why it is blocked", "", changes.SetBlockedReason),
        _action("restart_task", "ctrl+t", "Restart the task", "Restart", changes.RestartTask),
        _action("stop_task", "X", "Stop the task", "Stop", changes.StopTask),
        _action("open_spec", "o", "Open the spec in $EDITOR"),
        _action("copy_id", "y", "Copy the id"),
    ),
    "Sections": (
        _action("open_section", "enter", "Go to the section's tasks", "Tasks"),
        _action("new_section", "n", "New section", "New section", changes.AddSection),
        _action("rename_section", "e", "Rename the section", "Rename", changes.RenameSection),
        _action("section_down", "J", "Move the section down", "", changes.ReorderSection),
        _action("section_up", "K", "Move the section up", "", changes.ReorderSection),
        _action(
            "delete_section", "d", "Delete the section, keeping its tasks", "Delete", changes.DeleteSection
        ),
        _action("rename_view", "e", "Rename the saved view, or change its filter", "Edit"),
        _action("delete_view", "d", "Delete the saved view", "Delete"),
    ),
    "Review": (
        _action("working_tree", "w", "Show the working tree's diff, or the commits", "Working tree"),
        _action("next_file", "]", "Next file of the diff", "Next file"),
        _action("previous_file", "[", "Previous file of the diff"),
        _action("next_task", "J", "Next task, without deciding", "Next task"),
        _action("previous_task", "K", "Previous task"),
        _action("guidelines", "I", "Read AGENTS.md", "AGENTS.md"),
    ),
    "Disputes": (
        _action("side_with_coder", "c", "Resolve for the coder", "For coder", changes.ResolveDispute),
        _action(
            "side_with_reviewer", "x", "Resolve for the reviewer", "For reviewer", changes.ResolveDispute
        ),
        _action("decide", "d", "Resolve with your own decision", "Decide", changes.ResolveDispute),
        _action("positions", "e", "Add or edit the positions", "Positions", changes.SetPosition),
    ),
    "Config": (
        _action("accept_value", "enter tab", "Accept what is typed", "Accept", while_typing=True),
        _action("save", "ctrl+s", "Show the diff, then save", "Save", while_typing=True),
        _action("change", "enter e", "Change the value, or unfold the item", "Change"),
        _action("toggle", "space", "Switch on or off, or take the next option", "On/off"),
        _action("reset", "d delete", "Reset the field, or remove the item", "Reset"),
        _action("add_item", "n", "Add to the list or map"),
        _action("item_down", "J", "Move the item down"),
        _action("item_up", "K", "Move the item up"),
        _action("preview_hook", "t", "Preview the hook, without running it", "Preview"),
        _action("edit_file", "o", "Open the file in $EDITOR", "$EDITOR"),
        _action("switch_file", "s", "Switch between project and global file", "Project/global"),
        _action("changed_only", "c", "Show only changed settings, or all", "Changed only"),
    ),
    "Runners": (
        _action("start_runner", "n", "Start a runner, which outlives the app", "Start"),
        _action("stop_runner", "x", "Stop the runner, or clear a dead one", "Stop"),
        _action(
            "release_lock",
            "U",
            "Release the runner's or the task's lock",
            "Release lock",
            changes.ReleaseLock,
        ),
        _action("all_runners", "a", "Show other projects' runners too, or not", "All projects"),
        _action("follow", "G end", "In the log: go to the end and follow it", "Follow"),
        _action("older_match", "n", "In the log: the match before", "Older match"),
        _action("newer_match", "N", "In the log: the match after", "Newer match"),
        _action("wrap", "w", "Wrap the log's long lines, or not", "Wrap"),
        _action("stream_log", "f", "Stream the log from its own tool", "Stream log"),
        _action("taller", "=", "Make the split taller"),
        _action("shorter", "-", "Make the split shorter"),
    ),
    "Projects": (
        _action("open_project", "enter", "Open the project", "Open"),
        _action("create_project", "n", "Create a project here"),
        _action("open_demo", "d", "Open the demo, a throw-away project"),
    ),
    "Lists": (
        _action("go_to_task", "enter", "Go to the task", "Go to task"),
        _action(
            "apply_filter", "enter down", "Leave the filter on, and go to the list", "Done", while_typing=True
        ),
        _action("filter", "/", "Filter as you type", "Filter"),
        _action("sort", "S", "Sort by order, status, age or rejections"),
        _action("board", "b", "Show the board, or the list", "Board"),
        _action("save_view", "F", "Save the filter as a view", "Save view"),
        _action("mark", "space", "Mark the task; actions apply to the marks"),
        _action("mark_range", "v", "Start or end marking a range"),
        _action("mark_all", "*", "Mark all shown, or none"),
        _action("needs_me", "i", "What needs me; again for model approvals", "Needs me"),
        _action("mark_seen", "", "Count everything so far as seen"),
    ),
    "Upkeep": (
        _action("purge", "", "Purge completed tasks, orphaned ids or old logs"),
        _action("backups", "B", "Backups: see what each holds, and restore one"),
        _action("back_up", "", "Back up now"),
        _action("clean_backups", "", "Remove expired backups"),
        _action("import_checklist", "", "Import a Markdown checklist", "", changes.AddTask),
        _action("export_checklist", "", "Export the tasks as a Markdown checklist"),
        _action("hooks", "", "Hooks: list them, with what each would do"),
        _action("run_hooks", "", "Run an event's hooks now"),
        _action("hook_log", "L", "Hook log"),
        _action("trust", "T", "Trust: see what this project asks to run"),
        _action("revoke_trust", "", "Revoke trust in this project"),
    ),
    MOVEMENT: (
        _action("down", "j down", "Down"),
        _action("up", "k up", "Up"),
        _action("page_down", "ctrl+d pagedown", "Half a page down"),
        _action("page_up", "ctrl+u pageup", "Half a page up"),
        _action("top", "g home", "To the top"),
        _action("bottom", "G end", "To the bottom"),
        _action("next_pane", "tab", "Next pane", while_typing=True),
        _action("previous_pane", "shift+tab", "Previous pane", while_typing=True),
        _action("pane_left", "h left", "The pane to the left"),
        _action("pane_right", "l right", "The pane to the right"),
    ),
    "Everywhere": (
        _action("undo", "u", "Undo", "Undo"),
        _action("redo", "ctrl+r", "Redo", "Redo"),
        _action("back", "escape", "Go back; then clear marks and filter", "Back", while_typing=True),
        _action("zoom", "+", "Zoom the pane"),
        _action("view_tasks", "1", "Tasks"),
        _action("view_disputes", "2", "Disputes"),
        _action("view_activity", "3", "Activity"),
        _action("view_config", "4", "Config"),
        _action("view_overview", "5", "Overview"),
        _action("projects", "p", "Switch project"),
        _action("documents", "D", "Read the task's and the project's documents", "Documents"),
        _action("runners", "r", "Show or hide the runners", "Runners"),
        _action("focus_runners", "R", "Go into the runners' split, or out of it"),
        _action("problems", "P", "List the problems in the project's files"),
        _action("theme", "", "Choose a theme"),
        _action("palette", "ctrl+p", "Find an action by name", while_typing=True),
        _action("help", "?", "Help", "Help"),
        _action("quit", "q ctrl+c", "Quit"),
    ),
}

DEFAULT_ACTIONS = {action.name: action for group in DEFAULT_GROUPS.values() for action in group}


def _names(*groups: str, also: str = "") -> frozenset[str]:
    return frozenset([*(action.name for group in groups for action in DEFAULT_GROUPS[group]), *also.split()])


_ANYWHERE = _names(MOVEMENT, "Everywhere", "Upkeep", also="needs_me mark_seen taller shorter")
_TASK_LISTS = "filter sort board save_view mark mark_range mark_all release_lock"
_ONLY_IN_THE_LIST = {"review", "new", "reorder_down", "reorder_up"}
_ON_A_VIEW = {"rename_view", "delete_view"}
_WHILE_TYPING = frozenset(name for name, action in DEFAULT_ACTIONS.items() if action.while_typing)

# The actions that can be in reach at once, which is where two on one key would clash.
PLACES: dict[str, frozenset[str]] = {
    "the task list": _ANYWHERE | _names("Tasks", also=_TASK_LISTS),
    "the sections": _ANYWHERE | _names("Sections", also="filter sort board save_view") - _ON_A_VIEW,
    "a saved view": _ANYWHERE
    | _names(also="open_section new_section filter sort board save_view")
    | _ON_A_VIEW,
    "the review": _ANYWHERE | _names("Tasks", "Review", also="release_lock") - _ONLY_IN_THE_LIST,
    "Disputes": _ANYWHERE | _names("Disputes", also="review"),
    "Activity and Overview": _ANYWHERE | {"go_to_task", "filter"},
    "Config": _ANYWHERE | _names("Config", also="filter") - {"accept_value"},
    "the runners": _ANYWHERE | _names("Runners", also="go_to_task filter"),
    "the projects": _names("Projects", MOVEMENT, also="filter back projects help quit"),
    "a text box": _WHILE_TYPING,
}
