"""Running git for reading, without letting the repository's configuration start other programs."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

_TIMEOUT = 30
_SAFE_SETTINGS = {"core.fsmonitor": "false", "core.hooksPath": os.devnull, "log.showSignature": "false"}
# A partial clone would fetch what it lacks, through whichever transport it is configured with.
_SAFE_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_TERMINAL_PROMPT": "0"}


def git_output(
    folder: Path, *arguments: str, settings: Mapping[str, str] | None = None, names: bool = False
) -> str | None:
    """What git prints, or None if it is not installed or fails. `names` keeps bytes that are not UTF-8."""
    environment = {**os.environ, **_SAFE_ENVIRONMENT}
    options = []
    # Not -c, which would cut a key at its first "=". Git before 2.31 refuses this, and so stays safe.
    for index, (key, value) in enumerate((settings or {}).items()):
        environment[variable := f"STEROIDS_GIT_SETTING_{index}"] = value
        options.append(f"--config-env={key}={variable}")
    for key, value in _SAFE_SETTINGS.items():
        options += ["-c", f"{key}={value}"]
    try:
        result = subprocess.run(
            ["git", "--no-pager", "--no-optional-locks", *options, *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT,
            check=False,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    if result.returncode:
        return None
    return os.fsdecode(result.stdout) if names else result.stdout.decode(errors="replace")


def git_names(folder: Path, *arguments: str) -> list[str]:
    """Byte for byte: a filter whose name was misread would not be turned off."""
    return (git_output(folder, *arguments, names=True) or "").split("\0")[:-1]


def filters_off(folder: Path) -> dict[str, str]:
    """Comparing with the working tree would pipe each file through its `clean` filter."""
    keys = git_names(folder, "config", "-z", "--name-only", "--list")
    drivers = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
    off = {"clean": "", "process": "", "required": "false"}
    return {f"{driver}.{name}": value for driver in drivers for name, value in off.items()}
