"""`completion`: a script that lets the shell complete commands, flags and settings."""

from steroids_tui.cli.arguments import Argument
from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.results import Result


def _print_script(call: Invocation) -> Result:
    # Imported here because `--help` loads every group.
    from steroids_tui.cli.completion_script import completion_script

    shell = call.arguments.shell
    script = completion_script(shell)
    return Result(lambda: {"shell": shell, "script": script}, lambda screen: [script])


GROUP = Group(
    "Print a shell's completion script.",
    (
        Command(
            "",
            "Print a shell's completion script. Save it, or load it from the shell's start-up file:\n\n"
            '  bash  eval "$(steroids-tui completion bash)"\n'
            '  zsh   eval "$(steroids-tui completion zsh)", after compinit\n'
            "  fish  steroids-tui completion fish | source",
            "completion bash",
            _print_script,
            (Argument("shell", "bash, zsh or fish", choices=("bash", "zsh", "fish")),),
            reads_settings=False,
        ),
    ),
)
