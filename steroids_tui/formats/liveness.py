"""Holding a runner's record against the processes that exist."""

from steroids_tui.model.runners import Runner


def with_liveness(runner: Runner) -> Runner:
    if runner.pid is None:
        return runner
    from steroids_tui.files.processes import has_gone  # It brings psutil.

    return runner._replace(is_gone=has_gone(runner.pid, runner.process_mark, runner.last_heard))
