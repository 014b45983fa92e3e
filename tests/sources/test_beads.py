import contextlib
import json
import sqlite3

import pytest

from tests.sources.support import (
    EXAMPLES,
    assert_fields,
    entries,
    import_twice,
    issue,
    jsonl,
    the,
)
from tests.support import days_ago

BEADS = EXAMPLES / "beads"
FAILURE = "[outcome] success:false reason:it broke"


def test_an_export_comes_in_field_by_field(repo):
    report = import_twice(repo, BEADS / "v0.49.0-export.jsonl")
    assert report["added"] == 20
    assert "empty comment on shop-fnu" in report["notices"][0]
    assert_fields(
        the(repo, "Keep the ORM"),
        lane="comment",
        text="[context] decision: Keep the ORM, no raw SQL",
        status="active",
        kind="decision",
        issue="shop-pbc",
        actor="agent-a",
        tags=["db"],
        created="2026-12-25T04:01:49.000Z",
    )
    assert_fields(
        the(repo, "fixed sleeps"),
        lane="outcome",
        title="Stabilise checkout suite",
        success=False,
        strategy="workaround",
        duration=7200,
        error="fixed sleeps still race on slow runners",
        issue="shop-dpx",
        agent="agent-a",
        task_type="task",
    )
    assert the(repo, "Café")["text"].endswith('"FREE"\nSecond line: round before comparing → fixed')
    kinds = [the(repo, words)["kind"] for words in ("[contxt]", "maybe", "Looks fine", "spike")]
    assert kinds == ["flagged", "flagged", "plain", "finding"]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("v0.29.0-sync-issues.jsonl", 18),
        ("v0.49.0-comments.json", 5),
        ("v0.49.0-comments-add.json", 1),
        ("v0.29.0-deletions.jsonl", 0),
        ("v0.29.0-export-no-comments.jsonl", 0),
        ("v0.49.0-list.json", 0),
    ],
)
def test_every_shape_names_the_same_comments_though_beads_renumbers_them(repo, name, count):
    report = import_twice(repo, BEADS / name)
    assert report["added"] == count
    assert count or "holds no comments" in report["notices"][0]
    assert repo.json("import", BEADS / "v0.49.0-export.jsonl")["added"] == 20 - count


def test_newer_rows_headers_and_memories(repo):
    row = issue("[context] Fares are cached") | {"_type": "issue"}
    row["comments"][0]["id"] = "0b8f6c1e-7c0a-4b7e-9d35-2f1f6f1f0a11"
    memory = {"_type": "memory", "key": "auth", "value": "Auth uses JWT"}
    repo.write(".beads/issues.jsonl", jsonl({"_schema": "beads/1"}, row, memory))
    assert import_twice(repo)["added"] == 2
    assert_fields(the(repo, "JWT"), lane="fact", status="proposed", source="bd remember: auth")
    listing = repo.write("memories.json", '{"schema_version": 1, "auth": "Auth uses JWT"}')
    wrapped = repo.write("c.json", json.dumps({"schema_version": 1, "data": row["comments"]}))
    assert [repo.json("import", path)["known"] for path in (listing, wrapped)] == [1, 1]


def test_the_older_context_and_outcome_files(repo):
    decision = {"date": "2025-12-01 09:30", "what": "Use Postgres", "why": "It scales"}
    context = {
        "shop-1": {"decisions": [decision], "tags": ["db"]},
        "shop-2": [{"date": "2025-12-02 10:00", "text": "An early note"}],
    }
    outcome = {"issue": "shop-1", "title": "Move", "closed": days_ago(1), "success": False}
    outcome |= {"duration_min": 45, "approach": "big-bang", "complexity": "high"}
    repo.write(".beads/context.json", json.dumps(context))
    repo.write(".beads/outcomes.jsonl", jsonl(outcome))
    assert import_twice(repo)["added"] == 3
    assert_fields(
        the(repo, "Postgres"),
        text="[context] decision: Use Postgres\nWhy: It scales",
        kind="decision",
        issue="shop-1",
        tags=["db"],
        created="2025-12-01T09:30:00.000Z",
    )
    assert_fields(the(repo, "early"), kind="context", issue="shop-2")
    assert_fields(the(repo, "Move"), success=False, duration=2700, strategy="big-bang")
    assert repo.json("inbox") == []


def test_the_database_holds_what_the_export_lost(repo):
    repo.write(".beads/issues.jsonl", jsonl(issue()))
    with contextlib.closing(sqlite3.connect(repo.root / ".beads/beads.db")) as db:
        db.executescript(
            "PRAGMA journal_mode = WAL;"
            "CREATE TABLE issues (id, title, status, issue_type);"
            "CREATE TABLE comments (id, issue_id, author, text, created_at);"
            "INSERT INTO issues VALUES ('shop-1', 'Fares', 'open', 'bug');"
            "INSERT INTO comments VALUES (1, 'shop-1', 'ann', 'Hello', '2026-01-05 10:00:00');"
        )
        before = repo.files()
        assert import_twice(repo)["added"] == 1
        assert repo.files() == before
    assert repo.json("import", repo.write("later.jsonl", jsonl(issue("Hello"))))["known"] == 1


def test_only_recent_failures_on_open_issues_reach_the_inbox(repo):
    recent = issue(FAILURE, id="a-open", at=days_ago(2))
    closed = issue(FAILURE, id="a-closed", status="closed", at=days_ago(2))
    repo.write(".beads/issues.jsonl", jsonl(recent, closed, issue(FAILURE, at=days_ago(31))))
    repo.ok("import")
    (item,) = [item for item in repo.json("inbox") if item["reason"] == "failed"]
    assert repo.json("show", item["id"])["issue"] == "a-open"
    repo.write(".beads/issues.jsonl", jsonl(recent | {"status": "closed"}))
    assert import_twice(repo)["updated"] == 1
    assert "failed" not in [item["reason"] for item in repo.json("inbox")]


@pytest.mark.parametrize("broken", [[], ["export"]])
def test_bd_is_asked_for_what_the_files_lack(repo, bd, broken):
    bd(issue("Only in Dolt", FAILURE), issue(id="shop-2"), memories={"k": "Fresh"}, broken=broken)
    repo.write(".beads/issues.jsonl", jsonl({"_type": "memory", "key": "k", "value": "Stale"}))
    assert import_twice(repo)["added"] == 3
    assert {entry["text"] for entry in entries(repo)} == {"Only in Dolt", FAILURE, "Fresh"}
    assert the(repo, "broke")["title"] == "Fares"


def test_a_failing_bd_leaves_the_files(repo, bd):
    bd(broken=["export", "list"])
    assert "cannot list" in repo.refused("import")
    repo.write(".beads/issues.jsonl", jsonl(issue("In the file")))
    assert "cannot list" in repo.ok("import").err
    assert repo.texts("list") == ["In the file"]


def posted(path):
    return [(c["author"], c["text"]) for c in json.loads(path.read_text())["issues"][0]["comments"]]


def test_export_posts_comments_made_here_once_and_they_do_not_come_back(repo, bd):
    path = bd(issue("Theirs"))
    repo.ok("import")
    repo.ok("comment", "shop-1", "-", stdin="--dashes, café\nand a second line")
    repo.ok("comment", "shop-1", FAILURE)
    repo.ok("reject", repo.new("comment", "shop-1", "Never mind"))
    assert repo.json("export", "beads")["written"] == 2
    assert_fields(repo.json("export", "beads"), written=0, known=2)
    assert posted(path)[1:] == [("Dev", "--dashes, café\nand a second line"), ("Dev", FAILURE)]
    assert_fields(repo.json("import"), added=0, known=3)


def test_export_skips_what_another_branch_posted_and_names_an_unknown_issue(repo, bd):
    path = bd(issue("Same words"))
    repo.load({"lane": "comment", "issue": "shop-1", "text": "Same words", "actor": "ann"})
    repo.ok("comment", "gone-9", "Lost")
    repo.ok("comment", "shop-1", "New")
    result = repo.run("export", "beads")
    assert result.code == 1
    assert "issue gone-9" in result.err
    assert posted(path) == [("ann", "Same words"), ("Dev", "New")]


def test_export_without_bd_says_so(repo):
    repo.ok("comment", "shop-1", "Hello")
    assert "`bd`" in repo.refused("export", "beads")
