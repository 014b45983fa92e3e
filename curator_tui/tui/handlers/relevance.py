"""Which actions apply to the selection, and why the others do not."""

from collections.abc import Sequence

from curator_tui.checks.findings import PAIRED
from curator_tui.evidence import trust
from curator_tui.inbox.groups import Group
from curator_tui.model.entry import Entry
from curator_tui.model.text import one_line
from curator_tui.review import pins, promotion, verdicts
from curator_tui.tui.actions import ACTIONS
from curator_tui.tui.handlers.desk import Desk

_VERBS = {"reject_why": "reject", "snooze_until": "snooze", "editor": "edit"}
_QUESTIONS = ("blocked", "dispute", "assumption")
_ON_ONE = ("supersede", "edit", "editor", "fix", "dismiss", "promote", "answer")
_ON_ENTRIES = (
    *_ON_ONE,
    *("approve", "reject", "reject_why", "resolve", "pin", "deprecate"),
    *("snooze", "snooze_until", "move", "share", "copy", "confirm", "contradict"),
)


def why_not(desk: Desk, name: str) -> str | None:
    if name not in _ON_ENTRIES:
        return None
    entries, keys = desk.browser.selection, desk.keys
    if not entries and isinstance(desk.browser.row, Group):
        return f"This is a group. {keys['open']} unfolds it; {keys['mark']} selects all of it."
    if not entries:
        return f"Nothing is selected. {keys['new']} writes an entry."
    if len(entries) > 1 and name in _ON_ONE:
        return f"That works on one entry at a time. {keys['back']} clears the selection."
    if name == "copy":
        return None
    refusals = (verdicts.why_not(_VERBS.get(name, name), entry) for entry in entries)
    return next(filter(None, refusals), None) or _pointless(desk, name, entries)


def _pointless(desk: Desk, name: str, entries: Sequence[Entry]) -> str | None:
    first, keys = entries[0], desk.keys
    settled = (e.status == "active" and e.is_verified and "diverged" not in e for e in entries)
    if name == "approve" and all(settled):
        if first.lane.starts == "proposed":
            return "It is approved already."
        return (
            f"{first.lane.a_name.capitalize()} needs no approval."
            f" {keys['resolve']} resolves it; {keys['move']} moves it to another lane."
        )
    if name == "share" and all(entry.get("shared") is not False for entry in entries):
        return "It goes to every agent already."
    finding = desk.browser.finding
    if name in ("fix", "dismiss") and not (finding or (name == "fix" and "diverged" in first)):
        return "The checks have found nothing wrong with it."
    if name == "fix" and finding and not (finding.fix or finding.check in PAIRED):
        return f"There is no fix to offer. {keys['edit']} edits it; {keys['deprecate']} retires it."
    if name == "reject" and finding and first.status == "active":
        return f"{keys['dismiss']} dismisses the finding; {keys['deprecate']} retires the entry."
    if name == "dismiss" and first.get("flag"):
        return f"{keys['edit']} corrects the comment; {keys['resolve']} closes it."
    if name == "answer":
        return pins.why_not_answered(first)
    if name == "promote":
        return promotion.why_not(first)
    if name in ("confirm", "contradict"):
        return next(filter(None, map(trust.why_not, entries)), None)
    if name == "pin" and first["lane"] == "pin":
        return f"It is a pin already. {keys['resolve']} unpins it."
    return None


def suggested(desk: Desk) -> list[tuple[str, str]]:
    """The actions and labels for the footer, likeliest first."""
    browser = desk.browser
    entry, finding = next(iter(browser.selection), None), browser.finding
    if entry is None:
        names = ["open", "mark"] if browser.row else ["new", "finish"]
        names[:0] = ["bootstrap"] * (not desk.workspace.project.exists)
    elif "diverged" in entry:
        names = ["fix", "edit"]
    elif not entry.is_live:
        names = ["approve", "open"]
    elif entry.status == "proposed":
        names = ["approve", "reject", "fix", "confirm", "contradict", "edit", "supersede", "pin"]
    elif finding:
        names = ["fix", "dismiss", "edit", "deprecate"]
    elif entry.get("kind") in _QUESTIONS:
        names = ["answer", "resolve", "snooze", "move"]
    elif entry.lane.starts == "active":
        names = ["resolve", "promote", "approve", "snooze", "move", "pin"]
    else:
        names = ["confirm", "contradict", "supersede", "edit", "pin", "deprecate"]
    leaving = ["back"] * bool(browser.trail or browser.marks or browser.view.query)
    usual = ["render", "copy", "filter", "undo", "new", "builder", "finish", "move", "mark", "quit"]
    labels = {name: ACTIONS[name].label for name in (*leaving, *names, *usual)}
    if "fix" in labels:
        labels["fix"] = one_line(finding.fix.label, 28) if finding and finding.fix else "choose"
    return [(name, label) for name, label in labels.items() if not why_not(desk, name)]
