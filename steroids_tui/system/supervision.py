"""Running an agent, a check or a commit hook, in a process group that does not outlive its caller."""

import os
import selectors
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.text import plain_text
from steroids_tui.system.programs import end_group, program_environment

_GRACE = 3.0
_POLL_INTERVAL = 0.05
_CHUNK = 1 << 16
_KEPT_OUTPUT = 1 << 20
# The pipe closes without a line only if the runner dies, even by SIGKILL. The agent then goes with it,
# rather than work on beside whoever takes its task over.
_WATCHDOG = 'read line || kill -s KILL -- "-$1"'


class Reply(NamedTuple):
    # The end of its standard output.
    text: str = ""
    # Reads on from "The coder". Empty if it exited with 0.
    failure: str = ""
    # The runner ended it, through no fault of its own.
    was_cut_short: bool = False


def run_supervised(
    arguments: Sequence[str],
    prompt: str,
    *,
    folder: Path,
    variables: Mapping[str, str],
    timeout: float,
    log: Callable[[bytes], object],
    must_end: Callable[[], bool],
) -> Reply:
    """Runs a program to its end, its timeout or `must_end`, and passes its output to `log` as it comes."""
    with ExitStack() as stack:
        # A file and not a pipe, so that an agent need not read it all.
        given = stack.enter_context(tempfile.TemporaryFile())
        given.write(prompt.encode(errors="replace"))
        given.seek(0)
        try:
            process = subprocess.Popen(
                arguments,
                cwd=folder,
                env={**program_environment(), "PWD": str(folder), **variables},
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            return Reply(failure=f"could not be started: {str(error.strerror).lower()}")
        stack.enter_context(process)
        output = _Output(process, stack.enter_context(selectors.DefaultSelector()), log)
        deadline = time.monotonic() + timeout
        with _group_ended_after(process):
            while (code := process.poll()) is None and not must_end() and time.monotonic() < deadline:
                output.relay(_POLL_INTERVAL)
        output.relay_the_rest()
    if code is None and must_end():
        return Reply(was_cut_short=True)
    if code is None:
        return Reply(output.text, f"timed out after {timeout:g} s")
    if code:
        ending = f"exited with {code}" if code > 0 else f"was ended by signal {-code}"
        return Reply(output.text, f"{ending}: {output.last_line}" if output.last_line else ending)
    return Reply(output.text)


@contextmanager
def _group_ended_after(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    watchdog = None
    try:
        watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, "agent-watchdog", str(process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        yield
    finally:
        end_group(process, _GRACE)
        if watchdog:
            watchdog.communicate(b"\n")


class _Output:
    """Passes both streams to the log, and keeps the end of each."""

    def __init__(
        self,
        process: "subprocess.Popen[bytes]",
        selector: selectors.BaseSelector,
        log: Callable[[bytes], object],
    ) -> None:
        assert process.stdout and process.stderr
        self._process, self._selector, self._log = process, selector, log
        self._out, self._err = bytearray(), bytearray()
        selector.register(process.stdout, selectors.EVENT_READ, self._out)
        selector.register(process.stderr, selectors.EVENT_READ, self._err)

    @property
    def text(self) -> str:
        return self._out.decode(errors="replace")

    @property
    def last_line(self) -> str:
        said = plain_text((self._err.strip() or self._out).decode(errors="replace"))
        return said.strip().rpartition("\n")[2][:200].rstrip(".")

    def relay(self, timeout: float) -> bool:
        """Passes on what has come, and returns whether there was anything."""
        if not self._selector.get_map():
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(timeout)
            return False
        ready = self._selector.select(timeout)
        for key, _ in ready:
            if data := os.read(key.fd, _CHUNK):
                self._log(data)
                key.data.extend(data)
                del key.data[:-_KEPT_OUTPUT]
            else:
                self._selector.unregister(key.fileobj)
        return bool(ready)

    def relay_the_rest(self) -> None:
        # Bounded, since a daemon that has left the group may go on writing.
        for _ in range(_KEPT_OUTPUT // _CHUNK + 1):
            if not self.relay(0):
                return
