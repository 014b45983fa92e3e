import pytest

from tests.support import days_ago

SMALL_STEPS = "Migrate the tables one at a time"


def outcome(repo, result, strategy=SMALL_STEPS, *options):
    command = ("outcome", "Move the schema", result, "--strategy", strategy)
    return repo.new(*command, "--task-type", "migration", *options)


def test_three_like_successes_propose_one_heuristic_with_its_evidence(repo):
    ids = [outcome(repo, "--success") for _ in range(2)]
    repo.ok("outcome", "Other", "--success", "--strategy", SMALL_STEPS, "--task-type", "deploy")
    assert repo.json("list", "heuristic") == []
    ids.append(outcome(repo, "--success", "migrate tables one at a time"))
    (heuristic,) = repo.json("list", "heuristic")
    assert (heuristic["status"], heuristic["evidence"]) == ("proposed", ids)
    repo.ok("undo")
    assert repo.json("list", "heuristic") == []


def test_confidence_falls_until_the_heuristic_is_no_longer_served(repo):
    for _ in range(3):
        outcome(repo, "--success")
    heuristic = repo.json("list", "heuristic")[0]["id"]
    repo.ok("approve", heuristic)
    confidences, served = [], []
    for result in ["--success"] * 2 + ["--failure"] * 6:
        outcome(repo, result)
        (entry,) = repo.json("list", "heuristic")
        confidences.append(entry["confidence"])
        served.append(bool(repo.json("recall", "migrate the tables")["heuristic"]))
    assert confidences[0] < confidences[1]
    assert confidences[1:] == sorted(set(confidences[1:]), reverse=True)
    assert served == [confidence > 0.5 for confidence in confidences] == [True] * 6 + [False] * 2
    assert heuristic not in [entry["id"] for entry in repo.json("search", "migrate tables")]
    assert ("low-confidence", heuristic) in [(i["reason"], i["id"]) for i in repo.json("inbox")]


def test_opposite_strategies_are_not_one(repo):
    for word in ("always", "never", "always", "never"):
        outcome(repo, "--success", f"{word} run migrations first")
    assert repo.json("list", "heuristic") == []
    outcome(repo, "--success", "always run migrations first")
    assert repo.texts("list", "heuristic") == ["always run migrations first"]


def test_a_rejected_heuristic_is_not_formed_again(repo):
    for _ in range(3):
        outcome(repo, "--success")
    repo.ok("reject", repo.json("list", "heuristic")[0]["id"])
    for _ in range(3):
        outcome(repo, "--success")
    assert [entry["status"] for entry in repo.json("list", "heuristic", "--all")] == ["rejected"]


def test_the_number_of_successes_is_set_per_agent(repo):
    outcome(repo, "--success")
    config = ".curator/config.toml"
    repo.write(config, repo.read(config) + "\n[outcomes.successes_by_agent]\ncodex = 4\n")
    for expected in (0, 0, 1):
        outcome(repo, "--success", SMALL_STEPS, "--agent", "codex")
        assert len(repo.json("list", "heuristic")) == expected


@pytest.mark.parametrize("same_anchor", [True, False])
def test_after_a_merge_heuristics_that_share_evidence_are_one(repo, same_anchor):
    first = outcome(repo, "--success")
    outcome(repo, "--success")
    repo.commit()
    for branch in ("left", "right"):
        repo.git("switch", "--create", branch, "main")
        if branch == "right" and not same_anchor:
            repo.ok("deprecate", first)
            outcome(repo, "--success")
        outcome(repo, "--success")
        assert len(repo.json("list", "heuristic")) == 1
        repo.commit()
    repo.git("merge", "left")
    (heuristic,) = repo.json("list", "heuristic")
    assert sorted(heuristic["evidence"]) == sorted(e["id"] for e in repo.json("list", "outcome"))


def test_repeated_failures_propose_an_anti_pattern_with_what_later_worked(repo):
    for _ in range(3):
        outcome(repo, "--failure", "Rewrite everything at once", "--error", "Lock timeout")
    outcome(repo, "--success")
    (entry,) = repo.json("list", "anti-pattern")
    assert (entry["status"], entry["text"]) == ("proposed", "Rewrite everything at once")
    assert ("Lock timeout" in entry["why"], entry["instead"]) == (True, SMALL_STEPS)


def test_imported_outcomes_form_heuristics_too(repo):
    record = {"lane": "outcome", "success": True, "strategy": SMALL_STEPS, "task_type": "migration"}
    repo.load(*({**record, "text": f"Task {n}"} for n in range(4)))
    (heuristic,) = repo.json("list", "heuristic")
    assert len(heuristic["evidence"]) == 4


def test_only_outcomes_fade(repo):
    repo.load(
        *(
            {
                "lane": lane,
                "text": "Ferry timetable import",
                "created": days_ago(age),
                "success": True,
            }
            for lane in ("outcome", "fact")
            for age in (0, 30)
        )
    )
    found = repo.json("recall", "ferry timetable import", "--explain")
    ratios = {
        lane: found[lane][1]["score"] / found[lane][0]["score"] for lane in ("outcome", "fact")
    }
    assert ratios == pytest.approx({"outcome": 0.5, "fact": 1}, abs=0.01)


def test_stats_chart_approaches_inbox_age_and_files(repo):
    for result, duration in (("--success", "10min"), ("--success", "30min"), ("--failure", "1h")):
        outcome(repo, result, SMALL_STEPS, "--duration", duration)
    repo.load({"lane": "rule", "text": "Old proposal", "created": days_ago(10)})
    repo.ok("learn", "Use pnpm", "--approve")
    repo.ok("render")
    stats = repo.json("stats")
    (approach,) = stats["approaches"]
    assert (approach["runs"], approach["success_rate"], approach["median_duration"]) == (
        3,
        0.667,
        1800,
    )
    assert list(stats["inbox_age"].values()) == [1, 0, 1, 0]
    assert stats["files"][0]["bytes"] == len(repo.read("AGENTS.md"))
    assert "67% of 3" in repo.ok("stats").out
