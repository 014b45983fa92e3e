import json

import pytest

BANNER = "The cookie banner covers the Pay button"


def observe(repo, text=BANNER, *options):
    return repo.new("observe", text, *(options or ("--product", "shop")))


def finish(repo, name, **run):
    decisions = repo.json("run", "finish", name, stdin=json.dumps({"product": "shop", **run}))
    return [(decision["action"], decision["id"]) for decision in decisions]


def trust(repo, entry):
    return repo.json("show", entry)["trust"]


def test_trust_hides_an_observation_then_deprecates_it(repo):
    entry = observe(repo)
    seen = []
    for _ in range(5):
        (now,) = repo.json("contradict", entry)
        served = repo.json("recall", "cookie banner", "--product", "shop")["observation"]
        seen.append(
            (now["trust"], bool(served), bool(repo.json("search", "cookie")), now["status"])
        )
    assert seen == [
        *[(0.4, True, True, "proposed"), (0.3, True, True, "proposed")],
        *[(0.2, False, False, "proposed"), (0.1, False, False, "proposed")],
        (0, False, False, "deprecated"),
    ]
    repo.ok("undo")
    assert (trust(repo, entry), repo.status(entry)) == (0.1, "proposed")


def test_trust_stops_at_one_and_adds_up_across_branches(repo):
    entry = observe(repo)
    repo.commit()
    for branch in ("left", "right"):
        repo.git("switch", "--create", branch, "main")
        repo.ok("confirm", entry)
        repo.commit()
    repo.git("merge", "left")
    assert (trust(repo, entry), repo.json("show", entry)["confirmed_count"]) == (0.6, 2)
    for _ in range(10):
        repo.ok("confirm", entry)
    repo.ok("contradict", entry)
    assert trust(repo, entry) == 0.9
    assert "Only an observation" in repo.refused("confirm", repo.new("remember", "A fact"))


def test_two_branches_that_undo_one_change_take_it_back_once(repo):
    entry = observe(repo)
    repo.ok("contradict", entry)
    repo.commit()
    for branch in ("left", "right"):
        repo.git("switch", "--create", branch, "main")
        repo.ok("undo")
        repo.commit()
    repo.git("merge", "left")
    assert trust(repo, entry) == 0.5


def test_a_run_adds_confirms_refines_and_lowers_in_one_repeatable_change(repo):
    known, vague = observe(repo), observe(repo, "The seat map loads late")
    wrong = observe(repo, "Guest checkout is allowed")
    candidates = [
        BANNER.lower(),
        "The seat map loads late on slow networks",
        "Guest checkout is not allowed",
        BANNER,
        {"text": " "},
    ]
    before = repo.json("list")
    decisions = finish(repo, "r1", result="passed", observations=candidates)
    added = repo.id_of("not allowed")
    assert decisions == [
        *[("update", known), ("update", vague), ("deprecate", wrong), ("add", added)],
        *[("nothing", known), ("nothing", None)],
    ]
    assert [trust(repo, entry) for entry in (known, vague, wrong)] == [0.55, 0.55, 0.4]
    assert repo.json("show", vague)["text"].endswith("slow networks")
    after = repo.snapshot()
    assert finish(repo, "r1", result="passed", observations=candidates) == decisions
    assert repo.snapshot() == after
    repo.ok("undo")
    assert [(e["text"], e["trust"]) for e in repo.json("list")] == [
        (e["text"], 0.5) for e in before
    ]
    assert finish(repo, "r1", result="passed", observations=candidates) == decisions


def test_a_run_does_not_reword_what_a_person_approved(repo):
    approved = observe(repo, "The seat map loads late", "--product", "shop", "--approve")
    finish(repo, "r1", result="passed", observations=["The seat map loads late on slow networks"])
    old, new = repo.json("list")
    assert (old["text"], new["status"], new["supersedes"]) == (
        "The seat map loads late",
        "proposed",
        approved,
    )


def test_a_failed_step_lowers_only_what_it_was_served(repo):
    banner, seats = observe(repo), observe(repo, "The seat map loads late")
    for step, task in enumerate(("close the cookie banner", "pick from the seat map"), start=1):
        repo.ok("recall", task, "--product", "shop", "--run", "r1", "--step", step)
    assert finish(repo, "r1", result="FAILED", failed_step=2) == [("deprecate", seats)]
    assert (trust(repo, banner), trust(repo, seats)) == (0.5, 0.4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "JSON"),
        ("[]", "object"),
        ("{}", "result"),
        ('{"result": "ok", "observations": 3}', "list"),
    ],
)
def test_a_bad_run_is_refused(repo, text, cause):
    assert cause in repo.refused("run", "finish", "r1", stdin=text)


@pytest.mark.parametrize(
    "longer",
    [
        "The badge counts items, not lines",
        "The badge counts items rather than lines",
        "The badge counts items (never lines)",
        "The badge counts items. It does not count lines",
        "Badge counts items, not lines",
    ],
)
def test_a_contrast_refines_an_observation(repo, longer):
    known = observe(repo, "The badge counts items")
    assert finish(repo, "r1", result="passed", observations=[longer]) == [("update", known)]
    assert repo.texts("list") == [longer]


@pytest.mark.parametrize("other", ["counts lines, not items", "counts items no longer"])
def test_a_contrast_that_rules_it_out_does_not(repo, other):
    known = observe(repo, "The badge counts items")
    assert ("update", known) not in finish(
        repo, "r1", result="passed", observations=[f"The badge {other}"]
    )
