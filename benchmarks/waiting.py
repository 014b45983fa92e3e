"""Time the hook in a clone and behind an import, and the inbox of large or many stores.

python benchmarks/waiting.py
"""

import contextlib
import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from measure import CURATOR, cost, new_repo, use_scratch_homes
from sample_log import write_store

EVENT = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "Why does the refund retry?"})


def hook(root: Path) -> float:
    """Its seconds. It is killed after one, as an impatient agent would do."""
    start = time.perf_counter()
    with contextlib.suppress(subprocess.TimeoutExpired):
        options = {"input": EVENT, "text": True, "capture_output": True, "timeout": 1}
        subprocess.run([*CURATOR, "hook"], cwd=root, check=True, **options)
    return time.perf_counter() - start


def fresh_clone(root: Path) -> None:
    write_store(new_repo(root), 10_000, as_import=False)
    start, times = time.perf_counter(), []
    # The index of files is the last thing that is built.
    while not (root / ".curator/cache/signals.json").exists() and len(times) < 100:
        times.append(hook(root))
        time.sleep(0.5)
    built = time.perf_counter() - start
    print(
        f"10,000 changes: built in {built:.1f} s; slowest of {len(times)} hooks {max(times):.2f} s"
    )


def behind_an_import(root: Path) -> None:
    records = ({"lane": "fact", "text": f"Kiosk {n} prints twice"} for n in range(30_000))
    (root / "in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    times = []
    with subprocess.Popen(
        [*CURATOR, "import", "in.jsonl"], cwd=root, stdout=subprocess.DEVNULL
    ) as importer:
        while importer.poll() is None:
            times.append(hook(root))
    print(f"Behind an import of 30,000: slowest of {len(times)} hooks {max(times):.2f} s")


def inbox(root: Path, shape: str, *, as_import: bool, long_inbox: bool = False) -> None:
    write_store(new_repo(root), 100_000, as_import=as_import, long_inbox=long_inbox)
    print(f"`inbox` at 100,000, {shape}: {cpu_once_cached(root, 'inbox'):.2f} s of CPU once cached")


def many_repos(folder: Path) -> None:
    for number in range(50):
        write_store(root := new_repo(folder / str(number)), 1000, as_import=False)
        cost([*CURATOR, "note", "blocked", "Which currency?"], root)
    spent, one = cpu_once_cached(root, "inbox", "--repos"), cpu_once_cached(root, "inbox")
    print(f"`inbox --repos`, 50 of 1,000 entries: {spent:.2f} s of CPU, {spent / one:.1f} inboxes")


def cpu_once_cached(root: Path, *arguments: str) -> float:
    spent = []
    for _ in range(6):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        cost([*CURATOR, *arguments], root)
        spent.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return median(spent[1:])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        use_scratch_homes(Path(scratch))
        many_repos(Path(scratch, "many"))
        fresh_clone(Path(scratch, "clone"))
        behind_an_import(Path(scratch, "clone"))
        inbox(Path(scratch, "short"), "one import", as_import=True)
        inbox(Path(scratch, "long"), "long inbox", as_import=True, long_inbox=True)
        inbox(Path(scratch, "small"), "small changes", as_import=False)


if __name__ == "__main__":
    main()
