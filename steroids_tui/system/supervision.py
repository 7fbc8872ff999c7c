"""Running an agent, a check or a commit hook, in a process group that does not outlive its caller."""

import os
import selectors
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.text import plain_text
from steroids_tui.system import descendants
from steroids_tui.system.programs import end_group, program_environment

_GRACE = 3.0
_POLL_INTERVAL = 0.05
_CHUNK = 1 << 16
_KEPT_OUTPUT = 1 << 20
# The pipe closes without a line only if the runner dies, even by SIGKILL. The agent then goes with it,
# rather than work on beside whoever takes its task over.
# The group is only stopped at first, so that its children can still be found by their parents.
_WATCHDOG = 'read line || { group=$1; shift; kill -s STOP -- "-$group"; "$@"; kill -s KILL -- "-$group"; }'


class Reply(NamedTuple):
    # The end of its standard output.
    text: str = ""
    # Reads on from "The coder". Empty if it exited with 0.
    failure: str = ""
    # The runner ended it, through no fault of its own.
    was_cut_short: bool = False
    # None if it did not end by itself. Negative for a signal.
    exit_code: int | None = None
    # The end of its standard error.
    errors: str = ""


def run_supervised(
    arguments: Sequence[str],
    prompt: str,
    *,
    folder: Path,
    variables: Mapping[str, str | None],
    timeout: float,
    log: Callable[[bytes], object],
    must_end: Callable[[], bool],
    listeners: Sequence[Callable[[bytes], object]] = (),
    ends_all_descendants: bool = False,
) -> Reply:
    """Runs a program to its end, its timeout or `must_end`, and passes its output to `log` as it comes.

    A variable that is None is taken away. The two `listeners` get standard output and standard error apart.
    Without `ends_all_descendants`, a daemon that leaves the process group lives on, as a build tool's should.
    """
    mark = descendants.new_mark() if ends_all_descendants else ""
    environment = {**program_environment(), "PWD": str(folder), **variables, **({mark: "1"} if mark else {})}
    with ExitStack() as stack:
        # A file and not a pipe, so that an agent need not read it all.
        given = stack.enter_context(tempfile.TemporaryFile())
        given.write(prompt.encode(errors="replace"))
        given.seek(0)
        try:
            process = subprocess.Popen(
                arguments,
                cwd=folder,
                env={name: value for name, value in environment.items() if value is not None},
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            return Reply(failure=f"could not be started: {str(error.strerror).lower()}")
        stack.enter_context(process)
        output = _Output(process, stack.enter_context(selectors.DefaultSelector()), log, listeners)
        deadline = time.monotonic() + timeout
        with _ended_after(process, mark):
            while (code := process.poll()) is None and not must_end() and time.monotonic() < deadline:
                output.relay(_POLL_INTERVAL)
        output.relay_the_rest()
    if code is None and must_end():
        return Reply(output.text, was_cut_short=True)
    if code is None:
        return Reply(output.text, f"timed out after {timeout:g} s")
    if code:
        ending = f"exited with {code}" if code > 0 else f"was ended by signal {-code}"
        failure = f"{ending}: {output.last_line}" if output.last_line else ending
        return Reply(output.text, failure, exit_code=code, errors=output.errors)
    return Reply(output.text, exit_code=0)


@contextmanager
def _ended_after(process: "subprocess.Popen[bytes]", mark: str) -> Iterator[None]:
    end_the_rest = [sys.executable, "-P", "-m", descendants.__name__, mark] if mark else []
    watchdog = None
    try:
        watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, "agent-watchdog", str(process.pid), *end_the_rest],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        yield
    finally:
        # Listed while their parents live, which is all that shows a child that has dropped the mark.
        known = descendants.marked_processes(mark) if mark and process.poll() is None else set()
        end_group(process, _GRACE)
        if mark:
            descendants.end_marked(mark, known, _GRACE)
        if watchdog:
            watchdog.communicate(b"\n")


class _Output:
    """Passes both streams to the log, and keeps the end of each."""

    def __init__(
        self,
        process: "subprocess.Popen[bytes]",
        selector: selectors.BaseSelector,
        log: Callable[[bytes], object],
        listeners: Sequence[Callable[[bytes], object]],
    ) -> None:
        assert process.stdout and process.stderr
        self._process, self._selector, self._log = process, selector, log
        self._out, self._err = bytearray(), bytearray()
        self._listeners = dict(
            zip((process.stdout.fileno(), process.stderr.fileno()), listeners, strict=False)
        )
        selector.register(process.stdout, selectors.EVENT_READ, self._out)
        selector.register(process.stderr, selectors.EVENT_READ, self._err)

    @property
    def text(self) -> str:
        return self._out.decode(errors="replace")

    @property
    def errors(self) -> str:
        return self._err.decode(errors="replace")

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
                if listener := self._listeners.get(key.fd):
                    listener(data)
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
