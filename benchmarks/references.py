"""Score `curator lint` against a table of labelled claims, by kind, and time it.

    python benchmarks/references.py claims.tsv CHECKOUTS [--verbose]

The table has the columns repo, commit, file, line, kind, reference and label (stale or fine). Its
labels are model-labelled. The kind `other` is for what only reading the code can show. CHECKOUTS
holds a full clone of each repo, named owner+name, at that commit. Each repo is linted twice, first
without the cache of its history.
"""

import argparse
import csv
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple, get_args

from curator_tui import git
from curator_tui.checks.references.evidence import ClaimKind
from curator_tui.store.cache_files import GIT_HISTORY

KINDS = get_args(ClaimKind)
PAIRED = ("duplicate", "conflict")
HOMES = ("HOME", "CURATOR_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")


class Claim(NamedTuple):
    file: str
    line: int
    kind: str
    reference: str
    note: str
    """A row's label, or a finding's detail."""

    def is_answered_by(self, finding: "Claim") -> bool:
        if self[:2] != finding[:2]:
            return False
        if self.kind in PAIRED or finding.kind in PAIRED:
            return self.kind == finding.kind
        return finding.reference in self.reference or self.reference in finding.reference


def read_labels(table: Path) -> dict[tuple[str, str], list[Claim]]:
    labels = defaultdict(list)
    with table.open(encoding="utf-8", newline="") as stream:
        for row in csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE):
            claim = Claim(
                row["file"], int(row["line"]), row["kind"], row["reference"], row["label"]
            )
            labels[row["repo"], row["commit"]].append(claim)
    return labels


def lint(root: Path) -> tuple[list[Claim], float]:
    """The findings, and the processor seconds of Curator and git together."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-m", "curator_tui", "-C", str(root), "lint", "--json"]
        scratch = os.environ | dict.fromkeys(HOMES, home)
        done = subprocess.run(command, env=scratch, stdout=subprocess.PIPE)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    findings = [
        Claim(f["file"], f["line"], f.get("kind") or f["check"], f["reference"] or "", f["detail"])
        for f in json.loads(done.stdout)
        if f["check"] in ("stale-reference", *PAIRED)
    ]
    return findings, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def score(rows: list[Claim], findings: list[Claim], *, verbose: bool) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    for row in rows:
        is_flagged = any(map(row.is_answered_by, findings))
        counts[row.kind, row.note] += 1
        counts[row.kind, f"flagged {row.note}"] += is_flagged
        if verbose and row.kind != "other" and is_flagged != (row.note == "stale"):
            mistake = "flagged" if is_flagged else "missed"
            print(f"  {mistake:<10} {row.kind} {row.file}:{row.line} {row.reference}")
    for finding in findings:
        if not any(row.is_answered_by(finding) for row in rows):
            counts[finding.kind, "unlabelled"] += 1
            if verbose:
                print(f"  unlabelled {finding.kind} {finding.file}:{finding.line} {finding.note}")
    return counts


def report(title: str, kinds: tuple[str, ...], counts: Counter[tuple[str, str]]) -> None:
    def total(what: str) -> int:
        return sum(counts[kind, what] for kind in kinds)

    print(
        f"{title:<12} stale found {total('flagged stale'):>3} of {total('stale'):<3}"
        f"  fine flagged {total('flagged fine'):>3} of {total('fine'):<3}"
        f"  findings with no label {total('unlabelled'):>3}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", type=Path)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--verbose", action="store_true", help="list all that is not a plain hit")
    options = parser.parse_args()
    counts: Counter[tuple[str, str]] = Counter()
    for (repo, commit), rows in read_labels(options.table).items():
        root = options.checkouts / repo.replace("/", "+")
        if git.run(root, "rev-parse", "HEAD") != f"{commit}\n".encode():
            print(f"{repo:<40} left out: {root} is not a checkout of {commit[:7]}")
            continue
        shutil.rmtree(root / ".git" / GIT_HISTORY.name, ignore_errors=True)
        (_, cold), (findings, warm) = lint(root), lint(root)
        print(f"{repo:<40} cold {cold:4.1f} s  warm {warm:3.1f} s")
        counts += score(rows, findings, verbose=options.verbose)
    for kind in KINDS:
        report(kind, (kind,), counts)
    report("those kinds", KINDS, counts)
    report("with others", (*KINDS, "other"), counts)
    for kind in PAIRED:
        report(kind, (kind,), counts)


if __name__ == "__main__":
    main()
