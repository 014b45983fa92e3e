"""Stores of any size with believable text, written straight to the log."""

import random
from collections.abc import Iterator
from datetime import timedelta
from itertools import accumulate
from pathlib import Path

from curator_tui.files import write_atomically
from curator_tui.model import times
from curator_tui.model.lane import Values
from curator_tui.model.strings import to_json
from curator_tui.store.change import Change, Edit
from curator_tui.store.config import TEMPLATE

_THINGS = (
    *("booking", "fare", "refund", "sailing", "timetable", "invoice", "session"),
    *("cache", "queue", "webhook", "index", "migration", "schema", "token"),
    *("payment", "cabin", "vehicle", "passenger", "harbour", "ticket", "report"),
    *("export", "import", "worker", "scheduler", "template", "locale", "currency"),
    *("discount", "voucher", "manifest", "gateway", "kiosk", "printer", "backup"),
)
_PARTS = (
    *("table", "service", "endpoint", "job", "module", "test", "page"),
    *("query", "handler", "client", "column", "form"),
)
_VERBS = (
    *("reads", "writes", "retries", "caches", "validates", "locks"),
    *("drops", "rounds", "batches", "signs", "parses", "logs"),
)
_ENDS = (
    "when the {} is missing",
    "before the {} is saved",
    "after {} changes",
    "unless `{}_id` is null",
    "in `src/{}.py`",
    "once per {}",
)
_SYLLABLES = (
    *("ka", "lo", "mi", "ren", "tor", "vas", "ul"),
    *("pe", "zo", "qui", "ban", "dri", "sol", "nex"),
    "hu",
)
_DAYS = 365
_WAITING = (
    *({"lane": lane, "status": "proposed"} for lane in ("rule", "preference", "anti-pattern")),
    {"lane": "decision", "status": "proposed", "why": "It was simpler."},
    {"lane": "note", "status": "active", "kind": "learned"},
    {"lane": "outcome", "status": "active", "success": False},
    {"lane": "thread", "status": "active"},
)


def entries(count: int, chance: random.Random, *, long_inbox: bool = False) -> Iterator[Values]:
    """Mostly facts, comments and outcomes; 200 standing entries and 40 that wait for review."""
    # Rare names with a Zipf distribution give the index a long tail, as real text has.
    names = ["".join(chance.choices(_SYLLABLES, k=4)) for _ in range(count // 5 + 50)]
    weights = list(accumulate(1 / rank for rank in range(1, len(names) + 1)))

    def sentence() -> str:
        one, other, third = chance.sample(_THINGS, 3)
        name, part, verb = (
            chance.choices(names, cum_weights=weights)[0],
            chance.choice(_PARTS),
            chance.choice(_VERBS),
        )
        return f"The {name} {one} {part} {verb} each {other} {chance.choice(_ENDS).format(third)}."

    for number in range(count):
        text = " ".join(sentence() for _ in range(chance.choice((1, 1, 2, 3))))
        if number < 200 or number >= count - 40:
            values: Values = {"lane": "rule", "status": "active" if number < 200 else "proposed"}
        else:
            values = chance.choice(
                [{"lane": "fact", "status": "active"}] * 3
                + [{"lane": "fact", "status": "proposed"}] * 2
                + [{"lane": "comment", "status": "active", "issue": f"FB-{number // 12}"}] * 2
                + [{"lane": "outcome", "status": "active", "success": True, "strategy": sentence()}]
                + [{"lane": "note", "status": "resolved", "kind": "done"}]
                + [{"lane": "observation", "status": "proposed", "suite": chance.choice(_THINGS)}]
                + list(_WAITING) * long_inbox
            )
        yield {**values, "text": text}


def write_store(root: Path, count: int, *, as_import: bool, long_inbox: bool = False) -> None:
    """As one change, or as a change for each entry over a year of days."""
    chance, start = random.Random(count), times.now() - timedelta(days=_DAYS)
    write_atomically(root / ".curator/config.toml", TEMPLATE.encode())
    edits: list[Edit] = [
        {"entry": f"{chance.getrandbits(64):016x}", "create": values}
        for values in entries(count, chance, long_inbox=long_inbox)
    ]
    for number, batch in enumerate([edits] if as_import else ([edit] for edit in edits), start=1):
        time = times.stamp(start + timedelta(days=_DAYS * number / count))
        change_id = f"{chance.getrandbits(64):016x}"
        change = Change(change_id, number, time, "agent", "main", "import", edits=tuple(batch))
        path = root / ".curator/log" / time[:4] / time[5:10] / f"000000-{change_id}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(to_json(change.to_record(), indent=2), encoding="utf-8")
