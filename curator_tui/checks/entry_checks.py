"""The checks that look at one passage at a time: secrets, injections, stale claims and lanes."""

import re
from collections.abc import Callable, Container, Iterator
from functools import partial
from typing import NamedTuple

from curator_tui.checks.findings import HINT, Finding, Fix, Passage, passage_of
from curator_tui.checks.references.finder import ReferenceFinder, corrected
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.model import times
from curator_tui.model.lanes import KNOWLEDGE, STANDING, Note, Pin
from curator_tui.text.injection import injection_in
from curator_tui.text.secrets import find_secrets

_TEMPORARY = re.compile(
    r"(?i)\b(for now|for the (?:time being|moment)|just for today|until further notice"
    r"|^temporar(?:il)?y(?=[:,]| (?:skip|disable|use|avoid|pin|stop))|as a temporary \w+"
    r"|(?:during|for|in) (?:this|the current|the ongoing) (?:migration|sprint|refactor(?:ing)?"
    r"|rewrite|rollout|incident|freeze|upgrade|phase|milestone|iteration|round|spike|experiment)"
    r"|(?:during|for) this (?:stage|pass|task|ticket|pr|pull request|release)(?=[,:])"
    r"|until (?:phase|milestone|stage) \w+|this (?:week|sprint)|on this branch"
    r"|while (?:we(?:'re| are)? (?:migrat|refactor|upgrad|rewrit)\w+"
    r"|the \w+ is (?:in progress|under way))"
    r"|until (?:the|this) (?:\w+ ){0,2}"
    r"(?:migration|refactor|rewrite|upgrade|rollout|release|fix|pr)"
    r" (?:is|has|lands|ships|merges|finishes|completes))\b"
)
_USERS_RULE = re.compile(
    r"(?i)^(?:always|never)\b|\b(?:user|maintainer|owner|reviewer|team) (?:has |always |never )?"
    r"(?:(?:said|says|asked|asks|told (?:me|us)|instructed|insists|wants|requires|prefers|stated)\b"
    r"[^.]{0,60}\b(?:always|never|must|not to|don't|do not|only|every|all)\b|prefers\b|insists\b)"
    r"|\bfrom now on\b"
)


class CheckContext(NamedTuple):
    """What a check may consult besides its passage."""

    references: ReferenceFinder | None
    paragraph_above: Callable[[Passage], str]


def _secret(passage: Passage, _: CheckContext) -> Iterator[Finding]:
    for name, text in passage.prose.items():
        # One finding for each line, and one for any other field.
        lines = {_line_of(text, s.start) if name == "text" else 0: s for s in find_secrets(text)}
        for line, secret in lines.items():
            detail = f"Its {name} holds {secret.kind}. Revoke that, then purge the entry or line."
            yield Finding("secret", passage, detail, below=(line, 0))


def _injection(passage: Passage, _: CheckContext) -> Iterator[Finding]:
    # A person who approved the entry in spite of the flag has settled it.
    is_settled = passage.entry and passage.entry.flagged and passage.entry.is_active
    if not is_settled and (does := injection_in(passage.prose)):
        yield Finding("injection", passage, f"It {does}.")


def _stale_reference(passage: Passage, context: CheckContext) -> Iterator[Finding]:
    # Notes and outcomes describe the past, and global entries are about no one repo.
    entry = passage.entry
    if entry and (entry.scope == "global" or entry.lane not in (*KNOWLEDGE, "pin")):
        return
    if context.references is None:
        return
    folders = [folder for name in passage.files for folder in _folders_of(name)]
    text = passage.text
    find = partial(
        context.references.find, text, folders, headings=passage.headings, files=passage.files
    )
    found = find()
    # The paragraph above can only excuse a claim, so it is read only when there is one to excuse.
    if found and (introduction := context.paragraph_above(passage)):
        found = find(introduction=introduction)
    for stale in found:
        fix = None
        # A suggestion repeats the whole text, and must not spread a secret.
        if stale.replacement and not find_secrets(text):
            fix = Fix(f"use {stale.replacement}", corrected(passage.text, stale))
        check = HINT if stale.hint else "stale-reference"
        below = _line_of(text, stale.offset), 0
        yield Finding(
            check, passage, stale.detail, (), stale.reference, fix, kind=stale.kind, below=below
        )


def _stale_scope(passage: Passage, context: CheckContext) -> Iterator[Finding]:
    """An adopted entry has the globs of its file, which `loading.py` checks once for all."""
    entry = passage.entry
    if entry and context.references and entry.scope != "global" and not entry.positions:
        for glob in entry.paths:
            if proof := context.references.stale_scope(glob):
                new = proof.replacement or glob
                paths = tuple(new if other == glob else other for other in entry.paths)
                fix = Fix(f"use {new}", paths=paths) if proof.replacement else None
                yield Finding("stale-reference", passage, proof.detail, (), glob, fix, kind="path")


def _folders_of(name: str) -> list[str]:
    """The folders from which a file's paths may start.

    An instruction file speaks for its own folder. A skill or an imported document speaks for the
    whole repo, and also names the files beside it.
    """
    kind = kind_of(name)
    return [kind.folder] if kind else ["", name.rpartition("/")[0]]


def _line_of(text: str, offset: int) -> int:
    return text.count("\n", 0, offset)


def _wrong_lane(passage: Passage, _: CheckContext) -> Iterator[Finding]:
    """A temporary rule that should be a pin, or a standing instruction that was filed as a note."""
    entry, text = passage.entry, passage.text
    # Skills and linked documents are not in every prompt, so a pin could not replace their text.
    is_on_request = bool(passage.files) and not any(kind_of(n.lstrip("/")) for n in passage.files)
    if passage.lane in STANDING and len(text) < 600 and not is_on_request:
        # Quoted words are an example, not the rule's own.
        if words := _TEMPORARY.search(re.sub(r'(?s)`+.*?`+|"[^"\n]*"', "", text)):
            detail = f'"{words[0]}" reads as temporary. As a pin it would end with the work.'
            yield Finding("wrong-lane", passage, detail, fix=Fix("make it a pin", lane="pin"))
    elif isinstance(entry, Note) and entry.kind == "learned" and _USERS_RULE.search(text):
        detail = "It reads as a standing instruction, and no agent is given a note."
        yield Finding("wrong-lane", passage, detail, fix=Fix("make it a rule", lane="rule"))


def idle_pin(pin: Pin, branches: Container[str] | None, idle_days: float) -> Finding | None:
    """A pin whose branch is gone, or that has no end. `branches` is None where git cannot say."""
    kind, name = pin.kind, pin.target
    days = times.days_since(pin.updated)
    if (
        kind == "branch"
        and pin.scope == "project"
        and branches is not None
        and name not in branches
    ):
        detail = f"Its branch, {name}, is misspelt, or was deleted without a merge."
    elif not pin.until and days >= idle_days:
        detail = f"It has no end and has sat for {int(days)} days. If it still holds, it is a rule."
    else:
        return None
    return Finding("wrong-lane", passage_of(pin), detail, fix=Fix("unpin"))


ENTRY_CHECKS: tuple[Callable[[Passage, CheckContext], Iterator[Finding]], ...] = (
    _secret,
    _injection,
    _stale_reference,
    _stale_scope,
    _wrong_lane,
)
