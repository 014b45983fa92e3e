"""The baseline: findings that a repo has chosen to live with, so that only new ones fail lint."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from curator_tui.checks.findings import HINT, Finding
from curator_tui.errors import CuratorError
from curator_tui.files import decode, read_limited, write_atomically

FILE = ".curator-baseline.json"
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
    write_atomically(root / FILE, f"[\n{lines}\n]\n".encode())


def beyond_baseline(root: Path, findings: Iterable[Finding]) -> list[Finding]:
    """Each row excuses one finding, so a known mistake that is made again is new."""
    known = _read(root / FILE)
    new = []
    for finding in findings:
        identity = _identity(finding)
        known[identity] -= 1
        if known[identity] < 0 or finding.check == HINT:
            new.append(finding)
    return new


def _read(path: Path) -> Counter[tuple[str, ...]]:
    if not path.exists():
        return Counter()
    text = decode(read_limited(path, 16, "a baseline"), FILE)[0]
    remedy = "Fix it, or write it anew with `curator lint --update-baseline`."
    try:
        return Counter(tuple(row[key] for key in _KEYS) for row in json.loads(text))
    except json.JSONDecodeError as error:
        raise CuratorError(f"{FILE}, line {error.lineno}: {error.msg}. {remedy}") from None
    except (TypeError, KeyError, RecursionError):
        shape = "a list of objects with file, check and about"
        raise CuratorError(f"{FILE} is not {shape}. {remedy}") from None
