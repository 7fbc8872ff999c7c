"""Serves the tools over standard input and output, one call at a time, and keeps the agent's claims alive."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from steroids_tui import __version__
from steroids_tui.mcp.tools import READERS, WRITERS, Json, Tools
from steroids_tui.model.errors import Locked, SteroidsError
from steroids_tui.model.text import clean, quoted
from steroids_tui.project import Project
from steroids_tui.services.claims import OutsideCoder
from steroids_tui.system.crashes import report_crash

_UNNAMED = "mcp-agent"
_INSTRUCTIONS = (
    "The tasks of this project. Call claim_task, do the work, put `Task: ID` in each commit message, "
    "and hand it in with update_task and the status review. Name a task by its id or title. "
    "Never edit .steroids/."
)


class _StrictServer(MCPServer[Any]):
    """Refuses an unknown argument. Left out in silence, `id` for `task` would claim another task."""

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := sorted(arguments.keys() - known)):
                raise ToolError(f"{name} has no argument {quoted(unknown[0])}. It takes {', '.join(known)}.")
        return await super().call_tool(name, arguments, context)


class Server:
    """One agent's session. Its changes bear the name `model`."""

    def __init__(self, project: Project, model: str | None = None, *, dry_run: bool = False) -> None:
        self._coder = OutsideCoder(project, dry_run=dry_run)
        self._tools = Tools(self._coder, model or _UNNAMED)
        self._dry_run = dry_run
        # Each call comes on a thread of its own, and a project is for one thread at a time.
        self._turn = threading.Lock()
        self._protocol = _StrictServer(
            "steroids-tui", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
        )
        for tool in (*READERS, *WRITERS):
            hints = ToolAnnotations(
                read_only_hint=tool in READERS, destructive_hint=False, open_world_hint=False
            )
            if tool in READERS or not project.read_only:
                self._protocol.add_tool(self._guarded(getattr(self._tools, tool.__name__)), annotations=hints)

    def serve(self) -> None:
        """Returns when the agent closes its end. The claims are released however it ends."""
        # On the main thread, the protocol would outlast a signal: nothing interrupts its wait for input.
        serving = threading.Thread(target=self._protocol.run, name="mcp", daemon=True)
        serving.start()
        try:
            while serving.is_alive():
                serving.join(self._coder.renewal_seconds)
                with self._turn, suppress(SteroidsError):  # There are two more tries before a lock expires.
                    self._coder.tend_claims(self._tools.model, renew=serving.is_alive())
        finally:
            self._turn.acquire()  # For good: a call that is still queued must claim nothing.
            self._coder.end()

    def _guarded(self, tool: Callable[..., Json]) -> Callable[..., Json]:
        @wraps(tool)
        def call(**arguments: Any) -> Json:
            try:
                with self._turn:
                    self._coder.project.refresh_config()
                    result = tool(**arguments) | ({"dryRun": True} if self._dry_run else {})
            except SteroidsError as error:
                # The usual advice on a lock is --force, which a coder does not have.
                raise ToolError(
                    clean(error.message if isinstance(error, Locked) else error.explanation)
                ) from error
            except Exception as error:
                raise ToolError(" ".join(report_crash(error, "the MCP server"))) from error
            # A lone surrogate, which a task file may hold, cannot be sent.
            sendable: Json = json.loads(json.dumps(result, ensure_ascii=False).encode(errors="replace"))
            return sendable

        return call
