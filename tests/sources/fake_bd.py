"""A stand-in for `bd`, as versions 0.57 to 1.0.0 answer. Its store is bd.json in .beads."""

import json
import sys
from pathlib import Path

path = Path(".beads/bd.json")
store = json.loads(path.read_text())
issues = {issue["id"]: issue for issue in store["issues"]}


def summary(issue):
    rest = {key: value for key, value in issue.items() if key != "comments"}
    return rest | {"comment_count": len(issue["comments"])}


def whole(name):
    """bd accepts the end of an id."""
    return next((key for key in issues if name in (key, key.partition("-")[2])), None)


match sys.argv[1:]:
    case [command, *_] if command in store.get("broken", ()):
        sys.exit(f"Error: cannot {command}")
    case ["export"]:
        for issue in issues.values():
            print(json.dumps(summary(issue)))
    case ["list", "--all", "--limit", "0", "--json"]:
        print(json.dumps([summary(issue) for issue in issues.values()], indent=2))
    case ["memories", "--json"]:
        print(json.dumps(store.get("memories", {}), indent=2))
    case ["comments", typed, "--json"] if name := whole(typed):
        print(json.dumps(issues[name]["comments"], indent=2))
    case ["comments", "add", typed, "-f", file, "-a", author, "--json"] if name := whole(typed):
        text = Path(file).read_text(encoding="utf-8")
        added = {"issue_id": name, "author": author, "text": text}
        issues[name]["comments"].append(added | {"created_at": "2026-02-01T08:00:00Z"})
        path.write_text(json.dumps(store))
        print(json.dumps(added))
    case ["forget", key] if key in store.get("memories", {}):
        del store["memories"][key]
        path.write_text(json.dumps(store))
    case ["remember", text, "--key", key]:
        store.setdefault("memories", {})[key] = text
        path.write_text(json.dumps(store))
    case _:
        print(json.dumps({"error": "no issue found"}))
        sys.exit(1)
