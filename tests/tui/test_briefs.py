import re

import pytest

from tests.tui.driver import SIZES, opened


def size_shown(ui):
    return int(re.search(r"about (\d+) tokens", ui.screen)[1])


async def test_the_builder_follows_the_task_and_any_part_can_be_ticked_off(repo):
    repo.ok("remember", "Refunds take five days", "--approve")
    repo.ok("pin", "Mind the freeze", "--on", "issue:FB 1", "--approve")
    async with opened(repo) as ui:
        await ui.press("Y")
        await ui.type("refunds")
        await ui.see("five days")
        await ui.press("tab")
        await ui.type('issue:"FB 1"')
        await ui.see("Mind the freeze")
        before = size_shown(ui)
        await ui.press("tab", "j", "space")
        assert "[ ] pin" in ui.cursor_row and size_shown(ui) < before
        shown = size_shown(ui)
        await ui.press("enter")
        await ui.until(lambda: ui.app.clipboard)
        copied = ui.app.clipboard
        assert copied.startswith("# Task\nrefunds\n") and (len(copied) + 3) // 4 == shown
        assert "five days" in copied and "freeze" not in copied


async def test_the_builder_opens_on_the_selected_work_and_says_what_is_wrong_with_a_scope(repo):
    thread = repo.new("thread", "open", "Season tickets")
    repo.ok("note", "blocked", "Which [bold]currency?", "--thread", thread)
    async with opened(repo) as ui:
        await ui.see("currency")
        await ui.press("Y")
        await ui.see("Season tickets")
        assert f"thread:{thread[:8]}" in ui.screen and "[bold]currency" in ui.screen
        await ui.press("tab", "end")
        await ui.type(" for:nobody")
        await ui.see("Unknown reader 'nobody'")


@pytest.mark.parametrize("size", SIZES)
async def test_a_round_ends_with_a_brief_for_each_piece_of_open_work(repo, size):
    for title in ("Season tickets", "Refund export"):
        repo.ok("thread", "add", repo.new("thread", "open", title), f"Began {title}")
    repo.ok("outcome", "Fix the map", "--failure", "--issue", "FB-7")
    async with opened(repo, size) as ui:
        await ui.press("F")
        await ui.see("then see 3 briefs")
        await ui.press("enter")
        await ui.see("Still open (3)")
        await ui.until(lambda: ui.app.clipboard.startswith("# Round 1"))
        copied = [ui.app.clipboard]
        for keys in (["enter"], ["y"], ["Y", *"Redraw", "enter"]):
            await ui.press(*keys)
            await ui.until(lambda: ui.app.clipboard != copied[-1])
            copied.append(ui.app.clipboard)
        assert ui.screen.count("copied") == 3
        await ui.press("escape")
        await ui.see("round 2")
    assert copied[0].startswith("# Round 1") and copied[3].startswith("# Task\nRedraw")
    subjects = ("Refund export", "Season tickets", "Fix the map")
    assert [[one for one in subjects if one in text] for text in copied[1:]] == [
        [one] for one in subjects
    ]
