"""The header of a rule file. Real ones are often not valid YAML, so it is read line by line."""

import re
from collections.abc import Sequence

from curator_tui.model.fields import parse_words
from curator_tui.model.globs import with_plain_brackets

_KEY = re.compile(r"\s*([\w-]+)\s*:(.*)")


def length(lines: Sequence[str]) -> int:
    """How many lines the front matter takes; 0 if there is none."""
    start = next((at for at, line in enumerate(lines) if line.strip()), 0)
    if not lines or lines[start].rstrip() != "---":
        return 0
    for at in range(start + 1, len(lines)):
        if lines[at].rstrip() in ("---", "..."):
            inner = [line for line in lines[start + 1 : at] if line.strip()]
            return at + 1 if not inner or any(map(_KEY.match, inner)) else 0
    return 0


def read(lines: Sequence[str]) -> dict[str, str]:
    """Values by lower-case key, nested keys included. A block list is joined with commas."""
    values: dict[str, str] = {}
    key = ""
    for line in lines[: max(length(lines) - 1, 0)]:
        if line.lstrip().startswith("- ") and key:
            values[key] += "," + line.lstrip()[2:].strip()
        elif pair := _KEY.match(line):
            key = pair[1].lower()
            values[key] = pair[2].strip()
    return values


def description(lines: Sequence[str]) -> str:
    """The value of `description`, which may go on over several lines."""
    header = "\n".join(lines[: length(lines)])
    found = re.search(r"(?im)^description\s*:[ \t]*(?:[>|][+-]?)?(.*(?:\n[ \t]+.*)*)", header)
    said = " ".join(found[1].split()) if found else ""
    is_quoted = len(said) > 1 and said[0] == said[-1] and said[0] in "\"'"
    return said[1:-1].replace('\\"', '"') if is_quoted else said


def globs(header: dict[str, str]) -> list[str]:
    """The paths that a rule file is limited to; empty if it holds everywhere."""
    if header.get("alwaysapply", "").strip("\"'").lower() == "true":
        return []
    if header.get("inclusion", "").strip("\"'").lower() == "always":
        return []
    written = next(
        filter(None, map(header.get, ("paths", "globs", "applyto", "filematchpattern"))), ""
    )
    written = re.sub(r"\s+#[^,]*", "", written)
    if written.startswith("[") and written.endswith("]"):
        written = written[1:-1]
    found = parse_words(with_plain_brackets(re.sub("[\"']", "", written)), "globs")
    return [] if {"*", "**", "**/*", "null"} & set(found) else found
