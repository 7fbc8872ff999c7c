"""What every measure works with: the program, its baseline, and scratch projects and homes."""

import argparse
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks import projects
from benchmarks.installing import install_app, output_of, python_of
from benchmarks.terminal import Terminal
from benchmarks.timing import SIZE, get_ready

Writer = Callable[[Path, int], object]

# The size at which most targets are set.
LARGE = 10_000
# In the title of each of the first thousand tasks, in every format.
ANY_TASK = "T000"
# The person's settings must not reach what is measured, and an editable install must keep its bytecode.
_UNWANTED = ("PYTHON", "STEROIDS_", "TEXTUAL", "XDG_", "NO_COLOR")
_VERSIONS = (
    "import platform, textual; print(f'Python {platform.python_version()}, Textual {textual.__version__}')"
)


class Bench:
    def __init__(self, scratch: Path, program: Path) -> None:
        self.program, self.python = program, python_of(program)
        self.bare_app = [self.python, Path(__file__).with_name("bare_app.py")]
        self._scratch = scratch
        self._projects: dict[tuple[Writer, int], Path] = {}

    def machine(self) -> str:
        memory = psutil.virtual_memory().total / (1 << 30)
        return (
            f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB. "
            f"{output_of(self.python, '-c', _VERSIONS)}, {output_of(self.program, '--version')}."
        )

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def move_home(self) -> None:
        """Whatever is started from now on has a new, empty home."""
        for name in [name for name in os.environ if name.startswith(_UNWANTED)]:
            del os.environ[name]
        os.environ["HOME"] = str(self.folder())

    def project(self, count: int, write: Writer = projects.write_project) -> Path:
        """Shared between measures, so not to be changed."""
        if (write, count) not in self._projects:
            root = self.folder() / "project"
            # Elsewhere, so that the process that holds the stopwatch stays small.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write, root, count).result()
            self._projects[write, count] = root
        return self._projects[write, count]

    def project_to_change(self, count: int, write: Writer = projects.write_project) -> Path:
        return Path(shutil.copytree(self.project(count, write), self.folder() / "project"))

    def app(self, root: Path) -> list[Path | str]:
        return [self.program, "--project", root]

    @contextmanager
    def opened(self, root: Path) -> Iterator[Terminal]:
        with Terminal(self.app(root), size=SIZE) as terminal:
            get_ready(terminal, ANY_TASK)
            yield terminal

    @contextmanager
    def opened_bare(self) -> Iterator[Terminal]:
        with Terminal(self.bare_app, size=SIZE) as terminal:
            get_ready(terminal, "ready")
            yield terminal


def common_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--app", type=_program, metavar="PATH", help="measure this, and not a fresh install of the checkout"
    )
    parser.add_argument("--sizes", type=_sizes, metavar="N,N", help="numbers of tasks, from 100")
    parser.add_argument("--write", action="store_true", help="put the figures into docs/performance.md too")
    return parser


@contextmanager
def set_up(program: Path | None) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        scratch = Path(folder).resolve()
        if program is None:
            tell("Installing the checkout")
            program = install_app(scratch / "venv")
        bench = Bench(scratch, program)
        bench.move_home()
        yield bench


def tell(progress: str) -> None:
    print(progress, file=sys.stderr)


def _program(text: str) -> Path:
    if not (found := shutil.which(text)):
        raise argparse.ArgumentTypeError(f"{text} is not an executable")
    try:
        python_of(Path(found))
    except OSError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    return Path(found).absolute()


def _sizes(text: str) -> list[int]:
    parts = text.split(",")
    if not all(part.isdecimal() and int(part) >= 100 for part in parts):
        raise argparse.ArgumentTypeError("write numbers from 100 up, such as 100,10000")
    return sorted(set(map(int, parts)))
