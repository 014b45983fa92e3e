"""The `[context]` and `[outcome]` convention for issue comments."""

import contextlib
import re

from curator_tui.errors import CuratorError
from curator_tui.model.lane import Values
from curator_tui.model.lanes import OUTCOME
from curator_tui.model.strings import one_line

CONTEXT_KINDS = ("decision", "error", "finding", "blocker")
FLAGGED = "flagged"

_TAGS = ("context", "outcome")
_PREFIX = r"\s*\[\s*([A-Za-z]{4,10})\s*\](?!\()[:\s]*"
_KIND = rf"(?i)({'|'.join(CONTEXT_KINDS)})\s*:\s*"
_KEY = r"(?i)(?<![^\s,;])(success|approach|duration|complexity|reason)\s*[:=]"
_FIELD_NAMES = {"approach": "strategy"}


def read_comment(text: str) -> Values:
    """The lane that a comment belongs in, and the fields that it spells out.

    The text itself is kept as written, so it is not among them.
    """
    prefix = re.match(_PREFIX, text)
    tag, body = (prefix[1].lower(), text[prefix.end() :]) if prefix else ("", text)
    if tag == "context":
        kind = re.match(_KIND, body)
        return {"lane": "comment", "kind": kind[1].lower() if kind else "context"}
    if tag == "outcome":
        return _outcome(body)
    if meant := _meant(tag):
        return _flagged(f"[{tag}] looks like a misspelt [{meant}].")
    return {"lane": "comment", "kind": "plain"}


def _meant(tag: str) -> str | None:
    """The tag that this one is a misspelling of, if any."""
    # `[content]` and `[contact]` are words in their own right.
    if tag in ("", *_TAGS, "content", "contact", "income"):
        return None
    from rapidfuzz.distance import OSA

    return next((meant for meant in _TAGS if OSA.distance(tag, meant) <= 2), None)


def with_prefix_fixed(text: str) -> str | None:
    """The comment with its near miss corrected; None if its fault is another."""
    prefix = re.match(_PREFIX, text)
    meant = _meant(prefix[1].lower()) if prefix else None
    return text.replace(prefix[1], meant, 1) if prefix and meant else None


def without_prefix(text: str) -> str:
    """What a comment says, as it would read in another lane."""
    if read_comment(text).get("kind") == "plain" or not (prefix := re.match(_PREFIX, text)):
        return text
    body = text[prefix.end() :]
    kind = re.match(_KIND, body)
    body = body[kind.end() :] if kind else body
    return body[:1].upper() + body[1:] if re.match(r"[a-z]+\s", body) else body or text


def _outcome(body: str) -> Values:
    pairs: dict[str, str] = {}
    # A key that comes a second time is part of the value before it, such as a reason's prose.
    keys = list(
        {match[1].lower(): match for match in reversed([*re.finditer(_KEY, body)])}.values()
    )
    keys.sort(key=lambda match: match.start())
    for key, following in zip(keys, [*keys[1:], None], strict=False):
        value = body[key.end() : following.start() if following else None].strip(" \t\n,;")
        pairs[key[1].lower()] = value[1:-1] if re.fullmatch(r"(?s)\".*\"|'.*'", value) else value
    word = next(iter(pairs.pop("success", "").split()), "").rstrip(".,;-")
    try:
        values = OUTCOME.parse({"success": word})
    except CuratorError:
        return _flagged(f"success:{one_line(word, 20)} is neither true nor false.")
    if values["success"] is None:
        return _flagged("An [outcome] needs success:true or success:false.")
    for name, value in pairs.items():
        # A value that cannot be read is still there in the text.
        for attempt in (value, *value.split()[:1]):
            with contextlib.suppress(CuratorError):
                values |= OUTCOME.parse({_FIELD_NAMES.get(name, name): attempt})
                break
    if not values["success"]:
        values["error"] = values.get("reason")
    return {"lane": "outcome", **values}


def _flagged(why: str) -> Values:
    return {"lane": "comment", "kind": FLAGGED, "flag": why}
