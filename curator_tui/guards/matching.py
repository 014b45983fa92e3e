"""Whether what a tool call does breaks a guard. docs/guards.md gives the patterns' language."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import NamedTuple

from curator_tui.guards.calls import Effect, program_name
from curator_tui.model.guard import Guard
from curator_tui.text.shell import Words, is_flag

_LONGEST_CLUSTER = 5
"""`-rf` is two flags, but a longer word, such as `-timeout`, is one."""


class Matcher(NamedTuple):
    """A guard with its globs for files made into regular expressions, so that JSON can hold it."""

    run: Sequence[str]
    on_branch: Sequence[str]
    before: Sequence[str]
    require: Sequence[str]
    files: Sequence[tuple[str, bool]]
    """For `edit` or `changed`: each expression, and whether it includes. The last match counts."""

    def judge(self, effects: Iterable[Effect], is_unchecked: bool = False) -> tuple[bool, bool]:
        """Whether a call breaks the guard, and whether an edit is unchecked after it.

        An edit is unchecked until a command that the guard requires has run.
        """
        breaks = False
        for effect in effects:
            if effect.file and self.before:
                is_unchecked |= not self.files or self._covers(effect.file)
            elif effect.file:
                breaks |= self._covers(effect.file)
            elif _runs(self.require, effect):
                is_unchecked = False
            elif _runs(self.before, effect):
                breaks |= is_unchecked
            elif _runs(self.run, effect):
                branch = [effect.branch] if effect.branch else []
                breaks |= not self.on_branch or any(_any(glob, branch) for glob in self.on_branch)
        return breaks, is_unchecked

    def is_concerned(self, effects: Sequence[Effect]) -> bool:
        """Whether a call could break the guard, or change what is unchecked."""
        return any(self.judge(effects, was) != (False, was) for was in (False, True))

    def _covers(self, file: str) -> bool:
        return next((is_in for regex, is_in in self.files[::-1] if re.match(regex, file)), False)


def matcher_for(guard: Guard) -> Matcher:
    from curator_tui.model.globs import as_expressions

    globs = [glob for either in (*guard.edit, *guard.changed) for glob in either.split("|")]
    return Matcher(guard.run, guard.on_branch, guard.before, guard.require, as_expressions(globs))


def _runs(patterns: Sequence[str], effect: Effect) -> bool:
    return any(_matches(pattern, words) for pattern in patterns for words in effect.commands)


def _matches(pattern: str, words: Words) -> bool:
    program, *wanted = pattern.split()
    if not _any("|".join(map(program_name, program.split("|"))), words[:1]):
        return False
    flags, operands = _flags_and_operands(words)
    at = 0
    for glob in wanted:
        if glob == "$":
            return at == len(operands)
        if glob.startswith("!"):
            if _has_flag(glob[1:], flags) or _any(glob[1:], operands):
                return False
        elif is_flag(glob):
            if not _has_flag(glob, flags):
                return False
        else:
            # Only the first operand has a fixed place. Later ones may have others between them.
            places = range(at, len(operands) if at else min(1, len(operands)))
            at = next((place + 1 for place in places if _any(glob, [operands[place]])), 0)
            if not at:
                return False
    return True


def _flags_and_operands(words: Words) -> tuple[list[str], list[str]]:
    flags, operands = [], []
    for before, word in pairwise(words):
        if words[:2] == ("git", "commit") and before in ("-m", "-am", "--message"):
            continue
        if is_flag(word):
            flags += [word, word.partition("=")[0]]
        elif word != "--":
            operands.append(word)
    return flags, operands


def _has_flag(globs: str, flags: Sequence[str]) -> bool:
    letters = {letter for flag in flags if _is_cluster(flag) for letter in flag[1:]}
    is_clustered = (_is_cluster(glob) and letters >= set(glob[1:]) for glob in globs.split("|"))
    return _any(globs, flags) or any(is_clustered)


def _is_cluster(flag: str) -> bool:
    return flag[:1] == "-" and flag[1:].isalpha() and len(flag) <= _LONGEST_CLUSTER


def _any(globs: str, words: Sequence[str]) -> bool:
    """Whether any of the words matches any of the alternatives in `a|b`."""
    return any(
        glob == word or (not set(glob).isdisjoint("*?[") and fnmatchcase(word, glob))
        for glob in globs.split("|")
        for word in words
    )
