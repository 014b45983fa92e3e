"""The keys that change what is shown."""

from curator_tui.errors import CuratorError
from curator_tui.inbox.groups import Group
from curator_tui.review.succession import chain
from curator_tui.tui.dialogs.menu import Menu
from curator_tui.tui.dialogs.page import help_page
from curator_tui.tui.handlers.desk import Desk, handles
from curator_tui.tui.panes import detail
from curator_tui.tui.panes.browser import View
from curator_tui.tui.panes.narrowing import SORTS
from curator_tui.tui.panes.places import INBOX


@handles("filter")
def start_filter(desk: Desk) -> None:
    desk.browser.run_worker(desk.browser.narrower.prepare, thread=True, exit_on_error=False)
    desk.browser.filter.display = True
    desk.browser.screen.set_focus(desk.browser.filter)


@handles("sort")
def sort(desk: Desk) -> None:
    browser, names = desk.browser, list(SORTS)
    menu = Menu("Sort by", [(name, "") for name in names])
    desk.ask(menu, lambda at: browser.show(browser.view._replace(sort=names[at]), browser.row))


@handles("retired")
def retired(desk: Desk) -> None:
    browser = desk.browser
    if browser.place.name == INBOX:
        raise CuratorError("The inbox holds nothing retired. Go to a lane first.")
    browser.show(browser.view._replace(retired=not browser.view.retired), browser.row)


@handles("open")
def open_row(desk: Desk) -> None:
    browser, row = desk.browser, desk.browser.row
    if browser.screen.focused is browser.lanes and browser.place.has_branches:
        browser.toggle_fold(browser.place.name)
    elif browser.screen.focused is browser.lanes:
        browser.screen.set_focus(browser.rows)
    elif isinstance(row, Group):
        browser.toggle_fold(row.title)
    elif not (links := detail.links(desk.workspace, row) if row else []):
        raise CuratorError("This row links to nothing.")
    elif len(links) == 1:
        browser.go_to(links[0][1])
    else:
        options = [(relation, entry.headline) for relation, entry in links]
        desk.ask(Menu("Go to", options, lettered=False), lambda at: browser.go_to(links[at][1]))


@handles("back")
def back(desk: Desk) -> None:
    browser = desk.browser
    if browser.view.query:
        browser.show(browser.view._replace(query=""), browser.row)
    elif browser.marks:
        browser.marks.clear()
        browser.rows.move_to(browser.rows.cursor)
    elif browser.trail:
        browser.show(*browser.trail.pop())
    browser.screen.set_focus(browser.rows)


@handles("inbox")
def inbox(desk: Desk) -> None:
    desk.browser.trail.clear()
    desk.browser.show(View())
    desk.browser.screen.set_focus(desk.browser.rows)


@handles("history")
def history(desk: Desk) -> None:
    from curator_tui.tui.dialogs.history import HistoryScreen

    seen = desk.browser.seen
    about = chain(seen, desk.workspace.store(seen["scope"])) if seen else []
    screen = HistoryScreen(desk.workspace, about, desk.record)
    desk.app.push_screen(screen, lambda _: desk.attempt(desk.reload))


def _focus_pane(desk: Desk, step: int) -> None:
    browser = desk.browser
    panes = [browser.lanes, browser.rows, browser.detail]
    at = next((at for at, pane in enumerate(panes) if pane is browser.screen.focused), 1 - step)
    browser.screen.set_focus(panes[(at + step) % len(panes)])


@handles("next_pane")
def next_pane(desk: Desk) -> None:
    _focus_pane(desk, 1)


@handles("previous_pane")
def previous_pane(desk: Desk) -> None:
    _focus_pane(desk, -1)


@handles("next_lane")
def next_lane(desk: Desk) -> None:
    desk.browser.lanes.action_go("down")


@handles("previous_lane")
def previous_lane(desk: Desk) -> None:
    desk.browser.lanes.action_go("up")


@handles("mark")
def mark(desk: Desk) -> None:
    desk.browser.toggle_marks()


@handles("mark_all")
def mark_all(desk: Desk) -> None:
    desk.browser.toggle_marks(everything=True)


@handles("palette")
def palette(desk: Desk) -> None:
    desk.app.action_command_palette()


@handles("help")
def show_help(desk: Desk) -> None:
    desk.app.push_screen(help_page(desk.keys))


@handles("quit")
def leave_app(desk: Desk) -> None:
    desk.app.exit()
