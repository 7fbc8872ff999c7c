"""The ways in which a runner does not start, or does not finish."""

from steroids_tui.model.errors import Busy, SteroidsError


class NoWork(SteroidsError):
    code = "NO_WORK"


class NoSlot(Busy):
    code = "NO_SLOT"


class RunnerFailed(SteroidsError):
    code = "RUNNER_FAILED"


class WentBackwards(RunnerFailed):
    """The project's state has been reset.

    Another runner would do finished work again, so none starts until a person has looked.
    """
