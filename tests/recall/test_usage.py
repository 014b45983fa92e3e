"""Counting what was served, so that unused entries can be found."""

from tests.recall.routes import hook, tool
from tests.support import Repo
from tests.tui.driver import opened


def served_and_unused(repo):
    repo.ok("remember", "Refunds take five days", "--approve")
    repo.ok("remember", "The kiosk is offline at night", "--approve")
    repo.ok("remember", "Invoices are numbered by year", "--approve", "--global")


def test_every_route_and_every_worktree_counts(repo, tmp_path):
    served_and_unused(repo)
    repo.commit()
    repo.git("worktree", "add", "--quiet", tmp_path / "tree")
    hook(Repo(tmp_path / "tree"), "Fix the refunds")
    repo.ok("recall", "refunds")
    tool(repo, "recall", task="refunds")
    tool(repo, "search", query="invoices")
    repo.ok("search", "kiosk")
    listed = repo.json("list", "--sort", "served")
    assert [(e["text"].split()[0], e["times_served"]) for e in listed] == [
        *(("The", 0), ("Invoices", 1), ("Refunds", 3))
    ]
    assert "Served 3 times, last just now" in repo.ok("list", "--sort", "served").out
    assert repo.git("status", "--porcelain") == ""


async def test_the_app_shows_the_count_and_sorts_by_it(repo):
    served_and_unused(repo)
    repo.ok("recall", "kiosk invoices")
    async with opened(repo) as ui:
        await ui.press("h", "G", "l")
        await ui.see("Served 1 time, last just now")
        await ui.press("o", "end", "enter", "g")
        await ui.see("Never served")
        assert "Refunds" in ui.cursor_row
