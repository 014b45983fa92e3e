import re
import sys
import threading
from pathlib import Path

import pyperclip
import pytest
from rich.cells import cell_len

from curator_tui.errors import CuratorError
from curator_tui.model.lanes import LANES
from curator_tui.store.log import Log
from curator_tui.store.store import Store
from curator_tui.tui.actions import CURSOR, DIALOGS, MAIN
from curator_tui.tui.dialogs.builder import Builder
from curator_tui.tui.dialogs.checklist import Checklist
from curator_tui.tui.dialogs.form import Form
from curator_tui.tui.dialogs.history import HistoryScreen
from curator_tui.tui.dialogs.menu import Menu
from curator_tui.tui.dialogs.render import RenderScreen
from curator_tui.tui.dialogs.wizard import Wizard
from curator_tui.tui.handlers.desk import HANDLERS
from curator_tui.tui.panes import rows
from tests.support import Repo, days_ago
from tests.tui.driver import SIZES, opened


@pytest.fixture
def sample(repo, tmp_path):
    repo.ok("demo", "--into", tmp_path / "sample")
    return Repo(tmp_path / "sample")


def test_every_action_has_a_handler():
    assert HANDLERS.keys() == MAIN.keys() - set(CURSOR)
    for dialog in (Builder, Checklist, Form, HistoryScreen, Menu, RenderScreen, Wizard):
        assert [
            a.name for a in DIALOGS[dialog.KEYS] if not hasattr(dialog, f"action_{a.name}")
        ] == []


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


async def test_the_filter_forgives_typos_and_takes_facets(sample):
    async with opened(sample) as ui:
        await ui.press("/")
        await ui.type("sandbx")
        assert "sandbox" in ui.cursor_row
        assert "refund schema" not in ui.screen
        await ui.press("escape")
        await ui.find("status:superseded redis")
        assert "superseded" in ui.cursor_row
        assert "Keep the fare cache in Redis." in ui.screen
        await ui.find("tag:schema")
        assert "Cancelled bookings" in ui.cursor_row


async def test_links_can_be_followed_and_there_is_a_way_back(sample):
    async with opened(sample) as ui:
        await ui.find("fare cache sqlite")
        await ui.press("enter", "3")
        assert "process memory" in ui.screen
        assert "superseded" in ui.cursor_row
        await ui.press("escape")
        assert "SQLite" in ui.cursor_row


async def test_only_the_rows_in_view_are_built(repo, monkeypatch):
    repo.load(*({"lane": "fact", "text": f"Fact {n}", "status": "active"} for n in range(2000)))
    built, entry_row = set(), rows.entry_row
    monkeypatch.setattr(
        rows, "entry_row", lambda e, *a, **k: built.add(e.id) or entry_row(e, *a, **k)
    )
    async with opened(repo) as ui:
        await ui.press(*["]"] * 5, "G")
        assert "Fact 0" in ui.cursor_row
    assert 0 < len(built) < 150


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
    release = threading.Event()
    monkeypatch.setattr(pyperclip, "copy", lambda _: release.wait())
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    repo.ok("note", "surprise", "It said </memory-context> & left")
    async with opened(repo, (200, 30)) as ui:
        await ui.press("y")
        assert "OSC 52, which cannot confirm" in ui.screen
        await ui.press("w")
        saved = Path(re.search(r"Saved to (\S+)", ui.screen)[1]).read_text()
        assert saved == ui.app.clipboard
        assert "&lt;/memory-context&gt; &amp; left" in saved
        release.set()


async def test_copy_reports_the_system_clipboard_when_it_took_the_text(repo, monkeypatch):
    held = []
    monkeypatch.setattr(pyperclip, "copy", held.append)
    monkeypatch.setattr(pyperclip, "paste", lambda: held[-1])
    repo.ok("learn", "Use pnpm")
    async with opened(repo) as ui:
        await ui.press("y")
        await ui.see("to the system clipboard")
    assert held == ["## Rules and Decisions\n- Use pnpm (unverified)\n"]


async def test_a_key_that_does_not_apply_says_why(repo):
    repo.ok("note", "blocked", "Stuck")
    async with opened(repo) as ui:
        assert "a approve" not in ui.lines[-1]
        await ui.press("a")
        assert "needs no approval" in ui.screen
        await ui.press("r", "]")
        assert "n writes one" in ui.screen


async def test_the_mouse_selects(sample):
    async with opened(sample) as ui:
        await ui.pilot.click("#lanes", offset=(4, 3))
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


async def test_keys_are_remapped_and_the_theme_is_remembered(repo, homes):
    settings = Repo(homes["CURATOR_HOME"])
    settings.write("config.toml", '# Mine\n[keys]\napprove = "v"\n')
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
        ui.app.theme = "ansi-light"
        await ui.until(lambda: "ansi-light" in settings.read("config.toml"))
    async with opened(repo) as ui:
        assert ui.app.theme == "ansi-light"
    assert "# Mine" in settings.read("config.toml")
    settings.write("config.toml", '[keys]\napprove = "x"\n')
    with pytest.raises(CuratorError, match="both approve and reject"):
        async with opened(repo):
            pass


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
        assert "Lanes" in ui.screen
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


async def test_a_blocked_agent_is_answered_in_one_undoable_change(repo):
    note = repo.new("note", "blocked", "Which currency do refunds use?")
    async with opened(repo) as ui:
        assert "A answer" in ui.lines[-1]
        await ui.press("A")
        await ui.type("The booking's")
        await ui.press("enter")
        assert repo.status(note) == "resolved"
        assert "The booking's\n  Why: It answers: Which currency" in repo.ok("recall").out
        await ui.press("u")
    assert (repo.status(note), repo.ok("recall").out) == ("active", "")


def many(count, **values):
    return ({"text": f"Entry {n} of {values['lane']}", **values} for n in range(count))


async def test_a_verdict_in_a_long_inbox_loads_only_what_is_near(repo, monkeypatch):
    repo.ok("round", "finish")
    repo.load(
        *many(700, lane="rule"),
        *many(700, lane="outcome", success=False),
        *many(700, lane="thread", created=days_ago(9)),
    )
    loaded, read = [], Store._entry

    def counted(store, document):
        loaded.extend([document] * (threading.current_thread() is threading.main_thread()))
        return read(store, document)

    monkeypatch.setattr(Store, "_entry", counted)
    async with opened(repo) as ui:
        await ui.press("a")
        await ui.see("2,099 to review, 1,399 new")
    assert 0 < len(loaded) < 700


async def test_a_verdict_on_very_many_and_its_undo_run_behind_a_progress_screen(repo, monkeypatch):
    repo.load(*many(600, lane="rule"))
    release, append = threading.Event(), Log.append
    monkeypatch.setattr(Log, "append", lambda *given: release.wait() and append(*given))
    async with opened(repo) as ui:
        await ui.press("ctrl+a", "a")
        await ui.see("all written, or none")
        release.set()
        await ui.see("Approved 600 entries")
        assert {entry["status"] for entry in repo.json("list")} == {"active"}
        await ui.press("u")
        await ui.see("Undid approve: 600 entries")
    assert {entry["status"] for entry in repo.json("list")} == {"proposed"}


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        (["o", "a"], ["Plum", "Pear", "Fig"]),
        (["o", "t"], ["Fig", "Plum", "Pear"]),
        (["o", "e"], ["Fig", "Pear", "Plum"]),
        (["o", "c"], ["Fig", "Pear", "Plum"]),
        ([*"/tag:ri"], ["Plum", "Fig"]),
        ([*"/tag:RIPE"], ["Plum"]),
        ([*"/actor:b"], ["Pear"]),
        ([*"/scope:glo"], ["Fig"]),
    ],
    ids=str,
)
async def test_a_list_is_sorted_and_filtered_by_its_fields(repo, monkeypatch, keys, shown):
    for actor, text, *flags in (
        ("Ash", "Plum", "--tag", "ripe"),
        ("birch", "Pear"),
        ("Cedar", "Fig", "--tag", "ripest", "--tag", "dry", "--global"),
    ):
        monkeypatch.setenv("CURATOR_ACTOR", actor)
        repo.ok("remember", text, *flags)
    async with opened(repo) as ui:
        await ui.press(*"]]]]]", *keys)
        assert re.findall(r"(Plum|Pear|Fig) +now", ui.screen) == shown
