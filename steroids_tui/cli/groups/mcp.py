"""`mcp`: the project as tools for an agent."""

from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.results import Result
from steroids_tui.cli.terminal import write_err
from steroids_tui.model.errors import BadArguments, BadConfig
from steroids_tui.model.text import clean_line


def _serve(call: Invocation) -> Result:
    try:
        from steroids_tui.mcp.server import Server
    except ImportError as error:
        raise BadConfig(
            f"`mcp` needs the optional extra `mcp`, which is not installed ({error}).",
            "With pipx, run `pipx inject steroids-tui 'mcp>=2.4.1,<3'`. "
            "Otherwise run `pip install '.[mcp]'` in the checkout.",
        ) from error
    given = call.arguments
    if given.force or given.user:
        raise BadArguments("The server acts as a coder, so it takes neither --force nor --user.")
    server = Server(call.project, given.model, dry_run=given.dry_run)
    for warning in call.warnings:
        write_err(f"warning: {clean_line(warning)}\n")
    server.serve()
    return Result(dict)


_SUMMARY = "Serve the tasks to an agent over MCP, on stdin and stdout. It has a coder's limits."

GROUP = Group(_SUMMARY, (Command("", _SUMMARY, "mcp --model claude", _serve, reads_settings=False),))
