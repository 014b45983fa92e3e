import pytest

from curator_tui.store.log import Log
from tests.store.test_formats import thaw
from tests.support import BEGIN, END
from tests.tui.driver import SIZES, Gate, opened

GUIDE = (
    "# Guide\n\n## Tools\n\n- Install with npm.\n- Format on save.\n\n## Team\n\n- Lunch at 12.\n"
)


@pytest.mark.parametrize("size", SIZES, ids=str)
async def test_from_bootstrap_to_a_copied_prompt(repo, size):
    repo.write("AGENTS.md", GUIDE)
    async with opened(repo, size) as ui:
        await ui.press("B")
        await ui.see("Adopt 3 of 3 entries")
        await ui.press("enter")
        await ui.see(f"+{BEGIN}")
        await ui.press("enter")
        await ui.see("Connect agents")
        await ui.press("escape")
        await ui.see("Adopted 3 entries")
        await ui.press("i")

        repo.ok("note", "blocked", "Which schema?")
        await ui.see("Which schema?")
        rule = repo.new("learn", "Never log card numbers")
        repo.ok("learn", "Left waiting")
        await ui.see("Left waiting")
        assert "Which schema?" in ui.cursor_row

        await ui.press("r", "a")
        assert repo.status(rule) == "active"
        assert "Approved" in ui.screen
        assert "Left waiting" in ui.cursor_row

        await ui.find("instal npm")
        await ui.press("s")
        assert ui.screen.count("Install with npm.") >= 2
        await ui.press(*["backspace"] * 4)
        await ui.type("pnpm.")
        await ui.press("enter", "p", "enter")
        assert [pin["on"] for pin in repo.json("list", "pin")] == ["branch:main"]

        await ui.find("lunch")
        await ui.press("d")
        await ui.find("format")
        await ui.press("d", "u")
        assert "Undid deprecate" in ui.screen

        await ui.press("R")
        await ui.see("1 proposal is still waiting")
        assert not repo.exists("CLAUDE.md")
        await ui.press("enter")
        await ui.see("Rendered AGENTS.md, CLAUDE.md, GEMINI.md")

        await ui.find("card")
        await ui.press("y")
        assert ui.app.clipboard == "## Rules and Decisions\n- Never log card numbers\n"
        assert "? help" in ui.lines[-1]

    assert repo.read("AGENTS.md") == (
        f"{BEGIN}\n# Guide\n\n## Tools\n\n- Install with pnpm.\n- Format on save.\n\n"
        f"## Rules\n\n- Never log card numbers.\n{END}\n"
    )
    assert repo.read("CLAUDE.md") == repo.read("GEMINI.md") == f"{BEGIN}\n\n@AGENTS.md\n\n{END}\n"


async def test_cancelling_the_wizard_writes_nothing(repo):
    repo.write("AGENTS.md", GUIDE)
    async with opened(repo) as ui:
        await ui.press("B")
        await ui.see("Bootstrap")
        await ui.press("enter")
        await ui.see("What bootstrap will change")
        await ui.press("escape", "escape")
        await ui.see("nothing has been changed yet")
    assert repo.snapshot() == {"AGENTS.md": GUIDE.encode()}
    assert not repo.exists(".curator")


async def test_the_wizard_skips_and_relanes_by_section(repo):
    repo.write("AGENTS.md", GUIDE)
    async with opened(repo) as ui:
        await ui.press("B")
        await ui.see("Bootstrap")
        await ui.press("j", "m", "p", "j", "space")
        assert "Adopt 2 of 3" in ui.screen
        await ui.press("enter")
        await ui.see("What bootstrap will change")
        await ui.press("enter")
        await ui.see("Connect agents")
    assert repo.texts("list", "preference") == ["Install with npm.", "Format on save."]
    assert repo.read("AGENTS.md").endswith(f"{END}\n\n## Team\n\n- Lunch at 12.\n")
    assert repo.json("bootstrap", "--dry-run")["adopted"] == 0
    assert repo.json("bootstrap", "--dry-run", "--all")["adopted"] == 1


async def test_the_wizard_offers_to_accept_what_the_team_commits(repo):
    repo.write("AGENTS.md", GUIDE)
    async with opened(repo) as ui:
        await ui.press("B")
        await ui.see("will wait in your inbox")
        await ui.press("t")
        await ui.see("will count as approved")
        await ui.press("enter")
        await ui.see("What bootstrap will change")
        await ui.press("enter")
        await ui.see("Connect agents")
    repo.commit()
    repo.replace("AGENTS.md", "Lunch at 12", "Lunch at 1")
    assert repo.run("render", "--check").code == 1
    repo.commit()
    repo.ok("render", "--check")


async def test_the_app_says_when_it_raises_the_format(repo):
    thaw(repo, "format-1-second-release")
    async with opened(repo) as ui:
        await ui.see("Sign your tags")
        await ui.press("a")
        await ui.until(lambda: ui.app._notifications)
        assert "now has format 2" in next(iter(ui.app._notifications)).message


async def test_the_lists_answer_while_the_wizard_imports(repo, monkeypatch):
    repo.ok("remember", "The ferry leaves at noon")
    repo.write("tasks/lessons.md", "# Lessons\n\n- Check the tide before you sail\n")
    writing = Gate(monkeypatch, Log, "append")
    async with opened(repo) as ui:
        await ui.press("B")
        await ui.see("Other tools have memory")
        await ui.press("enter")
        await ui.until(writing.reached.is_set)
        await ui.find("ferry")
        assert "leaves at noon" in ui.cursor_row
        writing.open()
        await ui.see("Connect agents")
    assert "Check the tide before you sail" in repo.texts("list")


async def test_sharing_shows_near_duplicates_side_by_side(repo):
    repo.write("AGENTS.md", "- Run the unit tests before each commit.\n")
    repo.write("CLAUDE.md", "- Run the unit tests before every commit.\n")
    async with opened(repo) as ui:
        await ui.press("B")
        await ui.see("Bootstrap")
        await ui.press("s", "enter")
        await ui.see("nearly the same")
        assert any("each commit" in line and "every commit" in line for line in ui.lines)
        await ui.press("2")
        await ui.see("What bootstrap will change")
        await ui.press("enter")
        await ui.see("Connect agents")
    kept = f"{BEGIN}\n- Run the unit tests before every commit.\n{END}\n"
    assert repo.read("AGENTS.md") == repo.read("CLAUDE.md") == kept


async def test_the_render_screen_shows_loads_and_spares_a_file_that_changed(repo):
    repo.ok("learn", "Use pnpm", "--approve")
    async with opened(repo) as ui:
        await ui.press("R")
        await ui.see("write 3 files")
        await ui.press("tab")
        assert "AGENTS.md, imported by CLAUDE.md" in ui.screen
        repo.write("AGENTS.md", "Typed meanwhile\n")
        await ui.press("shift+tab", "enter")
        await ui.see("changed after the preview")
        assert repo.files() == {"AGENTS.md": b"Typed meanwhile\n"}
        await ui.press("s")
        await ui.see("Staged")
    assert repo.read("AGENTS.md").startswith("Typed meanwhile\n")
    assert "??" not in repo.git("status", "--short")
