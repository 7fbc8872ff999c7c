"""Hands hooks to a process of their own, so that neither waiting nor quitting is in their way."""

import json
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count

from steroids_tui.project.hooks.delivery import record
from steroids_tui.project.hooks.jobs import Ending, HookResult, Job


class Dispatcher:
    """Runs hooks in a worker process.

    `on_result` is called from a thread of the dispatcher's, once for each job, until `close` returns.
    """

    def __init__(self, on_result: Callable[[HookResult], object]) -> None:
        self._on_result = on_result
        self._batches: queue.SimpleQueue[Iterable[Job] | None] = queue.SimpleQueue()
        self._worker: _Worker | None = None
        self._feeder = threading.Thread(target=self._feed, name="hooks", daemon=True)
        self._feeder.start()

    def submit(self, jobs: Iterable[Job]) -> None:
        """Queues the jobs and returns at once. For any thread."""
        self._batches.put(jobs)

    def close(self) -> int:
        """Returns how many hooks have yet to end. They go on without this program, and are logged."""
        self._batches.put(None)
        self._feeder.join()
        self._on_result = lambda result: None
        return self._worker.let_go() if self._worker else 0

    def _feed(self) -> None:
        for jobs in iter(self._batches.get, None):
            for job in jobs:
                try:
                    if not (self._worker and self._worker.take(job)):
                        self._worker = _Worker(lambda result: self._on_result(result))
                        if not self._worker.take(job):
                            raise OSError("it ended at once")
                except OSError as error:
                    self._on_result(record(job, Ending(False, f"got no process to run in: {error}")))


class _Worker:
    def __init__(self, on_result: Callable[[HookResult], object]) -> None:
        from steroids_tui.system.descendants import unmarked_environment  # It loads psutil.

        self._on_result = on_result
        self._numbers = count()
        self._lock = threading.Lock()
        self._unfinished: dict[int, Job] = {}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "steroids_tui.hooks.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env=unmarked_environment(),
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        # Its first line shows that it runs. A command that left before then could not tell of a failure.
        self._is_alive = bool(self._output.readline())
        threading.Thread(target=self._listen, name="hook results", daemon=True).start()

    def take(self, job: Job) -> bool:
        with self._lock:
            if not self._is_alive:
                return False
            self._unfinished[number := next(self._numbers)] = job
        with suppress(OSError, ValueError):  # It has just died, and the listener reports the job.
            self._input.write(f"{json.dumps([number, job], default=str)}\n".encode())
            self._input.flush()
        return True

    def let_go(self) -> int:
        with suppress(OSError):
            self._input.close()
        return len(self._unfinished)

    def _listen(self) -> None:
        with self._output:
            for line in self._output:
                with suppress(ValueError):  # Cut short by the worker's death.
                    number, fields = json.loads(line)
                    del self._unfinished[number]
                    self._on_result(HookResult(*fields))
        with self._lock:
            self._is_alive = False
        self.let_go()
        self._process.wait()
        for job in self._unfinished.values():
            self._on_result(record(job, Ending(False, "was lost: the process that ran hooks has died")))
        self._unfinished = {}
