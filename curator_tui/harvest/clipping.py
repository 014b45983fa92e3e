"""Short, redacted extracts. Half a secret is not recognised, so the redacting comes first."""

from curator_tui.model.strings import canonical
from curator_tui.text.secrets import redact

_SCREENED = 8000
"""Enough to hold a private key, with the line that says what it is."""


def start_of(text: str, length: int) -> str:
    safe = redact(text if len(text) <= _SCREENED else text[:_SCREENED].rpartition(" ")[0])
    return _storable(safe if len(safe) <= length else f"{safe[:length]}…")


def end_of(text: str, length: int) -> str:
    safe = redact(text if len(text) <= _SCREENED else text[-_SCREENED:].partition(" ")[2])
    safe = _storable(canonical(safe))
    return safe if len(safe) <= length else f"…{safe[-length:].partition(' ')[2] or safe[-length:]}"


def _storable(text: str) -> str:
    """An agent that cuts its output short can leave half of an emoji."""
    return text.encode(errors="replace").decode()
