"""The process that runs hooks for a program that will not wait. It ends once its input has, and its work."""

import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from steroids_tui.project.hooks.delivery import deliver, record
from steroids_tui.project.hooks.jobs import Ending, Job
from steroids_tui.system.crashes import report_crash

_MOST_AT_ONCE = 8


def main() -> int:
    reporting = threading.Lock()
    crashed = threading.Event()

    def report(message: object) -> None:
        with reporting, suppress(OSError):  # The program may have gone; the log has the result anyway.
            os.write(sys.stdout.fileno(), f"{json.dumps(message)}\n".encode())

    def note_crash(error: Exception) -> str:
        crashed.set()
        return report_crash(error, "the process that runs hooks")[1]

    def run(number: int, job: Job) -> None:
        try:
            result = deliver(job)
        except Exception as error:  # noqa: BLE001 - the pool would keep it to itself
            # Without the error's own words, which may quote a secret.
            result = record(
                job, Ending(False, f"met an unexpected {type(error).__name__}. {note_crash(error)}")
            )
        report([number, result])

    report("ready")
    with ThreadPoolExecutor(1) as in_order, ThreadPoolExecutor(_MOST_AT_ONCE) as side_by_side:
        try:
            for line in sys.stdin:
                number, fields = json.loads(line)
                job = Job(*fields)
                (side_by_side if job.hook.get("async") else in_order).submit(run, number, job)
        except Exception as error:  # noqa: BLE001 - stderr goes nowhere
            note_crash(error)
    return int(crashed.is_set())


if __name__ == "__main__":
    sys.exit(main())
