"""The one table of actions, with their default keys. Keys, footer, help, palette and manual come from it.

Each row is a constant, which its handlers name in `@handles(...)`. Where two actions share a key, the one
whose handler is nearest to the focus wins.
"""

from enum import Enum, Flag, auto
from functools import partial
from typing import NamedTuple

from steroids_tui.model import changes
from steroids_tui.model.changes import Change
from steroids_tui.model.tasks import Stage


class Scope(Flag):
    """Where the focus is when an action is in reach. Two actions on one key clash only in a shared scope."""

    TASK_LIST = auto()
    SECTIONS = auto()
    SAVED_VIEW = auto()
    REVIEW = auto()
    DISPUTES = auto()
    ACTIVITY_AND_OVERVIEW = auto()
    CONFIG = auto()
    RUNNERS = auto()
    TRANSCRIPT = auto()
    PROJECTS = auto()
    TEXT_BOX = auto()


class Feature(Enum):
    """What an action may require of a project, other than a kind of change."""

    BACKUPS = auto()
    OUR_RUNNER = auto()
    # Of our runners, or of another tool's.
    START_AND_STOP = auto()
    CALLS = auto()


Requirement = type[Change] | Feature | None


class Action(NamedTuple):
    """A row of the table."""

    name: str
    # As Textual names them, but a printable key is its character.
    keys: tuple[str, ...]
    description: str
    scope: Scope
    # Its word in the footer; with none it is only in help and the palette.
    hint: str
    # Help and the palette leave it out of a project that lacks this.
    requires: Requirement
    # The stages of the task in view for which the footer shows it. Empty if no task decides that.
    stages: tuple[Stage, ...]
    # Whether the footer also shows it while tasks are marked. It goes with `stages`.
    takes_marks: bool
    # Whether it gives up its default key to a person's own choice, which may be older than the action.
    gives_way: bool

    @property
    def change(self) -> type[Change] | None:
        """The change that it makes, so that it can say why when the project forbids that."""
        return None if isinstance(self.requires, Feature) else self.requires

    @property
    def while_typing(self) -> bool:
        return Scope.TEXT_BOX in self.scope


# Both are filled by the rows below, in their order.
DEFAULT_GROUPS: dict[str, tuple[Action, ...]] = {}
DEFAULT_ACTIONS: dict[str, Action] = {}


class _Group(NamedTuple):
    """Adds rows under one heading of the help."""

    heading: str

    def __call__(
        self,
        name: str,
        keys: str,
        description: str,
        scope: Scope,
        hint: str = "",
        *,
        requires: Requirement = None,
        stages: tuple[Stage, ...] = (),
        takes_marks: bool = False,
        gives_way: bool = False,
    ) -> Action:
        action = Action(
            name, tuple(keys.split()), description, scope, hint, requires, stages, takes_marks, gives_way
        )
        DEFAULT_ACTIONS[name] = action
        DEFAULT_GROUPS[self.heading] = (*DEFAULT_GROUPS.get(self.heading, ()), action)
        return action


MOVEMENT = "Moving around"

_ON_A_TASK = Scope.TASK_LIST | Scope.REVIEW
_TASKS_VIEW = Scope.TASK_LIST | Scope.SECTIONS | Scope.SAVED_VIEW
_EVERYWHERE = ~Scope.TEXT_BOX
_IN_A_PROJECT = _EVERYWHERE & ~Scope.PROJECTS
_ANY_STAGE = tuple(Stage)

_row = _Group("Tasks")
REVIEW = _row(
    "review", "enter", "Open for review, with spec and diff", Scope.TASK_LIST | Scope.DISPUTES, "Review"
)
APPROVE = _row(
    "approve",
    "a",
    "Approve",
    _ON_A_TASK,
    "Approve",
    requires=changes.Approve,
    stages=(Stage.REVIEW,),
    takes_marks=True,
)
TICK_OFF = _row("tick_off", "a", "Tick off a model's approval", _ON_A_TASK, "Tick off", gives_way=True)
TICK_OFF_ALL = _row(
    "tick_off_all", "A", "Tick off all the listed approvals", _ON_A_TASK, "Tick all", gives_way=True
)
REJECT = _row(
    "reject",
    "x",
    "Reject with notes, or reopen",
    _ON_A_TASK,
    "Reject",
    requires=changes.Reject,
    stages=(Stage.REVIEW, Stage.DONE),
    takes_marks=True,
)
DISPUTE = _row(
    "dispute",
    "!",
    "Open a dispute, or go to the open one",
    _ON_A_TASK,
    "Dispute",
    requires=changes.OpenDispute,
    stages=_ANY_STAGE,
)
STATUS = _row(
    "status",
    "s",
    "Set the status",
    _ON_A_TASK,
    "Status",
    requires=changes.SetStatus,
    stages=_ANY_STAGE,
    takes_marks=True,
)
NEW = _row("new", "n", "New task", Scope.TASK_LIST, "New", requires=changes.AddTask)
EDIT = _row("edit", "e", "Edit the task", _ON_A_TASK, requires=changes.EditTask)
MOVE = _row("move", "m", "Move to a section", _ON_A_TASK, requires=changes.MoveTask)
REORDER_DOWN = _row("reorder_down", "J", "Move the task down", Scope.TASK_LIST, requires=changes.ReorderTask)
REORDER_UP = _row("reorder_up", "K", "Move the task up", Scope.TASK_LIST, requires=changes.ReorderTask)
PRIORITY = _row(
    "priority", "^", "Set the priority", Scope.TASK_LIST, requires=changes.SetPriority, gives_way=True
)
DEPEND = _row(
    "depend",
    "<",
    "Add or remove a dependency",
    Scope.TASK_LIST,
    requires=changes.SetDependencies,
    gives_way=True,
)
HOLD = _row(
    "hold", "H", "Put on hold, or take off hold", Scope.TASK_LIST, requires=changes.SetHold, gives_way=True
)
GO_TO_LINKED = _row(
    "go_to_linked",
    ">",
    "Go to what it waits for or unblocks",
    Scope.TASK_LIST,
    "Linked",
    gives_way=True,
)
GO_TO_NEXT = _row(
    "go_to_next",
    ".",
    "Go to the task that a runner takes next",
    Scope.TASK_LIST,
    gives_way=True,
    requires=Feature.OUR_RUNNER,
)
DELETE = _row("delete", "d", "Delete the task", _ON_A_TASK, requires=changes.DeleteTask)
NOTE = _row(
    "note",
    "N",
    "Leave a note for the agents",
    _ON_A_TASK,
    "Note",
    requires=changes.AddNote,
    stages=_ANY_STAGE,
)
ANSWER = _row(
    "answer",
    "Q",
    "Answer the coder's question",
    _ON_A_TASK | Scope.DISPUTES,
    "Answer",
    requires=changes.ResolveDispute,
    gives_way=True,
)
TRANSCRIPT = _row(
    "transcript",
    "t",
    "Read what the agents said and did",
    _ON_A_TASK | Scope.DISPUTES | Scope.RUNNERS,
    "Transcript",
    requires=Feature.CALLS,
    gives_way=True,
)
SKIP = _row("skip", "z", "Skip the task", _ON_A_TASK, requires=changes.Skip)
RESET_REJECTIONS = _row(
    "reset_rejections", "0", "Reset the rejection count", _ON_A_TASK, requires=changes.ResetRejections
)
ASSIGN = _row(
    "assign",
    "@",
    "Assign to an agent",
    _ON_A_TASK,
    "Assign",
    requires=changes.Assign,
    stages=_ANY_STAGE,
    takes_marks=True,
)
BLOCKED_REASON = _row(
    "blocked_reason", "W", "Say why it is blocked", _ON_A_TASK, requires=changes.SetBlockedReason
)
RESTART_TASK = _row(
    "restart_task",
    "ctrl+t",
    "Restart the task",
    _ON_A_TASK,
    "Restart",
    requires=changes.RestartTask,
    stages=(Stage.TODO, Stage.STUCK),
    takes_marks=True,
)
STOP_TASK = _row(
    "stop_task",
    "X",
    "Stop the task",
    _ON_A_TASK,
    "Stop",
    requires=changes.StopTask,
    stages=(Stage.DOING,),
    takes_marks=True,
)
PUSH = _row("push", "", "Push the task's branch", _ON_A_TASK, requires=changes.PushTask)
REBASE = _row("rebase", "", "Rebase the task's branch", _ON_A_TASK, requires=changes.RebaseTask)
MERGE = _row("merge", "", "Merge an approved task again", _ON_A_TASK, requires=changes.RetryMerge)
DISCARD = _row("discard", "", "Discard the task's unmerged work", _ON_A_TASK, requires=changes.DiscardWork)
REVERT = _row("revert", "", "Revert the merged task", _ON_A_TASK, requires=changes.RevertWork)
OPEN_SPEC = _row("open_spec", "o", "Open the spec in $EDITOR", _ON_A_TASK)
COPY_ID = _row("copy_id", "y", "Copy the id", _ON_A_TASK)

_row = _Group("Sections")
OPEN_SECTION = _row(
    "open_section", "enter", "Go to the section's tasks", Scope.SECTIONS | Scope.SAVED_VIEW, "Tasks"
)
NEW_SECTION = _row(
    "new_section",
    "n",
    "New section",
    Scope.SECTIONS | Scope.SAVED_VIEW,
    "New section",
    requires=changes.AddSection,
)
RENAME_SECTION = _row(
    "rename_section", "e", "Rename the section", Scope.SECTIONS, "Rename", requires=changes.RenameSection
)
SECTION_PRIORITY = _row(
    "section_priority",
    "^",
    "Set the section's priority",
    Scope.SECTIONS,
    requires=changes.SetSectionPriority,
    gives_way=True,
)
SECTION_DEPEND = _row(
    "section_depend",
    "<",
    "Add or remove a dependency of the section",
    Scope.SECTIONS,
    requires=changes.SetSectionDependencies,
    gives_way=True,
)
SECTION_DOWN = _row(
    "section_down", "J", "Move the section down", Scope.SECTIONS, requires=changes.ReorderSection
)
SECTION_UP = _row("section_up", "K", "Move the section up", Scope.SECTIONS, requires=changes.ReorderSection)
DELETE_SECTION = _row(
    "delete_section",
    "d",
    "Delete the section, keeping its tasks",
    Scope.SECTIONS,
    "Delete",
    requires=changes.DeleteSection,
)
RENAME_VIEW = _row(
    "rename_view", "e", "Rename the saved view, or change its filter", Scope.SAVED_VIEW, "Edit"
)
DELETE_VIEW = _row("delete_view", "d", "Delete the saved view", Scope.SAVED_VIEW, "Delete")

_row = _Group("Review")
_newer_row = partial(_row.__call__, gives_way=True)
COMMENT = _newer_row("comment", "c", "Comment on the line, the range or the file", Scope.REVIEW, "Comment")
SEND_COMMENTS = _newer_row(
    "send_comments",
    "x",
    "Send the comments as a note",
    Scope.REVIEW,
    "Send comments",
    requires=changes.AddNote,
)
REMOVE_COMMENT = _newer_row("remove_comment", "d", "Remove the comment", Scope.REVIEW, "Remove")
NEXT_MATCH = _newer_row("next_match", "n", "Next match in the diff", Scope.REVIEW, "Next match")
PREVIOUS_MATCH = _newer_row("previous_match", "N", "Previous match in the diff", Scope.REVIEW)
DIFF_SCOPE = _newer_row(
    "diff_scope", "S", "Show the whole change, what is new, or each commit", Scope.REVIEW, "Scope"
)
VIEWED = _newer_row("viewed", "space", "Mark the file as viewed, or not", Scope.REVIEW, "Viewed")
SELECT_LINES = _newer_row("select_lines", "v", "Start or end a range of lines", Scope.REVIEW, "Range")
OPEN_ROW = _newer_row("open_row", "enter", "Fold a file, show more context, or comment", Scope.REVIEW)
COMMENT_ON_FILE = _newer_row("comment_on_file", "C", "Comment on the whole file", Scope.REVIEW)
SEND_TEXT = _newer_row("send_text", "enter ctrl+s", "Keep the comment, or send the review", Scope.TEXT_BOX)
TEXT_IN_EDITOR = _newer_row(
    "text_in_editor", "ctrl+o", "Write it in $EDITOR, beside the code", Scope.TEXT_BOX
)
WORKING_TREE = _row(
    "working_tree", "w", "Show the working tree's diff, or the commits", Scope.REVIEW, "Working tree"
)
NEXT_FILE = _row("next_file", "]", "Next file of the diff", Scope.REVIEW, "Next file")
PREVIOUS_FILE = _row("previous_file", "[", "Previous file of the diff", Scope.REVIEW)
NEXT_HUNK = _newer_row("next_hunk", "}", "Next hunk", Scope.REVIEW, "Next hunk")
PREVIOUS_HUNK = _newer_row("previous_hunk", "{", "Previous hunk", Scope.REVIEW)
NEXT_COMMENT = _newer_row("next_comment", ")", "Next comment", Scope.REVIEW, "Next comment")
PREVIOUS_COMMENT = _newer_row("previous_comment", "(", "Previous comment", Scope.REVIEW)
SEARCH_DIFF = _newer_row("search_diff", "/", "Search the diff", Scope.REVIEW, "Search")
BOTH_SIDES = _newer_row(
    "both_sides", "|", "Show the two sides beside each other, or not", Scope.REVIEW, "Sides"
)
CHECK_OUTPUT = _newer_row("check_output", "O", "Read the checks' output", Scope.REVIEW)
OPEN_FILE = _newer_row("open_file", "e", "Open the file in $EDITOR, at the line", Scope.REVIEW, "Edit file")
OPEN_SHELL = _newer_row("open_shell", "$", "Open a shell where the work is", Scope.REVIEW)
NEXT_TASK = _row("next_task", "J", "Next task, without deciding", Scope.REVIEW, "Next task")
PREVIOUS_TASK = _row("previous_task", "K", "Previous task", Scope.REVIEW)
GUIDELINES = _row("guidelines", "I", "Read AGENTS.md", Scope.REVIEW, "AGENTS.md")

_row = _Group("Disputes")
RETRY = _row(
    "retry",
    "ctrl+t",
    "Have the runners try again",
    Scope.DISPUTES,
    "Retry",
    requires=Feature.OUR_RUNNER,
    gives_way=True,
)
SIDE_WITH_CODER = _row(
    "side_with_coder",
    "c",
    "Resolve for the coder",
    Scope.DISPUTES,
    "For coder",
    requires=changes.ResolveDispute,
)
SIDE_WITH_REVIEWER = _row(
    "side_with_reviewer",
    "x",
    "Resolve for the reviewer",
    Scope.DISPUTES,
    "For reviewer",
    requires=changes.ResolveDispute,
)
DECIDE = _row(
    "decide", "d", "Resolve with your own decision", Scope.DISPUTES, "Decide", requires=changes.ResolveDispute
)
POSITIONS = _row(
    "positions", "e", "Add or edit the positions", Scope.DISPUTES, "Positions", requires=changes.SetPosition
)

_row = _Group("Config")
ACCEPT_VALUE = _row("accept_value", "enter tab", "Accept what is typed", Scope.TEXT_BOX, "Accept")
SAVE = _row("save", "ctrl+s", "Show the diff, then save", Scope.CONFIG | Scope.TEXT_BOX, "Save")
CHANGE = _row("change", "enter e", "Change the value, or unfold the item", Scope.CONFIG, "Change")
TOGGLE = _row("toggle", "space", "Switch on or off, or take the next option", Scope.CONFIG, "On/off")
RESET = _row("reset", "d delete", "Reset the field, or remove the item", Scope.CONFIG, "Reset")
ADD_ITEM = _row("add_item", "n", "Add to the list or map", Scope.CONFIG)
ITEM_DOWN = _row("item_down", "J", "Move the item down", Scope.CONFIG)
ITEM_UP = _row("item_up", "K", "Move the item up", Scope.CONFIG)
PREVIEW_HOOK = _row("preview_hook", "t", "Preview the hook, without running it", Scope.CONFIG, "Preview")
EDIT_FILE = _row("edit_file", "o", "Open the file in $EDITOR", Scope.CONFIG, "$EDITOR")
SWITCH_FILE = _row(
    "switch_file", "s", "Switch between project and global file", Scope.CONFIG, "Project/global"
)
CHANGED_ONLY = _row("changed_only", "c", "Show only changed settings, or all", Scope.CONFIG, "Changed only")

_row = _Group("Runners")
START_RUNNER = _row(
    "start_runner",
    "n",
    "Start runners, which outlive the app",
    Scope.RUNNERS,
    "Start",
    requires=Feature.START_AND_STOP,
)
STOP_RUNNER = _row(
    "stop_runner",
    "x",
    "Stop the runner, or clear a dead or failed one",
    Scope.RUNNERS,
    "Stop",
    requires=Feature.START_AND_STOP,
)
STOP_AFTER_TASK = _row(
    "stop_after_task",
    "X",
    "Stop the runner once its task is done",
    Scope.RUNNERS,
    "Last task",
    requires=Feature.OUR_RUNNER,
    gives_way=True,
)
PAUSE_RUNNERS = _row(
    "pause_runners",
    "Z",
    "Pause the runners, or resume them",
    _IN_A_PROJECT,
    "Pause/resume",
    requires=Feature.OUR_RUNNER,
    gives_way=True,
)
DISMISS_FAILURE = _row(
    "dismiss_failure",
    "ctrl+x",
    "Dismiss a failed run",
    _IN_A_PROJECT,
    "Dismiss",
    requires=Feature.OUR_RUNNER,
    gives_way=True,
)
RAW_LOG = _row(
    "raw_log",
    "v",
    "Show the agents' raw output, or the transcript",
    Scope.RUNNERS,
    "Raw log",
    requires=Feature.CALLS,
    gives_way=True,
)
RELEASE_LOCK = _row(
    "release_lock",
    "U",
    "Release the runner's or the task's lock",
    _ON_A_TASK | Scope.RUNNERS,
    "Release lock",
    requires=changes.ReleaseLock,
)
ALL_RUNNERS = _row(
    "all_runners", "a", "Show other projects' runners too, or not", Scope.RUNNERS, "All projects"
)
FOLLOW = _row("follow", "G end", "In the log: go to the end and follow it", Scope.RUNNERS, "Follow")
OLDER_MATCH = _row("older_match", "n", "In the log: the match before", Scope.RUNNERS, "Older match")
NEWER_MATCH = _row("newer_match", "N", "In the log: the match after", Scope.RUNNERS, "Newer match")
WRAP = _row("wrap", "w", "Wrap the log's long lines, or not", Scope.RUNNERS, "Wrap")
STREAM_LOG = _row("stream_log", "f", "Stream the log from its own tool", Scope.RUNNERS, "Stream log")
TALLER = _row("taller", "=", "Make the split taller", _IN_A_PROJECT)
SHORTER = _row("shorter", "-", "Make the split shorter", _IN_A_PROJECT)

_row = _Group("A transcript")
UNFOLD = _row(
    "unfold",
    "enter",
    "Unfold the tool's result, or fold it",
    Scope.TRANSCRIPT,
    "Unfold",
    requires=Feature.CALLS,
    gives_way=True,
)
UNFOLD_ALL = _row(
    "unfold_all",
    "z",
    "Unfold every result, or none",
    Scope.TRANSCRIPT,
    "All",
    requires=Feature.CALLS,
    gives_way=True,
)
PREVIOUS_CALL = _row(
    "previous_call",
    "[",
    "The call before",
    Scope.TRANSCRIPT,
    "Earlier call",
    requires=Feature.CALLS,
    gives_way=True,
)
NEXT_CALL = _row(
    "next_call", "]", "The call after", Scope.TRANSCRIPT, "Later call", requires=Feature.CALLS, gives_way=True
)

_row = _Group("Projects")
OPEN_PROJECT = _row("open_project", "enter", "Open the project, or the inbox's item", Scope.PROJECTS, "Open")
INBOX = _row("inbox", "i", "Show the inbox, or the projects", Scope.PROJECTS, "Inbox", gives_way=True)
OPEN_INBOX = _row("open_inbox", "", "Inbox: what needs you in all your projects", _IN_A_PROJECT)
SET_UP_HERE = _row("set_up_here", "s", "Set up agents here, in a new project", Scope.PROJECTS, gives_way=True)
CREATE_PROJECT = _row("create_project", "n", "Create a project here", Scope.PROJECTS)
OPEN_DEMO = _row("open_demo", "d", "Open the demo, a throw-away project", Scope.PROJECTS)

_row = _Group("Lists")
GO_TO_TASK = _row(
    "go_to_task", "enter", "Go to the task", Scope.ACTIVITY_AND_OVERVIEW | Scope.RUNNERS, "Go to task"
)
APPLY_FILTER = _row(
    "apply_filter", "enter down", "Leave the filter on, and go to the list", Scope.TEXT_BOX, "Done"
)
FILTER = _row(
    "filter",
    "/",
    "Filter as you type",
    _TASKS_VIEW | Scope.ACTIVITY_AND_OVERVIEW | Scope.CONFIG | Scope.RUNNERS | Scope.PROJECTS,
    "Filter",
)
SORT = _row("sort", "S", "Sort by order, status, age, priority or rejections", _TASKS_VIEW)
BOARD = _row("board", "b", "Show the board, or the list", _TASKS_VIEW, "Board")
SAVE_VIEW = _row("save_view", "F", "Save the filter as a view", _TASKS_VIEW, "Save view")
MARK = _row("mark", "space", "Mark the task; actions apply to the marks", Scope.TASK_LIST)
MARK_RANGE = _row("mark_range", "v", "Start or end marking a range", Scope.TASK_LIST)
MARK_ALL = _row("mark_all", "*", "Mark all shown, or none", Scope.TASK_LIST)
NEEDS_ME = _row("needs_me", "i", "What needs me; again for model approvals", _IN_A_PROJECT, "Needs me")
MARK_SEEN = _row("mark_seen", "", "Count everything so far as seen", _IN_A_PROJECT)

_row = _Group("Upkeep")
SETUP = _row(
    "setup", "", "Setup: choose agents, a check and worktrees", _IN_A_PROJECT, requires=Feature.OUR_RUNNER
)
DOCTOR = _row("doctor", "", "Doctor: what would stop a night's run", _IN_A_PROJECT)
RESOLVE_CONFLICTS = _row(
    "resolve_conflicts",
    "M",
    "Git conflicts: merge the task files, and choose between versions",
    _IN_A_PROJECT,
    requires=Feature.BACKUPS,
    gives_way=True,
)
INSTALL_MERGE_DRIVER = _row(
    "install_merge_driver",
    "",
    "Have git merge the task files by id in this clone",
    _IN_A_PROJECT,
    requires=Feature.BACKUPS,
)
PURGE = _row(
    "purge", "", "Purge completed tasks, orphaned ids or old logs", _IN_A_PROJECT, requires=Feature.BACKUPS
)
BACKUPS = _row(
    "backups", "B", "Backups: see what each holds, and restore one", _IN_A_PROJECT, requires=Feature.BACKUPS
)
BACK_UP = _row("back_up", "", "Back up now", _IN_A_PROJECT, requires=Feature.BACKUPS)
CLEAN_BACKUPS = _row("clean_backups", "", "Remove expired backups", _IN_A_PROJECT, requires=Feature.BACKUPS)
WORKTREES = _row(
    "worktrees", "", "Worktrees: list them, and clean up", _IN_A_PROJECT, requires=Feature.OUR_RUNNER
)
IMPORT_CHECKLIST = _row(
    "import_checklist", "", "Import a Markdown checklist", _IN_A_PROJECT, requires=changes.AddSection
)
IMPORT_PLAN = _row(
    "import_plan", "", "Import a plan: find, preview and choose", _IN_A_PROJECT, requires=changes.AddSection
)
EXPORT_CHECKLIST = _row("export_checklist", "", "Export the tasks as a Markdown checklist", _IN_A_PROJECT)
REPORT = _row("report", "", "Report: the last day as Markdown, to copy or save", _IN_A_PROJECT)
HOOKS = _row("hooks", "", "Hooks: list them, with what each would do", _IN_A_PROJECT)
RUN_HOOKS = _row("run_hooks", "", "Run an event's hooks now", _IN_A_PROJECT)
HOOK_LOG = _row("hook_log", "L", "Hook log", _IN_A_PROJECT)
TRUST = _row("trust", "T", "Trust: see what this project asks to run", _IN_A_PROJECT)
REVOKE_TRUST = _row("revoke_trust", "", "Revoke trust in this project", _IN_A_PROJECT)

_row = _Group(MOVEMENT)
DOWN = _row("down", "j down", "Down", _EVERYWHERE)
UP = _row("up", "k up", "Up", _EVERYWHERE)
PAGE_DOWN = _row("page_down", "ctrl+d pagedown", "Half a page down", _EVERYWHERE)
PAGE_UP = _row("page_up", "ctrl+u pageup", "Half a page up", _EVERYWHERE)
TOP = _row("top", "g home", "To the top", _EVERYWHERE)
BOTTOM = _row("bottom", "G end", "To the bottom", _EVERYWHERE)
NEXT_PANE = _row("next_pane", "tab", "Next pane", _EVERYWHERE | Scope.TEXT_BOX)
PREVIOUS_PANE = _row("previous_pane", "shift+tab", "Previous pane", _EVERYWHERE | Scope.TEXT_BOX)
PANE_LEFT = _row("pane_left", "h left", "The pane to the left", _EVERYWHERE)
PANE_RIGHT = _row("pane_right", "l right", "The pane to the right", _EVERYWHERE)

_row = _Group("Everywhere")
UNDO = _row("undo", "u", "Undo", _IN_A_PROJECT, "Undo")
REDO = _row("redo", "ctrl+r", "Redo", _IN_A_PROJECT, "Redo")
BACK = _row("back", "escape", "Go back; then clear marks and filter", _EVERYWHERE | Scope.TEXT_BOX, "Back")
ZOOM = _row("zoom", "+", "Zoom the pane", _IN_A_PROJECT)
VIEW_TASKS = _row("view_tasks", "1", "Tasks", _IN_A_PROJECT)
VIEW_DISPUTES = _row("view_disputes", "2", "Disputes", _IN_A_PROJECT)
VIEW_ACTIVITY = _row("view_activity", "3", "Activity", _IN_A_PROJECT)
VIEW_CONFIG = _row("view_config", "4", "Config", _IN_A_PROJECT)
VIEW_OVERVIEW = _row("view_overview", "5", "Overview", _IN_A_PROJECT)
PROJECTS = _row("projects", "p", "Switch project", _EVERYWHERE)
DOCUMENTS = _row("documents", "D", "Read the task's and the project's documents", _IN_A_PROJECT, "Documents")
RUNNERS = _row("runners", "r", "Show or hide the runners", _IN_A_PROJECT, "Runners")
FOCUS_RUNNERS = _row("focus_runners", "R", "Go into the runners' split, or out of it", _IN_A_PROJECT)
PROBLEMS = _row("problems", "P", "List the problems in the project's files", _IN_A_PROJECT)
THEME = _row("theme", "", "Choose a theme", _IN_A_PROJECT)
PALETTE = _row("palette", "ctrl+p", "Find an action by name", _IN_A_PROJECT | Scope.TEXT_BOX)
HELP = _row("help", "?", "Help", _EVERYWHERE, "Help")
QUIT = _row("quit", "q ctrl+c", "Quit", _EVERYWHERE)

_SCOPE_WORDS = {
    Scope.TASK_LIST: "the task list",
    Scope.SECTIONS: "the sections",
    Scope.SAVED_VIEW: "a saved view",
    Scope.REVIEW: "the review",
    Scope.DISPUTES: "Disputes",
    Scope.ACTIVITY_AND_OVERVIEW: "Activity and Overview",
    Scope.CONFIG: "Config",
    Scope.RUNNERS: "the runners",
    Scope.TRANSCRIPT: "a transcript",
    Scope.PROJECTS: "the projects",
    Scope.TEXT_BOX: "a text box",
}
# The names of the actions in each scope, by the words that a message about a clash uses for it.
PLACES: dict[str, frozenset[str]] = {
    _SCOPE_WORDS[scope]: frozenset(name for name, action in DEFAULT_ACTIONS.items() if scope in action.scope)
    for scope in Scope
}
