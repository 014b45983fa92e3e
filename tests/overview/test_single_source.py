"""`bootstrap --single-source`: each agent imports AGENTS.md, and nothing is lost on the way."""

import pytest

from curator_tui import Curator
from tests.support import BEGIN, END

AGENTS = """# Ferrybook

## Rules

- Use uv for everything
- Keep lines under 100 characters
- Fares are stored in cents
"""
CLAUDE = """# CLAUDE.md

## Conventions

- use uv for everything.
- Keep lines under 120 characters
- Use plan mode for large changes

## Money

- Fares are stored in cents
"""
FLAGS = ("bootstrap", "--single-source")


def words(repo, name):
    return [line for line in repo.read(name).splitlines() if line not in ("", BEGIN, END)]


def loaded(repo, agent):
    found = repo.json("loads", agent)
    return [file["path"] for file in found["files"]], found["twice"]


def make_single(repo):
    """Run it, and check that the preview was exact and that the store agrees with the files."""
    before = repo.snapshot()
    shown = repo.json(*FLAGS, "--dry-run")["files"]
    assert repo.snapshot() == before
    with Curator.open(repo.root) as curator:
        planned = curator.files.bootstrap(single_source=True, dry_run=True).plan.changes
    result = repo.ok(*FLAGS, "--yes")
    written = {name: data for name, data in repo.files().items() if data != before.get(name)}
    assert written == {file.name: file.new for file in planned}
    assert written.keys() == {file["path"] for file in shown}
    repo.ok("render", "--check")
    return result


@pytest.fixture
def both(repo):
    repo.write("AGENTS.md", AGENTS)
    repo.write("CLAUDE.md", CLAUDE)
    return repo


def test_each_agent_gets_the_common_text_once_and_keeps_its_own(both):
    said = make_single(both).out
    assert words(both, "AGENTS.md") == [line for line in AGENTS.splitlines() if line]
    assert words(both, "CLAUDE.md") == [
        *("@AGENTS.md", "# CLAUDE.md", "## Conventions"),
        *("- Keep lines under 120 characters", "- Use plan mode for large changes"),
    ]
    assert loaded(both, "claude") == (["CLAUDE.md", "AGENTS.md"], [])
    assert "plan mode" not in both.ok("loads", "codex", "--text").out
    assert "under 100 characters" in said and "under 120 characters" in said


@pytest.mark.parametrize("is_used", [True, False])
def test_gemini_gets_a_file_only_where_it_is_used(both, is_used):
    if is_used:
        both.write(".gemini/settings.json", "{}\n")
    make_single(both)
    assert loaded(both, "gemini") == (["GEMINI.md", "AGENTS.md"] if is_used else [], [])
    both.ok("learn", "Name branches after their issue", "--approve")
    both.ok("render")
    assert loaded(both, "gemini") == (["GEMINI.md", "AGENTS.md"], [])


def test_a_second_run_changes_nothing(both):
    make_single(both)
    before = both.snapshot()
    assert "single source already" in both.ok(*FLAGS, "--yes").out
    assert both.snapshot() == before


def test_undo_brings_the_dropped_lines_back(both):
    make_single(both)
    both.ok("undo")
    both.ok("render")
    assert words(both, "CLAUDE.md") == [line for line in CLAUDE.splitlines() if line]


@pytest.mark.parametrize(("kept", "number"), [("common", "100"), ("own", "120")])
def test_either_wording_of_a_near_duplicate_can_be_kept(both, kept, number):
    with Curator.open(both.root) as curator:
        adoption = curator.files.plan_adoption_of()
        (pair,) = curator.files.plan_single_source(adoption).near_duplicates
        fix, left = curator.files.plan_single_source(adoption, {pair.key: kept})
        curator.files.apply_fix(fix)
    assert not left
    assert {file.name: file.new for file in fix.plan.changes} == both.files()
    assert f"- Keep lines under {number} characters" in words(both, "AGENTS.md")
    assert both.ok("loads", "claude", "--text").out.count("Keep lines") == 1


@pytest.mark.parametrize(
    ("common", "own"),
    [
        ("## Always\n\n", "## Never\n\n"),
        ("## Windows\n\n", "## Linux\n\n"),
        ("Always:\n\n", "Never do these:\n\n"),
    ],
)
def test_the_same_words_with_another_meaning_are_kept(repo, common, own):
    repo.write("AGENTS.md", f"{common}- Run the installer as root\n")
    repo.write("CLAUDE.md", f"{own}- Run the installer as root\n")
    make_single(repo)
    assert words(repo, "CLAUDE.md") == ["@AGENTS.md", own.strip(), "- Run the installer as root"]


def test_a_lead_in_stays_over_the_items_that_stay(repo):
    repo.write("AGENTS.md", "Never do these:\n\n- Push to main\n")
    repo.write("CLAUDE.md", "Never do these:\n\n- Push to main\n- Start a subagent\n")
    make_single(repo)
    assert words(repo, "CLAUDE.md") == ["@AGENTS.md", "Never do these:", "- Start a subagent"]
    assert "twice" not in repo.run("lint").err


@pytest.mark.parametrize("pointer", [None, "See CLAUDE.md for everything.\n"])
def test_the_only_file_moves_to_agents_md_but_for_what_names_its_agent(repo, pointer):
    repo.write("docs/more.md", "More\n")
    own = (
        "## Tools\n\n@docs/more.md\n\n- Use uv\n- Claude must use plan mode\n\n## Style\n\n- Tabs\n"
    )
    repo.write("CLAUDE.md", f"# CLAUDE.md\n\n{own}")
    if pointer:
        repo.write("AGENTS.md", pointer)
    make_single(repo)
    assert words(repo, "AGENTS.md") == ["# AGENTS.md", "## Tools", "- Use uv", "## Style", "- Tabs"]
    assert words(repo, "CLAUDE.md") == [
        *("@AGENTS.md", "# CLAUDE.md", "## Tools", "@docs/more.md", "- Claude must use plan mode")
    ]


def test_of_two_agents_files_only_what_they_share_moves(repo):
    repo.write("CLAUDE.md", "## Rules\n\n- Use uv for everything\n- Think hard first\n")
    repo.write("GEMINI.md", "## Rules\n\n- Use uv for everything\n- Answer briefly\n")
    make_single(repo)
    assert words(repo, "AGENTS.md") == ["## Rules", "- Use uv for everything"]
    assert words(repo, "CLAUDE.md") == ["@AGENTS.md", "## Rules", "- Think hard first"]
    assert words(repo, "GEMINI.md") == ["@AGENTS.md", "## Rules", "- Answer briefly"]


@pytest.mark.parametrize("name", ["CLAUDE.md", ".claude/CLAUDE.md"])
def test_a_copy_saved_on_windows_becomes_an_import(repo, name):
    repo.write("AGENTS.md", AGENTS)
    repo.write(name, "\ufeff" + AGENTS.replace("\n", "\r\n"))
    make_single(repo)
    assert loaded(repo, "claude") == ([name, "AGENTS.md"], [])
    assert "uv" not in repo.read(name)
    assert "\n" not in repo.read(name).replace("\r\n", "")


def test_an_import_that_is_there_is_not_added_again(both):
    both.write("CLAUDE.md", f"@AGENTS.md\n\n{CLAUDE}")
    make_single(both)
    assert both.read("CLAUDE.md").count("@AGENTS.md") == 1
    assert loaded(both, "claude")[1] == []


def test_a_link_is_left_as_it_is(repo):
    repo.write("AGENTS.md", AGENTS)
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    repo.ok(*FLAGS, "--yes")
    assert words(repo, "CLAUDE.md") == [line for line in AGENTS.splitlines() if line]


def test_rules_that_were_rendered_into_both_files_arrive_once(both):
    both.ok("bootstrap", "--yes")
    both.ok("approve", both.new("learn", "Name branches after their issue"))
    both.ok("render")
    assert "Name branches" in both.read("CLAUDE.md")
    make_single(both)
    assert "Name branches" not in both.read("CLAUDE.md")
    assert both.ok("loads", "claude", "--text").out.count("Name branches") == 1


def test_it_refuses_where_it_cannot_work(repo):
    assert "no instruction file" in repo.refused(*FLAGS, "--yes")
    assert "neither --global" in repo.refused(*FLAGS, "--global", "--yes")
    repo.write("AGENTS.md", AGENTS)
    repo.write("CLAUDE.md", CLAUDE)
    repo.ok("bootstrap", "--yes")
    repo.replace("CLAUDE.md", "plan mode", "ask mode")
    assert "hand edit" in repo.refused(*FLAGS, "--yes")


def test_another_tools_block_counts_as_said_and_is_left_alone(repo):
    block = "<!-- BEGIN BEADS INTEGRATION -->\n- Track work in bd\n<!-- END BEADS INTEGRATION -->\n"
    repo.write("AGENTS.md", f"{AGENTS}\n{block}")
    repo.write("CLAUDE.md", "- Track work in bd\n- Think first\n")
    repo.write("GEMINI.md", f"- Be brief\n\n{block}")
    preview = repo.ok(*FLAGS, "--dry-run")
    warned = " ".join((preview.out + preview.err).split())
    assert "will arrive twice. GEMINI.md has them in another tool's block" in warned
    assert "CLAUDE.md has them" not in warned
    make_single(repo)
    assert words(repo, "CLAUDE.md") == ["@AGENTS.md", "- Think first"]
    assert block in repo.read("GEMINI.md")
    hints = repo.run("lint").err
    assert "Gemini gets 1 passage twice" in hints and "--single-source" not in hints
    line = repo.read("GEMINI.md").splitlines().index(block.splitlines()[0]) + 1
    assert f"another tool's block from line {line}," in " ".join(hints.split())
