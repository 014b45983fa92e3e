"""What instruction files cost: keys in the Files view, awkward text, and a long run of renders."""

import random
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from measure import CURATOR, cost, new_repo, use_scratch_homes
from sample_log import entries
from speed import Terminal

ADOPTED, PER_SECTION = 2000, 20
RULES, RENDERS = 500, (100, 1000)
AWKWARD = {
    "A wide table": (2_000, lambda n: "|" + "a|" * (n // 4) + "\n|" + "-|" * (n // 4)),
    "`x <!-- ` repeated": (15_000, lambda n: "x <!-- " * (n // 7)),
}
# In a process of its own: a child's peak memory starts from its parent's.
RENDER_OFTEN = """
import sys
from curator_tui import Curator
with Curator.open(".") as curator:
    rules = curator.table("rule").all()
    for number in range(*map(int, sys.argv[1:])):
        verdict = curator.approve if number % 2 else curator.deprecate
        verdict(rules[number // 2 % len(rules)]["id"])
        curator.render()
"""


def run(root, *arguments):
    subprocess.run([*CURATOR, *arguments], cwd=root, check=True, capture_output=True)


def adopted_repo(root, count):
    texts = [entry["text"].partition(". ")[0] for entry in entries(count, random.Random(1))]
    sections = (
        f"## Part {at}\n\n" + "".join(f"- {text}\n" for text in texts[at : at + PER_SECTION])
        for at in range(0, count, PER_SECTION)
    )
    (new_repo(root) / "CLAUDE.md").write_text("\n".join(sections))
    run(root, "bootstrap", "--yes")
    return root


def files_view(root):
    terminal = Terminal(CURATOR, root)
    terminal.seconds_until("to review")
    # An empty inbox may have given way to the files already, so start from the inbox.
    terminal.press("i]")
    terminal.seconds_until("Part 20")
    terminal.settle(5)
    # The keys, how to tell that one is answered, and how long its after-effects may take.
    work = {
        "Move": ("j" * 60, partial(terminal.seconds_until, "In every prompt"), 0),
        "Fold": ("\r" * 20, terminal.seconds_until_still, 1),
        "Move a section": ("JK" * 3, partial(terminal.seconds_until, "undoes it"), 3),
        "Move it again at once": ("JK" * 3, partial(terminal.seconds_until, "undoes it"), 0),
    }
    for name, (keys, seconds_until_answered, pause) in work.items():
        times = []
        for key in keys:
            terminal.press(key)
            times.append(seconds_until_answered() * 1000)
            terminal.settle(pause)
        slow = quantiles(times, n=20, method="inclusive")[-1]
        print(f"{name}: median {median(times):.0f} ms, 95th percentile {slow:.0f} ms")
    terminal.close()


def render_cost(root):
    costs = [cost([*CURATOR, "render", "--diff"], root) for _ in range(5)]
    return median(c.seconds for c in costs), max(c.megabytes for c in costs)


def awkward_text(folder):
    def seconds(name, text):
        run(root := new_repo(folder / name), "learn", text, "--approve")
        return render_cost(root)[0]

    plain = seconds("plain", "A rule")
    for number, (name, (size, text)) in enumerate(AWKWARD.items()):
        sizes = {n: seconds(f"{number} {n}", text(n)) / plain for n in (size, 4 * size)}
        figures = ", ".join(f"{ratio:.1f} at {n:,} bytes" for n, ratio in sizes.items())
        print(f"{name}, times a render of one short rule: {figures}")


def long_run(root):
    figures, done = [], 0
    for renders in RENDERS:
        command = [sys.executable, "-c", RENDER_OFTEN, str(done), str(renders)]
        subprocess.run(command, cwd=root, check=True)
        logged = sum(path.stat().st_size for path in (root / ".curator/log").rglob("*.json"))
        figures.append((*render_cost(root), logged / 1e6))
        done = renders
    (time, memory, log), (later_time, later_memory, later_log) = figures
    print(
        f"{RULES} rules, after {RENDERS[1]:,} renders against {RENDERS[0]}:"
        f" {later_time / time:.2f} times the time, {later_memory / memory:.2f} times the memory."
        f" The log grew from {log:.1f} to {later_log:.1f} MB."
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        use_scratch_homes(folder := Path(scratch))
        files_view(adopted_repo(folder / "files", ADOPTED))
        awkward_text(folder)
        long_run(adopted_repo(folder / "renders", RULES))
