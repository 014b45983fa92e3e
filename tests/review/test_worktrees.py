"""What a person decides in the main checkout reaches the worktree that asked."""

import pytest

from tests.serve.support import prompt
from tests.serve.test_mcp import connected
from tests.support import Repo, days_ago

RULE = "Round fares to the nearest cent"


@pytest.fixture
def tree(repo):
    repo.write("AGENTS.md", "# Ferries\n\n## Style\n\n- Keep fares in cents\n- Sort imports\n")
    repo.ok("bootstrap", "--yes")
    repo.commit()
    return add_worktree(repo, "fares")


def add_worktree(repo, branch):
    repo.git("worktree", "add", "--quiet", "-b", branch, repo.root.parent / branch)
    return Repo(repo.root.parent / branch)


def merge(repo, tree):
    tree.commit()
    repo.commit()
    repo.git("merge", "--quiet", "--no-edit", "fares")


def disagreements(repo):
    return [entry for entry in repo.json("list", "--all") if entry.get("diverged")]


def test_an_answer_and_an_approval_arrive_with_recall(repo, tree):
    note, rule = tree.new("note", "blocked", "Which currency?"), tree.new("learn", RULE)
    repo.ok("answer", note, "Euros")
    repo.ok("approve", rule)
    told = tree.ok("recall", "round the fares").out
    assert "The answer: Euros" in told and RULE in told
    assert (tree.status(note), tree.status(rule)) == ("resolved", "active")
    taken = tree.snapshot()
    tree.ok("recall")
    assert tree.snapshot() == taken
    merge(repo, tree)
    assert (len(repo.json("list", "pin")), disagreements(repo)) == (1, [])
    assert repo.ok("log").out.count(" answer ") == 1


def test_they_arrive_with_a_brief(repo, tree):
    note, rule = tree.new("note", "blocked", "Which currency?"), tree.new("learn", RULE)
    repo.ok("answer", note, "Euros")
    repo.ok("approve", rule)
    told = tree.ok("brief").out
    assert "Euros" in told and RULE in told
    assert tree.status(rule) == "active"


async def test_they_arrive_at_a_server_that_is_already_running(repo, tree):
    async with connected(tree) as (_, call):
        note = await call("note", kind="blocked", text="Which currency?")
        rule = await call("learn", text=RULE)
        repo.ok("answer", note["id"], "Euros")
        assert "The answer: Euros" in (await call("pins"))[0]["text"]
        repo.ok("approve", rule["id"])
        assert RULE in await call("recall", task="round the fares")


def test_the_hook_tells_of_an_approval_once_and_not_after_a_render(repo, tree):
    repo.ok("approve", tree.new("learn", RULE))
    assert [RULE in prompt(tree, "Go on") for _ in range(2)] == [True, False]
    tree.ok("render")
    assert prompt(tree, "Go on", "--agent", "codex", session="next") == ""


def test_each_worktree_gets_only_its_own_part_of_a_verdict(repo, tree):
    other = add_worktree(repo, "docs")
    repo.ok("approve", tree.new("learn", RULE), other.new("learn", "Spell out port names"))
    for checkout, own, foreign in ((tree, RULE, "port names"), (other, "port names", RULE)):
        told = checkout.ok("recall").out
        assert own in told and foreign not in told


def test_a_rejection_a_rewording_and_a_pin_on_the_branch_arrive(repo, tree):
    rejected, reworded = tree.new("learn", "Use floats"), tree.new("learn", "Round fares")
    repo.ok("reject", rejected, "--why", "Cents only")
    repo.ok("edit", reworded, "--text", RULE)
    repo.ok("approve", reworded)
    repo.ok("pin", "Leave billing alone", "--on", "branch:fares")
    repo.ok("pin", "Not for fares", "--on", "branch:main")
    assert RULE in tree.ok("recall").out
    assert tree.texts("list", "pin") == ["Leave billing alone"]
    assert "Cents only" in tree.refused("learn", "Use floats")


def test_an_approved_successor_retires_the_old_rule_there(repo, tree):
    old = tree.id_of("Sort imports")
    repo.ok("approve", tree.new("learn", "Let ruff order imports", "--supersedes", old))
    told = tree.ok("recall").out
    assert "Let ruff order" in told and "Sort imports" not in told


@pytest.mark.parametrize("is_fetched", [True, False])
@pytest.mark.parametrize(("then", "status"), [("undo", "proposed"), ("deprecate", "deprecated")])
def test_a_change_of_mind_follows_and_merges_cleanly(repo, tree, then, status, is_fetched):
    rule = tree.new("learn", RULE)
    repo.ok("approve", rule)
    assert RULE in tree.ok("recall").out
    repo.ok(then, *([rule] if then == "deprecate" else []))
    if is_fetched:
        assert RULE not in tree.ok("recall").out
    merge(repo, tree)
    assert (repo.status(rule), disagreements(repo)) == (status, [])


def test_an_approval_does_not_cover_words_that_the_agent_changed_since(repo, tree):
    rule = tree.new("learn", RULE)
    repo.ok("approve", rule)
    tree.ok("edit", rule, "--text", "Round fares up")
    assert "Round fares" not in tree.ok("recall").out


def test_a_verdict_given_in_the_worktree_is_not_overruled(repo, tree):
    rule = tree.new("learn", RULE)
    repo.ok("approve", rule)
    tree.ok("reject", rule)
    assert RULE not in tree.ok("recall").out
    assert disagreements(tree) == []


def test_a_reverted_approval_does_not_arrive(repo, tree):
    repo.ok("approve", tree.new("learn", RULE))
    repo.commit()
    repo.git("revert", "--no-edit", "HEAD")
    assert RULE not in tree.ok("recall").out


def test_a_branchs_verdict_on_an_inherited_proposal_waits_for_the_merge(repo):
    rule = repo.new("learn", RULE)
    repo.commit()
    add_worktree(repo, "fares").ok("approve", rule)
    assert RULE not in repo.ok("recall").out


def test_a_rule_rendered_in_both_checkouts_stands_once_after_the_merge(repo, tree):
    repo.ok("approve", tree.new("learn", RULE), "--in", "AGENTS.md#Style")
    repo.ok("render")
    tree.ok("recall")
    tree.ok("render")
    tree.commit()
    repo.commit()
    repo.git("merge", "--no-edit", "fares", check=False)
    repo.ok("render")
    assert repo.read("AGENTS.md").count(RULE) == 1
    assert "## Rules" not in repo.read("AGENTS.md")
    assert repo.json("inbox") == []


def test_undo_after_the_merge_takes_back_the_approval_itself(repo, tree):
    rule = tree.new("learn", RULE)
    repo.ok("remember", "Sailings leave hourly")
    repo.ok("approve", rule)
    tree.ok("recall")
    merge(repo, tree)
    repo.ok("undo")
    assert repo.status(rule) == "proposed"


def test_your_notes_and_pins_in_a_thread_reach_the_worktree_that_works_on_it(repo):
    fares, maps = (repo.new("thread", "open", title) for title in ("Fares", "Maps"))
    repo.commit()
    tree = add_worktree(repo, "fares")
    tree.ok("thread", "add", fares, "The table exists")
    for thread, words in ((fares, "finance"), (maps, "surveyors")):
        repo.ok("thread", "add", thread, f"Ask the {words}", "--handoff", f"Waits for {words}")
        repo.ok("pin", f"Mind the {words}", "--on", f"thread:{thread}")
    told = tree.ok("recall", "--thread", fares).out
    assert "Ask the finance" in told and "Mind the finance" in told
    assert "surveyors" not in tree.ok("list", "--json").out
    merge(repo, tree)
    assert (len(repo.json("show", fares)["notes"]), disagreements(repo)) == (2, [])


@pytest.mark.parametrize("was_edited", [False, True])
def test_an_approved_item_of_a_list_arrives(repo, was_edited):
    steps = "1. Open a ticket\n2. Never work on main\n3. Ask for a review"
    holder = repo.new("learn", steps, "--approve")
    repo.commit()
    tree = add_worktree(repo, "fares")
    proposal = tree.new("learn", "Work on main only for a hotfix", "--supersedes", holder)
    if was_edited:
        repo.ok("edit", holder, "--item", "1", "--text", "Open an issue")
    repo.ok("approve", proposal)
    told = tree.ok("recall").out
    assert "2. Work on main only for a hotfix" in told and "Never work on main" not in told
    assert disagreements(tree) == []
    repo.ok("undo")
    assert "Never work on main" in tree.ok("recall").out
    merge(repo, tree)
    assert disagreements(repo) == []
    assert ("Open an issue" in repo.ok("recall").out) == was_edited


def test_a_worktrees_proposal_is_compared_with_what_was_rejected_here(repo, tree, monkeypatch):
    silent = repo.new("learn", "Round all fares to the nearest cent")
    reasoned = repo.new("learn", "Fares are rounded to the nearest cent")
    repo.ok("reject", silent)
    repo.ok("reject", reasoned, "--why", "The tills do that")
    with monkeypatch.context() as patch:
        patch.setenv("CODEX_THREAD_ID", "1")
        reply = tree.ok("learn", RULE).err
    for said in (reply, repo.ok("inbox").out):
        assert f"It resembles {reasoned[:8]}" in said and "The tills do that" in said


def test_a_thread_is_not_stale_while_another_worktree_works_on_it(repo):
    old = {"lane": "thread", "created": days_ago(20)}
    repo.load(old | {"id": "aaaa0001", "text": "Busy"}, old | {"id": "aaaa0002", "text": "Quiet"})
    repo.commit()
    assert repo.texts("inbox") == ["Busy", "Quiet"]
    add_worktree(repo, "fares").ok("thread", "add", "aaaa0001", "Still at it")
    assert repo.texts("inbox") == ["Quiet"]


def test_a_thread_can_be_linked_to_one_of_another_worktree(repo, tree):
    ours, theirs = repo.new("thread", "open", "Tickets"), tree.new("thread", "open", "Price list")
    linked = repo.ok("thread", "link", ours, theirs[:8], "--as", "blocked_by").out
    assert f"Blocked by {theirs[:8]}: Price list" in linked
    assert "which is still open: Price list" in repo.ok("brief", "--thread", ours).out
    assert "only on fares" in repo.refused("thread", "link", theirs, ours, "--as", "subsumes")
    assert "circle" in tree.refused("thread", "link", theirs, ours, "--as", "blocked_by")
    assert "Price list" not in repo.ok("thread", "link", ours, theirs, "--remove").out
    repo.ok("thread", "link", ours, theirs, "--as", "blocked_by")
    merge(repo, tree)
    assert f"Blocks: {ours[:8]}" in repo.ok("show", theirs).out
