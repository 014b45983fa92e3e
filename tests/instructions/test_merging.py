"""Living with formatters, editors, renames and branches."""

import os
import shutil
import subprocess

import mdformat
import pytest

from tests.support import BEGIN, END, Repo, on_two_branches

GUIDE = """\
# Guide

## Allowed

* Read any file
* Run the tests
* Push to a branch

## Ask first

1. Delete a folder
1. Add a __dependency__

|Tool|Use|
|-|-|
|make|builds|
"""


@pytest.fixture
def adopted(repo):
    repo.write("AGENTS.md", GUIDE)
    repo.ok("bootstrap", "--yes")
    repo.ok("learn", "Name tests after *behaviour*, as in snake_case_names", "--approve")
    repo.ok("decide", "Use SQLite", "--why", "Durable", "--approve")
    repo.ok("render")
    return repo


def with_mdformat(repo, name):
    repo.write(name, mdformat.text(repo.read(name), extensions={"gfm", "frontmatter"}))


def with_prettier(repo, name):
    if not (program := shutil.which("prettier")):
        pytest.skip("Prettier is not installed.")
    subprocess.run([program, "--write", name], cwd=repo.root, check=True, capture_output=True)


@pytest.mark.parametrize("reformat", [with_mdformat, with_prettier])
def test_a_formatter_makes_no_edit_and_keeps_its_bytes(adopted, reformat):
    before = adopted.read("AGENTS.md")
    reformat(adopted, "AGENTS.md")
    formatted = adopted.read("AGENTS.md")
    assert formatted != before
    adopted.ok("render", "--check")
    adopted.ok("render")
    assert (adopted.read("AGENTS.md"), adopted.json("inbox")) == (formatted, [])

    adopted.ok("learn", "Keep commits small", "--approve", "--in", "AGENTS.md#Allowed")
    adopted.ok("deprecate", adopted.id_of("Run the tests"))
    adopted.ok("render")
    rendered = adopted.read("AGENTS.md")
    reformat(adopted, "AGENTS.md")
    assert adopted.read("AGENTS.md") == rendered


def test_a_hand_edit_is_in_the_inbox_before_a_render_and_the_store_is_written_around_it(adopted):
    adopted.replace("AGENTS.md", "Read any file", "Read any tracked file")
    assert [item["text"] for item in adopted.json("inbox")] == ["Read any tracked file"]
    adopted.ok("deprecate", adopted.id_of("Run the tests"))
    assert adopted.run("render").code == adopted.run("render", "--check").code == 1
    assert "* Read any tracked file\n* Push to a branch\n" in adopted.read("AGENTS.md")
    adopted.ok("render", "--accept-edits")
    adopted.ok("render", "--check")
    assert adopted.json("inbox") == []
    assert "Read any tracked file" in adopted.texts("list")


REARRANGED = {
    "moved": (
        "* Push to a branch\n\n## Ask first\n\n",
        "\n## Ask first\n\n* Push to a branch\n\n",
        "Move “Push to a branch” from “Allowed” to “Ask first”",
    ),
    "reordered": (
        "* Read any file\n* Run the tests\n* Push to a branch\n",
        "* Push to a branch\n* Read any file\n* Run the tests\n",
        "Move “Push to a branch” below “Allowed”",
    ),
    "heading added": ("* Push to", "\n## Windows\n\n* Push to", "Add the heading “Windows”"),
    "heading renamed": ("## Allowed", "## Fine", "Change the heading “## Allowed” to “## Fine”"),
}


@pytest.mark.parametrize("verdict", ["approve", "reject"])
@pytest.mark.parametrize("edit", REARRANGED)
def test_moves_and_headings_are_edits(adopted, edit, verdict):
    old, new, described = REARRANGED[edit]
    original, rules = adopted.read("AGENTS.md"), adopted.texts("list")
    adopted.replace("AGENTS.md", old, new)
    edited = adopted.read("AGENTS.md")
    assert adopted.run("render").code == 1
    assert adopted.read("AGENTS.md") == edited
    (item,) = adopted.json("inbox")
    assert item["text"] == described
    adopted.ok(verdict, item["id"])
    adopted.ok("render")
    assert adopted.read("AGENTS.md") == (edited if verdict == "approve" else original)
    assert adopted.texts("list") == rules
    assert adopted.json("inbox") == []


def test_a_heading_typed_over_new_text_becomes_a_section(adopted):
    adopted.replace("AGENTS.md", "## Ask first", "## Windows\n\nUse PowerShell.\n\n## Ask first")
    adopted.ok("render", "--accept-edits")
    assert not any("#" in text for text in adopted.texts("list"))
    (windows,) = [s for s in adopted.json("outline") if s["section"] == "Guide > Windows"]
    assert windows["ids"] == [adopted.id_of("PowerShell")]


def test_entries_follow_a_renamed_file(repo):
    repo.write("CLAUDE.md", GUIDE)
    repo.ok("bootstrap", "--yes")
    repo.commit()
    marked = repo.read("CLAUDE.md")
    repo.git("mv", "CLAUDE.md", "AGENTS.md")
    repo.ok("render")
    assert (repo.read("AGENTS.md"), repo.json("inbox")) == (marked, [])
    assert "Read any file" not in "".join(map(bytes.decode, repo.files().values())).replace(
        marked, ""
    )
    repo.ok("deprecate", repo.id_of("Read any file"))
    repo.ok("render")
    assert repo.read("AGENTS.md") == marked.replace("* Read any file\n", "")


def test_entries_follow_a_renamed_folder(repo):
    repo.write("api/AGENTS.md", "- Version every route\n")
    repo.ok("bootstrap", "--yes")
    repo.commit()
    repo.git("mv", "api", "server")
    repo.ok("render")
    assert not repo.exists("api")
    assert [entry["paths"] for entry in repo.json("list")] == [["server/**"]]
    assert repo.json("inbox") == []


def test_a_rule_returns_after_two_branches_rendered_different_verdicts(adopted):
    first, last = adopted.id_of("Read any file"), adopted.id_of("Use SQLite")

    def deprecating(entry_id):
        return lambda: (adopted.ok("deprecate", entry_id), adopted.ok("render"))

    on_two_branches(adopted, deprecating(first), deprecating(last))
    adopted.ok("approve", first)
    adopted.ok("render")
    assert "* Read any file\n" in adopted.read("AGENTS.md")
    assert "SQLite" not in adopted.read("AGENTS.md")
    assert adopted.json("inbox") == []


def test_a_link_checked_out_as_text_is_treated_as_a_link(repo, tmp_path):
    repo.write("AGENTS.md", GUIDE)
    os.symlink("AGENTS.md", repo.root / "CLAUDE.md")
    repo.commit()
    repo.git("clone", "--quiet", "--config", "core.symlinks=false", ".", tmp_path / "windows")
    clone = Repo(tmp_path / "windows")
    clone.ok("bootstrap", "--yes")
    clone.ok("learn", "Keep commits small", "--approve")
    clone.ok("render")
    assert clone.read("CLAUDE.md") == "AGENTS.md"
    assert "Keep commits small" in clone.read("AGENTS.md")


def test_a_generators_stamp_quoted_in_a_rule_does_not_freeze_the_file(repo):
    quoted = repo.new("learn", "Ruler writes:\n```\n<!-- Generated by Ruler -->\n```", "--approve")
    repo.ok("render")
    repo.ok("deprecate", quoted)
    assert repo.run("render", "--check").code == 1
    repo.ok("render")
    assert repo.read("AGENTS.md").split() == f"{BEGIN} {END}".split()


def test_the_record_of_a_render_holds_what_changed_not_the_whole_file(repo):
    repo.load(*({"lane": "rule", "text": f"Rule {n}", "status": "active"} for n in range(200)))

    def bytes_logged_by_a_render():
        before = repo.snapshot()
        repo.ok("render")
        new = {name: data for name, data in repo.snapshot().items() if name not in before}
        return sum(len(data) for name, data in new.items() if name.startswith(".curator/log"))

    whole = bytes_logged_by_a_render()
    repo.ok("learn", "One more", "--approve")
    assert 0 < bytes_logged_by_a_render() < whole / 10
