"""Looking for the evidence that an agent cites: a quotation, an entry, a path or an absence.

Evidence that is located is really there. It may still support a wrong conclusion.
"""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from curator_tui import git
from curator_tui.audit.statements import Auditable, may_be_sent, without_secrets
from curator_tui.checks import reports
from curator_tui.errors import CuratorError
from curator_tui.file_names import real_path
from curator_tui.files import MEGABYTE, decode, encoding_of, read_limited
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.instructions.discover import repo_files
from curator_tui.model.correction import Citation, Occurrence, occurrences
from curator_tui.model.entry import Entry
from curator_tui.model.globs import as_gitignore, compile_globs
from curator_tui.model.strings import one_line, printable
from curator_tui.text.secrets import find_secrets

_KINDS = ("quote", "entry", "exists", "missing", "absent")
_SHAPES = '{"path", "quote"}, {"entry"}, {"exists"}, {"missing"} or {"absent", "in"}'
_MARKDOWN = (".md", ".mdc", ".mdx", ".markdown")
_LINES_AROUND = 2
_MOST_LINES = 20
_WIDEST_LINE = 300
_LONGEST_QUOTE = 4000
_LARGEST_FILE_MB = 16


def quoted(text: str) -> str:
    """The agent's own words, short and safe to show in a reason."""
    return f"'{printable(one_line(without_secrets(text), 80))}'"


def entry_with_id(auditable: Auditable, typed: str) -> Entry:
    """The entry that a reply names. A private one is refused as if it did not exist."""
    prefix, store = typed.strip().lower(), auditable.workspace.project
    is_an_id = store.exists and re.fullmatch(r"[\w-]{4,64}", prefix)
    found = list(filter(may_be_sent, store.starting_with(prefix))) if is_an_id else []
    if len(found) != 1:
        raise CuratorError(f"{quoted(typed)} is not the id of one live entry of this project.")
    return found[0]


def _parse(cited: object) -> tuple[str, dict[str, str]]:
    """The kind of a piece of evidence, and its keys that have a value."""
    if not isinstance(cited, Mapping):
        raise CuratorError(f"It must be one of {_SHAPES}.")
    given = {key: cited[key] for key in (*_KINDS, "path", "in") if cited.get(key) not in (None, "")}
    kinds = [kind for kind in _KINDS if kind in given]
    if len(kinds) != 1 or (kinds == ["quote"] and "path" not in given):
        raise CuratorError(f"It must be exactly one of {_SHAPES}.")
    for key, value in given.items():
        if not isinstance(value, str) or not value.strip() or len(value) > _LONGEST_QUOTE:
            raise CuratorError(f"`{key}` must be text of 1 to {_LONGEST_QUOTE} characters.")
        if find_secrets(value):
            raise CuratorError(f"`{key}` holds a secret. Cite words that do not.")
        if printable(plain := re.sub(r"\s", " ", value)) != plain:
            raise CuratorError(f"`{key}` holds a control character. Cite words that do not.")
    return kinds[0], given


class EvidenceFinder:
    """Locates evidence in the repo's own files: none that git ignores or a link leads out to."""

    def __init__(self, auditable: Auditable) -> None:
        self._auditable = auditable
        self._root = Path(real_path(auditable.disk.root))
        self._texts: dict[str, str] = {}

    def locate(self, cited: object, about: tuple[str, Occurrence] | None) -> Citation:
        """Raises CuratorError if it is not there. `about` is where the finding's `old` stands."""
        kind, given = _parse(cited)
        match kind:
            case "quote":
                return self._quote(given["path"], given["quote"], about)
            case "entry":
                entry = entry_with_id(self._auditable, given["entry"])
                return Citation("entry", text=without_secrets(entry.text), entry=entry.id)
            case "exists":
                return Citation("exists", self._listed(given["exists"]))
            case "missing":
                return self._missing(given["missing"])
        return self._absent(given["absent"], given.get("in", ""))

    @cached_property
    def _files(self) -> set[str]:
        # The baseline, like the store, repeats the text that is being audited.
        return set(repo_files(self._root, "")) - {reports.BASELINE_FILE}

    def _real_name(self, typed: str) -> str:
        """From the root, with links followed."""
        path = Path(real_path(self._root / typed.strip().replace("\\", "/")))
        if not path.is_relative_to(self._root):
            raise CuratorError(f"{quoted(typed)} leads out of the repository, so it cannot count.")
        return path.relative_to(self._root).as_posix()

    def _listed(self, typed: str) -> str:
        """A file, or a folder with a file, that git does not ignore."""
        name = self._real_name(typed)
        if name in self._files or any(file.startswith(f"{name}/") for file in self._files):
            return name
        if line := re.search(r"[:#]L?\d[-:L\d]*$", name):
            raise CuratorError(f"A path takes no line number. Leave out {quoted(line[0])}.")
        raise CuratorError(
            f"{quoted(typed)} does not exist, or git ignores it. Give a path from the root of the"
            " repository."
        )

    def _text(self, name: str) -> str:
        if name not in self._texts:
            if not (self._root / name).is_file():
                raise CuratorError(f"{quoted(name)} is not a file. Name the file that you quote.")
            data = read_limited(self._root / name, _LARGEST_FILE_MB, "evidence")
            self._texts[name] = re.sub("\r\n?", "\n", decode(data, name)[0])
        return self._texts[name]

    def _quote(self, typed: str, quote: str, about: tuple[str, Occurrence] | None) -> Citation:
        name = self._listed(typed)
        text = self._text(name)
        # A match inside a secret would tell the sender a piece of it.
        secrets = [Occurrence(secret.start, secret.end, range(0)) for secret in find_secrets(text)]
        found = [at for at in occurrences(quote, text) if not any(map(at.overlaps, secrets))]
        if not found:
            raise CuratorError(
                f"The quotation {quoted(quote)} is not in {printable(name)}. Copy it from the file"
                " exactly, with nothing left out."
            )
        if about and about[0] == name:
            # A duplicate's quotation is also found in the passage that it is evidence against.
            found.sort(key=about[1].overlaps)
        start, end, lines = found[0]
        safe = without_secrets(text).removesuffix("\n").split("\n")
        first = max(lines.start - _LINES_AROUND, 1)
        shown = safe[first - 1 : lines.stop - 1 + _LINES_AROUND][:_MOST_LINES]
        context = "\n".join(printable(line[:_WIDEST_LINE]) for line in shown)
        return Citation("quote", name, text[start:end], lines.start, context, first)

    def _missing(self, typed: str) -> Citation:
        name = self._real_name(typed)
        if "*" in name:
            raise CuratorError(f"`missing` takes one path, and {quoted(typed)} is a pattern.")
        is_internal = name.split("/")[0].lower() in (".git", ".curator")
        # A submodule is listed as one name, and its files may not have been fetched.
        in_submodule = any(folder.as_posix() in self._files for folder in Path(name).parents)
        if is_internal or in_submodule or git.ignored(self._root, [name, f"{name}/"]):
            raise CuratorError(
                f"Git ignores {quoted(typed)}, or does not track it here, so its absence shows"
                " nothing. It may be generated."
            )
        if os.path.lexists(self._root / name):
            raise CuratorError(f"{quoted(typed)} is not missing: it exists.")
        return Citation("missing", name)

    def _absent(self, string: str, pattern: str) -> Citation:
        names = [n for n in self._files if not (n.lower().endswith(_MARKDOWN) or kind_of(n))]
        if pattern := pattern.strip():
            spec = compile_globs(as_gitignore(["*" if pattern == "." else pattern]))
            names = list(spec.match_files(names))
        searched = [name for name in sorted(names) if self._is_plain_file(name)]
        if pattern and not searched:
            raise CuratorError(
                f"{quoted(pattern)} matches no file but Markdown, so nothing was searched. Give one"
                " pattern such as src/** or *.py, or cite the path as `missing`."
            )
        for name in searched:
            if _holds(self._root / name, string):
                raise CuratorError(
                    f"{quoted(string)} is not absent: it is in {printable(name)}. If the finding"
                    " still holds, narrow `in` or cite other evidence."
                )
        return Citation("absent", pattern, string)

    def _is_plain_file(self, name: str) -> bool:
        """Whether it is a file and no link. A link's target is searched under its own name."""
        path = self._root / name
        return path.is_file() and path.resolve() == path


def _holds(path: Path, string: str) -> bool:
    """Whether a text file has the string. It is read in pieces, as it may be of any size."""
    with path.open("rb") as stream:
        data = stream.read(MEGABYTE)
        codec = encoding_of(data).codec
        if codec == "utf-8" and b"\0" in data[:8000]:
            return False
        plain = string.replace("\r\n", "\n")
        wanted = {form.encode(codec) for form in (plain, plain.replace("\n", "\r\n"))}
        while not any(form in data for form in wanted):
            if not (more := stream.read(MEGABYTE)):
                return False
            data = data[-max(map(len, wanted)) :] + more
    return True
