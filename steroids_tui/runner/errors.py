"""The ways in which a runner does not start, or does not finish."""

from steroids_tui.model.errors import Busy, SteroidsError


class NoWork(SteroidsError):
    code = "NO_WORK"


class NoSlot(Busy):
    code = "NO_SLOT"


class RunnerFailed(SteroidsError):
    code = "RUNNER_FAILED"


class NeedsPerson(RunnerFailed):
    """Another runner would fail in the same way, so cron starts none until a person has looked."""


class WentBackwards(NeedsPerson):
    """The project's state has been reset, and another runner would do finished work again."""
