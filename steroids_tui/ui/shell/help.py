"""The help page, made from the table of actions."""

from itertools import zip_longest

from textual.strip import Strip

from steroids_tui.model.tasks import Stage
from steroids_tui.ui.actions import GROUPS, Action, key_label, key_of
from steroids_tui.ui.drawing.ink import Ink
from steroids_tui.ui.drawing.lines import BLANK, paint, wrap
from steroids_tui.ui.drawing.task_text import GLYPHS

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


def help_page(ink: Ink, width: int) -> list[Strip]:
    two_columns = width >= _TWO_COLUMNS_FROM
    room = width // 2 - 1 if two_columns else width
    groups = {
        name: [(_keys(action), action.description) for action in actions] for name, actions in GROUPS.items()
    }
    blocks = [_block(name, rows, ink, room) for name, rows in {**groups, "Filters": [*_FILTER_TERMS]}.items()]
    blocks.append(wrap([(f"{GLYPHS[stage]} {stage}  ", stage) for stage in Stage], ink, room))
    if not two_columns:
        return [line for block in blocks for line in block]
    left: list[Strip] = []
    while len(left) < sum(map(len, blocks[1:])):
        left += blocks.pop(0)
    right = [line for block in blocks for line in block]
    pairs = zip_longest(left, right, fillvalue=BLANK)
    return [Strip.join([one.adjust_cell_length(room + 2), other]) for one, other in pairs]


def _keys(action: Action) -> str:
    return " ".join(map(key_label, action.keys)) or f"{key_of('palette')} …"


def _block(name: str, rows: list[tuple[str, str]], ink: Ink, width: int) -> list[Strip]:
    lines = [paint([(name, "bold")], ink)]
    for keys, description in rows:
        lines += wrap([(description, "")], ink, width, [(f"{keys:<{_KEY_WIDTH}}", "primary")])
    return [*lines, BLANK]
