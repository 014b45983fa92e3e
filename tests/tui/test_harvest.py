"""Harvesting in the app."""

import pytest

from tests.harvest.support import Claude, said, typed
from tests.tui.driver import SIZES, opened

RULE = "Always sign the [red]release[/] tags."


@pytest.fixture
def talked(repo, homes):
    Claude(homes["CLAUDE_CONFIG_DIR"], repo.root).conversation(said("Tagged v2."), typed(RULE))
    return repo


@pytest.mark.parametrize("size", SIZES)
async def test_one_key_harvests_and_one_approves(talked, size):
    talked.ok("learn", "Use tabs", "--approve")
    async with opened(talked, size) as ui:
        await ui.see("Needs you")
        await ui.press("V")
        await ui.see("Added 1 private proposal")
        await ui.see("Agent: Tagged v2.")
        assert "[red]release" in ui.screen
        await ui.press("a")
        assert talked.texts("list", "--scope", "project") == ["Use tabs", RULE]
        await ui.press("u")
        assert talked.texts("list", "--scope", "private") == [RULE]
        await ui.press("M", "enter")
        await ui.see("Approved as private")
    assert [e["status"] for e in talked.json("list", "--scope", "private")] == ["active"]


@pytest.mark.parametrize(("keys", "found"), [(["space", "enter"], [RULE]), (["enter"], [])])
async def test_the_wizard_reads_transcripts_only_if_that_is_ticked(talked, keys, found):
    talked.write("AGENTS.md", "- Use tabs\n")
    async with opened(talked) as ui:
        await ui.press("B")
        await ui.see("Adopt 1 of 1")
        await ui.press("enter")
        await ui.see("What bootstrap will change")
        await ui.press("enter")
        await ui.see("Read the transcripts")
        await ui.press(*keys)
        await ui.see("Connect agents")
    assert talked.texts("list", "--scope", "private") == found


async def test_the_demo_has_a_successor_with_its_evidence(sample):
    async with opened(sample) as ui:
        await ui.press("/")
        await ui.type("uv run")
        await ui.press("enter")
        await ui.see("- Run `make test` before every commit.")
        await ui.see("Worked: uv run make test")
        await ui.press("a")
    sample.ok("render")
    assert "## Commands\n\n- Run `uv run make test` before every commit." in sample.read(
        "AGENTS.md"
    )


async def test_a_quotation_lands_in_its_section_or_replaces_a_similar_rule(talked):
    talked.write(
        "AGENTS.md", "## Releases\n\n- Push release tags on Fridays only\n\n## Style\n\n- Tabs\n"
    )
    talked.ok("bootstrap", "--yes")
    talked.ok("harvest")
    async with opened(talked) as ui:
        await ui.see("Closest")
        await ui.press("a")
        talked.ok("render")
        assert f"Fridays only\n- {RULE.rstrip('.')}\n\n## Style" in talked.read("AGENTS.md")
        await ui.press("u")
        await ui.see("Closest")
        await ui.press("1")
    assert talked.texts("list") == ["Tabs", RULE]
