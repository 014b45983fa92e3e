"""The example stores, and small ones made to order."""

import json
import shutil
from pathlib import Path

EXAMPLES = Path(__file__).parent / "examples"


def copy(name, to):
    return Path(shutil.copytree(EXAMPLES / name, to))


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def issue(*texts, id="shop-1", status="open", at="2026-01-05T10:00:00Z"):
    comments = [
        {"id": number, "issue_id": id, "author": "ann", "text": text, "created_at": at}
        for number, text in enumerate(texts, start=1)
    ]
    return {"id": id, "title": "Fares", "status": status, "issue_type": "bug", "comments": comments}


def entries(repo, *lane):
    return repo.json("list", *lane, "--all")


def the(repo, words, *lane):
    (found,) = [entry for entry in entries(repo, *lane) if words in entry["text"]]
    return found


def assert_fields(entry, /, **expected):
    assert {name: entry.get(name) for name in expected} == expected


def import_twice(repo, *arguments, code=0):
    """Return the first report, having checked that a second import writes nothing."""
    first = repo.run("import", *arguments, "--json")
    assert first.code == code, first.err
    before = repo.snapshot()
    second = repo.run("import", *arguments, "--json").json
    assert (second["added"], second["change"]) == (0, None)
    assert repo.snapshot() == before
    return first.json


def log_text(repo):
    files = (repo.root / ".curator/log").rglob("*.json")
    return b"".join(path.read_bytes() for path in files).decode()
