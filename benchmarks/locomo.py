"""Score search on LoCoMo: the share of a question's evidence turns that are in the top 10.

    python benchmarks/locomo.py locomo10.json [--semantic [--model FOLDER]]

The data is by Maharana et al. (2024), from github.com/snap-research/locomo, under CC BY-NC 4.0.
Each conversation becomes one store, and each turn one fact, as `speaker: text`.
"""

import argparse
import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from statistics import mean
from typing import Any

from curator_tui.recall.search.engine import search
from curator_tui.store.workspace import Workspace

TOP = 10

Conversation = dict[str, Any]
Finder = Callable[[str], list[str]]
"""From a question to the ids of the best turns."""


def turns_of(conversation: Conversation) -> dict[str, str]:
    return {
        turn["dia_id"]: f"{turn['speaker']}: {turn['text']}"
        for name, session in conversation["conversation"].items()
        if re.fullmatch(r"session_\d+", name)
        for turn in session
    }


def shares(conversation: Conversation, find: Finder) -> Iterator[float]:
    """One share for each question, of any category, that cites a turn which exists."""
    turns = turns_of(conversation)
    for question in conversation["qa"]:
        if evidence := turns.keys() & question["evidence"]:
            yield len(evidence & set(find(question["question"]))) / len(evidence)


def plain_fts5(conversation: Conversation) -> list[float]:
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE turns USING fts5(id UNINDEXED, text, tokenize=porter)")
        db.executemany("INSERT INTO turns VALUES (?, ?)", turns_of(conversation).items())

        def find(question: str) -> list[str]:
            words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
            rows = db.execute("SELECT id FROM turns(?) ORDER BY rank LIMIT ?", (words, TOP))
            return [turn for (turn,) in rows]

        return list(shares(conversation, find))


def curator(conversation: Conversation, root: Path, settings: str) -> list[float]:
    turns = turns_of(conversation)
    turn_ids = {f"{number:016x}": turn for number, turn in enumerate(turns, 1)}
    records = ({"id": key, "lane": "fact", "text": turns[turn]} for key, turn in turn_ids.items())
    home = root / "home"
    home.mkdir(parents=True)
    (home / "config.toml").write_text(settings, encoding="utf-8")
    (root / ".curator").mkdir()
    (root / "turns.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    subprocess.run(
        [sys.executable, "-m", "curator_tui", "import", "turns.jsonl"],
        cwd=root,
        env=os.environ | {"CURATOR_HOME": str(home)},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    with closing(Workspace(root, home=home)) as workspace:

        def find(question: str) -> list[str]:
            return [turn_ids.get(entry.id, "") for entry in search(workspace, question, TOP)]

        return list(shares(conversation, find))


def report(name: str, results: list[list[float]]) -> None:
    """The halves are there to show whether tuning on the first carries over to the second."""
    half = len(results) // 2
    groups = (results, results[:half], results[half:])
    scores = [[share for one in group for share in one] for group in groups]
    print(f"{name:<22}", *(f"{100 * mean(some):>11.1f}" for some in scores if some), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the path of locomo10.json")
    parser.add_argument("--semantic", action="store_true", help="also score the semantic extra")
    parser.add_argument("--model", type=Path, help="a model folder, in place of the download")
    arguments = parser.parse_args()
    conversations = json.loads(arguments.data.read_text(encoding="utf-8"))
    setups = {"Curator": ""}
    if arguments.semantic:
        model = json.dumps(str(arguments.model.resolve()) if arguments.model else "")
        setups["Curator, semantic"] = f"[search]\nsemantic = true\nmodel = {model}\n"
    baseline = [plain_fts5(one) for one in conversations]
    print(f"{sum(map(len, baseline)):,} questions on {len(conversations)} conversations")
    print(f"{'':<22} {'all':>11} {'first half':>11} {'second half':>11}")
    report("FTS5 with Porter", baseline)
    for name, settings in setups.items():
        with tempfile.TemporaryDirectory() as scratch:
            roots = (Path(scratch, str(number)) for number in range(len(conversations)))
            report(name, [curator(one, next(roots), settings) for one in conversations])


if __name__ == "__main__":
    main()
