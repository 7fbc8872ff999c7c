"""Carrying out a plan by running `rover` commands, one at a time, and reading their replies."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from steroids_tui.formats.rover.access import Access, find_access
from steroids_tui.formats.rover.json_files import text_of
from steroids_tui.formats.rover.rules import REFRESH, Call, call_of, why_not
from steroids_tui.formats.rover.views import record_of
from steroids_tui.model.changes import Approve, RestartTask, StopTask
from steroids_tui.model.errors import Conflict, NotFound, SteroidsError, WriteFailed
from steroids_tui.model.plans import Plan, Refusal, Step
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean_line, counted, quoted
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.programs import end_group


def carry_out(plan: Plan, boundary: Boundary, load: Callable[[], Snapshot]) -> Plan:
    """Has `rover` make each change of the plan.

    The first failure ends the batch, since a failed merge can leave the checkout half merged.
    It is raised if nothing has been done. Otherwise the result has as steps just what was done.
    """
    snapshot, notices = plan.snapshot, list(plan.notices)
    for index, step in enumerate(plan.steps):
        call = call_of(step)
        try:
            _make(step, call, boundary, load)
        except SteroidsError as error:
            left = plan.steps[index + 1 :]
            rest = f" Not tried: {counted(len(left), 'more task')}." if left else ""
            if not index and not left:
                raise
            failure = WriteFailed(f"Task {call.task.id}: {error.message}{rest}", error.suggestion)
            if not index:
                raise failure from error
            untried = (
                Refusal(one.change, WriteFailed(f"Task {call_of(one).task.id} was not tried."))
                for one in left
            )
            done = ", ".join(call_of(one).task.id for one in plan.steps[:index])
            return replace(
                plan,
                steps=plan.steps[:index],
                refusals=(Refusal(step.change, failure), *untried, *plan.refusals),
                snapshot=load(),
                notices=(
                    *notices,
                    f"Done only for {'task' if index == 1 else 'tasks'} {done}. {failure.message}",
                ),
            )
        snapshot = load()
        notices += filter(None, [_unplanned_result(step, call.task, snapshot.tasks.get(call.task.id))])
    return replace(plan, snapshot=snapshot, notices=tuple(notices))


def _make(step: Step, call: Call, boundary: Boundary, load: Callable[[], Snapshot]) -> None:
    def run(arguments: tuple[str, ...]) -> None:
        # Afresh each time: a merge can bring in new hooks, and the agents go on working.
        access = find_access(boundary)
        if refusal := why_not(type(step.change), call.task.id, access):
            raise refusal
        _unmoved(call.task, load())
        call_rover(access, boundary.root, arguments)

    if call.refreshes_first:
        record = record_of(_unmoved(call.task, load()))
        if record.stored_status != record.status:
            run(REFRESH)
    run(call.arguments)


def _unmoved(seen: Task, snapshot: Snapshot) -> Task:
    task = snapshot.tasks.get(seen.id)
    if task is None:
        raise NotFound(f"{quoted(seen.title)} has been deleted meanwhile.")
    if task.revision != seen.revision:
        raise Conflict(f"{quoted(seen.title)} has changed meanwhile.", "Look at it again before you decide.")
    # What is shown of it is then only the last good value.
    if problem := next(
        (
            one
            for one in snapshot.problems
            if one.path.is_relative_to(record_of(task).folder) and one.path.name == "description.json"
        ),
        None,
    ):
        raise Conflict(f"{quoted(seen.title)} cannot be read just now. {problem.message}")
    return task


def _unplanned_result(step: Step, before: Task, after: Task | None) -> str:
    """A notice if the task did not end up as planned.

    Rover also reports success for a merge of nothing, and for a restart whose container did not start.
    """
    if after is None or isinstance(step.change, StopTask):
        return ""
    if isinstance(step.change, RestartTask) and after.status == "new":
        hint = " Its container may not have started."
    elif after.revision == before.revision:
        hint = " There may have been nothing to merge." if isinstance(step.change, Approve) else ""
    else:
        return ""
    return f"Rover reported success, but {quoted(after.title)} is {clean_line(after.status)}.{hint}"


# A merge may wait for an agent, and a first container for its image.
PATIENCE = 15 * 60.0
_GRACE = 2.0
_READ_OUTPUT = 64 << 20
_LONGEST_CAUSE = 400
_REPLY_START = re.compile(r"^[{\[]", re.MULTILINE)


def call_rover(access: Access, root: Path, arguments: tuple[str, ...]) -> None:
    """Runs one `rover` command.

    Raises WriteFailed unless Rover says that it succeeded. Its exit code alone can be 0 for a failure.
    """
    name = f"`rover {arguments[0]}`"
    code, output, complaint = _run(access, root, arguments, name)
    reply = _reply(output, accepts_list=arguments[0] == "list")
    if isinstance(reply, dict):
        if reply["success"] is True:
            return
        errors = reply.get("errors") or reply.get("error") or "it gave no reason"
        cause = "; ".join(map(text_of, errors if isinstance(errors, list) else [errors]))
        raise WriteFailed(f"{name} failed: {_brief(cause)}.")
    if reply is None or code:
        ending = f"exited with {code}" if code >= 0 else f"was ended by signal {-code}"
        said = _brief((complaint.strip() or output.strip())[-_LONGEST_CAUSE:])
        raise WriteFailed(
            f"{name} {ending} and did not say whether it succeeded{f': {said}' if said else ''}.",
            "Look at the task before you try again.",
        )


def _run(access: Access, root: Path, arguments: tuple[str, ...], name: str) -> tuple[int, str, str]:
    environment = {**os.environ, "PATH": access.search_path, "PWD": str(root)}
    # It would send the command to the task with this number in some other project.
    environment.pop("ROVER_PROJECT", None)
    try:
        # Files and not pipes: a hook of Rover's may leave a child behind that keeps them open.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                [access.program, *arguments],
                cwd=root,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
            try:
                return process.wait(PATIENCE), _end_of(output), _end_of(errors)
            finally:
                if process.returncode is None:
                    end_group(process, _GRACE)
    except subprocess.TimeoutExpired as error:
        raise WriteFailed(
            f"{name} was ended after {PATIENCE / 60:g} minutes, and may have done part of its work.",
            "Look at the task and at `git status`.",
        ) from error
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise WriteFailed(f"{name} cannot be started: {str(cause).lower()}.") from error


def _end_of(file: IO[bytes]) -> str:
    file.seek(max(os.fstat(file.fileno()).st_size - _READ_OUTPUT, 0))
    return file.read(_READ_OUTPUT).decode(errors="replace")


def _reply(output: str, *, accepts_list: bool) -> object:
    """The last JSON reply in the output. Hooks and warnings may print around it."""
    for start in reversed([match.start() for match in _REPLY_START.finditer(output)]):
        with suppress(ValueError, RecursionError):
            value = json.JSONDecoder().raw_decode(output, start)[0]
            if "success" in value if isinstance(value, dict) else accepts_list:
                return value
    return None


def _brief(text: str) -> str:
    return clean_line(text[:_LONGEST_CAUSE]).strip().rstrip(".")
