"""The key that guards a rule."""

import pytest

from tests.guards.support import guarded, refusal
from tests.harvest.support import Claude, ran
from tests.tui.driver import SIZES, opened
from tests.tui.test_overview import go_to_line


@pytest.mark.parametrize("size", SIZES)
async def test_the_form_is_filled_in_and_tries_what_is_typed_on_past_calls(repo, homes, size):
    repo.ok("learn", "Never run `git stash`", "--approve")
    calls = (ran("git stash -m '[/b]'"), ran("git stash pop"))
    Claude(homes["CLAUDE_CONFIG_DIR"], repo.root).conversation(*calls)
    async with opened(repo, size) as ui:
        await ui.go("rule")
        await ui.press("!")
        await ui.see("2 calls")
        assert "[/b]" in ui.screen and "No agent is connected" in ui.screen
        await ui.type(" !pop")
        await ui.see("1 call")
        await ui.press("enter")
        await ui.see("Guarded")
    assert refusal(repo, "git stash") and not refusal(repo, "git stash pop")


async def test_the_pane_shows_what_was_stopped_and_an_empty_form_lifts_the_guard(repo):
    guarded(repo, "--run", "git push")
    refusal(repo, "git push origin topic")
    async with opened(repo) as ui:
        await ui.go("rule")
        await ui.see("Stopped 1 call")
        assert "git push origin topic" in ui.screen
        await ui.press("!", "ctrl+u", "enter")
        await ui.see("Lifted the guard")
    assert not refusal(repo, "git push")


async def test_a_guard_that_agents_trip_over_is_changed_from_the_overview(repo):
    guarded(repo, "--run", "git push")
    refusal(repo, "git push")
    async with opened(repo) as ui:
        await ui.see("Rules that agents trip over")
        await go_to_line(ui, "Keep to the agreement")
        await ui.press("!")
        await ui.type(" -f")
        await ui.press("enter")
        await ui.see("Guarded")
    assert not refusal(repo, "git push origin")


async def test_an_agents_offer_can_be_changed_before_it_is_taken(repo, monkeypatch):
    rule = repo.new("learn", "Leave history alone", "--approve")
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        repo.ok("guard", rule, "--run", "git push")
    async with opened(repo) as ui:
        await ui.see("Guards")
        await ui.press("!")
        await ui.type(" -f")
        await ui.press("enter")
        await ui.see("Guarded")
    assert refusal(repo, "git push -f") and not refusal(repo, "git push")
    assert repo.json("inbox") == []
