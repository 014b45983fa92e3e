"""The public Python API, used as docs/python.md shows it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from tinydb import where

import curator_tui
from curator_tui import AntiPattern, ChangedMeanwhileError, Curator, CuratorError, Guide

ROOT = Path(__file__).parent.parent


@pytest.fixture
def curator(repo):
    with Curator.open(repo.root) as opened:
        yield opened


def test_the_examples_in_the_docs_run(repo, monkeypatch):
    monkeypatch.chdir(repo.root)
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"(?s)```python\n(.*?)```", page)), {})
    assert "- Sign every tag" in repo.read("AGENTS.md")
    assert [name for name in curator_tui.__all__ if f"`{name}`" not in page] == []
    assert [name for name in vars(Curator) if name[0] != "_" and f"{name}(" not in page] == []


def test_every_exported_name_exists_and_importing_loads_none_of_them():
    assert all(getattr(curator_tui, name) for name in curator_tui.__all__)
    script = "import sys, curator_tui; print([m for m in sys.modules if m.startswith('curator_')])"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "['curator_tui']\n"


def test_an_entry_is_typed_and_read_only(curator):
    entry = curator.write("anti-pattern", "Mock it", why="Bugs", instead="Run it", tags=["ci"])
    assert isinstance(entry, AntiPattern)
    assert (entry.lane, entry.status, entry.instead, entry.tags) == (
        *("anti-pattern", "proposed", "Run it"),
        ("ci",),
    )
    with pytest.raises(AttributeError, match="read-only"):
        entry.status = "active"
    entry.to_dict()["tags"].append("other")
    assert entry.tags == ("ci",)


def test_a_verdict_on_an_entry_is_refused_once_it_has_changed(curator, repo):
    entry = curator.write("rule", "Sign tags")
    repo.ok("edit", entry.id, "--text", "Do not sign tags")
    with pytest.raises(ChangedMeanwhileError):
        curator.approve(entry)
    approval = curator.approve(entry.id)
    assert approval.entry.text == "Do not sign tags"
    assert curator.undo(approval).entry.status == "proposed"


def test_bad_input_is_refused_with_its_cause(curator, tmp_path):
    with pytest.raises(CuratorError, match="Unknown scope 'globl'"):
        curator.write("rule", "Sign tags", scope="globl")
    with pytest.raises(CuratorError, match="Unknown lane"):
        curator.table("ruel")
    with pytest.raises(CuratorError, match="has no instead"):
        curator.write("rule", "Sign tags", instead="Nothing")
    with pytest.raises(CuratorError, match="not a folder"):
        Curator.open(tmp_path / "missing")


def test_a_table_follows_both_stores_and_refuses_writes(curator, repo):
    rules = curator.table("rule")
    assert (rules.all(), repo.exists(".curator")) == ([], False)
    repo.ok("learn", "Ours", "--approve")
    repo.ok("learn", "Mine", "--approve", "--global", "--tag", "git")
    repo.ok("reject", repo.new("learn", "Refused"))
    status = where("status")
    for query, expected in [
        (status == "active", ["Ours", "Mine"]),
        (status != "active", ["Refused"]),
        ((status == "active") & where("tags").any(["git"]), ["Mine"]),
        ((status == "rejected") | (where("scope") == "global"), ["Refused", "Mine"]),
        (~(status == "rejected"), ["Ours", "Mine"]),
        (status.one_of(["rejected", "proposed"]), ["Refused"]),
    ]:
        assert [document["text"] for document in rules.search(query)] == expected
    mine = rules.get(where("text") == "Mine")
    assert (len(rules), rules.get(doc_id=mine.doc_id)) == (3, mine)
    for write in (lambda: rules.insert({"text": "New"}), rules.truncate):
        with pytest.raises(CuratorError, match="read-only"):
            write()


def test_reading_gives_what_the_commands_give(curator, repo):
    repo.ok("learn", "Use pnpm for installs", "--approve")
    repo.ok("learn", "Use pnpm for installs")
    assert [item.to_dict() | {"new": False} for item in curator.inbox()] == repo.json("inbox")
    assert [finding.to_dict() for finding in curator.lint()] == repo.run("lint", "--json").json
    assert curator.recall("pnpm").text == repo.ok("recall", "pnpm").out != ""
    assert [type(found) for found in curator.search("sm-lanes")] == [Guide]
    assert "+- Use pnpm" in curator.render(dry_run=True).diffs["AGENTS.md"]
    assert not repo.exists("AGENTS.md")


def test_mypy_rejects_a_misspelt_name(tmp_path):
    mistakes = [
        'entry.status == "aproved"',
        'workspace.store("globl")',
        'entry.lane == "rules"',
        'workspace.change("project", "aprove")',
        'entry.text = "Other words"',
        "entry.instead",
    ]
    script = tmp_path / "script.py"
    script.write_text(
        "from curator_tui import Entry\nfrom curator_tui.store.workspace import Workspace\n"
        "def use(entry: Entry, workspace: Workspace) -> None:\n"
        + "".join(f"    {line}\n" for line in ['entry.status == "active"', *mistakes])
    )
    done = subprocess.run(
        [sys.executable, "-m", "mypy", script], cwd=ROOT, capture_output=True, text=True
    )
    lines = {int(line) for line in re.findall(r"script.py:(\d+): error", done.stdout)}
    assert lines == set(range(5, 5 + len(mistakes))), done.stdout
