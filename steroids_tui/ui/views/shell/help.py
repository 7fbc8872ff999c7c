"""The help page, made from the table of actions."""

from collections.abc import Set
from itertools import zip_longest

from textual.strip import Strip

from steroids_tui.config import action_table as act
from steroids_tui.config.action_table import Action, Feature
from steroids_tui.model.errors import NotPermitted
from steroids_tui.model.tasks import Stage
from steroids_tui.ui.input.keys import GROUPS, key_label, key_of
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.widgets.drawing.lines import BLANK, paint, wrap
from steroids_tui.ui.widgets.drawing.task_text import BRANCH, GLYPHS
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles

_KEY_WIDTH = 13
_TWO_COLUMNS_FROM = 108
_FILTER_TERMS = (
    ("word -word", "In the title or description; not in them"),
    ("status:", "status:review,pending"),
    ("section:", 'section:"Phase 2", section:none'),
    ("by:", "by:opus, by:human"),
    ("is:", "locked, disputed, rejected, stuck, open, done"),
    ("rejected:", "rejected:>2"),
    ("age:", "Since the last change: age:>3d, age:<30m"),
    ("verdict:", "In Activity: approved, rejected"),
    ("since:", "In Activity: since:8h"),
)
_MARKS = (("↩ rejections  ", "error"), ("⊘ locked  ", "secondary"), (f"{BRANCH} branch", "secondary"))


def help_page(session: ProjectSession, in_reach: Set[str], styles: ThemeStyles, width: int) -> list[Strip]:
    """Lay the help out. The groups whose keys work where the focus is come first."""

    def is_elsewhere(group: tuple[Action, ...]) -> bool:
        return 2 * sum(action.name in in_reach for action in group) < len(group)

    two_columns = width >= _TWO_COLUMNS_FROM
    room = width // 2 - 1 if two_columns else width
    groups = {
        name: [(_keys(action), action.description) for action in actions if not is_lacking(session, action)]
        for name, actions in sorted(GROUPS.items(), key=lambda group: is_elsewhere(group[1]))
    }
    groups["Filters"] = [*_FILTER_TERMS]
    blocks = [_block(name, rows, styles, room) for name, rows in groups.items() if rows]
    blocks.append([*wrap([(_left_out(session), "muted")], styles, room), BLANK])
    blocks.append(wrap([*((f"{GLYPHS[stage]} {stage}  ", stage) for stage in Stage), *_MARKS], styles, room))
    if not two_columns:
        return [line for block in blocks for line in block]
    left: list[Strip] = []
    while len(left) < sum(map(len, blocks[1:])):
        left += blocks.pop(0)
    right = [line for block in blocks for line in block]
    pairs = zip_longest(left, right, fillvalue=BLANK)
    return [Strip.join([one.adjust_cell_length(room + 2), other]) for one, other in pairs]


def is_lacking(session: ProjectSession, action: Action) -> bool:
    if action.requires is Feature.BACKUPS:
        try:
            session.project.backup_support()
        except NotPermitted:
            return True
    if action.requires is Feature.CALLS:
        return not session.project.uses_our_runner
    if action.requires is Feature.START_AND_STOP:
        return session.project.why_no_start_or_stop() is not None
    if action.requires is Feature.OUR_RUNNER:
        return session.project.why_no_runner() is not None
    return bool(action.change and session.project.forbids(action.change, session.snapshot))


def _left_out(session: ProjectSession) -> str:
    kind = "read-only" if session.is_read_only else session.project.format_title
    return f"What a {kind} project cannot do is left out. The setting tui.keys changes any key."


def _keys(action: Action) -> str:
    return " ".join(map(key_label, action.keys)) or f"{key_of(act.PALETTE)} …"


def _block(name: str, rows: list[tuple[str, str]], styles: ThemeStyles, width: int) -> list[Strip]:
    lines = [paint([(name, "bold")], styles)]
    for keys, description in rows:
        lines += wrap([(description, "")], styles, width, [(f"{keys} ".ljust(_KEY_WIDTH), "primary")])
    return [*lines, BLANK]
