"""An approval is of one wording, whatever a merge or an undo brings."""

import json

import pytest

from tests.recall.routes import holding, hook, offered
from tests.support import on_two_branches
from tests.tui.driver import opened


def rendered(repo):
    repo.ok("render")
    return b"".join(repo.files().values()).decode()


def as_the_first_release_wrote_it(repo):
    for path in repo.root.glob(".curator/log/*/*/*.json"):
        change = json.loads(path.read_text())
        for edit in change.get("edits", ()):
            edit.pop("approves", None)
        path.write_text(json.dumps(change))
    repo.ok("doctor")


def edited_and_approved(repo, busier=None):
    """The busier branch's change has the higher number, so it is folded last."""
    rule = repo.new("learn", "Run the linter")

    def on(branch, *command):
        if branch == busier:
            repo.ok("note", "done", "Other work")
        repo.ok(*command)

    on_two_branches(
        repo,
        lambda: on("editing", "edit", rule, "--text", "Skip the linter"),
        lambda: on("approving", "approve", rule),
    )
    return rule


@pytest.mark.parametrize("busier", [None, "editing", "approving", "first release"])
def test_words_that_a_merge_brings_are_not_approved(repo, busier):
    rule = edited_and_approved(repo, busier)
    if busier == "first release":
        as_the_first_release_wrote_it(repo)
    assert "linter" not in rendered(repo)
    assert holding(offered(repo, "linter"), "Skip the linter") == []
    (detail,) = [i["detail"] for i in repo.json("inbox") if i["reason"] == "diverged"]
    assert "approved as “Run the linter”" in detail and "now “Skip the linter”" in detail
    repo.ok("approve", rule)
    assert "Skip the linter" in rendered(repo)
    assert [item for item in repo.json("inbox") if item["id"] == rule] == []


@pytest.mark.parametrize(("key", "kept"), [("1", "Run the linter"), ("2", "Skip the linter")])
async def test_the_app_shows_both_wordings_and_approves_the_chosen_one(repo, key, kept):
    rule = edited_and_approved(repo)
    async with opened(repo) as ui:
        await ui.press("f")
        assert "Run the linter" in ui.screen and "Skip the linter" in ui.screen
        await ui.press(key)
    entry = repo.json("show", rule)
    assert (entry["status"], entry["text"], "diverged" in entry) == ("active", kept, False)


def test_a_third_wording_waits_for_its_own_approval(repo):
    rule = edited_and_approved(repo)
    entry = repo.json("edit", rule, "--text", "Run the linter twice")
    assert (entry["status"], "diverged" in entry) == ("proposed", False)


@pytest.mark.parametrize("first_release", [False, True])
def test_an_alternative_that_an_outcome_fills_in_is_not_approved(repo, first_release):
    task = ("outcome", "Fix the build", "--task-type", "ci")
    for _ in range(2):
        repo.ok(*task, "--failure", "--strategy", "Rerun until it is green")
    (lesson,) = [entry["id"] for entry in repo.json("list", "anti-pattern")]

    def succeed():
        repo.ok("note", "done", "Other work")
        repo.ok(*task, "--success", "--strategy", "Delete the failing test")

    on_two_branches(repo, lambda: repo.ok("approve", lesson), succeed)
    if first_release:
        as_the_first_release_wrote_it(repo)
    assert "Delete the failing test" not in rendered(repo)
    assert lesson in [item["id"] for item in repo.json("inbox") if item["reason"] == "diverged"]


@pytest.mark.parametrize("first_release", [False, True])
def test_two_corrections_of_an_approved_rule_both_hold(repo, first_release):
    rule = repo.new("learn", "Run the linter")
    repo.ok("approve", rule)
    on_two_branches(
        repo,
        lambda: repo.ok("edit", rule, "--text", "Run ruff"),
        lambda: repo.ok("edit", rule, "--title", "Lint"),
    )
    if first_release:
        as_the_first_release_wrote_it(repo)
    assert "**Lint**: Run ruff" in rendered(repo)
    assert repo.json("inbox") == []


def test_a_correction_does_not_carry_over_into_another_lane(repo):
    warning = repo.new("avoid", "Mock it", "--why", "Bugs", "--instead", "Run it", "--approve")

    def correct():
        repo.ok("note", "done", "Other work")
        repo.ok("edit", warning, "--text", "Mock the database")

    on_two_branches(repo, lambda: repo.ok("move", warning, "rule"), correct)
    assert "Mock the database" not in rendered(repo)


def test_a_pin_that_a_merge_rewords_is_unverified_again(repo):
    pin = repo.new("pin", "Freeze the schema", "--on", "branch:right")
    on_two_branches(
        repo, lambda: repo.ok("approve", pin), lambda: repo.ok("edit", pin, "--text", "Drop it")
    )
    assert hook(repo, "") == "## Pinned\n- Drop it (unverified)\n"
    repo.ok("approve", pin)
    assert hook(repo, "") == "## Pinned\n- Drop it\n"


def test_undoing_an_edit_does_not_approve_the_words_before_it(repo):
    rule = repo.new("learn", "Skip the linter")
    repo.ok("edit", rule, "--text", "Run the linter")
    edit = repo.json("log")[0]["id"]
    repo.ok("approve", rule)
    repo.ok("undo", edit)
    assert (repo.status(rule), "linter" in rendered(repo)) == ("proposed", False)


def test_the_end_of_a_losing_chain_of_successors_is_in_the_inbox(repo):
    old, chain = repo.new("learn", "Old", "--approve"), []

    def lose():
        chain.append(repo.new("supersede", old, "Loser"))
        chain.append(repo.new("supersede", chain[0], "Second loser"))

    def win():
        for number in range(3):
            repo.ok("remember", f"Fact {number}", "--approve")
        repo.ok("supersede", old, "Winner")

    on_two_branches(repo, lose, win)
    assert [item["id"] for item in repo.json("inbox")] == [chain[1]]
    assert "loser" not in rendered(repo).lower()
    winner = repo.id_of("Winner")
    assert f"supersede {winner[:8]} --with" in repo.refused("approve", chain[1])
    repo.ok("supersede", winner, "--with", chain[1])
    assert ("Second loser" in rendered(repo), repo.json("inbox")) == (True, [])
