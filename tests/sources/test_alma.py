import gzip

import pytest

from tests.sources.support import EXAMPLES, assert_fields, copy, entries, import_twice, the


@pytest.fixture(params=["files", "sqlite"])
def store(request, repo):
    if request.param == "files":
        return copy("alma", repo.root / ".alma")
    repo.write(".alma/alma.db", gzip.decompress((EXAMPLES / "alma.db.gz").read_bytes()))
    return repo.root / ".alma"


def test_all_five_types_come_in_and_nothing_is_written_beside_them(repo, store):
    before = repo.files()
    assert import_twice(repo)["added"] == 20
    assert repo.files() == before
    assert_fields(
        the(repo, "signup form"),
        lane="outcome",
        status="active",
        success=True,
        strategy="Check empty fields before bad formats",
        task_type="testing",
        agent="dev",
        duration=30,
        feedback="Confirmed by reviewer",
    )
    assert_fields(the(repo, "refunds table"), success=False, error="Lock wait exceeded")
    assert_fields(
        the(repo, "Keep summaries"),
        lane="preference",
        status="proposed",
        category="communication",
        source="inferred",
    )
    assert_fields(the(repo, "Type-annotate"), category="code_style", source="stated")
    assert_fields(the(repo, "OAuth2"), lane="fact", domain="auth", source="documentation")
    assert_fields(
        the(repo, "protobuf"),
        lane="anti-pattern",
        status="proposed",
        why="Regeneration discards the edit",
        instead="Change the .proto source",
    )
    assert the(repo, "fixed sleep", "anti-pattern")["instead"] is None


def test_duplicate_heuristics_become_one_that_lists_its_outcomes(repo, store):
    repo.ok("import", store)
    heuristic = the(repo, "Check empty fields", "heuristic")
    assert_fields(
        heuristic,
        status="proposed",
        condition="task type: testing",
        confidence=1,
        occurrence_count=4,
    )
    tests = [entry["id"] for entry in entries(repo, "outcome") if entry["task_type"] == "testing"]
    assert sorted(heuristic["evidence"]) == sorted(tests)
    assert the(repo, "Backfill", "heuristic")["confidence"] == pytest.approx(2 / 3, abs=0.001)


def test_a_packed_database_and_a_single_file(repo):
    assert import_twice(repo, EXAMPLES / "alma.db.gz")["added"] == 20
    assert_fields(repo.json("import", EXAMPLES / "alma/heuristics.json"), added=0, known=2)


def test_a_stray_comma_costs_one_record(repo):
    copy("alma", repo.root / ".alma")
    repo.replace(".alma/domain_knowledge.json", '"documentation",', '"documentation",,')
    report = import_twice(repo, code=1)
    assert report["added"] == 19
    (problem,) = report["problems"]
    assert problem["where"].endswith("domain_knowledge.json, line 13")
    assert "not valid JSON" in problem["cause"]


def test_a_damaged_database_is_named(repo):
    whole = gzip.decompress((EXAMPLES / "alma.db.gz").read_bytes())
    path = repo.write("alma.db", whole[:9000])
    assert "not a readable SQLite database" in repo.refused("import", path)
