"""The table of actions, and remapping it."""

import importlib
import re

import pytest
from textual.command import CommandPalette

from curator_tui.errors import CuratorError
from curator_tui.tui.actions import CURSOR, DIALOGS, MAIN
from curator_tui.tui.controller import HANDLERS
from curator_tui.tui.dialogs.builder import Builder
from curator_tui.tui.dialogs.choices import Checklist, Menu, Picker
from curator_tui.tui.dialogs.form import Form
from curator_tui.tui.dialogs.history import HistoryScreen
from curator_tui.tui.dialogs.render import RenderScreen
from curator_tui.tui.dialogs.wizard import Wizard
from tests.support import Repo
from tests.tui.driver import opened


def test_every_action_has_a_handler():
    importlib.import_module("curator_tui.tui.handlers")
    assert HANDLERS.keys() == MAIN.keys() - set(CURSOR)
    for dialog in (Builder, Checklist, Form, HistoryScreen, Menu, Picker, RenderScreen, Wizard):
        assert [
            a.name for a in DIALOGS[dialog.KEYS] if not hasattr(dialog, f"action_{a.name}")
        ] == []


async def test_a_key_that_does_not_apply_says_why(repo):
    repo.ok("note", "blocked", "Stuck")
    async with opened(repo) as ui:
        assert "a approve" not in ui.lines[-1]
        await ui.press("a")
        assert "needs no approval" in ui.screen
        await ui.press("r", "]", "]")
        assert "n writes one" in ui.screen


async def test_keys_are_remapped_and_the_theme_is_remembered(repo, homes):
    settings = Repo(homes["CURATOR_HOME"])
    saved = settings.write("config.toml", '# Mine\n[keys]\napprove = "v"\n')
    rule = repo.new("learn", "A rule")
    async with opened(repo) as ui:
        assert "v approve" in ui.lines[-1]
        await ui.press("a")
        assert repo.status(rule) == "proposed"
        await ui.press("ctrl+p")
        await ui.type("approve")
        await ui.see("Approve (v)")
        await ui.press("enter")
        await ui.see("Approved")
        await ui.press("u", "v")
        assert repo.status(rule) == "active"
        size = saved.stat().st_size
        ui.app.theme = "ansi-light"
        await ui.until(lambda: saved.stat().st_size > size)  # Windows cannot open it mid-rename.
    async with opened(repo) as ui:
        assert ui.app.theme == "ansi-light"
    assert "# Mine" in settings.read("config.toml")
    settings.write("config.toml", '[keys]\napprove = "x"\n')
    with pytest.raises(CuratorError, match="both approve and reject"):
        async with opened(repo):
            pass


async def test_a_dialogs_keys_are_remapped_and_shown(repo, homes):
    remapped = '[keys]\nwrite = "W"\ncancel = "Esc,Q"\nundo = "ctrl+z"\nhelp = "f1"\n'
    Repo(homes["CURATOR_HOME"]).write("config.toml", remapped)
    rule = repo.new("learn", "A rule", "--approve")
    async with opened(repo) as ui:
        await ui.press("R")
        await ui.see("W write 3 files")
        await ui.press("enter", "q", "f1")
        assert re.search(r"W +Write what the diff shows", ui.screen)
        assert not repo.exists("AGENTS.md")
        await ui.press("f1", "W")
        await ui.see("Rendered")
        await ui.press("H", "j", "ctrl+z", "Q")
        assert "Everything" in ui.screen
    assert repo.status(rule) == "withdrawn"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('stage = "p"', "both stage and other_scope"),
        ('approve = "bogus"', "approve must be keys"),
        ('approve = "hyper+a"', "approve must be keys"),
        ("approve = 1", "approve must be keys"),
        ('aprove = "v"', "unknown action 'aprove'"),
    ],
)
async def test_a_bad_remapping_is_named(repo, homes, line, cause):
    Repo(homes["CURATOR_HOME"]).write("config.toml", f"[keys]\n{line}\n")
    with pytest.raises(CuratorError, match=cause):
        async with opened(repo):
            pass


@pytest.mark.parametrize("letter", ["a", "z"])
async def test_the_palette_can_be_paged_right_after_a_letter(sample, letter):
    async with opened(sample) as ui:
        await ui.pilot.press("ctrl+p", letter, "pagedown")
        await ui.pilot.pause()
        assert CommandPalette.is_open(ui.app)
        await ui.press("escape")
        await ui.see("to review")
