"""Score the stale-reference check against a table of labelled references.

    python benchmarks/references.py references.tsv CHECKOUTS [--verbose]

The table has the columns repo, commit, file, reference and verdict (stale or fine). Its labels
are model-labelled. CHECKOUTS holds a full clone of each repo, named owner+name, at that commit.
"""

import argparse
import csv
import posixpath
from collections import Counter, defaultdict
from pathlib import Path

from curator_tui import git
from curator_tui.checks.references.finder import ReferenceFinder, Stale
from curator_tui.files import decode
from curator_tui.text.markdown.blocks import split_bullet, units

Labels = dict[str, dict[str, str]]
"""Verdicts by file and reference."""


def read_labels(table: Path) -> dict[tuple[str, str], Labels]:
    labels: dict[tuple[str, str], Labels] = defaultdict(lambda: defaultdict(dict))
    with table.open(encoding="utf-8", newline="") as stream:
        for row in csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE):
            labels[row["repo"], row["commit"]][row["file"]][row["reference"]] = row["verdict"]
    return labels


def findings(finder: ReferenceFinder, root: Path, name: str) -> dict[str, Stale]:
    lines = decode((root / name).read_bytes(), name)[0].splitlines()
    entries = (unit for unit in units(lines) if unit.kind == "entry")
    texts = (split_bullet("\n".join(lines[unit.start : unit.end]))[1] for unit in entries)
    folders = [posixpath.dirname(name)]
    return {stale.reference: stale for text in texts for stale in finder.find(text, folders)}


def score(root: Path, labels: Labels, *, verbose: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    finder = ReferenceFinder(root)
    for name, verdicts in labels.items():
        found = findings(finder, root, name)
        counts.update(verdicts.values())
        counts.update(f"flagged {verdicts.get(reference, 'unlabelled')}" for reference in found)
        if not verbose:
            continue
        for reference, verdict in verdicts.items():
            if verdict == "stale" and reference not in found:
                print(f"  missed      {name}: {reference}")
        for reference, stale in found.items():
            if (verdict := verdicts.get(reference, "unlabelled")) != "stale":
                print(f"  {verdict:<11} {name}: {reference}: {stale.detail}")
    return counts


def report(title: str, counts: Counter[str]) -> None:
    print(
        f"{title:<28} stale found {counts['flagged stale']:>3} of {counts['stale']:<3}"
        f"  fine flagged {counts['flagged fine']:>3} of {counts['fine']:<3}"
        f"  unlabelled flagged {counts['flagged unlabelled']:>3}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", type=Path)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--verbose", action="store_true", help="list all that is not a plain hit")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    for (repo, commit), labels in read_labels(options.table).items():
        root = options.checkouts / repo.replace("/", "+")
        if git.run(root, "rev-parse", "HEAD") != f"{commit}\n".encode():
            print(f"{repo:<28} left out: {root} is not a checkout of {commit[:7]}")
            continue
        counts = score(root, labels, verbose=options.verbose)
        report(repo, counts)
        total += counts
    report("total (model-labelled)", total)


if __name__ == "__main__":
    main()
