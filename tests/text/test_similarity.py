"""Duplicates, conflicts and like strategies, by pair and through the index."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curator_tui.model.strings import MAX_TEXT_BYTES
from curator_tui.text.similarity import index as index_module
from curator_tui.text.similarity.compare import compare, same_strategy
from curator_tui.text.similarity.index import MAX_RELATED, SimilarityIndex

PAIRS = Path(__file__).parent / "pairs"


def pairs(name):
    lines = (PAIRS / name).read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return [[cell.replace("\\n", "\n") for cell in row] for row in rows]


def verdict(one, other):
    relation = compare(one, other)
    return relation.check if relation else "fine"


def index_of(texts):
    index = SimilarityIndex()
    for key, text in enumerate(texts):
        index.add(str(key), text)
    return index


def checks(index, key):
    return {other: relation.check for other, relation in index.related(key)}


def test_no_near_miss_is_flagged():
    results = [(label, verdict(one, other)) for label, one, other in pairs("invented.tsv")]
    assert results.count(("fine", "fine")) >= 200
    assert [result for result in results if result[1] not in ("fine", result[0])] == []


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Deploying on Friday is allowed", "Deploying on Friday is not allowed", "conflict"),
        ("Never use npm", "Always use pnpm", "fine"),
        ("Use npm", "Use pnpm", "conflict"),
        ("The timeout is 60 s", "The timeout is 1 minute", "duplicate"),
        ("Use SQLite in tests", "Use Postgres in production", "fine"),
        ("Blocked by issue 12", "Blocked by issue 13", "fine"),
        ("Use module_a for parsing", "Use module_b for parsing", "fine"),
        ("Use `==` for comparisons", "Use `===` for comparisons", "conflict"),
        ("Tests are not optional", "Tests are required", "duplicate"),
        ("Don't forget to run the tests", "Run the tests", "duplicate"),
        ("Is the cache shared?", "The cache is not shared", "fine"),
        ("Do:\n- use mocks", "Don't:\n- use sleeps", "fine"),
        ("本项目使用 pnpm 作为包管理器。", "本项目使用pnpm作为包管理器", "duplicate"),
        ("超时时间为30秒", "超时时间为60秒", "conflict"),
        ("参见第12条", "参见第13条", "fine"),
        ("Prefer composition over inheritance", "Prefer inheritance over composition", "conflict"),
        ("Lint before you test", "Test before you lint", "conflict"),
        ("Run `npm test` before pushing", "Run `pnpm test` before pushing", "conflict"),
        ("The web app calls the API", "The API calls the web app", "fine"),
        ("Never:\n- commit generated lock files", "Never commit generated lock files", "fine"),
        ("❌ `UserEmail`", "✅ `userEmail`", "fine"),
        ("", " ", "fine"),
    ],
)
def test_known_pairs(one, other, expected):
    assert verdict(one, other) == verdict(other, one) == expected


def test_the_evidence_names_what_differs():
    assert "30 s and 60 s" in compare("The timeout is 30 s", "The timeout is 60 s").detail
    assert "redis and sqlite" in compare("Cache in Redis", "Cache in SQLite").detail


def test_a_long_text_is_judged_on_the_sentences_that_differ():
    steps = "\n".join(f"- The handler of form_{n} validates its input." for n in range(40))
    assert verdict(steps, steps.replace("- ", "* ")) == "duplicate"
    assert verdict(f"{steps}\n- Timeout: 30 s", f"{steps}\n- Timeout: 60 s") == "conflict"
    assert verdict(steps, steps.replace("form_", "page_")) == "fine"


@pytest.mark.parametrize("piece", ["word ", "if a, not ", "a-", "a/", "1 ", "9", "设备不", "`"])
def test_texts_at_the_size_limit(piece):
    text = piece * (MAX_TEXT_BYTES // len(piece.encode()))
    assert verdict(f"Note {text}", f"NOTE {text}") == "duplicate"
    assert verdict(text, "Use npm") == "fine"


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (
            "Add the column as nullable, backfill, then make it required",
            "Add a nullable column, backfill it, then make it required",
            True,
        ),
        ("incremental-migration", "incremental migration", True),
        ("incremental_migration", "migrate incrementally", True),
        ("retry with exponential backoff", "Retried using exponential back-off", True),
        ("lock timeout on orders (pid 4412)", "Lock timeout on orders (pid 981)", True),
        ("always run migrations first", "never run migrations first", False),
        ("run migrations first", "run migrations last", False),
        ("incremental migration", "big-bang migration", False),
        ("backfill, then add the constraint", "add the constraint, then backfill", False),
        ("retry with backoff", "retry without backoff", False),
        ("cache the query results in Redis", "cache the query results in memory", False),
        ("HTTP 404", "HTTP 500", False),
        ("", "", False),
    ],
)
def test_strategies(one, other, expected):
    assert same_strategy(one, other) == same_strategy(other, one) == expected


WORDS = sorted(
    {word for _, one, other in pairs("invented.tsv") for word in f"{one} {other}".split()}
)
JOINTS = ["not", "never", "use", "before", "after", "over", "if", ",", ":", "`", "\n- ", "30", "s"]
PIECES = st.lists(
    st.sampled_from(JOINTS) | st.sampled_from(WORDS) | st.text(max_size=4), max_size=7
)


@settings(max_examples=300)
@given(PIECES, PIECES, PIECES)
def test_any_two_texts_compare_the_same_both_ways(shared, mine, theirs):
    one, other = " ".join(shared + mine[:2]), " ".join(theirs[:1] + shared + theirs[1:3])
    assert compare(one, other) == compare(other, one)
    assert same_strategy(one, other) == same_strategy(other, one)
    assert "0" not in checks(index_of([one, other]), "0")


def test_the_index_follows_edits_and_removals():
    index = index_of(["Use npm", "Use pnpm", "use npm.", "Keep commits small"])
    assert checks(index, "0") == {"1": "conflict", "2": "duplicate"}
    index.add("1", "Commits should be small")
    assert checks(index, "0") == {"2": "duplicate"}
    assert checks(index, "3") == {"1": "duplicate"}
    index.remove("2")
    index.remove("unknown")
    assert index.related("0") == index.related("2") == []


def test_the_index_finds_what_compare_finds():
    rows = pairs("invented.tsv")
    index = index_of(text for _, one, other in rows for text in (one, other))
    flagged = [2 * at for at, (_, one, other) in enumerate(rows) if compare(one, other)]
    found = [key for key in flagged if str(key + 1) in checks(index, str(key))]
    assert len(found) >= 0.97 * len(flagged)


def test_planted_pairs_are_found_among_ten_thousand_with_bounded_work(monkeypatch):
    texts = [f"Rule {n} about module {n % 50}: keep the cache timeout short." for n in range(7000)]
    texts += ["Keep the cache warm."] * 3000
    texts[100:200] = [f"Wait {n} s for the cache." for n in range(100)]
    texts[40], texts[6000] = "Keep the cache in Redis.", "The cache is stored in SQLite."
    texts[3000] = "Rule 6500 about module 0: never keep the cache timeout short."
    index = index_of(texts)
    assert checks(index, "40") == {"6000": "conflict"}
    assert checks(index, "3000") == {"6500": "conflict"}
    assert len(index.related("9999")) == MAX_RELATED

    compared = []
    monkeypatch.setattr(index_module, "relate", lambda *pair: compared.append(pair))
    for key in range(100, 200):
        index.related(str(key))
    assert 0 < len(compared) <= 100 * 10


def test_results_do_not_depend_on_the_hash_seed():
    script = (
        "import sys\n"
        "from curator_tui.text.similarity.index import SimilarityIndex\n"
        "index = SimilarityIndex()\n"
        "texts = open(sys.argv[1], encoding='utf-8').read().split('\\t')\n"
        "for key, text in enumerate(texts): index.add(str(key), text.partition('\\n')[0])\n"
        "print(ascii([index.related(str(key)) for key in range(len(texts))]))\n"
    )
    command = [sys.executable, "-c", script, str(PAIRS / "invented.tsv")]
    first, second = (
        subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert b"conflict" in first
    assert first == second
