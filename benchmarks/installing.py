"""Real installs, with bytecode, in folders of their own."""

import subprocess
import sys
from pathlib import Path

_CHECKOUT = Path(__file__).resolve().parents[1]


def output_of(*command: str | Path) -> str:
    ended = subprocess.run(command, capture_output=True, text=True)
    if ended.returncode:
        raise ChildProcessError(f"{' '.join(map(str, command))} failed:\n{ended.stdout}{ended.stderr}")
    return ended.stdout.strip()


def pip_install(venv: Path, *arguments: str | Path) -> None:
    output_of(sys.executable, "-m", "venv", "--without-pip", venv)
    output_of(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", *arguments)


def install_app(venv: Path) -> Path:
    """From a wheel, which pip builds out of the checkout."""
    pip_install(venv, "--constraint", _CHECKOUT / ".ci/constraints.txt", _CHECKOUT)
    return venv / "bin/steroids-tui"


def python_of(program: Path) -> Path:
    with program.open("rb") as file:
        first_line = file.readline(4096).decode(errors="replace").strip()
    named = Path(first_line.removeprefix("#!").partition(" ")[0])
    # Where the path is too long for a first line, pip writes a shell script instead.
    python = named if named.name.startswith("python") else program.resolve().with_name("python")
    if not python.is_file():
        raise FileNotFoundError(f"{program} names no Python in its first line, and has none beside it.")
    return python
