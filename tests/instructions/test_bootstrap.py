import os
import re
import shutil

import pytest

from tests.support import BEGIN, END

GUIDE = """\
# Guide

An opening paragraph
over two lines.

## Style

- Never use tabs.
- Wrap at 80 columns,
  comments too.
  - URLs may be longer.

---

## Releases

When releasing:

- Tag the commit.
- Push the tag.

1. Build.
2. Upload.

| Key | Use |
|---|---|
| a | approve |

```sh
# comment
- not a bullet
```
"""


def adopt(repo, name="AGENTS.md", text=GUIDE):
    repo.write(name, text)
    return repo.ok("bootstrap", "--yes")


def test_adopting_adds_two_lines_and_eject_takes_them_out(repo):
    adopt(repo)
    assert repo.files() == {"AGENTS.md": f"{BEGIN}\n{GUIDE}{END}\n".encode()}
    repo.ok("render", "--check")
    repo.ok("eject")
    repo.ok("learn", "Later", "--approve")
    repo.ok("render")
    assert repo.files() == {"AGENTS.md": GUIDE.encode()}


def test_each_unit_stays_whole_with_its_lead_in(repo):
    adopt(repo)
    assert repo.texts("list") == [
        "An opening paragraph\nover two lines.",
        "Never use tabs.",
        "Wrap at 80 columns,\ncomments too.\n- URLs may be longer.",
        "When releasing:\n\n- Tag the commit.\n- Push the tag.",
        "1. Build.\n2. Upload.",
        "| Key | Use |\n|---|---|\n| a | approve |",
        "```sh\n# comment\n- not a bullet\n```",
    ]
    (avoided,) = repo.json("list", "anti-pattern")
    assert avoided["homes"][0]["headings"] == ["Guide", "Style"]


def test_a_dry_run_writes_nothing(repo):
    repo.write("AGENTS.md", GUIDE)
    assert f"+{BEGIN}" in repo.ok("bootstrap", "--dry-run").out
    assert repo.snapshot() == {"AGENTS.md": GUIDE.encode()}


@pytest.mark.parametrize("has_git", [True, False])
def test_every_kind_of_file_is_found_but_no_private_one(repo, has_git):
    public = [
        *("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "a/b/GEMINI.md"),
        *(".claude/rules/x/y.md", ".cursorrules", ".cursor/rules/z.mdc"),
        *(".github/copilot-instructions.md", ".github/instructions/w.instructions.md"),
        *(".kiro/steering/tech.md", ".clinerules/style.md", ".windsurf/rules/style.md"),
        *(".windsurfrules", ".junie/guidelines.md", ".roo/rules/style.md"),
    ]
    private = ["CLAUDE.local.md", "build/AGENTS.md", "README.md", ".claude/rules/me.local.md"]
    private += ["docs/agents.md"]
    for name in (*public, *private):
        repo.write(name, f"From {name}\n")
    repo.write(".gitignore", "build/\n")
    (repo.root / "GEMINI.md").symlink_to("CLAUDE.local.md")
    if not has_git:
        shutil.rmtree(repo.root / ".git")
    repo.ok("bootstrap", "--yes")
    assert sorted(repo.texts("list")) == sorted(f"From {name}" for name in public)
    assert all(BEGIN in repo.read(name) for name in public)
    repo.ok("render", "--check")


@pytest.mark.parametrize(
    "line",
    [
        "globs: *.json,src/**/*.ts",
        'globs: ["*.json", "src/**/*.ts"]',
        'applyTo: "*.json, src/**/*.ts"',
        "Paths:\n  - '*.json'\n  - src/**/*.ts",
    ],
)
def test_front_matter_gives_the_scope_and_stays_outside(repo, line):
    header = f"---\ndescription: Use when: editing\n{line}\n---\n"
    adopt(repo, ".cursor/rules/a.mdc", f"{header}Sort the keys.\n")
    (entry,) = repo.json("list")
    assert (entry["text"], entry["paths"]) == ("Sort the keys.", ["*.json", "src/**/*.ts"])
    assert repo.read(".cursor/rules/a.mdc") == f"{header}{BEGIN}\nSort the keys.\n{END}\n"


def test_identical_copies_are_one_entry_rendered_back_to_each(repo):
    names = ("CLAUDE.md", "AGENTS.md", "GEMINI.md")
    for name in names:
        repo.write(name, "# Rules\n\n- Use npm\n- Run the tests\n")
    repo.ok("bootstrap", "--yes")
    assert repo.texts("list") == ["Use npm", "Run the tests"]
    repo.ok("supersede", repo.id_of("npm"), "Use pnpm", "--why", "Faster")
    repo.ok("render")
    expected = f"{BEGIN}\n# Rules\n\n- Use pnpm\n- Run the tests\n{END}\n"
    assert [repo.read(name) for name in names] == [expected] * 3


def test_a_heading_left_empty_goes_away_and_comes_back(repo):
    adopt(repo)
    repo.ok("deprecate", repo.id_of("tabs"))
    repo.ok("render")
    assert "## Style\n\n- Wrap" in repo.read("AGENTS.md")
    repo.ok("move", repo.id_of("Wrap"), "fact")
    repo.ok("render")
    assert "over two lines.\n\n---\n\n## Releases" in repo.read("AGENTS.md")
    repo.ok("undo")
    repo.ok("undo")
    repo.ok("render")
    assert repo.read("AGENTS.md") == f"{BEGIN}\n{GUIDE}{END}\n"


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("<!-- BEGIN BEADS INTEGRATION v:1 hash:ab -->", "<!-- END BEADS INTEGRATION -->"),
        ("<!-- bv-agent-instructions-v1 -->", "<!-- end-bv-agent-instructions -->"),
        ("<!-- nx configuration start-->", "<!-- nx configuration end-->"),
        ("<!-- BEGIN:nextjs-agent-rules -->", "<!-- END:nextjs-agent-rules -->"),
        ("<claude-mem-context>", "</claude-mem-context>"),
        ("<!-- bb:managed-start -->", "<!-- bb:managed-end -->"),
        ("<!-- some-new-tool:start -->", "<!-- some-new-tool:end -->"),
    ],
)
def test_another_tools_block_splits_the_file_and_nothing_moves(repo, start, end):
    theirs = f"{start}\n## Theirs\n\n- Their rule\n{end}\n"
    adopt(repo, text=f"- Above\n\n{theirs}\n- Below\n")
    whole = f"{BEGIN}\n- Above\n{END}\n\n{theirs}\n{BEGIN}\n- Below\n{END}\n"
    assert (repo.texts("list"), repo.read("AGENTS.md")) == (["Above", "Below"], whole)
    repo.ok("deprecate", repo.id_of("Above"), repo.id_of("Below"))
    repo.ok("render")
    repo.ok("undo")
    repo.ok("render")
    assert repo.read("AGENTS.md") == whole


def test_a_secret_stays_outside_and_is_reported(repo):
    secret = "- Connect to postgres://app:Zx81kQ0p@db/app\n"
    result = adopt(repo, text=f"## Database\n\n- Before\n{secret}- After\n")
    assert "AGENTS.md, line 4" in result.err
    assert f"{END}\n{secret}{BEGIN}" in repo.read("AGENTS.md")
    stored = b"".join(path.read_bytes() for path in repo.root.glob(".curator/**/*.*"))
    assert b"Zx81kQ0p" not in stored + result.err.encode()
    repo.ok("deprecate", repo.id_of("Before"))
    repo.ok("render")
    assert "## Database" in repo.read("AGENTS.md")


def test_imports_stay_when_the_entries_around_them_go(repo):
    adopt(repo, "CLAUDE.md", "- One\n\n@docs/more.md\n\n- Two, see @docs/two.md\n")
    repo.ok("deprecate", repo.id_of("One"))
    repo.ok("edit", repo.id_of("Two"), "--text", "2, see @docs/two.md")
    repo.ok("render")
    assert repo.read("CLAUDE.md") == f"{BEGIN}\n@docs/more.md\n\n- 2, see @docs/two.md\n{END}\n"


def test_a_second_bootstrap_offers_only_what_is_new(repo):
    adopt(repo)
    before = repo.snapshot()
    assert repo.json("bootstrap", "--yes")["adopted"] == 0
    assert repo.snapshot() == before
    repo.write("AGENTS.md", "First words.\n\n" + repo.read("AGENTS.md") + "\nLast words.\n")
    assert repo.json("bootstrap", "--yes")["adopted"] == 2
    repo.ok("render", "--check")
    repo.ok("eject")
    assert repo.read("AGENTS.md") == f"First words.\n\n{GUIDE}\nLast words.\n"


def test_text_that_lost_its_markers_is_not_doubled(repo):
    adopt(repo)
    repo.write("AGENTS.md", GUIDE)
    repo.ok("render")
    assert repo.read("AGENTS.md") == f"{BEGIN}\n{GUIDE}{END}\n"


@pytest.mark.parametrize(
    ("heading", "lane"), [("Don'ts", "anti-pattern"), ("Do's and don'ts", "rule")]
)
def test_only_a_negative_heading_makes_its_items_anti_patterns(repo, heading, lane):
    repo.write("AGENTS.md", f"## {heading}\n\n- Commit the lock file\n")
    repo.ok("bootstrap", "--yes")
    assert [entry["lane"] for entry in repo.json("list")] == [lane]


def test_undoing_a_bootstrap_gives_the_text_back(repo):
    adopt(repo)
    repo.ok("undo")
    repo.ok("render")
    assert (repo.read("AGENTS.md"), repo.json("list")) == (GUIDE, [])
    assert repo.json("bootstrap", "--yes")["adopted"] == 7


def test_eject_deletes_files_that_only_import_and_bootstrap_takes_it_back(repo):
    adopt(repo)
    repo.ok("decide", "Use SQLite", "--why", "Durable", "--approve")
    repo.ok("render")
    rendered, count = repo.files(), len(repo.json("list"))
    repo.ok("eject")
    assert repo.files() == {
        "AGENTS.md": f"{GUIDE}\n## Decisions\n\n- Use SQLite\n  Why: Durable\n".encode()
    }
    repo.ok("bootstrap", "--yes")
    assert (repo.files(), len(repo.json("list"))) == (rendered, count)


@pytest.mark.parametrize(
    "rules",
    [
        "- Use tabs.\n- Wrap lines.\n",
        "- **Use tabs**. They align.\n- **Wrap lines**. They fit.\n",
        "1. Use tabs.\n2. Never work on main.\n",
    ],
)
@pytest.mark.parametrize("place", [("--in", "AGENTS.md#Rules"), ()])
def test_a_rule_in_its_neighbours_form_is_adopted_again_only_once(repo, rules, place):
    repo.write("AGENTS.md", f"## Rules\n\n{rules}\n## Other\n\nSome words.\n")
    repo.ok("bootstrap", "--yes")
    repo.ok("learn", "keep functions short", "--approve", *place)
    repo.ok("render")
    rendered = repo.read("AGENTS.md")
    repo.ok("eject")
    repo.ok("bootstrap", "--yes")
    assert repo.read("AGENTS.md") == rendered
    repo.ok("render", "--check")
    repo.ok("extract", "AGENTS.md", "Other")


def test_a_new_claude_file_warns_of_the_folders_files_that_it_hides(repo):
    repo.write("AGENTS.md", "- Use tabs\n")
    for folder in ("api", "web"):
        repo.write(f"{folder}/AGENTS.md", f"- Version the {folder}\n")
    repo.ok("bootstrap", "--yes")
    repo.ok("learn", "Keep functions short", "--approve")
    has_link = ".claude/CLAUDE.md links to AGENTS.md" in repo.run("render", "--diff").out
    (warning,) = repo.json("render")[0]["warnings"]
    assert has_link == (repo.root / ".claude/CLAUDE.md").is_symlink() or os.name == "nt"
    assert "Claude Code no longer reads api/AGENTS.md, web/AGENTS.md." in warning
    repo.write("api/CLAUDE.md", "@AGENTS.md\n")
    loaded = repo.json("loads", "claude", "--dir", "api")["files"]
    assert "api/AGENTS.md" in [file["path"] for file in loaded]


def test_sharing_sends_entries_to_every_agent_once(repo):
    repo.write("CLAUDE.md", "@AGENTS.md\n\n- From Claude's file\n")
    repo.write(".cursorrules", "- From Cursor's file\n")
    repo.write("api/CLAUDE.md", "- Only for the API\n")
    repo.ok("bootstrap", "--yes", "--share")
    for agent in ("claude", "codex", "gemini"):
        text = "".join(file["text"] for file in repo.json("loads", agent)["files"])
        assert text.count("From Claude's file") == text.count("From Cursor's file") == 1
        assert text.count("In files matching `api/**`: Only for the API") == 1
    repo.ok("render", "--check")


def test_shared_text_and_its_successor_stay_under_their_heading(repo):
    repo.write(
        "CLAUDE.md", "# CLAUDE.md\n\nBe brief.\n\n## Tests @ci\n\n- Run them\n- Never skip one\n"
    )
    repo.ok("bootstrap", "--yes", "--share")
    repo.ok("supersede", repo.id_of("Run them"), "Run them all")
    repo.ok("render")
    block = "## Tests `@ci`\n\n- Run them all\n- Never skip one\n\n## Rules\n\n- Be brief.\n"
    assert repo.read("AGENTS.md") == f"{BEGIN}\n\n{block}\n{END}\n"


def test_eject_says_which_agents_stay_connected(repo):
    repo.write("AGENTS.md", "- A rule\n")
    repo.ok("bootstrap", "--yes")
    repo.ok("connect", "codex", "--yes")
    assert re.findall(r"connect (\w+) --remove", repo.ok("eject").err) == ["codex"]
