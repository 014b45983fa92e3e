"""What JSONL, beads and ALMA withdraw reaches this store, and a verdict here is offered back."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.sources.support import assert_fields, copy, entries, import_twice, issue, jsonl, the
from tests.support import Repo, on_two_branches


def active(repo):
    return sorted(entry["text"] for entry in entries(repo) if entry["status"] == "active")


def waiting(repo):
    return {item["text"]: item for item in repo.json("inbox")}


def approve_all(repo):
    repo.ok("approve", *(item["id"] for item in repo.json("inbox")))


# JSONL


@pytest.fixture
def source(repo, tmp_path):
    """Another repo, whose two rules this one has imported."""
    other = Repo.init(tmp_path / "source")
    other.ok("learn", "A change needs one approval", "--approve")
    other.ok("learn", "Squash every merge", "--approve")
    send(other, repo)
    return other


def send(source, repo, kind="jsonl"):
    source.ok("export", kind, path := source.root.parent / f"all.{kind}")
    return import_twice(repo, path)


@pytest.mark.parametrize("kind", ["jsonl", "tinydb"])
def test_a_successor_and_a_retirement_arrive_by_export(repo, source, kind):
    old = source.id_of("one approval")
    source.ok("supersede", old, "A change needs two approvals")
    source.ok("deprecate", source.id_of("Squash"), "--why", "We rebase now")
    assert_fields(send(source, repo, kind), added=0, changed=1, retired=1)
    assert active(repo) == ["A change needs one approval", "Squash every merge"]
    assert waiting(repo)["A change needs two approvals"]["related"] == [old]
    assert "We rebase now" in waiting(repo)["Squash every merge"]["detail"]
    approve_all(repo)
    assert send(source, repo, kind)["change"] is None
    assert (active(repo), waiting(repo)) == (["A change needs two approvals"], {})


@pytest.mark.parametrize("between", ["nothing", "an import", "a rejection"])
def test_two_successors_in_a_row_are_one_proposal(repo, source, between):
    old = source.id_of("one approval")
    second = source.new("supersede", old, "A change needs two approvals")
    if between != "nothing":
        send(source, repo)
    if between == "a rejection":
        repo.ok("reject", second)
    source.ok("supersede", second, "A change needs three approvals")
    send(source, repo)
    assert [(i["text"], i["related"]) for i in repo.json("inbox")] == [
        ("A change needs three approvals", [old])
    ]


def test_a_successor_that_is_retired_retires_its_predecessor(repo, source):
    source.ok("deprecate", source.new("supersede", source.id_of("Squash"), "Rebase instead"))
    send(source, repo)
    approve_all(repo)
    assert active(repo) == ["A change needs one approval"]


def test_a_rejected_change_is_not_offered_again_and_a_retired_rule_stays_so(repo, source):
    repo.ok("deprecate", squash := repo.id_of("Squash"))
    source.ok("supersede", squash, "Squash most merges")
    source.ok("deprecate", source.id_of("one approval"))
    send(source, repo)
    repo.ok("reject", *(item["id"] for item in waiting(repo).values()))
    assert send(source, repo)["change"] is None
    assert (active(repo), waiting(repo)) == (["A change needs one approval"], {})


def test_a_new_path_arrives_and_a_rewording_made_here_is_kept(repo, source):
    repo.ok("edit", rule := repo.id_of("Squash"), "--text", "Squash each merge")
    source.ok("edit", rule, "--path", "src/**")
    assert send(source, repo)["changed"] == 1
    approve_all(repo)
    assert repo.json("show", repo.id_of("Squash each merge"))["paths"] == ["src/**"]


def test_what_needs_no_approval_is_closed_with_its_source(repo, source):
    note = source.new("note", "followup", "Tidy the fares")
    send(source, repo)
    source.ok("resolve", note)
    send(source, repo)
    assert (repo.status(note), waiting(repo)) == ("resolved", {})


def test_an_old_export_does_not_retire_what_was_brought_back(repo):
    repo.ok("deprecate", rule := repo.new("learn", "Use npm", "--approve"))
    path = repo.write("all.jsonl", repo.ok("export", "jsonl").out)
    repo.ok("approve", rule)
    assert repo.json("import", path)["change"] is None


@pytest.mark.parametrize("is_verdict_first", [True, False])
def test_an_import_on_one_branch_overrules_no_verdict_on_another(repo, is_verdict_first):
    repo.write("tasks/lessons.md", "- The API listens on port 3000.\n")
    repo.ok("import")
    rule = repo.id_of("3000")

    def approve():
        for _ in range(0 if is_verdict_first else 3):
            repo.ok("remember", "Something else")
        repo.ok("approve", rule)

    def reword():
        for _ in range(3 if is_verdict_first else 0):
            repo.ok("remember", "Something else")
        repo.replace("tasks/lessons.md", "3000", "4000")
        repo.ok("import")

    on_two_branches(repo, approve, reword)
    assert active(repo) == ["The API listens on port 3000."]


# beads

MEMORIES = {"Fares-Key": "Fares are whole cents", "berths": "Berths have letters"}


def in_bd(repo):
    return json.loads(repo.read(".beads/bd.json"))


def test_what_bd_forgot_is_retired_though_its_export_still_has_it(repo, bd):
    bd(memories=MEMORIES)
    rows = [{"_type": "memory", "key": key, "value": text} for key, text in MEMORIES.items()]
    repo.write(".beads/issues.jsonl", jsonl(*rows))
    repo.ok("import")
    bd(memories={})
    assert import_twice(repo)["retired"] == 2
    assert "cents" not in repo.ok("recall", "are fares whole cents").out
    repo.ok("import", ".beads/issues.jsonl")
    assert waiting(repo) == {}
    bd(memories=MEMORIES)
    repo.ok("import")
    assert "cents" in repo.ok("recall", "are fares whole cents").out


def test_a_bd_that_cannot_list_memories_retires_none(repo, bd):
    bd(memories=MEMORIES)
    repo.ok("import")
    bd(broken=["memories"])
    assert repo.json("import")["retired"] == 0


def test_without_bd_a_memory_goes_with_its_row_and_a_comment_does_not(repo):
    memory = {"_type": "memory", "key": "fares", "value": "Fares are whole cents"}
    repo.write(".beads/issues.jsonl", jsonl(issue("A comment"), memory))
    repo.ok("import")
    assert "`bd forget fares`" in repo.ok("deprecate", repo.id_of("cents")).err
    repo.ok("undo")
    repo.write(".beads/issues.jsonl", jsonl(issue()))
    assert import_twice(repo)["retired"] == 1
    assert active(repo) == ["A comment"]


def test_retiring_a_memory_offers_bd_forget_and_undo_remembers_it(repo, bd):
    bd(memories=MEMORIES)
    repo.ok("import")
    said = repo.ok("deprecate", fact := repo.id_of("cents"))
    assert "bd forget Fares-Key" in said.err and in_bd(repo)["memories"] == MEMORIES
    repo.ok("deprecate", fact, "--remove")
    assert list(in_bd(repo)["memories"]) == ["berths"]
    repo.ok("undo")
    assert in_bd(repo)["memories"] == MEMORIES


def test_a_memory_that_was_rewritten_since_is_not_forgotten(repo, bd):
    bd(memories=MEMORIES)
    repo.ok("import")
    bd(memories={"Fares-Key": "Fares are decimals"})
    repo.ok("reject", repo.id_of("cents"), "--remove")
    assert in_bd(repo)["memories"] == {"Fares-Key": "Fares are decimals"}


def posted(repo):
    return [comment["text"] for comment in in_bd(repo)["issues"][0]["comments"]]


def test_an_outcome_is_posted_in_the_convention_and_does_not_come_back(repo, bd, tmp_path):
    bd(issue(id="fb-b0z"))
    how = ("--strategy", "one big update", "--error", "It timed out", "--duration", "45min")
    outcome = repo.new("outcome", "Migrate fares", "--failure", "--issue", "fb-b0z", *how)
    repo.ok("resolve", outcome)
    assert [repo.json("export", "beads")["written"] for _ in range(2)] == [1, 0]
    assert repo.json("import")["added"] == 0
    other = Repo.init(tmp_path / "other")
    other.ok("import", repo.root / ".beads")
    expected = {"strategy": "one big update", "error": "It timed out", "duration": 2700}
    assert_fields(the(other, "Migrate fares", "outcome"), success=False, **expected)


@pytest.mark.parametrize("earlier", [(), ("Theirs",)])
def test_a_comment_on_a_short_id_is_one_comment(repo, bd, earlier):
    bd(issue(*earlier, id="fb-b0z"))
    repo.ok("comment", "b0z", "Mine")
    repo.ok("export", "beads")
    repo.ok("import")
    assert repo.json("export", "beads")["written"] == 0
    assert the(repo, "Mine")["issue"] == "fb-b0z" and posted(repo) == [*earlier, "Mine"]


@pytest.mark.parametrize("how", ["supersede", "edit", "imported"])
def test_a_correction_says_what_it_corrects(repo, bd, how):
    bd(issue(*["Use the cache"] * (how == "imported")))
    if how != "imported":
        repo.ok("comment", "shop-1", "Use the cache")
    repo.ok("export", "beads")
    repo.ok("import")
    verb = ("edit", repo.id_of("cache"), "--text") if how == "edit" else None
    repo.ok(*(verb or ("supersede", repo.id_of("cache"))), "Never use the cache")
    assert [repo.json("export", "beads")["written"] for _ in range(2)] == [1, 0]
    _, new = posted(repo)
    assert new.startswith("Never use the cache\n\nThis corrects") and "“Use the cache”" in new
    repo.ok("import")
    assert active(repo) == ["Never use the cache"]


def test_a_posted_comment_that_is_retired_is_retracted_once(repo, bd):
    bd(issue())
    comment = repo.new("comment", "shop-1", "Use the cache")
    repo.ok("export", "beads")
    repo.ok("deprecate", comment, "--why", "It was stale.")
    assert [repo.json("export", "beads")["written"] for _ in range(2)] == [1, 0]
    assert posted(repo)[1].startswith("Retracts") and posted(repo)[1].endswith("It was stale.")
    assert repo.json("import")["added"] == 0


# ALMA

FACTS = ".alma/domain_knowledge.json"


def facts(repo, *rows):
    common = {"agent": "ann", "project_id": "ferry", "domain": "fares"}
    repo.write(FACTS, json.dumps([common | row for row in rows], indent=2))


CENTS, BERTHS = {"id": "dk_1", "fact": "Fares are cents"}, {"id": "dk_2", "fact": "Berths are ids"}


@pytest.mark.parametrize("rows", [[], [CENTS | {"verification_status": "Contradicted"}]])
def test_what_alma_deletes_or_contradicts_is_retired_until_it_is_back(repo, rows):
    facts(repo, CENTS)
    repo.ok("import")
    facts(repo, *rows)
    import_twice(repo)
    assert the(repo, "cents")["status"] == "deprecated"
    facts(repo, CENTS)
    import_twice(repo)
    assert the(repo, "cents")["status"] == "proposed"


def test_an_approved_fact_that_alma_contradicts_waits_with_the_reason(repo):
    facts(repo, CENTS)
    repo.ok("import")
    approve_all(repo)
    facts(repo, CENTS | {"verification_status": "contradicted", "verification_reason": "Decimals"})
    import_twice(repo)
    assert "Decimals" in waiting(repo)["Fares are cents"]["detail"]
    approve_all(repo)
    assert active(repo) == []


@pytest.mark.parametrize("content", ["", '[{"id": "dk_1", "fact": "Fares are cents",}]'])
def test_a_broken_file_retires_nothing(repo, content):
    facts(repo, CENTS, BERTHS)
    repo.write(".alma/outcomes.json", "[]")
    repo.ok("import")
    repo.write(FACTS, content)
    assert repo.run("import", "--json").json["retired"] == 0


def test_another_projects_facts_are_not_taken_as_deleted(repo):
    facts(repo, CENTS, BERTHS | {"project_id": "dock"})
    repo.ok("import", "--project", "ferry")
    assert_fields(repo.json("import", "--project", "dock"), added=1, retired=0)


def test_a_rejected_fact_is_taken_out_of_almas_file_on_request(repo):
    facts(repo, CENTS, BERTHS)
    before = repo.read(FACTS)
    repo.ok("import")
    fact = repo.id_of("cents")
    assert "--remove" in repo.ok("reject", fact).err
    repo.ok("reject", fact, "--remove")
    assert [row["id"] for row in json.loads(repo.read(FACTS))] == ["dk_2"]
    repo.ok("undo")
    assert repo.read(FACTS) == before


def test_almas_database_is_followed_and_never_written(repo):
    (repo.root / ".alma").mkdir()
    with closing(sqlite3.connect(path := repo.root / ".alma/alma.db")) as db:
        db.execute("CREATE TABLE domain_knowledge (id, domain, fact)")
        db.executemany("INSERT INTO domain_knowledge VALUES (:id, 'x', :fact)", [CENTS, BERTHS])
        db.commit()
        repo.ok("import")
        db.execute("DELETE FROM domain_knowledge WHERE id = 'dk_1'")
        db.commit()
    assert import_twice(repo)["retired"] == 1
    before = path.read_bytes()
    assert "Delete dk_2" in repo.ok("reject", repo.id_of("Berths"), "--remove").err
    assert path.read_bytes() == before


def test_outcomes_that_alma_prunes_still_happened(repo):
    copy("alma/", repo.root / ".alma")
    repo.ok("import")
    repo.write(".alma/outcomes.json", "[]")
    assert repo.json("import")["retired"] == 0
