import json

from steroids_tui.project.hooks.jobs import HookResult, append_result, log_path, read_log


def test_an_odd_line_is_read_if_it_can_be_and_hides_no_other(tmp_path):
    result = HookResult(
        "ping", "task.created", "Cart", "2026-03-10T12:00:00Z", 1.5, True, "answered 200", "", 2
    )
    append_result(tmp_path, result)
    odd = [result._asdict() | {"later": 1, "attempts": "2"}, result._asdict() | {"seconds": "n/a"}, [], {}]
    with log_path(tmp_path).open("a") as file:
        file.writelines(f"{json.dumps(line)}\n" for line in odd)
    warnings = []
    assert read_log(tmp_path, warnings.append) == [result, result]
    assert "3 damaged lines" in warnings[0]
