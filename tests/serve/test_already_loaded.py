"""The hook serves a rule exactly when the agent does not load it by itself."""

import json
import os

import pytest

from tests.serve.support import prompt
from tests.support import Repo

RULE = "Round ferry refunds down to whole cents"


def hears(repo, agent, **fields):
    return RULE in prompt(repo, "Round the ferry refunds", "--agent", agent, session=None, **fields)


def render(repo, *flags):
    repo.ok("learn", RULE, "--approve", *flags)
    repo.ok("render")


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "copilot", "opencode", "unknown"])
def test_a_rule_is_served_until_it_is_rendered(repo, agent):
    repo.ok("learn", RULE, "--approve")
    assert hears(repo, agent)
    repo.ok("render")
    assert not hears(repo, agent)


def test_a_rule_that_an_override_file_hides_from_codex_is_served(repo):
    render(repo)
    repo.write("AGENTS.override.md", "Mine\n")
    assert (hears(repo, "codex"), hears(repo, "claude")) == (True, False)


def test_a_rule_past_the_limit_of_codex_is_served(repo):
    repo.write("AGENTS.md", "Filler.\n\n" * 3700)
    render(repo)
    assert (hears(repo, "codex"), hears(repo, "claude")) == (True, False)
    repo.write(".codex/config.toml", "project_doc_max_bytes = 65536\n")
    assert not hears(repo, "codex")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("CLAUDE.md", "`@AGENTS.md`\n"),
        ("CLAUDE.md", "```\n@AGENTS.md\n```\n"),
        ("CLAUDE.md", "Write:\n\n    @AGENTS.md\n"),
        ("CLAUDE.md", f"<!--\n\n- {RULE}\n\n-->\n"),
        (".claude/settings.json", '{"claudeMdExcludes": ["**/CLAUDE.md"]}'),
    ],
    ids=["quoted import", "fenced import", "indented import", "commented out", "excluded"],
)
def test_a_rule_that_claude_does_not_get_is_served(repo, name, text):
    render(repo)
    (repo.root / ".claude/CLAUDE.md").unlink(missing_ok=True)
    repo.write(name, text)
    assert hears(repo, "claude")


@pytest.mark.parametrize("header", ["", "---\npaths:\n  - 'src/**'\n---\n"], ids=["all", "paths"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_a_rule_in_claudes_rule_files_is_not_repeated(repo, header, newline):
    repo.write(".claude/rules/money.md", f"{header}{RULE}\n".replace("\n", newline))
    repo.ok("learn", RULE, "--approve")
    assert [hears(repo, agent) for agent in ("claude", "copilot", "codex")] == [False, False, True]
    repo.write(".claude/settings.json", '{"claudeMdExcludes": ["**/rules/*.md"]}')
    assert hears(repo, "claude")


def test_a_rule_that_was_rendered_for_some_paths_is_not_repeated(repo):
    render(repo, "--path", "*.sql", "--provider", "claude")
    assert not repo.exists("AGENTS.md") or RULE not in repo.read("AGENTS.md")
    assert not hears(repo, "claude")


@pytest.mark.parametrize(("agent", "main"), [("claude", "CLAUDE.md"), ("gemini", "GEMINI.md")])
def test_a_rule_in_an_imported_file_is_not_repeated(repo, agent, main):
    repo.write(main, "@docs/index.md\n")
    repo.write("docs/index.md", "@money.md\n")
    repo.write("docs/money.md", f"# Money\n- {RULE}\n<!-- An aside -->\nMore text\n")
    repo.ok("learn", RULE, "--approve")
    assert (hears(repo, agent), hears(repo, "codex")) == (False, True)


def test_a_rule_in_the_users_own_rule_files_is_not_repeated(repo, homes):
    Repo(homes["CLAUDE_CONFIG_DIR"]).write("rules/money.md", f"- {RULE}\n")
    repo.ok("learn", RULE, "--approve")
    assert not hears(repo, "claude")


def test_a_folders_rule_is_served_only_to_an_agent_that_started_elsewhere(repo):
    repo.write("api/AGENTS.md", f"- {RULE}\n")
    repo.ok("bootstrap", "--yes")
    assert (hears(repo, "codex"), hears(Repo(repo.root / "api"), "codex")) == (True, False)


def test_the_hook_reads_instruction_files_without_the_markdown_parser(repo):
    repo.write("AGENTS.md", "<!-- A note -->\n\n```sh\nnpm i @types/node\n```\n")
    render(repo)
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": RULE})
    done = repo.spawn("hook", input=event, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
    assert done.out == "" and "curator_tui.instructions.agents.loader" in imported
    assert not imported & {"markdown_it", "click", "dataclasses", "tomllib"}
