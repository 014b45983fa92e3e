import pytest

from curator_tui import Curator
from curator_tui.recall.wording import prompt_block
from tests.recall.routes import everywhere, holding


def test_a_round_is_summed_up_and_the_next_marks_what_is_new(repo):
    repo.ok("note", "done", "Refunds shipped")
    repo.ok("outcome", "Add refunds", "--success")
    repo.ok("approve", repo.new("learn", "Log refunds"))
    repo.ok("reject", repo.new("learn", "Skip tests"))
    repo.ok("note", "blocked", "Which currency?")
    before = repo.snapshot()
    repo.ok("round", "finish", "--dry-run")
    assert repo.snapshot() == before
    text = repo.ok("round", "finish").out
    for part in (
        *("# Round 1", "- Refunds shipped (Dev)", "- Succeeded: Add refunds", "Still to render"),
        *("- Approved rule: Log refunds", "(by Dev) was not adopted", "Which currency?"),
        "- codex: about 0 to 18 tokens (+18)",
    ):
        assert part in text
    repo.ok("note", "surprise", "Later")
    items = repo.json("inbox")
    assert [(item["text"], item["new"]) for item in items] == [
        ("Which currency?", False),
        ("Later", True),
    ]
    second = repo.json("round", "finish")
    assert (second["round"], second["done"], second["outcomes"], second["decided"]) == (
        2,
        [],
        [],
        [],
    )


def test_undoing_a_round_opens_it_again(repo):
    note = repo.new("note", "done", "Shipped")
    repo.ok("round", "finish")
    assert repo.status(note) == "resolved"
    repo.ok("undo")
    assert (repo.status(note), repo.json("round", "finish")["round"]) == ("active", 1)


@pytest.mark.parametrize("reason", [(), ("--why", "duplicate"), ("--covered-by",)])
def test_a_rejected_duplicate_does_not_read_as_the_opposite_policy(repo, reason):
    rule = repo.new("learn", "Only use uv", "--approve")
    repo.ok("round", "finish")
    reason += (rule,) if "--covered-by" in reason else ()
    repo.ok("reject", repo.new("learn", "Use uv for everything, never pip"), *reason)
    summary = repo.json("round", "finish")
    assert "pip" not in summary["markdown"] and "Rejected" not in summary["markdown"]
    assert ("still holds: Only use uv" in summary["markdown"]) == (rule in reason)
    assert summary["decided"][0]["wording"].startswith("Not in force (rejected). Neither")


def test_an_open_thread_is_open_and_each_thing_is_said_once(repo):
    old = repo.new("learn", "Wrap lines at 88 columns", "--approve")
    repo.ok("render")
    repo.ok("round", "finish")
    thread = repo.new("thread", "open", "Season tickets")
    repo.ok("answer", repo.new("note", "blocked", "Which currency?", "--thread", thread), "Euros")
    repo.ok("supersede", old, "Wrap lines at 100 columns")
    repo.ok("outcome", "Load the prices", "--failure")
    repo.ok("edit", repo.new("learn", "Log fares"), "--text", "Log refunds")
    summary = repo.json("round", "finish")
    text = summary["markdown"]
    assert "Season tickets" in text.partition("## Still open")[2]
    assert thread in [item["id"] for item in summary["open"]]
    once = ("Season tickets", "Which currency?", "Euros", "100 columns", "the prices", "refunds")
    assert [text.count(words) for words in once] == [1] * len(once)
    assert f"Approved rule, in place of {old[:8]}: Wrap lines at 100" in text
    assert "Kept" not in text and "88 columns" not in text


def test_the_change_in_tokens_is_the_same_whenever_the_files_were_rendered(repo):
    repo.write("AGENTS.md", "- Only use uv\n")
    repo.ok("bootstrap", "--yes")
    for rule in ("Log every refund with its reason", "Sign every tag"):
        before = repo.json("loads", "codex")["tokens"]
        repo.ok("learn", rule, "--approve")
        pending = repo.json("round", "finish", "--dry-run")["tokens"]
        repo.ok("render")
        after = repo.json("loads", "codex")["tokens"]
        assert repo.json("round", "finish")["tokens"] == pending
        assert pending["codex"] == {"before": before, "after": after} and after > before


@pytest.mark.parametrize("verdict", ["reject", "deprecate", "supersede"])
def test_words_that_no_longer_count_reach_no_agent_without_a_warning(repo, verdict):
    rule = repo.new("learn", "Never feed the kraken")
    if verdict != "reject":
        repo.ok("approve", rule)
        repo.ok("pin", "--entry", rule, "--on", "branch:main")
    repo.ok(verdict, rule, *(["Mind the gulls"] if verdict == "supersede" else []))
    routes = everywhere(repo, "feed kraken")
    with Curator.open(repo.root) as curator:
        routes["copy"] = prompt_block([curator.visible(curator.get(rule))])
    quoting = holding(routes, "Never feed the kraken")
    assert {"copy", "mcp search by status"} <= set(quoting)
    assert not {"hook", "recall", "mcp recall", "mcp brief", "brief for a chat"} & set(quoting)
    assert holding({name: routes[name] for name in quoting}, "nor their opposite") == quoting
    assert routes["copy"].startswith("## Not in force\n")


@pytest.mark.parametrize("first, second", [("1.", "2."), ("-", "-")])
def test_an_item_of_a_list_is_told_with_the_never_above_it(repo, first, second):
    text = f"Never do these:\n{first} Skip the linter\n{second} Push to main"
    rule = repo.new("learn", text, "--approve")
    repo.ok("round", "finish")
    repo.ok("reject", repo.new("learn", "Do not push to main"), "--covered-by", rule)
    covered = repo.ok("round", "finish").out
    assert f"Never do these: {second} Push to main" in covered
    repo.ok("supersede", rule, text.replace("Push to main", "Force a push"))
    replaced = repo.ok("round", "finish").out
    assert f"Never do these: {second} Force a push" in replaced
    assert "Skip the linter" not in covered + replaced


def test_the_summary_has_no_words_from_the_private_or_the_global_store(repo):
    cover = repo.new("learn", "Deploy from zanzibar", "--private", "--approve")
    repo.ok("reject", repo.new("learn", "Deploy from the office"), "--covered-by", cover)
    repo.ok("note", "blocked", "Where is zanzibar?", "--private")
    repo.ok("learn", "Holiday in zanzibar", "--global")
    summary = repo.ok("round", "finish", "--json").out
    assert "was not needed" in summary and "zanzibar" not in summary
