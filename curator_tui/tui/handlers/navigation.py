"""The keys that change what is shown."""

from typing import TYPE_CHECKING, cast

from curator_tui.api import Curator
from curator_tui.errors import CuratorError
from curator_tui.inbox import groups
from curator_tui.inbox.groups import Group
from curator_tui.review.succession import chain
from curator_tui.tui import availability, markdown
from curator_tui.tui.actions import MAIN
from curator_tui.tui.background import Job
from curator_tui.tui.controller import Controller, handles
from curator_tui.tui.dialogs.choices import Menu, Picker
from curator_tui.tui.dialogs.history import HistoryScreen
from curator_tui.tui.dialogs.pages import help_page
from curator_tui.tui.panes import detail
from curator_tui.tui.panes.browser import Browser, View
from curator_tui.tui.panes.files import Part
from curator_tui.tui.panes.filtering import SORTS, FilterIndex, read_filter_index
from curator_tui.tui.panes.lists import FILES, INBOX, Topic
from curator_tui.tui.panes.views import groups_of

if TYPE_CHECKING:
    from curator_tui.tui.screen import ReviewScreen

if TYPE_CHECKING:
    from curator_tui.inbox.repos import RepoInbox


@handles("filter")
def start_filter(controller: Controller) -> None:
    browser = controller.browser
    browser.filter.display = True
    browser.screen.set_focus(browser.filter)
    if browser.place.name != FILES and not browser.row_filter.index:
        controller.read("filter", _indexing(browser), lambda _: None)


def _indexing(browser: Browser) -> Job[FilterIndex | None]:
    """A job that reads ahead for the filter. Should a letter come first, it reads for itself."""
    place, view, snapshot = browser.place, browser.view, browser.snapshot
    row_filter, generations = browser.row_filter, browser.generations

    def read(curator: Curator) -> FilterIndex | None:
        workspace = curator.workspace
        if place.name == INBOX:
            listed = groups.inbox(workspace, snapshot.findings.all, snapshot.unrecorded)
        else:
            listed = groups_of(place, workspace, snapshot.unrecorded, retired=view.has_retired)
        index = read_filter_index(listed)
        return index if workspace.generations == generations else None

    def done(index: FilterIndex | None) -> None:
        row_filter.index = index

    return Job(read, done)


@handles("repos")
def switch_repo(controller: Controller) -> None:
    def choose(repos: "list[RepoInbox]") -> None:
        others = [repo for repo in repos if repo.path != controller.workspace.root]
        if not others:
            raise CuratorError("You have used Curator in no other repo.")
        options = [(repo.path.name, f"{repo.summary} · {repo.path.parent}") for repo in others]
        controller.ask(Picker("Your repos", options), lambda at: switch(others[at]))

    def switch(repo: "RepoInbox") -> None:
        if repo.problem:
            raise CuratorError(repo.problem)
        controller.next_repo = repo.path
        controller.app.exit()

    controller.read("repos", Job(lambda curator: curator.rounds.repos(), choose))


@handles("sort")
def sort(controller: Controller) -> None:
    browser, names = controller.browser, list(SORTS)
    if browser.place.name == FILES:
        raise CuratorError("Files are shown in the order that agents read them.")
    menu = Menu("Sort by", [(name, "") for name in names])
    controller.ask(
        menu, lambda at: browser.show(browser.view._replace(sort=names[at]), browser.row)
    )


@handles("retired")
def retired(controller: Controller) -> None:
    browser = controller.browser
    if browser.place.name in (INBOX, FILES):
        raise CuratorError("Nothing retired is kept here. Go to a lane first.")
    browser.show(browser.view._replace(retired=not browser.view.retired), browser.row)


@handles("open")
def open_row(controller: Controller) -> None:
    browser, row = controller.browser, controller.browser.row
    if browser.screen.focused is browser.lanes and browser.place.has_branches:
        browser.toggle_fold(browser.place.name)
    elif browser.screen.focused is browser.lanes:
        browser.screen.set_focus(browser.rows)
    elif isinstance(row, Group):
        browser.toggle_fold(row.title)
    elif isinstance(row, Part):
        if not (row.is_file or row.entries(own=True)):
            raise CuratorError("This section has no entries of its own to unfold.")
        browser.toggle_fold(row.key)
    elif (
        row is None
        or isinstance(row, Topic)
        or not (links := detail.links(controller.workspace, browser.lookup, row))
    ):
        raise CuratorError("This row links to nothing.")
    elif len(links) == 1:
        browser.go_to(links[0][1])
    else:
        options = [(relation, markdown.words(entry.headline)) for relation, entry in links]
        controller.ask(
            Menu("Go to", options, lettered=False), lambda at: browser.go_to(links[at][1])
        )


@handles("back")
def back(controller: Controller) -> None:
    browser = controller.browser
    if browser.view.query:
        browser.show(browser.view._replace(query=""), browser.row)
    elif browser.marks:
        browser.marks.clear()
        browser.rows.move_to(browser.rows.cursor)
    elif browser.trail:
        browser.show(*browser.trail.pop())
    browser.screen.set_focus(browser.rows)


@handles("inbox")
def inbox(controller: Controller) -> None:
    controller.browser.trail.clear()
    controller.browser.show(View())
    controller.browser.screen.set_focus(controller.browser.rows)


@handles("history")
def history(controller: Controller) -> None:
    seen = controller.browser.seen
    about = chain(seen, controller.workspace.store(seen.scope)) if seen else []
    screen = HistoryScreen(controller, about)
    controller.app.push_screen(screen, lambda _: controller.attempt(controller.reload))


def _focus_pane(controller: Controller, step: int) -> None:
    browser = controller.browser
    panes = [browser.lanes, browser.rows, browser.detail]
    at = next((at for at, pane in enumerate(panes) if pane is browser.screen.focused), 1 - step)
    browser.screen.set_focus(panes[(at + step) % len(panes)])


@handles("next_pane")
def next_pane(controller: Controller) -> None:
    _focus_pane(controller, 1)


@handles("previous_pane")
def previous_pane(controller: Controller) -> None:
    _focus_pane(controller, -1)


@handles("next_lane")
def next_lane(controller: Controller) -> None:
    controller.browser.lanes.action_go("down")


@handles("previous_lane")
def previous_lane(controller: Controller) -> None:
    controller.browser.lanes.action_go("up")


@handles("mark")
def mark(controller: Controller) -> None:
    controller.browser.toggle_marks()


@handles("mark_all")
def mark_all(controller: Controller) -> None:
    controller.browser.toggle_marks(everything=True)


@handles("menu")
def menu(controller: Controller) -> None:
    names, row = availability.applicable(controller), controller.browser.row
    own = row.actions if isinstance(row, Topic) else {}
    options = [(own[n][0], "") if n in own else (MAIN[n].label, MAIN[n].help) for n in names]
    dialog = Menu("What you can do here", options, keys=[controller.keys[name] for name in names])
    screen = cast("ReviewScreen", controller.browser.screen)
    controller.ask(dialog, lambda at: screen.action_do(names[at]))


@handles("palette")
def palette(controller: Controller) -> None:
    controller.app.action_command_palette()


@handles("help")
def show_help(controller: Controller) -> None:
    controller.app.push_screen(help_page(controller.keys))


@handles("quit")
def leave_app(controller: Controller) -> None:
    controller.app.exit()
