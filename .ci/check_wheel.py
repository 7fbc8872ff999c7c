"""Installs the wheel that the sdist builds into a scratch environment, and uses it there.

`make wheel` gives it the pinned dependencies, and `make lowest` the lowest that pyproject.toml allows.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

from benchmarks.terminal import Terminal
from steroids_tui import __version__

CHECKOUT = Path(__file__).resolve().parents[1]


def run(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> str:
    ended = subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True)
    require(ended.returncode == 0, f"{' '.join(map(str, command))} failed:\n{ended.stdout}{ended.stderr}")
    return ended.stdout


def require(condition: object, complaint: str) -> None:
    if not condition:
        sys.exit(complaint)


def build(scratch: Path) -> Path:
    """Asked for neither by name, `build` makes the sdist and then the wheel from it."""
    run(sys.executable, "-m", "build", "--outdir", scratch, CHECKOUT, cwd=scratch)
    wheel = next(scratch.glob("*.whl"))
    sources = (path for path in (CHECKOUT / "steroids_tui").rglob("*") if "__pycache__" not in path.parts)
    wanted = {path.relative_to(CHECKOUT).as_posix() for path in sources if path.is_file()}
    with zipfile.ZipFile(wheel) as archive:
        missing = sorted(wanted - set(archive.namelist()))
    require(not missing, f"The wheel lacks {', '.join(missing)}.")
    return wheel


def write_lowest_pins(scratch: Path) -> Path:
    """Writes constraints that hold each dependency at its lower bound."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = []
    for requirement in project["dependencies"]:
        if not (bound := re.match(r"([\w.-]+)>=([\w.]+)", requirement)):
            sys.exit(f"{requirement} must start with its lower bound, as name>=version.")
        lines.append(f"{bound[1]}=={bound[2]}\n")
    path = scratch / "lowest.txt"
    path.write_text("".join(lines), encoding="utf-8")
    return path


def install(wheel: Path, pins: Path, scratch: Path) -> Path:
    programs = scratch / "venv" / "bin"
    run(sys.executable, "-m", "venv", "--without-pip", programs.parent, cwd=scratch)
    pip = (sys.executable, "-m", "pip", "--python", programs / "python")
    run(*pip, "install", "--constraint", pins, wheel, cwd=scratch)
    return programs / "steroids-tui"


def use(program: Path, scratch: Path) -> None:
    home, project = scratch / "home", scratch / "project"
    home.mkdir()
    project.mkdir()
    env = {"HOME": str(home)}
    require(__version__ in run(program, "--version", cwd=project, env=env), "--version is wrong.")
    require("approve" in run(program, "completion", "bash", cwd=project, env=env), "Completion is empty.")

    with Terminal([program, "--demo"], cwd=project, env=env) as terminal:
        terminal.sees("Card payment form")
        terminal.send("4")
        terminal.sees("The colour theme")
        terminal.send("q")
        require(terminal.exit_code() == 0, f"The demo ended badly:\n{terminal.text}")

    run(program, "init", cwd=project, env=env)
    served = subprocess.run(
        [program, "mcp"], cwd=project, env=os.environ | env, input="", capture_output=True, text=True
    )
    require("pip install" in served.stderr, f"Without its extra, `mcp` says:\n{served.stderr}")
    with Terminal([program, "config", "browse"], cwd=project, env=env) as terminal:
        terminal.sees("The colour theme")
        terminal.send(" \x13")  # The next theme, then ctrl+s.
        terminal.sees("theme: light")
        terminal.send("\r")
        terminal.sees("Saved")
        terminal.send("q")
        require(terminal.exit_code() == 0, f"The config form ended badly:\n{terminal.text}")
    saved = run(program, "config", "get", "tui.theme", cwd=project, env=env)
    require(saved == "light\n", f"The config form saved {saved!r}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lowest", action="store_true", help="use the lowest allowed dependencies")
    lowest = parser.parse_args().lowest
    # Nothing of the checkout, or of the person's settings, may reach the installed program.
    for name in [name for name in os.environ if name == "PYTHONPATH" or name.startswith("STEROIDS_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        wheel = build(scratch)
        pins = write_lowest_pins(scratch) if lowest else CHECKOUT / ".ci" / "constraints.txt"
        use(install(wheel, pins, scratch), scratch)
        versions = "lowest allowed" if lowest else "pinned"
        print(f"{wheel.name} installs with the {versions} dependencies, and its demo and config form work.")


if __name__ == "__main__":
    main()
