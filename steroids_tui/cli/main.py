"""The entry point. However a command ends, it gives one answer and an exit code, and no traceback."""

import atexit
import gc
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from steroids_tui import __version__
from steroids_tui.cli.arguments import start_folder
from steroids_tui.cli.launch import launch
from steroids_tui.cli.output import Output
from steroids_tui.cli.parser import PROGRAM, Line, help_text, parse, read_line
from steroids_tui.cli.results import HungUp, InternalError, Interrupted, Result, Terminated
from steroids_tui.cli.terminal import write_err
from steroids_tui.model.errors import SteroidsError
from steroids_tui.system.crashes import ended_by_thread_errors, report_crash, traceback_of
from steroids_tui.system.signals import signals_to


class _Signalled(KeyboardInterrupt):
    """Unwinds a command as Ctrl+C does, so that it leaves no temporary file."""

    def __init__(self, number: int) -> None:
        self.error = (
            HungUp("The terminal has closed.") if number == signal.SIGHUP else Terminated("Terminated.")
        )


def main(argv: Sequence[str] | None = None) -> int:
    # Imports and a project's tasks are many objects that live on. Looking for garbage among them is wasted.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Python would look through them all several times on its way out.
    try:
        line = read_line(sys.argv[1:] if argv is None else argv)
        output = Output(line)
        exit_code, text = _answer(line, output)
        return exit_code if output.deliver(text) else exit_code or 1
    except KeyboardInterrupt:  # Before the line was read, or with the answer half printed.
        return Interrupted.exit_code


def _answer(line: Line, output: Output) -> tuple[int, str]:
    """The exit code and all of stdout. Nothing is printed there before it is known how the command ends."""
    warnings: list[str] = []
    try:
        with _ended_by_signals_and_threads():
            return _run(line, output, warnings)
    except (Exception, KeyboardInterrupt) as cause:  # noqa: BLE001
        error = _explained(cause, line, verbose=output.verbose)
        return error.exit_code, output.failure(error, warnings)


def _run(line: Line, output: Output, warnings: list[str]) -> tuple[int, str]:
    if line.has("--help") or line.has("--version"):
        return 0, output.success(_about(line), warnings)
    arguments = _parsed(line, output)
    if line.command is None or line.command.run is None:
        return launch(arguments, line.command.view if line.command else "tasks"), ""
    # Imported here because it brings the formats, which the version and the help do not need.
    from steroids_tui.cli.invocation import Invocation

    with _folder(arguments) as start:
        invocation = Invocation(arguments, start)
        if not line.command.reads_settings:
            return 0, output.success(line.command.run(invocation), warnings)
        output.follow(invocation.config)
        arguments.verbose = output.verbose
        try:
            result = line.command.run(invocation)
        finally:
            warnings += invocation.warnings
    return result.exit_code, output.success(result, warnings)


@contextmanager
def _ended_by_signals_and_threads() -> Iterator[None]:
    def unwind(number: int) -> None:
        if not isinstance(sys.exception(), _Signalled):  # A second one must not cut the tidying short.
            raise _Signalled(number)

    with signals_to(unwind, signal.SIGTERM, signal.SIGHUP), ended_by_thread_errors():
        yield


def _parsed(line: Line, output: Output) -> Namespace:
    """Parses the line. A mistake is reported in the format that the settings ask for, if they are found."""
    try:
        return parse(line)
    except SteroidsError:
        if line.command and not line.command.reads_settings:
            raise
        from steroids_tui.cli.invocation import Invocation

        with suppress(SteroidsError):
            arguments = parse(Line(flags=[flag for flag in line.flags if flag[0] in ("--project", "--set")]))
            output.follow(Invocation(arguments, start_folder(arguments)).config)
        raise


def _about(line: Line) -> Result:
    if line.has("--help"):
        text = help_text(line)
        return Result(lambda: {"help": text}, lambda screen: [text])
    return Result(lambda: {"version": __version__}, lambda screen: [f"{PROGRAM} {__version__}"])


def _folder(arguments: Namespace) -> AbstractContextManager[Path]:
    start = start_folder(arguments)
    if not arguments.demo:
        return nullcontext(start)
    from steroids_tui.demo.sandbox import demo_project

    return demo_project()


def _explained(cause: BaseException, line: Line, *, verbose: bool) -> SteroidsError:
    if isinstance(cause, SteroidsError):
        return cause
    if isinstance(cause, KeyboardInterrupt):
        return cause.error if isinstance(cause, _Signalled) else Interrupted("Interrupted.")
    if verbose:
        write_err(traceback_of(cause))
    return InternalError(*report_crash(cause, f"`{line.command_name}`" if line.command else "the app"))
