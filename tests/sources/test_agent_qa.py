import json
import os
import re

import pytest
import yaml

from curator_tui.sources import agent_qa
from tests.sources.support import assert_fields, copy, entries, import_twice, the
from tests.support import days_ago

ASH = "agent-qa-memory/products/ferrybook/obs_ash-bay-cod-dew-elm-fig-gem-hay-ivy-jam.md"
LOCK = "agent-qa-memory/.curator.lock"
TEST = "t_plum-gate-tide-rope-mint-hawk-clay-dune-bell-pine"


@pytest.fixture
def imported(repo):
    copy("agent-qa-memory", repo.root / "agent-qa-memory")
    return import_twice(repo, code=1)


def accepted(path):
    """A file's header and body, checked against agent-qa's rules."""
    _, text, body = path.read_text().split("---\n", 2)
    header = yaml.safe_load(text)
    assert re.fullmatch(r"obs_[a-z]{2,}(-[a-z]{2,}){9}", header["id"])
    assert header["id"] == path.stem
    assert all(isinstance(header[key], str) and header[key] for key in ("title", "source_test"))
    assert 0 <= header["trust"] <= 1
    for key in ("created", "last_confirmed"):
        assert re.search(rf"(?m)^{key}: \d{{4}}-\d\d-\d\dT[\d:]{{8}}\.\d{{3}}Z$", text)
    assert min(header["confirmed_count"], header["contradicted_count"]) >= 0
    assert ("position" in header) == bool(header.get("suite_snapshot"))
    assert body == body.strip() + "\n"
    return header, body


def test_the_tiers_come_in_field_by_field(repo, imported):
    assert imported["added"] == 7
    (problem,) = imported["problems"]
    assert "obs_gap" in problem["where"]
    assert "no text" in problem["cause"]
    bark = the(repo, "two tabs")
    assert_fields(
        bark,
        status="proposed",
        title='Fares page: tabs for "Foot" & <Vehicle> tickets',
        tier="product",
        product="ferrybook",
        trust=1,
        confirmed_count=11,
        created="2026-05-04T09:12:33.120Z",
        last_confirmed="2026-06-18T14:02:07.884Z",
    )
    assert "\n\n---\n\n| Tab | Default |" in bark["text"]
    dawn = the(repo, "first passenger")
    assert_fields(dawn, tier="suite", position=1, trust=0.65)
    assert dawn["suite_snapshot"][1] == {"test": "tests/web/book-crossing.yaml", "id": TEST}
    assert_fields(the(repo, "spinner"), tier="test", test=TEST, trust=0.1, contradicted_count=4)
    assert_fields(the(repo, "second tab"), trust=0.3, reviewer="qa")


def test_the_config_names_the_folder(repo):
    copy("agent-qa-memory/products", repo.root / "qa/memory/products")
    repo.write("agent-qa.config.yaml", "services:\n  memory:\n    dir: qa/memory\n")
    assert import_twice(repo)["added"] == 4


def test_export_leaves_unchanged_files_alone(repo, imported):
    before = repo.snapshot()
    assert_fields(repo.json("export", "agent-qa"), written=0, known=7)
    assert repo.snapshot() == before


def test_a_new_folder_gets_every_field(repo, imported, tmp_path):
    repo.ok("approve", *(entry["id"] for entry in repo.json("list")))
    assert "security scan will hide" in repo.ok("export", "agent-qa", tmp_path / "out").err
    (path,) = (tmp_path / "out").rglob("obs_dawn*")
    original = repo.root / "agent-qa-memory" / path.relative_to(tmp_path / "out")
    assert path.read_text() == original.read_text()


def test_observations_made_here_are_accepted_and_do_not_come_back(repo):
    slow = repo.new("observe", "The map is slow", "--product", "ferry", "--title", 'yes: "no" #1')
    waits = repo.new("observe", "Step two waits", "--suite", "smoke", "--position", "1")
    assert "left out until it is approved" in repo.ok("export", "agent-qa").err
    assert repo.files() == {}
    repo.ok("approve", slow, waits)
    repo.ok("deprecate", repo.new("observe", "It was red", "--test", "123"))
    repo.ok("reject", repo.new("observe", "Never true", "--test", "123"))
    assert repo.json("export", "agent-qa")["written"] == 3
    files = {p.parts[-3]: accepted(p) for p in repo.root.glob("agent-qa-memory/*/*/*")}
    assert_fields(files["products"][0], title='yes: "no" #1', trust=0.5)
    assert files["suites"][1] == "Step two waits\n"
    assert files["tests"][0]["trust"] == 0
    assert not repo.exists(LOCK)
    assert_fields(repo.json("import"), added=0, known=3, change=None)


def test_export_keeps_what_runs_have_counted_and_import_takes_it_once(repo, imported):
    repo.replace(ASH, "trust: 0.5", "trust: 0.55")
    repo.replace(ASH, "confirmed_count: 0", "confirmed_count: 1")
    repo.ok("edit", the(repo, "seat map")["id"], "--text", "The seat map needs a sailing.")
    repo.ok("export", "agent-qa")
    header, body = accepted(repo.root / ASH)
    assert_fields(header, trust=0.55, confirmed_count=1)
    assert body == "The seat map needs a sailing.\n"
    assert_fields(import_twice(repo, code=1), updated=1, changed=0)
    assert_fields(the(repo, "seat map"), trust=0.55, confirmed_count=1)
    assert repo.json("export", "agent-qa")["written"] == 0


def test_a_rewording_in_agent_qa_waits_for_review(repo, imported):
    repo.ok("approve", the(repo, "seat map")["id"])
    repo.replace(ASH, "stays hidden", "is greyed out")
    assert "reworded" in repo.ok("export", "agent-qa").err
    assert "is greyed out" in repo.read(ASH)
    assert import_twice(repo, code=1)["changed"] == 1
    repo.ok("reject", the(repo, "greyed out")["id"])
    repo.ok("export", "agent-qa")
    assert "stays hidden" in repo.read(ASH)
    assert len(entries(repo)) == 8


def test_a_name_cannot_lead_out_of_the_folder(repo):
    repo.ok("observe", "Slow", "--product", "../../src", "--approve")
    assert "cannot use" in repo.refused("export", "agent-qa")


def test_a_held_lock_is_respected(repo, monkeypatch):
    monkeypatch.setattr(agent_qa, "LOCK_WAIT_SECONDS", 0)
    repo.ok("observe", "Slow", "--product", "ferry", "--approve")
    repo.write(LOCK, json.dumps({"pid": os.getpid(), "timestamp": days_ago(0)}))
    assert "still holds" in repo.refused("export", "agent-qa")


@pytest.mark.parametrize("held", ["", '{"pid": PID, "timestamp": "2020-01-01T00:00:00Z"}'])
def test_a_stale_lock_is_taken_over(repo, held):
    repo.ok("observe", "Slow", "--product", "ferry", "--approve")
    repo.write(LOCK, held.replace("PID", str(os.getpid())))
    assert repo.json("export", "agent-qa")["written"] == 1
    assert not repo.exists(LOCK)
