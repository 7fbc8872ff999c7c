"""The process that runs hooks for a program that will not wait. It ends once its input has, and its work."""

import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from steroids_tui.hooks.delivery import deliver
from steroids_tui.hooks.jobs import Job

_MOST_AT_ONCE = 8


def main() -> None:
    reporting = threading.Lock()

    def report(message: object) -> None:
        with reporting, suppress(OSError):  # The program may have gone; the log has the result anyway.
            os.write(sys.stdout.fileno(), f"{json.dumps(message)}\n".encode())

    def run(number: int, job: Job) -> None:
        report([number, deliver(job)])

    report("ready")
    with ThreadPoolExecutor(1) as in_order, ThreadPoolExecutor(_MOST_AT_ONCE) as side_by_side:
        for line in sys.stdin:
            number, fields = json.loads(line)
            job = Job(*fields)
            (side_by_side if job.hook.get("async") else in_order).submit(run, number, job)


if __name__ == "__main__":
    main()
