"""The Files view, and the keys that work on a section."""

import sys

import pytest

from curator_tui.checks.linter import Linter
from curator_tui.instructions.render.planner import Planner
from tests.support import BEGIN, END
from tests.tui.driver import SIZES, Gate, opened

STYLE = "## Style\n\n- Indent with tabs\n- Wrap at 80 columns\n\n"
TESTS = "## Tests\n\n- Run pytest with coverage\n\n"
RELEASING = "## Releasing\n\nTag it. See [style](#style).\n"
GUIDE = STYLE + TESTS + RELEASING


@pytest.fixture
def adopted(repo):
    repo.write("AGENTS.md", GUIDE)
    repo.write("api/AGENTS.md", "## Routes\n\n- Version every route\n")
    repo.ok("bootstrap", "--yes")
    return repo


def rendered(repo, name="AGENTS.md"):
    repo.ok("render")
    return repo.read(name).replace(f"{BEGIN}\n", "").replace(f"{END}\n", "")


async def on_section(app, title):
    await app.go("files")
    await app.see("Files · tokens")
    while title not in (row := app.cursor_row):
        await app.press("j")
        assert app.cursor_row != row, f"The list ended without {title}."


@pytest.mark.parametrize("size", SIZES)
async def test_the_files_show_their_sections(adopted, size):
    async with opened(adopted, size) as app:
        await on_section(app, "Style")
        assert "AGENTS.md  always" in app.screen
        assert "api/AGENTS.md  in api/" in app.screen
        assert "AGENTS.md > Style" in app.screen
        assert "2 entries · 13 tokens" in app.screen
        assert "• Wrap at 80 columns" in app.screen
        await app.press("enter", "j", "j", "d")
    assert rendered(adopted) == GUIDE.replace("- Wrap at 80 columns\n", "")


async def test_moving_a_section_plans_the_render_once(adopted, monkeypatch):
    plans, plan = [], Planner.plan
    async with opened(adopted) as app:
        await on_section(app, "Style")
        browser = app.app.screen.browser
        await app.until(lambda: not browser.is_checking)
        monkeypatch.setattr(Planner, "plan", lambda *given: plans.append(1) or plan(*given))
        await app.press("J")
        await app.see("Moved")
        await app.until(lambda: not browser.is_checking)
        assert len(plans) == 1
        # What was planned must not outlive an edit that the app has yet to notice.
        adopted.replace("AGENTS.md", "80 columns", "99 columns")
        await app.press("K")
        assert "Moved “Style” up" not in app.screen


@pytest.mark.parametrize(
    ("key", "order"), [("J", "Style Relea Tests Unit"), ("K", "Tests Unit Style Relea")]
)
async def test_a_moved_section_is_drawn_before_the_files_are_read_again(
    repo, monkeypatch, key, order
):
    repo.write("AGENTS.md", f"{STYLE}{TESTS}### Unit\n\n- Use fakes\n\n{RELEASING}")
    repo.ok("bootstrap", "--yes")
    async with opened(repo) as app:
        await on_section(app, "Tests")
        browser = app.app.screen.browser

        def listed():
            return [section.title[:5] for section in browser.file_list.files[0].outline.sections]

        await app.until(lambda: not browser.is_checking)
        reading = Gate(monkeypatch, Planner, "plan")
        await app.pilot.press(key)
        await app.see("Moved “Tests”")
        assert listed() == order.split()
        assert "Tests" in app.cursor_row
        reading.open()
        await app.until(lambda: not app.app.is_busy)
        assert listed() == order.split()


async def test_an_untouched_app_goes_back_to_the_inbox_when_something_arrives(adopted):
    async with opened(adopted) as app:
        await app.see("Needs you")
        adopted.ok("note", "blocked", "Which schema?")
        await app.until(lambda: "Which schema?" in app.cursor_row)


async def test_a_section_unfolded_at_the_bottom_scrolls_its_entries_into_view(repo):
    repo.write("AGENTS.md", "".join(f"## Part {n}\n\n- Berth {n}\n\n" for n in range(30)))
    repo.ok("bootstrap", "--yes")
    async with opened(repo, SIZES[0]) as app:
        await on_section(app, "Part 12")
        await app.press("enter")
        assert "· Berth 12" in app.screen


async def test_the_inbox_is_not_called_clear_while_the_checks_run(adopted, monkeypatch):
    checking = Gate(monkeypatch, Linter, "run")
    async with opened(adopted) as app:
        await app.press("i")
        await app.until(checking.reached.is_set)
        assert "The checks are running" in app.screen
        assert "The inbox is clear" not in app.screen
        checking.open()
        await app.see("The inbox is clear")


async def test_findings_and_the_cut_are_shown_at_their_section(repo):
    long = "## Long\n\n" + "Some words.\n" * 3000
    repo.write("AGENTS.md", f"{STYLE}## Again\n\n- Indent with tabs\n\n{long}")
    repo.ok("bootstrap", "--yes")
    async with opened(repo) as app:
        await app.until(lambda: app.app.screen.browser.findings.all)
        await app.press("]", "j", "j")
        assert "1 !" in app.cursor_row
        await app.press("j")
        assert "✂ Long" in app.cursor_row
        assert "Codex stops reading at line" in app.screen


SECTION_KEYS = {
    "deprecate": (["d"], STYLE + RELEASING),
    "up": (["K"], TESTS + STYLE + RELEASING),
    "down": (["J"], f"{STYLE}{RELEASING}\n{TESTS}"[:-1]),
    "up and down": (["K", "J", "J"], f"{STYLE}{RELEASING}\n{TESTS}"[:-1]),
    "rename": (["e", *"!", "enter"], GUIDE.replace("## Tests", "## Tests!")),
    "to another file": (["m", *"api", "enter"], STYLE + RELEASING),
}


@pytest.mark.parametrize("action", SECTION_KEYS)
async def test_a_key_works_on_a_whole_section_and_is_undone(adopted, action):
    keys, expected = SECTION_KEYS[action]
    async with opened(adopted) as app:
        await on_section(app, "Tests")
        await app.press(*keys)
        assert rendered(adopted) == expected
        assert ("pytest" in adopted.read("api/AGENTS.md")) == (action == "to another file")
        await app.press(*"u" * (3 if action == "up and down" else 1))
    assert rendered(adopted) == GUIDE


async def test_renaming_a_heading_rewrites_the_links_to_it(adopted):
    async with opened(adopted) as app:
        await on_section(app, "Style")
        await app.press("e", *" guide", "enter")
    assert "[style](#style-guide)" in rendered(adopted)


async def test_a_section_is_copied_as_it_reads_and_shared_whole(adopted):
    async with opened(adopted) as app:
        await on_section(app, "Style")
        await app.press("y", "S")
        assert app.app.clipboard == STYLE[:-1]
    shared = [entry["text"] for entry in adopted.json("list") if entry["shared"]]
    assert shared == ["Indent with tabs", "Wrap at 80 columns"]


async def test_a_section_is_edited_outside_as_one_change(adopted, tmp_path, monkeypatch):
    typed = "## Layout\n\n- Wrap at 100 columns\n\n### Imports\n\nSort them.\n"
    (script := tmp_path / "editor.py").write_text(
        f"import sys\nassert open(sys.argv[1]).read() == {STYLE[:-1]!r}\n"
        f"open(sys.argv[1], 'w').write({typed!r})"
    )
    monkeypatch.setenv("EDITOR", f"{sys.executable} {script}")
    async with opened(adopted) as app:
        await on_section(app, "Style")
        await app.press("E")
        assert rendered(adopted) == f"{typed}\n{TESTS}{RELEASING}"
        # Nothing waits for approval, but the link to the old heading is now dead.
        assert [item["reason"] for item in adopted.json("inbox")] == ["stale-reference"]
        await app.press("u")
    assert rendered(adopted) == GUIDE


async def test_a_section_that_changed_under_the_cursor_is_left_alone(adopted):
    async with opened(adopted) as app:
        await on_section(app, "Tests")
        await app.press("e")
        adopted.ok("supersede", adopted.id_of("pytest"), "Run tox")
        await app.press("!", "enter")
        assert "changed while you were looking" in app.screen
    assert "## Tests\n" in rendered(adopted)


async def test_extracting_asks_where_to_and_shows_the_tokens_first(adopted):
    async with opened(adopted) as app:
        await on_section(app, "Releasing")
        await app.press("c", "d", "tab", *"before a release", "enter")
        await app.see("tokens")
        assert any(line.startswith("│ AGENTS.md") and "→" in line for line in app.lines)
        await app.press("enter")
        assert "docs/agents/releasing.md" in app.screen
    assert "(docs/agents/releasing.md) before a release." in rendered(adopted)
    assert "(../../AGENTS.md#style)" in adopted.read("docs/agents/releasing.md")


async def test_the_budget_findings_fix_halves_the_file_and_keeps_its_rules(repo):
    def section(title, line):
        return f"## {title}\n\n" + "".join(f"{line} {title} {n}.\n" for n in range(220)) + "\n"

    rules = section("Pushing", "You must never skip step")
    reference = "".join(section(t, "The page shows field") for t in ("Orders", "Users", "Carts"))
    repo.write("AGENTS.md", rules + reference + section("Prices", "It is in cents at"))
    size = len(repo.read("AGENTS.md"))
    repo.ok("bootstrap", "--yes")
    async with opened(repo) as app:
        await app.see("Near a limit")
        await app.press("G", "f", "enter", "enter")
    assert len(rendered(repo)) < size / 2
    assert rules in repo.read("AGENTS.md")


async def test_a_proposal_lands_beside_its_closest_entry_unless_a_section_is_picked(adopted):
    adopted.ok("learn", "Indent YAML with spaces, not tabs")
    adopted.ok("learn", "Measure coverage of branches")
    async with opened(adopted) as app:
        await app.see("Lands in AGENTS.md > Style")
        await app.press("a")
        await app.see("Lands in AGENTS.md > Tests")
        await app.press("I", *"releas", "enter")
        await app.see("Lands in AGENTS.md > Releasing")
        await app.press("a")
    expected = GUIDE.replace("tabs\n", "tabs\n- Indent YAML with spaces, not tabs\n")
    assert rendered(adopted) == expected + "\n- Measure coverage of branches\n"


async def test_hand_edits_reach_the_open_inbox_and_one_key_accepts_a_files(adopted):
    async with opened(adopted) as app:
        await app.go("files")
        await app.see("Files · tokens")
        await app.press("i")
        adopted.replace("api/AGENTS.md", "every", "each")
        adopted.replace("AGENTS.md", "80 columns\n", "100 columns\n- Sort the imports\n")
        await app.see("Edited by hand (3)")
        await app.press("/", *"imports", "enter", "O")
    assert adopted.texts("inbox") == ["Version each route"]
    assert {"Wrap at 100 columns", "Sort the imports"} < set(adopted.texts("list"))


async def test_the_filter_narrows_sections_and_lanes_by_file_and_section(adopted):
    async with opened(adopted) as app:
        await app.go("files")
        await app.see("Files · tokens")
        await app.press("/", *"pytest", "enter", "j")
        assert "Tests" in app.cursor_row
        assert "Releasing  " not in app.screen
        await app.press("escape", "]", "/", *"file:api", "enter")
        assert "Active (1)" in app.screen
        await app.press("escape", "/", *"section:style", "enter")
        assert "Active (2)" in app.screen
