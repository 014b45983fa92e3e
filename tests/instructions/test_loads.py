import json
import os
import re

import pytest

from curator_tui.instructions.agents.loader import with_imports
from curator_tui.instructions.agents.registry import AGENTS
from tests.support import UNDER_WINE, Repo


def paths(report):
    return [file["path"] for file in report["files"]]


def test_claude_loads_home_then_root_then_folder_with_imports(repo, homes):
    home = Repo(homes["CLAUDE_CONFIG_DIR"]).write("CLAUDE.md", "Be brief, always.\n")
    repo.write("CLAUDE.md", "@docs/a.md and `@docs/quoted.md`\n\nBe brief, always.\n")
    repo.write("docs/a.md", "12345678\n@../CLAUDE.md\n")
    repo.write("docs/quoted.md", "Not imported\n")
    repo.write("AGENTS.md", "Hidden\n")
    repo.write(".claude/rules/ts.md", "---\npaths:\n  - '*.ts'\n---\nStrict\n")
    repo.write("api/CLAUDE.md", "API\n")
    assert "docs/a.md" not in paths(repo.json("loads", "claude", "--dir", "api"))
    approved = {str(repo.root): {"hasClaudeMdExternalIncludesApproved": True}}
    Repo(homes["CLAUDE_CONFIG_DIR"]).write(".claude.json", json.dumps({"projects": approved}))
    report = repo.json("loads", "claude", "--dir", "api")
    rules = ".claude/rules/ts.md"
    assert paths(report) == [str(home), "CLAUDE.md", "docs/a.md", rules, "api/CLAUDE.md"]
    imported = report["files"][2]
    assert (imported["imported_by"], imported["bytes"], imported["tokens"]) == ("CLAUDE.md", 23, 6)
    assert report["files"][3]["when"] == "for files matching *.ts"
    assert report["twice"] == [{"text": "Be brief, always.", "files": [str(home), "CLAUDE.md"]}]
    assert [hidden["path"] for hidden in report["hidden"]] == ["AGENTS.md"]
    assert "Arrives twice" in repo.ok("loads", "claude").out


def test_claude_reads_the_agents_file_only_when_it_has_none_of_its_own(repo):
    repo.write("AGENTS.md", "Text\n")
    assert paths(repo.json("loads", "claude")) == ["AGENTS.md"]
    repo.write("CLAUDE.local.md", "Mine\n")
    assert paths(repo.json("loads", "claude")) == ["CLAUDE.local.md"]


def test_codex_cuts_the_chain_at_its_limit_but_not_the_global_file(repo, homes):
    home = Repo(homes["CODEX_HOME"])
    home.write("AGENTS.md", "g" * 500)
    home.write("config.toml", "project_doc_max_bytes = 100\n")
    repo.write("AGENTS.md", "r" * 89 + "\n")
    repo.write("a/AGENTS.md", "Fits here\nThis is lost\n")
    report = repo.json("loads", "codex", "--dir", "a")
    assert [file["bytes"] for file in report["files"]] == [500, 90, 10]
    assert 'line 2 ("This is lost")' in report["hidden"][0]["detail"]
    assert (report["hidden"][0]["cause"], report["hidden"][0]["from_line"]) == ("over-limit", 2)


def test_gemini_follows_its_settings(repo):
    repo.write("AGENTS.md", "Text\n")
    assert paths(repo.json("loads", "gemini")) == []
    repo.write(".gemini/settings.json", '{"context": {"fileName": ["AGENTS.md"]}}')
    assert paths(repo.json("loads", "gemini")) == ["AGENTS.md"]


def test_cursor_ignores_md_rules_and_copilot_drops_identical_copies(repo):
    repo.write(".cursor/rules/a.mdc", "---\nalwaysApply: true\n---\nA\n")
    repo.write(".cursor/rules/b.md", "B\n")
    for name in ("AGENTS.md", "CLAUDE.md"):
        repo.write(name, "Same\n")
    cursor = repo.json("loads", "cursor")
    assert paths(cursor) == [".cursor/rules/a.mdc", "AGENTS.md"]
    assert cursor["hidden"][0]["path"] == ".cursor/rules/b.md"
    assert paths(repo.json("loads", "copilot")) == ["AGENTS.md"]


@pytest.mark.parametrize(
    ("agent", "main", "imported"),
    [
        ("claude", "CLAUDE.md", {"dot", "hash", "bold", "sp ace", "_under"}),
        ("gemini", "GEMINI.md", {"comment"}),
        ("copilot", "AGENTS.md", {"dot", "paren", "_under", "comment"}),
        ("codex", "AGENTS.md", set()),
        ("opencode", "AGENTS.md", set()),
    ],
)
def test_each_agent_follows_the_imports_that_it_was_seen_to(repo, homes, agent, main, imported):
    forms = "@dot.md. (@paren.md) @hash.md#top **@bold.md** `@span.md` @sp\\ ace.md @_under.md"
    repo.write(main, f"{forms} @~/outside.md\n\n<!-- @comment.md -->\n")
    Repo(homes["HOME"]).write("outside.md", "Text\n")
    for name in ("dot", "paren", "hash", "bold", "span", "sp ace", "_under", "comment"):
        repo.write(f"{name}.md", "Text\n")
    expected = {main, *(f"{name}.md" for name in imported)}
    if agent == "gemini" and os.name == "nt":
        expected.add("dot.md.")  # Windows ignores a dot at the end of a name.
    assert set(paths(repo.json("loads", agent))) == expected


def test_claude_is_sent_its_own_memory_and_rules_with_globs_but_no_comments(repo, homes):
    slug = re.sub("[^A-Za-z0-9]", "-", str(repo.root))
    Repo(homes["CLAUDE_CONFIG_DIR"]).write(f"projects/{slug}/memory/MEMORY.md", "Note\n" * 300)
    repo.write(".claude/rules/a.md", "---\nglobs: src/**\n---\n<!-- Aside -->\n\nRule\n")
    rule, memory = repo.json("loads", "claude")["files"]
    assert (rule["when"], "Aside" in rule["text"], "Rule" in rule["text"]) == (None, False, True)
    assert memory["text"].count("Note") == 200


@pytest.mark.skipif(UNDER_WINE, reason="Wine cannot resolve a path of over 260 characters")
def test_claudes_memory_is_found_where_a_long_path_was_cut(tmp_path, homes):
    repo = Repo.init(tmp_path / ("deep" * 50))
    slug = re.sub("[^A-Za-z0-9]", "-", str(repo.root))[:200]
    Repo(homes["CLAUDE_CONFIG_DIR"]).write(f"projects/{slug}-1x9k/memory/MEMORY.md", "Note\n")
    assert [file["text"].strip() for file in repo.json("loads", "claude")["files"]] == ["Note"]


def test_codex_follows_the_projects_settings(repo):
    repo.write("TEAM.md", "Text\n")
    repo.write(".codex/config.toml", 'project_doc_fallback_filenames = ["TEAM.md"]')
    assert paths(repo.json("loads", "codex")) == ["TEAM.md"]


def test_opencode_reads_one_name_and_what_its_settings_add(repo):
    repo.write("CLAUDE.md", "Text\n")
    assert paths(repo.json("loads", "opencode")) == ["CLAUDE.md"]
    repo.write("AGENTS.md", "Text\n")
    repo.write("docs/a.md", "Text\n")
    repo.write("opencode.jsonc", '{"instructions": ["docs/*.md", "", "**x"]} // Mine')
    report = repo.json("loads", "opencode")
    assert paths(report) == ["AGENTS.md", "docs/a.md"]
    assert [(h["path"], h["cause"]) for h in report["hidden"]] == [("CLAUDE.md", "replaced")]


def test_a_folder_outside_the_repo_is_refused(repo):
    assert "not a folder of this repo" in repo.refused("loads", "claude", "--dir", "..")


@pytest.mark.parametrize(
    ("text", "cut_at"), [("語" * 13_000 + "\n", None), ("x" * 20_000 + "\n" + "y" * 9000, 2)]
)
def test_claudes_memory_is_cut_by_characters_and_the_cut_is_reported(repo, homes, text, cut_at):
    slug = re.sub("[^A-Za-z0-9]", "-", str(repo.root))
    Repo(homes["CLAUDE_CONFIG_DIR"]).write(f"projects/{slug}/memory/MEMORY.md", text)
    report = repo.json("loads", "claude")
    assert report["files"][0]["text"] == text[:25_000]
    assert [hidden["from_line"] for hidden in report["hidden"]] == [cut_at] * bool(cut_at)


@pytest.mark.parametrize("switch", ["[features]\nmemories", "[memories]\nuse_memories"])
def test_codex_loads_the_summary_of_its_memory_unless_that_is_off(repo, homes, switch):
    home = Repo(homes["CODEX_HOME"])
    summary = home.write("memories/memory_summary.md", "Note\n")
    assert paths(repo.json("loads", "codex")) == [str(summary)]
    home.write("config.toml", f"{switch} = false\n")
    assert paths(repo.json("loads", "codex")) == []


def test_a_file_comes_with_the_imports_that_one_agent_or_any_would_follow(repo):
    main = repo.write("CLAUDE.md", "@a.md (@paren.md) `@quoted.md` @planned.md @../outside.md\n")
    repo.write("../outside.md", "")
    for name in ("a", "paren", "quoted", "b"):
        repo.write(f"{name}.md", "@b.md\n" * (name == "a"))

    def reached(*agent):
        return {path.stem for path in with_imports(main, repo.root, *agent)}

    assert reached(AGENTS["claude"]) == {"CLAUDE", "a", "b", "planned"}
    assert reached(AGENTS["codex"]) == {"CLAUDE"}
    assert reached() == {"CLAUDE", "a", "b", "planned", "paren"}


@pytest.mark.parametrize("real", [".agents/skills", "skills"])
def test_a_skill_reaches_claude_through_a_linked_folder(repo, real):
    repo.write(f"{real}/release/SKILL.md", "---\nname: release\ndescription: Ship\n---\n# Ship\n")
    assert "Claude" not in repo.ok("outline").out
    (repo.root / ".claude").mkdir()
    (repo.root / ".claude/skills").symlink_to(f"../{real}")
    (line,) = [line for line in repo.ok("outline").out.splitlines() if "SKILL.md" in line]
    assert "Claude Code" in line


def test_claudes_exclusions_apply_to_rule_files(repo):
    repo.write(".claude/rules/sql.md", "- Name every column\n")
    repo.write(".claude/rules/git.md", "- Sign every tag\n")
    repo.write(".claude/settings.json", '{"claudeMdExcludes": ["**/.claude/rules/sql.md"]}')
    report = repo.json("loads", "claude")
    assert [file["path"] for file in report["files"]] == [".claude/rules/git.md"]
    assert "sql.md is in claudeMdExcludes" in report["hidden"][0]["detail"]
    assert "Claude" not in repo.ok("outline").out.partition("sql.md")[2].partition("\n")[0]
