"""Keeping the repo's own tools off the store, with files inside the store's folder."""

from collections.abc import Iterator
from pathlib import Path

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.files import TEMP_SUFFIX, decode, read_limited, write_atomically
from curator_tui.store.log import Log

UNSHARED = ["cache/", f"*{TEMP_SUFFIX}"]

# These are written once, and are the person's from then on.
_SETTINGS = {
    ".ignore": "# Keeps rejected and superseded text out of code search.\n/log/\n",
    # Prettier formats JSON even without the pragma, unless it takes it for another language.
    ".prettierrc": "# Keeps Prettier off the log.\nrequirePragma: true\n"
    'overrides: [{ files: "*.json", options: { parser: yaml } }]\n',
    ".typos.toml": "# A corrected id names nothing.\n"
    "[default]\ncheck-file = false\ncheck-filename = false\n",
}
_ATTRIBUTES = ["/log/** linguist-generated gitlab-generated text eol=lf"]
_SHARED = [
    *(f"!/{name}" for name in (".gitignore", ".gitattributes", *_SETTINGS, "config.toml")),
    *("!/log/", "!/log/**/", "!/log/**/*.json", "!/log/**/*.jsonl"),
]
_PROBES = ["config.toml", "log/2000/01-01/0.json", f"log/{Log.SOME_PACK}"]


def protect(folder: Path) -> list[str]:
    """Add what the store lacks, and name the files. Every branch adds the same bytes."""
    wanted = UNSHARED + _SHARED
    # A rule that names Curator is meant, unlike `log/` or `*.jsonl`.
    if _lacking(folder / ".gitignore", _SHARED) and any(
        "curator" in pattern for _, pattern in ignoring_rules(folder)
    ):
        wanted = UNSHARED
    written = []
    for name, lines in ((".gitignore", wanted), (".gitattributes", _ATTRIBUTES)):
        if lacking := _lacking(folder / name, lines):
            text = "\n".join([*_lines(folder / name), *lacking, ""])
            write_atomically(folder / name, text.encode())
            written.append(name)
    for name, text in _SETTINGS.items():
        if not (folder / name).exists():
            write_atomically(folder / name, text.encode())
            written.append(name)
    return written


def _lines(path: Path) -> list[str]:
    if path.is_symlink() or not path.is_file():
        return []
    return decode(read_limited(path, 1, "a list of patterns"), str(path))[0].splitlines()


def _lacking(path: Path, lines: list[str]) -> list[str]:
    present = _lines(path)
    return [line for line in lines if line not in present]


def ignoring_rules(folder: Path) -> Iterator[tuple[str, str]]:
    """The place and the pattern of each rule that keeps new files of the store out of git."""
    names = "\0".join(f"{folder.name}/{name}" for name in _PROBES).encode()
    found = git.paths(folder.parent, "check-ignore", "-vz", "--no-index", "--stdin", stdin=names)
    rules = zip(*((found or [])[start::4] for start in range(3)), strict=False)
    for source, line, pattern in dict.fromkeys(rules):
        if not pattern.startswith("!"):
            yield f"{source}:{line}", pattern


def why_ignored(folder: Path) -> str | None:
    for place, pattern in ignoring_rules(folder):
        return (
            f"git ignores {folder.name}/log, so it is not shared. The rule is `{pattern}` at"
            f" {place}. To share it, remove the rule or put `!{folder.name}/` after it."
        )
    return None


def why_left_out(folder: Path) -> str | None:
    """Says so if a sparse checkout lacks the store, or a part of it."""
    own = git.git_folder(folder.parent)
    if not (own and (own / "info" / "sparse-checkout").exists()):
        return None
    tagged = git.paths(folder.parent, "ls-files", "-tz", "--", folder.name) or ()
    if all(line[0] != "S" or (folder.parent / line[2:]).exists() for line in tagged):
        return None
    return (
        f"This sparse checkout leaves out {folder.name}/, which holds the project's memory."
        f" Run `git sparse-checkout add {folder.name}`."
    )


def require_checked_out(folder: Path) -> None:
    if cause := why_left_out(folder):
        raise CuratorError(cause)
