"""Memory by agent and by user."""

from tests.serve.test_protocol import call, exchange, request, text_of


def outcome(repo, agent, task, strategy, result="--success"):
    repo.ok("outcome", task, result, "--agent", agent, "--strategy", strategy)


def test_an_agents_own_outcomes_come_first_and_own_leaves_the_others_out(repo):
    outcome(repo, "claude-code", "Migrate the fares table in a late night window", "one batch")
    outcome(repo, "Codex", "Migrate the fares table", "copy and swap", "--failure")
    repo.ok("heuristic", "Migrate a table with its fares locked", "--approve")

    def recalled(*flags):
        found = repo.json("recall", "migrate the fares table", *flags)
        return [one["agent"] for one in found["outcome"]], len(found["heuristic"])

    assert recalled() == (["Codex", "claude-code"], 1)
    assert recalled("--agent", "claude") == (["claude-code", "Codex"], 1)
    assert recalled("--agent", "codex-mcp-client", "--own") == (["Codex"], 1)
    assert "--agent" in repo.refused("recall", "fares", "--own")


def test_a_heuristic_says_whose_outcomes_formed_it(repo):
    for agent in ("claude", "claude-code", "codex"):
        outcome(repo, agent, "Fix a flaky test", "freeze the clock")
    (heuristic,) = repo.json("list", "heuristic")
    assert heuristic["agents"] == ["claude", "codex"]
    repo.ok("approve", heuristic["id"])
    own = ("recall", "freeze the clock", "--own", "--agent")
    assert "from the outcomes of claude, codex" in repo.ok(*own, "codex").out
    assert repo.ok(*own, "gemini").out == ""
    outcome(repo, "gemini", "Fix a flaky test", "freeze the clock", "--failure")
    assert "from the outcomes of claude, codex, gemini" in repo.ok(*own, "gemini").out


def test_stats_charts_success_by_agent(repo):
    outcome(repo, "claude", "One", "a")
    outcome(repo, "claude-code", "Two", "b", "--failure")
    outcome(repo, "codex", "Three", "c")
    rates = [(row["agent"], row["success_rate"]) for row in repo.json("stats")["agents"]]
    assert rates == [("claude", 0.5), ("codex", 1.0)]
    chart = repo.ok("stats").out.partition("Success rate by agent")[2].splitlines()
    assert "claude" in chart[1] and "50% of 2" in chart[1]


def test_opposed_preferences_each_name_their_user(repo):
    repo.ok("prefer", "Always indent with tabs", "--user", "Ann", "--approve")
    repo.ok("prefer", "Never indent with tabs", "--user", "Bob", "--approve")
    repo.ok("prefer", "Indent four columns", "--approve")
    repo.ok("render")
    assert "- For Ann: Always indent with tabs\n- For Bob: Never" in repo.read("AGENTS.md")
    assert repo.json("lint") == []
    told = repo.ok("recall", "indent", "--user", "ann").out
    assert "For Ann: Always" in told and "four columns" in told and "Never" not in told
    assert "Ann" not in text_of(call(repo, "recall", {"task": "indent", "user": "Bob"}))

    repo.replace("AGENTS.md", "Always indent with tabs", "Always indent with hard tabs")
    repo.ok("render", "--accept-edits")
    assert "Always indent with hard tabs" in repo.texts("list")
    assert "- For Ann: Always indent with hard tabs\n" in repo.read("AGENTS.md")


def test_a_tool_can_write_to_the_private_or_global_store(repo):
    for scope in ("private", "global"):
        text_of(call(repo, "remember", {"text": f"A {scope} fact", "scope": scope}))
    assert [entry["scope"] for entry in repo.json("list")] == ["private", "global"]
    assert not repo.exists(".curator")
    assert "Choose from" in str(call(repo, "remember", {"text": "A fact", "scope": "team"}))


def test_a_tool_that_can_write_does_not_claim_to_be_read_only(repo):
    repo.ok("observe", "The badge counts items", "--product", "shop", "--approve")
    before = repo.snapshot()
    call(repo, "recall", {"product": "shop", "run": "r1", "step": 1})
    assert repo.snapshot() != before
    (reply,) = exchange(repo, request("tools/list"))
    hints = {t["name"]: t["annotations"].get("readOnlyHint") for t in reply["result"]["tools"]}
    assert hints["search"] and not hints["recall"]
