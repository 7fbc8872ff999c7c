"""`tasks diff`: a task's change, as the review screen shows it."""

import sys
from collections.abc import Iterator

from steroids_tui.cli.arguments import TASK, Argument
from steroids_tui.cli.commands import Command
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import task_json, time_json
from steroids_tui.cli.results import Json, Result
from steroids_tui.cli.terminal import Screen, Style, is_terminal
from steroids_tui.model.diffs import UNCOMMITTED, DiffScope, FileDiff, Work, short_commit
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.lookup import find_task
from steroids_tui.model.text import clean_line, counted

_STYLES = {"+": Style.GREEN, "-": Style.RED, "@": Style.CYAN}


def _diff(call: Invocation) -> Result:
    from steroids_tui.services import review  # Most commands need no git.

    given, snapshot = call.arguments, call.load()
    if given.since_review and given.commits:
        raise BadArguments("--since-review and --commits are two different diffs.", "Give one of them.")
    scope = (
        DiffScope.SINCE_REVIEW
        if given.since_review
        else DiffScope.COMMITS
        if given.commits
        else DiffScope.NET
    )
    task = find_task(snapshot, given.task)
    found = review.known_review(call.project, task, scope)
    work = found.work
    call.warn(*filter(None, [work.remark]), *review.uncommitted_warnings(work))

    def data() -> Json:
        return {
            "task": task_json(task, snapshot, call.project.clock()),
            "diff": "".join(file.text for patch in work.shown_patches for file in patch.files),
            "files": [
                _file_json(file, patch.commit, is_uncommitted=patch is work.uncommitted)
                | {"flags": [one.what for one in found.concerns if one.path == file.path]}
                for patch in work.shown_patches
                for file in patch.files
            ],
            "commit": work.head or None,
            "commits": [
                {"id": one.id, "subject": one.subject, "author": one.author, "date": time_json(one.authored)}
                for one in work.commits
            ],
            "target": work.target or None,
            "behind": work.behind if work.target else None,
        }

    flags = [f"Look twice at {one.path}: {one.what}." for one in found.concerns]
    # What is piped is a patch and nothing else.
    summary = "\n".join([_summary(work), *flags]) if work.shown_patches and is_terminal(sys.stdout) else ""
    return Result(data, lambda screen: _lines(screen, work), summary)


def _file_json(file: FileDiff, commit: str, *, is_uncommitted: bool) -> dict[str, object]:
    return {
        "path": file.path,
        "oldPath": file.old_path or None,
        "added": file.added,
        "removed": file.removed,
        "remarks": [*file.remarks, *([UNCOMMITTED] if is_uncommitted else [])],
        "commit": commit or None,
    }


def _summary(work: Work) -> str:
    files = [file for patch in work.shown_patches for file in patch.files]
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    behind = f", {counted(work.behind, 'commit')} behind {work.target}" if work.behind else ""
    head = f", at {short_commit(work.head)}" if work.head else ""
    return f"{counted(len({file.path for file in files}), 'file')}, +{added:,} -{removed:,}{head}{behind}."


def _lines(screen: Screen, work: Work) -> Iterator[str]:
    """A patch that still applies: tabs and the line ends of Windows stay, though no other control does."""
    for patch in work.shown_patches:
        if len(work.shown_patches) > 1 or patch is work.uncommitted:
            heading = " ".join(
                filter(None, [patch.name, patch.subject, patch.remark and f"({patch.remark})"])
            )
            yield screen.paint(f"# {clean_line(heading)}", Style.YELLOW)
        for file in patch.files:
            in_header = True
            text = file.text or f"# {file.path}: {', '.join(file.remarks)}".replace("\n", " ")
            for line in text.removesuffix("\n").split("\n"):
                in_header &= not line.startswith("@@")
                safe = "\t".join(map(clean_line, line.removesuffix("\r").split("\t")))
                style = Style.BOLD if in_header else _STYLES.get(line[:1], Style.PLAIN)
                yield screen.paint(safe, style) + "\r" * line.endswith("\r")


DIFF_COMMAND = Command(
    "diff",
    "Show all that a task has changed, as a unified diff.",
    "tasks diff refund --since-review",
    _diff,
    (
        TASK,
        Argument("--since-review", "only what has changed since it was last sent back"),
        Argument("--commits", "commit by commit, the oldest first"),
    ),
)
