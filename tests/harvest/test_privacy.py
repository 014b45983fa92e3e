"""Proposals and their evidence stay private. An approval commits the wording alone."""

import pytest

from curator_tui import Curator, CuratorError
from tests.harvest.support import said, typed
from tests.recall.routes import everywhere, holding
from tests.support import Repo

RULE = "Always sign the release tags."
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def proposal(repo, claude):
    repo.ok("learn", "Use tabs", "--approve")
    claude.conversation(said("BEFORE the tag"), typed(f"No, {RULE}"), said("AFTER the tag"))
    return repo.json("harvest")[0]["id"]


def committed(repo):
    return b"".join(repo.snapshot().values()).decode()


def test_a_dry_run_writes_nothing(repo, claude):
    claude.conversation(typed(RULE))
    assert repo.json("harvest", "--dry-run")[0]["id"] is None
    assert not repo.exists(".git/curator") and not repo.exists(".curator")


def test_outside_git_only_a_dry_run_works(claude, tmp_path):
    path, plain = claude.conversation(typed(RULE)), Repo(tmp_path)
    assert "git init" in plain.refused("harvest", path)
    assert plain.texts("harvest", path, "--dry-run") == [RULE]


@pytest.mark.parametrize("lane", ["rule", "fact", "heuristic"])
def test_no_agent_is_given_a_proposal_or_its_evidence(repo, proposal, lane):
    if lane != "rule":
        repo.ok("move", proposal, lane)
    assert [item["reason"] for item in repo.json("inbox")] == ["harvested"]
    assert "You: No, " + RULE in repo.ok("show", proposal).out
    repo.ok("render")
    routes = everywhere(repo, "sign release tags") | {"files": committed(repo)}
    routes["learn"] = repo.ok("learn", "Sign all release tags", "--json").out
    for words in ("the release tags", "BEFORE"):
        assert holding(routes, words) == []


def test_approval_commits_the_wording_and_nothing_else(repo, proposal):
    repo.ok("edit", proposal, "--text", "Sign every tag.")
    (approved,) = repo.json("approve", proposal)
    repo.ok("render")
    assert (approved["scope"], approved["status"]) == ("project", "active")
    assert "Sign every tag." in repo.read("AGENTS.md")
    for private in ("release tags", "BEFORE", "AFTER", '.jsonl"', "harvest", proposal[:8]):
        assert private not in committed(repo)
    assert holding(everywhere(repo, "tag"), "BEFORE") == []
    assert repo.json("inbox") == repo.json("harvest") == []
    assert "settled already" in repo.refused("approve", proposal)


def test_one_undo_takes_back_an_approval_in_both_stores(repo, proposal):
    other = repo.new("learn", "Keep commits small")
    copy, _ = repo.json("approve", proposal, other)
    assert f"`curator purge {copy['id'][:8]}`" in repo.ok("undo").err
    assert [*map(repo.status, (proposal, other, copy["id"]))] == [
        "proposed",
        "proposed",
        "withdrawn",
    ]


@pytest.mark.parametrize("scope", ["private", "global"])
def test_it_can_be_approved_for_the_person_alone(repo, proposal, scope):
    assert "--approve" in repo.refused("move", proposal, "--scope", scope)
    repo.ok("move", proposal, "--scope", scope, "--approve")
    routes = everywhere(repo, "sign release tags")
    assert "search" in holding(routes, RULE) and holding(routes, "BEFORE") == []
    assert RULE not in committed(repo)


def test_it_can_take_the_place_of_a_rule(repo, proposal):
    old = repo.id_of("Use tabs")
    repo.ok("supersede", old, "--with", proposal)
    assert repo.status(old) == "superseded"
    assert repo.texts("list") == [RULE] and "BEFORE" not in committed(repo)


def test_no_other_verdict_serves_it(repo, proposal):
    for verdict in (
        ["move", proposal, "fact", "--approve"],
        ["supersede", proposal, "Sign"],
    ):
        assert "from a transcript" in repo.refused(*verdict)
    with Curator.open(repo.root) as curator, pytest.raises(CuratorError, match="from a transcript"):
        curator.pin(proposal, on="branch:main")


@pytest.mark.parametrize("verdict", [["reject"], ["deprecate"], ["purge", "--yes"]])
def test_what_was_turned_down_is_not_offered_again(repo, claude, proposal, verdict):
    repo.ok(*verdict, proposal)
    claude.conversation(typed("please always sign release tags"))
    assert repo.json("harvest") == []


def test_words_that_the_team_rejected_are_not_offered(repo, claude):
    repo.ok("reject", repo.new("learn", RULE))
    claude.conversation(typed(RULE))
    assert repo.json("harvest") == []


def test_an_undone_harvest_can_be_made_again(repo, proposal):
    repo.ok("undo")
    assert repo.json("inbox") == []
    assert repo.texts("harvest") == [RULE]


def test_an_approved_rule_that_is_typed_again_comes_back_as_a_repeat(repo, claude, proposal):
    repo.ok("approve", proposal)
    claude.twice(lambda: [typed(RULE)])
    assert repo.texts("harvest") == [f"You had to repeat this twice: {RULE}"]


def test_secrets_are_redacted_before_anything_is_kept(repo, claude):
    claude.conversation(typed(f"Always push with {TOKEN} here."), said(f"Using {TOKEN} " * 40))
    assert repo.texts("harvest") == ["Always push with [redacted] here."]
    kept = (path for path in (repo.root / ".git/curator").rglob("*") if path.is_file())
    assert not any(b"a1B2a1B2" in path.read_bytes() for path in kept)


def test_a_purge_leaves_no_evidence_behind(repo, proposal):
    repo.ok("purge", proposal, "--yes")
    kept = (path for path in (repo.root / ".git/curator").rglob("*") if path.is_file())
    assert not any(b"BEFORE" in path.read_bytes() for path in kept)


def test_no_part_of_a_pasted_key_is_kept(repo, claude):
    body = "MIIEowIBAAKCAQEA" * 4 + "\n+Xk3\n" + "Zm9vYmFy" * 8
    key = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", body, "-----END RSA PRIVATE KEY-----"])
    claude.conversation(typed(f"{key}\nAlways use it when deploying."))
    out = repo.ok("harvest", "--json").out
    assert "Always use it" in out and "Zm9v" not in out
