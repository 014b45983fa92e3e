"""Links, handoffs and closing, and the end of pins."""

import pytest

from tests.serve.test_mcp import connected
from tests.support import days_ago, on_two_branches


def opened(repo, *titles):
    return [repo.new("thread", "open", title) for title in titles]


def links(repo, thread):
    return {(link["kind"], link["target"]) for link in repo.json("show", thread).get("links", ())}


def test_a_link_shows_on_both_threads_and_can_be_taken_away(repo):
    fares, queue = opened(repo, "Season fares", "Move the queue")
    assert "Blocked by" in repo.ok("thread", "link", fares[:6], queue, "--as", "Blocked-By").out
    repo.ok("thread", "link", fares, queue, "--as", "blocked_by")
    assert links(repo, fares) == {("blocked_by", queue)}
    for thread, label, other in ((fares, "Blocked by", "Move the"), (queue, "Blocks", "Season")):
        lines = repo.ok("show", thread).out.splitlines()
        assert [line for line in lines if line.startswith(label) and other in line]
    repo.ok("thread", "link", queue, fares, "--remove")
    assert links(repo, fares) == set()
    repo.ok("undo")
    assert links(repo, fares) == {("blocked_by", queue)}


def test_a_link_that_makes_no_sense_is_refused(repo):
    a, b, c = opened(repo, "A", "B", "C")
    repo.ok("thread", "link", a, b, "--as", "blocked_by")
    repo.ok("thread", "link", b, c, "--as", "blocked_by")
    assert "circle" in repo.refused("thread", "link", c, a, "--as", "blocked_by")
    assert "itself" in repo.refused("thread", "link", a, a)
    assert "spawned_from" in repo.refused("thread", "link", a, c, "--as", "parent")
    assert "not linked" in repo.refused("thread", "link", a, c, "--remove")
    assert "not a thread" in repo.refused("thread", "link", a, repo.new("remember", "A fact"))


def test_links_made_on_two_branches_add_up(repo):
    a, b, c = opened(repo, "A", "B", "C")
    on_two_branches(
        repo,
        lambda: repo.ok("thread", "link", a, b),
        lambda: repo.ok("thread", "link", a, c, "--as", "subsumes"),
    )
    assert links(repo, a) == {("relates_to", b), ("subsumes", c)}
    assert repo.json("inbox") == []


def test_progress_renews_the_handoff_in_one_change(repo):
    thread = repo.new("thread", "open", "Season fares", "--handoff", "Start with prices")
    repo.ok("thread", "add", thread, "Prices are in", "--handoff", "Refunds are next")
    assert "Handoff: Refunds are next" in repo.ok("show", thread).out
    repo.ok("undo")
    shown = repo.json("show", thread)
    assert (shown["handoff"], shown["notes"]) == ("Start with prices", [])


async def test_an_agent_closes_its_own_thread_and_no_other(repo):
    (yours,) = opened(repo, "Season fares")
    async with connected(repo) as (_, call):
        own = (await call("thread_open", text="Move the queue"))["id"]
        repo.ok("thread", "link", yours, own, "--as", "blocked_by")
        await call("pin", text="Keep the old table", on=f"thread:{own}")
        await call("thread_add", id=yours, text="Looked at it", handoff="Waits for the queue")
        read = await call("threads", id=yours)
        assert (read["handoff"], read["links"][0]["id"]) == ("Waits for the queue", own)
        assert "only its own" in await call("thread_close", id=yours)
        assert (await call("thread_close", id=own, why="Moved"))["status"] == "resolved"
        assert await call("pins") == []
    assert (repo.status(yours), repo.json("show", own)["status_why"]) == ("active", "Moved")
    assert repo.json("inbox") == []


def test_an_agent_closes_its_own_thread_in_a_shell_where_only_people_give_verdicts(
    repo, monkeypatch
):
    (yours,) = opened(repo, "Season fares")
    repo.write(".curator/config.toml", "format = 2\n[review]\nagent_verdicts = false\n")
    monkeypatch.setenv("CODEX_THREAD_ID", "1")
    (own,) = opened(repo, "Move the queue")
    assert "Only a person" in repo.refused("resolve", yours)
    assert "only its own" in repo.refused("thread", "close", yours)
    assert repo.json("thread", "close", own)["status"] == "resolved"


MERGES = {
    "merge": [("merge", "--no-ff", "--no-edit", "fares")],
    "fast-forward": [("merge", "fares")],
    "squash": [("merge", "--squash", "fares"), ("commit", "--message", "Fares")],
}


@pytest.mark.parametrize(
    ("how", "pinned_from"),
    [*((how, "fares") for how in MERGES), ("merge", "main"), ("fast-forward", "main")],
)
def test_pins_end_quietly_once_their_branch_is_merged_and_gone(repo, how, pinned_from):
    repo.commit()
    for branch in ("main", "fares"):
        repo.git("switch", "-C", branch)
        if branch == pinned_from:
            repo.ok("pin", "Leave billing alone", "--on", "branch:fares")
        repo.write(f"{branch}.py", "")
        repo.commit()
    repo.git("switch", "main")
    for command in MERGES[how]:
        repo.git(*command)
    assert repo.texts("list", "pin") == ["Leave billing alone"]
    repo.git("branch", "-D", "fares")
    before = repo.snapshot()
    assert (repo.json("inbox"), repo.ok("lint").code, repo.texts("list", "pin")) == ([], 0, [])
    assert (repo.texts("list", "--all"), repo.snapshot()) == (["Leave billing alone"], before)


def test_a_pin_on_a_branch_that_was_never_merged_is_still_asked_about(repo):
    repo.commit()
    repo.git("branch", "fares")
    repo.ok("pin", "Leave billing alone", "--on", "branch:fares")
    repo.git("branch", "-D", "fares")
    assert [item["reason"] for item in repo.json("inbox")] == ["wrong-lane"]


def test_an_old_pin_that_ended_with_its_thread_or_issue_is_no_finding(repo):
    (thread,) = opened(repo, "Season fares")
    old = {"lane": "pin", "created": days_ago(40)}
    repo.load(
        {**old, "text": "A", "on": f"thread:{thread}"}, {**old, "text": "B", "on": "issue:fb-1"}
    )
    assert len(repo.json("inbox")) == 2
    repo.ok("thread", "close", thread)
    repo.write(".beads/issues.jsonl", '{"id": "fb-1", "title": "Fares", "status": "closed"}\n')
    assert repo.json("inbox") == []
