"""The keys that follow other repos, update from them, and propose a rule to one."""

from functools import partial
from typing import TYPE_CHECKING

from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.fields import LINE, WORDS, Field, parse_words
from curator_tui.tui import text
from curator_tui.tui.background import Job
from curator_tui.tui.controller import Controller, handles, subject
from curator_tui.tui.dialogs.choices import Menu
from curator_tui.tui.dialogs.form import FormValues, open_form
from curator_tui.tui.dialogs.pages import Page

if TYPE_CHECKING:
    from curator_tui.review.receipts import Receipt
    from curator_tui.sources.follow.following import FollowResult
    from curator_tui.sources.follow.proposing import Checkout
    from curator_tui.sources.follow.upstream import Upstream

_FIELDS: list[Field[object]] = [
    Field("source", LINE, "A git URL, or the path of a repo.", required=True),
    Field("tags", WORDS, "Only the rules with one of these tags."),
    Field("ref", LINE, "A branch, tag or commit, if not its default branch."),
]


@handles("follow")
def follow(controller: Controller) -> None:
    def look(found: "tuple[list[Upstream], list[Upstream]]") -> None:
        followed, unseen = found
        if not followed:
            _ask_for_a_source(controller)
        else:
            _ask_what_to_do(controller, followed, unseen)

    controller.write(Job(lambda c: (c.sources.followed(), c.sources.not_yet_contacted()), look))


def _ask_what_to_do(
    controller: Controller, followed: "list[Upstream]", unseen: "list[Upstream]"
) -> None:
    def chosen(at: int) -> None:
        if at == 0 and unseen:
            controller.ask(_consent(unseen), lambda _: _update(controller, yes=True))
        elif at == 0:
            _update(controller, yes=False)
        elif at == 1:
            _ask_for_a_source(controller)
        else:
            _stop(controller, followed[at - 2])

    options = [
        ("Update", ", ".join(source.title for source in followed)),
        ("Add a source", "or change the tags or ref of one"),
        *(("Stop following", str(source)) for source in followed),
    ]
    controller.ask(Menu("Repos that you follow", options, lettered=False), chosen)


def _stop(controller: Controller, source: "Upstream") -> None:
    def stopped(receipt: "Receipt") -> None:
        controller.record(receipt.changes)
        controller.reload()
        controller.say(f"{source.title} is no longer followed. Its approved rules stay.", text.GOOD)

    controller.write(Job(lambda curator: curator.sources.unfollow(source.address), stopped))


def _ask_for_a_source(controller: Controller) -> None:
    def save(values: FormValues) -> "Job[list[FollowResult]]":
        source, ref = (str(values[name] or "") for name in ("source", "ref"))
        tags = parse_words(values["tags"] or [], "tags")
        return Job(
            lambda curator: curator.sources.follow(source, tags=tags, ref=ref),
            partial(_updated, controller),
        )

    open_form(controller, "Follow another repo's rules", _FIELDS, save)


def _consent(unseen: "list[Upstream]") -> Page:
    body = [
        text.literal("This store follows sources that were never contacted from this clone:"),
        text.lines(text.literal(f"  {source}", "bold") for source in unseen),
        text.literal("Git fetches them with your credentials. Their rules arrive as proposals."),
    ]
    return Page("Contact these sources?", text.paragraphs(body), {"write": "fetch"})


def _update(controller: Controller, *, yes: bool) -> None:
    controller.say("Fetching…")
    job = Job(lambda curator: curator.sources.follow(yes=yes), partial(_updated, controller))
    controller.write(job, hold_keys=False)


def _updated(controller: Controller, results: "list[FollowResult]") -> None:
    for result in results:
        controller.record(result.receipt.changes)
    controller.reload()
    trouble = [result.error for result in results if result.error]
    trouble += [str(problem) for result in results for problem in result.report.problems]
    notices = [notice for result in results for notice in result.report.notices]
    said = [*trouble, *(result.summary() for result in results if not result.error), *notices]
    if any(result.news for result in results):
        said.append(f"{controller.keys['inbox']} goes to the inbox.")
    controller.say(" ".join(said), text.BAD if trouble else text.GOOD)


@handles("propose")
def propose(controller: Controller) -> None:
    (entry,) = controller.browser.selection

    def choose(found: "list[Checkout]") -> None:
        if not found:
            raise CuratorError(
                "No repo that this one follows is checked out here. Clone it beside this one."
            )
        options = [(one.source.title, str(one.folder)) for one in found]
        menu = Menu(f"Propose {subject([entry])} to", options, lettered=False)
        controller.ask(menu, lambda at: _propose_to(controller, entry, found[at]))

    controller.write(Job(lambda curator: curator.sources.checkouts(entry), choose))


def _propose_to(controller: Controller, entry: Entry, checkout: "Checkout") -> None:
    def proposed(done: "tuple[Entry, Checkout]") -> None:
        where = checkout.source.title
        said = f"Proposed as {done[0].short_id} in {where}. Review and commit it there."
        controller.say(said, text.GOOD)

    controller.write(Job(lambda c: c.sources.propose_to_source(entry, checkout), proposed))
