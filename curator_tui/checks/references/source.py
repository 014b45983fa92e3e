"""The names that the source holds now, and those that history shows it lost."""

import re
import string
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from curator_tui.checks.references import gitlog
from curator_tui.checks.references.gitlog import Commit, HistoryReader, Records, Rows
from curator_tui.checks.references.manifests import SAMPLE
from curator_tui.checks.references.worktree import WorkTree, text_of

DEFINITION, FIELD, VARIABLE, ROUTE = _ROLES = ("definition", "field", "variable", "route")

_EXTENSIONS = (
    "py pyi js jsx mjs cjs ts tsx mts vue svelte go rs java kt kts scala rb rake cs swift php c h"
    " cc cpp hpp dart ex exs sh bash"
)
CODE = tuple(f".{extension}" for extension in _EXTENSIONS.split())
_SKIPPED = ("*vendor/*", "*node_modules/*", "*dist/*", "*.min.js", "*lock.yaml", "*.curator/*")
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
    r"|(?:^|/)\.curator(?:/|-)"
    # Lists of file names keep a name long after its file has gone.
    r"|\.[\w-]*ignore$|(?:^|/)(?:\.gitattributes|\.editorconfig|CODEOWNERS|MANIFEST\.in)$"
)
_SCRIPT = re.compile(r"(?:^|/)(?:bin|exe)/[\w-]+$")
TEST = re.compile(r"(?i)(?:^|[/_.])(?:tests?|specs?|e2e|docs?)[/_.]")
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
_GO_GROUP = re.compile(rb"(?ms)^(?:var|const|type) \(\s*?$(.*?)(?:^\)|\Z)")
_GO_GROUP_NAMES = re.compile(rb"\n\t(\w+(?:, \w+)*)")
_ROUTE = re.compile(rb"""["'`](?:[A-Z]{3,7} |\$\{\w+\})?(/[^\s"'`?]+|[a-z][^\s"'`?]*/)["'`?]""")
_VARIABLE = re.compile(rb"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")


class RemovedName(NamedTuple):
    """The commit and the file from which a name was removed."""

    commit: Commit
    path: str
    role: str
    """`DEFINITION`, `FIELD`, `VARIABLE` (of the environment) or `ROUTE`."""


def folded(name: str) -> str:
    """The same for `dry-run`, `dry_run` and `DryRun`."""
    return name.lower().replace("_", "").replace("-", "")


def route_segments(route: str) -> list[str]:
    """The fixed parts of a URL's path, without parameters such as `:id` and `{id}`."""
    return [part for part in route.split("/") if re.fullmatch(r"[A-Za-z][\w-]*", part)]


class SourceNames:
    """The words in the source files now, and the names that commits removed from them."""

    def __init__(self, tree: WorkTree, reader: HistoryReader) -> None:
        self._tree = tree
        self._reader = reader

    def has(self, word: str) -> bool:
        """Whether any file that is not prose has this word. Dots and hyphens may be part of it."""
        return word in self._words

    def has_any_spelling(self, name: str) -> bool:
        """Like `has`, in any case style: frameworks derive `--dry-run` from `DryRun`."""
        return name in self._words or folded(name) in self._spellings

    def may_create(self, name: str) -> bool:
        """Whether the code names this data file, and so may make it when it runs."""
        return "." in name and not name.endswith(CODE) and self.has(name)

    def removal(self, name: str) -> RemovedName | None:
        """The last commit that took the name out, in the most telling role that it had."""
        return self._removals.get(name)

    def code(self, folder: str = "") -> Iterator[tuple[str, str]]:
        """The path and text of each source file under a folder."""
        for path in self._tree.files:
            if path.startswith(folder) and (path.endswith(CODE) or _SCRIPT.search(path)):
                yield path, text_of(self._tree.read(path))

    @cached_property
    def route_words(self) -> set[str]:
        """All that may be a segment of a route: as a string, a Ruby symbol or a file's name."""
        found: set[str] = set()
        for path, text in self.code():
            written = re.findall(r"""[/"'`]([\w-]+)(?=[/"'`?.$(])|[ (\[]:(\w+)""", text)
            found.update(map("".join, set(written)))
            if re.search(r"(?i)(?:^|/)(?:app|pages|api|routes|controllers)/", path):
                found.update(re.split("[/.]", path))
        return set(map(folded, found))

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
        return set(folded(f"{' '.join(self._words)} {names}").split())

    @cached_property
    def _removals(self) -> dict[str, RemovedName]:
        staged = gitlog.staged_patch(self._tree.root, _PATHSPECS)
        records: Records = [(Commit(), list(_removed_names(staged, defaultdict(set))))]
        records += self._reader.records("names", self._read)
        found: dict[str, dict[str, RemovedName]] = {role: {} for role in _ROLES}
        for commit, rows in reversed(records):
            for path, role, names in rows:
                found[role].update(dict.fromkeys(names.split(), RemovedName(commit, path, role)))
        return found[ROUTE] | found[FIELD] | found[DEFINITION] | found[VARIABLE]

    def _read(self, revisions: str) -> Iterator[tuple[Commit, Rows]]:
        seen: dict[str, set[bytes]] = defaultdict(set)
        size = 0
        for commit, patch in self._reader.patches(revisions, _PATHSPECS):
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
        if TEST.search(path) or SAMPLE.search(path):
            continue
        for role, names in _names(path, hunks):
            if new := set(names) - seen[role]:
                seen[role] |= new
                yield path, role, b" ".join(sorted(new)).decode()


def _names(path: str, hunks: bytes) -> Iterator[tuple[str, Iterable[bytes]]]:
    lines = _REMOVED_LINE.findall(hunks)
    if path.endswith(".go"):
        yield DEFINITION, _grouped_go_names(hunks)
    if path.endswith("sh") or path.startswith(".github/"):
        # Most of a script's variables are its own.
        lines = [line for line in lines if re.search(rb"\bexport |secrets\.", line)]
    elif path.endswith(CODE):
        code = b"\n" + b"\n".join(lines)
        yield DEFINITION, map(b"".join, _DEFINITION.findall(code))
        yield FIELD, _FIELD.findall(code)
        routes = (route_segments(route.decode(errors="replace")) for route in _ROUTE.findall(code))
        yield ROUTE, (f"/{'/'.join(segments)}".encode() for segments in routes if segments)
        lines = [line for line in lines if b"env" in line.lower()]
    yield VARIABLE, _VARIABLE.findall(b"\n".join(lines))


def _grouped_go_names(hunks: bytes) -> Iterator[bytes]:
    """The names that were removed from a `var ( … )`, `const ( … )` or `type ( … )` block."""
    for hunk in hunks.split(b"\n@@"):
        # A hunk's header ends with the last unindented line above it.
        above = hunk.partition(b"\n")[0].partition(b"@@ ")[2]
        for group in _GO_GROUP.findall(b"\n".join([above, *_REMOVED_LINE.findall(hunk)])):
            yield from b", ".join(_GO_GROUP_NAMES.findall(group)).replace(b",", b"").split()
