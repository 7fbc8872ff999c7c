import shutil
import subprocess

import pytest


def test_setting_and_validating_keys(cli, shop):
    assert "Add --global" in cli("config", "set", "tui.keys.approve", "A").err
    assert "Did you mean approve?" in cli("config", "set", "tui.keys.aprove", "A", "--global").err
    assert cli.data("config", "get", "tui.keys")["value"] == {}

    half_a_swap = cli("config", "set", "tui.keys.approve", "x", "--global")
    assert (half_a_swap.code, "clashes with reject" in half_a_swap.err) == (0, True)
    assert cli("config", "validate").code == 3
    cli("config", "set", "tui.keys.reject", "a", "--global")
    assert cli("config", "validate").code == 0


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_completes_commands_flags_and_settings(cli):
    lines = {
        "ta": "tasks",
        "tasks appr": "approve",
        "tasks list --sta": "--status",
        "config get tui.th": "tui.theme",
    }
    script = cli("completion", "bash").out
    for line in lines:
        script += f"\nCOMP_WORDS=(steroids-tui {line}); COMP_CWORD={len(line.split())}"
        script += '; _shtab_steroids_tui; echo "${COMPREPLY[*]}"'
    ended = subprocess.run(["bash"], input=script, capture_output=True, text=True)
    assert ended.stdout.splitlines() == list(lines.values())


def test_the_other_shells_have_scripts_which_no_project_can_alter(cli, shop):
    (shop.folder / "config.yaml").write_text("output: {format: json}\nmisspelt: 1\n")
    assert cli("completion").out == ""
    assert cli("completion", "zsh").out.startswith("#compdef steroids-tui")
    assert "-a approve" in cli("completion", "fish").out
    assert cli.failure("completion", "csh")[0] == 2
