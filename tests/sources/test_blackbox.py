import json

import pytest

from tests.sources.support import (
    EXAMPLES,
    assert_fields,
    copy,
    entries,
    import_twice,
    log_text,
    the,
)
from tests.support import Repo

STATE = EXAMPLES / "blackbox/state"
CENTS = ".bbox/knowledge/3fa1c07e.json"


@pytest.fixture
def repo(tmp_path):
    repo = Repo.init(tmp_path / "ferrybook")
    copy("blackbox/.bbox", repo.root / ".bbox")
    return repo


def test_both_shapes_come_in_field_by_field(repo):
    assert import_twice(repo)["added"] == 10
    assert_fields(
        the(repo, "integer cents"),
        lane="rule",
        status="proposed",
        title="Store fares as whole cents",
        category="convention",
        tags=["Money"],
        priority="critical",
        created="2026-03-02T09:14:00.000Z",
    )
    assert_fields(
        the(repo, "Write a plan"),
        providers=["claude", "codex"],
        variants={"agents": "List the migration steps before editing them."},
    )
    assert_fields(the(repo, "ferryctl"), lane="fact", status="proposed", domain="build")
    assert_fields(the(repo, "timetable-check"), status="proposed", approval="agent_inferred")
    assert_fields(
        the(repo, "Sundays"),
        lane="fact",
        status="deprecated",
        status_why="It expired on 2026-07-01.",
    )
    assert the(repo, "harbour branch")["status"] == "deprecated"
    assert the(repo, "PDF margins")["status"] == "resolved"


def test_supersedes_is_turned_around(repo):
    repo.ok("import")
    old, new = the(repo, "Redis list"), the(repo, "Postgres table")
    assert_fields(old, status="superseded", superseded_by=new["id"], supersedes=None)
    assert_fields(new, lane="decision", status="proposed", supersedes=old["id"])
    assert new["why"] == "A seat and its payment must commit together."
    repo.ok("approve", new["id"])
    assert repo.status(new["id"]) == "active"


def test_central_stores_give_this_projects_records_and_no_path(repo, monkeypatch):
    monkeypatch.setenv("BLACKBOX_STATE_DIR", str(STATE))
    assert "tidewatch" in import_twice(repo)["notices"][1]
    thread = the(repo, "Move the booking queue")
    assert_fields(thread, title="queue-move", last_activity="2026-06-24T16:00:00.000Z")
    assert thread["notes"][0]["text"] == "The table exists; the worker is next."
    assert_fields(
        the(repo, "refunds instant"), kind="dispute", thread=thread["id"], actor="builder"
    )
    assert the(repo, "found three")["status"] == "active"
    assert_fields(the(repo, "card numbers"), status="resolved", status_why="Test cards were added.")
    assert the(repo, "payment code")["on"] == f"thread:{thread['id']}"
    assert the(repo, "No deploys")["until"] == "2026-06-21"
    assert len(entries(repo, "thread")) == 4
    assert not any(words in log_text(repo) for words in ("/srv", "Tide tables", "ripgrep"))


def test_records_of_no_project_go_to_the_global_store(repo):
    assert import_twice(repo, STATE, "--global")["added"] == 9
    assert not repo.exists(".curator")
    assert_fields(the(repo, "result first"), lane="preference", scope="global", status="proposed")
    assert the(repo, "Comment only")["on"] == "agent:reviewer"
    assert the(repo, "scratch database")["on"] == "session:sess-41"


def test_another_project_can_be_named(repo):
    repo.ok("import", STATE / "blackbox-knowledge.json", "--project", "tidewatch")
    assert repo.texts("list") == ["Tide tables use UTC, not harbour time."]


def test_memories_and_packets_are_searchable_facts(repo):
    import_twice(repo, EXAMPLES / "blackbox/memories")
    import_twice(repo, STATE / "packets")
    memory = repo.json("search", "runbook changing")[0]
    assert_fields(memory, lane="fact", title="Changing a fare", tags=["fares", "runbook"])
    (packet,) = repo.json("search", "concession")
    assert "if (rise_percent >= 20 and not announced = true), then ANNOUNCE" in packet["text"]
    assert packet["text"].endswith("pass_otherwise: otherwise, then ACCEPT (pass)")


@pytest.mark.parametrize(("approved", "status"), [(False, "deprecated"), (True, "active")])
def test_a_deletion_at_the_source_is_followed_unless_a_person_decided(repo, approved, status):
    repo.ok("import")
    rule = the(repo, "integer cents")
    if approved:
        repo.ok("approve", rule["id"])
    repo.replace(CENTS, '"active"', '"deleted"')
    import_twice(repo)
    assert repo.status(rule["id"]) == status
    assert any("Retired in Blackbox" in item["detail"] for item in repo.json("inbox")) is approved


def test_edges_become_links_and_follow_the_source(repo, tmp_path):
    threads = json.loads((STATE / "blackbox-threads.json").read_text(encoding="utf-8"))
    path = tmp_path / "blackbox-threads.json"
    path.write_text(json.dumps(threads), encoding="utf-8")
    import_twice(repo, path)
    queue, night = the(repo, "Move the booking queue"), the(repo, "night sailings")
    assert queue["links"] == [{"kind": "spawned_from", "target": night["id"]}]
    assert "Handoff: docs/queue-handoff.md" in repo.ok("show", queue["id"]).out
    threads["threads"][1]["handoff_doc"] = "The worker is half done."
    threads["threads"][1]["edges"][0]["kind"] = "blocked_by"
    path.write_text(json.dumps(threads), encoding="utf-8")
    repo.ok("import", path)
    assert the(repo, "Move the booking queue")["links"][0]["kind"] == "blocked_by"
    assert "Handoff: The worker is half done." in repo.ok("show", queue["id"]).out
    assert repo.json("thread", "link", queue["id"], night["id"], "--remove")["links"] == []


@pytest.mark.parametrize("named", [(), (".bbox/packets/fare-review.json",)])
def test_a_packet_without_an_id_is_known_by_its_domain(repo, named):
    (example,) = (STATE / "packets").rglob("*.json")
    packet = json.loads(example.read_text(encoding="utf-8"))
    del packet["id"]
    repo.write(".bbox/packets/fare-review.json", json.dumps(packet))
    assert import_twice(repo, *(repo.root / name for name in named))["problems"] == []
    assert the(repo, "ASK_FINANCE")["title"] == "Rule packet: fare-change-review"


def test_blackboxs_name_for_the_guide_to_lanes_finds_it(repo):
    assert [one["id"] for one in repo.json("search", "sm-persistence-taxonomy")] == ["sm-lanes"]
    assert repo.json("show", "SM-Persistence-Taxonomy")["id"] == "sm-lanes"
