"""The verdict "already covered", and the counts that it adds up to."""

import pytest

AGAIN = "Use uv for everything, never pip"


@pytest.fixture
def rule(repo):
    return repo.new("learn", "Only use uv", "--approve")


def cover(repo, rule, text=AGAIN):
    proposal = repo.new("learn", text)
    repo.ok("reject", proposal, "--covered-by", rule[:8])
    return proposal


def proposed_again(repo, rule):
    return repo.json("show", rule)["proposed_again"]


def test_the_rule_counts_each_proposal_that_it_covers(repo, rule):
    assert proposed_again(repo, rule) == 0
    shown = repo.json("show", cover(repo, rule))
    assert (shown["status"], shown["covered_by"]) == ("rejected", rule)
    cover(repo, rule, "Install with uv")
    repo.ok("reject", repo.new("learn", "Install with pip"))
    assert proposed_again(repo, rule) == 2
    assert "Proposed again twice" in repo.ok("show", rule).out


def test_undo_and_approval_take_the_count_back(repo, rule):
    proposal = cover(repo, rule)
    repo.ok("undo")
    assert (repo.status(proposal), proposed_again(repo, rule)) == ("proposed", 0)
    repo.ok("reject", proposal, "--covered-by", rule)
    repo.ok("approve", proposal)
    repo.ok("reject", proposal)
    assert proposed_again(repo, rule) == 0


def test_a_successor_keeps_the_count(repo, rule):
    cover(repo, rule)
    assert proposed_again(repo, repo.new("supersede", rule, "Only ever use uv")) == 1


def test_whoever_proposes_it_again_is_told_the_rule_while_that_holds(repo, rule):
    cover(repo, rule)
    said = repo.refused("learn", AGAIN)
    assert f"already covered by {rule[:8]}: “Only use uv”" in said
    assert "rejected" not in said
    repo.ok("deprecate", rule)
    assert repo.status(repo.new("learn", AGAIN)) == "proposed"


def test_only_another_live_entry_can_cover(repo, rule):
    proposal = repo.new("learn", AGAIN)
    assert "itself" in repo.refused("reject", proposal, "--covered-by", proposal)
    assert "ffff" in repo.refused("reject", proposal, "--covered-by", "ffff")
    successor = repo.new("supersede", rule, "Only ever use uv")
    assert successor[:8] in repo.refused("reject", proposal, "--covered-by", rule)
    repo.ok("deprecate", successor)
    assert "deprecated" in repo.refused("reject", proposal, "--covered-by", successor)


def test_a_private_rule_leaves_no_words_in_the_projects_log(repo):
    own = repo.new("learn", "Walrus operators are banned", "--private", "--approve")
    cover(repo, own, "Do not assign inside conditions")
    assert proposed_again(repo, own) == 1
    assert not any(b"Walrus" in content for content in repo.snapshot().values())
