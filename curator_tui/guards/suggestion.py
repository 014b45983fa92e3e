"""Filling a guard in from a rule's words, where one sentence makes it plain.

A suggestion is only ever shown to a person. It is better missing than wrong, so it needs a command
or a path in a code span, or one of a few well-known phrases about git.
"""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.guard import LISTS, Guard, guard_of, offer_of, parse_guard
from curator_tui.model.lanes import AntiPattern, is_prohibition
from curator_tui.text.prose import without_code
from curator_tui.text.shell import is_assignment, steps, unquoted

_NOT = r"\b(?:never|do not|don't|must not|should not|avoid|no)\b(?: ever)?(?: directly| manually)?"
_SPANS = r"(?P<spans>`[^`]+`(?:(?:,? (?:or|and|nor)|,| ?/) ?`[^`]+`)*)"
_CONDITION = r"(?i)\b(?:if|when|while|until|unless|except|during|after|inside|outside|from)\b"
_ASKED = (
    r"(?i)\b(?:unless|without|until)\b[^.]*\b(?:ask|request|approv|permi|told|confirm|instruct).*"
)
_TRUNK = r"(?:the )?`?(?:main|master)\b(?!\.\w)"
_OCCASIONS = {
    "git commit": r"commit(?:s|ting)?\b",
    "git push": r"push(?:es|ing)?\b",
    "gh pr create": r"(?:(?:open|creat|submitt)ing )(?:an? )?(?:PR|pull request)",
}
_PROGRAMS = (
    r"git|gh|npm|npx|pnpm|yarn|bunx?|deno|node|uvx?|pip3?|poetry|python3?|pytest|make|just|mise"
    r"|go|cargo|docker(?:-compose)?|kubectl|helm|terraform|rm|sudo|tsc|jest|vitest|dotnet|mvn|gradle"
)
_MANAGER = r"\b(?:npm|pnpm|yarn|bun|pip|poetry|uv)\b"
_RATHER_THAN = r"\b(?:not|never|instead of|rather than)"
_PATH = r"(?=.*[/.*])[\w./*{},@\[\]-]+"
_BANNING_HEADING = r"(?i)\W*(?:never(?: do)?|don['’]?ts?|do not|forbidden)\W*$"
_MOST_SENTENCES = 6
_SPELLINGS = {
    "git push": ("-f|--force",),
    "git add": ("-A|--all",),
    "git commit": ("-n|--no-verify", "-a|--all"),
    "rm": ("-rf|-Rf",),
}
"""By command, the spellings of some flags. A rule that names one means all of them."""
_FORCE_PUSH = ["git push -f|--force", "git push +*"]
"""A `+` before a branch's name also forces the push."""

_Reading = dict[str, list[str]]
"""A guard's flags. `parse_guard` refuses a reading that lacks a part."""


def drafted_guard(entry: Entry, flags: Mapping[str, object], root: Path) -> Guard:
    """The guard that these flags give. With no pattern, the entry's `likeliest_guard`."""
    if unknown := flags.keys() - Guard._fields:
        raise CuratorError(f"A guard has no {min(unknown)}. Leave it out.")
    if any(map(flags.get, LISTS)):
        return _within(root, parse_guard(flags))
    if (guard := likeliest_guard(entry)) is None:
        raise CuratorError(
            f"The words of {entry.short_id} do not say plainly which calls break it."
            " Give --run, --edit, or --before with --require."
        )
    return guard._replace(deny=True) if flags.get("deny") else guard


def _within(root: Path, guard: Guard) -> Guard:
    """The guard with absolute paths made relative to the root, which is where globs start."""

    def relative(glob: str) -> str:
        top, whole = root.as_posix(), glob.replace(os.sep, "/")
        return whole.removeprefix(top) if whole.startswith(f"{top}/") else glob

    edit, changed = (tuple(map(relative, globs)) for globs in (guard.edit, guard.changed))
    return guard._replace(edit=edit, changed=changed)


def likeliest_guard(entry: Entry) -> Guard | None:
    """The guard that the entry offers or has, else the one that its words give."""
    if offer := offer_of(entry):
        return offer.guard
    is_mistake = isinstance(entry, AntiPattern) and entry.names_the_mistake
    is_ban = is_mistake or (entry.headings and re.match(_BANNING_HEADING, entry.headings[-1]))
    text = entry.text
    if is_ban and not is_prohibition(text):
        text = f"Never use {text}" if text.startswith("`") else f"Never {text}"
    if own := guard_of(entry):
        return own
    guard = guard_in_words(text)
    return guard and guard._replace(edit=tuple(_from_the_root(glob, entry) for glob in guard.edit))


def _from_the_root(glob: str, entry: Entry) -> str:
    """A rule in a folder's instruction file names that folder's files."""
    folders = (path.removesuffix("**") for path in entry.paths if path.endswith("/**"))
    folder = next((one for one in folders if any(f.startswith(one) for f in entry.files)), "")
    if glob.startswith(folder):
        return glob
    return folder + (glob.lstrip("/") if "/" in glob.rstrip("/") else f"**/{glob}")


def guard_in_words(text: str) -> Guard | None:
    """The guard that the first plain sentence of a text gives."""
    text = without_code(text[:2000]).replace("’", "'")
    text = re.sub(r"(`[^`]*`)|\*\*", lambda found: found[1] or "", text)
    for sentence in re.split(r"(?<=[.!;])\s+|\n\s*(?:[-*]|\d+\.|\n)\s*", text)[:_MOST_SENTENCES]:
        for values in _readings(re.sub(_ASKED, "", " ".join(sentence.split()))):
            try:
                return parse_guard(values)
            except CuratorError:
                continue
    return None


def _readings(sentence: str) -> Iterator[_Reading]:
    """The guards that a sentence may mean. One with a condition means none."""
    if not re.search(_CONDITION, re.sub("`[^`]*`", "", sentence)):
        for read in (_required_checks, _bans_on_git, _bans_on_edits, _bans_on_commands):
            yield from read(sentence)


def _find(sentence: str, *patterns: str) -> re.Match[str] | None:
    """The match of the first pattern that has one."""
    return next(filter(None, (re.search(one, sentence, re.I) for one in patterns)), None)


def _required_checks(sentence: str) -> Iterator[_Reading]:
    """As in "Run `make test` before committing"."""
    for command, occasion in _OCCASIONS.items():
        before = rf"before (?:\w+ ){{0,2}}{occasion}"
        if _find(sentence, _NOT):
            found = _find(sentence, rf"{_NOT} {occasion}[^`]* without (?:first )?running {_SPANS}")
        else:
            found = _find(
                sentence,
                rf"\brun(?:ning)? [^`]{{0,30}}{_SPANS}[^`]* {before}",
                rf"{before}[^`]* run [^`]{{0,30}}{_SPANS}",
                rf"{_SPANS} must pass {before}",
            )
        if found and (checks := _commands(found, any_program=True)):
            # A list means "any of these", so of several commands only the first can be required.
            yield {"before": [command], "require": _with_and_without_run(checks[0])}


def _bans_on_git(sentence: str) -> Iterator[_Reading]:
    """As in "Never commit to main" and "Do not force-push"."""
    verbs = r"(?:\w+ (?:or|and) )?(?:commit|work|push)\w*"
    if found := _find(sentence, rf"{_NOT} {verbs}(?: \w+){{0,3}}? (?:to|on) {_TRUNK}"):
        if _find(found[0], "commit|work"):
            yield {"run": ["git commit"], "on_branch": ["main|master"]}
        elif not _find(found[0], "force"):
            yield {"run": ["git push * main|master|*:main|*:master|+main|+master"]}
    if _find(sentence, rf"{_NOT} force[- ]push\w*\W*$"):
        yield {"run": _FORCE_PUSH}


def _bans_on_edits(sentence: str) -> Iterator[_Reading]:
    """As in "Do not edit `dist/**`" and "`dist/` is generated: never edit it"."""
    editing = r"(?:hand-)?(?:edit|modify|change|touch)(?:ing)?"
    if found := _find(
        sentence,
        rf"{_NOT} {editing}(?: \w+){{0,4}} {_SPANS}",
        rf"^\W*{_SPANS}[^`]*{_NOT} {editing}(?: it| them)?(?: by hand| directly| manually)?\W*$",
    ):
        yield {"edit": [span for span in _spans(found) if re.fullmatch(_PATH, span)]}


def _bans_on_commands(sentence: str) -> Iterator[_Reading]:
    """As in "Never run `git stash`" and "Use pnpm, not npm"."""
    using = r"(?P<verb>run|running|execute|use|using|pass)"
    # "Never run `x` in production" forbids less than a guard would.
    whole = rf"(?>{_SPANS})(?! (?:in|on|for|with|without|to|against|as)\b)"
    if found := _find(sentence, rf"{_NOT} {using} {whole}", rf"{using}\b.*{_RATHER_THAN} {whole}"):
        commands = _commands(found, any_program=found["verb"].lower().startswith(("run", "exec")))
        # In "`uv run pytest`, not `pytest`", a ban would also cover what is prescribed.
        prescribed = " ".join(re.findall("`([^`]+)`", sentence.replace(found["spans"], "")))
        yield {"run": [one for one in commands if f" {one} " not in f" {prescribed} "]}
    managers = rf"((?:{_MANAGER}(?:,? or|,| ?/)? ?)+)(?:[.!;)]|$)"
    instead = rf"\buse `?{_MANAGER}.*{_RATHER_THAN} {managers}"
    if found := _find(sentence, instead, rf"{_NOT} use {managers}"):
        yield {"run": re.findall(_MANAGER, found[1].lower())}


def _spans(found: re.Match[str]) -> list[str]:
    return re.findall("`([^`]+)`", found["spans"])


def _commands(found: re.Match[str], *, any_program: bool) -> list[str]:
    """The code spans as patterns. Without `any_program`, only those of well-known programs."""
    patterns = []
    for span in _spans(found):
        ran = steps(re.sub(r" (?:<[^<>]*>|\.\.\.|…)", "", span))
        words = [unquoted(w) for step in ran[:1] for w in step.words if not is_assignment(w)]
        if words == ["--no-verify"]:
            patterns += ["git commit -n|--no-verify", "git push --no-verify"]
        elif words and re.fullmatch(r"[a-z./][\w./-]*" if any_program else _PROGRAMS, words[0]):
            spellings = _SPELLINGS.get(" ".join(words[:2])) or _SPELLINGS.get(words[0], ())
            either = {flag: flags for flags in spellings for flag in flags.split("|")}
            pattern = " ".join(either.get(word, word) for word in words)
            patterns += _FORCE_PUSH if pattern in _FORCE_PUSH else [pattern]
    return patterns


def _with_and_without_run(command: str) -> list[str]:
    """`pnpm lint` and `pnpm run lint` are one check. npm has that short form only for `test`."""
    found = re.fullmatch(r"(pnpm|yarn|npm(?= (?:run )?test$)) (?:run )?([\w:-]+)", command)
    return [command, f"{found[1]} {found[2]}", f"{found[1]} run {found[2]}"] if found else [command]
