"""The keys that act on a thread: a note in it, and a link to another."""

from curator_tui.api import Curator
from curator_tui.errors import CuratorError
from curator_tui.model import times
from curator_tui.model.entry import Entry
from curator_tui.model.lane import BODY
from curator_tui.model.lanes import HANDOFF, LINK_KINDS, Thread
from curator_tui.model.names import ON_RECORD
from curator_tui.model.strings import one_line
from curator_tui.review.receipts import Receipt
from curator_tui.store.store import Slice
from curator_tui.tui import markdown
from curator_tui.tui.background import Job
from curator_tui.tui.controller import Controller, handles
from curator_tui.tui.dialogs.choices import Menu, Picker
from curator_tui.tui.dialogs.form import FormValues, open_form


def _require_here(thread: Entry) -> None:
    if thread.is_elsewhere:
        raise CuratorError(
            f"This thread is only on {thread.branch or 'another checkout'} so far."
            " Until that is merged, you can answer its questions or close it."
        )


def add_note(controller: Controller, thread: Entry) -> None:
    _require_here(thread)

    def save(values: FormValues) -> Job[Receipt]:
        def add(curator: Curator) -> Receipt:
            added = curator.add_to_thread(thread.id, **values)
            return added._replace(entries=[curator.get(thread.id)])

        return controller.verdict("Added a note to", add, stay=True)

    keys = controller.keys
    elsewhere = f"For a new thread, press {keys['inbox']} and then {keys['new']}."
    fields = [BODY.but(help=f"What has happened. {elsewhere}"), HANDOFF]
    open_form(controller, f"Note in “{one_line(thread.headline, 48)}”", fields, save)


@handles("link")
def link(controller: Controller) -> None:
    (thread,) = controller.browser.selection
    _require_here(thread)
    known = controller.workspace.of_lane(Thread, Slice(statuses=ON_RECORD))
    others = [other for other in known if other.id != thread.id]
    if not others:
        raise CuratorError("There is no other thread to link it to.")
    others.sort(key=lambda other: (other.is_live, other.last_activity), reverse=True)
    options = [
        (
            markdown.words(other.headline),
            times.age(other.last_activity) if other.is_live else "closed",
        )
        for other in others
    ]
    controller.ask(Picker("Link to", options), lambda at: _link_as(controller, thread, others[at]))


def _link_as(controller: Controller, thread: Entry, other: Thread) -> None:
    def give(at: int) -> None:
        def work(curator: Curator) -> Receipt:
            if at < len(LINK_KINDS):
                return curator.link_threads(thread.id, other.id, list(LINK_KINDS)[at])
            return curator.unlink_threads(thread.id, other.id)._replace(entries=[thread])

        controller.decide("Linked" if at < len(LINK_KINDS) else "Unlinked", work, stay=True)

    options = [(label, one_line(other.headline, 48)) for label, _ in LINK_KINDS.values()]
    if any(one.thread.id == other.id for one in Curator(controller.workspace).links(thread)):
        options.append(("Unlink", "Take away the link that they have"))
    controller.ask(Menu(one_line(thread.headline, 56), options), give)
