"""Every kind of write. With the clock and the ids fixed, each gives the same bytes every time."""

import json
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from steroids_tui.config.draft import ConfigDraft
from steroids_tui.model.changes import AddNote, Approve, DeleteTask, ResolveDispute, SetStatus
from steroids_tui.model.disputes import Decision
from steroids_tui.model.tasks import Stage
from steroids_tui.project.last_look import save_last_look
from steroids_tui.project.runner_registry import change_state
from steroids_tui.services.backups import clean_backups, create_backup, find_backup, restore
from steroids_tui.services.plans import export_checklist
from steroids_tui.services.purge import PurgeScope, preview_purge, purge, purge_options
from steroids_tui.services.settings import save_settings
from steroids_tui.services.trust import grant
from steroids_tui.system.grants import Claim
from tests.builders import NOW, ago, dispute, entry, task
from tests.formats import ralph_project, sqlite_project
from tests.project.hooks.helpers import configure

EARLIER = "2026-03-09T00-00-00"


def build_json(files):
    done = [entry("review", "completed", at=ago(days=90), approved=True)]
    files.write(
        [
            task("a", status="review"),
            task("held", status="review"),
            task("old", status="completed", audit=done),
        ],
        disputes=[dispute("d", "held"), dispute("orphan", "gone", createdAt=ago(days=90))],
    )
    configure(files.root, tasks={"file": "TODO.md"})
    (files.folder / "ids.json").write_text(json.dumps({"tasks": {"gone": {"createdAt": ago(days=90)}}}))
    (files.root / "TODO.md").write_text("- [o] Task a\n- [o] Task held\n- [x] Task old\n")
    (files.root / "docs").mkdir()
    for name in ("dispute.md", "docs/archive.md", "docs/export.md"):
        (files.root / name).write_text("Written by hand.\n")
    for name in (EARLIER, "2020-01-01T00-00-00"):
        (folder := files.folder / "backup" / name).mkdir(parents=True)
        (folder / "tasks.json").write_text(json.dumps({"tasks": [task("a")]}))
        (folder / "config.yaml").write_text("{}\n")


def change_task(kind):
    def write(project):
        waiting = [one for one in project.load().tasks.values() if one.stage is Stage.REVIEW]
        project.apply(lambda _: [kind(one.id, one.revision) for one in waiting[:1]], force=True)

    return write


def resolve(project):
    def choose(state):
        return [
            ResolveDispute("d", state.disputes["d"].revision, state.tasks["held"].revision, Decision.CODER)
        ]

    project.apply(choose)


def set_setting(project):
    draft = ConfigDraft("project", project.root)
    draft.set("disputes.timeoutDays", 3)
    save_settings(project, draft)


def purge_all(project):
    shown = preview_purge(project, PurgeScope(ids=True, older_than=timedelta(days=30)))
    purge(project, shown, purge_options(project, archive=Path("docs/archive.md")))


def block_with_note(project):
    seen = next(one for one in project.load().tasks.values() if one.stage is Stage.TODO)
    changes = [SetStatus(seen.id, seen.revision, "blocked"), AddNote(seen.id, "Wait for the keys", "n")]
    project.apply(lambda _: changes)


JSON_WRITES = {
    "task and checklist": change_task(Approve),
    "deletion": change_task(DeleteTask),
    "dispute": resolve,
    "config": set_setting,
    "trust": lambda project: grant(project, [Claim("hook", "digest")]),
    "export": lambda project: export_checklist(project, Path("docs/export.md")),
    "backup": create_backup,
    "backup cleaning": lambda project: clean_backups(project, project.backups().expired()),
    "purge": purge_all,
    "restore": lambda project: restore(project, find_backup(project, EARLIER)),
    "runner state": lambda _: change_state(lambda state: state["runners"].update(r={"status": "idle"})),
    "last look": lambda project: save_last_look(project.root, NOW),
}
# How to build the project, and the write.
WRITES = {
    **{name: (build_json, write) for name, write in JSON_WRITES.items()},
    "steroids-cli": (lambda files: sqlite_project.build(files.root, NOW), change_task(Approve)),
    "ralph": (lambda files: ralph_project.build(files.root, NOW), block_with_note),
}


def carry_out(write, files):
    with closing(files.open()) as project:
        write(project)
