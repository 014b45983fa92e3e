import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator_tui.review.comments import read_comment, without_prefix


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("[context] decision: use cents", "decision"),
        ("  [CONTEXT]  Error : it broke", "error"),
        ("[Context] blocker: no key", "blocker"),
        ("[context] just so you know", "context"),
        ("[contxt] finding: a typo", "flagged"),
        ("[outcome] success:maybe", "flagged"),
        ("[outcome] it went fine", "flagged"),
        ("[content] is another word", "plain"),
        ("Looks good to me", "plain"),
    ],
)
def test_a_comment_is_kept_as_written_with_its_kind(repo, text, kind):
    entry = repo.json("comment", "FB-1", text)
    assert (entry["lane"], entry["kind"], entry["text"]) == ("comment", kind, text.strip())
    assert len(repo.json("inbox")) == (kind == "flagged")


def test_an_outcome_comment_is_an_outcome_tied_to_its_issue(repo):
    text = (
        "[Outcome] SUCCESS:false reason:the approach: was too slow approach:big-bang duration:2hr"
    )
    entry = repo.json("comment", "FB-1", text + " complexity:High")
    keys = ("lane", "issue", "success", "duration", "complexity")
    assert [entry[key] for key in keys] == ["outcome", "FB-1", False, 7200, "high"]
    later = repo.json(
        "comment", "FB-1", "[outcome] success:true approach:small steps reason:it is safe"
    )
    assert (later["strategy"], later["reason"]) == ("small steps", "it is safe")


def test_mending_a_near_miss_reads_it_again(repo):
    comment = repo.new("comment", "FB-1", "[contxt] finding: slow")
    assert repo.json("edit", comment, "--text", "[context] finding: slow")["kind"] == "finding"
    assert repo.json("inbox") == []


def test_a_promotion_links_back(repo):
    comment = repo.new("comment", "FB-1", "[context] decision: keep cents because floats round")
    entry = repo.json("promote", comment)
    assert (entry["lane"], entry["text"], entry["why"]) == (
        "decision",
        "Keep cents",
        "floats round",
    )
    assert entry["evidence"] == [comment]
    assert "--instead" in repo.refused("promote", comment, "anti-pattern")


PARTS = [
    "[outcome]",
    "[context]",
    "success:",
    "true",
    "duration:",
    "9",
    "reason:",
    '"',
    " ",
    "\n",
    "é",
]


@given(st.lists(st.sampled_from(PARTS), min_size=1).map("".join))
def test_any_comment_is_read(text):
    assert read_comment(text)["lane"] in ("comment", "outcome")
    assert without_prefix(text)
