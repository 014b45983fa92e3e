"""Proposals that resemble a rejected one, or another that is waiting, and disputes."""

from curator_tui import Curator
from curator_tui.serve.tools import TOOLS

LINES, AGAIN = "Keep lines under 100 characters", "Limit lines to 100 chars"


def details(repo):
    return {item["id"]: item["detail"] for item in reversed(repo.json("inbox"))}


def call(repo, tool, **arguments):
    with Curator.open(repo.root) as curator:
        return TOOLS[tool].run(curator, arguments)


def test_a_rewording_of_what_was_rejected_says_so_with_the_reason(repo):
    earlier = repo.new("learn", LINES)
    repo.ok("reject", earlier, "--why", "Ruff decides")
    reply = call(repo, "learn", text=AGAIN)
    for said in (reply["resembles"], details(repo)[reply["id"]], repo.ok("show", reply["id"]).out):
        assert f"{earlier[:8]}, which was rejected" in said
        assert "Ruff decides" in said
    assert LINES not in str(reply)


def test_two_that_wait_name_each_other_until_one_is_decided(repo):
    one, other, apart = (repo.new("learn", text) for text in (LINES, AGAIN, "Keep logs for 9 days"))
    said = details(repo)
    assert f"{other[:8]}, which is waiting" in said[one]
    assert f"{one[:8]}, which is waiting" in said[other]
    assert "resembles" not in said[apart]
    repo.ok("approve", one)
    assert "resembles" not in details(repo)[other]


def test_a_rewording_of_what_was_covered_names_the_cover(repo):
    rule = repo.new("learn", "Let the formatter wrap", "--approve")
    repo.ok("reject", repo.new("learn", LINES), "--covered-by", rule)
    assert f"{rule[:8]} already covers" in call(repo, "learn", text=AGAIN)["resembles"]


def test_the_opposite_of_what_was_rejected_does_not_resemble_it(repo):
    repo.ok("reject", repo.new("learn", "Squash commits before merging"))
    assert "resembles" not in call(repo, "learn", text="Never squash commits before merging")


def test_a_private_reason_stays_out_of_the_reply(repo):
    repo.ok("reject", repo.new("learn", LINES, "--private"), "--why", "My screen is wide")
    assert "screen" not in call(repo, "learn", text=AGAIN)["resembles"]


def test_a_dispute_names_its_entry_and_follows_it_to_its_successor(repo):
    rule = repo.new("learn", "Never work on main", "--approve")
    assert "ffff" in repo.refused("note", "dispute", "It is slow", "--about", "ffff")
    note = repo.json("note", "dispute", "It is slow", "--about", rule[:6].upper())
    assert note["about"] == rule
    assert repo.json("inbox")[0]["related"] == [rule]
    repo.ok("supersede", rule, "Work on a branch")
    assert "Work on a branch" in repo.ok("show", note["id"]).out


def test_an_agent_that_names_no_entry_is_given_the_closest(repo):
    rule = repo.new("learn", "Never work on main", "--approve")
    reply = call(repo, "note", kind="dispute", text="The hotfix had to go on main")
    assert reply["may_be_about"]["id"] == rule
    assert "may_be_about" not in call(repo, "note", kind="done", text="The hotfix is on main")
