"""How bootstrap, render and lint grow with ten times the input."""

import random
import tempfile
from pathlib import Path

from measure import CURATOR, Cost, cost, new_repo, use_scratch_homes
from sample_log import entries, write_store


def instructions(kilobytes: int) -> str:
    parts, size = [], 0
    for number, values in enumerate(entries(kilobytes * 20, random.Random(1))):
        heading = f"\n## Part {number}\n\n" * (number % 10 == 0)
        code = f"\n```sh\nmake part-{number}\n```\n" * (number % 10 == 9)
        parts.append(f"{heading}- {values['text']}\n{code}")
        if (size := size + len(parts[-1])) >= kilobytes * 1000:
            break
    return "".join(parts)


def files(root: Path, kilobytes: int) -> dict[str, Cost]:
    (root / "AGENTS.md").write_text(instructions(kilobytes), encoding="utf-8")
    steps = ("bootstrap --yes", "render --check", "eject")
    return {step: cost([*CURATOR, *step.split()], root) for step in steps}


def hand_edits(root: Path, count: int) -> dict[str, Cost]:
    lines = [f"- Rule {number} of this repo is to be kept\n" for number in range(count)]
    (root / "AGENTS.md").write_text("".join(lines), encoding="utf-8")
    cost([*CURATOR, "bootstrap", "--yes"], root)
    text = (root / "AGENTS.md").read_text(encoding="utf-8")
    (root / "AGENTS.md").write_text(text.replace("kept", "followed"), encoding="utf-8")
    return {"render --accept-edits": cost([*CURATOR, "render", "--accept-edits"], root)}


def lint(root: Path, count: int) -> dict[str, Cost]:
    write_store(root, count, as_import=True)
    cost([*CURATOR, "list", "pin"], root)
    return {"lint": cost([*CURATOR, "lint"], root, statuses=(0, 1))}


def main() -> None:
    print("| Work | Input | Seconds | Ratio | Peak MB |\n|-|-|-:|-:|-:|")
    with tempfile.TemporaryDirectory() as folder:
        use_scratch_homes(Path(folder))
        inputs = ((files, 50, "KB"), (hand_edits, 1000, "reworded rules"), (lint, 1000, "entries"))
        for work, size, unit in inputs:
            small, large = (
                work(new_repo(Path(folder, f"{n}{unit}")), n) for n in (size, size * 10)
            )
            for name, (a, b) in {name: (small[name], large[name]) for name in small}.items():
                print(
                    f"| `{name}` | {size:,} → {size * 10:,} {unit}"
                    f" | {a.seconds:.2f} → {b.seconds:.2f}"
                    f" | {b.seconds / a.seconds:.1f} | {a.megabytes:.0f} → {b.megabytes:.0f} |"
                )


if __name__ == "__main__":
    main()
