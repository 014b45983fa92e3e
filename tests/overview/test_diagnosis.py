"""What the Overview says of a repo, and the hints that `lint` takes from it."""

import json

import pytest

from curator_tui import Curator
from curator_tui.instructions.agents.project_folders import claude_slug
from curator_tui.instructions.editing.suggestions import suggestions
from curator_tui.instructions.outline import Outline
from curator_tui.overview.diagnosis import Examiner
from tests.overview.support import every_file, neglect

RULES = "# Rules\n\n- Use uv for everything\n- Fares are stored in cents\n"
SKILL = "---\nname: release\ndescription: >\n  {}\n---\n\nTag it.\n"


def overview(repo):
    with Curator.open(repo.root) as curator:
        return curator.overview()


def needs(repo):
    return {concern.title: concern.remedy for concern in overview(repo).needs_you}


@pytest.mark.parametrize(
    ("files", "title", "remedy"),
    [
        ({"CLAUDE.md": "Think first\n"}, "Claude Code never reads AGENTS.md", "single source"),
        ({"CLAUDE.md": "See AGENTS.md\n"}, "Claude Code does not load AGENTS.md", "single source"),
        ({"GEMINI.md": "Think first\n"}, "Gemini never reads AGENTS.md", "single source"),
        ({"CLAUDE.md": RULES}, "CLAUDE.md holds a copy of AGENTS.md", "single source"),
        ({"AGENTS.override.md": "Think first\n"}, "Codex never reads AGENTS.md", "edit"),
        (
            {"AGENTS.md": f"{RULES}\n@docs/a.md\n", "docs/a.md": "More\n"},
            "Codex does not load docs/a.md",
            "edit",
        ),
        (
            {"AGENTS.md": "@CLAUDE.md\n", "CLAUDE.md": RULES},
            "Codex does not load CLAUDE.md",
            "single source",
        ),
        (
            {".cursor/rules/a.mdc": "One\n", ".cursor/rules/b.md": "Two\n"},
            "Cursor never reads .cursor/rules/b.md",
            "edit",
        ),
        (
            {".codex/config.toml": "project_doc_max_bytes = 40\n"},
            "Codex stops reading AGENTS.md at line 4",
            "extract",
        ),
    ],
)
def test_what_an_agent_misses_is_a_hint_that_fails_nothing(repo, files, title, remedy):
    for name, text in ({"AGENTS.md": RULES} | files).items():
        repo.write(name, text)
    assert needs(repo) == {title: remedy}
    assert title in repo.ok("lint").err
    assert repo.json("lint") == []
    assert "::notice " in repo.ok("lint", "--format", "github").out


def test_text_that_arrives_twice_is_one_line(repo):
    repo.write("AGENTS.md", RULES)
    repo.write("CLAUDE.md", f"@AGENTS.md\n\n{RULES}")
    assert needs(repo) == {"Claude Code gets 2 passages twice": "single source"}
    assert "gets 2 passages twice" in repo.run("lint").err


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"AGENTS.md": RULES},
        {"CLAUDE.md": RULES},
        {"AGENTS.md": RULES, "CLAUDE.md": "@AGENTS.md\n", ".github/copilot-instructions.md": "Hi"},
        {"AGENTS.md": "Read CLAUDE.md first.\n", "CLAUDE.md": RULES},
        {".cursor/rules/a.mdc": "One\n", ".cursor/rules/readme.md": "About these rules\n"},
    ],
)
def test_a_sound_repo_has_no_hint(repo, files):
    for name, text in files.items():
        repo.write(name, text)
    assert needs(repo) == {}
    assert repo.ok("lint").err == ""


def test_an_agent_on_this_machine_counts_as_in_use(repo, homes):
    repo.write("CLAUDE.md", RULES)
    homes["CODEX_HOME"].mkdir()
    assert needs(repo) == {"Codex never reads CLAUDE.md": "single source"}


def test_a_long_memory_index_is_not_told_to_a_pull_request(repo, homes):
    index = homes["CLAUDE_CONFIG_DIR"] / "projects" / claude_slug(repo.root) / "memory/MEMORY.md"
    index.parent.mkdir(parents=True)
    index.write_text("".join(f"- Fact {number}\n" for number in range(230)), encoding="utf-8")
    title = "Claude Code stops reading its memory index at line 201"
    assert needs(repo) == {title: "edit"}
    assert title in repo.ok("lint").err
    assert "MEMORY" not in repo.ok("lint", "--format", "sarif").out


def test_skills_cost_their_descriptions_where_the_agent_sends_those(repo):
    repo.write("AGENTS.md", RULES)
    for folder in (".claude", ".agents"):
        repo.write(f"{folder}/skills/release/SKILL.md", SKILL.format("word " * 160))
    prompts = {prompt.loads.agent.name: prompt for prompt in overview(repo).prompts}
    (for_claude,), (for_codex,) = prompts["claude"].skills, prompts["codex"].skills
    assert for_claude.tokens >= 200 > 2 * for_codex.tokens
    assert prompts["claude"].tokens == repo.json("loads", "claude")["tokens"] + for_claude.tokens


@pytest.fixture
def neglected(repo):
    return neglect(repo)


def test_the_worst_comes_first_and_nothing_is_written(neglected):
    before = every_file(neglected)
    found = overview(neglected)
    assert [(concern.title, concern.remedy) for concern in found.needs_you] == [
        ("Claude Code never reads AGENTS.md", "single source"),
        ("1 stale name has a known fix", "correct"),
        ("1 line names a file that is gone", "review"),
        ("The skill “release” cannot load", "edit"),
        ("“Architecture” is 78% of what Codex loads", "extract"),
    ]
    assert [concern.remedy for concern in found.not_looked_at] == ["audit", "import"]
    assert found.is_complete and not found.problems
    assert every_file(neglected) == before


def test_adopting_changes_no_line_and_dealing_with_one_ends_it(neglected):
    before = needs(neglected).keys()
    neglected.ok("bootstrap", "--yes")
    assert len(needs(neglected)) == len(before)
    neglected.ok("import", "--yes")
    neglected.run("lint", "--update-baseline")
    found = overview(neglected)
    assert [concern.kind for concern in found.needs_you] == ["never read", "large"]
    assert [concern.remedy for concern in found.not_looked_at] == ["audit"]


@pytest.mark.parametrize("adopted", [False, True])
def test_a_correction_adopts_only_its_file_and_writes_what_it_showed(neglected, adopted):
    if adopted:
        neglected.ok("bootstrap", "AGENTS.md", "--yes")
    with Curator.open(neglected.root) as curator:
        concern = next(c for c in curator.overview().needs_you if c.remedy == "correct")
        adoption = curator.files.plan_adoption_of([concern.file])
        fix = curator.files.plan_corrections(adoption, concern.findings)
        curator.files.apply_fix(fix)
    assert [(file.name, file.new) for file in fix.plan.changes] == [
        ("AGENTS.md", neglected.files()["AGENTS.md"])
    ]
    assert "`src/routes.py`" in neglected.read("AGENTS.md")
    assert neglected.read("CLAUDE.md") == "Think first\n"
    neglected.ok("render", "--check")


def test_the_rules_that_are_proposed_again_are_listed_most_often_first(repo):
    rules = [repo.new("learn", text) for text in ("Use uv", "Never work on main", "Be brief")]
    repo.ok("approve", *rules)
    for text, rule in (("No pip", 0), ("Branch first", 1), ("Stay off the main branch", 1)):
        repo.ok("reject", repo.new("learn", text), "--covered-by", rules[rule])
    found = [(concern.title, concern.detail) for concern in overview(repo).tripped_over]
    assert found == [
        ("Never work on main", "Proposed again twice."),
        ("Use uv", "Proposed again once."),
    ]
    repo.ok("deprecate", rules[1])
    assert len(overview(repo).tripped_over) == 1


def test_a_rule_whose_guard_stopped_a_call_is_listed(repo):
    rule = repo.new("learn", "Never push", "--approve")
    repo.ok("guard", rule, "--run", "git push")
    assert not overview(repo).tripped_over
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(repo.root)}
    call = {"tool_name": "Bash", "tool_input": {"command": "git push"}}
    repo.spawn("hook", "--agent", "claude", input=json.dumps(event | call))
    (concern,) = overview(repo).tripped_over
    assert (concern.detail, concern.remedy) == ("Its guard stopped 1 call.", "see rule")


def test_a_skills_text_comes_last_and_can_be_corrected(neglected):
    name = ".claude/skills/routes/SKILL.md"
    neglected.replace("AGENTS.md", "src/moved.py", "src/routes.py")
    neglected.write(name, SKILL.format("Routes") + "\nRead `src/moved.py` first.\n")
    with Curator.open(neglected.root) as curator:
        concern = curator.overview().needs_you[-1]
        assert concern.title == "In skills: 1 stale name has a known fix"
        adoption = curator.files.plan_adoption_of([name])
        curator.files.apply_fix(curator.files.plan_corrections(adoption, concern.findings))
    assert neglected.read(name).startswith("---\nname: release\n")
    assert "Read `src/routes.py` first." in neglected.read(name)


def test_an_extraction_writes_what_it_showed_and_leaves_other_tools_blocks(repo):
    prose = "The harbour has many piers, and a ferry lies at each. " * 20
    block = f"<!-- BEGIN BEADS INTEGRATION -->\n## Beads\n\n{prose}\n<!-- END BEADS INTEGRATION -->"
    repo.write("AGENTS.md", f"## Piers\n\n{prose}\n\n---\n\n## Rules\n\n- Use uv\n\n{block}\n")
    with Curator.open(repo.root) as curator:
        adoption = curator.files.plan_adoption_of()
        (piers,) = suggestions(adoption.plan, Outline(adoption.plan, "AGENTS.md"))
        fix = curator.files.plan_extractions(adoption, [piers.extraction])
        curator.files.apply_fix(fix)
    assert not fix.plan.held
    assert {file.name: file.new for file in fix.plan.changes} == repo.files()
    assert block in repo.read("AGENTS.md")


def test_two_lists_in_one_section_may_describe_their_subjects_alike(repo):
    shared = "- Placed inside the room by the player\n- Has a unique key for linking\n"
    order = "- Restart the server after a change\n"
    lists = (f"**{name}** (rooms only)\n{shared}{order}" for name in ("Importer", "Exporter"))
    repo.write("AGENTS.md", "## Blocks\n\n" + "\n".join(lists))
    assert needs(repo) == {"1 statement is made twice": "review"}


def test_what_was_measured_of_a_file_goes_as_soon_as_the_file_changes(repo):
    neglect(repo)
    with Curator.open(repo.root) as curator:
        examiner = Examiner(curator.workspace)
        assert "large" in [concern.kind for concern in examiner.whole().needs_you]
        assert "large" in [concern.kind for concern in examiner.glance().needs_you]
        repo.write("AGENTS.md", RULES)
        assert "large" not in [concern.kind for concern in examiner.glance().needs_you]
