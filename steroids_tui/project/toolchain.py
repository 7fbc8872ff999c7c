"""Proposing a check and a set-up line from the files of a project's build tools.

The files are only read, and none of their text enters a proposal.
"""

import json
import os
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from steroids_tui.model.errors import BrokenFile, SteroidsError
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.reading import read_text
from steroids_tui.system.worktrees import folders_up_to_top

_LARGEST_MANIFEST = 1 << 20
# Each package manager's lock files, and how it installs just what they name.
_NODE_MANAGERS = {
    "pnpm": (("pnpm-lock.yaml",), "pnpm install --frozen-lockfile"),
    "yarn": (("yarn.lock",), "yarn install --frozen-lockfile"),
    "bun": (("bun.lock", "bun.lockb"), "bun install --frozen-lockfile"),
    "npm": (("package-lock.json", "npm-shrinkwrap.json"), "npm ci"),
}
_NODE_SCRIPTS = ("test", "check", "build", "lint")
_NODE_DEPENDENCIES = ("dependencies", "devDependencies", "workspaces")
_PYTHON_MANAGERS = {"uv": "uv sync --all-extras", "poetry": "poetry install", "pdm": "pdm install"}
_PYTHON_FILES = ("pyproject.toml", "setup.py", "requirements.txt")
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
_PYTHON_TESTS = ("tests", "test", "test_*.py", "conftest.py", "pytest.ini", "*/tests", "src/*/tests")
_TASK_RUNNERS = {"GNUmakefile": "make", "makefile": "make", "Makefile": "make", "justfile": "just"}
# Tools that fetch what they need by themselves, by the file that gives each away.
_SELF_CONTAINED = {
    "Cargo.toml": "cargo test",
    "go.mod": "go test ./...",
    "gradlew": "./gradlew test",
    "mvnw": "./mvnw --batch-mode test",
    "pom.xml": "mvn --batch-mode test",
    "deno.json": "deno test",
    "Package.swift": "swift test",
}


class Toolchain(NamedTuple):
    check: str = ""
    # What a new worktree needs first, since it has no ignored file.
    setup: str = ""
    # The file that the check is proposed from.
    source: str = ""
    # The files that could not be read.
    warnings: tuple[str, ...] = ()


def find_toolchain(root: Path, *, in_worktrees: bool) -> Toolchain:
    """What to propose. The first tool that has a check wins, and a Makefile's comes before the others."""
    found, warnings = [], []
    for reader in (_task_runner, _node, _python, _self_contained):
        try:
            found.append(reader(root, in_worktrees))
        except SteroidsError as error:
            warnings.append(f"Nothing is proposed from this file. {error.message}")
    best = next((one for one in found if one.check), Toolchain())
    if not best.check or best.source in _TASK_RUNNERS:
        # Only our own check would use our own virtual environment.
        setups = (one.setup for one in found if one.setup and not one.check.startswith(".venv/"))
        best = best._replace(setup=next(setups, ""))
    return best._replace(setup=best.setup if in_worktrees else "", warnings=tuple(warnings))


def _task_runner(root: Path, in_worktrees: bool) -> Toolchain:
    for name, program in _TASK_RUNNERS.items():
        text = _text(root, name)
        for target in ("test", "check"):
            if re.search(rf"^([\w./-]+ +)*{target}( +[\w./-]+)* *:(?!:?=)", text, re.MULTILINE):
                return Toolchain(f"{program} {target}", source=name)
    return Toolchain()


def _node(root: Path, in_worktrees: bool) -> Toolchain:
    if not (package := _parsed(root, "package.json", json.loads)):
        return Toolchain()
    locked = [name for name, (locks, _) in _NODE_MANAGERS.items() if _is_in_workspace(root, *locks)]
    named = str(package.get("packageManager")).partition("@")[0]
    manager = named if named in _NODE_MANAGERS else next(iter(locked), "npm")
    setup = _NODE_MANAGERS[manager][1] if manager in locked else f"{manager} install"
    if manager == "yarn" and _is_in_workspace(root, ".yarnrc.yml"):
        setup = setup.replace("--frozen-lockfile", "--immutable")
    scripts = _table(package, "scripts")
    # `npm init` writes a test script that only fails.
    usable = (one for one in _NODE_SCRIPTS if "no test specified" not in str(scripts.get(one) or ""))
    check = ""
    if script := next((one for one in usable if scripts.get(one)), ""):
        check = f"{manager} test" if script == "test" and manager != "bun" else f"{manager} run {script}"
        if "react-scripts test" in str(scripts[script]):  # It would watch for changes, and never end.
            check = f"CI=true {check}"
    return Toolchain(check, setup if any(map(package.get, _NODE_DEPENDENCIES)) else "", "package.json")


def _python(root: Path, in_worktrees: bool) -> Toolchain:
    if not (source := next((name for name in _PYTHON_FILES if os.path.isfile(root / name)), "")):
        return Toolchain()
    pyproject = _parsed(root, "pyproject.toml", tomllib.loads)
    if not any(any(root.glob(pattern)) for pattern in _PYTHON_TESTS):
        return Toolchain()
    for manager, setup in _PYTHON_MANAGERS.items():
        if _is_in_workspace(root, f"{manager}.lock"):
            lacks_pytest = manager == "uv" and "pytest" not in str(pyproject)
            return Toolchain(f"{manager} run {'--with pytest ' if lacks_pytest else ''}pytest", setup, source)
    if not (in_worktrees or os.path.isdir(root / ".venv")):
        return Toolchain("python3 -m pytest", source=source)
    # Each worktree has an environment of its own: an editable install would test the main checkout.
    wanted = [f"-r {name}" for name in _REQUIREMENTS if os.path.isfile(root / name)]
    if "project" in pyproject or "build-system" in pyproject or os.path.isfile(root / "setup.py"):
        offered = _table(_table(pyproject, "project"), "optional-dependencies")
        extras = ",".join(name for name in ("dev", "test", "tests") if name in offered)
        wanted.append(f"-e '.[{extras}]'" if extras else "-e .")
    setup = " ".join(["python3 -m venv .venv && .venv/bin/pip install", *wanted, "pytest"])
    return Toolchain(".venv/bin/python -m pytest", setup, source)


def _self_contained(root: Path, in_worktrees: bool) -> Toolchain:
    present = (name for name in _SELF_CONTAINED if os.path.isfile(root / name))
    return next((Toolchain(_SELF_CONTAINED[name], source=name) for name in present), Toolchain())


def _is_in_workspace(root: Path, *names: str) -> bool:
    """Whether the project has one of the files, or a folder above it in the same repository has."""
    return any(os.path.isfile(folder / name) for folder in folders_up_to_top(root) for name in names)


def _text(root: Path, name: str) -> str:
    file = read_text(Boundary(root).resolve(name), limit=_LARGEST_MANIFEST, lossy=True)
    return file.text if file else ""


def _parsed(root: Path, name: str, parse: Callable[[str], Any]) -> dict[str, Any]:
    text = _text(root, name)
    try:
        values = parse(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise BrokenFile(root / name, str(error)) from error
    if not isinstance(values, dict):
        raise BrokenFile(root / name, "it holds no object")
    return values


def _table(values: dict[str, Any], name: str) -> dict[str, Any]:
    return table if isinstance(table := values.get(name), dict) else {}
