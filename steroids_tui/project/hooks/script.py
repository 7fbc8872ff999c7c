"""Running a script hook, with no shell, in a process group of its own."""

import json
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from typing import IO

from steroids_tui.project.hooks.calls import ScriptCall
from steroids_tui.project.hooks.jobs import CHAIN_VARIABLE, Ending
from steroids_tui.system.programs import absolute_search_path, end_group

_GRACE = 1.0
_CHECK_INTERVAL = 0.25
_READ_OUTPUT = 64 << 10
_LARGEST_OUTPUT = 16 << 20


def run_script(call: ScriptCall, timeout: float, chain: list[str]) -> Ending:
    if not os.path.isdir(call.folder):
        return Ending(False, f"cannot start: there is no folder {call.folder}")
    # Files and not pipes: a script need not read its input, and may leave a child behind that still writes.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile("a+b") as output:
        given.write(f"{call.input}\n".encode())
        given.seek(0)
        try:
            process = subprocess.Popen(
                call.arguments,
                cwd=call.folder,
                env=_environment(chain),
                stdin=given,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            return Ending(False, f"cannot start {call.arguments[0]}: {str(error.strerror).lower()}")
        try:
            code = _wait(process, timeout, output)
        finally:
            if process.returncode is None:
                end_group(process, _GRACE)
        output.seek(max(0, os.fstat(output.fileno()).st_size - _READ_OUTPUT))
        text = output.read(_READ_OUTPUT).decode(errors="replace")
    if code is None:
        return Ending(False, f"timed out after {timeout:g} s", text)
    return Ending(code == 0, f"exited with {code}" if code >= 0 else f"was ended by signal {-code}", text)


def _environment(chain: list[str]) -> dict[str, str]:
    return {**os.environ, "PATH": absolute_search_path(), CHAIN_VARIABLE: json.dumps(chain)}


def _wait(process: "subprocess.Popen[bytes]", timeout: float, output: IO[bytes]) -> int | None:
    deadline = time.monotonic() + timeout
    while (left := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(min(left, _CHECK_INTERVAL))
        if os.fstat(output.fileno()).st_size > _LARGEST_OUTPUT:
            os.ftruncate(output.fileno(), 0)
    return None
