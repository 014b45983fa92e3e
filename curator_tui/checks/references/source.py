"""The names that the source holds now, and those that history shows it lost."""

import re
import string
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from curator_tui.checks.references import gitlog
from curator_tui.checks.references.cache import HistoryCache, Records, Rows
from curator_tui.checks.references.gitlog import Commit
from curator_tui.checks.references.manifests import SAMPLE
from curator_tui.checks.references.worktree import WorkTree

DEFINITION, FIELD, VARIABLE = _ROLES = ("definition", "field", "environment variable")

_EXTENSIONS = (
    "py pyi js jsx mjs cjs ts tsx mts vue svelte go rs java kt kts scala rb rake cs swift php c h"
    " cc cpp hpp dart ex exs sh bash"
)
CODE = tuple(f".{extension}" for extension in _EXTENSIONS.split())
_SKIPPED = ("*vendor/*", "*node_modules/*", "*dist/*", "*.min.js", "*lock.yaml", ".curator/*")
_PATHSPECS = (
    *(
        f"*{ending}"
        for ending in (*CODE, ".yml", ".yaml", ".toml", ".env.*", "Dockerfile", "Makefile")
    ),
    *(f":(exclude){pattern}" for pattern in _SKIPPED),
)
_NOT_SOURCE = re.compile(
    r"(?i)\.(?:mdx?|mdc|markdown|rst|adoc|cursorrules|lock|sum|jsonl|csv|tsv|log|map|svg|png|jpe?g"
    r"|gif|webp|ico|mp[34]|pdf|woff2?|ttf|zip|gz)$|-lock\.(?:json|yaml)$|llms[\w-]*\.txt$"
    r"|^\.curator(?:/|-)"
)
_TEST = re.compile(r"(?i)(?:^|[/_.])(?:tests?|specs?|e2e|docs?)[/_.]")
_MOST_PATCH_BYTES = 100_000_000
"""How much of history's diffs is read, newest first. It bounds the time on a very large repo."""

_IN_A_WORD = (string.ascii_letters + string.digits + "_.-").encode()
_SPACED = bytes(byte if byte in _IN_A_WORD else 32 for byte in range(256))
_REMOVED_LINE = re.compile(rb"\n-([^\n]{1,300})")
_DEFINITION = re.compile(
    rb"\n(?:[ \t]*(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|abstract"
    rb"|static|final|async|data|sealed|unsafe) )*"
    rb"(?:def|class|function|func(?: \([^)]*\))?|fn|fun|struct|enum|trait|interface|type|module"
    rb"|record) (?:self\.)?(\w+)"
    rb"|(?:export |pub )?(?:const|let|var|static) (\w+)"
    rb"|[ \t]*([A-Z][A-Z0-9]*_\w+)(?:: [^=\n]+)? = "
    rb"|[ \t]+(?:public|private|protected|static|async) [\w<>\[\], ]*?(\w+)(?:\(| =)"
    rb"|[ \t]+(\w+)\([^()\n]*\)(?:: [^=\n]+)? \{)"
)
_FIELD = re.compile(rb"\n[ \t]+(?:pub |readonly |self\.)?(\w{6,})(?:\??: | +[\w.*\[\]]+ +`)")
_VARIABLE = re.compile(rb"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")


class RemovedName(NamedTuple):
    """The commit and the file from which a name was removed."""

    commit: Commit
    path: str
    role: str
    """`DEFINITION`, `FIELD` or `VARIABLE`."""


def _folded(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


class SourceNames:
    """The words in the source files now, and the names that commits removed from them."""

    def __init__(self, tree: WorkTree, cache: HistoryCache) -> None:
        self._tree = tree
        self._cache = cache

    def has(self, word: str) -> bool:
        """Whether any file that is not prose has this word. Dots and hyphens may be part of it."""
        return word in self._words

    def has_any_spelling(self, name: str) -> bool:
        """Like `has`, in any case style: frameworks derive `--dry-run` from `DryRun`."""
        return name in self._words or _folded(name) in self._spellings

    def may_create(self, name: str) -> bool:
        """Whether the code names this data file, and so may make it when it runs."""
        return "." in name and not name.endswith(CODE) and self.has(name)

    def removal(self, name: str) -> RemovedName | None:
        """The last commit that took the name out, in the most telling role that it had."""
        return self._removals.get(name)

    @cached_property
    def _words(self) -> set[str]:
        found: set[bytes] = set()
        for path in self._tree.files:
            if not _NOT_SOURCE.search(path) and b"\0" not in (data := self._tree.read(path))[:512]:
                found.update(data.translate(_SPACED).split())
        whole = b" ".join(found).decode()
        undotted = whole.replace(".", " ")
        return {*whole.split(), *undotted.split(), *undotted.replace("-", " ").split()}

    @cached_property
    def _spellings(self) -> set[str]:
        names = re.sub(r"[/.]", " ", " ".join(self._tree.files))
        return set(_folded(f"{' '.join(self._words)} {names}").split())

    @cached_property
    def _removals(self) -> dict[str, RemovedName]:
        staged = gitlog.staged_patch(self._tree.root, _PATHSPECS)
        records: Records = [(Commit(), list(_removed_names(staged, defaultdict(set))))]
        records += self._cache.records("names", self._read)
        found: dict[str, dict[str, RemovedName]] = {role: {} for role in _ROLES}
        for commit, rows in reversed(records):
            for path, role, names in rows:
                found[role].update(dict.fromkeys(names.split(), RemovedName(commit, path, role)))
        return found[FIELD] | found[DEFINITION] | found[VARIABLE]

    def _read(self, revisions: str) -> Iterator[tuple[Commit, Rows]]:
        seen: dict[str, set[bytes]] = defaultdict(set)
        size = 0
        for commit, patch in gitlog.patches(self._tree.root, revisions, _PATHSPECS):
            yield commit, list(_removed_names(patch, seen))
            if (size := size + len(patch)) > _MOST_PATCH_BYTES:
                return


def _removed_names(patch: bytes, seen: dict[str, set[bytes]]) -> Iterator[tuple[str, str, str]]:
    """By file and role, the names on removed lines that have not been seen in that role."""
    for diff in (b"\n" + patch).split(b"\ndiff --git ")[1:]:
        header, _, hunks = diff.partition(b"\n@@")
        old_name = header.partition(b"\n--- ")[2].partition(b"\n")[0]
        path = old_name.strip(b'\t"').decode(errors="replace")
        # What only a test or an example had was never the project's own.
        if _TEST.search(path) or SAMPLE.search(path):
            continue
        for role, names in _names(path, _REMOVED_LINE.findall(hunks)):
            if new := set(names) - seen[role]:
                seen[role] |= new
                yield path, role, b" ".join(sorted(new)).decode()


def _names(path: str, lines: list[bytes]) -> Iterator[tuple[str, Iterable[bytes]]]:
    if path.endswith("sh") or path.startswith(".github/"):
        # Most of a script's variables are its own.
        lines = [line for line in lines if re.search(rb"\bexport |secrets\.", line)]
    elif path.endswith(CODE):
        code = b"\n" + b"\n".join(lines)
        yield DEFINITION, map(b"".join, _DEFINITION.findall(code))
        yield FIELD, _FIELD.findall(code)
        lines = [line for line in lines if b"env" in line.lower()]
    yield VARIABLE, _VARIABLE.findall(b"\n".join(lines))
