"""All of a person's repos, with what waits in each."""

import shutil

from tests.support import Repo
from tests.tui.driver import opened


def counts(repo):
    return [(r["path"], r["waiting"], r["blocked"]) for r in repo.json("inbox", "--repos")]


def test_blocked_repos_come_first_and_one_that_is_gone_is_no_error(repo, tmp_path):
    busy, gone, unused = (Repo.init(tmp_path / name) for name in ("busy", "gone", "unused"))
    assert counts(unused) == []
    busy.ok("learn", "Sign every tag")
    busy.ok("learn", "Squash before you merge", "--private")
    busy.ok("learn", "Be brief", "--global")
    gone.ok("learn", "Pin versions")
    shutil.rmtree(gone.root)
    repo.ok("remember", "Fares are in cents", "--approve")
    repo.commit()
    repo.git("worktree", "add", "-b", "fares", tmp_path / "tree")
    Repo(tmp_path / "tree").ok("note", "blocked", "Which currency?")

    assert counts(unused) == [(str(repo.root), 1, 1), (str(busy.root), 2, 0)]
    assert "1 waiting, 1 blocked" in unused.ok("inbox", "--repos").out
    assert unused.snapshot() == {}


def test_a_clone_is_listed_once_its_inbox_is_read_and_a_broken_store_says_why(repo, tmp_path):
    repo.ok("learn", "Sign every tag")
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    clone.ok("inbox")
    clone.write(".curator/config.toml", "format = 99\n")
    listed = {row["path"]: row["problem"] for row in repo.json("inbox", "--repos")}
    assert listed[str(repo.root)] is None and "Upgrade Curator" in listed[str(clone.root)]


async def test_the_app_switches_to_another_repo(repo, tmp_path):
    other = Repo.init(tmp_path / "ferry")
    repo.ok("learn", "Sign every tag")
    other.ok("note", "blocked", "Which currency?")
    async with opened(repo) as app:
        await app.press("W")
        await app.see("ferry  1 waiting, 1 blocked")
        await app.pilot.press("enter")
    assert app.app.controller.next_repo == other.root
