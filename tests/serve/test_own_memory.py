"""The hook does not repeat what an agent loads from its own memory."""

import json
import re

import pytest

from tests.serve.support import prompt, told

FACT = "The ferry timetable is cached in Redis for nine minutes"
TASK = "Why is the ferry timetable cached in Redis stale?"


def hears(repo, agent, session="s1"):
    name = "BeforeAgent" if agent == "gemini" else "UserPromptSubmit"
    return "nine minutes" in told(
        repo, name, "--agent", agent, prompt=TASK, session=agent + session
    )


@pytest.fixture
def indexes(repo, homes):
    slug = re.sub("[^A-Za-z0-9]", "-", str(repo.root))
    gemini = homes["HOME"] / ".gemini"
    repo.write(gemini / "projects.json", json.dumps({"projects": {str(repo.root): "repo"}}))
    return {
        "claude": homes["CLAUDE_CONFIG_DIR"] / "projects" / slug / "memory/MEMORY.md",
        "gemini": gemini / "tmp/repo/memory/MEMORY.md",
        "codex": homes["CODEX_HOME"] / "memories/memory_summary.md",
    }


@pytest.mark.parametrize("owner", ["claude", "gemini", "codex"])
def test_only_the_other_agents_are_told_until_it_leaves_the_file(repo, indexes, owner):
    repo.write(indexes[owner], f"## Caches\n- {FACT}\n")
    repo.ok("import", "--private")
    assert {agent for agent in indexes if not hears(repo, agent)} == {owner}
    repo.write(indexes[owner], "")
    assert hears(repo, owner, "s2")


def test_claude_is_told_what_lies_past_the_lines_that_it_loads(repo, indexes):
    repo.write(indexes["claude"], "\n" * 200 + f"- {FACT}\n")
    repo.ok("import", "--private")
    assert hears(repo, "claude")


def test_claude_is_told_when_its_memory_is_off(repo, indexes):
    repo.write(indexes["claude"], f"- {FACT}\n")
    repo.write(".claude/settings.json", '{"autoMemoryEnabled": false}')
    repo.ok("import", "--private")
    assert hears(repo, "claude")


def test_a_linked_memory_is_not_repeated_unless_it_was_corrected_here(repo, indexes):
    repo.write(indexes["claude"], "- [Mocks](mocks.md)\n")
    repo.write(indexes["claude"].with_name("mocks.md"), "---\ntype: feedback\n---\nNo mocks.\n")
    repo.ok("import", "--private")
    repo.ok("approve", rule := repo.id_of("No mocks"))
    assert told(repo, "SessionStart", "--agent", "claude") == ""
    assert "No mocks" in told(repo, "SubagentStart", "--agent", "claude", agent_id="a")
    repo.ok("edit", rule, "--text", "No mocks of the database.")
    assert "of the database" in prompt(repo, "Hello", "--agent", "claude")


def test_a_file_that_the_instructions_import_is_not_repeated(repo):
    repo.write("MEMORY.md", f"- {FACT}\n")
    repo.ok("import")
    assert hears(repo, "claude")
    repo.write("CLAUDE.md", "@MEMORY.md\n")
    assert not hears(repo, "claude", "s2") and hears(repo, "codex")


def test_a_memory_that_was_shared_with_the_team_is_still_not_repeated(repo, indexes):
    repo.write(indexes["claude"], f"## Caches\n- {FACT}\n")
    repo.ok("import", "--private")
    repo.ok("move", repo.id_of(FACT), "--scope", "project")
    assert (hears(repo, "claude"), hears(repo, "codex")) == (False, True)
