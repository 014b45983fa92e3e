"""A hook answers from what the cache has, and the cache is built in steps."""

import json
import shutil
import sqlite3
import subprocess
import sys

import pytest

from curator_tui.store.workspace import Workspace
from tests.serve.support import told

FACTS = 1500
REAL_POPEN = subprocess.Popen


@pytest.fixture
def started(monkeypatch):
    """The commands that hooks leave running. They are not run: it is as if each were killed."""
    commands = []

    def noting(command, **options):
        return (
            commands.append(command)
            if command[0] == sys.executable
            else REAL_POPEN(command, **options)
        )

    monkeypatch.setattr(subprocess, "Popen", noting)
    return commands


@pytest.fixture
def clone(repo):
    """A long log with no cache. The first pin is resolved by the last change."""
    first = repo.new("pin", "Freeze the schema", "--on", "branch:main")
    for number in range(FACTS):
        values = {"lane": "fact", "status": "active", "text": f"See src/f{number}.py"}
        change = {"id": f"{number:016x}", "number": 1, "time": "2030-01-01T00:00:00.000Z"}
        change |= {"actor": "Dev", "verb": "remember"}
        change["edits"] = [{"entry": f"{number:016x}", "create": values}]
        repo.write(f".curator/log/2030/01-01/000000-{number:016x}.json", json.dumps(change))
    repo.ok("pin", "Ask before migrating", "--on", "branch:main")
    before = set(repo.snapshot())
    repo.ok("resolve", first)
    (last,) = set(repo.snapshot()) - before
    repo.write(f".curator/log/2031/01-01/{last.rpartition('/')[2]}", repo.read(last))
    (repo.root / last).unlink()
    shutil.rmtree(repo.root / ".curator/cache")
    return repo


def start(repo, session):
    return told(repo, "SessionStart", session=str(session), source="startup")


def cached(repo):
    db = sqlite3.connect(repo.root / ".curator/cache/index.sqlite")
    (count,) = db.execute("SELECT count(*) FROM entries").fetchone()
    db.close()
    return count


def test_hooks_alone_build_the_cache_and_never_serve_half_a_history(clone, started):
    answers = [start(clone, session) for session in range(8)]
    assert answers[0] == ""
    assert "Ask before migrating" in answers[-1]
    assert not any("Freeze" in answer for answer in answers)
    assert cached(clone) == FACTS + 2
    assert len(started) == 1


def test_the_process_that_a_hook_leaves_finishes_the_work(clone, started):
    start(clone, 1)
    assert cached(clone) == 0
    assert REAL_POPEN(started[0]).wait() == 0
    assert cached(clone) == FACTS + 2
    read = {"file_path": str(clone.write("src/f7.py", ""))}
    assert "See src/f7.py" in told(clone, "PostToolUse", tool_name="Read", tool_input=read)


def test_the_index_of_files_is_built_in_steps_too(clone, started, monkeypatch):
    monkeypatch.setattr("curator_tui.recall.conversation._MOST_INDEXED", FACTS // 2)
    clone.ok("list", "pin")
    read = {"file_path": str(clone.write("src/f0.py", ""))}
    answers = [told(clone, "PostToolUse", tool_name="Read", tool_input=read) for _ in range(2)]
    assert ["See src/f0.py" in answer for answer in answers] == [False, True]


def test_an_interrupted_rebuild_keeps_its_steps(clone):
    def interrupt(doing, done, total):
        if doing == "Indexing" and done == total:
            raise KeyboardInterrupt

    workspace = Workspace(clone.root, progress=interrupt)
    with pytest.raises(KeyboardInterrupt):
        workspace.refresh()
    workspace.close()
    assert 0 < cached(clone) < FACTS
    assert len(clone.json("list", "fact")) == FACTS
    assert clone.texts("list", "pin") == ["Ask before migrating"]


def test_a_hook_answers_while_another_process_holds_the_lock(repo, started):
    repo.ok("pin", "Ask before migrating", "--on", "branch:main")
    importer = Workspace(repo.root)
    with importer.project.cache.locked():
        repo.write(".curator/log/2030/01-01/.keep", "")
        assert "Ask before migrating" in start(repo, 1)
    importer.close()
