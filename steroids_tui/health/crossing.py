"""The last score of each project, shared by every process, so that one of them reports each crossing."""

import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from steroids_tui.files.home import global_folder, project_key
from steroids_tui.files.limits import LARGEST_RECORD
from steroids_tui.files.locking import write_under_lock
from steroids_tui.files.reading import read_text
from steroids_tui.files.stamps import stamp_of
from steroids_tui.files.writing import make_folder_for, replace_file
from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.health import Health
from steroids_tui.model.times import Clock, format_time, parse_time


class Crossing(NamedTuple):
    # None if the project was never scored before.
    previous_score: int | None


class _Record(NamedTuple):
    score: int | None = None
    # The threshold whose crossing was reported, until the score is back at it. Otherwise 0.
    reported_below: int = 0
    time: datetime | None = None


def note_score(
    root: Path, health: Health, time: datetime, clock: Clock, *, is_certain: bool
) -> Crossing | None:
    """`time` is when the files were read. A score that is not certain may be too high, so is no recovery."""
    path = global_folder() / "health" / f"{project_key(root)}.json"
    score, threshold = health.score, health.threshold

    def compare_and_save() -> Crossing | None:
        stamp, last = stamp_of(path), _read(path)
        # A slow process must not undo what a quicker one has seen since.
        is_overtaken = last.time is not None and time < last.time <= clock()
        if is_overtaken or (not is_certain and last.score is not None and score > last.score):
            return None
        reported_below = last.reported_below if score < last.reported_below else 0
        crosses = health.is_critical and (not reported_below or (last.score or 0) >= threshold)
        record = {
            "version": 1,
            "project": str(root),
            "score": score,
            "reportedBelow": max(reported_below, threshold) if crosses else reported_below,
            "checkedAt": format_time(time),
        }
        replace_file(path, f"{json.dumps(record, indent=2)}\n".encode(), expected=stamp)
        return Crossing(last.score) if crosses else None

    make_folder_for(path)
    return write_under_lock(path.parent, compare_and_save)


def _read(path: Path) -> _Record:
    """An unusable record counts as none: an alarm too many is better than one too few."""
    with suppress(BrokenFile, ValueError, RecursionError):
        file = read_text(path, limit=LARGEST_RECORD)
        match json.loads(file.text) if file else None:
            case {"score": int(score), "reportedBelow": int(reported_below), "checkedAt": time}:
                return _Record(score, reported_below, parse_time(time))
    return _Record()
