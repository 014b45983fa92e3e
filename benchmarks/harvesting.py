"""Measure `curator harvest`: its cost on 500 MB, and how many of its top quotations last.

python benchmarks/harvesting.py [TURNS.tsv]

TURNS.tsv has the columns repo, conversation, label and text. The label to find is `lasting`.
"""

import csv
import json
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import CURATOR, cost, new_repo, use_scratch_homes

MEGABYTES = 500
PARSE_ONLY = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"
THINGS = ("fare", "kiosk", "refund", "ticket", "sailing", "berth", "cache", "queue", "invoice")


def exchange(number: int, output_size: int, rng: random.Random) -> Iterator[dict[str, object]]:
    """A turn, a reply and eight commands, of which one fails."""
    one, other = rng.sample(THINGS, 2)
    typed = rng.choice((f"Fix the {one} of {other} {number}", f"Never log the {one}{number} twice"))
    yield {"type": "user", "message": {"content": typed}}
    yield {"type": "assistant", "message": {"content": f"I will look at the {one}. " * 20}}
    for step in range(8):
        call, is_error = f"{number}-{step}", step == 3
        command = {"command": f"{'python' if is_error else 'python3'} {one}.py {number} | sort"}
        output = f"{one} {other}\n" * (output_size // 12)
        output = "Exit code 127\npython: command not found" if is_error else output
        use = {"type": "tool_use", "id": call, "name": "Bash", "input": command}
        result = {"type": "tool_result", "tool_use_id": call, "is_error": is_error}
        yield {"type": "assistant", "message": {"content": [use]}}
        yield {"type": "user", "message": {"content": [result | {"content": output}]}}


def cpu_cost(command: list[str], root: Path) -> tuple[float, float]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    megabytes = cost(command, root).megabytes
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, megabytes


def speed(root: Path, output_size: int) -> None:
    path, rng, number = root.with_suffix(".jsonl"), random.Random(1), 0
    with path.open("w") as stream:
        while stream.tell() < MEGABYTES * 10**6:
            number += 1
            common = {"sessionId": str(number // 20), "cwd": str(root), "padding": "x" * 400}
            stream.writelines(
                json.dumps(row | common) + "\n" for row in exchange(number, output_size, rng)
            )
    new_repo(root)
    parsing, _ = cpu_cost([sys.executable, "-c", PARSE_ONLY, str(path)], root)
    print(f"{MEGABYTES} MB with {number * 8:,} commands:")
    for run in ("first", "second"):
        seconds, megabytes = cpu_cost([*CURATOR, "harvest", str(path)], root)
        ratio = f"{seconds / parsing:.2f} times parsing the JSON"
        print(f"  {run} run: {seconds:.1f} s of CPU, {ratio}; {megabytes:.0f} MB")
    path.unlink()


def precision(root: Path, labelled: Path) -> None:
    with labelled.open(encoding="utf-8") as stream:
        turns = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
    new_repo(root)
    for number, turn in enumerate(turns):
        message = {"content": turn["text"].replace("\\n", "\n")}
        row = {"type": "user", "sessionId": turn["repo"] + turn["conversation"], "message": message}
        (root / f"{number}.jsonl").write_text(json.dumps(row))
    command = [*CURATOR, "harvest", ".", "--limit", "30", "--dry-run", "--json"]
    found = json.loads(subprocess.run(command, cwd=root, capture_output=True, check=True).stdout)
    labels = [turns[int(Path(one["evidence"][0]["transcript"]).stem)]["label"] for one in found]
    for top in (10, 30):
        print(f"Lasting among the top {top}: {labels[:top].count('lasting')}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        use_scratch_homes(Path(scratch))
        if sys.argv[1:]:
            precision(Path(scratch, "labelled"), Path(sys.argv[1]))
        else:
            speed(Path(scratch, "usual"), 8000)
            speed(Path(scratch, "dense"), 500)
