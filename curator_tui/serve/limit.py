"""Keeping a tool's result to a size that agents accept.

Claude Code refuses one of over 25,000 tokens. Our count of tokens is an estimate, and too low for
JSON and code, so the limit here is about half of that.
"""

from curator_tui.model.strings import estimate_tokens, plural, to_json
from curator_tui.recall.wording import with_fence_closed
from curator_tui.serve.protocol import Json

MOST_TOKENS = 12_000


def bounded(result: object) -> tuple[object, str | None]:
    """The result, or as much of it as fits and a sentence that says what is missing."""
    if _size(result) <= MOST_TOKENS:
        return result, None
    if isinstance(result, list):
        kept = _first_that_fit(result, MOST_TOKENS)
        advice = "Ask more narrowly, or run `curator show ID` for one entry in full."
        if more := len(result) - len(kept):
            return kept, f"Left out, to keep this reply short: {plural(more, 'result')}. {advice}"
        return kept, f"The text was cut, to keep this reply short. {advice}"
    if isinstance(result, dict) and isinstance(notes := result.get("notes"), list):
        return _with_latest_notes(result, notes)
    return _cut(result, MOST_TOKENS), "The text was cut where it says so, to keep this reply short."


def _with_latest_notes(thread: Json, notes: list[object]) -> tuple[object, str]:
    rest = _cut({**thread, "notes": []}, MOST_TOKENS // 4)
    assert isinstance(rest, dict)
    kept = _first_that_fit(notes[::-1], MOST_TOKENS - _size(rest))[::-1]
    earlier = plural(len(notes) - len(kept), "earlier note")
    return rest | {"notes": kept}, f"Left out, to keep this reply short: {earlier}."


def _first_that_fit(items: list[object], room: int) -> list[object]:
    """Whole items, in order. Only the first is ever cut, so that something is returned."""
    kept = [_cut(first, room) for first in items[:1]]
    room -= _size(kept)
    for item in items[1:]:
        if (room := room - _size([item])) < 0:
            break
        kept.append(item)
    return kept


def _cut(value: object, room: int) -> object:
    """The value, with its longest texts and lists shortened until it fits."""
    length, shortened = room * 4, value
    while length and _size(shortened) > room:
        shortened, length = _shortened(value, length), length * 3 // 4
    return shortened


def _shortened(value: object, length: int) -> object:
    if isinstance(value, dict):
        return {key: _shortened(item, length) for key, item in value.items()}
    if isinstance(value, list):
        return [_shortened(item, length) for item in value[:length]]
    if not isinstance(value, str) or len(value) <= length:
        return value
    return with_fence_closed(f"{value[:length]}… [cut: {len(value) - length:,} more characters]")


def _size(value: object) -> int:
    return estimate_tokens(value if isinstance(value, str) else to_json(value))
