"""Score search at finding an issue's description from its title.

    python benchmarks/titles.py issues.jsonl...

Each file is an export of beads. It becomes one store, and each description of over 40 characters
one fact. The score is the mean reciprocal rank in the top 10.
"""

import argparse
import json
import re
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import mean

from hook import make_store
from measure import use_scratch_homes

from curator_tui import Curator

TOP = 10


def issues_in(path: Path) -> list[dict]:
    """One issue for each description and each title."""
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    described = {row["description"]: row for row in rows if len(row.get("description") or "") > 40}
    return list({row["title"]: row for row in described.values()}.values())


def score(issues: list[dict], find: Callable[[str], list[str]]) -> float:
    found = ((issue["id"], find(issue["title"])) for issue in issues)
    return mean(1 / (ids.index(wanted) + 1) if wanted in ids else 0 for wanted, ids in found)


def plain_fts5(issues: list[dict]) -> float:
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE issues USING fts5(id UNINDEXED, text, tokenize=porter)")
        db.executemany("INSERT INTO issues VALUES (:id, :description)", issues)

        def find(title: str) -> list[str]:
            words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", title))
            rows = db.execute("SELECT id FROM issues(?) ORDER BY rank LIMIT ?", (words, TOP))
            return [key for (key,) in rows]

        return score(issues, find)


def curator(issues: list[dict], root: Path) -> float:
    ids = make_store(root, [{"id": i["id"], "title": "", "text": i["description"]} for i in issues])
    store = Curator.open(root)
    return score(issues, lambda title: [ids.get(e.id, "") for e in store.search(title, limit=TOP)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("exports", type=Path, nargs="+")
    exports = {path.name: issues_in(path) for path in parser.parse_args().exports}
    print(f"{'':<20} {'issues':>7} {'FTS5':>7} {'Curator':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        use_scratch_homes(Path(scratch))
        for number, (name, issues) in enumerate(exports.items()):
            ours = curator(issues, Path(scratch, str(number)))
            print(f"{name:<20} {len(issues):>7} {plain_fts5(issues):>7.3f} {ours:>8.3f}")


if __name__ == "__main__":
    main()
