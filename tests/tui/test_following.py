"""Following another repo's rules, in the app."""

import pytest

from tests.support import Repo
from tests.tui.driver import SIZES, opened

ONE, TWO = "One approval [b]each", "Two approvals [b]each"


@pytest.fixture
def source(tmp_path):
    source = Repo.init(tmp_path / "rules")
    source.git("config", "user.name", "Ann")
    source.ok("learn", ONE, "--approve")
    source.commit()
    return source


@pytest.fixture
def follower(repo, source):
    repo.ok("follow", "../rules")
    repo.ok("approve", repo.id_of(ONE))
    return repo


async def test_the_key_asks_for_a_first_source_and_keeps_a_wrong_one_to_correct(repo, source):
    repo.ok("learn", "Our own", "--approve")
    async with opened(repo) as ui:
        await ui.press("<")
        await ui.type("../rule")
        await ui.press("enter")
        await ui.see("Cannot fetch")
        await ui.press("s", "enter")
        await ui.see("1 new")
        await ui.press("i")
        await ui.see("Proposed from ../rules (1)")
        await ui.press("u")
    assert repo.json("follow", "--list") == []


@pytest.mark.parametrize("size", SIZES)
async def test_both_sides_are_shown_with_who_and_why(follower, source, size):
    follower.ok("edit", follower.id_of(ONE), "--text", "One senior approval")
    source.ok("supersede", source.id_of(ONE), TWO, "--why", "Auditors")
    source.commit()
    async with opened(follower, size) as ui:
        await ui.press("<", "enter")
        await ui.see("1 changed")
        await ui.press("i")
        for words in (f"- {ONE}", f"+ {TWO}", "By: Ann", "Why: Auditors", "One senior approval"):
            await ui.see(words)
        await ui.press("a")
    assert follower.texts("list") == [TWO]


async def test_a_retirement_says_why_and_what_a_verdict_does(follower, source):
    source.ok("deprecate", source.id_of(ONE), "--why", "We pair now")
    source.commit()
    follower.ok("follow")
    async with opened(follower) as ui:
        for words in ("Retired in ../rules (1)", "Why: We pair now", "Approve retires it"):
            await ui.see(words)
        await ui.press("x")
    assert follower.texts("list") == [ONE]


async def test_a_source_that_came_with_the_store_is_shown_first(follower, source, tmp_path):
    follower.commit()
    clone = follower.clone(tmp_path / "clone")
    source.ok("learn", "Sign tags", "--approve")
    source.commit()
    async with opened(clone) as ui:
        await ui.press("<", "enter")
        await ui.see("never contacted")
        await ui.press("escape")
        assert clone.texts("list") == [ONE]
        await ui.press("<", "enter", "enter")
        await ui.see("1 new")


async def test_a_local_rule_is_proposed_to_the_source(follower, source):
    follower.ok("learn", "Sign tags", "--approve")
    async with opened(follower) as ui:
        await ui.find("Sign")
        await ui.press(">", "enter")
        await ui.see("Proposed as")
    assert source.texts("inbox") == ["Sign tags"]


async def test_a_second_source_is_added_and_the_first_is_dropped(follower, tmp_path):
    other = Repo.init(tmp_path / "other")
    other.write("AGENTS.md", "## Never\n\n- Push to main\n")
    other.ok("bootstrap", "--yes")
    other.commit()
    async with opened(follower) as ui:
        await ui.press("<", "2")
        await ui.type("../other")
        await ui.press("enter")
        await ui.see("1 new")
        await ui.press("i")
        await ui.see("Under: Never")
        await ui.press("<", "3")
        await ui.see("../rules is no longer followed")
    assert [one["source"] for one in follower.json("follow", "--list")] == ["../other"]


async def test_a_key_that_was_remapped_to_the_proposing_key_keeps_its_action(repo, homes):
    repo.ok("learn", "Sign tags")
    Repo(homes["CURATOR_HOME"]).write("config.toml", '[keys]\napprove = "greater_than_sign"\n')
    async with opened(repo) as ui:
        await ui.see("Sign tags")
        await ui.press(">")
    assert repo.json("inbox") == []
