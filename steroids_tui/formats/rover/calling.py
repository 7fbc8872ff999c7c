"""Running one `rover` command, and reading its reply."""

import json
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import IO

from steroids_tui.formats.rover.access import Access
from steroids_tui.formats.rover.json_files import Fields, text_of
from steroids_tui.model.errors import WriteFailed
from steroids_tui.model.text import clean_line
from steroids_tui.system.programs import end_group, program_environment, started_detached

# A merge may wait for an agent, and a first container for its image.
PATIENCE = 15 * 60.0
_GRACE = 2.0
_READ_OUTPUT = 64 << 20
_LONGEST_CAUSE = 400
_REPLY_START = re.compile(r"^[{\[]", re.MULTILINE)


def call_rover(access: Access, root: Path, arguments: tuple[str, ...]) -> Fields:
    """Runs one `rover` command, and returns its reply.

    Raises WriteFailed unless Rover says that it succeeded. Its exit code alone can be 0 for a failure.
    """
    name = f"`rover {arguments[0]}`"
    code, output, complaint = _run(access, root, arguments, name)
    reply = _reply(output, accepts_list=arguments[0] == "list")
    if isinstance(reply, dict):
        if reply["success"] is True:
            return reply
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
    return {}


def _run(access: Access, root: Path, arguments: tuple[str, ...], name: str) -> tuple[int, str, str]:
    # After a conflict Rover runs `git merge --continue`, which would wait in an editor that nobody sees.
    environment = {
        **program_environment(),
        "PATH": access.search_path,
        "PWD": str(root),
        "GIT_EDITOR": "true",
    }
    # It would send the command to the task with this number in some other project.
    environment.pop("ROVER_PROJECT", None)
    try:
        with started_detached([access.program, *arguments], root, environment) as (process, output, errors):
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
