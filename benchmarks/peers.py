"""Prints the time to the first task on screen, beside backlog.md's and dooit's."""

import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median

from benchmarks.bench import LARGE, Bench, common_options, set_up, tell
from benchmarks.page import write_table
from benchmarks.peer_programs import PEERS, TITLE, Peer
from benchmarks.report import amount, table
from benchmarks.starting import Command
from benchmarks.terminal import Terminal
from benchmarks.timing import PATIENCE, SIZE, Stopwatch

_SIZES = (100, 1000, LARGE, 100_000)
_CACHE = Path(__file__).resolve().parents[1] / ".peers"
_STARTS = 5
# A slow program is started no more once its starts have taken this long.
_ENOUGH = 15_000


def main() -> None:
    parser = common_options(__doc__)
    parser.add_argument(
        "--cache", type=Path, default=_CACHE, metavar="FOLDER", help="where the peers are kept"
    )
    parser.add_argument("--limit", type=float, default=PATIENCE, metavar="SECONDS", help="for one start")
    options = parser.parse_args()
    sizes: Sequence[int] = options.sizes or _SIZES
    installed, skipped = {}, []
    for peer in PEERS:
        try:
            installed[peer] = _install(peer, options.cache.resolve())
        except OSError as error:
            tell(str(error))
            skipped.append(f"{peer.name} {peer.version} could not be installed, and was skipped.")
    with set_up(options.app) as bench:
        machine, rows = bench.machine(), []
        for count in sizes:
            bench.move_home()
            ours = _cell(bench.app(root := bench.project(count)), root, options.limit)
            theirs = [_peer_cell(bench, *place, count, options.limit) for place in installed.items()]
            rows.append([f"{count:,}", ours, *theirs])
            tell(f"{count:,} tasks: {', '.join(rows[-1][1:])}")
    headings = ["Tasks", "steroids-tui", *(f"{peer.name} {peer.version}" for peer in installed)]
    print("", machine, "", table(headings, rows), *(f"\n{line}" for line in skipped), sep="\n")
    if options.write:
        write_table("### Beside other programs", table(headings, rows))


def _install(peer: Peer, cache: Path) -> Path:
    folder = cache / f"{peer.name}-{peer.version}"
    if not (done := folder / "installed").exists():
        tell(f"Installing {peer.name}")
        peer.install(folder, peer.version)
        done.touch()
    return folder


def _peer_cell(bench: Bench, peer: Peer, folder: Path, count: int, limit: float) -> str:
    bench.move_home()
    root = bench.folder()
    try:
        return _cell(peer.prepare(folder, root, count), root, limit, peer.opening)
    except OSError as error:
        tell(f"{peer.name} failed: {error}")
        return "failed"


def _cell(command: Command, root: Path, limit: float, opening: tuple[str, str] | None = None) -> str:
    starts: list[float] = []
    try:
        while len(starts) < _STARTS and sum(starts) < _ENOUGH:
            starts.append(_first_task(command, root, limit, opening))
    except TimeoutError:
        return f"over {limit:g} s"
    return amount(median(starts), "ms")


def _first_task(command: Command, root: Path, limit: float, opening: tuple[str, str] | None) -> float:
    with Terminal(command, size=SIZE, cwd=root, env={"DO_NOT_TRACK": "1"}) as terminal:
        stopwatch = Stopwatch(terminal, limit)
        try:
            if opening:
                stopwatch.since_launch(opening[0])
                terminal.send(opening[1])
            return stopwatch.since_launch(TITLE)
        finally:
            # backlog.md's command starts the real program as its child.
            with suppress(ProcessLookupError):
                os.killpg(terminal.process.pid, signal.SIGKILL)


if __name__ == "__main__":
    main()
