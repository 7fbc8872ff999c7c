"""Doing one job to its end, and logging how it went."""

import os
import re
import time
from pathlib import Path

from steroids_tui.config.masking import MASK
from steroids_tui.model.text import clean, clean_line
from steroids_tui.model.times import format_time, parse_duration, utc_now
from steroids_tui.project.hooks.calls import Filler, ScriptCall, call_of
from steroids_tui.project.hooks.jobs import Ending, HookFailed, HookResult, Job, append_result

_KEPT_OUTPUT = 2000
# A script inherits the environment, and may print a secret that no template asked for.
_SECRET_NAME = re.compile("TOKEN|SECRET|PASSW|CREDENTIAL|API_?KEY|_KEY$", re.IGNORECASE)
# Masking a value such as "1" would hide nothing and garble everything.
_SHORTEST_SECRET = 4


def deliver(job: Job) -> HookResult:
    """Does one job, and logs it. A failure is a result, never an exception."""
    filler, started = Filler(job.payload), time.monotonic()
    try:
        ending = _call(job, filler)
    except HookFailed as error:
        ending = Ending(False, error.message)
    except (OSError, ValueError) as error:
        ending = Ending(False, f"cannot start: {getattr(error, 'strerror', None) or error}")
    secrets = [*filler.secrets, *(value for name, value in os.environ.items() if _SECRET_NAME.search(name))]
    ending = ending._replace(
        outcome=_without(secrets, ending.outcome), output=_without(secrets, ending.output)
    )
    return record(job, ending, time.monotonic() - started)


def record(job: Job, ending: Ending, seconds: float = 0) -> HookResult:
    task, section = job.payload.get("task") or {}, job.payload.get("section") or {}
    result = HookResult(
        hook=clean_line(job.hook["name"]),
        event=job.payload["event"],
        subject=clean_line(task.get("title") or section.get("name") or "")[:200],
        time=format_time(utc_now()),
        seconds=round(seconds, 3),
        ok=ending.ok,
        outcome=clean_line(ending.outcome),
        output=clean(ending.output).strip()[-_KEPT_OUTPUT:],
        attempts=ending.attempts,
    )
    try:
        append_result(Path(job.payload["project"]["path"]), result)
    except OSError as error:
        return result._replace(outcome=f"{result.outcome} (and cannot be logged: {error.strerror})")
    return result


def _call(job: Job, filler: Filler) -> Ending:
    call, timeout = call_of(job.hook, filler), parse_duration(job.hook["timeout"]).total_seconds()
    # Each is slow to import, and most projects use only one.
    if isinstance(call, ScriptCall):
        from steroids_tui.project.hooks.script import run_script

        return run_script(call, timeout, job.chain)
    from steroids_tui.project.hooks.webhook import private_parts, send_webhook

    filler.secrets += private_parts(call)
    return send_webhook(call, timeout, job.hook["retry"])


def _without(secrets: list[str], text: str) -> str:
    for secret in sorted(map(str.strip, secrets), key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, MASK)
    return text
