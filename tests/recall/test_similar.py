"""The closest entries beside a proposal, in `show` and in the app."""

import pytest

from tests.tui.driver import SIZES, opened

RULES = """# Guide

## Dependencies

- Do not manually edit `uv.lock`
- Lock the database before a backup
- Edit generated files only through their templates
- Keep log files out of git

## Releasing

- Sign every tag
"""


@pytest.fixture
def proposal(repo):
    repo.write("AGENTS.md", RULES)
    repo.ok("bootstrap", "--yes")
    return repo.new("learn", "It is fine to hand-edit lock files")


def test_show_gives_the_three_closest_live_entries_with_their_headings(repo, proposal):
    shown = repo.json("show", proposal)["similar"]
    by_text = {one["text"]: (one["relation"], one["heading"]) for one in shown}
    assert len(shown) == 3
    assert by_text["Do not manually edit `uv.lock`"] == ("similar", "Guide > Dependencies")
    assert "Dependencies: Do not manually edit" in repo.ok("show", proposal).out
    repo.ok("deprecate", repo.id_of("uv.lock"))
    assert "uv.lock" not in repo.ok("show", proposal).out


def test_a_conflict_comes_first_and_unrelated_text_has_none(repo, proposal):
    (first, *_) = repo.json("show", repo.new("learn", "Never sign tags"))["similar"]
    assert (first["relation"], first["text"]) == ("conflict", "Sign every tag")
    assert repo.json("show", repo.new("learn", "Ferries leave hourly"))["similar"] == []


@pytest.mark.parametrize("size", SIZES, ids=str)
async def test_one_key_supersedes_a_similar_entry_and_undo_takes_it_back(repo, proposal, size):
    old = repo.id_of("uv.lock")
    key = str([one["id"] for one in repo.json("show", proposal)["similar"]].index(old) + 1)
    async with opened(repo, size) as ui:
        await ui.see("Closest")
        if size == SIZES[1]:
            assert f"{key} Do not manually edit uv.lock" in ui.screen
        await ui.press(key)
        assert (repo.status(proposal), repo.json("show", old)["superseded_by"]) == (
            "active",
            proposal,
        )
        await ui.press("u")
    assert (repo.status(proposal), repo.status(old)) == ("proposed", "active")


async def test_the_key_does_nothing_where_no_entry_is_shown(repo):
    alone = repo.new("learn", "Sign every tag")
    async with opened(repo) as ui:
        await ui.press("1")
        await ui.see("No similar entry")
    assert repo.status(alone) == "proposed"


async def test_a_long_change_shows_its_changed_words_first(repo):
    text = "When the payment gateway is slow to answer a request, wait for it and then retry {}."
    old = repo.new("learn", text.format("twice"), "--approve")
    repo.ok("learn", text.format("once"), "--supersedes", old)
    async with opened(repo) as ui:
        assert ui.screen.index("twice. → once.") < ui.screen.index("- When the payment")


async def test_in_a_large_store_they_arrive_once_the_cursor_rests(repo):
    repo.load(*({"lane": "fact", "text": f"Berth {n}", "status": "active"} for n in range(600)))
    old = repo.new("learn", "Install packages with npm", "--approve")
    repo.ok("learn", "Install packages with pnpm")
    async with opened(repo) as ui:
        await ui.see("1 Install packages with npm")
        await ui.press("1")
    assert repo.status(old) == "superseded"


@pytest.mark.parametrize(
    "prefix", ["[context]", "[Context] decision:", "[outcome] success:true approach:"]
)
def test_comments_are_not_similar_for_their_prefix_alone(repo, prefix):
    fares = repo.new("comment", "fb-1", f"{prefix} Fares are rounded up")
    repo.ok("comment", "fb-2", f"{prefix} The seat map loads late")
    assert repo.json("show", fares)["similar"] == []
    cents = repo.new("comment", "fb-3", f"{prefix} Fares are kept in cents")
    assert [one["id"] for one in repo.json("show", fares)["similar"]] == [cents]
