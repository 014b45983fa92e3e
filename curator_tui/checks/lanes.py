"""Entries that would serve better in another lane."""

import re
from collections.abc import Container

from curator_tui.checks.findings import Finding, Fix
from curator_tui.checks.passage import Passage, passage_of
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.model import times
from curator_tui.model.lanes import STANDING, Note, Pin

_TEMPORARY = re.compile(
    r"(?i)\b(for now|for the (?:time being|moment)|just for today|until further notice"
    r"|^temporar(?:il)?y(?=[:,]| (?:skip|disable|use|avoid|pin|stop))|as a temporary \w+"
    r"|(?:during|for|in) (?:this|the current|the ongoing) (?:migration|sprint|refactor(?:ing)?"
    r"|rewrite|rollout|incident|freeze|upgrade)|this (?:week|sprint)|on this branch"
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


def wrong_lane(passage: Passage) -> Finding | None:
    entry, text = passage.entry, passage.text
    # A pin is for what is in every prompt, which a skill or a linked document is not.
    is_on_request = bool(passage.files) and not any(kind_of(n.lstrip("/")) for n in passage.files)
    if passage.lane in STANDING and len(text) < 600 and not is_on_request:
        # Quoted words are an example, not the rule's own.
        if words := _TEMPORARY.search(re.sub(r'(?s)`+.*?`+|"[^"\n]*"', "", text)):
            detail = f'"{words[0]}" reads as temporary. As a pin it would end with the work.'
            return Finding("wrong-lane", passage, detail, fix=Fix("make it a pin", lane="pin"))
    elif isinstance(entry, Note) and entry.kind == "learned" and _USERS_RULE.search(text):
        detail = "It reads as a standing instruction, and no agent is given a note."
        return Finding("wrong-lane", passage, detail, fix=Fix("make it a rule", lane="rule"))
    return None


def idle_pin(pin: Pin, branches: Container[str] | None, idle_days: float) -> Finding | None:
    """`branches` is None where git cannot say."""
    kind, name = pin.kind, pin.target
    days = times.days_since(pin.updated)
    if (
        kind == "branch"
        and pin.scope == "project"
        and branches is not None
        and name not in branches
    ):
        detail = f"Its branch, {name}, is gone or misspelt."
    elif not pin.until and days >= idle_days:
        detail = f"It has no end and has sat for {int(days)} days. If it still holds, it is a rule."
    else:
        return None
    return Finding("wrong-lane", passage_of(pin), detail, fix=Fix("unpin"))
