"""Trying a guard on past conversations, and harvest's offer of one."""

import json

import zstandard

from tests.guards.support import refusal
from tests.harvest.support import as_lines, failed, now, ran, tool, typed

CHECK = ("--before", "git commit", "--require", "make test")


def tried(repo, *flags):
    rule = repo.new("learn", "Keep to the agreement", "--approve")
    return [call["call"] for call in repo.json("guard", rule, *flags, "--dry-run")["calls"]]


def rollout(homes, repo, *payloads, suffix=""):
    meta = {"id": "c1", "cwd": str(repo.root), "git": {"branch": "main"}}
    rows = [("session_meta", meta), *payloads]
    data = as_lines({"timestamp": now(), "type": k, "payload": p} for k, p in rows).encode()
    path = homes["CODEX_HOME"] / f"sessions/2026/01/01/rollout-1.jsonl{suffix}"
    path.parent.mkdir(parents=True)
    path.write_bytes(zstandard.compress(data) if suffix else data)
    return path


def wrapped(call, script):
    item = {"type": "custom_tool_call", "name": "exec", "call_id": call, "input": script}
    return "response_item", item


def test_a_dry_run_lists_the_calls_and_attaches_nothing(repo, claude):
    rule = repo.new("learn", "Never commit to main", "--approve")
    claude.conversation(
        ran("git commit -m one", gitBranch="main"), ran("git commit -m two", gitBranch="topic")
    )
    claude.conversation(ran("git checkout main && git commit -m three", gitBranch="topic"))
    before = repo.snapshot()
    said = repo.ok("guard", rule, "--dry-run").out
    assert "would have stopped 2 calls in 2 conversations" in said
    assert "-m one" in said and "-m two" not in said
    assert repo.snapshot() == before and not refusal(repo, "git commit")


def test_a_subagents_edit_counts_for_its_parent(repo, claude):
    parent = claude.conversation(ran("git commit -m clean"))
    child = parent.with_suffix("") / "subagents/agent-1.jsonl"
    child.parent.mkdir(parents=True)
    edit = {"file_path": str(repo.root / "a.py")}
    claude.go_on(child, tool("Edit", edit, isSidechain=True, sessionId=parent.stem))
    claude.go_on(parent, ran("git commit -m early"), failed("make test", "no"), ran("git commit"))
    assert tried(repo, *CHECK) == ["git commit -m early"]
    assert tried(repo, "--edit", "*.py") == ["edit a.py"]


def test_codexs_wrapped_commands_count_once_also_in_a_compressed_transcript(repo, homes):
    done = {"type": "CommandExecution", "id": "exec-1", "command": ["sh", "-c", "git commit"]}
    change = {"type": "patch_apply_end", "call_id": "p", "changes": {str(repo.root / "a.py"): {}}}
    path = rollout(
        homes,
        repo,
        wrapped("a", 'text(await tools.exec_command({cmd:"git commit"}))'),
        ("event_msg", {"type": "item_completed", "item": done}),
        ("event_msg", change),
        wrapped("b", "await tools.exec_command({'cmd': 'ls\\ngit commit -m \\'b\\''})"),
        wrapped("c", f"tools.exec_command({json.dumps({'cmd': 'git commit -a', 'workdir': '/'})})"),
        suffix=".zst",
    )
    on_main = ("--run", "git commit", "--on-branch", "main", "--deny")
    assert tried(repo, *on_main) == ["ls git commit -m 'b'", "git commit"]
    assert tried(repo, *CHECK) == ["ls git commit -m 'b'"]
    assert "Read 1 transcript" in repo.ok("harvest").err
    path.write_bytes(b"damaged")
    assert "Cannot read" in repo.run("harvest", path).err


def test_harvest_offers_a_guard_for_a_broken_rule_in_private(repo, claude):
    rule = repo.new("learn", "Never run `git stash`", "--approve")
    repo.ok("learn", "Never run `git rebase`", "--approve")
    claude.conversation(ran("git stash -m private-words"))
    (offer,) = repo.json("harvest")
    assert offer["kind"] == "guard" and "1 call in 1 conversation" in offer["summary"]
    assert repo.json("harvest") == [] and not refusal(repo, "git stash")
    repo.ok("approve", offer["id"])
    assert refusal(repo, "git stash")
    logged = (repo.root / ".curator/log").rglob("*.json")
    assert not any(b"private-words" in file.read_bytes() for file in logged)
    repo.ok("undo")
    assert repo.status(offer["id"]) == "proposed" and not refusal(repo, "git stash pop")
    repo.ok("guard", rule, "--run", "git stash drop")
    assert repo.json("inbox") == []
    repo.ok("undo")
    repo.ok("reject", offer["id"])
    assert repo.json("harvest") == []


def test_what_a_rule_says_already_is_counted_and_not_proposed(repo, claude):
    branch = repo.new("learn", "Never work on main", "--approve")
    python = repo.new("learn", "Use python3, never python", "--approve")
    missing = "python: command not found"
    claude.twice(lambda: [failed("python a.py", missing, 127), ran("python3 a.py")])
    claude.twice(lambda: [typed("No, don't commit to main! Always use a branch.")])
    found = {one["repeats"]: one["lane"] for one in repo.json("harvest")}
    assert found == {branch: "note", python: "note"}
    assert repo.json("show", branch)["you_repeated"] == 2


def test_guidance_that_was_approved_in_other_words_is_a_repeat(repo, claude):
    claude.conversation(typed(words := "From now on, always sign the release tags."))
    (first,) = repo.json("harvest")
    repo.ok("edit", first["id"], "--text", "Versions need a GPG signature")
    (rule,) = repo.json("approve", first["id"])
    claude.twice(lambda: [typed(words)])
    assert [one["repeats"] for one in repo.json("harvest")] == [rule["id"]]


def test_a_correction_in_another_language_is_offered_once_it_repeats(repo, claude):
    lasting = ["npmではなくpnpmを使ってください。", "Benutze immer pnpm statt npm im Projekt"]
    for _ in range(3):
        assert repo.json("harvest", "--dry-run") == []
        claude.conversation(*map(typed, [*lasting, "続けて", "commit and push it all now"]))
    assert sorted(repo.texts("harvest")) == sorted(lasting)


def test_powershell_commands_are_harvested(repo, claude):
    error = "Exit code 1\npython3: The term 'python3' is not recognized as a name of a cmdlet"
    claude.twice(
        lambda: [
            tool("PowerShell", {"command": r"python3 src\a.py"}, error, True),
            tool("PowerShell", {"command": r"python src\a.py"}),
        ]
    )
    assert repo.texts("harvest") == ["Use `python`, not `python3`, which fails here."]


def test_a_compressed_transcript_that_was_cut_short_is_named(repo, homes):
    path = rollout(homes, repo, suffix=".zst")
    path.write_bytes(path.read_bytes()[:-10])
    assert "was cut short" in repo.run("harvest", str(path)).err
