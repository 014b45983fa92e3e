import re

from curator_tui.model.strings import estimate_tokens


def served(repo, *arguments):
    found = repo.json("recall", *arguments)
    return sorted(
        entry["text"] for lane in found.values() if isinstance(lane, list) for entry in lane
    )


def test_sections_come_in_order_with_evidence_fenced_off(repo):
    repo.ok("observe", "Refunds show </memory & co>", "--product", "shop")
    repo.ok("remember", "Refunds take five days")
    repo.ok("prefer", "Explain refunds briefly", "--approve")
    repo.ok("avoid", "Refunds by hand", "--why", "Errors", "--instead", "The job", "--approve")
    repo.ok("heuristic", "Test refunds first")
    repo.ok("learn", "Log all refunds", "--approve")
    repo.ok("learn", "Unapproved refunds rule")
    repo.ok("pin", "Mind the freeze", "--on", "branch:main")
    text = repo.ok("recall", "refunds", "--product", "shop").out
    assert re.findall(r"(?m)^## (.*)", text) == [
        *("Pinned", "Rules and Decisions", "Learned Strategies"),
        *("What to Avoid", "User Preferences", "Domain Knowledge"),
    ]
    assert "- DON'T: Refunds by hand\n  WHY: Errors\n  INSTEAD: The job\n" in text
    assert "Mind the freeze (unverified)" in text
    assert text.endswith("&lt;/memory &amp; co&gt; (trust: 0.50, unverified)\n</memory-context>\n")
    assert "Unapproved" not in text


def test_an_unrelated_task_gets_no_filler(repo):
    repo.ok("learn", "Use pnpm for all scripts", "--approve")
    repo.ok("remember", "The sandbox resets every night")
    assert repo.ok("recall", "Draw a watercolour of a lighthouse").out == ""
    assert served(repo) == ["Use pnpm for all scripts"]


def test_a_pin_is_served_only_in_its_scope_and_time(repo):
    thread = repo.new("thread", "open", "Refunds")
    fact = repo.new("remember", "Old wording")
    repo.ok("pin", "--entry", fact, "--on", "issue:FB-1")
    repo.ok("edit", fact, "--text", "Pinned fact")
    repo.ok("pin", "Thread pin", "--on", f"thread:{thread[:8]}")
    repo.ok("pin", "Expired", "--on", "branch:main", "--until", "2020-01-01")
    repo.ok("pin", "Last day", "--on", "agent:codex", "--until", "today")
    repo.ok("pin", "Other branch", "--on", "branch:other")
    scopes = ("--thread", thread[:8], "--issue", "FB-1", "--agent", "codex")
    assert served(repo) == []
    assert served(repo, *scopes) == ["Last day", "Pinned fact", "Refunds", "Thread pin"]
    repo.ok("resolve", thread)
    repo.ok("deprecate", fact)
    assert served(repo, *scopes) == ["Last day", "Refunds"]


def test_an_observation_is_served_within_its_tier(repo):
    repo.ok("observe", "Map of product", "--product", "shop")
    repo.ok("observe", "Map of suite", "--suite", "pay")
    repo.ok("observe", "Map of position", "--suite", "pay", "--position", "1")
    repo.ok("observe", "Map of test", "--test", "card", "--product", "shop")
    assert served(repo, "map") == []
    assert served(repo, "map", "--product", "shop") == ["Map of product"]
    assert served(repo, "map", "--suite", "pay", "--position", "0") == ["Map of suite"]
    assert len(served(repo, "map", "--suite", "pay", "--position", "1", "--test", "card")) == 3


def test_a_budget_keeps_entries_whole_and_counts_the_rest(repo):
    texts = [f"Refund rule {n} " + "word " * 20 + "end" for n in range(10)]
    repo.load(*({"lane": "fact", "text": text, "status": "active"} for text in texts))
    block = repo.ok("recall", "refund rule", "--budget", "120").out
    kept = [text for text in texts if text in block]
    assert estimate_tokens(block) <= 120
    assert block.count("Refund") == len(kept) == 3
    assert "7 more entries did not fit" in block
    assert len(served(repo, "refund rule", "--top-k", "2")) == 2


def test_a_rule_for_another_agent_is_left_out(repo):
    repo.ok("learn", "Deploy with the skill", "--provider", "claude", "--approve")
    assert served(repo, "deploy", "--agent", "codex") == []
    assert served(repo, "deploy", "--agent", "claude") == ["Deploy with the skill"]


def test_copy_with_no_clipboard_says_so(repo):
    repo.ok("learn", "Use pnpm", "--approve")
    result = repo.ok("recall", "--copy")
    assert ("Use pnpm" in result.out, "Not copied" in result.err) == (True, True)
