"""Disks, builds of SQLite and systems that differ from the usual."""

import contextlib
import os
import sqlite3
import subprocess
import time
from pathlib import Path

import pyperclip
import pytest

from curator_tui.store import schema
from tests.support import CURATOR

INDEX = ".curator/cache/index.sqlite"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs pipes and pseudo-terminals")


@pytest.mark.parametrize("garbage", ["'{\"lane'", "'{}'", "CAST(x'7bff' AS TEXT)"])
@pytest.mark.parametrize("command", [["list"], ["search", "pnpm"], ["recall", "pnpm"]])
def test_a_damaged_entry_in_the_cache_is_rebuilt(repo, garbage, command):
    repo.ok("remember", "Use pnpm", "--approve")
    before = repo.json(*command)
    with contextlib.closing(sqlite3.connect(repo.root / INDEX)) as db, db:
        db.execute(f"UPDATE entries SET document = {garbage}")
    assert repo.json(*command) == before
    with contextlib.closing(sqlite3.connect(repo.root / INDEX)) as db:
        assert "Use pnpm" in db.execute("SELECT document FROM entries").fetchone()[0]


@pytest.mark.parametrize("command", [["log"], ["approve"], ["show"]])
def test_a_damaged_edit_in_the_cache_is_rebuilt(repo, command):
    rule = repo.new("learn", "Use pnpm")
    with contextlib.closing(sqlite3.connect(repo.root / INDEX)) as db, db:
        db.execute("UPDATE edits SET body = 'x' || body")
    repo.ok(*command, rule)
    assert repo.texts("list") == ["Use pnpm"]


def test_doctor_finds_a_damaged_row_that_nothing_has_read(repo):
    repo.ok("learn", "Use pnpm")
    with contextlib.closing(sqlite3.connect(repo.root / INDEX)) as db, db:
        db.execute("UPDATE entries SET document = 'x' || document")
    assert "is rebuilt" in repo.ok("doctor").out
    assert repo.ok("doctor").out == "All is well.\n"


@pytest.mark.parametrize("command", [["list"], ["learn", "More"], ["doctor"]])
def test_sqlite_without_fts5_gets_one_sentence(repo, monkeypatch, command):
    repo.ok("learn", "Use pnpm")
    (repo.root / INDEX).unlink()
    tables = [statement.replace("fts5(", "missing(") for statement in schema._TABLES]
    monkeypatch.setattr(schema, "_TABLES", tables)
    assert "lacks FTS5" in repo.refused(*command)


@pytest.fixture
def no_wal(monkeypatch):
    """As on a network drive, SQLite has files and locks but no shared memory."""
    connect = sqlite3.connect

    def without_shared_memory(path, **options):
        if path != ":memory:":
            with contextlib.suppress(FileExistsError):
                os.mkfifo(f"{path}-shm")
        return connect(path, **options)

    return lambda: monkeypatch.setattr(sqlite3, "connect", without_shared_memory)


@posix_only
@pytest.mark.parametrize("has_cache", [False, True])
def test_without_wal_writers_are_locked_and_doctor_says_so(repo, no_wal, monkeypatch, has_cache):
    if has_cache:
        repo.ok("learn", "First")
    no_wal()
    repo.ok("learn", "Second")
    assert "rollback journal" in repo.ok("doctor").out
    monkeypatch.setattr(schema, "LOCK_WAIT_SECONDS", 0.01)
    with contextlib.closing(sqlite3.connect(repo.root / INDEX)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "Another Curator" in repo.refused("learn", "Third")
    assert repo.texts("list") == [*["First"] * has_cache, "Second"]


def test_doctor_says_when_the_cache_is_in_memory(repo):
    repo.write(".curator/cache", "a file is in the way")
    repo.ok("learn", "Use pnpm")
    assert "in memory" in repo.ok("doctor").out


@pytest.mark.parametrize("refusals", [2, 100])
def test_a_file_that_windows_holds_open_is_tried_again(repo, monkeypatch, refusals):
    repo.ok("learn", "Use pnpm", "--approve")
    replace, left = Path.replace, iter(range(refusals, -10, -1))

    def held_open(temp, path):
        if path.name == "AGENTS.md" and next(left) > 0:
            raise PermissionError(13, "Access is denied", str(temp))
        return replace(temp, path)

    monkeypatch.setattr(Path, "replace", held_open)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    result = repo.run("render")
    if refusals == 2:
        assert (result.code, "Use pnpm" in repo.read("AGENTS.md")) == (0, True)
    else:
        assert (result.code, "AGENTS.md: Access is denied" in result.err) == (1, True)


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_clipboard_that_fails_as_under_wsl_is_quiet(repo, monkeypatch):
    def fail(_):
        raise RuntimeError("powershell.exe failed")

    monkeypatch.setattr(pyperclip, "copy", fail)
    repo.ok("learn", "Use pnpm", "--approve")
    assert "Use pnpm" in repo.run("recall", "pnpm", "--copy").out


@posix_only
def test_the_app_exits_when_its_terminal_goes_without_a_signal(repo):
    repo.ok("learn", "Use pnpm")
    ours, theirs = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    # In a session of its own, the terminal does not control it, and so sends no SIGHUP.
    app = subprocess.Popen(CURATOR, cwd=repo.root, start_new_session=True, **streams)
    os.close(theirs)
    try:
        seen = b""
        while b"pnpm" not in seen:
            seen += os.read(ours, 65536)
        os.close(ours)
        app.wait(30)
    finally:
        app.kill()
    assert repo.texts("list") == ["Use pnpm"]
