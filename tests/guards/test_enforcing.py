"""A guard's life: who attaches it, what the hook then does, and how it ends."""

import contextlib
import json
import subprocess
import sys

import pytest

from tests.guards.support import guarded, refusal, reply_to

PUSH = ("--run", "git push")


@pytest.fixture
def as_agent(monkeypatch):
    @contextlib.contextmanager
    def acting():
        with monkeypatch.context() as patch:
            patch.setenv("CLAUDECODE", "1")
            yield

    return acting


def waiting(repo):
    return [item for item in repo.json("inbox") if item["reason"] == "guard"]


def adopted(repo):
    repo.write("AGENTS.md", "# Shipping\n\n- Never run `git push`\n")
    repo.ok("bootstrap", "--yes")
    repo.ok("guard", rule := repo.id_of("Never run"), "--deny")
    return rule


def test_the_refusal_has_the_rules_words_and_heading_and_the_files_have_no_guard(repo):
    adopted(repo)
    assert 'Under "Shipping": Never run `git push`' in refusal(repo, "git push")
    assert refusal(repo, "git push")
    repo.ok("render", "--check")


def test_a_call_is_refused_once_and_counted_outside_git(repo):
    rule = guarded(repo, *PUSH)
    repo.git("add", "-A")
    token = "ghp_" + "a1B2" * 9
    assert refusal(repo, line := f"git push https://{token}@example.com/a")
    assert not reply_to(repo, "Bash", {"command": line, "description": "Again"})
    assert refusal(repo, "git push origin")
    assert refusal(repo, "git push origin", session_id="another")
    shown = repo.json("show", rule)
    assert shown["stopped"] == 3
    assert shown["latest_stops"][0]["call"] == "git push origin"
    assert "Stopped 3 calls" in (text := repo.ok("show", rule).out) and token not in text
    assert repo.git("diff", "--name-only") == repo.git("ls-files", "-o", "--exclude-standard") == ""


def test_two_hooks_that_see_one_call_count_it_once(repo):
    rule = guarded(repo, *PUSH, "--deny")
    assert all(refusal(repo, "git push", tool_use_id=name) for name in "aab")
    assert repo.json("show", rule)["stopped"] == 2


def test_a_rule_for_one_agent_stops_only_that_one(repo):
    repo.ok("edit", guarded(repo, *PUSH), "--provider", "codex")
    assert not refusal(repo, "git push")
    assert reply_to(repo, "Bash", {"command": "git push"}, "PreToolUse", "--agent", "codex")


def test_the_call_goes_ahead_if_the_refusal_cannot_be_recorded_or_a_guard_is_not_valid(repo):
    guarded(repo, *PUSH)
    (repo.root / ".git/curator/served.sqlite").mkdir(parents=True)
    rule = {"lane": "rule", "status": "active", "text": "Odd"}
    repo.plant(
        *(rule | {"guard": guard} for guard in ({"run": [5]}, {"run": {}}, {"edit": ["\\"]}))
    )
    assert not refusal(repo, "git push")


def test_a_call_that_no_guard_concerns_opens_no_database(repo):
    guarded(repo, *PUSH)
    refusal(repo, "ls")
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    run = [sys.executable, "-X", "importtime", "-m", "curator_tui", "hook"]
    done = subprocess.run(run, cwd=repo.root, input=json.dumps(event).encode(), capture_output=True)
    assert b"guards.enforcing" in done.stderr and b"sqlite3" not in done.stderr


@pytest.mark.parametrize(
    "ending", [["deprecate"], ["guard", "--remove"], ["move", "fact"]], ids=str
)
def test_it_ends_with_its_rule_and_undo_brings_it_back(repo, ending):
    rule = guarded(repo, *PUSH)
    repo.ok(ending[0], rule, *ending[1:])
    assert not refusal(repo, "git push")
    repo.ok("undo")
    assert refusal(repo, "git push")


def test_an_agents_try_waits_in_the_inbox(repo, as_agent):
    rule = repo.new("learn", "Leave pushing to people", "--approve")
    with as_agent():
        assert "no effect" in repo.ok("guard", rule, *PUSH, "--deny").out
        repo.ok("guard", rule, *PUSH, "--deny")
        (offer,) = repo.json("inbox")
        assert "only a person" in repo.refused("approve", offer["id"])
    assert not refusal(repo, "git push")
    repo.ok("approve", offer["id"])
    with as_agent():
        repo.ok("guard", rule, "--remove")
    assert refusal(repo, "git push")
    repo.ok("reject", waiting(repo)[0]["id"])
    assert refusal(repo, "git push") and not waiting(repo)


def test_an_agent_has_no_other_way_to_change_a_guard(repo, as_agent):
    rule = guarded(repo, *PUSH)
    change = repo.json("log")[0]["id"]
    record = {"lane": "rule", "status": "active", "text": "Mine", "guard": {"run": ["ls"]}}
    path = repo.root.parent / "in.jsonl"
    path.write_text(json.dumps(record), encoding="utf-8")
    with as_agent():
        for way in (["deprecate", rule], ["supersede", rule, "Push"], ["undo", change]):
            assert "only a person" in repo.refused(*way)
        repo.run("import", path)
        repo.run("purge", rule, "--yes")
    assert refusal(repo, "git push") and not refusal(repo, "ls")


def test_a_reworded_rule_keeps_its_guard_and_the_inbox_asks(repo):
    rule = adopted(repo)
    assert refusal(repo, "git push")
    repo.ok("edit", rule, "--text", "Do not push")
    assert "still fit" in waiting(repo)[0]["detail"]
    repo.ok("approve", rule)
    repo.ok("render")
    assert not waiting(repo)

    repo.write("AGENTS.md", repo.read("AGENTS.md").replace("Do not push", "Do not push at all"))
    repo.ok("render", "--accept-edits")
    (item,) = waiting(repo)
    assert "Do not push at all" in refusal(repo, "git push")
    assert repo.json("show", item["id"])["stopped"] == 2


def test_a_successor_is_offered_the_guard(repo):
    repo.ok("supersede", guarded(repo, *PUSH), "Ask before you push")
    assert not refusal(repo, "git push")
    repo.ok("approve", waiting(repo)[0]["id"])
    assert "Ask before you push" in refusal(repo, "git push")
    assert not waiting(repo)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((), "do not say plainly"),
        ((*PUSH, "--edit", "a"), "exactly one"),
        (("--edit", "a", "--on-branch", "main"), "only with --run"),
        (("--before", "git commit"), "needs --require"),
        (("--run", "--force"), "program first"),
        (("--run", " "), "a line of text"),
        (("--remove",), "has no guard"),
    ],
)
def test_a_guard_that_makes_no_sense_is_refused(repo, flags, cause):
    assert cause in repo.refused("guard", repo.new("learn", "Be kind", "--approve"), *flags)


def test_only_an_approved_rule_has_a_guard(repo):
    assert "Approve it first" in repo.refused("guard", repo.new("learn", "Be kind"), *PUSH)
    assert "Only a rule" in repo.refused("guard", repo.new("remember", "Kind", "--approve"), *PUSH)


def test_doctor_says_which_agents_are_not_stopped_and_connect_fixes_an_old_connection(repo):
    guarded(repo, *PUSH)
    assert "No agent is connected" in repo.run("doctor").out
    for agent in ("claude", "codex", "gemini", "cursor"):
        repo.ok("connect", agent, "--yes")
    assert repo.run("doctor").out.count("Guards do not stop") == 1
    settings = json.loads(repo.read(".gemini/settings.json"))
    command = "command -v curator >/dev/null || exit 0; curator hook --agent gemini"
    released = {"matcher": "invoke_agent", "hooks": [{"type": "command", "command": command}]}
    settings["hooks"]["BeforeTool"] = [released]
    repo.write(".gemini/settings.json", json.dumps(settings))
    assert "Guards do not stop Gemini yet" in repo.run("doctor").out
    repo.ok("connect", "gemini", "--yes")
    assert "stop Gemini" not in repo.run("doctor").out


def test_doctor_counts_a_guarded_call_as_a_run_of_the_hook(repo):
    guarded(repo, *PUSH)
    repo.ok("connect", "claude", "--yes")
    refusal(repo, "ls")
    assert "No start or prompt has reached its hook" in repo.run("doctor").out
    refusal(repo, "git push")
    assert "Its hook last ran just now" in repo.run("doctor").out


@pytest.mark.parametrize("text", ["Never force-push", "Never push to main"])
def test_a_guard_from_a_rules_words_knows_the_plus_that_forces_a_push(repo, text):
    guarded(repo, text=text)
    assert refusal(repo, "git push origin +main") and not refusal(repo, "git push origin feat")


@pytest.mark.parametrize("written", ["dist/**", "api/dist/**", "*.js"])
def test_a_guard_from_a_folders_file_is_about_that_folder(repo, written):
    repo.write("api/AGENTS.md", f"- Never edit `{written}`\n")
    repo.ok("bootstrap", "--yes")
    repo.ok("guard", repo.id_of("Never edit"), "--deny")
    assert refusal(repo, "tee api/dist/a.js") and not refusal(repo, "tee dist/a.js")


def test_guards_that_branches_disagree_on_are_shown_in_words(repo):
    rule = guarded(repo, *PUSH)
    repo.git("add", "-A")
    repo.git("commit", "-m", "First")
    for branch, flag in (("lifts", "--remove"), ("denies", "--deny")):
        repo.git("checkout", "-b", branch, "main")
        repo.ok("guard", rule, flag)
        repo.git("add", "-A")
        repo.git("commit", "-m", "Guard")
    repo.git("merge", "lifts", "-m", "Merge")
    for said in (repo.ok("inbox").out, repo.ok("show", rule).out):
        assert "No guard" in said and "Always refuses `git push`" in said and "{" not in said


def test_an_agent_that_moves_a_guarded_rule_is_given_no_id_that_does_not_exist(repo, as_agent):
    rule = guarded(repo, *PUSH)
    with as_agent():
        assert "the guard of a rule" in repo.run("move", rule, "--scope", "private").err


WORDS = {
    "**Never** commit directly to `main`.": {"run": ["git commit"], "on_branch": ["main|master"]},
    "Do not use `git add -A` or `git stash`": {"run": ["git add -A|--all", "git stash"]},
    "Never run `git push --force`": {"run": ["git push -f|--force", "git push +*"]},
    "Never use `--no-verify`": {"run": ["git commit -n|--no-verify", "git push --no-verify"]},
    "`pnpm run lint` must pass before committing": {
        "before": ["git commit"],
        "require": ["pnpm run lint", "pnpm lint"],
    },
    "Run `npm run lint` before pushing": {"before": ["git push"], "require": ["npm run lint"]},
    "Never run `make deploy` unless the user asks": {"run": ["make deploy"]},
    "Use pnpm, not npm or yarn.": {"run": ["npm", "yarn"]},
    "Use `bun test --bail`, not `bun test`": None,
    "Never edit files in `gen/**` by hand": {"edit": ["gen/**"]},
    "Run `go vet ./...` before committing": {"before": ["git commit"], "require": ["go vet ./..."]},
    "Before you push, run `make test`": {"before": ["git push"], "require": ["make test"]},
    "No need to run `make test` before committing": None,
    "Never run `make seed` in production": None,
    "Do not use `any`": None,
    "A sample prompt:\n\n```\n\nNever run `git push`.\n\n```": None,
    "A sample prompt:\n\n~~~\n\nNever run `git push`.\n\n~~~": None,
    "Use `uv run pytest`, never `pytest`": None,
    "If you change the schema, run `make gen` before committing": None,
}


def test_a_guard_is_filled_in_only_where_the_words_are_plain(repo):
    found = {}
    for text in WORDS:
        result = repo.run("guard", repo.new("learn", text, "--approve"), "--dry-run", "--json")
        found[text] = None if result.code else result.json["guard"]
    assert found == {text: guard and guard | {"deny": False} for text, guard in WORDS.items()}
