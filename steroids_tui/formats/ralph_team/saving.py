"""Writing a plan to the state files and the journal."""

import errno
import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from steroids_tui.formats.ralph_team.locations import JOURNAL
from steroids_tui.formats.ralph_team.team import RunState, Team
from steroids_tui.formats.ralph_team.tickets import Ticket, ticket_of
from steroids_tui.model.errors import SteroidsError, WriteFailed
from steroids_tui.model.plans import OwnEdit, Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.system.reading import Stamp
from steroids_tui.system.writing import ChangedMeanwhile, staged_together, write_error


def save(plan: Plan, runs: Sequence[RunState], team: Team) -> None:
    """Writes the plan's edits.

    `runs` is what the plan was made from. All that can fail is tried before the first file changes.
    """
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    for _, ticket in _edited(plan):
        texts[ticket.run.file][ticket.slot] = ticket.text
    notes = "".join(str(edit.content) for edit in plan.edits if isinstance(edit, OwnEdit))
    files: dict[str, tuple[Path, bytes, Stamp]] = {}
    for run, state, error in (one for one in runs if one.run.file in texts):
        if error:
            raise error
        assert state.file
        files[run.file] = (state.file.path, state.encoded_with(texts[run.file]), state.file.stamp)
    addition = _journal_bytes(team, notes) if notes else b""
    with ExitStack() as stack:
        commits = stack.enter_context(staged_together(files.values()))
        writes: dict[str, Callable[[], None]] = dict(zip(files, commits, strict=True))
        if addition:
            writes[JOURNAL] = stack.enter_context(_appending(team.folder.resolve(JOURNAL), addition))
        _write_in_turn(writes)


def require_kept(plan: Plan, stored: Snapshot) -> None:
    """Raises if the saved edits are no longer in the files.

    A script that read a state file before our write may have put its copy back by the time we look.
    """
    tickets = [
        (old, stored.tasks.get(old.run.id_of(old.slot)))
        for old, new in _edited(plan)
        if old.fields != new.fields
    ]
    lost = [old for old, present in tickets if present and ticket_of(present).fields == old.fields]
    if not lost:
        return
    if len(lost) == len(tickets) and not any(isinstance(edit, OwnEdit) for edit in plan.edits):
        raise ChangedMeanwhile
    raise WriteFailed(
        f"Another program has put back an older {lost[0].run.file}, without the change to #{lost[0].number}.",
        "Any note is in the journal. Look at the tickets and try again.",
    )


def _edited(plan: Plan) -> list[tuple[Ticket, Ticket]]:
    pairs = ((ticket_of(old), ticket_of(new)) for old, new in plan.task_changes() if old and new)
    return [(old, new) for old, new in pairs if old.text != new.text]


def _journal_bytes(team: Team, notes: str) -> bytes:
    journal, error = team.journal.read()
    if error:
        raise error
    return journal.encoded(notes)


def _write_in_turn(writes: dict[str, Callable[[], None]]) -> None:
    saved: list[str] = []
    for name, write in writes.items():
        try:
            write()
        except (ChangedMeanwhile, SteroidsError) as error:
            if not saved:
                raise
            # A retry would now find its own change in the way, and "nothing was changed" is untrue.
            cause = "another program changed it" if isinstance(error, ChangedMeanwhile) else error.__cause__
            raise WriteFailed(
                f"Saved {' and '.join(saved)}, but not {name}: {cause}.", "Look at the tickets and try again."
            ) from error
        saved.append(name)


@contextmanager
def _appending(path: Path, data: bytes) -> Iterator[Callable[[], None]]:
    """Opens the file; calling the result adds the data in one write, which no agent's can get inside."""

    def append() -> None:
        try:
            written = os.write(descriptor, data)
        except OSError as error:
            raise write_error(path, error) from error
        if written < len(data):
            raise WriteFailed(
                f"Only the start of the note fitted into {path}.", "Free some space and add it again."
            ) from OSError("only the start of the note fitted")
        with suppress(OSError):  # The note is there, and a report of failure would have it added twice.
            os.fsync(descriptor)

    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o666)
    except OSError as error:
        raise write_error(path, error) from error
    try:
        # Root could write to a read-only file, which its owner made so for a reason.
        if not os.fstat(descriptor).st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
            raise write_error(path, PermissionError(errno.EACCES, os.strerror(errno.EACCES)))
        yield append
    finally:
        os.close(descriptor)
