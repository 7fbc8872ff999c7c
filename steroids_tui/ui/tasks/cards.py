"""How a task is drawn on the board."""

from functools import lru_cache

from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean_line
from steroids_tui.model.times import format_age
from steroids_tui.ui.drawing.ink import Ink
from steroids_tui.ui.drawing.lines import Line, column, fit, width_of, wrap
from steroids_tui.ui.drawing.task_text import GLYPHS
from steroids_tui.ui.tasks.look import Look

_TITLE_LINES = 3
_SHORTEST_NAME = 7
_SECTION_FROM = 27


def card_height(task: Task, width: int, ink: Ink) -> int:
    return len(_title_lines(task, width, ink)) + 1


def card_lines(task: Task, look: Look, width: int, ink: Ink) -> list[Line]:
    """The title, wrapped, and under it a line of facts. Each line is exactly `width` cells."""
    mark, role = look.mark(task), look.title_role(task)
    return [
        *([mark, (text, role)] for text in _title_lines(task, width, ink)),
        [mark, *_facts(task, look, width - 1)],
    ]


def _title_lines(task: Task, width: int, ink: Ink) -> list[str]:
    return _wrapped(task.title[: width * (_TITLE_LINES + 1)], width - 1, ink)


@lru_cache(maxsize=1024)
def _wrapped(title: str, width: int, ink: Ink) -> list[str]:
    lines = [line.text.rstrip() for line in wrap([(clean_line(title), "")], ink, width)] or [""]
    lines[_TITLE_LINES - 1 :] = filter(None, [" ".join(lines[_TITLE_LINES - 1 :])])
    return [column(line, width) for line in lines]


def _facts(task: Task, look: Look, width: int) -> Line:
    """A card's last line.

    What does not fit is left out: the section first, then the age, then the assignee.
    """
    status, role = look.need(task) or (task.shown_status, task.stage)
    flags = look.flags(task, in_words=False)
    left = [(f"{GLYPHS[task.stage]} {status}", role)]
    # The column says nearly as much as the status does, so the status gives way to an assignee.
    if task.assignee and not look.needs and width_of([*left, (f" @{task.assignee}", ""), *flags]) > width:
        return fit([(GLYPHS[task.stage], role), (f" @{task.assignee}", "muted")], flags, width)
    if width_of([*left, *flags]) > width:
        return fit(left, flags, width)
    left += flags
    if task.assignee and width - width_of(left) > _SHORTEST_NAME:
        left.append((f" @{task.assignee}", "muted"))
    age = [(f" {format_age(task.changed_at, look.session.now)}", "muted")]
    room = width - width_of([*left, *age])
    section = look.session.snapshot.section_of(task) if look.shows_sections else None
    if section and width >= _SECTION_FROM and room > _SHORTEST_NAME + 2:
        left.append((f"  {section.name}", "muted"))
    return fit(left, age if room >= 0 else [], width)
