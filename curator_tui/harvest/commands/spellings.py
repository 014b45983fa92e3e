"""Repairs that spell the command another way: its program, subcommand, options or quotes."""

import re
from itertools import dropwhile

from curator_tui.harvest.commands.attempt import (
    Attempt,
    Repair,
    flags,
    is_assignment,
    is_file_tool,
    stem,
)
from curator_tui.harvest.commands.shell import Words, head, is_flag, operands, unquoted

_PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun"}
_LAUNCHED = re.compile(r"(python3? -m|npx|(?:uv|poetry|pdm) run|(?:pnpm|bundle) exec) (\S+)")
_SAME_JOBS = (
    "test tests check verify unit spec ci",
    "lint check vet",
    "fmt format prettier",
    "typecheck types tsc check",
    "build compile all",
    "dev start serve",
)


def program(attempt: Attempt) -> Repair | None:
    old, new, complaint = attempt.failed.words, attempt.worked.words, attempt.complaint
    if old[0] in new[:3] or is_assignment(new[0]) or is_file_tool(new[0]) > is_file_tool(old[0]):
        return None
    is_lacking = attempt.is_missing or (complaint.fault == "dependency" and "/" in new[0])
    if is_lacking and stem(old[0]) == stem(new[0]):
        return Repair("name", old[0], new[0])
    was, now = (_LAUNCHED.match(" ".join(words)) for words in (old, new))
    if was and now and was[2] == now[2] and complaint.fault in ("program", "dependency"):
        return Repair("name", was[0], now[0])
    is_wrong = (
        attempt.is_missing or complaint.names(new[0]) or {old[0], new[0]} <= _PACKAGE_MANAGERS
    )
    for taken in (1, 2, 3) if is_wrong and old[1:] else ():
        if old[1:] == new[taken:]:
            return Repair("name", old[0], " ".join(new[:taken]))
    return None


def subcommand(attempt: Attempt) -> Repair | None:
    old, new = attempt.failed.words, attempt.worked.words
    if attempt.complaint.fault != "subcommand" or old[0] != new[0]:
        return None
    at = next((at for at, word in enumerate(old[1:4], 1) if attempt.complaint.names(word)), 0)
    right = new[: len(new) - len(old[at + 1 :])]
    is_swapped = old[at + 1 :] == new[len(right) :] and 1 < len(right) <= at + 2
    if not (at and is_swapped) or right == old[: at + 1] or any(map(is_flag, right)):
        return None
    if _is_for_the_same_job(old[at], right[-1]):
        return Repair("name", " ".join(old[: at + 1]), " ".join(right))
    return None


def _is_for_the_same_job(one: str, other: str) -> bool:
    """After `make test` fails, `make check` stands in for it, and `make clean` does not."""
    if one[:4] in other or (len(other) > 3 and other in one):
        return True
    mine, theirs = (set(re.split(r"[\W_]", name)) for name in (one, other))
    return any(mine & job and theirs & job for job in map(set, map(str.split, _SAME_JOBS)))


def option(attempt: Attempt) -> Repair | None:
    old, new = attempt.failed.words, attempt.worked.words
    if old[:2] == ("sed", "-i") and new[:2] == old[:2] and new[2:3] in (("''",), ('""',)):
        return Repair("name", "sed -i", "sed -i ''") if old[2:] == new[3:] else None
    if not attempt.refused_flag or _is_other_job(old, new):
        return None
    same = old if old[0] == new[0] else operands(old)
    added = list(dropwhile(lambda word: not is_flag(word), (w for w in new if w not in same)))
    return Repair("flag", f"{head(old)} {attempt.refused_flag}", " ".join([head(new), *added[:3]]))


def _is_other_job(old: Words, new: Words) -> bool:
    before, after = set(operands(old)), set(operands(new))
    if head(old) != head(new):
        return old[0] == new[0] or not (before and before == after)
    # The flag may have had a value, or the one in its place may have.
    return len(before ^ after) > 1 or len(set(flags(old)) - set(flags(new))) > 1


def quoting(attempt: Attempt) -> Repair | None:
    if attempt.complaint.fault != "glob":
        return None
    old, new = attempt.failed.words, attempt.worked.words
    globs = {word for word in old if re.search(r"[*?\[]", word) and attempt.complaint.names(word)}
    is_quoted = any(word not in globs and unquoted(word) in globs for word in new)
    return Repair("quoting", "", head(old)) if is_quoted else None
