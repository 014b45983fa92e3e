"""Which actions apply to the selection, and why the others do not.

`review/applicability.py` says which verdict an entry can take. This module adds what only the
app knows: where the cursor is, what is selected, and which other key was probably meant.
"""

from curator_tui.checks.findings import PAIRED
from curator_tui.errors import NotAdoptedError
from curator_tui.inbox.groups import Group
from curator_tui.model.correction import Correction, correction_of
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import Comment, Note
from curator_tui.model.names import Verdict
from curator_tui.model.strings import one_line
from curator_tui.review import applicability
from curator_tui.tui.actions import ACTIONS, GROUPS, SUPERSEDE_SIMILAR
from curator_tui.tui.controller import Controller
from curator_tui.tui.panes.correction import only_reports
from curator_tui.tui.panes.files import Part
from curator_tui.tui.panes.lists import INBOX, Topic
from curator_tui.tui.panes.threads import first_question

_VERDICTS: dict[str, Verdict] = {
    **{verdict: verdict for verdict in applicability.VERDICTS if verdict != "extract"},
    "reject_why": "reject",
    "covered": "reject",
    "snooze_until": "snooze",
    "editor": "edit",
    "scope": "move",
    "fix": "edit",
    "place": "arrange",
    "accept_edits": "approve",
    **dict.fromkeys(SUPERSEDE_SIMILAR, "approve"),
}
"""By action, the verdict that it gives. Most actions are named after theirs."""
_MOST_SUGGESTED = 5
_QUESTIONS = ("blocked", "dispute", "assumption")
_ON_ONE = ("supersede", "edit", "editor", "fix", "dismiss", "promote", "answer", "guard")
_ON_ENTRIES = (*_VERDICTS, "copy")
_ON_CORRECTIONS = ("approve", "reject", "reject_why", "resolve", "snooze", "snooze_until", "edit")
_ON_SECTIONS = ("extract", "section_up", "section_down")
_ON_SECTION_OR_ENTRY = ("edit", "editor", "move")
_ON_ITS_ENTRIES = ("deprecate", "share", "pin")


def _why_not_on(controller: Controller, name: str, part: Part) -> str | None:
    keys = controller.keys
    if name == "accept_edits":
        return None if part.file.hand_edits else "This file has no hand edits waiting."
    if name == "copy" or name not in (*_ON_ENTRIES, *_ON_SECTIONS, "propose"):
        return None
    if not part.file.outline.document.has_block:
        return f"This file is not adopted. {keys['bootstrap']} adopts it."
    if part.is_file:
        is_fine = name in ("extract", "editor")
        return None if is_fine else f"That works on a section or an entry. {keys['open']} unfolds."
    if name in _ON_ITS_ENTRIES:
        return None if part.entries() else "This section has no entries."
    if name in (*_ON_SECTIONS, *_ON_SECTION_OR_ENTRY):
        return None if part.section.level or name == "editor" else "This text has no heading."
    return f"That works on an entry. {keys['open']} unfolds the section."


def why_not(controller: Controller, name: str) -> str | None:
    """Why an action does nothing here, or None if it applies."""
    if isinstance(row := controller.browser.row, Topic) and name in row.actions:
        return None
    if part := controller.browser.part:
        return _why_not_on(controller, name, part)
    if name in _ON_SECTIONS:
        return "That works on a section, in Files."
    if name == "propose":
        return _why_not_propose(controller)
    if name == "link":
        is_a_thread = [entry.lane for entry in controller.browser.selection] == ["thread"]
        return None if is_a_thread else "That links one thread to another."
    if name not in _ON_ENTRIES:
        return None
    entries, keys = controller.browser.selection, controller.keys
    if not entries and isinstance(controller.browser.row, Group):
        return f"This is a group. {keys['open']} unfolds it; {keys['mark']} selects all of it."
    if not entries:
        return f"Nothing is selected. {keys['new']} writes an entry."
    if len(entries) > 1 and name in _ON_ONE:
        return f"That works on one entry at a time. {keys['back']} clears the selection."
    if name == "copy" and all(entry.is_correction for entry in entries):
        return "A correction is not given to agents. Approve, edit or reject it."
    if name == "copy" or any(_refusal(controller, name, entry) is None for entry in entries):
        return None
    return _refusal(controller, name, entries[0])


def _why_not_propose(controller: Controller) -> str | None:
    if not controller.workspace.project.history.changes(verb="follow", limit=1):
        return f"This repo follows no other. {controller.keys['follow']} follows one."
    entries = controller.browser.selection
    if len(entries) != 1 or not entries[0].lane_info.standing or entries[0].is_placeholder:
        return "That proposes one rule to a repo that you follow."
    return "Give it a verdict here first." if entries[0].is_proposed else None


def passed_over(controller: Controller, name: str) -> dict[str, str]:
    """The selected entries that an action leaves alone, and why it does not apply to each."""
    marks = controller.browser.marks if name in _ON_ENTRIES and name != "copy" else {}
    return {key: why for key, entry in marks.items() if (why := _refusal(controller, name, entry))}


def _refusal(controller: Controller, name: str, entry: Entry) -> str | None:
    if name == "answer" and entry.lane == "thread":
        return None if first_question(controller.browser, entry) else "It has no open question."
    return applicability.why_not(_VERDICTS[name], entry) or _advice(controller, name, entry)


def _advice(controller: Controller, name: str, entry: Entry) -> str | None:
    """Where a verdict is allowed, but another key is surely the one that was meant."""
    keys = controller.keys
    is_so_already = applicability.changes_nothing(_VERDICTS[name], entry)
    if entry.is_correction and name not in _ON_CORRECTIONS:
        return "That is an audit's correction. Approve, edit or reject it."
    if name == "approve" and entry.is_proposed and (correction := correction_of(entry)):
        return _advice_on_correction(controller, entry, correction)
    if name == "approve" and is_so_already:
        if entry.lane_info.starts == "proposed":
            return "It is approved already."
        return (
            f"{entry.lane_info.a_name.capitalize()} needs no approval."
            f" {keys['resolve']} resolves it; {keys['move']} moves it to another lane."
        )
    if name == "share" and is_so_already:
        return "It goes to every agent already."
    if name == "accept_edits" and not (entry.edited_file and entry.is_proposed):
        return "That is not a hand edit."
    if name == "place" and entry.is_proposed and not _can_be_placed(entry):
        return "It has its place: where it was typed, or where the entry that it replaces is."
    outlook = controller.browser.outlook
    if name in SUPERSEDE_SIMILAR[len(outlook.similar) if outlook else 0 :]:
        return "No similar entry with that key is shown."
    if name == "covered" and not (outlook and outlook.cover):
        return f"No entry that covers it is shown. {keys['reject_why']} lets you name one."
    if name in (*SUPERSEDE_SIMILAR, "covered") and controller.browser.marks:
        return f"That works on the row under the cursor. {keys['back']} clears the selection."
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


def _advice_on_correction(controller: Controller, entry: Entry, found: Correction) -> str | None:
    if found.new is None:
        return only_reports(controller.keys)
    # Alone, it is tried, and the refusal says why. Among several, it must not hold up the rest.
    obstacle = controller.browser.obstacle(entry) if controller.browser.marks else None
    return (
        obstacle.without_flags if obstacle and not isinstance(obstacle, NotAdoptedError) else None
    )


def _can_be_placed(entry: Entry) -> bool:
    # It brings the search engine with it, which the first paint does not need.
    from curator_tui.recall.landing import can_be_placed

    return can_be_placed(entry)


def applicable(controller: Controller) -> list[str]:
    """The actions that do something to the selection, the likeliest first."""
    likeliest = [name for name, _ in suggested(controller)]
    row = controller.browser.row
    own = (
        [name for name, (label, _) in row.actions.items() if label]
        if isinstance(row, Topic)
        else []
    )
    on_it = [a.name for heading in ("Decide", "Write", "Files") for a in GROUPS[heading]]
    on_it = [name for name in (*on_it, "copy", "history") if name not in ("undo", "redo")]
    names = dict.fromkeys([*own, *(name for name in likeliest if name in on_it), *on_it])
    return [name for name in names if not why_not(controller, name)]


def suggested(controller: Controller) -> list[tuple[str, str]]:
    """The actions and labels for the footer, likeliest first."""
    browser = controller.browser
    entry, finding = next(iter(browser.selection), None), browser.finding
    renamed = {}
    if isinstance(browser.row, Topic):
        renamed = {name: label for name, (label, _) in browser.row.actions.items() if label}
        names = list(renamed)
    elif browser.part:
        names = ["accept_edits", "open", "extract", "audit", "editor", "section_up", "section_down"]
        names += ["move", "edit", "deprecate", "share"]
        names[:0] = [] if browser.part.file.outline.document.has_block else ["bootstrap"]
        names[:0] = ["render"] if browser.part.file.outline.is_pending else []
        renamed = {"open": "unfold", "move": "to file", "edit": "rename"}
        renamed |= {"section_up": "up", "section_down": "down"}
    elif entry is None:
        names = ["open", "mark"] if browser.row else ["new", "audit", "finish"]
        names[:0] = [] if controller.workspace.project.exists else ["bootstrap"]
    elif browser.marks:
        names = ["approve", "reject", "resolve", "snooze", "pin", "deprecate"]
    elif entry.disagreements:
        names = ["fix", "edit"]
    elif not entry.is_live:
        names = ["approve", "open"]
    elif entry.is_guard_offer:
        names = ["approve", "reject", "guard", "open"]
    elif entry.is_active and entry.is_reworded_since_guard:
        names, renamed = ["approve", "guard"], {"approve": "guard still fits"}
    elif entry.is_correction:
        names = ["approve", "reject", "edit", "resolve", "mark"]
    elif entry.is_proposed:
        names = [
            "approve",
            "reject",
            "covered",
            "accept_edits",
            "fix",
            "confirm",
            "contradict",
            "edit",
        ]
    elif finding:
        names = ["fix", "dismiss", "edit", "audit", "deprecate"]
    elif entry.lane == "thread":
        names = ["answer", "new", "resolve", "builder", "link", "open"]
        names[:0] = ["resolve", "snooze"] if browser.place.name == INBOX else []
        renamed = {} if browser.place.name == INBOX else {"new": "note", "resolve": "close"}
    elif Note.kind.of(entry) in _QUESTIONS:
        names = ["answer", "resolve", "snooze", "move"]
    elif entry.lane in ("comment", "outcome") and browser.place.name != INBOX:
        names = ["promote", "approve", "edit", "pin", "move"]
    elif entry.lane_info.starts == "active":
        names = ["resolve", "promote", "approve", "snooze", "move", "pin"]
    else:
        names = ["confirm", "contradict", "supersede", "edit", "guard", "pin", "deprecate"]
    leaving = ["back"] if browser.trail or browser.marks or browser.view.query else []
    # The likeliest verdicts, and then the rest of a round. The menu has the others.
    names = [name for name in names if not why_not(controller, name)][:_MOST_SUGGESTED]
    usual = ["undo", "render", "builder", "finish", "filter"]
    if isinstance(browser.row, Topic) and not controller.workspace.project.exists:
        usual = ["bootstrap", "quit"]
    labels = {name: renamed.get(name, ACTIONS[name].label) for name in (*leaving, *names, *usual)}
    if "fix" in labels and "fix" not in renamed:
        labels["fix"] = one_line(finding.fix.label, 28) if finding and finding.fix else "choose"
    return [(name, label) for name, label in labels.items() if not why_not(controller, name)]
