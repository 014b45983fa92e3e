"""What guards cost a tool call, and with a file of labelled calls, how many they judge rightly.

    python benchmarks/guards.py [CALLS.jsonl]

A labelled call has a `guard`, a `branch`, the `earlier` edits and commands of its conversation, an
`edit` or a `command`, and a `label`: "breaks" or "fine". It is only shown to the hook, never run.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import CURATOR, cost, new_repo, use_scratch_homes

from curator_tui import Curator

RUNS = 40


def guarded_repo(root: Path, guards: list[dict], branch: str = "main") -> Path:
    new_repo(root).joinpath(".git/HEAD").write_text(f"ref: refs/heads/{branch}\n")
    with Curator.open(root) as curator:
        for number, guard in enumerate(guards):
            curator.upkeep.guard(curator.write("rule", f"Rule {number}", approve=True), **guard)
    return root


def event(name: str, root: Path, command: str | None = None, edit: str | None = None) -> str:
    tool = "Edit" if edit else "Bash"
    given = {"file_path": str(root / edit)} if edit else {"command": command}
    fields = {"session_id": "s", "cwd": str(root), "tool_name": tool, "tool_input": given}
    return json.dumps({"hook_event_name": name, **fields})


def hook(root: Path, stdin: str) -> str:
    options = {"cwd": root, "input": stdin, "capture_output": True, "text": True}
    return subprocess.run([*CURATOR, "hook"], check=True, **options).stdout


def time_calls(scratch: Path) -> None:
    guards = [
        {"run": "git commit", "on_branch": "main|master"},
        {"before": "git commit", "require": "make test", "changed": "*.py"},
        *({"run": f"tool{number} deploy --force"} for number in range(9)),
        *({"edit": f"generated{number}/**"} for number in range(9)),
    ]
    root = guarded_repo(scratch / "timed", guards)
    events = {
        "`ls -la src | head`": event("PreToolUse", root, "ls -la src | head"),
        "`git status && git diff`": event("PreToolUse", root, "git status && git diff"),
        "An edit to README.md": event("PreToolUse", root, edit="README.md"),
        "`git commit`, which a guard concerns": event("PreToolUse", root, "git commit"),
    }
    seconds: dict[str, list[float]] = {name: [] for name in ("bare", *events)}
    for _ in range(RUNS):
        seconds["bare"].append(cost([sys.executable, "-c", "pass"], root).seconds)
        for name, stdin in events.items():
            seconds[name].append(cost([*CURATOR, "hook"], root, stdin).seconds)
    bare = median(seconds.pop("bare"))
    print(f"With {len(guards)} guards, times bare Python ({bare * 1000:.1f} ms):")
    for name, times in seconds.items():
        print(f"  {median(times) / bare:.1f}  {name}")


def judge_calls(scratch: Path, path: Path) -> None:
    refused: dict[str, list[bool]] = {"breaks": [], "fine": []}
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        call = json.loads(line)
        root = guarded_repo(scratch / str(number), [call["guard"]], call.get("branch") or "work")
        for earlier in call["earlier"]:
            hook(root, event("PostToolUse", root, earlier.get("run"), earlier.get("edit")))
        reply = hook(root, event("PreToolUse", root, call.get("command"), call.get("edit")))
        refused[call["label"]].append('"deny"' in reply)
        if refused[call["label"]][-1] != (call["label"] == "breaks"):
            print(f"Wrong on line {number}, which is labelled {call['label']}")
    for label, results in refused.items():
        print(f"Refused {sum(results)} of {len(results)} calls labelled {label}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("calls", type=Path, nargs="?")
    calls = parser.parse_args().calls
    with tempfile.TemporaryDirectory() as scratch:
        use_scratch_homes(Path(scratch))
        time_calls(Path(scratch))
        if calls:
            judge_calls(Path(scratch), calls)


if __name__ == "__main__":
    main()
