from pathlib import Path

from steroids_tui.services.plans import import_plan, read_plan
from tests import plan_files as plan
from tests.builders import Files, lock, task
from tests.cli.processes import on_terminal
from tests.plan_files import issue, prd, write_plan


def by_title(cli):
    return {one["title"]: one for one in cli.data("tasks", "list", "--status", "all")["tasks"]}


def needs(cli):
    tasks = by_title(cli)
    titles = {one["id"]: title for title, one in tasks.items()}
    return {
        title: [titles[key] for key in one["dependsOn"]] for title, one in tasks.items() if one["dependsOn"]
    }


def beads(files, *lines):
    write_plan(files.root, {"i.jsonl": "\n".join(lines)})


def test_a_plan_is_previewed_imported_once_and_never_written_to(cli, files, monkeypatch):
    write_plan(files.write().root, plan.TASK_MASTER)
    before = files.every_byte()
    preview = cli("tasks", "import", ".taskmaster", "--dry-run").out
    assert " ".join(preview.split()).count("add 2 Orders API 1 and 3 high priority") == 1
    assert "\nv2\n" in preview and files.every_byte() == before
    data = cli.data("tasks", "import", ".taskmaster/tasks/tasks.json")
    assert [data[key] for key in ("kind", "imported", "updated", "skipped")] == ["task-master", 4, 0, 0]
    assert [one["status"] for one in data["tasks"]] == ["completed", "pending", "pending", "review"]
    fax = by_title(cli)["Fax orders"]
    assert fax["origin"] == {"file": ".taskmaster/tasks/tasks.json", "id": "3"}
    assert "cancelled" in fax["hold"]["reason"]
    assert needs(cli) == {"Orders API": ["Schema", "Fax orders"], "Fax orders": ["Schema"]}
    monkeypatch.chdir(files.root / ".taskmaster/docs")
    again = cli.data("tasks", "import", "../tasks/tasks.json")
    assert (again["changed"], again["skipped"]) == (False, 4)
    assert all((files.root / name).read_text() == text for name, text in plan.TASK_MASTER.items())


def test_importing_again_updates_what_is_not_started_and_keeps_what_was_done_here(cli, files):
    files.write([task("own", "Own")])
    done, later = {"status": "closed"}, {"status": "deferred"}
    first = [issue("a", "Az"), issue("b", "Bz", ("blocks", "a")), issue("c", "Cz"), issue("d", "Dz", **done)]
    beads(
        files,
        *first,
        issue("e", "Ez", **later),
        issue("f", "Fz", **later),
        issue("g", "Gg"),
        issue("h", "Hh"),
    )
    cli.data("tasks", "import", "i.jsonl")
    cli.data("tasks", "update", "Bz", "--depends-on", "Own", "--priority", "low")
    cli.data("tasks", "hold", "Bz", "--reason", "Mine")
    cli.data("tasks", "update", "Cz", "--status", "review")
    cli.data("tasks", "update", "Dz", "--status", "pending")
    cli.data("tasks", "unhold", "Ez")
    files.update(by_title(cli)["Hh"]["id"], lock=lock())
    beads(
        files,
        issue("a", "Az, reworded", ("blocks", "b"), priority=1),
        issue("n", "New", ("blocks", "c")),
        issue("b", "Bz"),
        issue("c", "Cz, reworded", **done),
        first[3],
        issue("e", "Ez", **later),
        issue("f", "Fz", **done),
        issue("h", "Hh", description="Too late"),
    )
    ended = cli("tasks", "import", "i.jsonl")
    assert "Imported 1 task; updated 3; 4 were there already." in ended.out
    assert "started here as “Cz”" in ended.err and "kept here: “Gg”" in ended.err
    tasks = by_title(cli)
    assert list(tasks)[:4] == ["Own", "Az, reworded", "New", "Bz"]
    assert needs(cli) == {"Az, reworded": ["Bz"], "New": ["Cz"], "Bz": ["Own"]}
    assert [tasks[key]["status"] for key in ("Cz", "Dz", "Fz")] == ["review", "pending", "completed"]
    assert {title: one["hold"] for title, one in tasks.items() if one["hold"]} == {"Bz": {"reason": "Mine"}}
    assert [tasks[key]["priority"] for key in ("Az, reworded", "Bz")] == ["high", "low"]
    assert not tasks["Hh"]["description"] and not cli.data("tasks", "import", "i.jsonl")["changed"]


def test_an_update_that_would_close_a_cycle_with_a_task_from_here_is_left_out(cli, files):
    beads(files.write([task("own", "Own")]), issue("a", "Az"), issue("b", "Bz"))
    cli.data("tasks", "import", "i.jsonl")
    cli.data("tasks", "update", "Az", "--depends-on", "Own")
    cli.data("tasks", "update", "Own", "--depends-on", "Bz")
    beads(files, issue("a", "Az"), issue("b", "Bz", ("blocks", "a")), issue("c", "Cz"))
    ended = cli("tasks", "import", "i.jsonl")
    assert "would make a cycle" in ended.err and "Cz" in by_title(cli) and "Bz" not in needs(cli)


def test_a_plan_that_is_numbered_anew_or_replaced_is_not_mistaken_for_the_old_one(cli, files):
    name = ".kiro/specs/a/tasks.md"
    write_plan(
        files.write().root,
        {name: "- [ ] 1. Build\n- [ ] 2. Ship\n", "prd.json": prd({"id": 1, "title": "Old"})},
    )
    for path in (".kiro", "prd.json"):
        cli.data("tasks", "import", path)
    cli.data("tasks", "update", "Ship", "--status", "completed")
    cli.data("sections", "rename", "a", "Renamed")
    newer = prd({"id": 1, "title": "Next"}, branch="other")
    write_plan(files.root, {name: "- [ ] 1. Build\n- [ ] 2. Test\n- [ ] 3. Ship\n", "prd.json": newer})
    for path in (".kiro", "prd.json"):
        assert cli.data("tasks", "import", path)["imported"] == 1
    tasks = by_title(cli)
    ids = {title: one["origin"] and one["origin"]["id"] for title, one in tasks.items()}
    assert ids == {"Build": "1", "Test": "2", "Ship": "3", "Old": None, "Next": "1"}
    assert [one["name"] for one in files.read()["sections"]] == ["Renamed", "wishlist", "other"]


def test_grouping_after_the_steps_are_in_adds_nothing_twice(cli, files):
    write_plan(files.write().root, plan.SPEC_KIT | plan.OPENSPEC)
    for path, first, second in (("specs", ["--group"], []), ("openspec", [], ["--group"])):
        assert cli.data("tasks", "import", path, *first)["imported"] == 4
        ended = cli("tasks", "import", path, *second)
        assert "Imported 0 tasks" in ended.out and "grouped the other way" in ended.err


def test_what_was_completed_here_and_purged_does_not_come_back(cli, files):
    write_plan(files.write().root, plan.OPENSPEC)
    beads(files, issue("a", "Release"), issue("b", "Bz", ("blocks", "a")))
    for path, title in (("i.jsonl", "Release"), ("openspec", "Fill it")):
        cli.data("tasks", "import", path)
        cli.data("tasks", "update", title, "--status", "completed")
        cli.data("purge", "tasks", "--yes")
        assert title not in by_title(cli) and not cli.data("tasks", "import", path)["changed"]
    beads(files, issue("a", "Release"), issue("b", "Bz", ("blocks", "a")), issue("c", "Release"))
    assert (
        "Imported 1 task; 1 was there already; 1 completed and purged"
        in cli("tasks", "import", "i.jsonl").out
    )
    assert not needs(cli)


def test_one_file_of_a_backlog_is_the_same_task_as_in_its_folder(cli, files):
    write_plan(files.write().root, plan.BACKLOG)
    one = ("tasks", "import", "backlog/tasks/back-4.10 - Count.md", "--as", "auto")
    assert [cli.data(*words)["imported"] for words in (one, ("tasks", "import", "backlog"), one)] == [1, 2, 0]


def test_a_task_that_is_left_out_passes_its_dependencies_on(cli, files):
    beads(files.write(), issue("a", "A"), issue("b", "B", ("blocks", "a")), issue("c", "C", ("blocks", "b")))
    project = files.open()
    outline = read_plan(project, Path("i.jsonl"))
    import_plan(project, outline, left_out={outline.tasks[1].origin})
    assert (list(by_title(cli)), needs(cli)) == (["A", "C"], {"C": ["A"]})


def test_markdown_is_a_checklist_unless_told_and_what_makes_no_sense_is_refused(cli, files):
    write_plan(
        files.write().root, plan.HEADINGS | plan.RALPH | plan.KIRO | {"TODO": "- [ ] One\n", "x.json": "{}"}
    )
    before = files.every_byte()
    ended = cli("tasks", "import", "docs/SPEC.md", "--dry-run")
    assert "Imported 4 tasks" in ended.out and "try `--as headings`" in ended.err
    assert cli.data("tasks", "import", "TODO", "--dry-run")["kind"] == "checklist"
    for words, code in {
        ("docs/SPEC.md", "--as", "auto", "--link"): "INVALID_ARGUMENTS",
        ("TODO", "--group"): "INVALID_ARGUMENTS",
        ("x.json",): "INVALID_ARGUMENTS",
        (".",): "AMBIGUOUS",
        (".", "--as", "beads"): "BROKEN_FILE",
        ("TODO", "--as", "ralph"): "BROKEN_FILE",
    }.items():
        assert cli.failure("tasks", "import", *words)[1] == code
    assert files.every_byte() == before


def test_one_broken_plan_in_a_folder_imports_none(cli, files):
    write_plan(files.write().root, plan.KIRO | {".kiro/specs/z/tasks.md": "<!--\n- [ ] 1. Hidden\n"})
    assert "z/tasks.md, line 1" in cli("tasks", "import", ".kiro/specs").err and not by_title(cli)


def test_init_names_the_plans_that_it_finds_and_imports_those_agreed_to(cli, files, tmp_path_factory):
    texts = plan.KIRO | {".kiro/specs/b/tasks.md": "- [x] 1. B\n", "prd.json": "{"}
    write_plan(unseen := tmp_path_factory.mktemp("unseen"), texts)
    ended = cli("init", "--yes", "--project", unseen)
    assert "Kiro, 2 plans, 5 open of 7 tasks; `steroids-tui tasks import .kiro/specs --as kiro`" in ended.out
    assert "prd.json cannot be imported" in ended.out
    assert cli.data("tasks", "list", "--project", unseen)["total"] == 0
    write_plan(asked := tmp_path_factory.mktemp("asked"), texts)
    with on_terminal(Files(asked), "init") as terminal:
        terminal.wait_for("5 open of 7 tasks. Import them?")
        terminal.type("y\n")
        assert terminal.finish()[0] == 0
    assert len(Files(asked).column("id")) == 7


def test_a_spec_is_asked_about_before_it_is_taken_for_a_checklist(cli, files, monkeypatch):
    asked = []
    monkeypatch.setattr("steroids_tui.cli.groups.plans.can_ask", lambda: True)
    for words, answer, kind in (
        (["docs/SPEC.md"], True, "spec"),
        (["docs/SPEC.md"], False, "checklist"),
        (["docs/SPEC.md", "--yes"], None, "checklist"),
        (["TODO.md"], None, "checklist"),
    ):
        write_plan(files.write().root, plan.HEADINGS | {"TODO.md": "- [ ] One\n"})
        monkeypatch.setattr(
            "steroids_tui.cli.groups.plans.agrees", lambda text, so=answer: asked.append(text) or so
        )
        assert cli("tasks", "import", *words).code == 0
        assert ("Sign-up" in by_title(cli)) == (kind == "spec") and by_title(cli)
    assert len(asked) == 2 and asked[0].startswith("docs/SPEC.md looks like a spec.")

    preview = cli("tasks", "import", "docs/SPEC.md", "--as", "headings", "--dry-run").out
    assert preview.count("Sign-up") == 2 and "sign-up" not in preview
