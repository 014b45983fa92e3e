"""What a Makefile or a package.json offers to run. They are read, never run."""

import json
import re
from typing import Any, NamedTuple

from curator_tui.checks.references.index import split

MAKE, PACKAGE = "make target", "package script"
PATHSPECS = ("*[Mm]akefile", "*.mk", "*package.json")

_RULE = re.compile(r"(?m)^([^\s#:=][^#:=\n]*)::?(?![:=])(.*(?:\n\t.*)*)")


class Manifest(NamedTuple):
    recipes: dict[str, str]
    package: str = ""
    maybe: frozenset[str] = frozenset()
    """Names that may run without a recipe of their own."""
    patterns: tuple[tuple[str, str], ...] = ()
    """What stands before and after the `%` of each pattern rule."""
    is_readable: bool = True

    def may_run(self, name: str) -> bool:
        if name in self.recipes or name in self.maybe or not self.is_readable:
            return True
        return any(name.startswith(start) and name.endswith(end) for start, end in self.patterns)


def kind_of(path: str) -> str | None:
    name = split(path)[1]
    if "node_modules/" in path:
        return None
    if name == "package.json":
        return PACKAGE
    return MAKE if name in ("Makefile", "makefile", "GNUmakefile") or name[-3:] == ".mk" else None


def parse(path: str, data: bytes) -> Manifest:
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    return _makefile(text) if kind_of(path) == MAKE else _package(text)


def _makefile(text: str) -> Manifest:
    rules = _RULE.findall(text.replace("\\\n", " "))
    recipes = {name: recipe.strip() for names, recipe in rules for name in names.split()}
    # A rule such as `$(TOOLS):` may stand for any word in the file.
    is_computed = any(name.startswith("$") for name in recipes)
    assigned = " ".join(re.findall(r"(?m)^\w+ *[:+?]?=(.*)", text)) if is_computed else ""
    patterns = tuple(name.partition("%")[::2] for name in recipes if "%" in name)
    return Manifest(recipes, maybe=frozenset(assigned.split()), patterns=patterns)


def _package(text: str) -> Manifest:
    try:
        data = _table(json.loads(text))
    except (ValueError, RecursionError):
        return Manifest({}, is_readable=False)
    scripts = {name: str(line) for name, line in _table(data.get("scripts")).items()}
    return Manifest(scripts, str(data.get("name", "")))


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
