"""The speed table: `speed.py [SIZE ...]`. Each time is set against a baseline of the same run."""

import fcntl
import json
import os
import pty
import select
import shutil
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path
from statistics import median, quantiles

from measure import CURATOR, cost, new_repo, use_scratch_homes

RUNS = 9
REBUILDS = 3
SHAPES = {
    "small changes": "as_import=False",
    "one import": "as_import=True",
    "long inbox": "as_import=True, long_inbox=True",
}
PAGE_DOWN = "\x1b[6~"
TASK = "Why does the refund webhook retry each payment when the invoice is missing?"
HELLO = """
from textual.app import App
from textual.widgets import Label
class Hello(App):
    def compose(self):
        yield Label("to review")
Hello().run()
"""


class Terminal:
    """A program in a pseudo-terminal of 120 by 36."""

    def __init__(self, command, root):
        self._fd, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", 36, 120, 0, 0))
        self._started = time.perf_counter()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), child)
        environment = os.environ | {"TERM": "xterm-256color"}
        self._process = subprocess.Popen(command, cwd=root, env=environment, **streams)
        os.close(child)

    def seconds_until(self, text):
        """Since the start, or since the last key."""
        seen = b""
        while text.encode() not in seen:
            if not select.select([self._fd], [], [], 30)[0]:
                self.close()
                raise SystemExit(f"The screen never showed {text!r}")
            seen = seen[-200:] + os.read(self._fd, 65536)
        return time.perf_counter() - self._started

    def seconds_until_still(self):
        """From the last key to the last byte of its answer."""
        last, wait = self._started, 30
        while select.select([self._fd], [], [], wait)[0]:
            os.read(self._fd, 65536)
            last, wait = time.perf_counter(), 0.25
        return last - self._started

    def settle(self, quiet=0.15):
        while select.select([self._fd], [], [], quiet)[0]:
            os.read(self._fd, 65536)

    def press(self, key):
        self.settle(0.1)
        self._started = time.perf_counter()
        os.write(self._fd, key.encode())

    def close(self):
        """Peak memory, in megabytes."""
        self._process.kill()
        megabytes = os.wait4(self._process.pid, 0)[2].ru_maxrss / 1024
        os.close(self._fd)
        return megabytes


def commands(root):
    query = ["search", "lane:rule status:proposed", "--json"]
    listing = subprocess.run([*CURATOR, *query], cwd=root, capture_output=True, check=True)
    waiting = [entry["id"] for entry in json.loads(listing.stdout)]
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": TASK})
    work = {
        "note": lambda n: ["note", "done", f"Finished step {n}"],
        "remember": lambda n: ["remember", f"The kiosk prints ticket {n} twice"],
        "approve": lambda n: ["approve", waiting[n]],
        "search": lambda n: ["search", "refund webhook retries"],
        "recall": lambda n: ["recall", TASK],
        "hook": lambda n: ["hook"],
    }
    baseline, costs = [], {name: [] for name in work}
    for run in range(RUNS):
        for name, arguments in work.items():
            baseline.append(cost([sys.executable, "-c", "pass"], root).seconds)
            costs[name].append(cost([*CURATOR, *arguments(run)], root, event * (name == "hook")))
    bare = median(baseline)
    row = {
        f"`{n}`, times bare Python": median(c.seconds for c in cs) / bare for n, cs in costs.items()
    }
    peak = max(c.megabytes for found in costs.values() for c in found)
    return row | {"Bare Python, ms": bare * 1000, "Peak memory of a command, MB": peak}


def launch(command, root):
    terminal = Terminal(command, root)
    seconds = terminal.seconds_until("to review")
    terminal.close()
    return seconds


def screen(root):
    pairs = [(launch(CURATOR, root), launch([sys.executable, "-c", HELLO], root)) for _ in range(5)]
    ours, hello = (median(side) for side in zip(*pairs, strict=True))
    terminal = Terminal(CURATOR, root)
    terminal.seconds_until("to render")

    slowest = []

    def latencies(keys, painted=None):
        found = []
        for key in keys:
            terminal.press(key)
            seconds = terminal.seconds_until(painted) if painted else terminal.seconds_until_still()
            found.append(seconds * 1000)
        slowest.append(max(found))
        return quantiles(found, n=20, method="inclusive")[-1]

    # A filter key paints no telling text, so it waits for the screen to be still instead.
    verdict = latencies("a" * 20, "undoes it")
    undo = latencies("u" * 20, "Undid")
    for keys, painted in (("\x10", "Theme"), ("facts", "Go to Facts"), ("\r", "By ")):
        terminal.press(keys)
        terminal.seconds_until(painted)
        terminal.settle(0.3)
    move = latencies("j" * 40, "By ")
    page = latencies([PAGE_DOWN] * 20, "By ")
    select = latencies(" " * 20, "selected")
    lane = latencies("[]" * 10, "By ")
    terminal.press("/")
    terminal.settle(0.5)
    typed = latencies("refund webhok retries" + "\x7f" * 20 + "eads the fare ticket")
    return {
        "Launch, times hello world": ours / hello,
        "Move, 95th percentile, ms": move,
        "Page down, 95th percentile, ms": page,
        "Select, 95th percentile, ms": select,
        "Next lane, 95th percentile, ms": lane,
        "Verdict, 95th percentile, ms": verdict,
        "Undo, 95th percentile, ms": undo,
        "Filter key, 95th percentile, ms": typed,
        "Slowest of those keys, ms": max(slowest),
        "Peak memory of the app, MB": terminal.close(),
    }


def new_store(folder, size, shape):
    root = new_repo(folder / f"{size} {shape}")
    # In a process of its own: a child's peak memory starts from its parent's.
    arguments = f"s.Path({str(root)!r}), {size}, {SHAPES[shape]}"
    script = f"import sample_log as s; s.write_store({arguments})"
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, check=True)
    return root


def rebuilds(roots):
    """The sizes take turns, so that other load on the machine falls on all of them."""

    def rebuild(root):
        shutil.rmtree(root / ".curator/cache", ignore_errors=True)
        return cost([*CURATOR, "list", "pin"], root)

    runs = list(zip(*([rebuild(root) for root in roots] for _ in range(REBUILDS)), strict=True))
    seconds = [median(run.seconds for run in costs) for costs in runs]
    return [
        {
            "Rebuilding the cache, s": took,
            "That, times the smallest store's": took / seconds[0],
            "Peak memory of a rebuild, MB": max(run.megabytes for run in costs),
        }
        for took, costs in zip(seconds, runs, strict=True)
    ]


def main(sizes):
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        use_scratch_homes(Path(folder))
        for shape in SHAPES:
            roots = [new_store(Path(folder), size, shape) for size in sizes]
            for size, root, rebuilt in zip(sizes, roots, rebuilds(roots), strict=True):
                found[size, shape] = commands(root) | screen(root) | rebuilt
    columns = {f"{size:,}, {shape}": found[size, shape] for size in sizes for shape in SHAPES}
    print("| Work | " + " | ".join(columns) + " |\n|-" + "|-:" * len(columns) + "|")
    for name in next(iter(columns.values())):
        print(f"| {name} | " + " | ".join(f"{c[name]:.1f}" for c in columns.values()) + " |")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [10_000, 100_000])
