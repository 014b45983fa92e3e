import pytest


def test_supersession_keeps_both_and_links_them(repo):
    npm = repo.new("learn", "Use npm", "--approve", "--category", "tools")
    yarn = repo.new("supersede", npm, "Use yarn", "--why", "Workspaces")
    pnpm = repo.new("supersede", yarn, "Use pnpm", "--why", "Disk space")
    middle = repo.json("show", yarn)
    assert (middle["supersedes"], middle["superseded_by"]) == (npm, pnpm)
    assert (middle["status"], middle["category"]) == ("superseded", "tools")
    repo.ok("render")
    assert repo.texts("list") == repo.texts("search", "npm yarn pnpm") == ["Use pnpm"]
    assert "Use pnpm" in repo.read("AGENTS.md")
    assert "yarn" not in repo.read("AGENTS.md")
    assert {e for change in repo.json("log", pnpm) for e in change["entries"]} == {npm, yarn, pnpm}
    assert all(f"Use {tool}" in repo.ok("show", npm).out for tool in ("npm", "yarn", "pnpm"))


def test_a_proposed_successor_changes_nothing_until_it_is_approved(repo):
    old = repo.new("decide", "Use Redis", "--why", "Fast", "--approve")
    repo.ok("render")
    rendered = repo.files()
    new = repo.new("decide", "Use SQLite", "--why", "Durable", "--supersedes", old)
    assert "1 proposal" in repo.ok("render").err
    assert (repo.files(), repo.status(old)) == (rendered, "active")
    repo.ok("approve", new)
    assert repo.status(old) == "superseded"


def test_cycles_and_replaced_predecessors_are_refused(repo):
    first = repo.new("learn", "First", "--approve")
    rival = repo.new("learn", "Rival", "--supersedes", first)
    second = repo.new("supersede", first, "Second", "--why", "Better")
    assert "cycle" in repo.refused("supersede", second, "--with", first)
    assert "cycle" in repo.refused("supersede", second, "--with", second)
    assert "already replaced" in repo.refused("supersede", first, "Third", "--why", "Best")
    assert f"--with {rival[:8]}" in repo.refused("approve", rival)
    repo.ok("supersede", second, "--with", rival)
    assert repo.texts("list") == ["Rival"]


def test_a_note_cannot_retire_a_rule_without_approval(repo):
    rule = repo.new("learn", "Run the tests", "--approve")
    repo.ok("note", "learned", "Skip the tests", "--supersedes", rule)
    assert repo.status(rule) == "active"


def test_a_rejected_text_does_not_come_back(repo):
    repo.ok("reject", repo.new("learn", "Mock the database."), "--why", "It hid a bad migration")
    assert "It hid a bad migration" in repo.refused("learn", "mock  the database")
    assert repo.json("inbox") == []


def test_a_verdict_on_several_is_all_or_nothing(repo):
    note, rule = repo.new("note", "blocked", "Stuck"), repo.new("learn", "A rule")
    assert "not resolved" in repo.refused("resolve", note, rule)


def test_move_asks_for_what_the_lane_needs_and_does_not_approve(repo):
    note = repo.new("note", "learned", "Keep fares in cents")
    assert "--why" in repo.refused("move", note, "decision")
    moved = repo.json("move", note, "Decisions", "--why", "No rounding")
    assert (moved["lane"], moved["status"], moved["why"]) == ("decision", "proposed", "No rounding")
    assert "kind" not in moved


def test_pinning_an_entry_is_an_approved_pin_and_resolve_unpins(repo):
    fact = repo.new("remember", "The sandbox resets nightly")
    pin = repo.json("pin", "--entry", fact, "--on", "issue:FB-1", "--until", "2031-01-01")
    assert (pin["entry"], pin["approved"], pin["until"]) == (fact, True, "2031-01-01")
    repo.ok("resolve", pin["id"])
    assert repo.json("list", "pin") == []


def state(repo):
    entries = (e for e in repo.json("list", "--all") if e["status"] != "withdrawn")
    return [{key: value for key, value in e.items() if key != "updated"} for e in entries]


@pytest.mark.parametrize(
    "command",
    [
        ["approve", "ID"],
        ["reject", "ID", "--why", "No"],
        ["deprecate", "ID"],
        ["resolve", "ID"],
        ["snooze", "ID"],
        ["edit", "ID", "--text", "Other", "--tag", "t", "--domain", ""],
        ["move", "ID", "preference"],
        ["supersede", "ID", "Newer", "--why", "R"],
        ["pin", "--entry", "ID", "--on", "branch:main"],
        ["learn", "Another"],
    ],
    ids=lambda command: command[0],
)
def test_every_action_is_undone_and_redone(repo, command):
    fact = repo.new("remember", "A fact", "--domain", "db")
    before = state(repo)
    repo.ok(*[fact if word == "ID" else word for word in command])
    after = state(repo)
    assert after != before
    repo.ok("undo")
    assert state(repo) == before
    repo.ok("undo", repo.json("log")[0]["id"])
    assert state(repo) == after


def test_undo_walks_back_this_actors_changes_only(repo, monkeypatch):
    rule = repo.new("learn", "Mine")
    repo.ok("approve", rule)
    repo.ok("render")
    with monkeypatch.context() as other:
        other.setenv("CURATOR_ACTOR", "codex")
        theirs = repo.new("learn", "Theirs")
    statuses = []
    for _ in range(2):
        repo.ok("undo")
        statuses.append(repo.status(rule))
    assert (statuses, repo.status(theirs)) == (["proposed", "withdrawn"], "proposed")
    assert "nothing to undo" in repo.refused("undo")


def test_undo_counts_once_and_refuses_when_the_field_has_moved_on(repo):
    rule = repo.new("learn", "A rule")
    repo.ok("approve", rule)
    approval = repo.json("log")[0]["id"]
    repo.ok("deprecate", rule)
    assert "changed since" in repo.refused("undo", approval)
    repo.ok("undo")
    repo.ok("edit", rule, "--text", "Reworded")
    repo.ok("undo", approval)
    assert (repo.status(rule), repo.texts("list")) == ("proposed", ["Reworded"])
    assert "already undone" in repo.refused("undo", approval)


def test_an_anti_pattern_keeps_its_sense_in_another_lane(repo):
    entry = repo.new("avoid", "Sleeping in tests", "--why", "Flaky", "--instead", "Wait for it")
    assert (
        repo.json("move", entry, "fact")["text"] == "Avoid: Sleeping in tests\nInstead: Wait for it"
    )


def test_an_answer_is_pinned_where_it_is_sent_and_only_an_open_note_gets_one(repo):
    note, rule = repo.new("note", "dispute", "Tabs are wrong here"), repo.new("learn", "Use tabs")
    assert "Only a note" in repo.refused("answer", rule, "No")
    assert "empty" in repo.refused("answer", note, " ")
    pin = repo.json("answer", note, "Spaces will do", "--on", "agent:codex")
    assert (pin["on"], pin["approved"], pin["evidence"]) == ("agent:codex", True, [note])
    assert "resolved, not open" in repo.refused("answer", note, "Again")
    assert "Answered “Tabs are wrong here”: Spaces will do" in repo.ok("round", "finish").out
