"""Running git for reading, without letting the repository's configuration start other programs."""

import os
import subprocess
from pathlib import Path

_TIMEOUT = 30
_SAFE_SETTINGS = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "log.showSignature=false")


def git_output(folder: Path, *arguments: str) -> str | None:
    """What git prints, or None if it is not installed or fails."""
    settings = [part for setting in _SAFE_SETTINGS for part in ("-c", setting)]
    try:
        result = subprocess.run(
            ["git", "--no-pager", "--no-optional-locks", *settings, *arguments],
            cwd=folder,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return result.stdout.decode(errors="replace") if result.returncode == 0 else None
