"""Findings as they leave Curator: GitHub's annotations, SARIF, and the baseline file."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

from curator_tui import __version__
from curator_tui.checks.findings import HINT, Finding
from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited, write_atomically
from curator_tui.model.strings import digest
from curator_tui.store.places import STORE_FOLDER

# The forms that put findings on a pull request

_RULES = {
    "stale-reference": "A claim that the repo no longer bears out",
    "duplicate": "The same thing said twice in one prompt",
    "conflict": "Two statements that cannot both hold",
    "wrong-lane": "An entry that belongs in another lane",
    "secret": "A token, key or password",
    "injection": "Text that tries to take over the agent",
    "cannot-load": "A skill or a rule file that an agent does not load",
    "budget": "A file near an agent's size limit",
    HINT: "A claim that a shallow clone cannot check",
}
_HELP = (
    "Correct the text, or run `curator` to see the finding with its fix."
    " `curator lint --update-baseline` accepts the present findings."
)
_IN_A_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_A_PROPERTY = _IN_A_MESSAGE | {":": "%3A", ",": "%2C"}


def _message(finding: Finding) -> str:
    entry = f"Entry {finding.entry.short_id}: " if finding.entry else ""
    fix = f" Fix: {finding.fix.label}." if finding.fix and finding.fix.text else ""
    return entry + finding.detail + fix


def github_annotation(finding: Finding) -> str:
    """One workflow command of GitHub Actions."""
    given = {"file": finding.file, "line": finding.line, "title": finding.check}
    properties = ",".join(
        f"{name}={str(value).translate(str.maketrans(_IN_A_PROPERTY))}"
        for name, value in given.items()
        if value
    )
    level = "notice" if finding.check == HINT else "error"
    return f"::{level} {properties}::{_message(finding).translate(str.maketrans(_IN_A_MESSAGE))}"


def sarif(findings: Sequence[Finding]) -> dict[str, object]:
    """A log in SARIF 2.1.0."""
    rules = [_rule(check) for check in dict.fromkeys(finding.check for finding in findings)]
    copies: Counter[str] = Counter()
    results = []
    for finding in findings:
        # GitHub takes findings with one fingerprint for one alert, wherever its line has gone.
        copies[identity := digest(*_identity(finding))] += 1
        fingerprint = {"primaryLocationLineHash": f"{identity}:{copies[identity]}"}
        results.append(_result(finding) | {"partialFingerprints": fingerprint})
    tool = {"driver": {"name": "Curator", "version": __version__, "rules": rules}}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": tool, "results": results}],
    }


def _rule(check: str) -> dict[str, object]:
    what = _RULES.get(check, check)
    return {
        "id": check,
        "shortDescription": {"text": what},
        "fullDescription": {"text": f"{what}, in what coding agents are told about this repo."},
        "help": {"text": _HELP},
    }


def _result(finding: Finding) -> dict[str, object]:
    # GitHub refuses a result with no file, so an entry that is in none points at its store.
    file = finding.file or f"{STORE_FOLDER}/config.toml"
    place = {
        "artifactLocation": {"uri": quote(file, errors="surrogateescape")},
        "region": {"startLine": finding.line or 1},
    }
    return {
        "ruleId": finding.check,
        "level": "note" if finding.check == HINT else "error",
        "message": {"text": _message(finding)},
        "locations": [{"physicalLocation": place}],
        "properties": {"kind": finding.kind, "reference": finding.reference},
    }


# The baseline: findings that a repo has chosen to live with, so that only new ones fail lint

BASELINE_FILE = ".curator-baseline.json"
_KEYS = ("file", "check", "about")


def _identity(finding: Finding) -> tuple[str, str, str]:
    """What tells one finding from another. It has no line, so it survives edits elsewhere."""
    about = "" if finding.check == "budget" else finding.reference or finding.key
    return finding.file or "", finding.check, about


def write_baseline(root: Path, findings: Iterable[Finding]) -> None:
    # The file is committed, and a row can quote its entry.
    shared = (finding for finding in findings if not finding.is_private)
    rows = (dict(zip(_KEYS, row, strict=True)) for row in sorted(map(_identity, shared)))
    # One finding on each line keeps diffs and merges small.
    lines = ",\n".join(f"  {json.dumps(row)}" for row in rows)
    write_atomically(root / BASELINE_FILE, f"[\n{lines}\n]\n".encode())


def beyond_baseline(root: Path, findings: Iterable[Finding]) -> list[Finding]:
    """Each row excuses one finding, so a known mistake that is made again is new."""
    known = _read_baseline(root / BASELINE_FILE)
    new = []
    for finding in findings:
        identity = _identity(finding)
        known[identity] -= 1
        if known[identity] < 0 or finding.check == HINT:
            new.append(finding)
    return new


def _read_baseline(path: Path) -> Counter[tuple[str, ...]]:
    if not path.exists():
        return Counter()
    text = decode(read_limited(path, 16, "a baseline"), BASELINE_FILE)[0]
    remedy = "Fix it, or write it anew with `curator lint --update-baseline`."
    try:
        return Counter(tuple(row[key] for key in _KEYS) for row in json.loads(text))
    except json.JSONDecodeError as error:
        raise CuratorError(f"{BASELINE_FILE}, line {error.lineno}: {error.msg}. {remedy}") from None
    except (TypeError, KeyError, RecursionError):
        shape = "a list of objects with file, check and about"
        raise CuratorError(f"{BASELINE_FILE} is not {shape}. {remedy}") from None
