"""What harvests add to a rule's count of repeats."""

from tests.harvest.support import typed


def test_a_rule_counts_the_conversations_in_which_it_was_typed_again(repo, claude):
    rule = repo.new("learn", "Always sign the release tags.", "--approve")
    for words in ("Always sign the release tags.", "Never push an unverifiable ref."):
        claude.twice(lambda words=words: [typed(words)])
    found = {one["lane"]: one["id"] for one in repo.json("harvest")}
    assert repo.json("show", rule)["you_repeated"] == 2
    repo.ok("reject", found["rule"], "--covered-by", rule)
    shown = repo.json("show", rule)
    assert (shown["you_repeated"], shown["proposed_again"]) == (4, 0)
