"""The outline of a file, and taking a section out of every prompt."""

import pytest

from tests.support import BEGIN, END, Repo

GUIDE = """\
# Guide

## Commands

- Build with `make`. To ship, see [the steps](#steps).

## Releasing

Start from [the commands](#commands) and [the checklist](docs/checklist.md).

### Steps

1. Update the version
2. Tag it, as [above](#releasing)

```sh
git tag v1  # [not a link](docs/checklist.md)
```

## Testing

### Fixtures

- Keep them small
"""


@pytest.fixture
def adopted(repo):
    repo.write("AGENTS.md", GUIDE)
    repo.write("CLAUDE.md", "@AGENTS.md\n")
    repo.write("docs/checklist.md", "Ready?\n")
    repo.write("tests/test_a.py", "")
    repo.ok("bootstrap", "--yes")
    repo.ok("render")
    return repo


def text_of(repo, name):
    return "\n".join(x for x in repo.read(name).split("\n") if x not in (BEGIN, END)).strip()


def loaded(repo, agent, folder="."):
    files = Repo(repo.root / folder).json("loads", agent)["files"]
    return "".join(file["text"] for file in files)


def test_the_outline_lists_sections_in_order_and_counts_subsections_in(adopted):
    sections = {s["section"]: s for s in adopted.json("outline", "AGENTS.md")}
    assert list(sections) == [
        *("Guide", "Guide > Commands", "Guide > Releasing", "Guide > Releasing > Steps"),
        *("Guide > Testing", "Guide > Testing > Fixtures"),
    ]
    lines = adopted.read("AGENTS.md").split("\n")
    assert lines[sections["Guide > Releasing"]["line"] - 1] == "## Releasing"
    assert sections["Guide > Releasing"]["tokens"] > sections["Guide > Releasing > Steps"]["tokens"]
    assert sections["Guide > Commands"]["entries"] == 1
    assert "In every prompt of Claude Code, Codex" in adopted.ok("outline").out


def test_the_outline_shows_where_codex_stops_and_what_is_loaded_when(repo):
    repo.write("AGENTS.md", "## Long\n\n" + "Some words.\n" * 3000 + "\n## Unread\n\nText.\n")
    repo.write("tests/AGENTS.md", "Fast tests only.\n")
    repo.write(".claude/skills/review/SKILL.md", "---\nname: review\n---\nLook closely.\n")
    shown = repo.ok("outline").out
    assert "Long  (Codex stops reading at line 2732)" in shown
    assert "Loaded in tests/ by" in shown
    assert "Loaded on request by Claude Code" in shown


def test_a_document_leaves_one_line_and_links_are_rewritten_both_ways(adopted):
    before, ids = adopted.files(), {entry["id"] for entry in adopted.json("list")}
    to = ("--to", "docs/agents/release.md", "--when", "before a release")
    tokens = adopted.json("extract", "AGENTS.md", "Releasing", *to)["tokens"]["codex"]
    assert tokens["after"] < tokens["before"]
    assert adopted.files() == before
    adopted.ok("render")

    main = text_of(adopted, "AGENTS.md")
    link = "Read [docs/agents/release.md](docs/agents/release.md) before a release."
    assert f"## Releasing\n\n{link}\n\n## Testing" in main
    assert "[the steps](docs/agents/release.md#steps)" in main
    moved = GUIDE[GUIDE.index("## Releasing") : GUIDE.index("## Testing")].strip()
    moved = moved.replace("(#commands)", "(../../AGENTS.md#commands)")
    moved = moved.replace("checklist](docs/checklist.md)", "checklist](../checklist.md)")
    assert text_of(adopted, "docs/agents/release.md") == moved
    assert ids < {entry["id"] for entry in adopted.json("list")}
    adopted.ok("lint")

    adopted.ok("undo")
    adopted.ok("render")
    assert adopted.files() == before


def test_extracted_entries_stay_curated(adopted):
    adopted.ok("extract", "AGENTS.md", "Testing > Fixtures")
    adopted.ok("render")
    adopted.ok("supersede", adopted.id_of("Keep them small"), "Keep them tiny")
    adopted.ok("render")
    assert "- Keep them tiny" in adopted.read("docs/agents/fixtures.md")
    assert "Keep them" not in adopted.read("AGENTS.md")
    adopted.replace("docs/agents/fixtures.md", "tiny", "minute")
    assert adopted.texts("inbox") == ["Keep them minute"]


def test_a_skill_goes_to_the_folders_that_the_agents_read(adopted):
    before = adopted.files()
    adopted.ok("extract", "AGENTS.md", "Steps", "--skill", "release", "--when", "to ship: v2")
    adopted.ok("render")
    skills = sorted(adopted.files().keys() - before.keys())
    assert skills == [".agents/skills/release/SKILL.md", ".claude/skills/release/SKILL.md"]
    for name in skills:
        header = '---\nname: release\ndescription: "Steps. Use to ship: v2."\n---\n'
        assert adopted.read(name).startswith(header)
        assert "1. Update the version" in adopted.read(name)
    assert "Update the version" not in adopted.read("AGENTS.md")
    adopted.ok("undo")
    adopted.ok("render")
    assert adopted.files() == before


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_folders_text_reaches_each_agent_once_and_only_there(adopted, agent):
    adopted.ok("extract", "AGENTS.md", "Fixtures", "--path", "tests/**")
    adopted.ok("render")
    assert "## Testing\n\n### Fixtures" in adopted.read("tests/AGENTS.md")
    assert "Keep them small" not in loaded(adopted, agent)
    assert loaded(adopted, agent, "tests").count("Keep them small") == 1


def test_a_glob_makes_a_scoped_rule_and_a_line_for_agents_without_those(adopted):
    adopted.ok("extract", "AGENTS.md", "Testing", "--path", "**/*_test.py")
    adopted.ok("render")
    (rule,) = [name for name in adopted.files() if name.startswith(".claude/rules/")]
    assert "**/*_test.py" in adopted.read(rule).split("---")[1]
    assert f"({rule}) before you work on `**/*_test.py`." in adopted.read("AGENTS.md")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Releesing"], "Did you mean 'Releasing'?"),
        (["Releasing", "--to", "../out.md"], "not a Markdown file in this repo"),
        (["Releasing", "--to", "CLAUDE.md"], "would stay in their prompts"),
        (["Releasing", "--to", "notes.txt"], "not a Markdown file"),
        (["Releasing", "--skill", "Not A Name"], "lower-case letters"),
        (["Releasing", "--skill", "a", "--to", "b.md"], "Give one of"),
    ],
)
def test_what_cannot_be_extracted_is_refused_with_its_cause(adopted, arguments, cause):
    assert cause in adopted.refused("extract", "AGENTS.md", *arguments)


def test_the_budget_finding_names_large_sections_and_never_one_of_rules(repo):
    def section(title, line, count):
        return f"## {title}\n\n" + "".join(f"- {line} {title} {n}\n" for n in range(count)) + "\n"

    repo.write(
        "CLAUDE.md",
        section("Tiny", "A detail of", 2)
        + section("Pushing", "You must never skip step", 400)
        + section("Endpoints", "GET /items gives the page for", 350)
        + section("History", "An old release of the product was", 60),
    )
    (repo.root / "AGENTS.md").symlink_to("CLAUDE.md")
    repo.ok("bootstrap", "--yes")
    (finding,) = [f for f in repo.run("lint", "--json").json if f["check"] == "budget"]
    named = [title for title in ("Endpoints", "History") if title in finding["detail"]]
    assert sorted(named, key=finding["detail"].index) == ["Endpoints", "History"]
    assert "Tiny" not in finding["detail"]
    assert "Pushing" not in finding["detail"]


@pytest.mark.parametrize("ignored", ["docs/", "/docs/agents", "docs/*"])
def test_a_section_goes_to_a_place_that_git_tracks(repo, tmp_path, ignored):
    repo.write(".gitignore", f"{ignored}\n.claude/\n.agents/\n")
    repo.write("AGENTS.md", "# Ferry\n\n## Rules\n\n- Use uv\n\n## Piers\n\nThere are nine.\n")
    repo.ok("bootstrap", "--yes")
    extract = ("extract", "AGENTS.md", "Piers")
    assert "git ignores docs/agents/a.md" in repo.refused(*extract, "--to", "docs/agents/a.md")
    assert "git ignores" in repo.refused(*extract, "--skill", "piers")
    repo.ok(*extract)
    repo.ok("render")
    repo.commit()
    assert "There are nine." in repo.clone(tmp_path / "clone").read("agent-docs/piers.md")
