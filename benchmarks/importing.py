"""Whole-process time and peak memory of importing 1,000 and 10,000 beads comments."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from measure import CURATOR, Cost, cost, new_repo, use_scratch_homes

SIZES = (1_000, 10_000)
RUNS = 3
MOST_RATIO = 10
MOST_MEGABYTES = 300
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


def measure(comments: int) -> Cost:
    """One import into an empty store."""
    with tempfile.TemporaryDirectory() as folder:
        use_scratch_homes(Path(folder))
        root = new_repo(Path(folder, "repo"))
        write_export(root / "issues.jsonl", comments)
        return cost([*CURATOR, "import", "issues.jsonl"], root)


def main() -> int:
    # The sizes take turns, so that other load on the machine falls on both.
    runs = [[measure(size) for size in SIZES] for _ in range(RUNS)]
    seconds = [statistics.median(run[at].seconds for run in runs) for at in range(len(SIZES))]
    peaks = [max(run[at].megabytes for run in runs) for at in range(len(SIZES))]
    for size, took, peak in zip(SIZES, seconds, peaks, strict=True):
        print(f"{size:>6,} comments  {took:5.2f} s  {peak:4.0f} MB")
    ratio = seconds[1] / seconds[0]
    print(f"Time ratio {ratio:.1f} (at most {MOST_RATIO}); memory under {MOST_MEGABYTES} MB wanted")
    return 0 if ratio <= MOST_RATIO and peaks[1] < MOST_MEGABYTES else 1


if __name__ == "__main__":
    sys.exit(main())
