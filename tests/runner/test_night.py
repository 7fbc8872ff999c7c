from benchmarks.night import Kind, Night


def test_four_runners_take_forty_tasks_while_a_person_edits_the_checkout(tmp_path):
    night = Night(tmp_path, tasks=40, seed=1, runners=4)
    night.run(patience=600)
    assert night.faults() == []
    assert {task.kind for task in night.tasks} == set(Kind)
    assert set(night.events()) == {"conflict", "red", "failed-together"}

    # The judge finds each kind of fault.
    done = next(task.id for task in night.tasks if task.kind is Kind.COMMITS_NOTHING)
    (night.root / "work" / done).write_text("BROKEN\n")
    night.git("commit", "--message", f"Again\n\nTask: {done}", f"work/{done}")
    night.git("stash")
    found = "\n".join(night.faults())
    for words in ("with 2 commits", "fails the check", "edited.txt is not as", "had staged", "been moved"):
        assert words in found
