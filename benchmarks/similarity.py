"""Accuracy and scaling of the duplicate and conflict checks.

    python benchmarks/similarity.py [CORPUS] [--show]

CORPUS holds one folder of instruction files per repository. `--show` prints every wrong pair and
every finding.
"""

import argparse
import random
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median

from curator_tui.model.strings import one_line
from curator_tui.text.markdown.blocks import split_bullet, units
from curator_tui.text.similarity.compare import compare
from curator_tui.text.similarity.index import SimilarityIndex
from curator_tui.text.similarity.reading import read

PAIRS = Path(__file__).parent.parent / "tests" / "text" / "pairs"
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


def score_pairs(path: Path, show: bool) -> None:
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines() if line[0] != "#"]
    results = []
    for label, one, other in rows:
        relation = compare(one.replace("\\n", "\n"), other.replace("\\n", "\n"))
        results.append((label, found := relation.check if relation else "fine"))
        if show and found != label:
            print(f"    {label}, not {found}: {one} | {other}")
    print(f"{path.name}: {len(rows)} model-labelled pairs")
    for check in ("duplicate", "conflict"):
        right = results.count((check, check))
        flagged = sum(found == check for _, found in results)
        labelled = sum(label == check for label, _ in results)
        print(
            f"  {check:9}  precision {right / max(flagged, 1):.0%} ({right}/{flagged})"
            f"  recall {right / labelled:.0%} ({right}/{labelled})"
        )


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


def entries(path: Path) -> list[str]:
    lines = path.read_text("utf-8-sig").splitlines()
    found = (unit for unit in units(lines) if unit.kind == "entry")
    return [split_bullet("\n".join(lines[unit.start : unit.end]))[1] for unit in found]


def score_repo(repo: Path, show: bool) -> None:
    """Entries are compared within a folder. Exact copies of a text count once."""
    folders: dict[Path, list[str]] = defaultdict(list)
    for path in sorted(repo.rglob("*")):
        if path.is_file() and not path.name.startswith("LICENSE"):
            folders[path.parent] += entries(path)
    findings: dict[tuple[Path, str, str], str] = {}
    for folder, texts in folders.items():
        index = SimilarityIndex()
        for key, text in enumerate(texts):
            index.add(str(key), text)
        for key, text in enumerate(texts):
            for other_key, relation in index.related(str(key)):
                one, other = sorted((text, texts[int(other_key)]))
                findings[folder, one, other] = "copy" if one == other else relation.check
    total = sum(map(len, folders.values()))
    kinds = list(findings.values())
    counts = ", ".join(f"{kinds.count(k)} {k}" for k in ("copy", "duplicate", "conflict"))
    print(f"  {repo.name}: {total} entries, {100 * len(kinds) / total:.1f} per 100 ({counts})")
    for (_, one, other), kind in findings.items():
        if show:
            print(f"    {kind}: {one_line(one)} | {one_line(other)}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the duplicate and conflict checks.")
    parser.add_argument("corpus", nargs="?", type=Path)
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    for path in sorted(PAIRS.glob("*.tsv")):
        score_pairs(path, arguments.show)
    if arguments.corpus:
        print("Findings in the corpus")
        for repo in sorted(path for path in arguments.corpus.iterdir() if path.is_dir()):
            score_repo(repo, arguments.show)
    score_scaling()


if __name__ == "__main__":
    main()
