import os
import re
import sys
from pathlib import Path

import pyperclip
import pytest
from rich.cells import cell_len

from curator_tui.model.lanes import LANES
from tests.support import put_program
from tests.tui.driver import SIZES, Gate, opened


def test_the_sample_has_every_lane_and_kind_of_item(sample):
    assert {entry["lane"] for entry in sample.json("list")} == set(LANES)
    assert {item["reason"] for item in sample.json("inbox")} >= {
        *("blocked", "dispute", "proposed", "surprise", "assumption", "learned", "followup"),
        *("failed", "stale-thread", "unverified", "done"),
    }
    assert sum(e["status"] == "superseded" for e in sample.json("list", "decision", "--all")) == 2


@pytest.mark.parametrize("size", [(50, 20), *SIZES], ids=str)
async def test_every_lane_fits_the_screen_with_help_in_view(sample, size):
    sample.ok("remember", "設備清單 👩‍💻 wide characters keep the columns straight, however long")
    async with opened(sample, size) as ui:
        for _ in range(len(LANES) + 2):
            assert {cell_len(line) for line in ui.lines} == {size[0]}
            assert all(line[-1] in "│╮╯" for line in ui.lines[1:-2])
            assert "? help" in ui.lines[-1]
            await ui.press("]")


async def test_a_verdict_on_several_is_one_undoable_change(repo):
    ids = [repo.new("learn", f"Rule {name}") for name in ("one", "two", "three")]
    async with opened(repo) as ui:
        await ui.press("space", "j", "space")
        assert "2 selected" in ui.screen
        await ui.press("a")
        assert [repo.status(i) for i in ids] == ["active", "proposed", "active"]
        await ui.press("u")
        assert {repo.status(i) for i in ids} == {"proposed"}
        await ui.press("U")
    async with opened(repo) as ui:
        await ui.press("u")
        assert {repo.status(i) for i in ids} == {"proposed"}
        await ui.press("u")
        assert "Nothing to undo" in ui.screen


@pytest.mark.parametrize("noticed", [False, True])
async def test_a_verdict_on_an_entry_that_changed_is_not_applied_blindly(repo, noticed):
    rule = repo.new("learn", "Harmless")
    async with opened(repo) as ui:
        repo.ok("edit", rule, "--text", "Quite different")
        if noticed:
            await ui.see("changed while you were looking")
        await ui.press("a")
        assert repo.status(rule) == "proposed"
        assert "Nothing was done" in ui.screen
        await ui.press("a")
        assert repo.status(rule) == "active"


async def test_a_key_meant_for_an_entry_that_left_does_not_hit_its_neighbour(repo):
    first, second = repo.new("learn", "First"), repo.new("learn", "Second")
    async with opened(repo) as ui:
        repo.ok("reject", first)
        await ui.see("left this list")
        await ui.press("a")
        assert (repo.status(first), repo.status(second)) == ("rejected", "proposed")


async def test_a_form_keeps_what_was_typed_when_it_is_refused(repo):
    repo.ok("note", "done", "A store exists")
    async with opened(repo) as ui:
        await ui.press("n", "d")
        await ui.type("Use SQLite")
        await ui.press("enter")
        assert "Fill in why" in ui.screen
        await ui.press("escape")
        assert "Use SQLite" in ui.screen
        await ui.type("Durable")
        await ui.press("ctrl+n", "x", "enter")
    (entry,) = repo.json("list", "decision")
    assert (entry["text"], entry["why"], entry["status"]) == ("Use SQLite", "Durable\nx", "active")


async def test_an_edit_keeps_what_another_wrote_to_other_fields(repo):
    rule = repo.new("learn", "Old \x1b words")
    async with opened(repo) as ui:
        await ui.press("e", "tab")
        await ui.type("Because")
        repo.ok("edit", rule, "--tag", "theirs")
        await ui.press("enter")
        assert "changed meanwhile" in ui.screen
        await ui.press("enter")
    entry = repo.json("show", rule)
    assert (entry["text"], entry["why"], entry["tags"]) == ("Old \x1b words", "Because", ["theirs"])


async def test_links_can_be_followed_and_there_is_a_way_back(sample):
    async with opened(sample) as ui:
        await ui.find("fare cache sqlite")
        await ui.press("enter", "3")
        assert "process memory" in ui.screen
        assert "superseded" in ui.cursor_row
        await ui.press("escape")
        assert "SQLite" in ui.cursor_row


AWKWARD = "[/ [context] list[int] a/[id] :smile: \x1b]0;x\x07"


@pytest.mark.parametrize("keys", ["", "e", "s", "p", "m", "H", "aR", "a]"])
async def test_stored_text_is_literal_everywhere(repo, monkeypatch, keys):
    monkeypatch.setenv("CURATOR_ACTOR", "[b]agent")
    repo.ok("learn", AWKWARD, "--why", AWKWARD, "--tag", "[/x]")
    async with opened(repo, (200, 40)) as ui:
        await ui.press(*keys)
        await ui.see("[/ [context] list[int] a/[id]")
        assert not set(ui.screen) & set("\x1b\x07😄")


async def test_copy_says_no_more_than_it_knows_and_offers_a_file(repo, monkeypatch, tmp_path):
    monkeypatch.setattr(pyperclip, "copy", lambda _: None)
    copying = Gate(monkeypatch, pyperclip, "copy")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    repo.ok("note", "surprise", "It said </memory-context> & left", "--approve")
    async with opened(repo, (200, 30)) as ui:
        await ui.press("y")
        assert "OSC 52, which cannot confirm" in ui.screen
        await ui.press("w")
        saved = Path(re.search(r"Saved to (\S+)", ui.screen)[1]).read_text()
        assert saved == ui.app.clipboard
        assert "&lt;/memory-context&gt; &amp; left" in saved
        copying.open()


async def test_copy_reports_the_system_clipboard_when_it_took_the_text(repo, monkeypatch):
    held = []
    monkeypatch.setattr(pyperclip, "copy", held.append)
    monkeypatch.setattr(pyperclip, "paste", lambda: held[-1])
    repo.ok("learn", "Use pnpm")
    async with opened(repo) as ui:
        await ui.press("y")
        await ui.see("to the system clipboard")
    assert held == ["## Rules and Decisions\n- Use pnpm (unverified)\n"]


async def test_the_mouse_selects(sample):
    async with opened(sample) as ui:
        line = next(at for at, line in enumerate(ui.lines) if line.startswith("│  Decisions"))
        await ui.pilot.click(offset=(4, line))
        assert "fare cache" in ui.cursor_row


async def test_history_undoes_anyones_change(repo, monkeypatch):
    with monkeypatch.context() as agent:
        agent.setenv("CURATOR_ACTOR", "codex")
        theirs = repo.new("learn", "Theirs")
    repo.ok("learn", "Mine")
    async with opened(repo) as ui:
        await ui.press("H", "a", "c")
        assert "Mine" not in ui.screen
        await ui.press("u")
        assert "(undone)" in ui.screen
    assert repo.status(theirs) == "withdrawn"


async def test_the_editor_makes_one_change(repo, monkeypatch):
    script = repo.write("../editor.py", "import sys; open(sys.argv[1], 'a').write('More')")
    monkeypatch.setenv("VISUAL", f"{sys.executable} {script}")
    repo.ok("learn", "Text")
    async with opened(repo) as ui:
        await ui.press("E")
        assert repo.texts("list") == ["Text\nMore"]
        await ui.press("u")
        assert repo.texts("list") == ["Text"]


async def test_the_editor_is_found_on_the_path_and_gets_its_options(repo, tmp_path, monkeypatch):
    put_program(tmp_path, "my-editor", "import sys; open(sys.argv[2], 'a').write(sys.argv[1])")
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    repo.ok("learn", "Text")
    async with opened(repo) as ui:
        monkeypatch.setenv("EDITOR", "no-such-editor")
        await ui.press("E")
        assert "no-such-editor" in ui.screen
        monkeypatch.setenv("EDITOR", "my-editor --wait")
        await ui.press("E")
    assert repo.texts("list") == ["Text\n--wait"]


@pytest.mark.parametrize(
    ("keys", "scope"), [(["left", *"FB-9"], "issue:FB-9"), ([*"agent:codex"], "agent:codex")]
)
async def test_a_pins_scope_is_chosen_or_typed(repo, keys, scope):
    repo.ok("learn", "A rule")
    async with opened(repo) as ui:
        await ui.press("p", *keys, "enter")
    assert [pin["on"] for pin in repo.json("list", "pin")] == [scope]


async def test_no_color_leaves_the_terminals_own_colours(repo, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    repo.ok("learn", "A rule")
    async with opened(repo) as ui:
        strips = ui.app.screen._compositor.render_strips()
        styles = {segment.style for strip in strips for segment in strip if segment.style}
        colours = {c for style in styles for c in (style.color, style.bgcolor) if c}
        assert all(colour.is_default for colour in colours)
        assert ui.cursor_row.startswith(">")


async def test_a_rival_successor_is_settled_in_the_app(repo):
    old = repo.new("learn", "Old", "--approve")
    for text in ("First", "Second"):
        repo.ok("learn", text, "--supersedes", old)
    async with opened(repo) as ui:
        await ui.press("a", "a", "2")
    assert repo.texts("list") == ["Second"]


async def test_a_blocked_agent_is_answered_in_one_undoable_change(repo):
    note = repo.new("note", "blocked", "Which currency do refunds use?")
    async with opened(repo) as ui:
        assert "A answer" in ui.lines[-1]
        await ui.press("A")
        await ui.type("The booking's")
        await ui.press("enter")
        assert repo.status(note) == "resolved"
        assert "do refunds use?\n  The answer: The booking's" in repo.ok("recall").out
        await ui.press("u")
    assert (repo.status(note), repo.ok("recall").out) == ("active", "")


async def test_a_verdict_on_a_mixed_selection_skips_what_it_does_not_apply_to(repo):
    note, rule = repo.new("note", "blocked", "Stuck"), repo.new("learn", "A rule")
    async with opened(repo) as ui:
        await ui.press("ctrl+a")
        assert "a approve  x reject  r resolve" in ui.lines[-1]
        await ui.press("x")
        assert "“A rule”, skipping 1" in ui.screen
        await ui.press("u", "ctrl+a", "r")
    assert (repo.status(note), repo.status(rule)) == ("resolved", "proposed")


async def test_rejecting_a_mixed_selection_with_a_reason_skips_what_is_active(repo):
    note, rule = repo.new("note", "blocked", "Stuck"), repo.new("learn", "A rule")
    async with opened(repo) as ui:
        await ui.press("ctrl+a", "X", *"No", "enter")
    assert (repo.status(note), repo.status(rule)) == ("active", "rejected")


async def test_quitting_from_a_form_asks_before_typed_text_is_lost(repo):
    repo.ok("learn", "A rule")
    async with opened(repo) as ui:
        await ui.press("n", "r", *"Half", "ctrl+q")
        assert "throw away what you typed" in ui.screen
        await ui.press("enter")
    assert repo.texts("list") == ["A rule", "Half"]


async def test_a_form_asks_about_a_branch_that_does_not_exist(repo):
    repo.ok("learn", "A rule")
    async with opened(repo) as ui:
        await ui.press("p", *"mian", "enter")
        assert "There is no branch 'mian'" in ui.screen
        assert repo.json("list", "pin") == []
        await ui.press("enter")
    assert [pin["on"] for pin in repo.json("list", "pin")] == ["branch:mian"]


async def test_a_rules_successor_starts_with_its_reason(repo):
    repo.ok("learn", "Keep exports", "--why", "Plugins import them")
    async with opened(repo) as ui:
        await ui.press("s", *" stable", "enter")
    (rule,) = repo.json("list")
    assert (rule["text"], rule["why"]) == ("Keep exports stable", "Plugins import them")


async def test_the_change_to_a_long_entry_is_shown_first_and_alone(repo):
    steps = "\n".join(f"Step {n}" for n in range(60))
    old = repo.new("learn", f"{steps}\nUse npm", "--approve")
    repo.ok("learn", f"{steps}\nUse pnpm", "--supersedes", old)
    async with opened(repo, SIZES[0]) as ui:
        assert re.search(r"- Use npm.*\n.*\+ Use pnpm", ui.screen)


async def test_a_form_keeps_its_keys_in_view_on_a_short_terminal(sample):
    async with opened(sample, (50, 14)) as ui:
        await ui.press("j", "j", "s")
        assert "esc cancel" in ui.screen


async def test_saving_a_form_again_overrules_the_secret_screen(repo):
    repo.ok("note", "done", "A store exists")
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    async with opened(repo) as ui:
        await ui.press("n", "r")
        await ui.type(f"Use {token}")
        await ui.press("enter")
        assert "all the same" in " ".join(ui.screen.replace("│", " ").split())
        assert repo.texts("list", "rule") == []
        await ui.press("enter")
    assert repo.texts("list", "rule") == [f"Use {token}"]


async def test_retiring_an_imported_memory_offers_to_remove_it_from_its_file(repo):
    repo.write("MEMORY.md", "- The kiosk prints twice\n- The ferry leaves at noon\n")
    repo.ok("import")
    async with opened(repo) as ui:
        await ui.find("kiosk")
        await ui.press("x")
        assert "Remove from the agent's memory?" in ui.screen
        await ui.press("enter")
        assert repo.read("MEMORY.md") == "- The ferry leaves at noon\n"
        await ui.press("u")
    assert "kiosk" in repo.read("MEMORY.md")
