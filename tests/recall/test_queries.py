"""`curator search`, by words."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st


def facts(repo, *texts):
    repo.load(*({"lane": "fact", "text": text} for text in texts))


def found(repo, query, *options):
    return [entry["text"] for entry in repo.ok("search", "--json", *options, "--", query).json]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("サンドボックス修正テスト", "サンドボックス"),
        ("设备清单", "设备"),
        ("设备清单", "单"),
        ("重跑gen-itgc后", "itgc"),
        ("Le café est fermé", "cafe"),
        ("The cafe is shut", "CAFÉ"),
        ("Migrations ran twice", "migrating"),
        ("We chose Postgres", "choose"),
        ("We chose Postgres", "postgers"),
        ("Back up the database", "databse"),
        ("Authentication is by token", "auth"),
        ("Set retryPolicy first", "retry"),
        ("Set retryPolicy first", "retry_policy"),
        ("Filter on deleted_at", "deletedAt"),
        ("See src/billing/refunds.py", "billing"),
        ("The parser is in C++", "c++"),
    ],
)
def test_finds(repo, text, query):
    facts(repo, text, "Vitamin C is unrelated", "インデックス")
    assert found(repo, query) == [text]


def test_a_whole_identifier_goes_before_its_parts(repo):
    facts(repo, "Always filter rows on deleted_at in reports", "Deleted at noon", "Deleted")
    assert found(repo, "deleted_at")[0].endswith("in reports")


def test_phrases_and_words_to_leave_out(repo):
    facts(repo, "The fare cache is in Redis", "Cache each fare")
    assert found(repo, '"fare cache"') == ["The fare cache is in Redis"]
    assert found(repo, "fare -redis") == ["Cache each fare"]


def test_filters_work_with_words_and_alone(repo):
    repo.ok("learn", "Round fares down", "--approve")
    repo.ok("remember", "Fares are in cents", "--tag", "Billing")
    assert found(repo, "fares lane:rules") == found(repo, "lane:rule") == ["Round fares down"]
    assert found(repo, "fares tag:billing") == found(repo, "tag:billing") == ["Fares are in cents"]
    assert found(repo, "fares -tag:billing") == ["Round fares down"]


def test_pins_proposed_rules_and_retired_entries_must_be_asked_for(repo):
    repo.ok("learn", "fare rule")
    repo.ok("pin", "fare pin", "--on", "branch:main")
    repo.ok("reject", repo.new("remember", "fare fact"))
    assert found(repo, "fare") == []
    assert found(repo, "fare lane:pin") == ["fare pin"]
    assert found(repo, "status:rejected") == ["fare fact"]
    assert len(found(repo, "fare", "--all")) == 3


def test_covers_both_stores(repo):
    repo.ok("remember", "Fares are cached")
    repo.ok("remember", "I test fares by hand", "--global")
    assert {entry["scope"] for entry in repo.json("search", "fares")} == {"project", "global"}


def test_the_best_entry_is_found_among_thousands_that_share_its_words(repo):
    crowd = (f"{word} number {n}" for n in range(1800) for word in ("ferry", "ticket"))
    facts(repo, "ferry ticket", *crowd)
    assert found(repo, "ferry ticket")[0] == "ferry ticket"


def test_guides_come_up_only_when_asked_for(repo):
    facts(repo, "Trucks board by the left lane")
    assert found(repo, "lane") == found(repo, "which lane do trucks board by")
    assert len(found(repo, "lane")) == 1
    assert "sm-lanes" in [entry["id"] for entry in repo.json("search", "which lane should I use")]
    assert {entry["scope"] for entry in repo.json("search", "sm-*")} == {"builtin"}


def test_no_query_is_an_error(repo):
    facts(repo, "a foo and a bar", "设备清单")
    pieces = ['"', "-", " ", "*", "_", "lane:", "tag:", "status:", "NEAR(", "foo", "设", "\ud800"]

    @given(st.lists(st.sampled_from(pieces) | st.text(max_size=6)).map("".join))
    @example('"')
    @example("a AND")
    @example("c++")
    @example("foo:bar")
    @example("*")
    @example("-lane:fact -status:active lane:fact")
    @example("-x " * 3000 + "a_b." * 3000)
    def check(query):
        assert set(found(repo, query)) <= {"a foo and a bar", "设备清单"}

    check()


def test_a_filter_reaches_past_hundreds_of_better_matches(repo):
    repo.ok("note", "learned", "A long note that names the ferry only in passing")
    facts(repo, *(f"ferry {n}" for n in range(500)))
    assert [entry["lane"] for entry in repo.json("search", "ferry lane:note")] == ["note"]


def test_a_misspelt_filter_is_answered_with_its_choices(repo):
    repo.ok("remember", "The kiosk is offline")
    assert "A lane is one of rule, decision" in repo.ok("search", "lane:rulez").out
    assert "A status is one of proposed" in repo.ok("search", "status:live").out
