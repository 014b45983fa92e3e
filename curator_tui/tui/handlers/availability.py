"""Which actions apply to the selection, and why the others do not."""

from curator_tui.checks.findings import PAIRED
from curator_tui.inbox.groups import Group
from curator_tui.model.entry import Entry
from curator_tui.model.strings import one_line
from curator_tui.review import pins, promotion, trust, verdicts
from curator_tui.tui.actions import ACTIONS
from curator_tui.tui.handlers.controller import Controller

_VERBS = {"reject_why": "reject", "snooze_until": "snooze", "editor": "edit"}
_QUESTIONS = ("blocked", "dispute", "assumption")
_ON_ONE = ("supersede", "edit", "editor", "fix", "dismiss", "promote", "answer")
_ON_ENTRIES = (
    *_ON_ONE,
    *("approve", "reject", "reject_why", "resolve", "pin", "deprecate"),
    *("snooze", "snooze_until", "move", "share", "copy", "confirm", "contradict"),
)


def why_not(controller: Controller, name: str) -> str | None:
    if name not in _ON_ENTRIES:
        return None
    entries, keys = controller.browser.selection, controller.keys
    if not entries and isinstance(controller.browser.row, Group):
        return f"This is a group. {keys['open']} unfolds it; {keys['mark']} selects all of it."
    if not entries:
        return f"Nothing is selected. {keys['new']} writes an entry."
    if len(entries) > 1 and name in _ON_ONE:
        return f"That works on one entry at a time. {keys['back']} clears the selection."
    if name == "copy" or any(_refusal(controller, name, entry) is None for entry in entries):
        return None
    return _refusal(controller, name, entries[0])


def passed_over(controller: Controller, name: str) -> set[str]:
    """The selected entries that an action does not apply to, and so leaves alone."""
    marks = controller.browser.marks if name in _ON_ENTRIES and name != "copy" else {}
    return {key for key, entry in marks.items() if _refusal(controller, name, entry)}


def _refusal(controller: Controller, name: str, entry: Entry) -> str | None:
    return verdicts.why_not(_VERBS.get(name, name), entry) or _pointless(controller, name, entry)


def _pointless(controller: Controller, name: str, entry: Entry) -> str | None:
    keys = controller.keys
    is_settled = entry.status == "active" and entry.is_verified and "diverged" not in entry
    if name == "approve" and is_settled:
        if entry.lane.starts == "proposed":
            return "It is approved already."
        return (
            f"{entry.lane.a_name.capitalize()} needs no approval."
            f" {keys['resolve']} resolves it; {keys['move']} moves it to another lane."
        )
    if name == "share" and entry.get("shared") is not False:
        return "It goes to every agent already."
    finding = controller.browser.finding
    if name in ("fix", "dismiss") and not (finding or (name == "fix" and "diverged" in entry)):
        return "The checks have found nothing wrong with it."
    if name == "fix" and finding and not (finding.fix or finding.check in PAIRED):
        return f"There is no fix to offer. {keys['edit']} edits it; {keys['deprecate']} retires it."
    if name in ("reject", "reject_why") and controller.browser.marks and entry.status == "active":
        return f"Only a proposal is rejected. {keys['deprecate']} retires what is active."
    if name == "reject" and finding and entry.status == "active":
        return f"{keys['dismiss']} dismisses the finding; {keys['deprecate']} retires the entry."
    if name == "dismiss" and entry.get("flag"):
        return f"{keys['edit']} corrects the comment; {keys['resolve']} closes it."
    if name == "answer":
        return pins.why_not_answered(entry)
    if name == "promote":
        return promotion.why_not(entry)
    if name in ("confirm", "contradict"):
        return trust.why_not(entry)
    if name == "pin" and entry["lane"] == "pin":
        return f"It is a pin already. {keys['resolve']} unpins it."
    return None


def suggested(controller: Controller) -> list[tuple[str, str]]:
    """The actions and labels for the footer, likeliest first."""
    browser = controller.browser
    entry, finding = next(iter(browser.selection), None), browser.finding
    if entry is None:
        names = ["open", "mark"] if browser.row else ["new", "finish"]
        names[:0] = ["bootstrap"] * (not controller.workspace.project.exists)
    elif browser.marks:
        names = ["approve", "reject", "resolve", "snooze", "pin", "deprecate"]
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
    return [(name, label) for name, label in labels.items() if not why_not(controller, name)]
