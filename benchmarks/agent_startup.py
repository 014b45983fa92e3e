"""What the MCP server and a silent hook cost, as multiples of starting bare Python.

    python benchmarks/agent_startup.py [--entries N]

Each figure is the median CPU time of whole processes, run in turn with `python -c pass`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import new_repo, use_scratch_homes

RUNS = 21
CURATOR = str(Path(sys.executable).with_name("curator"))


def cpu_seconds(command: list[str], root: Path, stdin: str) -> float:
    options = {"cwd": root, "stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(command, **options) as process:
        process.stdin.write(stdin.encode())
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime


def event(name: str, **fields: object) -> str:
    return json.dumps({"hook_event_name": name, "session_id": "s", **fields})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--entries", type=int, default=1000, help="facts that each cite a file")
    count = parser.parse_args().entries
    requests = [{"id": 1, "method": "initialize"}, {"id": 2, "method": "tools/list"}]
    cases = {
        "MCP: initialize and tools/list": ("mcp", "".join(json.dumps(r) + "\n" for r in requests)),
        "Hook: a file with no entry": ("hook", event("PostToolUse", tool_input={"path": "a.py"})),
        "Hook: a file seen before": ("hook", event("PostToolUse", tool_input={"path": "m1.py"})),
        "Hook: an error with no fix": ("hook", event("PostToolUseFailure", error="Error: new")),
    }
    with tempfile.TemporaryDirectory() as scratch:
        use_scratch_homes(Path(scratch))
        root = new_repo(Path(scratch, "repo"))
        facts = (f"If `m{n}.py` gives `Error: no table t{n}`, migrate" for n in range(count))
        records = (json.dumps({"lane": "fact", "text": text}) + "\n" for text in facts)
        (root / "in.jsonl").write_text("".join(records))
        cpu_seconds([CURATOR, "import", "in.jsonl"], root, "")
        first = cpu_seconds([CURATOR, "hook"], root, cases["Hook: a file with no entry"][1])
        for name, (command, stdin) in cases.items():
            commands = ([sys.executable, "-c", "pass"], [CURATOR, command])
            runs = [[cpu_seconds(one, root, stdin) for one in commands] for _ in range(RUNS)]
            bare, ours = map(median, zip(*runs, strict=True))
            print(f"{name:<32} {ours * 1000:4.0f} ms  {ours / bare:4.1f} × bare Python")
        cpu_seconds([CURATOR, "remember", "One more"], root, "")
        changed = cpu_seconds([CURATOR, "hook"], root, cases["Hook: a file with no entry"][1])
        for name, seconds in (("the first ever", first), ("the first after a write", changed)):
            print(f"{f'Hook: {name}':<32} {seconds * 1000:4.0f} ms  (one run)")


if __name__ == "__main__":
    main()
