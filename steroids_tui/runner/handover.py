"""What a runner that has ended leaves in its record, for the project's next one."""

from pathlib import Path

from steroids_tui.formats.steroids_json.runner_state import project_path_of, read_state
from steroids_tui.formats.steroids_json.views import Record, text_of
from steroids_tui.model.runners import RunnerState
from steroids_tui.model.tasks import normal_status

UNFINISHED = "unfinishedTasks"
HOLDS_WAKEUP = "holdsWakeup"


def ended_records(state: Record, root: Path) -> dict[str, Record]:
    """Oldest first."""
    return {
        key: record
        for key, record in state["runners"].items()
        if isinstance(record, dict)
        and project_path_of(record) == root
        and normal_status(text_of(record.get("status"))) in (RunnerState.COMPLETED, RunnerState.FAILED)
    }


def take_over(state: Record, root: Path) -> Record:
    """Returns the unfinished tasks. It lifts any hold, since `wakeup` cannot have started this runner."""
    unfinished: Record = {}
    for record in ended_records(state, root).values():
        record.pop(HOLDS_WAKEUP, None)
        if isinstance(left := record.pop(UNFINISHED, None), dict):
            unfinished |= left
    return unfinished


def wakeup_hold(root: Path) -> str | None:
    """The error of a runner after which a person must start the next."""
    records = ended_records(read_state(), root).values()
    return next((text_of(record.get("error")) for record in records if record.get(HOLDS_WAKEUP)), None)
