"""Whole-process time and peak memory of importing 1,000 and 10,000 beads comments."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZES = (1_000, 10_000)
RUNS = 3
MOST_RATIO = 10
MOST_MEGABYTES = 300
HOMES = ("HOME", "CURATOR_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
TEXTS = (
    "[context] finding: Route {0} keeps its fares in a table of its own",
    "[context] decision: Retry sailing {0} with doubling delays, five tries at most",
    "[outcome] success:true approach:incremental duration:{0}min complexity:medium",
    "[outcome] success:false approach:workaround reason:runner {0} still races",
    "Looks fine to me, closing {0} after review.",
)


def write_export(path: Path, comments: int) -> None:
    with path.open("w") as stream:
        for number in range(comments // len(TEXTS)):
            issue = {"id": f"shop-{number}", "title": f"Task {number}", "issue_type": "task"}
            shared = {"issue_id": issue["id"], "author": "a", "created_at": "2026-01-05T10:00:00Z"}
            rows = [shared | {"text": text.format(number)} for text in TEXTS]
            print(json.dumps(issue | {"status": "closed", "comments": rows}), file=stream)


def measure(comments: int) -> tuple[float, float]:
    """Seconds and megabytes of one import into an empty store."""
    with tempfile.TemporaryDirectory() as name:
        repo = Path(name, "repo")
        (repo / ".git").mkdir(parents=True)
        write_export(repo / "issues.jsonl", comments)
        env = os.environ | {home: str(Path(name, home)) for home in HOMES}
        command = [sys.executable, "-m", "curator_tui", "import", "issues.jsonl", "--json"]
        with Path(name, "report.json").open("w+") as report:
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=repo, env=env, stdout=report)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            report.seek(0)
            if process.returncode or json.load(report)["added"] != comments:
                sys.exit("The import failed.")
    return seconds, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def main() -> int:
    # The sizes take turns, so that other load on the machine falls on both.
    runs = [[measure(size) for size in SIZES] for _ in range(RUNS)]
    seconds = [statistics.median(run[at][0] for run in runs) for at in range(len(SIZES))]
    peaks = [max(run[at][1] for run in runs) for at in range(len(SIZES))]
    for size, took, peak in zip(SIZES, seconds, peaks, strict=True):
        print(f"{size:>6,} comments  {took:5.2f} s  {peak:4.0f} MB")
    ratio = seconds[1] / seconds[0]
    print(f"Time ratio {ratio:.1f} (at most {MOST_RATIO}); memory under {MOST_MEGABYTES} MB wanted")
    return 0 if ratio <= MOST_RATIO and peaks[1] < MOST_MEGABYTES else 1


if __name__ == "__main__":
    sys.exit(main())
