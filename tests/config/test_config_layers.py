import subprocess
import sys
from datetime import timedelta

import pytest

from steroids_tui.config.layers import config_stamp, load_config
from steroids_tui.config.masking import MASK
from steroids_tui.model.errors import BadArguments

GLOBAL_HOOKS = """\
hooks:
  - {name: log, event: task.created, type: script, command: log}
  - {name: chat.v2, event: task.completed, type: webhook, url: "https://example.test", headers: {Key: s3cret}}
  - {name: deploy, event: project.completed, type: script, command: deploy, timeout: 90}
"""


def test_defaults_need_no_file():
    config = load_config(None)
    assert (config.get("tui.theme"), config.origin("tui.theme")) == ("dark", "default")
    assert config.get("ai.coder") == {
        "provider": None,
        "model": None,
        "command": [],
        "output": None,
        "allow": [],
        "cli": None,
    }
    assert config.duration("runners.staleTimeout") == timedelta(minutes=5)
    assert config.duration("retention.completedTasks") is None
    assert config.problems == ()


def test_each_layer_lies_over_the_one_before(global_file, project_file):
    global_file.write("git: {remote: g, branch: g}\nwebui: {host: g, port: 1}\n")
    project_file.write("git: {branch: p}\nwebui: {host: p, port: 2}\n")
    environ = {"STEROIDS_WEBUI_HOST": "e", "STEROIDS_WEBUI_PORT": "3"}
    config = load_config(project_file.root, environ=environ, flags=["webui.port=4"])
    keys = ["git.remote", "git.branch", "webui.host", "webui.port"]
    assert [config.get(key) for key in keys] == ["g", "p", "e", 4]
    assert [config.origin(key) for key in keys] == ["global", "project", "env", "flag"]
    assert [layer.get("webui.port") for layer in config.layers] == [3000, 1, 2, 3, 4]
    assert [config.masked_by(key, "global") for key in keys] == [None, "project", "env", "flag"]
    assert [config.masked_by(key, "project") for key in keys] == [None, None, "env", "flag"]


def test_maps_merge_lists_replace_and_empty_values_do_not_override(global_file, project_file):
    global_file.write("tui: {views: {a: A, b: B}}\nprojects: {ignored: [x]}\ngit: {remote: g, branch: g}\n")
    project_file.write(
        "tui: {views: {b: 1}}\nprojects: {ignored: []}\ngit: {remote: '', branch: null}\nai:\n"
    )
    config = load_config(project_file.root, flags=["tui.views.c=C"])
    assert config.get("tui.views") == {"a": "A", "b": "1", "c": "C"}
    assert [config.origin(f"tui.views.{name}") for name in "abc"] == ["global", "project", "flag"]
    assert config.masked_by("tui.views", "global") is None
    assert config.get("projects.ignored") == []
    assert (config.get("git.remote"), config.get("git.branch"), config.problems) == ("g", "g", ())


def test_hooks_are_inherited_replaced_and_disabled_by_name(global_file, project_file):
    global_file.write(GLOBAL_HOOKS)
    project_file.write(
        "hooks:\n"
        "  - {name: own, event: task.created, type: script, command: own}\n"
        "  - {name: deploy, enabled: false}\n"
        "  - {name: log, event: task.updated, type: script, command: other, url: ignored}\n"
    )
    config = load_config(project_file.root)
    hooks = [
        (hook["name"], hook["enabled"], config.origin(("hooks", hook["name"])))
        for hook in config.get("hooks")
    ]
    assert hooks == [
        ("log", True, "project"),
        ("chat.v2", True, "global"),
        ("deploy", False, "project"),
        ("own", True, "project"),
    ]
    assert config.get("hooks.log.command") == "other"
    assert "url" not in config.get("hooks.log")
    assert [config.duration(f"hooks.{name}.timeout").seconds for name in ("log", "chat.v2")] == [60, 30]
    assert config.layer("global").get("hooks.deploy.timeout") == "90s"
    assert config.origin("hooks.1.url") == "global"
    assert config.masked_by("hooks.deploy.timeout", "global") == "project"
    assert config.problems == ()


def test_secrets_are_masked_only_for_showing(global_file):
    global_file.write(GLOBAL_HOOKS + "ai: {custom: {models: [{id: m, token: s3cret}]}}\n")
    config = load_config(None)
    assert "s3cret" not in repr(config.shown()) + repr(config)
    assert config.shown("hooks.chat.v2.headers") == {"Key": MASK}
    assert config.get("ai.custom.models.0.token") == "s3cret"


@pytest.mark.parametrize("name", ["STEROIDS_BACKUP_RETENTION_DAYS", "STEROIDS_BACKUP_RETENTIONDAYS"])
def test_a_variable_is_matched_against_the_schema(name, monkeypatch):
    monkeypatch.setenv(name, "9")
    assert load_config(None).get("backup.retentionDays") == 9


def test_other_variables_cause_no_warning():
    names = ["NO_HOOKS", "HOME", "TUI_SAMPLES", "RUNNER_ID", "OUTPUT", ""]
    environ = {f"STEROIDS_{name}": "1" for name in names} | {"STEROIDS_WEBUI_PORT": ""}
    config = load_config(None, environ=environ)
    assert (config.problems, config.layer("env").values) == ((), {})


def test_a_wrong_variable_is_reported_and_passed_over():
    config = load_config(None, environ={"STEROIDS_OUTPUT_FORMAT": "xml"})
    assert config.get("output.format") == "table"
    assert [problem.message for problem in config.problems] == [
        "STEROIDS_OUTPUT_FORMAT: output.format must be one of table, json, not “xml”."
    ]


@pytest.mark.parametrize(
    "flag", ["webui.port", "webui.port=0", "webui.port=", "nope=1", "=1", "hooks.0.name=x"]
)
def test_a_wrong_flag_is_an_error(flag):
    with pytest.raises(BadArguments):
        load_config(None, flags=[flag])


def test_values_cannot_be_changed_through_what_get_returns():
    config = load_config(None)
    config.get("projects.ignored").clear()
    assert "dist" in config.get("projects.ignored")


def test_a_project_in_the_home_folder_does_not_read_the_global_file_twice(global_file):
    global_file.write("git: {branch: g}\n")
    assert load_config(global_file.root).origin("git.branch") == "global"


def test_the_stamp_moves_with_either_file(global_file, project_file):
    stamps = [config_stamp(project_file.root)]
    for file in (global_file, project_file):
        file.write("git: {branch: x}\n")
        stamps.append(config_stamp(project_file.root))
    assert len({*stamps, config_stamp(project_file.root)}) == 3


def test_loading_imports_only_what_it_needs(global_file, pytestconfig):
    script = (
        "import sys; from steroids_tui.config.layers import load_config; load_config(None);"
        "print(*sorted({'pydantic', 'pydantic_core', 'ruamel', 'textual', 'filelock'} & sys.modules.keys()))"
    )

    def imported():
        return subprocess.check_output([sys.executable, "-c", script], cwd=pytestconfig.rootpath, text=True)

    assert imported() == "\n"
    global_file.write("webui: {port: 1}\n")
    assert imported() == "pydantic_core\n"
