"""Findings in the forms that put them on a pull request."""

from collections.abc import Sequence
from urllib.parse import quote

from curator_tui import __version__
from curator_tui.checks.findings import HINT, Finding
from curator_tui.store.places import STORE_FOLDER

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
    rules = [
        {"id": check, "shortDescription": {"text": _RULES.get(check, check)}}
        for check in dict.fromkeys(finding.check for finding in findings)
    ]
    tool = {"driver": {"name": "Curator", "version": __version__, "rules": rules}}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": tool, "results": list(map(_result, findings))}],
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
