import contextlib
import json
import os
import shutil
import sqlite3
from pathlib import Path

import pytest

from curator_tui import Curator
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace
from tests.support import Repo


def change_files(repo):
    return sorted(repo.root.glob(".curator/log/*/*/*.json"), key=lambda p: p.stat().st_mtime_ns)


def test_reading_makes_nothing(repo, homes):
    deep = repo.root / "src/deep"
    deep.mkdir(parents=True)
    for command in (["list"], ["inbox"], ["search", "x"], ["log"], ["render"], ["eject"]):
        assert Repo(deep).run(*command).code == 0
    assert [path.name for path in repo.root.iterdir() if path.name != ".git"] == ["src"]
    assert not any(deep.iterdir())
    assert not homes["CURATOR_HOME"].exists()


def test_a_write_from_a_sub_folder_adds_one_readable_file_at_the_root(repo):
    (repo.root / "src").mkdir()
    entry = Repo(repo.root / "src").new("learn", "Use pnpm")
    (file,) = change_files(repo)
    change = json.loads(file.read_text())
    assert (change["actor"], change["branch"], change["verb"]) == ("Dev", "main", "learn")
    created = {"lane": "rule", "status": "proposed", "text": "Use pnpm"}
    assert change["edits"] == [{"entry": entry, "create": created}]
    assert "cache" not in repo.git("status", "--short", "--untracked-files=all")


def outdate(cache):
    with sqlite3.connect(cache / "index.sqlite") as db:
        db.execute("DELETE FROM entries")
        db.execute("PRAGMA user_version = 7")
    db.close()


@pytest.mark.parametrize(
    "spoil",
    [
        shutil.rmtree,
        outdate,
        lambda cache: (cache / "index.sqlite").write_bytes(b""),
        lambda cache: (cache / "index.sqlite").write_bytes(b"not a database" * 100),
        lambda cache: (file := cache / "index.sqlite").write_bytes(file.read_bytes()[:9000]),
        lambda cache: (shutil.rmtree(cache), cache.write_text("a file is in the way")),
    ],
    ids=["deleted", "outdated", "emptied", "garbage", "truncated", "forbidden"],
)
def test_the_cache_is_rebuilt_unasked(repo, spoil):
    repo.ok("learn", "Use pnpm", "--approve")
    before = repo.json("list")
    spoil(repo.root / ".curator/cache")
    assert repo.json("list") == repo.json("search", "pnpm") == before
    repo.ok("learn", "Second")
    assert len(repo.json("list")) == 2


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"id": "abcdef12"}', "[" * 500])
def test_a_damaged_change_is_named_and_render_keeps_its_rule(repo, damage):
    repo.ok("learn", "Kept", "--approve")
    repo.ok("learn", "At risk", "--approve")
    victim = change_files(repo)[-1]
    repo.ok("render")
    whole = victim.read_bytes()
    victim.write_text(damage)
    result = repo.run("render")
    assert result.code == 1
    assert victim.name in result.err
    assert "At risk" in repo.read("AGENTS.md")
    assert victim.name in repo.ok("list").err
    assert (repo.texts("list"), victim.read_text()) == (["Kept"], damage)
    victim.write_bytes(whole)
    assert repo.texts("list") == ["Kept", "At risk"]


def test_a_change_folds_once_however_often_it_is_there(repo):
    repo.ok("learn", "Once")
    (file,) = change_files(repo)
    repo.write(".curator/log/2020/01-01/copy.json", file.read_bytes().replace(b"\n", b"\r\n"))
    assert len(repo.json("log")) == 1
    file.unlink()
    assert repo.texts("list") == ["Once"]


def test_an_edit_waits_for_its_missing_entry(repo):
    rule = repo.new("learn", "Late")
    (creation,) = change_files(repo)
    repo.ok("approve", rule)
    kept = creation.read_bytes()
    creation.unlink()
    assert repo.json("list", "--all") == []
    creation.write_bytes(kept)
    assert repo.status(rule) == "active"


@pytest.mark.parametrize("command", [["list"], ["learn", "More"], ["render"]])
def test_a_newer_format_is_refused(repo, command):
    repo.ok("learn", "A rule")
    repo.replace(".curator/config.toml", "format = 2", "format = 3")
    assert "Upgrade Curator" in repo.refused(*command)


def test_a_broken_config_is_named(repo):
    repo.ok("thread", "open", "A thread")
    repo.replace(".curator/config.toml", "idle_days = 7", 'idle_days = "soon"')
    assert "inbox.idle_days must be a number" in repo.refused("inbox")
    repo.write(".curator/config.toml", "format = ")
    assert "not valid TOML" in repo.refused("list")


def test_a_setting_goes_through_a_link_only_in_the_persons_own_store(repo, tmp_path, homes):
    own, foreign = (Repo(tmp_path).write(name, "format = 2\n") for name in ("a.toml", "b.toml"))
    for folder, target in ((homes["CURATOR_HOME"], own), (repo.root / ".curator", foreign)):
        folder.mkdir()
        (folder / "config.toml").symlink_to(target)
    with Curator.open(repo.root) as curator:
        curator.upkeep.set_theme("nord")
        curator.upkeep.set_committed_edits("accept")
    assert (homes["CURATOR_HOME"] / "config.toml").is_symlink() and "nord" in own.read_text()
    assert foreign.read_text() == "format = 2\n"


def test_a_folder_that_cannot_be_written_gets_one_line(repo, monkeypatch):
    def forbid(path, *_, **__):
        raise PermissionError(13, "Permission denied", str(path))

    # Modes do not stop root, which CI may be.
    monkeypatch.setattr(Path, "mkdir", forbid)
    assert ".curator: Permission denied" in repo.refused("learn", "A rule")


def test_an_export_imports_whole_into_another_store(repo, tmp_path):
    sample = Repo(tmp_path / "sample")
    repo.ok("demo", "--into", sample.root)
    sample.ok("export", "jsonl", tmp_path / "all.jsonl")
    for _ in range(2):
        repo.ok("import", tmp_path / "all.jsonl")
    assert repo.ok("export", "jsonl").out.count("\n") > 40
    theirs, ours = sample.json("list", "--all", "--scope", "project"), repo.json("list", "--all")
    for original, copy in zip(theirs, ours, strict=True):
        assert "homes" not in copy
        if homes := original.pop("homes", None):
            assert copy["under"] == homes[0]["headings"]
        assert copy | {"under": None, "shared": None} == original | {"under": None, "shared": None}
    repo.ok("undo")
    assert repo.json("list") == []


def test_a_missing_change_between_two_edits_is_no_disagreement(repo):
    """As after a cherry-pick or a revert: the third edit replaces one that is not in the log."""
    rule = repo.new("learn", "First")
    for text in ("Second", "Third", "Fourth"):
        repo.ok("edit", rule, "--text", text)
    (third,) = repo.root.glob(f".curator/log/*/*/*-{repo.json('log')[1]['id']}.json")
    third.unlink()
    entry = repo.json("show", rule)
    assert (entry["text"], "diverged" in entry) == ("Fourth", False)


def test_a_change_that_arrives_within_one_tick_of_the_clock_is_seen(repo, monkeypatch):
    """On a disk with a coarse clock, the second file leaves its folder's time as it was."""
    for text in ("First", "Second"):
        repo.ok("remember", text)
    (second,) = repo.root.glob(f".curator/log/*/*/*-{repo.json('log')[0]['id']}.json")
    data, tick = second.read_bytes(), 1_700_000_000 * 10**9
    monkeypatch.setattr("curator_tui.store.cache.time.time_ns", lambda: tick + 1)
    second.unlink()
    os.utime(second.parent, ns=(tick, tick))
    assert repo.texts("list") == ["First"]
    second.write_bytes(data)
    os.utime(second.parent, ns=(tick, tick))
    assert repo.texts("list") == ["First", "Second"]


def test_a_read_after_a_write_needs_no_lock(repo):
    repo.ok("remember", "First")
    with contextlib.closing(sqlite3.connect(repo.root / ".curator/cache/index.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        with contextlib.closing(Workspace(repo.root, wait_for_cache=False)) as workspace:
            assert [entry.text for entry in workspace.entries(Slice())] == ["First"]
            assert not workspace.is_behind
