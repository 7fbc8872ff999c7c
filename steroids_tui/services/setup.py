"""Taking a folder to a first run: what to propose, the diff of the answers, and saving and trusting them."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from steroids_tui.config.draft import ConfigDraft
from steroids_tui.config.layers import Config, load_config
from steroids_tui.formats.detection import create_project
from steroids_tui.model.errors import BadArguments, BadConfig, NotPermitted, SteroidsError
from steroids_tui.model.runners import Role
from steroids_tui.project import Project
from steroids_tui.project.assignment import inherited_assignment
from steroids_tui.project.toolchain import find_toolchain
from steroids_tui.project.trust import agent_claims
from steroids_tui.services.settings import masking_warning, save_settings
from steroids_tui.system.git import is_repository, require_git_for_worktrees
from steroids_tui.system.grants import Claim, add_grants_or_warn, read_grants
from steroids_tui.system.programs import absolute_search_path

AGENT_PROGRAMS = ("claude", "codex", "gemini", "opencode")
# The answer that keeps a role's own `command`.
OWN_COMMAND = "command"
ISOLATIONS = {"worktree": "A worktree per task", "shared": "This folder"}
APPROVALS = {"model": "A model", "person": "I do", "both": "A model, then I"}
RIGHTS_WARNING = "The check runs code that agents wrote, with your rights."
_CHECKS = "runners.checks"
_KEYS = {
    "coder": "ai.coder.provider",
    "reviewer": "ai.reviewer.provider",
    "approval": "runners.approval",
    "isolation": "runners.isolation",
    "check": _CHECKS,
    "setup": "runners.setup",
}


class Answers(NamedTuple):
    """None takes the proposal. An empty check or set-up line means that there is to be none."""

    coder: str | None = None
    approval: str | None = None
    reviewer: str | None = None
    isolation: str | None = None
    check: str | None = None
    setup: str | None = None

    def is_needed(self, name: str) -> bool:
        """Whether an answer matters, given the others."""
        if name == "reviewer":
            return self.approval != "person"
        return name != "setup" or self.isolation == "worktree"


class Preview(NamedTuple):
    answers: Answers
    draft: ConfigDraft
    diff: str
    creates_project: bool
    # What saving would trust, and nothing else.
    claims: Sequence[Claim]
    warnings: Sequence[str]

    @property
    def trusted_lines(self) -> list[str]:
        return [line for claim in self.claims for line in claim.lines]

    @property
    def changes_anything(self) -> bool:
        return self.creates_project or bool(self.diff or self.claims)


class Setup:
    """Looks at a project, or at a folder that is none yet. It runs no agent and no repository code."""

    def __init__(
        self, place: Project | Path, *, is_person: bool = True, settings: Sequence[str] = ()
    ) -> None:
        """The options are for a folder. A project has its own."""
        if isinstance(place, Project):
            if not place.uses_our_runner:
                raise NotPermitted(f"A {place.format_title} project's agents are set up by its own tool.")
            place.require_writable()
            is_person, settings = place.is_person, place.settings
            place = place.root
        if not is_person or inherited_assignment():
            raise NotPermitted("Only a person can set a project up.", "Ask them to run `steroids-tui setup`.")
        self.creates_project = create_project(place, dry_run=True)
        self.root = place.expanduser().resolve()
        self.agents = [name for name in AGENT_PROGRAMS if shutil.which(name, path=absolute_search_path())]
        self.why_no_worktrees = _why_no_worktrees(self.root)
        self._config = load_config(self.root, flags=settings)
        self._layer = ConfigDraft("project", self.root).layer
        # A variable or a flag lasts for one run, so it is no reason to leave a setting unwritten.
        self._files = Config(self._config.schema, (*self._config.beneath("project").layers, self._layer))
        self._toolchains = {
            isolation: find_toolchain(self.root, in_worktrees=isolation == "worktree")
            for isolation in ISOLATIONS
        }

    def agent_choices(self, role: Role) -> list[str]:
        """The agent that is set, and those on the PATH. With neither, all that could be installed."""
        return list(dict.fromkeys(filter(None, [self._agent_of(role), *self.agents]))) or [*AGENT_PROGRAMS]

    def completed(self, given: Answers) -> Answers:
        """Fills in the missing answers: what is set already, or else what is recommended."""
        files = self._files
        isolation = given.isolation or files.get("runners.isolation")
        if not (given.isolation or self.why_no_worktrees) and files.origin("runners.isolation") == "default":
            isolation = "worktree"
        coder = given.coder or self._agent_of(Role.CODER) or next(iter(self.agents), "")
        reviewer = given.reviewer or self._agent_of(Role.REVIEWER) or (coder if coder != OWN_COMMAND else "")
        proposal = self._toolchains[isolation]
        check = self._first_check() or proposal.check if given.check is None else given.check.strip()
        setup = self._setup_line() or proposal.setup if given.setup is None else given.setup.strip()
        approval = given.approval or files.get("runners.approval")
        return Answers(coder, approval, reviewer or next(iter(self.agents), ""), isolation, check, setup)

    def findings(self) -> list[str]:
        """What was found, for a person who is about to answer."""
        toolchain = self._toolchains["worktree"]
        lines = [
            f"On your PATH: {', '.join(self.agents)}."
            if self.agents
            else f"None of {', '.join(AGENT_PROGRAMS)} is on your PATH.",
            self.why_no_worktrees or "Worktrees are recommended: a task is then merged only once it passes.",
        ]
        if not self._first_check():
            source = toolchain.source
            lines.append(f"The check is proposed from {source}." if source else "No tests were found.")
        return lines

    def preview(self, given: Answers) -> Preview:
        """What the answers would write and trust. Touches no file."""
        answers, draft = self.completed(given), ConfigDraft("project", self.root)
        if draft.layer.values != self._layer.values:
            raise BadConfig(f"{draft.path} has changed meanwhile.", "Start the setup again.")
        if "\0" in f"{answers.check}{answers.setup}":
            raise BadArguments("A command cannot hold a NUL character.")
        warnings = list(self._toolchains["worktree"].warnings)
        for role in Role:
            if answers.is_needed(role) and (agent := getattr(answers, role)):
                warnings += self._set_agent(draft, role, agent)
        for name in ("isolation", "approval"):
            key, value = _KEYS[name], getattr(answers, name)
            if self._files.origin(key) == "default" or self._files.get(key) != value:
                draft.set(key, value)
        if answers.is_needed("setup") and answers.setup != self._setup_line():
            # Empty text would not override the global file's line.
            inherits = self._files.beneath("project").get("runners.setup")
            draft.set("runners.setup", answers.setup or ("true" if inherits else None))
        self._set_first_check(draft, answers.check or "")
        if draft.errors:
            raise BadArguments(" ".join(error.statement for error in draft.errors), "Nothing was saved.")
        after = self._config.with_layer(draft.layer)
        warnings += filter(None, (masking_warning(after, key, "project") for key in draft.changed_keys))
        if answers.isolation == "worktree" and self.why_no_worktrees:
            warnings.append(self.why_no_worktrees)
        claims = list(self._chosen(given, draft))
        return Preview(answers, draft, draft.diff(), self.creates_project, claims, warnings)

    def save(self, preview: Preview, open_project: Callable[[], Project]) -> list[str]:
        """Makes the project if need be, writes the settings and trusts what was shown. Returns warnings."""
        create_project(self.root)
        project = open_project()
        warnings = save_settings(project, preview.draft)
        return warnings or add_grants_or_warn(self.root, preview.claims)

    def _agent_of(self, role: Role) -> str:
        if self._files.get(f"ai.{role}.command"):
            return OWN_COMMAND
        return self._files.get(f"ai.{role}.provider") or ""

    def _first_check(self) -> str:
        return next((one["run"].strip() for one in self._files.get(_CHECKS)), "")

    def _setup_line(self) -> str:
        return str(self._files.get("runners.setup") or "").strip()

    def _set_agent(self, draft: ConfigDraft, role: Role, agent: str) -> list[str]:
        if agent == (earlier := self._agent_of(role)):
            return []
        draft.set(f"ai.{role}.provider", agent)
        if earlier == OWN_COMMAND:  # It would win over the provider.
            inherits = self._files.beneath("project").get(f"ai.{role}.command")
            draft.set(f"ai.{role}.command", [] if inherits else None)
        model = earlier and self._files.get(f"ai.{role}.model")
        return [f"ai.{role}.model is still {model}, which {agent} may not have."] if model else []

    def _set_first_check(self, draft: ConfigDraft, line: str) -> None:
        """Any further checks stay as they are."""
        if line == self._first_check():
            return
        if problem := next((one for one in self._layer.problems if one.key.startswith(_CHECKS)), None):
            raise BadConfig(problem.message, "Mend that first. Nothing was saved.")
        checks = self._files.written(_CHECKS)
        first = [{"name": "tests", **next(iter(checks), {}), "run": line}] if line else []
        inherits = self._files.beneath("project").get(_CHECKS)
        draft.set(_CHECKS, [*first, *checks[1:]] or ([] if inherits else None))

    def _chosen(self, given: Answers, draft: ConfigDraft) -> Iterator[Claim]:
        """The claims that the person answered for, or that a proposal of ours wrote.

        What the repository's file says and nobody was asked about goes on waiting.
        """
        grants, earlier = read_grants(self.root), dict(agent_claims(self._layer))
        answers = self.completed(given)
        named = (name for name in _KEYS if getattr(given, name) is not None and answers.is_needed(name))
        chosen = {*map(_KEYS.__getitem__, named), *draft.changed_keys}
        # Choosing the first check says nothing for the others.
        if len(self._layer.get(_CHECKS) or ()) > 1 and not earlier[_CHECKS].is_among(grants):
            chosen.discard(_CHECKS)
        claims = agent_claims(draft.layer)
        return (claim for key, claim in claims if key in chosen and not claim.is_among(grants))


def _why_no_worktrees(root: Path) -> str:
    try:
        require_git_for_worktrees(root)
        return "" if is_repository(root) else "Worktrees need a git repository, and this folder is in none."
    except SteroidsError as error:
        return error.message
