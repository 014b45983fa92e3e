"""The keys that answer findings, choose between two entries, and weigh evidence."""

from curator_tui.checks.findings import PAIRED, Finding
from curator_tui.errors import MissingFieldError
from curator_tui.model.entry import Entry
from curator_tui.model.guard import value_in_words
from curator_tui.model.links import inherited
from curator_tui.model.strings import one_line
from curator_tui.review import describe, writes
from curator_tui.review.item_changes import WHOLE, item_at
from curator_tui.review.receipts import Receipt
from curator_tui.text.markdown.items import Item
from curator_tui.text.similarity.compare import compare
from curator_tui.tui import text
from curator_tui.tui.background import Job, Refusal
from curator_tui.tui.controller import Controller, handles
from curator_tui.tui.dialogs.form import FormValues, open_form
from curator_tui.tui.dialogs.pages import Pair, PairSide
from curator_tui.tui.handlers.sections import suggest_extractions


@handles("fix")
def fix(controller: Controller) -> None:
    entry, finding = controller.browser.selection[0], controller.browser.finding
    if entry.disagreements:
        _choose_branch(controller, entry)
    elif finding and finding.check in PAIRED:
        _choose_entry(controller, entry, finding)
    elif finding and finding.fix and finding.fix.extract_from:
        suggest_extractions(controller, finding.fix.extract_from, "project")
    elif finding:
        controller.decide(
            f"Done ({one_line(finding.fix.label, 30)}):" if finding.fix else "",
            lambda curator: curator.fix(entry, finding),
        )


@handles("dismiss")
def dismiss(controller: Controller) -> None:
    entry, finding = controller.browser.selection[0], controller.browser.finding
    if finding:
        alike = [f for f in controller.browser.findings.on(entry) if f.check == finding.check]
        controller.decide(
            "Let stand:", lambda curator: curator.dismiss(entry, findings=[finding, *alike])
        )


def _choose_branch(controller: Controller, entry: Entry) -> None:
    name, sides = next(iter(entry.disagreements.items()))
    remark = "" if name == "text" else entry.headline
    left, right = (
        PairSide(f"{s.actor} on {s.branch}", value_in_words(name, s.value), remark)
        for s in sides[-2:]
    )

    def keep(chosen: str) -> None:
        change = sides[-2 if chosen == "keep_left" else -1].change
        controller.decide("Settled", lambda curator: curator.settle(entry, keep=change))

    question = f"Two branches set the {name} differently."
    if entry.lost_approval:
        question = f"The {name} on the left was approved, and has changed since. Which is to hold?"
    controller.ask(Pair(question, left, right, {}), keep)


def _choose_entry(controller: Controller, entry: Entry, finding: Finding) -> None:
    pair = (finding.related[0], entry)
    # Where one item of a list is at issue, only that is shown, and only that can go.
    left, right = (
        None if compare(pair[0].text, entry.text) else item_at(one, line)
        for one, line in zip(pair, finding.below[::-1], strict=True)
    )

    def answer(chosen: str) -> None:
        if chosen == "keep_both":
            controller.decide(
                "Both stand:", lambda curator: curator.dismiss(entry, findings=[finding])
            )
        elif chosen == "merge":
            _merge(controller, *pair)
        else:
            dropped = right if chosen == "keep_left" else left
            _keep(controller, pair, chosen, dropped.name if dropped else WHOLE)

    is_conflict = finding.check == "conflict"
    question = f"{'A conflict' if is_conflict else 'A duplicate'}. {finding.evidence}"
    choices = {"merge": "merge", "keep_both": "both are right" if is_conflict else "keep both"}
    controller.ask(Pair(question, _side(pair[0], left), _side(pair[1], right), choices), answer)


def choose_successor(controller: Controller, in_force: Entry, rival: Entry) -> None:
    question = "Both were proposed to replace one entry, and the left one has. Which is to hold?"
    screen = Pair(question, _side(in_force), _side(rival), {})
    controller.ask(screen, lambda chosen: _keep(controller, (in_force, rival), chosen))


def _keep(
    controller: Controller, pair: tuple[Entry, Entry], chosen: str, item: str = WHOLE
) -> None:
    kept, dropped = pair if chosen == "keep_left" else pair[::-1]
    controller.decide("Kept", lambda curator: curator.keep(kept, instead_of=dropped, item=item))


def _side(entry: Entry, item: Item | None = None) -> PairSide:
    title = f"{entry.status.capitalize()} {item or entry.lane}"
    return PairSide(title, item.text if item else entry.text, _remark(entry))


def _remark(entry: Entry) -> str:
    return "\n".join(
        [*(f"{name}: {value}" for _, name, value in describe.facts(entry)), describe.byline(entry)]
    )


def _merge(controller: Controller, first: Entry, second: Entry) -> None:
    def save(values: FormValues) -> Job[Receipt]:
        return controller.verdict(
            "Merged into", lambda curator: curator.merge(first, second, **values)
        )

    open_form(
        controller,
        "Merge",
        first.lane_info.asked_fields,
        save,
        values=inherited(first) | {"text": first.text, "why": first.why},
        beside=("Both", text.literal(f"{first.text}\n\n{second.text}")),
    )


@handles("promote")
def promote(controller: Controller) -> None:
    """At once if the comment says all that its lane needs, else through a form."""
    comment = controller.browser.selection[0]
    lane = writes.suggested_lane(comment)

    def save(values: FormValues) -> Job[Receipt]:
        return controller.verdict(
            f"Promoted to {lane.name}",
            lambda curator: curator.promote(comment, lane.name, approve=True, **values),
        )

    def refused(error: Refusal) -> None:
        if isinstance(error, MissingFieldError):
            values = writes.drafted(comment, lane)
            open_form(controller, f"Promote to {lane.name}", lane.asked_fields, save, values=values)
        else:
            controller.refuse(error)

    controller.write(save({}), refused)


@handles("confirm")
def confirm(controller: Controller) -> None:
    entries = controller.browser.selection
    controller.decide("Confirmed", lambda curator: curator.confirm(*entries), stay=True)


@handles("contradict")
def contradict(controller: Controller) -> None:
    entries = controller.browser.selection
    controller.decide("Contradicted", lambda curator: curator.contradict(*entries), stay=True)
