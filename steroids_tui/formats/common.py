"""What the formats do alike: wording figures, reporting an unreadable file, and checking a runner's pid."""

from pathlib import Path

from steroids_tui.model.errors import BrokenFile, SteroidsError
from steroids_tui.model.runners import Runner
from steroids_tui.model.snapshot import Problem


def span(seconds: float) -> str:
    if 0 < seconds < 1:
        return "under 1s"
    minutes, rest = divmod(max(round(seconds), 0), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02d}m"
    return f"{minutes}m {rest:02d}s" if minutes else f"{rest}s"


def money(cost: float, currency: str = "USD") -> str:
    if 0 < cost < 0.01:
        return f"under {money(0.01, currency)}"
    return f"${cost:,.2f}" if currency in ("", "USD") else f"{cost:,.2f} {currency}"


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1].rstrip()}…"


def problem_of(error: SteroidsError, path: Path) -> Problem:
    if isinstance(error, BrokenFile):
        return Problem(error.path, error.line, error.cause)
    return Problem(path, None, error.message.rstrip("."))


def with_liveness(runner: Runner) -> Runner:
    if runner.pid is None:
        return runner
    from steroids_tui.system.processes import has_gone  # It brings psutil.

    return runner._replace(is_gone=has_gone(runner.pid, runner.process_mark, runner.last_heard))
