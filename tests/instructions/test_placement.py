"""Where an entry is rendered, and which of a person's files are taken in."""

import os
import subprocess

import pytest

from tests.support import BEGIN, END, Repo

GUIDE = "# Guide\n\n## Style\n\n* Indent with tabs\n\n## Tests\n\n- Run pytest\n"


@pytest.fixture
def adopted(repo):
    repo.write("AGENTS.md", GUIDE)
    repo.ok("bootstrap", "--yes")
    return repo


def loaded(repo, agent, folder="."):
    files = Repo(repo.root / folder).json("loads", agent)["files"]
    return "".join(file["text"] for file in files)


@pytest.mark.parametrize("route", ["write", "proposal", "approve", "edit"])
def test_an_entry_lands_in_the_section_that_is_named(adopted, route):
    place = ["--in", "AGENTS.md#Style"]
    approval = ["--approve"] if route in ("write", "edit") else []
    new = adopted.new("learn", "Wrap at 80", *approval, *place * (route in ("write", "proposal")))
    if route != "write":
        adopted.ok("edit" if route == "edit" else "approve", new, *place * (route != "proposal"))
    adopted.ok("render")
    expected = GUIDE.replace("tabs\n", "tabs\n* Wrap at 80\n")
    assert adopted.read("AGENTS.md") == f"{BEGIN}\n{expected}{END}\n"
    for agent in ("claude", "codex", "gemini"):
        assert loaded(adopted, agent).count("Wrap at 80") == 1


def test_a_place_that_does_not_exist_is_refused(adopted):
    assert "Did you mean 'Style'" in adopted.refused("learn", "A", "--in", "AGENTS.md#Stile")
    assert "not one of the instruction files" in adopted.refused("learn", "A", "--in", "x.md#A")


def test_giving_an_adopted_rule_paths_takes_it_out_of_every_prompt(adopted):
    adopted.write("docs/index.md", "")
    adopted.ok("edit", adopted.id_of("tabs"), "--path", "docs/**")
    adopted.ok("render")
    assert "tabs" not in adopted.read("AGENTS.md")
    assert loaded(adopted, "codex", "docs").count("Indent with tabs") == 1


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_rule_for_a_folder_goes_into_the_folders_own_file(repo, agent):
    repo.write("tests/CLAUDE.md", "- Keep them fast\n")
    repo.ok("bootstrap", "--yes")
    repo.ok("learn", "No network", "--path", "tests/**", "--approve")
    repo.ok("render")
    assert "No network" in repo.read("tests/CLAUDE.md")
    assert loaded(repo, agent, "tests").count("No network") == 1
    assert "No network" not in loaded(repo, agent)


def test_a_cursor_rule_on_request_stays_on_request_and_cursors(repo):
    header = "---\ndescription: For migrations\nalwaysApply: false\n---\n"
    repo.write(".cursor/rules/db.mdc", f"{header}Back the database up first.\n")
    repo.ok("bootstrap", "--yes", "--share")
    repo.ok("render")
    assert repo.read(".cursor/rules/db.mdc").startswith(header)
    others = [data for name, data in repo.files().items() if not name.startswith(".cursor")]
    assert not any(b"database" in data or b"description" in data for data in others)
    assert "database" not in repo.ok("recall", "database", "--agent", "claude").out


def test_a_page_called_agents_in_lower_case_is_linted_only_where_agents_load_it(repo):
    repo.write("docs/agents.md", "Run `scripts/gone.sh`, and see [this](missing.md).\n")
    repo.commit()
    disk_ignores_case = repo.exists("docs/AGENTS.md")
    assert bool(repo.run("lint", "--json").json) == disk_ignores_case
    assert bool(repo.json("outline")) == disk_ignores_case


def test_skills_and_imported_documents_get_markers_only_on_request(repo):
    skill = ".claude/skills/review/SKILL.md"
    repo.write("CLAUDE.md", "@docs/style.md\n\n- Be brief\n")
    repo.write("docs/style.md", "- See [the list](gone.md)\n")
    repo.write(skill, "---\nname: review\ndescription: Reviews\n---\n\n- Run `bin/review.sh`\n")
    script = repo.write("bin/review.sh", "")
    repo.commit()
    script.unlink()
    repo.commit()
    repo.ok("bootstrap", "--yes")
    assert BEGIN not in repo.read("docs/style.md") + repo.read(skill)
    assert {s["file"] for s in repo.json("outline")} >= {"docs/style.md", skill}
    assert {f["file"] for f in repo.run("lint", "--json").json} == {"docs/style.md", skill}
    repo.ok("bootstrap", "--yes", skill)
    assert BEGIN in repo.read(skill)
    repo.ok("render", "--check")


def test_bootstrap_global_adopts_the_users_own_files_and_no_others(repo, homes):
    home = Repo(homes["CLAUDE_CONFIG_DIR"])
    home.write("CLAUDE.md", GUIDE)
    repo.write("AGENTS.md", "- For the repo\n")
    repo.ok("bootstrap", "--global", "--yes")
    assert {entry["scope"] for entry in repo.json("list")} == {"global"}
    assert repo.snapshot() == {"AGENTS.md": b"- For the repo\n"}
    repo.ok("deprecate", repo.id_of("pytest"))
    repo.ok("render", "--scope", "global")
    repo.ok("eject", home.root / "CLAUDE.md")
    assert home.read("CLAUDE.md") == GUIDE.partition("\n## Tests")[0]


def test_ejecting_one_file_leaves_the_others_curated(repo):
    repo.write("AGENTS.md", GUIDE)
    repo.write("api/AGENTS.md", "- Version every route\n")
    repo.ok("bootstrap", "--yes")
    repo.ok("eject", "AGENTS.md")
    repo.ok("learn", "A new rule", "--approve")
    repo.ok("supersede", repo.id_of("route"), "Version no route")
    repo.ok("render")
    assert repo.read("AGENTS.md") == GUIDE
    assert "Version no route" in repo.read("api/AGENTS.md")
    assert repo.json("inbox") == []


def test_an_adopted_entry_is_as_old_as_its_line(repo):
    repo.write("AGENTS.md", GUIDE)
    repo.git("add", ".")
    dated = os.environ | {"GIT_AUTHOR_DATE": "2024-03-01T12:00:00Z"}
    subprocess.run(["git", "commit", "-qm", "Old"], cwd=repo.root, env=dated, check=True)
    repo.write("AGENTS.md", GUIDE + "- Typed today\n")
    repo.ok("bootstrap", "--yes")
    is_old = {e["text"]: e["created"].startswith("2024-03-01") for e in repo.json("list")}
    assert is_old == {"Indent with tabs": True, "Run pytest": True, "Typed today": False}


def test_search_filters_by_file_and_section(adopted):
    adopted.ok("learn", "Tabs in Makefiles", "--approve")
    assert adopted.texts("search", "tabs section:style") == ["Indent with tabs"]
    assert adopted.texts("search", "tabs file:AGENTS.md") == ["Indent with tabs"]
