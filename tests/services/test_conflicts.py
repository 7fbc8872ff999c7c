"""Two real clones that change the state, and git merging them."""

import json
import random
import subprocess
from datetime import timedelta
from itertools import count, product

import pytest

from steroids_tui.model import changes
from steroids_tui.model.disputes import Decision
from steroids_tui.project import Project
from steroids_tui.services import conflicts
from tests.builders import NOW, TESTER, Files, dispute, section, task
from tests.effort import by_effort
from tests.ui.driver import opened


class Clone(Files):
    def git(self, *words, fails=False):
        identity = ["-c", "user.name=tester", "-c", "user.email=tester@example.com"]
        ended = subprocess.run(["git", *identity, *words], cwd=self.root, capture_output=True, text=True)
        assert bool(ended.returncode) == fails, ended.stdout + ended.stderr
        return ended.stdout + ended.stderr

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "Work")

    def edit(self, task_id, **members):
        """As another program would."""
        state = json.loads(self.tasks_path.read_text())
        next(one for one in state["tasks"] if one["id"] == task_id).update(members)
        self.tasks_path.write_text(json.dumps(state, indent=2) + "\n")

    def do(self, make, task_id=None, minutes=0):
        project = Project.open(self.root, actor=TESTER, clock=lambda: NOW + timedelta(minutes=minutes))

        def choose(snapshot):
            one = snapshot.tasks.get(task_id)
            return [make(one.id, one.revision) if one else make(snapshot)]

        return project.apply(choose, partly=True)

    def add(self, task_id, section_id=None):
        self.do(lambda _: changes.AddTask(f"Task {task_id}", section_id, task_id=task_id))


@pytest.fixture
def clones(files, tmp_path):
    """Ours is `files`, and has theirs as its remote."""
    ours, theirs = Clone(files.root), Clone(tmp_path / "their clone")
    tasks = [task("a", status="review"), task("b", section="s"), task("c", extra={"kept": 1.50}), task("d")]
    ours.write(tasks, [section("s", "Shop"), section("empty", "Empty")], [dispute("old", "d")])
    ours.git("init", "--initial-branch", "main")
    ours.commit()
    ours.git("clone", ".", str(theirs.root))
    ours.git("remote", "add", "origin", str(theirs.root))
    return ours, theirs


def merge(ours, theirs, *, fails=False):
    ours.commit()
    theirs.commit()
    return ours.git("pull", "--no-rebase", "--no-edit", "origin", "main", fails=fails)


WAYS = ["merge", "rebase", "cherry-pick", "stash"]


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("how", "has_driver"), [*product(by_effort(["merge"], WAYS), [True]), *product(WAYS, [False])]
)
def test_two_new_tasks_and_disputes_merge_however_git_brings_them_together(clones, cli, how, has_driver):
    ours, theirs = clones
    if has_driver:
        assert "conflicts install" in cli("doctor").out
        assert [cli.data("conflicts", "install")["changed"] for _ in range(2)] == [True, False]
        assert "conflicts install" not in cli("doctor").out and not ours.git("status", "--porcelain")
    for clone, name in ((ours, "mine"), (theirs, "other")):
        clone.add(name)
        clone.do(lambda *seen, name=name: changes.OpenDispute(*seen, f"Why {name}"), name)
    theirs.commit()
    ours.git("fetch", "origin")
    if how == "stash":
        ours.git("add", "--all")
        ours.git("stash")
        ours.git("merge", "origin/main")
    else:
        ours.commit()
    ours.git(*(["stash", "pop"] if how == "stash" else [how, "origin/main"]), fails=not has_driver)
    if not has_driver:
        assert "conflicts resolve" in cli("tasks", "list").err
        before = ours.tasks_path.read_bytes()
        assert len(cli("conflicts", "resolve", "--dry-run", "--json").envelope["data"]["files"]) == 3
        assert ours.tasks_path.read_bytes() == before
        copies = cli("conflicts", "resolve").err.rpartition(" are in ")[2].strip().removesuffix(".")
        assert (ours.root / copies / "tasks.json").read_bytes() == before
    assert not ours.git("ls-files", "--unmerged", "--others", "--exclude-standard")
    assert sorted(ours.column("id")) == ["a", "b", "c", "d", "mine", "other"]
    assert sorted(one["taskId"] for one in ours.disputes()) == ["d", "mine", "other"]
    log = (ours.root / "dispute.md").read_text()
    assert all(text in log for text in ("## Open (3)", "Why mine", "Why other")) and "<<<" not in log


def test_untouched_records_keep_their_bytes_and_the_later_decision_stands(clones, cli):
    ours, theirs = clones
    cli.data("conflicts", "install")
    odd = '{ "id":"odd",   "title" : "\\u00e9", "status":"pending", "n": 1.50 }'
    theirs.tasks_path.write_text(theirs.tasks_path.read_text().replace('"tasks": [', f'"tasks": [{odd},'))
    theirs.do(lambda *seen: changes.Reject(*seen, "Not yet"), "a", minutes=2)
    ours.do(changes.Approve, "a", minutes=1)
    ours.do(lambda _: changes.AddNote("a", "A note is no decision"), minutes=3)
    for clone, name in ((ours, "1"), (theirs, "2")):
        clone.do(lambda _, name=name: changes.AddSection("New", name))
        clone.add(f"new{name}", name)
    merge(ours, theirs)
    assert odd in ours.tasks_path.read_text()
    assert ours.task("a")["status"] == "in_progress"
    assert [one["status"] for one in ours.task("a")["audit"]] == ["completed", "in_progress", "completed"]
    assert ours.column("id") == ["odd", "a", "b", "c", "d", "new1", "new2"]
    assert ours.column("sectionId")[-2:] == ["1", "1"] and cli.data("conflicts")["clashes"] == []


def clashing(ours, theirs):
    conflicts.install_driver(ours.open())
    for clone, title, decision in ((ours, "Mine", Decision.CODER), (theirs, "Theirs", Decision.REVIEWER)):
        clone.do(lambda *seen, title=title: changes.EditTask(*seen, {"title": title}), "b")
        seen = clone.open().load().disputes["old"].revision
        clone.do(
            lambda _, how=decision, seen=seen: changes.ResolveDispute("old", seen, None, how),
            minutes=len(title),
        )
    ours.do(changes.DeleteTask, "c")
    theirs.do(lambda *seen: changes.EditTask(*seen, {"description": "Still needed"}), "c")
    ours.do(lambda _: changes.DeleteSection("empty", "Empty"))
    theirs.add("e", "empty")
    return merge(ours, theirs)


def test_a_clash_keeps_both_versions_until_a_person_chooses(clones, cli):
    ours, _ = clones
    said = clashing(*clones)
    assert "Task “Mine” has two versions of its title" in said and "conflicts list" in said
    assert "conflicts list" in cli("tasks", "list").err
    listed = cli("conflicts", "--json").envelope["data"]["clashes"]
    assert [(one["id"], one["fields"][:1]) for one in listed] == [
        ("empty", []),
        ("b", ["title"]),
        ("c", []),
        ("old", ["resolution"]),
    ]
    assert "Version 2: Theirs" in cli("conflicts").out
    assert cli("tasks", "next", "--json").envelope["data"]["task"]["id"] == "a"
    assert "two versions" in cli("tasks", "show", "b").out
    assert cli("conflicts", "choose", 5, 1).code == 4
    for version in (1, 2, 2, 2):
        assert cli("conflicts", "choose", 1, version).code == 0
    assert (ours.task("b")["title"], ours.column("id")) == ("Theirs", ["a", "b", "d", "e"])
    assert "clashes" not in ours.tasks_path.read_text() and cli.data("conflicts")["clashes"] == []


async def test_the_banners_key_merges_and_asks_about_each_clash(clones):
    ours, theirs = clones
    ours.edit("b", title="Mine")
    theirs.edit("b", title="Theirs")
    merge(ours, theirs, fails=True)
    async with opened(ours) as app:
        await app.sees("conflict markers. Press M")
        assert "conflicts resolve" not in app.prose
        await app.press("M")
        await app.sees("two versions of its title")
        await app.press("2")
        await app.sees("Chose a version")
    assert ours.task("b")["title"] == "Theirs" and not ours.git("ls-files", "--unmerged")


@pytest.mark.parametrize("fault", ['"title": "Task b", "title": "Again"', '"title": "Task b",,', "removed"])
def test_what_cannot_be_merged_safely_is_an_ordinary_conflict(clones, cli, fault):
    ours, theirs = clones
    cli.data("conflicts", "install")
    ours.add("mine")
    theirs.add("other")
    if fault == "removed":
        ours.git(
            "config", "merge.steroids-tui.driver", "/gone" + ours.git("config", "merge.steroids-tui.driver")
        )
    else:
        theirs.tasks_path.write_text(theirs.tasks_path.read_text().replace('"title": "Task b"', fault))
    said = merge(ours, theirs, fails=True)
    text = ours.tasks_path.read_text()
    assert all(part in text for part in ("<<<<<<<", "Task mine", "Task other"))
    if fault != "removed":
        assert "their side" in said and "their side" in cli("conflicts", "resolve").err
        assert ours.tasks_path.read_text() == text


def test_a_conflict_that_was_resolved_by_hand_is_not_overwritten(clones, cli):
    ours, theirs = clones
    ours.add("mine")
    theirs.add("other")
    merge(ours, theirs, fails=True)
    ours.write([task("by-hand")])
    assert cli.failure("conflicts", "resolve") == (1, "INVALID_STATE") and ours.column("id") == ["by-hand"]
    assert cli("conflicts", "resolve", "--force").code == 0 and len(ours.column("id")) == 6


def titles_offered(clone):
    return [[one["title"] for one in clash.versions] for clash in conflicts.list_clashes(clone.open())]


def choose_title(clone, title):
    (clash,) = conflicts.list_clashes(clone.open())
    conflicts.choose(clone.open(), clash, {"title": title})


def test_clones_that_merge_each_other_lose_no_choice(clones):
    ours, theirs = clones

    def exchange():
        for clone in clones:
            clone.commit()
        for clone in clones:
            clone.git("fetch", "origin")
        return [clone.git("merge", "--no-edit", "origin/main") for clone in clones]

    for clone, title in zip(clones, ("Mine", "Theirs"), strict=True):
        conflicts.install_driver(clone.open())
        clone.edit("b", title=title)
    exchange()
    choose_title(ours, "Theirs")
    choose_title(theirs, "Mine")
    exchange()
    assert [sorted(*titles_offered(clone)) for clone in clones] == [["Mine", "Theirs"]] * 2

    choose_title(ours, "Theirs")
    said, _ = exchange()
    assert [(clone.task("b")["title"], titles_offered(clone)) for clone in clones] == [("Theirs", [])] * 2
    assert "two versions" not in said


def test_a_clash_offers_each_sides_latest_and_line_ends_stay_ours(clones):
    ours, theirs = clones
    conflicts.install_driver(ours.open())
    ours.edit("b", title="Mine")
    for title in ("First", "Second"):
        theirs.edit("b", title=title)
        theirs.tasks_path.write_bytes(theirs.tasks_path.read_bytes().replace(b"\n", b"\r\n"))
        merge(ours, theirs)
    assert titles_offered(ours) == [["Mine", "Second"]] and b"\r" not in ours.tasks_path.read_bytes()
    ours.edit("b", title="Both")
    assert titles_offered(ours) == [["Mine", "Second", "Both"]]
    choose_title(ours, "Both")
    assert (ours.task("b")["title"], titles_offered(ours)) == ("Both", [])


def random_edits(clone, chance, minutes):
    for minute in (next(minutes) for _ in range(12)):
        ids, word = clone.column("id"), f"w{minute}"
        if not ids:
            return
        key, other = chance.choice(ids), chance.choice(ids)
        status, field = (
            chance.choice(["pending", "review", "completed"]),
            chance.choice(["title", "description"]),
        )
        on_task = [
            lambda *seen: changes.SetStatus(*seen, status, word),  # noqa: B023
            lambda *seen: changes.EditTask(*seen, {field: word}),  # noqa: B023
            lambda *seen: changes.MoveTask(*seen, chance.choice(["s", "empty", None])),
            lambda *seen: changes.OpenDispute(*seen, word),  # noqa: B023
            lambda *seen: changes.ReorderTask(seen[0], other, before=True),  # noqa: B023
            changes.DeleteTask,
        ]
        match chance.randrange(10):
            case 6 | 7:
                clone.add(word)
            case 8:
                clone.do(lambda _: changes.AddSection(word, word))  # noqa: B023
            case 9:
                clone.edit(key, **{chance.choice(["mine", "extra"]): {chance.choice("xy"): word}})
            case kind:
                clone.do(on_task[kind], key, minute)


def records(clone):
    state = json.loads(clone.tasks_path.read_text())
    return {one["id"]: one for one in (*state["sections"], *state["tasks"], *clone.disputes())}


def versions_of(record, field):
    clashes = [one for one in record.get("clashes", []) if field in one["fields"]]
    return [record.get(field), *(version.get(field) for one in clashes for version in one["versions"])]


def holds(whole, part, old):
    """Whether a value has what one side changed."""
    if isinstance(whole, dict) and isinstance(part, dict):
        return all(whole.get(key) == value for key, value in part.items() if value != (old or {}).get(key))
    return whole == part


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(by_effort(1, 4, 200)))
def test_random_edits_merge_either_way_round_and_lose_nothing(clones, seed):
    chance, base = random.Random(seed), records(clones[0])
    for first, clone in enumerate(clones):
        conflicts.install_driver(clone.open())
        random_edits(clone, chance, count(first, 2))
        clone.commit()
        clone.git("branch", "before")
    sides = [records(clone) for clone in clones]
    for clone in clones:
        clone.git("pull", "--no-rebase", "--no-edit", "origin", "before")
    results = [records(clone) for clone in clones]
    for merged in results:
        for side, other in (sides, sides[::-1]):
            for key in base.keys() - side.keys():
                is_untouched = other.get(key, base[key]) == base[key]
                assert key not in merged if is_untouched else None in merged[key]["clashes"][-1]["versions"]
            for key, record in side.items():
                old = base.get(key, {})
                assert key in merged or record == old
                for field in (one for one in record.keys() | old.keys() if record.get(one) != old.get(one)):
                    if field == "audit":
                        assert all(entry in merged[key]["audit"] for entry in record["audit"])
                    elif field != "status" or "audit" not in record:
                        kept = versions_of(merged[key], field)
                        assert any(holds(one, record.get(field), old.get(field)) for one in kept), (
                            key,
                            field,
                        )
        for record in merged.values():
            moves = [one for one in record.get("audit", []) if one["status"] != one["previousStatus"]]
            assert not moves or record["status"] == moves[-1]["status"]
    one, other = results
    assert one.keys() == other.keys()
    for key, record in one.items():
        for field in record.keys() - {"clashes"}:
            assert record[field] in versions_of(other[key], field)
