"""Real git moving the log about: checkouts, merges, worktrees and packs."""

import random
import re
import shutil
from datetime import timedelta

import pytest

from curator_tui.model import times
from tests.support import Repo, on_two_branches
from tests.tui.driver import opened


async def test_git_commands_show_in_the_next_command_and_the_open_app(repo, tmp_path):
    repo.ok("note", "blocked", "Base")
    repo.commit()
    other = repo.clone(tmp_path / "other")
    other.ok("note", "blocked", "Pulled")
    other.commit()
    async with opened(repo) as ui:

        async def expect(*texts):
            assert sorted(repo.texts("list")) == sorted(texts)
            await ui.until(lambda: re.search(f"Notes +{len(texts)} ", ui.screen))

        repo.git("switch", "--create", "topic")
        repo.ok("note", "blocked", "Topic")
        await expect("Base", "Topic")
        repo.git("stash", "--include-untracked")
        await expect("Base")
        repo.git("stash", "pop")
        repo.commit()
        await expect("Base", "Topic")
        repo.git("switch", "main")
        await expect("Base")
        repo.git("pull", "--ff-only", other.root, "main")
        await expect("Base", "Pulled")
        repo.git("rebase", "main", "topic")
        await expect("Base", "Pulled", "Topic")
        repo.git("revert", "--no-edit", "HEAD")
        await expect("Base", "Pulled")
        await ui.until(lambda: "Topic" not in ui.screen.replace("Revert", ""))


def random_work(clone, chance):
    ids = [entry["id"] for entry in clone.json("list", "--all")]
    target, other, words = chance.choice(ids), chance.choice(ids), f"Text {chance.random()}"
    clone.run(
        *chance.choice(
            [
                *(["learn", words, "--approve"], ["learn", words], ["undo"], ["compact"]),
                *([verb, target] for verb in ("approve", "reject", "deprecate", "confirm")),
                *(["edit", target, "--text", words], ["supersede", target, words]),
                *(["supersede", target, "--with", other], ["move", target, "preference"]),
            ]
        )
    )


@pytest.mark.parametrize("seed", range(3))
def test_three_clones_with_skewed_clocks_converge(repo, tmp_path, monkeypatch, seed):
    chance, real_now = random.Random(seed), times.now
    for n in range(3):
        repo.ok("learn", f"Base {n}", *["--approve"] * (n % 2))
    repo.ok("observe", "Seen", "--product", "p")
    repo.commit()
    clones = [repo.clone(tmp_path / name) for name in "abc"]

    def pull(clone, source):
        clone.git("pull", "--no-rebase", "--no-edit", source.root, "main")

    for _ in range(3):
        for clone, days in zip(clones, (-400, 0, 30), strict=True):
            monkeypatch.setattr(times, "now", lambda days=days: real_now() + timedelta(days=days))
            for _ in range(5):
                random_work(clone, chance)
            clone.commit()
        pull(*chance.sample(clones, 2))
    monkeypatch.setattr(times, "now", real_now)
    for clone in chance.sample(clones, 3) * 2:
        for source in clones:
            pull(clone, source)
    clones.append(clones[0].clone(tmp_path / "fresh"))
    states = [clone.json("list", "--all") for clone in clones]
    for clone in clones:
        clone.ok("render")
    assert len({change["time"][:7] for change in clones[0].json("log")}) == 3
    assert all(state == states[0] for state in states)
    assert all(clone.files() == clones[0].files() for clone in clones)


def test_opposed_verdicts_become_an_inbox_item_that_can_be_settled(repo):
    rule = repo.new("learn", "Contested")
    on_two_branches(repo, lambda: repo.ok("approve", rule), lambda: repo.ok("reject", rule))
    (item,) = repo.json("inbox")
    assert (item["reason"], item["id"]) == ("diverged", rule)
    loser, winner = repo.json("show", rule)["diverged"]["status"]
    assert repo.status(rule) == winner["value"]
    repo.ok("settle", rule, "--keep", loser["change"][:8])
    assert (repo.status(rule), repo.json("inbox")) == (loser["value"], [])


def test_of_two_successors_the_loser_is_a_proposal_again(repo):
    old = repo.new("learn", "Old", "--approve")
    on_two_branches(
        repo, lambda: repo.ok("supersede", old, "A"), lambda: repo.ok("supersede", old, "B")
    )
    statuses = {entry["status"]: entry["id"] for entry in repo.json("list")}
    assert repo.json("show", old)["superseded_by"] == statuses["active"]
    assert [item["id"] for item in repo.json("inbox")] == [statuses["proposed"]]


def test_a_ring_of_successors_does_not_retire_both(repo):
    a, b = repo.new("learn", "A", "--approve"), repo.new("learn", "B", "--approve")
    on_two_branches(
        repo,
        lambda: repo.ok("supersede", a, "--with", b),
        lambda: repo.ok("supersede", b, "--with", a),
    )
    assert [entry["status"] for entry in repo.json("list")] == ["proposed"]


@pytest.fixture
def worktree(repo, tmp_path):
    repo.ok("learn", "Base", "--approve")
    repo.commit()
    repo.git("worktree", "add", "-b", "fix/fares", tmp_path / "linked")
    return Repo(tmp_path / "linked")


def test_a_note_survives_its_worktree_and_git_clean(repo, worktree):
    worktree.ok("note", "blocked", "From the worktree")
    worktree.ok("resolve", worktree.new("note", "blocked", "Settled there"))
    repo.git("worktree", "remove", "--force", worktree.root)
    repo.ok("note", "blocked", "Never committed")
    repo.git("clean", "-fdx")
    items = repo.json("inbox")
    assert [(item["text"], item["branch"]) for item in items] == [
        ("From the worktree", "fix/fares"),
        ("Never committed", "main"),
    ]
    assert "fix/fares" in items[0]["detail"]
    repo.ok("resolve", items[0]["id"][:8])
    assert [item["text"] for item in repo.json("inbox")] == ["Never committed"]


def test_a_verdict_on_another_checkouts_proposal_merges_cleanly(repo, worktree):
    rule = worktree.new("learn", "Theirs")
    worktree.ok("learn", "Approved there", "--approve")
    worktree.commit()
    repo.ok("render")
    assert "there" not in repo.read("AGENTS.md")
    repo.ok("approve", rule)
    repo.ok("render")
    assert "Theirs" in repo.read("AGENTS.md")
    repo.git("merge", "fix/fares")
    entry = repo.json("show", rule)
    assert (entry["status"], entry["branch"], repo.json("inbox")) == ("active", "fix/fares", [])
    assert repo.texts("list").count("Theirs") == 1


async def test_the_app_shows_and_settles_another_checkouts_items(repo, worktree):
    async with opened(repo) as ui:
        rule = worktree.new("learn", "Theirs")
        await ui.see("Theirs")
        assert "fix/fares" in ui.cursor_row
        await ui.press("a")
        assert "nothing to review" in ui.screen
    assert repo.status(rule) == "active"


@pytest.mark.parametrize("where", ["here", "there"])
def test_what_was_committed_and_reverted_does_not_come_back(repo, worktree, where):
    checkout = repo if where == "here" else worktree
    checkout.ok("note", "blocked", "A mistake")
    checkout.commit()
    checkout.git("revert", "--no-edit", "HEAD")
    assert repo.json("inbox") == worktree.json("inbox") == []


@pytest.mark.parametrize("then", ["nothing", "purge another", "revert the compaction"])
def test_a_note_that_a_worktree_commits_and_packs_stays_in_the_inbox(repo, worktree, then):
    worktree.ok("note", "blocked", "Stuck")
    other = worktree.new("learn", "Deploy to zanzibar", "--approve")
    worktree.commit()
    worktree.ok("compact")
    assert repo.texts("inbox") == ["Stuck"]
    worktree.commit()
    if then == "purge another":
        worktree.ok("purge", other, "--yes")
        worktree.commit()
    elif then == "revert the compaction":
        worktree.git("revert", "--no-edit", "HEAD")
    worktree.ok("compact")
    assert repo.texts("inbox") == ["Stuck"]


def test_a_write_works_where_the_copy_is_forbidden(repo):
    repo.write(".git/curator", "a file is in the way")
    repo.ok("note", "blocked", "Still written")
    assert [item["text"] for item in repo.json("inbox")] == ["Still written"]


def log_files(repo):
    return [name for name in repo.snapshot() if name.startswith(".curator/log/")]


def test_compacting_keeps_state_history_and_undo(repo):
    for n in range(5):
        repo.ok("approve", repo.new("learn", f"Rule {n}"))
    before = (repo.json("list"), repo.json("log"))
    assert repo.json("compact", "--older-than", "1")["packed"] == 0
    repo.ok("compact")
    shutil.rmtree(repo.root / ".curator/cache")
    assert ((repo.json("list"), repo.json("log")), len(log_files(repo))) == (before, 1)
    repo.ok("undo")
    assert repo.json("list")[-1]["status"] == "proposed"


def test_two_branches_pack_the_same_large_import(repo):
    words = "the ferry leaves from the north pier unless the wind is strong "
    repo.load(*({"lane": "fact", "text": f"Fact {n}: {words * 4}"} for n in range(1500)))

    def work():
        repo.ok("note", "done", repo.git("branch", "--show-current"))
        repo.ok("compact")

    on_two_branches(repo, work, work)
    assert (len(repo.json("list")), len(repo.json("log"))) == (1502, 3)


def test_one_branch_empties_a_day_while_the_other_adds_to_it(repo):
    repo.ok("learn", "A long rule. " * 40)
    on_two_branches(repo, lambda: repo.ok("compact"), lambda: repo.ok("learn", "Added"))
    assert len(repo.json("list")) == 2
    assert not any(name.endswith(".json") and "packs" in name for name in log_files(repo))


def test_a_damaged_line_of_a_pack_spares_the_others(repo):
    for n in range(3):
        repo.ok("learn", f"Rule {n}")
    repo.ok("compact")
    repo.replace(log_files(repo)[0], '"Rule 1"', '"Rule 1')
    result = repo.run("doctor")
    assert (result.code, "line 2" in result.out) == (1, True)
    assert repo.texts("list") == ["Rule 0", "Rule 2"]


@pytest.mark.parametrize(
    "link", [".curator", ".curator/log", ".curator/cache", ".curator/log/packs"]
)
def test_a_link_in_a_cloned_store_leads_no_write_out_of_it(repo, tmp_path, link):
    outside = tmp_path / "outside"
    outside.mkdir()
    (repo.root / link).parent.mkdir(parents=True, exist_ok=True)
    (repo.root / link).symlink_to(outside)
    codes = [repo.run(*command).code for command in (["learn", "A rule"], ["compact"])]
    assert (list(outside.iterdir()), any(codes)) == ([], link != ".curator/cache")
