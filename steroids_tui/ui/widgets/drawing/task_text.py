"""How tasks, specs and history are worded and drawn, wherever they appear."""

from collections.abc import Sequence
from datetime import datetime

from textual.strip import Strip

from steroids_tui.model.comments import without_code
from steroids_tui.model.details import Detail, Document
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.specs import Excerpt
from steroids_tui.model.tasks import Actor, ActorKind, AuditEntry, Stage, Task, Verdict, Workflow
from steroids_tui.model.text import clean, short_id
from steroids_tui.model.times import format_age, format_local
from steroids_tui.model.work import WorkState, checks_summary
from steroids_tui.ui.state.intents import shortened
from steroids_tui.ui.widgets.drawing.lines import Span, column, fit, joined, paint, width_of, wrap
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles

GLYPHS = {Stage.TODO: "○", Stage.DOING: "▶", Stage.REVIEW: "◆", Stage.STUCK: "▲", Stage.DONE: "✓"}
BRANCH = "⌥"
_LONGEST_HISTORY = 1000
_LONGEST_NAME = 100
# Some marks take the parser quadratic time.
_LONGEST_MARKDOWN_LINE = 5000


def facts(task: Task, snapshot: Snapshot) -> list[Span]:
    rejected = {0: "", 1: "rejected once", 2: "rejected twice"}.get(
        task.rejections, f"rejected {task.rejections} times"
    )
    status = f"disputed ({task.status})" if task.shown_status != task.status else task.status
    section = snapshot.section_name(task) if snapshot.sections else ""
    return joined(
        [
            (f"{GLYPHS[task.stage]} {shortened(status, _LONGEST_NAME)}", task.stage),
            (shortened(section, _LONGEST_NAME) if section != task.assignee else "", ""),
            (shortened(task.assignee, _LONGEST_NAME), "secondary"),
            (rejected, "error"),
            (
                f"#{task.id}" if task.id.isdecimal() else short_id(task.id),
                "muted",
            ),
        ]
    )


def work_flag(task: Task, *, in_words: bool) -> list[Span]:
    """Marks a task's unmerged branch, and whether its checks have passed."""
    flag = [(f" {BRANCH}", "secondary")] if task.has_unmerged_work else []
    if task.checks and task.stage is not Stage.DONE:
        failed = (" ✗ checks" if in_words else " ✗", "error")
        flag.append((" ✓", "success") if all(one.passed for one in task.checks) else failed)
    return flag


def merge_state(task: Task) -> Span | None:
    """What has become of a task's work since its approval, if anything."""
    if task.work is None or task.work.state is WorkState.OPEN:
        return None
    roles = {WorkState.APPROVED: "warning", WorkState.BLOCKED: "error"}
    return (task.work.summary, roles.get(task.work.state, "muted"))


def work_details(task: Task) -> list[Detail]:
    details = []
    if work := task.work:
        details.append(Detail("Branch", f"{work.branch} → {work.target}" if work.target else work.branch))
    if state := merge_state(task):
        details.append(Detail("Work", state[0], state[1] == "error"))
    if task.checks:
        has_failed = not all(one.passed for one in task.checks)
        details.append(Detail("Checks", checks_summary(task.checks), has_failed))
    return details


def actor_span(actor: Actor) -> Span:
    return (actor.name, "accent" if actor.kind is ActorKind.HUMAN else "muted")


def what_happened(entry: AuditEntry, workflow: Workflow, *, brief: bool) -> list[Span]:
    """A verdict, a note or a move; unless `brief`, with the status that it came from."""
    stage = workflow.stage_of(entry.status)
    origin = "" if brief or not entry.previous_status else f"{entry.previous_status} "
    if entry.heading and not (brief and entry.verdict):
        return [(entry.heading, "error" if entry.verdict is Verdict.REJECTED else "secondary")]
    if entry.verdict:
        verdict = ("✓ approved", "success") if entry.verdict is Verdict.APPROVED else ("↩ rejected", "error")
        return [verdict] if brief else [verdict, (f"  {origin}→ {entry.status}", "muted")]
    if entry.status == entry.previous_status:
        return [("• note", "muted")]
    return [(f"{origin}→ ", "muted"), (entry.status, stage)]


def history_lines(
    history: Sequence[AuditEntry], workflow: Workflow, now: datetime, styles: ThemeStyles, width: int
) -> list[Strip]:
    """A task's history as lines, newest first, since that is what a small pane should show."""
    entries = list(reversed(history[-_LONGEST_HISTORY:]))
    spell = format_local if width >= 46 else format_age
    times = [spell(entry.time, now) for entry in entries]
    time_width = max(map(len, times), default=0)
    rows = [[(f"{time:>{time_width}}  ", "muted")] for time in times]
    # A long name gives way, so that what happened can always be read.
    names = (actor_span(entry.actor) for entry in entries)
    most = max(width - time_width - 16, 6)
    actors = [[(" ", ""), (column(name, min(width_of([(name, "")]), most)), role)] for name, role in names]
    room = width - time_width - 2 - max(map(width_of, actors), default=0)
    brief = any(width_of(what_happened(entry, workflow, brief=False)) > room for entry in entries)
    indent = " " * (time_width + 2 if width > 60 else 2)
    lines = []
    for entry, row, actor in zip(entries, rows, actors, strict=True):
        lines.append(paint(fit([*row, *what_happened(entry, workflow, brief=brief)], actor, width), styles))
        if entry.notes:
            bar = [(f"{indent}│ ", "faint")]
            lines += wrap([(without_code(entry.notes), "")], styles, width, bar, bar)
    if len(history) > len(entries):
        older = len(history) - len(entries)
        lines += wrap(
            [(f"{older:,} older entries: `steroids-tui tasks audit` lists them.", "muted")], styles, width
        )
    return lines


def detail_lines(details: Sequence[Detail], styles: ThemeStyles, width: int, indent: int = 0) -> list[Strip]:
    """Labels in a column, and values beside them, at least `indent` from the left."""
    widest = max((width_of([(one.label, "")]) for one in details), default=0)
    label_width = min(max(widest, indent - 2), width * 2 // 5)
    return [
        line
        for label, value, is_alarming, _ in details
        for line in wrap(
            [(value, "error" if is_alarming else "")],
            styles,
            width,
            [(f"{column(label, label_width)}  ", "muted")],
        )
    ]


def document_lines(document: Document, styles: ThemeStyles, width: int, *, most_lines: int) -> list[Strip]:
    try:
        excerpt = Excerpt(document.read(), is_markdown=document.language == "markdown")
    except SteroidsError as error:
        excerpt = Excerpt("", problem=error.explanation)
    return _text_lines(excerpt, document.language, styles, width, most_lines)


def excerpt_lines(
    link: str, excerpt: Excerpt, styles: ThemeStyles, width: int, *, most_lines: int
) -> list[Strip]:
    from steroids_tui.ui.widgets.drawing.code import language_of

    language = "" if excerpt.is_markdown else language_of(link.partition("#")[0])
    return _text_lines(excerpt, language, styles, width, most_lines)


def _text_lines(
    excerpt: Excerpt, language: str, styles: ThemeStyles, width: int, most_lines: int
) -> list[Strip]:
    # Imported on first use, by the thread that draws: together they take longer than the first frame.
    from steroids_tui.ui.widgets.drawing.code import highlight
    from steroids_tui.ui.widgets.drawing.markdown import render_markdown

    lines = wrap([(excerpt.problem, "warning")], styles, width) if excerpt.problem else []
    shown = "\n".join(excerpt.text[: most_lines * 200].split("\n")[:most_lines])
    if excerpt.is_markdown:
        lines += render_markdown(
            "\n".join(shortened(line, _LONGEST_MARKDOWN_LINE) for line in shown.split("\n")), styles, width
        )
    else:
        code = highlight(clean(shown), language)
        for number, line in enumerate(code, excerpt.first_line):
            lines += wrap(line, styles, width, [(f"{number:>4} ", "faint")])
    if len(shown) < len(excerpt.text.rstrip()):
        lines += wrap([("… It goes on. Open it in your editor to read the rest.", "warning")], styles, width)
    return lines
