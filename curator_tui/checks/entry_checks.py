"""The checks that look at one entry at a time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from curator_tui.checks.findings import HINT, Finding, Fix, is_stored
from curator_tui.checks.lanes import wrong_lane
from curator_tui.checks.references.finder import ReferenceFinder, corrected
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.instructions.render.positions import positions_of
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import KNOWLEDGE
from curator_tui.text.injection import injection_in
from curator_tui.text.secrets import find_secrets


class Context(NamedTuple):
    references: ReferenceFinder


def _written(entry: Entry) -> dict[str, str]:
    values = {field.name: entry.get(field.name) for field in entry.lane.asked_fields}
    texts = {name: " ".join(v) if isinstance(v, list) else v for name, v in values.items()}
    return {name: text for name, text in texts.items() if text and isinstance(text, str)}


def _secret(entry: Entry, _: Context) -> Iterator[Finding]:
    for name, text in _written(entry).items():
        for secret in find_secrets(text)[:1]:
            detail = f"Its {name} holds {secret.kind}. Revoke that, then purge the entry or line."
            yield Finding("secret", entry, detail)


def _injection(entry: Entry, _: Context) -> Iterator[Finding]:
    # A flag that a person has approved past is settled.
    is_settled = entry.get("flagged") and entry.status == "active"
    if not is_settled and (does := injection_in(_written(entry))):
        yield Finding("injection", entry, f"It {does}.")


def _stale_reference(entry: Entry, context: Context) -> Iterator[Finding]:
    # Notes and outcomes tell of the past, and the global store of no repo in particular.
    tells_of_now = entry["lane"] in (*KNOWLEDGE, "pin") or not is_stored(entry)
    if entry.get("scope") == "global" or not tells_of_now:
        return
    folders = [kind.folder for home in positions_of(entry) if (kind := kind_of(home.path))]
    for stale in context.references.find(entry.text, folders or [""]):
        fix = None
        if stale.replacement:
            fix = Fix(f"use {stale.replacement}", corrected(entry.text, stale))
        check = HINT if stale.hint else "stale-reference"
        yield Finding(check, entry, stale.detail, reference=stale.reference, fix=fix)


def _wrong_lane(entry: Entry, _: Context) -> Iterator[Finding]:
    if finding := wrong_lane(entry):
        yield finding


ENTRY_CHECKS: tuple[Callable[[Entry, Context], Iterator[Finding]], ...] = (
    _secret,
    _injection,
    _stale_reference,
    _wrong_lane,
)
