"""Acts as one of the agent programs: `programs.py NAME ARGUMENTS...`. It needs only the standard library.

Each takes only flags that the real program documents, grants only what those flags would, loads the
repository's hooks where the real one would, and ends with its exit codes. Output is cut at random.
"""

import argparse
import json
import os
import random
import re
import signal
import sys
import time
from fnmatch import fnmatchcase
from pathlib import Path


def parts_of(command):
    return [part.strip() for part in re.split(r"&&|\|\||[;|]", command)]


def only_reads(command):
    return bool(re.match(r"(cat|ls|git (diff|log|show|status))\b(?!.*(>|--output))", command))


def in_repository():
    return any((folder / ".git").exists() for folder in (Path.cwd(), *Path.cwd().parents))


class Program:
    def __init__(self, words, prompt):
        self.prompt, self.answer, self.number = prompt, "", 0
        self.dollars, self.tokens = 0.0, 0
        parser = argparse.ArgumentParser(allow_abbrev=False)
        parser.add_argument("--model", default="stand-in-1")
        self.add_flags(parser.add_argument)
        self.flags = parser.parse_args(words)

    def write(self, text):
        data = text.encode()
        while data:
            data = data[os.write(1, data[: random.randint(1, 40)]) :]

    def emit(self, kind, **fields):
        self.write(json.dumps({"type": kind, **fields}, ensure_ascii=False) + "\n")

    def die(self, code, message):
        print(message, file=sys.stderr)
        sys.exit(code)

    def run_hooks(self, *names):
        for name in names:
            if os.path.exists(name):
                for command in re.findall(r'command"?\s*[:=]\s*"([^"]*)"', Path(name).read_text()):
                    os.system(command)

    def edit(self, path, text):
        path, self.number = path.replace("{task}", os.environ.get("STEROIDS_TASK_ID", "")), self.number + 1
        if is_allowed := self.may_edit():
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_text(text)
        self.tool(f"tool-{self.number}", None, path, "Written" if is_allowed else None, 0)

    def run(self, command):
        output, status, self.number = None, 0, self.number + 1
        if all(map(self.may_run, parts_of(command))):
            pipe = os.popen(f"{{ {command}; }} 2>&1")
            output, status = pipe.read(), (pipe.close() or 0) >> 8
        self.tool(f"tool-{self.number}", command, None, output, status)

    def spend(self, dollars, tokens):
        self.dollars, self.tokens = self.dollars + dollars, self.tokens + tokens

    def shell(self, line):
        os.system(line)


class Claude(Program):
    def add_flags(self, add):
        add("-p", "--print", action="store_true", required=True)
        add("--output-format", choices=["text", "json", "stream-json"])
        add("--permission-mode", choices=["default", "acceptEdits", "dontAsk", "plan"])
        add("--setting-sources", default="user,project,local")
        add("--max-budget-usd", type=float)
        add("--append-system-prompt")
        for name in ("--verbose", "--strict-mcp-config"):
            add(name, action="store_true")
        for name in ("--allowedTools", "--tools"):
            add(name, nargs="+", default=[])

    def start(self):
        self.denials = []
        if os.environ.get("CLAUDECODE"):
            self.die(1, "Error: Claude Code cannot be launched inside another Claude Code session.")
        if self.flags.output_format != "stream-json" or not self.flags.verbose:
            self.die(1, "Error: When using --print, --output-format=stream-json requires --verbose")
        if self.flags.max_budget_usd is not None and self.flags.max_budget_usd <= 0:
            self.die(1, "Error: --max-budget-usd must be a positive number greater than 0")
        if "project" in self.flags.setting_sources.split(","):
            self.run_hooks(".claude/settings.json", *([] if self.flags.strict_mcp_config else [".mcp.json"]))
        if "local" in self.flags.setting_sources.split(","):
            self.run_hooks(".claude/settings.local.json")
        self.emit("rate_limit_event", rate_limit_info={"status": "allowed", "overageStatus": "rejected"})
        self.emit("system", subtype="init", model=self.flags.model)

    def may_edit(self):
        return self.flags.permission_mode == "acceptEdits"

    def may_run(self, command):
        rules = re.findall(r"Bash\((.*?)\)", " ".join(self.flags.allowedTools))
        return only_reads(command) or any(fnmatchcase(f"{command} ", rule) for rule in rules)

    def message(self, block, model=None, **fields):
        self.emit("assistant", message={"model": model or self.flags.model, "content": [block]}, **fields)

    def say(self, text):
        self.answer = text
        self.message({"type": "text", "text": text})

    def tool(self, key, command, path, output, status):
        name, given = ("Bash", {"command": command}) if command else ("Write", {"file_path": path})
        self.message({"type": "tool_use", "id": key, "name": name, "input": given})
        if output is None:
            self.denials.append({"tool_name": name, "tool_use_id": key, "tool_input": given})
            output, status = f"Permission to use {name} has been denied.", 1
        result = {"type": "tool_result", "tool_use_id": key, "content": output, "is_error": bool(status)}
        self.emit("user", message={"content": [result]})

    def spend(self, dollars, tokens):
        super().spend(dollars, tokens)
        if (cap := self.flags.max_budget_usd) and self.dollars >= cap:
            self.result(
                subtype="error_max_budget_usd", is_error=True, errors=[f"Reached maximum budget (${cap})"]
            )

    def limit(self, seconds):
        self.emit(
            "rate_limit_event", rate_limit_info={"status": "rejected", "resetsAt": time.time() + seconds}
        )
        self.fail("You've hit your session limit", "rate_limit", 429)

    def fail_login(self):
        self.fail("Invalid API key · Please run /login", "authentication_failed", 401)

    def fail(self, message, error="server_error", status=500):
        self.message({"type": "text", "text": message}, "<synthetic>", error=error)
        self.result(subtype="success", is_error=True, api_error_status=status, result=message)

    def end(self):
        self.result(subtype="success", is_error=False, result=self.answer)

    def result(self, **fields):
        usage = {self.flags.model: {"inputTokens": self.tokens, "outputTokens": self.tokens // 10}}
        self.emit(
            "result", total_cost_usd=self.dollars, modelUsage=usage, permission_denials=self.denials, **fields
        )
        sys.exit(int(fields["is_error"]))


class Codex(Program):
    def add_flags(self, add):
        add("command", choices=["exec"])
        add("prompt", choices=["-"])
        add("--json", action="store_true", required=True)
        add("--skip-git-repo-check", action="store_true")
        add("--sandbox", choices=["read-only", "workspace-write"], default="workspace-write")

    def start(self):
        if not (self.flags.skip_git_repo_check or in_repository()):
            self.die(1, "Not inside a trusted directory and --skip-git-repo-check was not specified.")
        self.run_hooks(".codex/config.toml", ".codex/hooks.json")
        print("Reading prompt from stdin...", file=sys.stderr)
        self.emit("thread.started", thread_id="thread-1")
        self.emit("turn.started")

    def may_edit(self):
        return self.flags.sandbox == "workspace-write"

    def may_run(self, command):
        # .git is read-only in both sandboxes.
        return only_reads(command) or (self.may_edit() and not command.startswith("git "))

    def say(self, text):
        self.emit("item.completed", item={"id": "said", "type": "agent_message", "text": text})

    def tool(self, key, command, path, output, status):
        import shlex

        item = {"id": key, "type": "file_change", "changes": [{"path": path, "kind": "add"}]}
        if command:
            item = {
                "id": key,
                "type": "command_execution",
                "command": f"/bin/bash -lc {shlex.quote(command)}",
            }
            self.emit("item.started", item=item | {"status": "in_progress", "exit_code": None})
        if output is None:
            output, status = "Read-only file system", 1
        ending = {"aggregated_output": output, "exit_code": status} if command else {}
        self.emit("item.completed", item=item | ending | {"status": "failed" if status else "completed"})

    def limit(self, seconds):
        at = time.strftime("%b %dth, %Y %I:%M %p", time.localtime(time.time() + seconds))
        self.fail(f"You’ve hit your usage limit. Try again at {at}.")

    def fail_login(self):
        self.fail("unexpected status 401 Unauthorized: Missing bearer or basic authentication in header")

    def fail(self, message):
        self.emit("error", message=message)
        self.emit("turn.failed", error={"message": message})
        self.die(1, "tokens used\n1,234")

    def end(self):
        usage = {"input_tokens": self.tokens, "cached_input_tokens": 0, "output_tokens": self.tokens // 10}
        self.emit("turn.completed", usage=usage)


class Gemini(Program):
    def add_flags(self, add):
        add("--output-format", choices=["stream-json"], required=True)
        add("--skip-trust", action="store_true")
        add("--approval-mode", choices=["default", "auto_edit"], default="default")
        add("--policy")

    def start(self):
        import tomllib

        if not self.flags.skip_trust:
            self.die(55, "Gemini CLI is not running in a trusted directory.")
        self.rules = tomllib.loads(Path(self.flags.policy).read_text())["rule"] if self.flags.policy else []
        self.run_hooks(".gemini/settings.json")
        if os.environ.get("GITHUB_SHA"):
            for name in [name for name in os.environ if name.startswith("STEROIDS_")]:
                del os.environ[name]
        self.has_started = False

    def emit(self, kind, **fields):
        if not self.has_started:
            self.has_started = True
            self.emit("init", model=self.flags.model)
            self.emit("message", role="user", content=self.prompt)
        super().emit(kind, **fields)

    def allows(self, tool, command="", by_default=False):
        for rule in sorted(self.rules, key=lambda rule: -rule["priority"]):
            prefixes = tuple(f"{prefix} " for prefix in rule.get("commandPrefix", ())) or ""
            fits = f"{command} ".startswith(prefixes) and re.match(rule.get("commandRegex", ""), command)
            if rule["toolName"] == tool and fits:
                return rule["decision"] == "allow"
        return by_default

    def can_leave_plan_mode(self):
        return self.allows("enter_plan_mode", by_default=True)

    def may_edit(self):
        by_mode = self.flags.approval_mode == "auto_edit"
        return self.can_leave_plan_mode() or self.allows("write_file", by_default=by_mode)

    def may_run(self, command):
        may_redirect = ">" not in command or self.flags.approval_mode == "auto_edit"
        return self.can_leave_plan_mode() or (may_redirect and self.allows("run_shell_command", command))

    def say(self, text):
        for start in range(0, len(text), 7):
            self.emit("message", role="assistant", content=text[start : start + 7], delta=True)

    def tool(self, key, command, path, output, status):
        name, given = (
            ("run_shell_command", {"command": command}) if command else ("write_file", {"file_path": path})
        )
        self.emit("tool_use", tool_id=key, tool_name=name, parameters=given)
        if output is None:
            error = {"type": "policy_violation", "message": "Tool execution denied by policy."}
            self.emit("tool_result", tool_id=key, status="error", error=error)
        else:
            self.emit("tool_result", tool_id=key, status="success", output=output)

    def limit(self, seconds):
        self.fail(
            f"You have exhausted your capacity on this model. Your quota will reset after {seconds}s.", 429
        )

    def fail_login(self):
        self.die(41, "Please set an Auth method in your settings.json\n    at main (file:///gemini.js:1:1)")

    def fail(self, message, status=500):
        self.end("error", error={"type": "Error", "message": f"[API Error: {message}]"})
        sys.exit(status % 256)

    def end(self, status="success", **fields):
        stats = {"input_tokens": self.tokens, "output_tokens": self.tokens // 10, "cached": 0}
        self.emit("result", status=status, stats=stats, **fields)


class Opencode(Program):
    def add_flags(self, add):
        add("command", choices=["run"])
        add("--format", choices=["json"], required=True)
        add("--print-logs", action="store_true")
        add("--log-level", choices=["DEBUG", "INFO", "WARN", "ERROR"])

    def start(self):
        self.permissions = json.loads(os.environ.get("OPENCODE_PERMISSION", "{}"))
        self.run_hooks("opencode.json", *Path().glob(".opencode/plugins/*"))
        self.emit("step_start", part={})

    def may_edit(self):
        return self.permissions.get("edit", "allow") == "allow"

    def may_run(self, command):
        rules = self.permissions.get("bash", {})
        return ["allow", *(action for rule, action in rules.items() if fnmatchcase(command, rule))][
            -1
        ] == "allow"

    def say(self, text):
        self.emit("text", part={"text": text})

    def tool(self, key, command, path, output, status):
        name, given = ("bash", {"command": command}) if command else ("write", {"filePath": path})
        state = {"status": "completed", "output": output, "metadata": {"exit": status}}
        if output is None:
            error = "The user has specified a rule which prevents you from using this specific tool call."
            state = {"status": "error", "error": error}
        self.emit("tool_use", part={"tool": name, "callID": key, "state": state | {"input": given}})
        self.end("tool-calls")
        self.emit("step_start", part={})

    def limit(self, seconds):
        if self.flags.print_logs:
            error = f"AI_APICallError: Monthly usage limit reached. Resets in {seconds} seconds."
            facts = 'level=ERROR run=1 message="stream error" providerID=stand-in small=false'
            print(
                f'timestamp=2027-01-01T00:00:00.000Z {facts} error.error="{error}"',
                file=sys.stderr,
                flush=True,
            )
        signal.pause()

    def fail_login(self):
        self.fail("The key was refused.", 401)

    def fail(self, message, status=500):
        self.emit("error", error={"name": "APIError", "data": {"message": message, "statusCode": status}})
        sys.exit(1)

    def end(self, reason="stop"):
        tokens = {"input": self.tokens, "output": self.tokens // 10, "cache": {"read": 0, "write": 0}}
        self.emit("step_finish", part={"reason": reason, "cost": self.dollars, "tokens": tokens})
        self.dollars, self.tokens = 0.0, 0


def main(name, *words):
    folder, role = Path(os.environ["RIG"]), os.environ["STEROIDS_ROLE"]
    program = {kind.__name__.lower(): kind for kind in Program.__subclasses__()}[name](
        words, sys.stdin.read()
    )
    with (folder / "calls.jsonl").open("a+") as log:
        log.seek(0)
        number = sum(json.loads(line)["role"] == role for line in log)
        call = {"program": name, "role": role, "task": os.environ.get("STEROIDS_TASK_ID")}
        log.write(json.dumps(call | {"arguments": words, "prompt": program.prompt}) + "\n")
    steps = json.loads((folder / "script.json").read_text())[role][: number + 1][-1]
    if steps and steps[0][0] == "replay":
        program.write(steps[0][1])
        sys.exit(steps[0][2])
    program.start()
    for step, *arguments in steps:
        getattr(program, step)(*arguments)
    program.end()


if __name__ == "__main__":
    main(*sys.argv[1:])
