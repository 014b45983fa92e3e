from tests.support import Repo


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


def test_a_folder_outside_the_repo_is_refused(repo):
    assert "not a folder of this repo" in repo.refused("loads", "claude", "--dir", "..")
