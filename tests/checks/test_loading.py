"""Skills and path rules that an agent would never load."""

import pytest

from curator_tui import Curator
from tests.checks.support import add, move, remove

SKILL = ".agents/skills/ship/SKILL.md"
GOOD = "---\nname: ship\ndescription: {}\n---\nShip it.\n"


def findings(repo):
    return repo.run("lint", "--json").json


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("# Ship\nShip it.\n", 1, "no front matter"),
        ("---\nname: ship\ndescription: Ship\nShip it.\n", 1, "no front matter"),
        (GOOD.format("Use when: releasing"), 3, "not valid YAML"),
        (GOOD.format("[unclosed"), 3, "not valid YAML"),
        (GOOD.format("é" * 1025), 3, "1,025 characters"),
        (GOOD.format(">\n" + "  ship the release\n" * 70), 3, "over the 1,024"),
    ],
)
@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_a_skill_that_copilot_refuses(repo, text, line, says, start):
    repo.write(SKILL, (start + text.replace("\n", "\r\n" if start else "\n")).encode())
    (finding,) = findings(repo)
    assert (finding["check"], finding["file"], finding["line"]) == ("cannot-load", SKILL, line)
    assert says in finding["detail"]
    assert "Copilot will not load it" in finding["detail"]
    assert ("Codex" in finding["detail"]) == (says == "no front matter")


def test_only_the_agents_that_read_the_folder_are_named(repo):
    repo.write(".claude/skills/a/SKILL.md", "Ship it.\n")
    repo.write(".codex/skills/b/SKILL.md", GOOD.format(""))
    assert [finding["detail"].rpartition(". ")[2] for finding in findings(repo)] == [
        "Copilot will not load it.",
        "Codex will not load it.",
    ]


@pytest.mark.parametrize("description", ["é" * 1024, '"Use when: releasing"', "|\n  a: b\n  c"])
def test_a_skill_that_loads(repo, description):
    repo.write(SKILL, GOOD.format(description))
    assert findings(repo) == []


@pytest.mark.parametrize(
    ("name", "header"),
    [
        (".claude/rules/api.md", 'paths:\n  - "docs/**"\n  - "src/api/**/*.{py,pyi}"'),
        (".cursor/rules/api.mdc", "description: API\nalwaysApply: false\nglobs: src/api/*.py"),
        (".github/instructions/api.instructions.md", '\n\napplyTo: "src/api/**,new/**"'),
    ],
)
def test_a_rule_file_whose_folder_was_renamed(repo, name, header):
    add(repo, "src/api/fares.py", "docs/a.md")
    repo.write(name, f"---\n{header}\n---\n- Validate input\n- Return JSON\n")
    assert findings(repo) == []
    move(repo, "src/api", "src/http")
    (finding,) = findings(repo)
    assert (finding["check"], finding["file"], finding["line"]) == ("stale-reference", name, 4)
    assert "now at `src/http/" in finding["detail"]
    repo.ok("bootstrap", "--yes")
    assert findings(repo) == [finding]


@pytest.mark.parametrize("glob", ["app/[id]/**", "**/[id]/*.tsx", "app", "./app/**", "*.tsx"])
def test_a_stored_path_rule_is_reported_once_when_its_files_go(repo, glob):
    add(repo, "app/[id]/page.tsx", "README.md")
    entry = repo.new("learn", "Validate input", "--path", glob, "--approve")
    repo.ok("render")
    assert findings(repo) == []
    remove(repo, "app")
    (finding,) = findings(repo)
    assert (finding["id"][: len(entry)], finding["kind"]) == (entry, "path")


@pytest.mark.parametrize("name", [".cursor/rules/api.md", ".github/instructions/api.md"])
def test_a_rule_file_with_the_wrong_ending(repo, name):
    repo.write(name, "Notes on the rules in this folder.\n")
    assert findings(repo) == []
    repo.write(name, "---\nglobs: '*.py'\napplyTo: '*.py'\n---\nValidate input\n")
    assert [(f["check"], f["file"]) for f in findings(repo)] == [("cannot-load", name)]


def test_the_fix_gives_a_stored_rule_the_folders_new_name(repo):
    add(repo, "src/api/fares.py")
    repo.ok("learn", "Validate input", "--path", "src/api/**", "--path", "*.sql", "--approve")
    move(repo, "src/api", "src/http")
    curator = Curator.open(repo.root)
    (finding,) = curator.lint()
    curator.fix(finding.entry, finding)
    assert [entry["paths"] for entry in repo.json("list")] == [["src/http/**", "*.sql"]]
    assert findings(repo) == []
