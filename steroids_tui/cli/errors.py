"""The ways to fail that only the command line has."""

from steroids_tui.model.errors import BadArguments, SteroidsError


class ConfirmationRequired(BadArguments):
    code = "CONFIRMATION_REQUIRED"


class NoTerminal(BadArguments):
    code = "NO_TERMINAL"


class Cancelled(SteroidsError):
    code = "CANCELLED"


class Interrupted(SteroidsError):
    code = "INTERRUPTED"
    exit_code = 130


class Terminated(Interrupted):
    exit_code = 143


class HungUp(Interrupted):
    exit_code = 129


class InternalError(SteroidsError):
    code = "INTERNAL_ERROR"
