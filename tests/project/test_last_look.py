from steroids_tui.project.last_look import read_last_look, save_last_look
from tests.builders import NOW


def test_the_time_is_kept_in_the_home_for_each_project_and_may_be_damaged(files, home):
    save_last_look(files.root, NOW)

    assert read_last_look(files.root) == NOW
    assert read_last_look(files.root / "other") is None
    assert not files.every_byte()
    (record,) = (home / ".steroids").rglob("*.json")
    for damage in ("{", "[]", '{"lastLookedAt": {}}'):
        record.write_text(damage)
        assert read_last_look(files.root) is None
