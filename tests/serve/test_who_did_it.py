"""An agent signs with its own name, and its verdicts wait for a person."""

import contextlib
import json

import pytest

from curator_tui.model.signatures import SIGNATURES
from tests.tui.driver import opened


@pytest.fixture
def as_agent(monkeypatch):
    @contextlib.contextmanager
    def in_its_shell(variable="CODEX_THREAD_ID"):
        with monkeypatch.context() as patch:
            patch.setenv(variable, "1")
            yield

    return in_its_shell


def waiting(repo):
    return {item["id"] for item in repo.json("inbox") if item["reason"] == "agent-verdict"}


@pytest.mark.parametrize("signature", SIGNATURES, ids=lambda signature: signature.agent)
def test_the_shell_and_mcp_give_one_name(repo, as_agent, signature):
    with as_agent(signature.variables[0]):
        repo.spawn("learn", "From the shell", input="")
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": signature.actor}}},
        {"id": 2, "method": "tools/call", "params": {"name": "learn", "arguments": {"text": "M"}}},
    ]
    repo.spawn("mcp", input="\n".join(map(json.dumps, requests)))
    repo.ok("learn", "From the person")
    assert [entry["actor"] for entry in repo.json("list")].count(signature.actor) == 2
    assert repo.json("log")[0]["actor"] == "Dev"


@pytest.mark.parametrize(("verdict", "status"), [("approve", "active"), ("reject", "rejected")])
@pytest.mark.parametrize("then", ["confirm", "the same verdict", "undo"])
def test_a_verdict_takes_effect_and_waits_for_a_person(repo, as_agent, verdict, status, then):
    rule = repo.new("learn", "Indent with tabs")
    with as_agent():
        repo.ok(verdict, rule)
        assert "Only a person" in repo.refused("confirm", rule)
        repo.ok(verdict, rule)
    change = repo.json("log")[0]
    assert (repo.status(rule), change["actor"]) == (status, "codex-mcp-client")
    assert waiting(repo) == {rule}
    assert f"curator undo {change['id'][:8]}" in repo.json("inbox")[0]["detail"]
    commands = {"confirm": ("confirm", rule), "undo": ("undo", change["id"])}
    repo.ok(*commands.get(then, (verdict, rule)))
    assert (repo.status(rule), waiting(repo)) == ("proposed" if then == "undo" else status, set())
    repo.ok("show", rule)


def test_another_name_does_not_hide_an_agent(repo, as_agent, monkeypatch):
    monkeypatch.setenv("CURATOR_ACTOR", "bot")
    with as_agent():
        rule = repo.json("learn", "Indent with tabs", "--approve")
    assert (rule["actor"], waiting(repo)) == ("bot", {rule["id"]})


def test_an_agent_may_look_after_what_it_wrote_but_gives_no_verdict_if_so_set(repo, as_agent):
    rule = repo.new("learn", "Indent with tabs", "--approve")
    proposal, question = repo.new("learn", "Use npm"), repo.new("note", "blocked", "Which one?")
    assert "--refuse-verdicts" in repo.ok("connect", "codex", "--yes").out
    repo.ok("connect", "codex", "--yes", "--refuse-verdicts")
    with as_agent():
        own = repo.new("learn", "Use pnpn")
        repo.ok("edit", own, "--text", "Use pnpm")
        repo.ok("undo")
        repo.ok("resolve", repo.new("note", "blocked", "Never mind"))
        repo.ok("confirm", repo.new("observe", "The map is slow", "--product", "shop"))
        repo.ok("pin", "Careful", "--on", "branch:main")
        for command in (
            *(("approve", own), ("reject", proposal), ("deprecate", rule), ("resolve", question)),
            *(("edit", rule, "--text", "Spaces"), ("learn", "Mine", "--approve")),
            *(("move", own, "fact", "--approve"), ("answer", question, "That one")),
            *(("pin", "--entry", own, "--on", "branch:main"), ("purge", rule, "--yes")),
            ("undo", repo.json("log")[-1]["id"]),
        ):
            assert "Only a person" in repo.refused(*command), command
    assert waiting(repo) == set()
    repo.ok("approve", own)


@pytest.mark.parametrize(("verdict", "key"), [("approve", "a"), ("reject", "+")])
async def test_a_key_in_the_app_confirms_it(repo, as_agent, verdict, key):
    rule = repo.new("learn", "Indent with tabs")
    with as_agent():
        repo.ok(verdict, rule)
    status = repo.status(rule)
    async with opened(repo) as ui:
        await ui.see("Decided by an agent")
        await ui.press(key)
        await ui.see("The inbox is clear")
    assert repo.status(rule) == status
