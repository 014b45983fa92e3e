"""What a branch's memory looks like to git, and to whoever reviews it."""

import shlex

import pytest

from tests.support import CURATOR, Repo, needs_git_to_run_curator, on_two_branches


@pytest.fixture
def branch(repo):
    repo.ok("learn", "Base", "--approve")
    repo.ok("render")
    repo.commit()
    repo.git("switch", "--create", "topic")
    return repo


def store_changes(repo):
    return repo.git("diff", "--name-status", "main", "HEAD", "--", ".curator").splitlines()


@pytest.mark.parametrize(
    "ending",
    [["round finish"], ["render --stage"], ["render --stage", "round finish", "render --stage"]],
)
def test_a_round_adds_one_file_and_can_still_be_undone(branch, ending):
    for n in range(10):
        branch.ok("note", "done", f"Step {n}")
        branch.ok("approve", branch.new("learn", f"Rule {n}"))
    before = branch.json("log")
    for command in ending:
        branch.ok(*command.split())
    branch.commit()
    assert [line[0] for line in store_changes(branch)] == ["A"]
    assert branch.json("log")[-len(before) :] == before
    branch.ok("undo", before[0]["id"])
    assert branch.status(branch.id_of("Rule 9")) == "proposed"


def test_a_round_closes_even_if_it_cannot_be_packed(branch):
    branch.ok("note", "done", "A step")
    branch.write(".curator/log/packs", "a file is in the way")
    assert "A step" in branch.ok("round", "finish").out
    assert branch.json("log")[0]["verb"] == "round"


def test_finishing_a_round_leaves_staged_files_alone(branch):
    branch.ok("learn", "One")
    branch.ok("learn", "Two")
    branch.git("add", "--all")
    branch.ok("round", "finish")
    assert branch.git("diff", "--name-only") == ""


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_staging_during_a_merge_leaves_the_other_branchs_files_alone(branch, how):
    branch.ok("learn", "One")
    branch.ok("learn", "Two")
    branch.commit()
    theirs = set(branch.git("ls-files").split())
    branch.git("switch", "main")
    branch.git("merge", how, "--no-commit", "topic")
    branch.ok("render", "--stage")
    assert theirs <= set(branch.git("ls-files").split())


def test_other_worktrees_see_a_packed_round_until_it_is_reverted(branch, tmp_path):
    branch.git("worktree", "add", tmp_path / "linked", "main")
    linked = Repo(tmp_path / "linked")
    branch.ok("note", "blocked", "Stuck")
    branch.ok("round", "finish")
    branch.commit()
    assert linked.texts("inbox") == ["Stuck"]
    branch.git("revert", "--no-edit", "HEAD")
    assert linked.texts("inbox") == branch.texts("inbox") == []


@pytest.mark.parametrize("size", [40, 400])
def test_both_branches_compact_and_one_imports(repo, size):
    def load(batch):
        words = "the ferry leaves from the north pier unless the wind is strong"
        repo.load(*({"lane": "fact", "text": f"{batch} {n}: {words}"} for n in range(size)))

    load("Old")
    on_two_branches(repo, lambda: repo.ok("compact"), lambda: (repo.ok("compact"), load("New")))
    assert len(repo.json("list")) == 2 * size


@pytest.mark.parametrize(("verdict", "lines"), [("reject", 1), ("approve", 2)])
def test_a_line_that_comes_before_its_entry_waits_for_a_verdict(branch, verdict, lines):
    """Approving it makes a second entry, which the merge shows to be a duplicate."""
    for text in ("Sign every tag", "Round fares down"):
        branch.ok("learn", text, "--approve")
        branch.ok("render")
        branch.commit()
    branch.git("switch", "main")
    branch.git("checkout", "topic", "--", "AGENTS.md")
    assert "hand edit" in branch.run("render").err
    assert "Sign every tag" in branch.read("AGENTS.md")
    branch.ok(verdict, *(e["id"] for e in branch.json("list") if e["status"] == "proposed"))
    branch.ok("render")
    branch.commit()
    branch.git("merge", "--no-edit", "topic", check=False)
    branch.ok("render")
    assert branch.read("AGENTS.md").count("Sign every tag") == lines
    assert ("duplicate" in branch.run("lint").out) == (verdict == "approve")


def test_git_sees_no_rename_between_changes_of_the_same_shape(repo):
    def write(batch):
        for n in range(25):
            repo.ok("approve", repo.new("learn", f"{batch} rule {n:02}"))

    write("Old")
    repo.commit()
    repo.ok("compact")
    write("New")
    repo.commit()
    statuses = repo.git("diff", "--name-status", "--find-renames", "HEAD~").splitlines()
    assert {line[0] for line in statuses} == {"A", "D"}
    assert not any(b"padding" in data for data in repo.snapshot().values())


def test_a_range_reads_as_markdown_from_any_checkout(repo):
    old, reworded = (repo.new("learn", text, "--approve") for text in ("Use npm", "Tag it"))
    repo.ok("learn", "Untouched", "--approve")
    repo.commit()
    repo.git("switch", "--create", "topic")
    repo.ok("supersede", old, "Use pnpm")
    repo.ok("edit", reworded, "--text", "Sign the tag")
    repo.ok("learn", "Hidden <!-- words -->", "--why", "It is faster")
    repo.ok("compact")
    repo.commit()
    repo.git("switch", "main")
    repo.ok("learn", "Later on main")
    repo.commit()
    out = repo.ok("log", "main..topic").out
    sections = dict(part.split("\n\n", 1) for part in out.split("\n## ")[1:])
    assert list(sections) == ["Now active (1)", "Changed (1)", "Proposed (1)", "Retired (1)"]
    assert sections["Now active (1)"].startswith("- Use pnpm (rule, active")
    assert "by Dev)\n  - was: Tag it" in sections["Changed (1)"]
    assert "Hidden \\<!--" in sections["Proposed (1)"]
    assert "It is faster" in sections["Proposed (1)"]
    assert sections["Retired (1)"].startswith("- Use npm (rule, superseded")
    found = {one["id"]: one for one in repo.json("log", "main...topic")}
    assert [found[reworded][end]["text"] for end in ("before", "after")] == [
        "Tag it",
        "Sign the tag",
    ]


def test_a_range_shows_a_revert_and_an_edit_of_the_log_but_no_purged_text(branch):
    secret = branch.new("remember", "The host is zanzibar")
    branch.commit()
    assert "zanzibar" in branch.ok("log", "main..").out
    branch.git("branch", "before")
    branch.git("revert", "--no-edit", "HEAD")
    assert "## Taken out (1)" in branch.ok("log", "before..").out
    branch.git("reset", "--hard", "before")
    branch.ok("purge", secret, "--yes")
    assert "zanzibar" not in branch.ok("log", "main..before").out
    for path in branch.root.glob(".curator/log/*/*/*.json"):
        path.write_text(path.read_text().replace('"Base"', '"Swapped"'))
    branch.commit()
    assert "was: Base" in branch.ok("log", "main..").out


def test_a_bad_range_is_named(branch):
    assert "no commit 'mian'" in branch.refused("log", "mian..HEAD")
    assert "--limit" in branch.refused("log", "main..", "--limit", "1")
    assert "No entry changes." in branch.ok("log", "main..").out


@needs_git_to_run_curator
def test_staging_from_a_worktrees_commit_hook_leaves_committed_files_alone(branch, tmp_path):
    branch.git("worktree", "add", tmp_path / "linked", "main")
    linked = Repo(tmp_path / "linked")
    hook = f"#!/bin/sh\n{shlex.join(CURATOR)} render --stage\n"
    branch.write(".git/hooks/pre-commit", hook).chmod(0o755)
    linked.ok("learn", "From the worktree", "--approve")
    linked.commit()
    changed = linked.git("diff", "--name-status", "--no-renames", "HEAD~", "--", ".curator/log")
    assert [line[0] for line in changed.splitlines()] == ["A"]
    assert "From the worktree" in linked.git("show", "HEAD:AGENTS.md")
