"""Stale commands: scripts that no manifest defines, and misuse of the repo's own programs."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from curator_tui.checks.references.evidence import (
    Proof,
    RepoEvidence,
    StaleClaim,
    removed,
    renamed,
)
from curator_tui.checks.references.excerpt import Excerpt, is_placeholder
from curator_tui.checks.references.manifests import Dropped, applies
from curator_tui.checks.references.mentions import PACKAGE_MANAGERS, ScriptCall
from curator_tui.checks.references.source import TEST, folded
from curator_tui.checks.references.worktree import split
from curator_tui.text.english import STOP_WORDS

_NOUNS = {"make": "make target", "npm": "package script", "just": "recipe"}
_USUAL = {
    "build",
    "test",
    "lint",
    "format",
    "dev",
    "check",
    "typecheck",
    "clean",
    "docs",
    "install",
}

_CALL = re.compile(
    r"(?:^|[$;&|] )\s*(?:(?:uv|poetry) run |npx )?(?:\.?/?[\w.-]+/)*(?P<program>[a-z][\w-]*)"
    r"(?P<rest> [^;&|\n]*)"
)
_FLAG = re.compile(r"(?<= )--(?:no-)?([a-z][a-z0-9]*(?:-[a-z0-9]+)*)(?![\w*-])")
_MAIN_FILE = re.compile(r"(?:^|/)cmd/([^/]+)/main\.go$|^exe/([^/]+)$")
_SUBCOMMAND = re.compile(r" +([a-z][a-z0-9]+(?:-[a-z0-9]+)*)(?!\S)")
_BUILT_IN = ("help", "version", "completion", "command", "subcommand", "cmd")
# How argparse, click, typer, commander, yargs, cobra, urfave/cli, clap and Thor declare them.
_HAS_SUBCOMMANDS = re.compile(
    r"add_(?:sub)?parsers?\(|@(?!click\.command)\w+\.(?:command|group)\b|\.add_(?:command|typer)\("
    r"|\.command\(\s*[\"'`{]|\.[aA]ddCommand\(|\[\]\*?cli\.Command\b"
    r"|derive\([^)]*Subcommand|\.subcommand\(|< Thor\b"
)
_QUOTED_WORD = re.compile(r"""["'`|]([a-z][\w-]*)(?=["'`|,]| [<\[({A-Z-])""")
_NOT_A_NAME = re.compile(r'''(?s:""".*?""")|"[^"\n]*"|(?:# |//).*''')
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'| -- .*")


def _words(names: str) -> set[str]:
    return set(re.findall("[a-z0-9]+", names.lower()))


class ScriptJudge:
    """Decides whether a make target, a package script or a task is stale."""

    def __init__(self, evidence: RepoEvidence) -> None:
        self._evidence = evidence
        self._manifests = evidence.manifests
        self._now = evidence.manifests.now

    def judge(self, written: str, call: ScriptCall, folders: Sequence[str]) -> Proof | None:
        runner = "npm" if call.runner in PACKAGE_MANAGERS else call.runner.split()[0]
        named = self._named(call, runner, folders)
        # A line that names no place may be meant for any, as a heading above it can say which.
        files = named or [path for path in self._now if self._now[path].runner == runner]
        if any(self._now[path].may_run(call.name) for path in files):
            return None
        if call.folder.startswith(("/", "~", "$", "..")) and not named:
            return None
        if self._runs_without_a_recipe(call, runner):
            return None
        what = f"The {_NOUNS.get(runner, 'task')} `{call.name}`"
        drops = [
            d for d in self._manifests.drops(runner, call.name) if d.path in named or not named
        ]
        drops = [drop for drop in drops if applies(drop.path, folders)] or drops
        if not drops and named and runner == "npm" and (owner := self._sibling_with(call.name)):
            return Proof(f"{what} is in {owner}, but not in {named[0]}, where this runs.")
        if not drops:
            is_somewhere_else = bool(call.folder or call.package) and not named
            return None if is_somewhere_else else self._undefined(what, call, files, folders)
        drop = drops[0]
        # With no script of that name, these run a dependency's program, as the script did.
        if call.runner in ("pnpm", "yarn", "bun") and drop.program == call.name:
            return None
        what += f" of {drop.path}"
        if now := self._successor(runner, drop):
            return renamed(what, drop.commit, now, written.removesuffix(call.name) + now)
        return removed(what, drop.commit)

    def _runs_without_a_recipe(self, call: ScriptCall, runner: str) -> bool:
        tree = self._evidence.tree
        if runner == "mise":
            script = f"tasks/{call.name.replace(':', '/')}"
            return any(script in path for path in tree.files)
        if runner == "deno" and any(
            m.runner == "npm" and m.may_run(call.name) for m in self._now.values()
        ):
            return True
        return runner == "make" and "." in call.name and bool(tree.index.ending(call.name))

    def _undefined(
        self, what: str, call: ScriptCall, files: list[str], folders: Sequence[str]
    ) -> Proof | None:
        """A name that no manifest has, and that history does not know either."""
        if not files or is_placeholder(call.name) or not set("./").isdisjoint(call.name):
            return None
        # Without `run` these may mean a command of their own; with it, a dependency's program.
        if call.runner in ("pnpm", "yarn", "bun") and ":" not in call.name:
            is_a_program = any(call.name in name for name in self._manifests.dependencies)
            if not call.said_run or is_a_program or call.name == "tsc":
                return None
        if self._evidence.is_shallow:
            return self._evidence.unproven(what)
        if any(self._now[path].is_open for path in files) or call.name in ("start", "target"):
            return None
        # A name with no word in common with any here is likely meant for another repo.
        known = _words(" ".join(name for path in files for name in self._now[path].recipes))
        if _words(call.name).isdisjoint(known | _USUAL):
            return None
        nearest = next((path for path in reversed(files) if applies(path, folders)), files[0])
        others = " or any other such file" if len(files) > 1 else ""
        return Proof(f"{what} is not defined in {nearest}{others}.", is_weak=True)

    def _named(self, call: ScriptCall, runner: str, folders: Sequence[str]) -> list[str]:
        """The files that the line picks with `cd`, `-C` or `--filter`."""
        if not (call.package or call.folder):
            return []
        places = {
            posixpath.normpath(base + (call.package or call.folder)) for base in (*folders, "")
        }
        files = {path: found for path, found in self._now.items() if found.runner == runner}
        named = [
            path
            for path, manifest in files.items()
            if posixpath.dirname(path) in places or call.package == manifest.package != ""
        ]
        # Any Makefile may include any fragment.
        return named and [*named, *(path for path in files if path.endswith((".mk", ".just")))]

    def _sibling_with(self, name: str) -> str | None:
        """Another package with a script of this name, which shows that no program is meant."""
        for path, manifest in self._now.items():
            recipe = manifest.recipes.get(name) if "/" in path else None
            if recipe and manifest.runner == "npm" and not recipe.startswith(name):
                return path
        return None

    def _successor(self, runner: str, drop: Dropped) -> str | None:
        seen = set()
        while (name := drop.renamed_to) and name not in seen and drop.path in self._now:
            if name in self._now[drop.path].recipes:
                return name
            seen.add(name)
            later = self._manifests.drops(runner, name)
            drop = next((step for step in later if step.path == drop.path), drop)
        return None


class ProgramJudge:
    """Checks the flags and subcommands that a text gives to the programs which the repo builds."""

    def __init__(self, evidence: RepoEvidence) -> None:
        self._evidence = evidence
        self._subcommands = cache(self._possible_subcommands)

    def stale(self, excerpt: Excerpt) -> Iterator[StaleClaim]:
        for line in excerpt.command_lines():
            for call in _CALL.finditer(line.text):
                if call["program"] in self._programs:
                    at = line.offset + call.start("rest")
                    # A block of plain text may hold the program's output, or prose about it.
                    if line.language not in ("text", "txt", "console") or "$ " in call[0]:
                        yield from self._stale_subcommand(call["program"], call["rest"], at)
                    yield from self._stale_flags(call["program"], call["rest"], at)

    @cached_property
    def _programs(self) -> dict[str, str]:
        """By name, the folder of the manifest that builds each."""
        files = self._evidence.tree.files
        found = {match[1] or match[2]: "" for match in map(_MAIN_FILE.search, files) if match}
        for path, manifest in self._evidence.manifests.now.items():
            found |= dict.fromkeys(manifest.programs, split(path)[0])
            if f"{path.removesuffix('Cargo.toml')}src/main.rs" in files:
                found[manifest.package] = split(path)[0]
        return found

    def _stale_flags(self, program: str, rest: str, at: int) -> Iterator[StaleClaim]:
        source = self._evidence.source
        for flag in _FLAG.finditer(_QUOTED.sub(lambda quoted: " " * len(quoted[0]), rest)):
            if not (is_placeholder(flag[1]) or any(map(source.has_any_spelling, flag.group(0, 1)))):
                detail = f"`{program}` is built here, and no source file has `{flag[0]}`."
                yield Proof(detail, is_weak=True).about("command", flag[0], at + flag.start())

    def _stale_subcommand(self, program: str, rest: str, at: int) -> Iterator[StaleClaim]:
        if not (match := _SUBCOMMAND.match(rest)):
            return
        word = match[1]
        if word in _BUILT_IN or word in STOP_WORDS or is_placeholder(word):
            return
        known = self._subcommands(program)
        if known and folded(word) not in known and not self._evidence.tree.has(word):
            detail = f"`{program}` is built here, and its source has no subcommand `{word}`."
            reference = program + match[0]
            yield Proof(detail, is_weak=True).about("command", reference, at - len(program))

    def _possible_subcommands(self, program: str) -> set[str]:
        """More words than are subcommands, so that none is missed. Empty if it takes none."""
        code = [
            (path, text) for path, text in self._evidence.source.code() if not TEST.search(path)
        ]
        parsers = [(path, text) for path, text in code if _HAS_SUBCOMMANDS.search(text)]
        own = (path + text for path, text in parsers if path.startswith(self._programs[program]))
        # Of several programs in one repo, only some may take subcommands.
        if not any(len(self._programs) == 1 or folded(program) in folded(text) for text in own):
            return set()
        words = {word for _, text in code for word in _QUOTED_WORD.findall(text)}
        for _, text in parsers:
            words.update(re.findall(r"\w+", _NOT_A_NAME.sub(" ", text)))
        for path, _ in code:
            if re.search(r"(?:^|/)(?:cli|cmds?|(?:sub)?commands?)/", path):
                words.update(re.split("[/.]", path))
        names = set(map(folded, words))
        return names | {re.sub("^(?:cmd|do)|(?:cmd|command|group)$", "", name) for name in names}
