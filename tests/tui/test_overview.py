"""The first screen: it writes nothing, fills in, and each of its lines has one key."""

import sys

import pytest

from curator_tui.checks.linter import Linter
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.tui.dialogs.guard import GuardForm
from tests.overview.support import every_file, neglect
from tests.support import BEGIN, Repo
from tests.tui.driver import SIZES, Gate, opened


@pytest.fixture
def neglected(repo):
    return neglect(repo)


async def go_to_line(ui, words):
    await ui.until(lambda: (found := ui.app.screen.browser.snapshot.overview) and found.is_complete)
    await ui.see(words)
    await ui.press("g")
    for _ in range(12):
        if words in ui.cursor_row:
            return
        await ui.press("j")
    raise AssertionError(f"No line says {words}:\n{ui.screen}")


@pytest.mark.parametrize("size", SIZES)
async def test_it_opens_before_the_checks_end_and_writes_nothing(neglected, monkeypatch, size):
    before, checks = every_file(neglected), Gate(monkeypatch, Linter, "run")
    async with opened(neglected, size) as ui:
        await ui.see("checking…")
        assert "Claude Code never reads AGENTS.md" in ui.cursor_row
        assert "makes AGENTS.md the single source" in ui.screen
        assert "nothing has been changed yet" in ui.screen
        assert "is gone" not in ui.screen
        await ui.press("B")
        await ui.see("Bootstrap")
        await ui.press("escape")
        checks.open()
        await ui.see("1 line names a file that is gone")
        for line in ("never reads", "known fix", "is gone", "Architecture"):
            await go_to_line(ui, line)
            await ui.press("f")
            assert ui.app.screen is not ui.app.controller.browser.screen
            await ui.press("escape")
    assert every_file(neglected) == before


async def test_two_keys_make_agents_md_the_single_source_and_undo_takes_it_back(neglected):
    neglected.write(".claude/rules/tests.md", "- Run the tests\n")
    async with opened(neglected, SIZES[0]) as ui:
        await ui.see("never reads")
        await ui.press("f")
        assert "This adopts AGENTS.md, CLAUDE.md" in ui.screen and "+@AGENTS.md" in ui.screen
        await ui.press("enter")
        assert "@AGENTS.md" in neglected.read("CLAUDE.md")
        await ui.until(lambda: "never reads" not in ui.screen)
        assert neglected.read(".claude/rules/tests.md") == "- Run the tests\n"
        await ui.press("u")
        assert "Undid arrange · R writes that to the files" in ui.screen
    neglected.ok("render")
    assert "@AGENTS.md" not in neglected.read("CLAUDE.md")


async def test_near_duplicates_are_shown_side_by_side_first(repo):
    repo.write("AGENTS.md", "- Keep lines under 100 characters\n")
    repo.write("CLAUDE.md", "- Keep lines under 120 characters\n")
    async with opened(repo) as ui:
        await ui.see("never reads")
        await ui.press("f")
        assert any("under 100" in line and "under 120" in line for line in ui.lines)
        await ui.press("2", "enter")
    assert "under 120" in repo.read("AGENTS.md")
    assert "Keep lines" not in repo.read("CLAUDE.md")


async def test_a_stale_name_is_corrected_and_a_section_extracted(neglected):
    neglected.write(".gitignore", "docs/\n")
    async with opened(neglected) as ui:
        await go_to_line(ui, "known fix")
        await ui.press("f", "enter")
        assert "`src/routes.py`" in neglected.read("AGENTS.md")
        await ui.until(lambda: "known fix" not in ui.screen)
        await go_to_line(ui, "Architecture")
        await ui.press("enter", "enter", "enter")
    assert "pier 59" in neglected.read("agent-docs/architecture.md")
    assert "pier" not in neglected.read("AGENTS.md")
    assert BEGIN not in neglected.read("CLAUDE.md")
    neglected.ok("render", "--check")


async def test_a_line_with_no_certain_fix_is_adopted_and_shown_in_the_inbox(neglected):
    async with opened(neglected) as ui:
        await go_to_line(ui, "is gone")
        await ui.press("f")
        assert "Adopt first?" in ui.screen
        await ui.press("enter")
        await ui.until(lambda: "src/old.py" in ui.cursor_row)
        await ui.press("d", "escape")
        await go_to_line(ui, "1 file to render")
        await ui.press("R")
        await ui.see("write 1 file")
        await ui.press("enter")
    assert "src/old.py" not in neglected.read("AGENTS.md")


async def test_a_skill_that_cannot_load_opens_in_the_editor(neglected, tmp_path, monkeypatch):
    script = tmp_path / "editor.py"
    script.write_text(
        "import sys\nopen(sys.argv[1], 'w').write('---\\ndescription: Tag it\\n---\\n')\n",
        encoding="utf-8",
    )
    monkeypatch.setenv("EDITOR", f'"{sys.executable}" "{script}"')
    async with opened(neglected) as ui:
        await go_to_line(ui, "cannot load")
        await ui.press("f")
        await ui.until(lambda: "cannot load" not in ui.screen)
    assert not neglected.exists(".curator")


async def test_other_tools_memory_is_imported_from_its_line(neglected):
    async with opened(neglected) as ui:
        await go_to_line(ui, "Serena")
        await ui.press("f", "enter")
        await ui.see("Imported")
        await ui.until(lambda: not any("1 entry " in line for line in ui.lines[1:-2]))
    assert any("nine" in text for text in neglected.texts("list"))


async def test_an_empty_inbox_opens_here_with_the_rules_that_agents_trip_over(repo):
    repo.ok("approve", rule := repo.new("learn", "Never work on `main`"))
    repo.ok("reject", repo.new("learn", "Branch first"), "--covered-by", rule)
    repo.ok("render")
    async with opened(repo) as ui:
        await ui.see("Rules that agents trip over")
        await go_to_line(ui, "Never work on main")
        assert "Proposed again once." in ui.screen
        await ui.press("!")
        assert isinstance(ui.app.screen, GuardForm)
        await ui.press("escape")
        assert ui.app.screen.browser.seen.id == rule


async def test_a_file_that_cannot_be_read_is_named(repo):
    repo.write("AGENTS.md", f"{BEGIN}\n- Use uv\n")
    async with opened(repo) as ui:
        await go_to_line(ui, "Not everything could be checked")
        assert "AGENTS.md, line 1" in ui.screen


async def test_the_wizards_last_step_can_be_read_whole_on_a_small_screen(repo):
    repo.write("AGENTS.md", "- Use uv\n")
    async with opened(repo, SIZES[0]) as ui:
        await ui.press("B")
        await ui.see("Bootstrap")
        await ui.press("enter", "enter")
        await ui.see("Connect agents")
        await ui.press("space", "j", "space", "j", "space", "enter", "enter")
        await ui.see("left to you")
        shown = " ".join(ui.screen.replace("│", " ").split())
    for agent in ("claude", "codex", "gemini"):
        setup = AGENTS[agent].connection
        assert all(step in shown for step in (*setup.steps, *setup.shared_steps))


@pytest.mark.parametrize("in_git", [True, False])
async def test_keys_that_are_meant_for_entries_do_no_harm_in_an_empty_folder(
    repo, tmp_path, in_git
):
    (tmp_path / "plain").mkdir()
    here = repo if in_git else Repo(tmp_path / "plain")
    async with opened(here) as ui:
        await ui.see("No agent gets any instructions here")
        await ui.press("space", "ctrl+a", "a", "f", "y", "e", "c", "/", "x", "enter", "escape")
        for key in ("o", ".", "v"):
            await ui.press(key, "escape")
        await ui.see("The checks found nothing")
    assert not here.snapshot()


async def test_a_section_with_an_order_in_it_is_not_ticked_for_extraction(repo):
    def about(thing, count):
        return "".join(f"The harbour has {thing} {n}, by ferry {n}. " for n in range(count))

    sections = {"Keys": about("lock", 90) + "Never commit a key.", "Piers": about("pier", 80)}
    repo.write(
        "AGENTS.md", "".join(f"## {title}\n\n{body}\n\n" for title, body in sections.items())
    )
    async with opened(repo) as ui:
        await go_to_line(ui, "Piers")
        await ui.press("f")
        assert "[ ]" in next(line for line in ui.lines if "must/never" in line)
        await ui.press("enter", "enter")
    assert "Never commit a key" in repo.read("AGENTS.md") and "pier 1" not in repo.read("AGENTS.md")
