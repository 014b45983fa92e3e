"""A guard: the tool calls that break a rule, so that the hook can refuse them.

It is stored in its rule's field `guard`. A guard that nobody has approved is stored apart, in the
field `offer` of a note, and has no effect. The hook reads guards, so this module imports little.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from curator_tui.errors import CuratorError

if TYPE_CHECKING:
    from curator_tui.model.entry import Entry

_PATTERNS = ("run", "before", "require")
LISTS = ("run", "on_branch", "edit", "before", "require", "changed")
"""The fields of a guard that hold patterns or globs."""
_LONGEST, _MOST_STARS = 300, 8


class Guard(NamedTuple):
    """One of three kinds: `run`, `edit` or `before`. Each list means "any of these"."""

    run: tuple[str, ...] = ()
    on_branch: tuple[str, ...] = ()
    edit: tuple[str, ...] = ()
    before: tuple[str, ...] = ()
    require: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    deny: bool = False
    """Whether it also refuses a call that is made again."""

    def __str__(self) -> str:
        def either(words: tuple[str, ...]) -> str:
            return " or ".join(f"`{word}`" for word in words)

        if self.edit:
            calls = f"edits to {either(self.edit)}"
        elif self.run:
            calls = either(self.run) + (f" on {either(self.on_branch)}" if self.on_branch else "")
        else:
            edit = f"an edit to {either(self.changed)}" if self.changed else "an edit"
            calls = f"{either(self.before)} until {either(self.require)} has run after {edit}"
        return f"Always refuses {calls}" if self.deny else f"Refuses {calls}, once"

    def to_record(self) -> dict[str, object]:
        lists = {name: list(words) for name in LISTS if (words := getattr(self, name))}
        return {**lists, "deny": self.deny}


def parse_guard(values: Mapping[str, object]) -> Guard:
    """Check a guard that was typed, or that a store holds."""
    guard = Guard(**{n: _words(n, values.get(n)) for n in LISTS}, deny=values.get("deny") is True)
    if sum(map(bool, (guard.run, guard.edit, guard.before))) != 1:
        raise _refusal("A guard needs exactly one of --run, --edit and --before.")
    if guard.on_branch and not guard.run:
        raise _refusal("--on-branch goes only with --run.")
    if guard.before and not guard.require:
        raise _refusal("--before needs --require: the command that has to run first.")
    if (guard.require or guard.changed) and not guard.before:
        raise _refusal("--require and --changed go only with --before.")
    return guard


def _words(name: str, given: object) -> tuple[str, ...]:
    found = []
    for item in given if isinstance(given, (list, tuple)) else [given] if given else []:
        words = item.split() if isinstance(item, str) else []
        text, flag = " ".join(words), f"--{name.replace('_', '-')}"
        if not (0 < len(text) <= _LONGEST and text.isprintable()):
            raise _refusal(f"{flag} takes a line of text, of at most {_LONGEST} characters.")
        if any(one.count("*") > _MOST_STARS for one in text.split("|")):
            raise _refusal(f"{flag} takes at most {_MOST_STARS} stars in a glob.")
        if name in _PATTERNS and (words[0][0] in "-!$" or {"&&", "||", "|", ";"} & set(words)):
            raise _refusal(f"{flag} takes one command, with its program first: git push -f|--force")
        found.append(text)
    return tuple(dict.fromkeys(found))


def _refusal(message: str) -> CuratorError:
    """An error that names flags for the command line, and the form's fields for the app."""
    plain = message
    for name in LISTS:
        plain = plain.replace(f"--{name.replace('_', '-')}", name.replace("_", " ").capitalize())
    return CuratorError(message, without_flags=plain)


def _stored(record: object) -> Guard | None:
    """A record from the log, which may be a stranger's. One that is not valid guards nothing."""
    try:
        return parse_guard(record) if isinstance(record, dict) else None
    except CuratorError:
        return None


def guard_of(entry: Entry) -> Guard | None:
    """The entry's guard, whether or not it is in force."""
    return _stored(entry.field("guard"))


def value_in_words(field: str, value: object) -> str:
    """A field's stored value, for a person who has to choose between two branches."""
    if field == "guard":
        return str(_stored(value) or "No guard")
    return "nothing" if value in (None, "") else str(value)


def guard_in_force(entry: Entry | None) -> Guard | None:
    """The entry's guard, if the entry is an approved rule."""
    if entry and entry.lane_info.standing and entry.is_active and not entry.withheld:
        return guard_of(entry)
    return None


class GuardOffer(NamedTuple):
    """A guard that waits for a person's verdict."""

    rule: str
    guard: Guard | None
    """None if the offer is to lift the rule's guard."""

    def to_record(self) -> dict[str, object]:
        return {"rule": self.rule, "guard": self.guard and self.guard.to_record()}


def offer_of(entry: Entry) -> GuardOffer | None:
    record = entry.field("offer")
    if not isinstance(record, dict):
        return None
    return GuardOffer(str(record.get("rule")), _stored(record.get("guard")))
