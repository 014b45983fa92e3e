"""Score agents' replies to `curator audit` against a table of labelled defects.

    python benchmarks/auditing.py defects.tsv CHECKOUTS REPLIES

The table has the columns repo, file, line, kind, reference, label (stale or fine) and evidence.
Its labels are model-labelled. CHECKOUTS holds each repo at its commit, in a folder with the repo's
name. REPLIES holds NAME.PART.json for each part that was answered. Only labels on lines that an
answered request showed are counted. A repo without labels has all of its findings listed.

A label is found if a finding that passed Curator's checks changes or reports its line, or, for a
conflict or a duplicate, quotes that line as the other passage. Whether the finding is right takes
reading, so each is printed.
"""

import argparse
import csv
import os
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from curator_tui.audit.reply import check_reply
from curator_tui.audit.request import audit_requests
from curator_tui.errors import CuratorError
from curator_tui.store.workspace import Workspace

HOMES = ("HOME", "CURATOR_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
FALSE = ("path", "command", "symbol", "version", "tool", "other")
PAIRED = ("conflict", "duplicate")


def group_of(label):
    if label["label"] == "fine":
        return "fine, but flagged"
    return "false statement" if label["kind"] in FALSE else label["kind"]


def matches(finding, label):
    places = [(finding.file, finding.lines)]
    if label["kind"] in PAIRED and finding.problem in PAIRED:
        places += [(piece.path, piece.lines) for piece in finding.evidence]
    # Calling a false statement filler or a repeat does not tell anyone that it is false.
    if label["kind"] in (*FALSE, "conflict") and finding.problem in ("filler", "duplicate"):
        return False
    return any(file == label["file"] and int(label["line"]) in lines for file, lines in places)


def describe(finding):
    change = "(only reports)" if finding.new is None else repr(finding.new)
    rows = [f"{finding.at} {finding.problem}: {finding.old!r} -> {change}", f"why: {finding.why}"]
    for piece in finding.evidence:
        line = f":{piece.lines.start}" if piece.lines else ""
        rows.append(f"{piece.kind} {piece.path}{line} {piece.text[:200]!r}")
    return "\n      ".join(rows)


def read_replies(workspace, paths, totals):
    """The findings that are offered, and the lines that the answered requests showed."""
    requests = {str(request.part): request for request in audit_requests(workspace, lint=[])}
    offered, shown = [], set()
    for path in paths:
        statements = requests[path.stem.rpartition(".")[2]].statements
        shown |= {(one.file, line) for one in statements for line in (*one.headings, *one.lines)}
        try:
            reply = check_reply(workspace, path.read_bytes())
        except CuratorError as error:
            print(f"  MALFORMED {path.name}: {error}")
            continue
        for dropped in reply.dropped:
            print(f"  DROPPED {dropped.at}: {dropped.reason}")
        offered += reply.located
        totals.update(dropped=len(reply.dropped), replies=1, named=int(bool(reply.marks)))
    return offered, shown


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in ("labels", "checkouts", "replies"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--verbose", action="store_true", help="also list findings with a label")
    options = parser.parse_args()
    labels, replies = defaultdict(list), defaultdict(list)
    with options.labels.open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            labels[row["repo"].rpartition("/")[2]].append(row)
    for path in sorted(options.replies.glob("*.*.json")):
        replies[path.stem.rpartition(".")[0]].append(path)

    totals, asked, found = Counter(), Counter(), Counter()
    for name, paths in replies.items():
        print(name)
        offered, shown = read_replies(Workspace(options.checkouts / name), paths, totals)
        for label in labels[name]:
            if (label["file"], int(label["line"])) not in shown:
                totals["unasked"] += 1
                continue
            group, is_found = group_of(label), any(matches(one, label) for one in offered)
            asked[group] += 1
            found[group] += is_found
            if not is_found and group in ("false statement", "conflict"):
                print("  MISSED {file}:{line} {kind}: {reference} ({evidence})".format(**label))
        for finding in offered:
            kinds = {label["label"] for label in labels[name] if matches(finding, label)}
            verdict = "LABELLED" if "stale" in kinds else "LABELLED FINE" if kinds else "NO LABEL"
            totals.update(offered=1, labelled=verdict == "LABELLED")
            if options.verbose or verdict != "LABELLED":
                print(f"  {verdict} {describe(finding)}")

    print(f"\n{totals['replies']} replies, of which {totals['named']} named their request")
    print(f"{totals['offered']} findings offered, {totals['dropped']} dropped")
    print(f"{totals['offered'] - totals['labelled']} of those offered match no labelled defect")
    print(f"{totals['unasked']} labels are on lines that no answered request showed")
    for group, count in asked.most_common():
        print(f"{group}: {found[group]} of {count} ({found[group] / count:.0%})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(dict.fromkeys(HOMES, scratch))
        main()
