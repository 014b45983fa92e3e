"""Bootstrap, format, check and eject every repo of a corpus: `check_corpus.py FOLDER`.

The folder holds one sub-folder a repo, with `.txt` added to each file's name, and a
`SOURCES.tsv` that lists symbolic links. Prettier is run too, if it is on the PATH.
"""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from curator_tui.files import decode
from curator_tui.text.markdown.document import BEGIN, END


def build(source: Path, root: Path, links: dict[str, str]) -> None:
    for file in source.rglob("*.txt"):
        target = root / file.relative_to(source).with_suffix("")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.read_bytes())
    for name, target_name in links.items():
        (root / name).symlink_to(target_name)
    subprocess.run(["git", "init", "--quiet", root], check=True)


def contents(root: Path) -> dict[Path, tuple[bool, bytes]]:
    files = (path for path in root.rglob("*") if path.is_file())
    ours = {".git", ".curator"}
    return {p: (p.is_symlink(), p.read_bytes()) for p in files if ours.isdisjoint(p.parts)}


def lines(data: bytes) -> list[str]:
    return decode(data, "file")[0].splitlines()


def run(root: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "curator_tui", "-C", str(root), *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def failure(root: Path, *arguments: str) -> list[str]:
    done = run(root, *arguments)
    return [f"{arguments[0]} failed: {done.stderr}"] if done.returncode else []


def formatting_problems(formatter: list[str], root: Path) -> list[str]:
    found = failure(root, "bootstrap", "--yes")
    found += failure(root, "learn", "Name tests after *behaviour*, as in does_this", "--approve")
    found += failure(root, "render")
    files = [
        str(p) for p, (is_link, _) in contents(root).items() if p.suffix == ".md" and not is_link
    ]
    subprocess.run([*formatter, *files], cwd=root, check=True, capture_output=True)
    formatted = contents(root)
    found += failure(root, "render", "--check") + failure(root, "render")
    if edits := sum(
        item["reason"] == "proposed" for item in json.loads(run(root, "inbox", "--json").stdout)
    ):
        found.append(f"{edits} hand edits were invented")
    return found + ["render undid the formatting"] * (contents(root) != formatted)


def round_trip_problems(root: Path) -> list[str]:
    curator = partial(failure, root)
    before = contents(root)
    found = curator("bootstrap", "--yes")
    after = contents(root)
    if after == before or after.keys() != before.keys():
        return [*found, "bootstrap adopted nothing, or made or removed a file"]
    for path, (_, data) in after.items():
        if [line for line in lines(data) if line not in (BEGIN, END)] != lines(before[path][1]):
            found.append(f"bootstrap did more to {path.name} than add markers")
    found += curator("render", "--check") + curator("eject")
    return found + ["eject did not restore the bytes"] * (contents(root) != before)


def main(corpus: Path) -> int:
    with (corpus / "SOURCES.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["symlink_target"]]
    checks: dict[str, Callable[[Path], list[str]]] = {"round trip": round_trip_problems}
    checks["mdformat"] = partial(formatting_problems, [sys.executable, "-m", "mdformat"])
    if prettier := shutil.which("prettier"):
        checks["Prettier"] = partial(formatting_problems, [prettier, "--write"])
    failed = False
    for source in sorted(filter(Path.is_dir, corpus.iterdir())):
        own = [row for row in rows if row["repo"].replace("/", "+") == source.name]
        for name, problems in checks.items():
            with tempfile.TemporaryDirectory() as folder:
                build(source, Path(folder), {row["path"]: row["symlink_target"] for row in own})
                found = problems(Path(folder))
            print(f"{source.name}, {name}: {'; '.join(found) or 'fine'}")
            failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
