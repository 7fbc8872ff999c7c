import codecs
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from steroids_tui.config.draft import ConfigDraft, EditConflict
from steroids_tui.config.layers import load_config
from steroids_tui.config.masking import MASK
from steroids_tui.config.rebasing import Clash
from steroids_tui.model.errors import BrokenFile, NoProject


def hooks(*items):
    return "hooks:\n" + "".join(f"  - {{name: {item}, enabled: false}}\n" for item in items)


def test_a_missing_file_and_folder_are_made_only_by_saving_a_change(global_file):
    draft = global_file.draft()
    draft.save()
    draft.set("tui.theme", "light")
    assert load_config(None).with_layer(draft.layer).get("tui.theme") == "light"
    assert not global_file.path.parent.exists()
    draft.save()
    assert (global_file.text, draft.is_changed) == ("tui:\n  theme: light\n", False)
    assert list(global_file.path.parent.iterdir()) == [global_file.path]


def test_the_project_file_needs_a_project():
    with pytest.raises(NoProject):
        ConfigDraft("project", None)


@pytest.mark.parametrize(("mark", "codec"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")])
def test_encoding_mode_and_symlink_survive(global_file, tmp_path, mark, codec):
    target = tmp_path / "dotfile.yaml"
    global_file.path.parent.mkdir()
    global_file.path.symlink_to(target)
    draft = global_file.draft(mark + "git:\r\n  branch: é\n".encode(codec))
    target.chmod(0o640)
    draft.set("git.branch", "ü")
    draft.save()
    assert target.read_bytes() == mark + "git:\r\n  branch: ü\n".encode(codec)
    assert global_file.path.is_symlink()
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_the_diff_shows_the_edit_and_no_secret(project_file):
    draft = project_file.draft(
        "# 🙂\nai:\n  custom:\n    models:\n    - token: old-s3cret # é\n      id: a\n"
    )
    draft.set("ai.custom.models.0", {"token": "new-s3cret", "id": "b"})
    assert draft.diff().splitlines()[-4:] == [
        f"-    - token: {MASK} # é",
        "-      id: a",
        f"+    - token: {MASK} # é",
        "+      id: b",
    ]


def test_edits_are_applied_to_what_is_on_disk_by_then(project_file):
    draft = project_file.draft("git:\n  branch: a\n  remote: a\ntui:\n  keys: {x: X}\n")
    draft.set("git.branch", "mine")
    draft.unset("tui.keys.x")
    draft.set("webui.port", 1)
    project_file.write(
        "# New.\ngit:\n  branch: 'a'\n  remote: theirs\ntui:\n  keys: {x: X, z: Z}\nx-new: 1.10\n"
    )
    draft.save()
    assert project_file.text == (
        "# New.\ngit:\n  branch: 'mine'\n  remote: theirs\n"
        "tui:\n  keys: {z: Z}\nx-new: 1.10\nwebui:\n  port: 1\n"
    )


@pytest.mark.parametrize("choice", ["mine", "theirs"])
def test_only_a_key_that_both_changed_is_asked_about(project_file, choice):
    draft = project_file.draft("git: {branch: a, remote: a}\n")
    draft.set("git", {"branch": "mine", "remote": "agreed", "prReviewers": ["me"]})
    project_file.write("git: {branch: theirs, remote: agreed}\n")
    with pytest.raises(EditConflict) as caught:
        draft.save()
    assert caught.value.clashes == (Clash("git.branch", "mine", "theirs"),)
    assert project_file.text == "git: {branch: theirs, remote: agreed}\n"
    draft.save({"git.branch": choice})
    assert project_file.text == f"git: {{branch: {choice}, remote: agreed, prReviewers: [me]}}\n"


def test_a_hook_edit_follows_its_hook(project_file):
    draft = project_file.draft(hooks("a", "b", "c"))
    draft.set("hooks.1.timeout", "5s")
    draft.unset("hooks.c")
    project_file.write(hooks("new", "c", "a", "b, event: task.created"))
    draft.save()
    assert project_file.text == (
        hooks("new", "a") + "  - {name: b, event: task.created, enabled: false, timeout: 5s}\n"
    )


def test_editing_a_hook_that_was_removed_meanwhile_is_a_clash(project_file):
    draft = project_file.draft(hooks("a", "b"))
    draft.set("hooks.b.timeout", "5s")
    project_file.write(hooks("a"))
    with pytest.raises(EditConflict) as caught:
        draft.refresh()
    assert [(clash.key, clash.theirs) for clash in caught.value.clashes] == [("hooks.b", None)]


def test_a_file_that_broke_meanwhile_is_not_overwritten_and_the_edits_are_kept(project_file):
    draft = project_file.draft("git: {branch: a}\n")
    draft.set("git.branch", "b")
    project_file.write("git: {branch: a\n")
    with pytest.raises(BrokenFile):
        draft.save()
    assert project_file.text == "git: {branch: a\n"
    project_file.write("git: {branch: a} # mended\n")
    draft.save()
    assert project_file.text == "git: {branch: b} # mended\n"


def test_writers_at_the_same_time_lose_nothing(project_file):
    drafts = [project_file.draft() for _ in range(8)]
    for number, draft in enumerate(drafts):
        draft.set(f"tui.views.view{number}", "is:locked")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(ConfigDraft.save, drafts))
    assert len(load_config(project_file.root).get("tui.views")) == 8
