"""How often the entry that a proposal rewords or contradicts is among the three shown beside it.

    python benchmarks/similarity.py recall-entries.jsonl [--semantic] [--verbose]

The entries come from real instruction files, with the keys repo, id, title and text. The proposals
in reworded.tsv are model-written. The run ends with how often two texts are called alike, and how
the duplicate check scales.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from statistics import mean, median

from curator_tui import Curator
from curator_tui.recall.similar import similar
from curator_tui.store.workspace import Workspace
from curator_tui.text.similarity.index import SimilarityIndex
from curator_tui.text.similarity.reading import read
from curator_tui.text.similarity.topic import resemblance, topic

PROPOSALS = Path(__file__).with_name("reworded.tsv")
PAIRS = Path(__file__).parent.parent / "tests/text/pairs/invented.tsv"
VERBS = ["cache", "validate", "encrypt", "retry", "paginate", "archive", "audit", "compress"]
NOUNS = ["fare", "refund", "invoice", "ticket", "route", "ferry", "cabin", "meal", "crew", "port"]


def prose(n: int) -> str:
    pick = random.Random(n)
    opening = pick.choice(["Always", "Never", "We", "Jobs should"])
    return "{} {} the {} {} of each {} {}.".format(
        opening, pick.choice(VERBS), *pick.sample(NOUNS, 4)
    )


SHAPES: dict[str, Callable[[int], str]] = {
    "templated": lambda n: f"Rule {n} about module {n % 50}: keep handlers under {n % 7} lines.",
    "few words": prose,
    "identical": lambda n: f"Run the {NOUNS[n % 10]} tests before pushing.",
}


def seconds(texts: list[str]) -> float:
    read.cache_clear()
    start = time.process_time()
    index = SimilarityIndex()
    for key, text in enumerate(texts):
        index.add(str(key), text)
    for key in range(len(texts)):
        index.related(str(key))
    return time.process_time() - start


def score_scaling() -> None:
    print("Adding every text and asking for each, in processor seconds (median of 3)")
    for name, shape in SHAPES.items():
        texts = [shape(n) for n in range(10_000)]
        # Equal amounts of work, in turns, so that a busy machine slows both sizes alike.
        runs = [(mean(seconds(texts[:1000]) for _ in range(10)), seconds(texts)) for _ in range(3)]
        small, large = map(median, zip(*runs, strict=True))
        print(f"  {name:9}  1,000: {small:.2f}  10,000: {large:.2f}  ratio {large / small:.1f}")


def score_proposals(entries: Path, folder: Path, *, semantic: bool, verbose: bool) -> None:
    by_repo = defaultdict(list)
    for row in map(json.loads, entries.read_text("utf-8").splitlines()):
        by_repo[row["repo"]].append(row)
    with PROPOSALS.open(encoding="utf-8", newline="") as stream:
        proposals = {
            row["entry"]: row["proposal"] for row in csv.DictReader(stream, delimiter="\t")
        }
    places = []
    for number, rows in enumerate(by_repo.values()):
        root = folder / str(number)
        subprocess.run(["git", "init", "--quiet", str(root)], check=True)
        curator = Curator.open(root)
        ids = {
            row["id"]: curator.write("fact", row["text"], title=row["title"] or None).id
            for row in rows
        }
        if semantic:
            with (root / ".curator/config.toml").open("a") as config:
                config.write("\n[search]\nsemantic = true\n")
            curator = Curator.open(root)
            curator.search("fetch the model")
        workspace = Workspace(root)
        for key in filter(ids.__contains__, proposals):
            proposal = curator.write("rule", proposals[key])
            workspace.refresh()
            shown = [one.entry.id for one in similar(workspace, proposal)]
            curator.reject(proposal.id)
            places.append(shown.index(ids[key]) if ids[key] in shown else None)
            if verbose and places[-1] is None:
                print(f"  missed: {proposals[key]}")
    found = len(places) - places.count(None)
    print(f"Of {len(places)} proposals: {found} in the top three, {places.count(0)} first")


def score_lookalikes(entries: Path) -> None:
    rows = list(map(json.loads, entries.read_text("utf-8").splitlines()))
    topics = {row["id"]: topic(row["text"]) for row in rows}
    with PROPOSALS.open(encoding="utf-8", newline="") as stream:
        far = [
            (topics[key], topic(text)) for key, text in list(csv.reader(stream, "excel-tab"))[1:]
        ]
    lines = (line.split("\t") for line in PAIRS.read_text("utf-8").splitlines())
    near = [(topic(line[1]), topic(line[2])) for line in lines if line[0] == "duplicate"]
    for name, pairs in (("close rewordings", near), ("in other words", far)):
        print(f"Alike, {name}: {sum(resemblance(*pair) > 0 for pair in pairs)} of {len(pairs)}")
    apart = [(a["id"], b["id"]) for a, b in combinations(rows, 2) if a["repo"] == b["repo"]]
    alike = [(a, b) for a, b in apart if resemblance(topics[a], topics[b])]
    flagged = len({key for pair in alike for key in pair})
    print(
        f"Alike, real entries: {len(alike)} of {len(apart)} pairs, {flagged} of {len(rows)} entries"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("entries", type=Path)
    parser.add_argument("--semantic", action="store_true", help="use the semantic extra")
    parser.add_argument("--verbose", action="store_true", help="list the misses")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CURATOR_HOME"] = f"{folder}/home"
        score_proposals(
            options.entries, Path(folder), semantic=options.semantic, verbose=options.verbose
        )
    score_lookalikes(options.entries)
    score_scaling()


if __name__ == "__main__":
    main()
