"""The inbox keeps what its checks found, and is never wrong for it."""

import pytest

from curator_tui.text.similarity.index import SimilarityIndex


@pytest.fixture
def checked(repo):
    repo.write("src/old.py", "print()\n")
    repo.write("src/main.py", "")
    repo.commit()
    for text in (
        *("Always use pnpm to install", "Never use pnpm to install"),
        *["Sign every release tag with the team key"] * 2,
        *("Skip the slow tests for now", "Start from `src/old.py`"),
    ):
        repo.ok("learn", text, "--approve")
    return repo


def reasons(repo):
    return sorted(item["reason"] for item in repo.json("inbox"))


def test_the_second_look_compares_nothing_and_says_the_same(checked, monkeypatch):
    first = checked.json("inbox")
    assert sorted(item["reason"] for item in first) == ["conflict", "duplicate", "wrong-lane"]
    monkeypatch.delattr(SimilarityIndex, "add")
    assert checked.json("inbox") == first


def test_changes_to_entries_and_to_the_repo_are_noticed(checked):
    reasons(checked)
    checked.ok("edit", checked.id_of("Never use"), "--text", "Use the old runner this week")
    checked.git("rm", "src/old.py")
    checked.commit()
    assert reasons(checked) == ["duplicate", "stale-reference", "wrong-lane", "wrong-lane"]


def test_a_damaged_memo_is_not_believed(checked):
    first = reasons(checked)
    checked.replace(".curator/cache/checks.json", '"conflict"', '"duplicate"')
    assert reasons(checked) == first


def test_a_long_group_is_cut_unless_all_is_asked_for(repo):
    repo.load(*({"lane": "note", "kind": "followup", "text": f"Task {n}"} for n in range(203)))
    assert "and 3 more. --all lists them" in repo.ok("inbox").out
    assert repo.ok("inbox", "--all").out.count("Task ") == len(repo.json("inbox")) == 203


def test_a_change_that_is_not_committed_is_noticed(repo):
    repo.write("package.json", '{"scripts": {"lint": "eslint", "test": "jest"}}')
    repo.commit()
    repo.write("package.json", '{"scripts": {"lint": "eslint .", "test": "jest"}}')
    repo.ok("learn", "Run `npm run lint` first", "--approve")
    assert reasons(repo) == []
    repo.write("package.json", '{"scripts": {"test": "jest"}}')
    assert reasons(repo) == [finding["check"] for finding in repo.run("lint", "--json").json] != []
