"""What the app shows beside a proposal or a dispute, and the keys that act on that."""

import pytest

from tests.review.test_items import MAIN, RULES, adopt, rendered
from tests.tui.driver import SIZES, opened


@pytest.mark.parametrize("size", SIZES, ids=str)
async def test_one_key_says_that_it_is_already_covered(repo, size):
    rule = repo.new("learn", "Only use uv", "--approve")
    proposal = repo.new("learn", "Use uv for everything, never pip")
    async with opened(repo, size) as ui:
        await ui.see("= already covered by 1")
        await ui.press("=")
        assert repo.json("show", proposal)["covered_by"] == rule
        await ui.go("rule")
        await ui.see("Proposed again once")
        await ui.press("u")
    assert repo.status(proposal) == "proposed"


async def test_what_conflicts_with_it_does_not_cover_it(repo):
    repo.ok("learn", "Sign every tag", "--approve")
    proposal = repo.new("learn", "Never sign tags")
    async with opened(repo) as ui:
        await ui.see("Closest")
        await ui.press("=")
        await ui.see("No entry that covers it")
    assert repo.status(proposal) == "proposed"


async def test_a_successor_is_set_only_beside_what_it_repeats_or_contradicts(repo):
    old = repo.new("learn", "Tag each release by hand", "--approve")
    repo.ok("learn", "Never sign tags", "--approve")
    repo.ok("learn", "Tags start with a v", "--approve")
    repo.ok("learn", "Sign every tag", "--supersedes", old)
    async with opened(repo) as ui:
        await ui.see("1 Never sign tags")
        assert "Tags start with" not in ui.screen


async def test_the_form_for_a_rejection_takes_any_cover(repo):
    rule = repo.new("learn", "Sign every tag", "--approve")
    proposal = repo.new("learn", "Releases need a signature")
    async with opened(repo) as ui:
        await ui.press("X", "tab")
        await ui.type(rule[:8])
        await ui.press("enter")
    assert repo.json("show", proposal)["covered_by"] == rule


@pytest.mark.parametrize("size", SIZES, ids=str)
async def test_a_number_replaces_the_one_item_that_the_pane_shows(repo, size):
    adopt(repo, RULES)
    repo.ok("learn", MAIN)
    async with opened(repo, size) as ui:
        await ui.see("only item 2")
        assert "Never work on main" in ui.screen
        assert "changelog" not in ui.screen
        await ui.press("1")
    assert rendered(repo) == RULES.replace("Never work on main", MAIN)


async def test_it_asks_where_no_item_is_close(repo):
    adopt(repo, RULES.replace("## Rules", "## Hygiene"))
    repo.ok("learn", "Hygiene matters")
    async with opened(repo) as ui:
        await ui.see("Closest")
        await ui.press("1")
        await ui.see("Which part")
        await ui.press("3")
    assert "2. Never work on main.\n3. Hygiene matters.\n4." in rendered(repo)


async def test_a_successor_of_a_list_is_previewed_as_one_item(repo):
    repo.ok("learn", MAIN, "--supersedes", adopt(repo, RULES))
    async with opened(repo) as ui:
        await ui.see("Replaces only item 2")
        assert "- 2. Never work on main." in ui.screen
        assert "changelog" not in ui.screen


async def test_choosing_a_side_of_a_conflict_drops_only_that_item(repo):
    holder = adopt(repo, RULES)
    repo.ok("learn", "Always work on main", "--approve")
    async with opened(repo) as ui:
        await ui.press("i")
        await ui.see("Conflicts")
        await ui.press("f")
        await ui.see("item 2")
        await ui.press("2")
    assert repo.json("show", holder)["text"].split("\n")[1] == "2. Keep migrations reversible."


async def test_the_row_and_the_pane_say_that_one_like_it_was_rejected(repo):
    earlier = repo.new("learn", "Keep lines under 100 characters")
    repo.ok("reject", earlier, "--why", "Ruff decides")
    repo.ok("learn", "Limit lines to 100 chars")
    async with opened(repo) as ui:
        await ui.see("rejected before")
        await ui.see("“Keep lines under 100 characters”")
        assert "decides" in ui.screen


@pytest.mark.parametrize("is_named", [True, False])
async def test_a_dispute_is_shown_with_the_item_that_it_disputes(repo, is_named):
    about = ["--about", adopt(repo, RULES)[:8]] * is_named
    repo.ok("note", "dispute", "The hotfix had to go on main", *about)
    async with opened(repo) as ui:
        await ui.see("2. Never work on main.")
        assert ("names no entry" in ui.screen) != is_named
        assert "changelog" not in ui.screen
