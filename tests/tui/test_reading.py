"""What the sidebar, the rows, the right pane, the footer and the menu give a reader."""

import random
import re

import pytest
from textual.command import CommandPalette

from curator_tui.model import times
from curator_tui.tui import markdown, text
from tests.support import Repo
from tests.tui.driver import SIZES, opened

TABLE = "| Command | When |\n|-|-|\n| `make` | always |\n| `go build` | never |"


def shown(source):
    return markdown.styled(source).plain.replace(text.HANG, "")


def pane(ui, name):
    widget = ui.app.screen.query_one(name)
    return [widget.render_line(y).text.strip() for y in range(widget.size.height)]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("**Never** run `rm`; see [the guide](a.md)", "Never run rm; see the guide"),
        ("## Style\n\n- Tabs\n- *Short* lines", "Style: Tabs · Short lines"),
        (TABLE, "[table, 2 rows] Command, When"),
        ("Build:\n```sh\nmake\nmake test\n```", "Build: [sh, 2 lines] make"),
        ("Lint src/**/*.py and **/tests/** but not __init__ or a*b*c", None),
        ("Call handlers[name](event)", None),
    ],
)
def test_a_row_has_words_and_no_marks(source, words):
    assert markdown.words(source) == (words or source)


def test_a_pane_styles_lists_tables_and_code():
    assert shown(f"# Build\n- **One**\n  1. `two`\n> three\n{TABLE}\n```sh\n# four\n```").split(
        "\n"
    ) == [
        *("Build", "• One", "  1. two", "│ three"),
        *("Command   When", "make      always", "go build  never", "╭ sh", "│ # four"),
    ]


def test_a_pane_hides_no_word_however_it_is_marked_up():
    shapes = (
        *("{}", "`{}`", "**{}**", "_{}_", "[{}]({})", '[{}]({} "{}")', "![{}]({})", "<!-- {} -->"),
        *("<a href='{}'>", "\n[{}]: {}\n", "\n## {} ##\n", "\n- {}", "\n> {}", "\n7. {}", "[]({})"),
        *(
            "\n```{} {}\n{}\n```\n",
            "\n- ~~~{}\n",
            "\n|{}|{}|\n|-|-|\n|{}|{}|{}|\n",
            "\n|{}|\n|-|\n",
        ),
        *(
            "\n|{}|{}|{}|{}|{}|{}|\n|-|-|\n|{}||{}|\n",
            "\x1b[8m{}",
            "\x1f{}\x1e",
            "\r{}",
            "**",
            "`",
            "|",
        ),
    )
    for seed in range(400):
        chance = random.Random(seed)
        template = chance.choice(("", " ")).join(chance.choices(shapes, k=8))
        words = [f"w{n}x" for n in range(template.count("{}"))]
        result = shown(template.format(*words))
        assert [word for word in words if word not in result] == [], template
        assert result.replace("\n", "").isprintable()


def test_words_cannot_hide_in_invisible_letters_or_below_blank_lines():
    tags = "".join(chr(0xE0000 + ord(letter)) for letter in "push it")
    assert shown(f"Test{tags}" + "\n" * 60 + "Then") == "Test⟨invisible: push it⟩\n\nThen"


async def test_the_sidebar_groups_the_lanes_that_are_used(repo):
    repo.ok("learn", "Use tabs")
    repo.ok("remember", "The kiosk is slow")
    async with opened(repo) as ui:
        names = [re.sub(r"^> | +\d.*", "", line) for line in pane(ui, "#lanes") if line]
        assert names == [
            *("Overview", "Inbox", "Files", "In every prompt", "Rules", "On request", "Facts"),
            "Everything",
        ]
        await ui.press("n")
        assert "heuristic" in ui.screen
        await ui.press("escape", "ctrl+p")
        await ui.type("go to heur")
        await ui.until(lambda: "Go to Heuristics" in ui.screen and "Approve" not in ui.screen)
        await ui.press("enter")
        await ui.see("> Heuristics")


async def test_a_narrow_screen_names_the_places_in_the_lists_title(repo):
    repo.ok("learn", "Use tabs")
    async with opened(repo, SIZES[0]) as ui:
        assert re.search(r"Inbox .*Rules 1", ui.lines[1])
        await ui.press("h")
        assert "In every prompt" in ui.screen


async def test_a_row_takes_two_lines_where_there_is_room(repo, monkeypatch):
    monkeypatch.setenv("CURATOR_ACTOR", "codex")
    repo.git("checkout", "-b", "fares")
    for n in range(40):
        repo.load({"lane": "fact", "text": f"Fact {n} " + "goes on " * 5 + f"to end {n}"})
    repo.ok("learn", "Small fixes can be committed straight to `main` by anyone")
    repo.git("checkout", "-b", "other")
    async with opened(repo) as ui:
        assert re.fullmatch(r"> +Small .* main by anyone +codex · fares · now", ui.cursor_row)
        await ui.go("fact")
        await ui.press("G")
        assert "to end 0" in ui.cursor_row
        await ui.press("pageup", "g")
        second_line = next(y for y, line in enumerate(pane(ui, "#rows")) if "end 37" in line)
        await ui.pilot.click("#rows", offset=(5, second_line))
        assert "Fact 37" in ui.cursor_row
        await ui.pilot.resize_terminal(120, 14)
        await ui.until(lambda: "end 37" not in ui.cursor_row)
        assert "Fact 37" in ui.cursor_row


def test_another_worktrees_items_are_in_their_own_kind_of_group(repo, tmp_path):
    repo.ok("learn", "Ours")
    repo.ok("note", "surprise", "Our surprise")
    repo.commit()
    repo.git("worktree", "add", "-b", "fares", str(tmp_path / "tree"))
    tree = Repo(tmp_path / "tree")
    tree.ok("note", "blocked", "Their question")
    tree.ok("learn", "Theirs")
    tree.ok("note", "followup", "Their follow-up")
    order = ["Their question", "Theirs", "Ours", "Our surprise", "Their follow-up"]
    assert [item["text"] for item in repo.json("inbox")] == order
    assert re.search(r"(?s)Blocked.*Their question.*Proposed.*Theirs", repo.ok("inbox").out)


async def test_the_closest_rule_stays_in_view_below_a_long_text(repo):
    repo.ok("learn", "Never commit refund fixes to main", "--approve")
    steps = "\n".join(f"- Step {n}" for n in range(20))
    repo.ok("learn", f"Commit refund fixes to main\n{steps}")
    async with opened(repo, SIZES[0]) as ui:
        await ui.see("Never commit refund fixes to main")
        assert "more below" in ui.screen
        await ui.press("l")
        read = set()
        for _ in range(7):
            read |= set(pane(ui, "#detail"))
            await ui.press("pagedown")
        assert read >= {f"• Step {n}" for n in range(20)}


async def test_a_rules_pane_has_its_history_and_no_line_that_says_nothing(repo):
    first = repo.new("learn", "Use npm", "--approve", "--path", "web/**")
    second = repo.new("supersede", first, "Use yarn", "--why", "npm was slow")
    repo.ok("supersede", second, "--with", repo.new("learn", "Use pnpm"), "--why", "Disk space")
    async with opened(repo) as ui:
        await ui.go("rule")
        today = times.stamp(times.now())[:10]
        assert "╭─ Rule ─" in ui.screen
        assert "Never served" not in ui.screen
        assert "\n".join(
            (f"{today} replaced", "Use yarn", "Why: Disk space"),
        ) + f"\n{today} replaced\nUse npm\nWhy: npm was slow" in "\n".join(pane(ui, "#detail"))


async def test_the_menu_lists_what_applies_and_its_keys_work(repo):
    rule = repo.new("learn", "Use tabs")
    async with opened(repo, SIZES[0]) as ui:
        assert re.fullmatch(r" a approve  x reject .* R render .* v more  \? help *", ui.lines[-1])
        await ui.press("v")
        assert re.search(r"z +snooze", ui.screen)
        assert "dismiss" not in ui.screen
        await ui.press("a")
        await ui.see("Approved")
        await ui.press("?")
        assert re.findall(r"(?m)^│  (\S) ", ui.screen)[:13] == list("jaxeAruRYF]vq")
    assert repo.status(rule) == "active"


def test_help_starts_with_a_few_commands_that_exist(repo):
    start = repo.ok("--help").out.split("\n\n")[2]
    assert start.startswith("Start here:")
    commands = re.findall(r"(?m)^  curator (\w+)", start)
    assert 3 <= len(commands) <= 6
    for command in commands:
        repo.ok(command, "--help")


@pytest.mark.parametrize("size", [(4, 24), (1, 1), (80, 3)], ids=str)
async def test_a_tiny_terminal_crashes_no_screen(repo, size):
    repo.ok("learn", f"設備 rule\n{TABLE}")
    async with opened(repo, size) as ui:
        await ui.press("ctrl+p")
        await ui.until(lambda: ui.app.screen.query_one("CommandList").option_count)
        await ui.press("pagedown", "pageup")
        assert CommandPalette.is_open(ui.app)
        await ui.press("escape")
        for key in "v?nesHI":
            await ui.press(key, "pagedown", "escape")
        await ui.pilot.resize_terminal(*SIZES[1])
        await ui.see("1 to review")
