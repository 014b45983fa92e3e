"""Which actions apply to the selection, and why the others do not."""

from curator_tui.checks.findings import PAIRED
from curator_tui.inbox.groups import Group
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import Comment, Note
from curator_tui.model.names import Verdict
from curator_tui.model.strings import one_line
from curator_tui.review import applicability
from curator_tui.tui.actions import ACTIONS
from curator_tui.tui.handlers.controller import Controller

_VERDICTS: dict[str, Verdict] = {
    **{verdict: verdict for verdict in applicability.VERDICTS},
    "reject_why": "reject",
    "snooze_until": "snooze",
    "editor": "edit",
    "fix": "edit",
}
"""By action, the verdict that it gives."""
_QUESTIONS = ("blocked", "dispute", "assumption")
_ON_ONE = ("supersede", "edit", "editor", "fix", "dismiss", "promote", "answer")
_ON_ENTRIES = (*_VERDICTS, "copy")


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
    return applicability.why_not(_VERDICTS[name], entry) or _advice(controller, name, entry)


def _advice(controller: Controller, name: str, entry: Entry) -> str | None:
    """Where a verdict is allowed, but another key is surely the one that was meant."""
    keys = controller.keys
    is_so_already = applicability.changes_nothing(_VERDICTS[name], entry)
    if name == "approve" and is_so_already:
        if entry.lane_info.starts == "proposed":
            return "It is approved already."
        return (
            f"{entry.lane_info.a_name.capitalize()} needs no approval."
            f" {keys['resolve']} resolves it; {keys['move']} moves it to another lane."
        )
    if name == "share" and is_so_already:
        return "It goes to every agent already."
    finding = controller.browser.finding
    if name in ("fix", "dismiss") and not (finding or (name == "fix" and entry.disagreements)):
        return "The checks have found nothing wrong with it."
    if name == "fix" and finding and not (finding.fix or finding.check in PAIRED):
        return f"There is no fix to offer. {keys['edit']} edits it; {keys['deprecate']} retires it."
    if name in ("reject", "reject_why") and controller.browser.marks and entry.is_active:
        return f"Only a proposal is rejected. {keys['deprecate']} retires what is active."
    if name == "reject" and finding and entry.is_active:
        return f"{keys['dismiss']} dismisses the finding; {keys['deprecate']} retires the entry."
    if name == "dismiss" and Comment.flag.of(entry):
        return f"{keys['edit']} corrects the comment; {keys['resolve']} closes it."
    return None


def suggested(controller: Controller) -> list[tuple[str, str]]:
    """The actions and labels for the footer, likeliest first."""
    browser = controller.browser
    entry, finding = next(iter(browser.selection), None), browser.finding
    if entry is None:
        names = ["open", "mark"] if browser.row else ["new", "finish"]
        names[:0] = [] if controller.workspace.project.exists else ["bootstrap"]
    elif browser.marks:
        names = ["approve", "reject", "resolve", "snooze", "pin", "deprecate"]
    elif entry.disagreements:
        names = ["fix", "edit"]
    elif not entry.is_live:
        names = ["approve", "open"]
    elif entry.is_proposed:
        names = ["approve", "reject", "fix", "confirm", "contradict", "edit", "supersede", "pin"]
    elif finding:
        names = ["fix", "dismiss", "edit", "deprecate"]
    elif Note.kind.of(entry) in _QUESTIONS:
        names = ["answer", "resolve", "snooze", "move"]
    elif entry.lane_info.starts == "active":
        names = ["resolve", "promote", "approve", "snooze", "move", "pin"]
    else:
        names = ["confirm", "contradict", "supersede", "edit", "pin", "deprecate"]
    leaving = ["back"] if browser.trail or browser.marks or browser.view.query else []
    usual = ["render", "copy", "filter", "undo", "new", "builder", "finish", "move", "mark", "quit"]
    labels = {name: ACTIONS[name].label for name in (*leaving, *names, *usual)}
    if "fix" in labels:
        labels["fix"] = one_line(finding.fix.label, 28) if finding and finding.fix else "choose"
    return [(name, label) for name, label in labels.items() if not why_not(controller, name)]
