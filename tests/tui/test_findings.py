import pytest

from tests.support import Repo
from tests.tui.driver import SIZES, opened

KEYS_BY_FOOTER = {"f choose": ("f", "1"), "a approve": ("a",), "r resolve": ("r",), "f ": ("f",)}


@pytest.mark.parametrize("size", SIZES, ids=str)
async def test_each_item_of_the_sample_is_settled_with_two_keys_at_most(repo, tmp_path, size):
    sample = Repo(tmp_path / "sample")
    repo.ok("demo", "--into", sample.root)
    count = len(
        {i["id"] for i in sample.json("inbox") if i["reason"] not in ("unverified", "done")}
    )
    async with opened(sample, size) as ui:
        await ui.see(f"round 2: {count} to review")
        for _ in range(count):
            if "nothing to review" in ui.lines[0]:
                break
            await ui.press(
                *next(keys for hint, keys in KEYS_BY_FOOTER.items() if hint in ui.lines[-1])
            )
            assert "undoes it" in " ".join(" ".join(ui.lines[-3:]).split())
            await ui.press("g")
        assert "nothing to review" in ui.lines[0]
    assert sample.json("lint") == []
    assert "Payment calls go through `src/ferrybook/gateway.py`." in sample.texts("list")


@pytest.mark.parametrize(
    ("keys", "left"),
    [
        (["1"], ["Set the timeout to 30 s"]),
        (["2"], ["Set the timeout to 60 s"]),
        (["m", "!", "enter"], ["Set the timeout to 30 s!"]),
        (["b"], ["Set the timeout to 30 s", "Set the timeout to 60 s"]),
    ],
    ids=["left", "right", "merge", "both"],
)
async def test_a_pair_is_settled_side_by_side(repo, keys, left):
    for seconds in (30, 60):
        repo.ok("learn", f"Set the timeout to {seconds} s", "--approve")
    async with opened(repo) as ui:
        await ui.see("Conflicts (1)")
        await ui.press("f")
        assert any("30 s" in line and "60 s" in line for line in ui.lines[2:])
        await ui.press(*keys)
        await ui.see("nothing to review")
        assert (repo.texts("list"), repo.json("lint")) == (left, [])
        await ui.press("u")
        await ui.see("Conflicts (1)")


async def test_comments_are_grouped_by_issue_filtered_by_kind_and_promoted(repo):
    repo.ok("comment", "FB-2", "[context] finding: fares are cached")
    repo.ok("comment", "FB-1", "[context] error: retries double the charge")
    repo.ok("comment", "FB-1", "[outcome] success:true approach:reuse")
    async with opened(repo) as ui:
        await ui.go("comment")
        await ui.press("h")
        assert ui.screen.index("FB-1 (2)") < ui.screen.index("FB-2 (1)")
        await ui.press("enter", "j", "j")
        assert "FB-1 (" not in ui.screen
        await ui.press("l", "P")
    (fact,) = repo.json("list", "fact")
    assert (fact["text"], fact["evidence"]) == ("Fares are cached", [repo.id_of("finding")])


async def test_observations_are_a_tree_with_trust_bars(repo):
    repo.ok("observe", "The map loads late", "--suite", "checkout")
    async with opened(repo) as ui:
        await ui.go("observation")
        await ui.press("h", "enter", "l", "-")
        assert "Suite checkout (1)" in ui.screen
        assert "██░░░ 0.40" in ui.cursor_row


async def test_finishing_a_round_copies_its_summary_and_stats_are_charted(repo):
    note = repo.new("note", "done", "Shipped")
    repo.ok("outcome", "Task", "--success", "--strategy", "Small steps")
    async with opened(repo) as ui:
        await ui.press("T")
        await ui.see("100% of 1")
        await ui.press("escape", "F")
        await ui.see("What agents did")
        await ui.press("enter")
        assert (repo.status(note), ui.app.clipboard[:9]) == ("resolved", "# Round 1")
        repo.ok("note", "blocked", "Fresh")
        await ui.see("round 2: 1 to review, 1 new")


async def test_the_wizard_goes_on_to_other_tools_memory_and_to_the_agents(repo):
    repo.write("AGENTS.md", "- Run the tests\n")
    comment = (
        '{"issue_id": "a-1", "author": "x", "text": "Noted", "created_at": "2026-01-01T00:00:00Z"}'
    )
    issue = f'{{"id": "a-1", "title": "T", "status": "open", "comments": [{comment}]}}\n'
    repo.write(".beads/issues.jsonl", issue)
    async with opened(repo) as ui:
        await ui.press("B")
        for page, keys in (
            ("Bootstrap", ["enter"]),
            ("What bootstrap will change", ["enter"]),
            ("Other tools have memory", ["enter"]),
            ("Connect agents", ["space", "enter"]),
            ("What connecting will change", ["enter"]),
            ("Connected Claude Code", []),
        ):
            await ui.see(page)
            await ui.press(*keys)
    assert (repo.texts("list", "comment"), repo.exists(".mcp.json")) == (["Noted"], True)


async def test_a_misspelt_comment_is_corrected_with_one_key(repo):
    repo.ok("comment", "FB-1", "[contxt] finding: slow")
    async with opened(repo) as ui:
        await ui.press("enter", "j", "f")
    assert repo.texts("list") == ["[context] finding: slow"]


async def test_keeping_one_of_two_proposals_approves_it(repo):
    ids = [repo.new("learn", f"{word} squash commits") for word in ("Always", "Never")]
    async with opened(repo) as ui:
        await ui.see("Conflicts (1)")
        await ui.press("j", "f", "1")
    assert [repo.status(entry) for entry in ids] == ["active", "superseded"]


async def test_keeping_one_of_a_global_and_a_project_proposal_settles_both(repo):
    ids = [
        repo.new("learn", "Always squash commits"),
        repo.new("learn", "Never squash commits", "--global"),
    ]
    async with opened(repo) as ui:
        await ui.see("Conflicts (1)")
        await ui.press("j", "f", "1")
        assert [repo.status(entry) for entry in ids] == ["active", "rejected"]
        await ui.press("u")
    assert [repo.status(entry) for entry in ids] == ["proposed", "proposed"]


async def test_one_key_dismisses_all_of_an_entrys_stale_references(repo):
    for name in ("src/one.py", "src/two.py", "src/kept.py"):
        repo.write(name, name)
    repo.commit()
    repo.git("rm", "--quiet", "src/one.py", "src/two.py")
    repo.commit()
    repo.ok("learn", "See `src/one.py` and `src/two.py`", "--approve")
    assert len(repo.run("lint", "--json").json) == 2
    async with opened(repo) as ui:
        await ui.see("Stale references (1)")
        await ui.press("D")
    assert repo.json("lint") == []


async def test_an_untouched_cursor_leaves_a_folded_group_for_something_to_decide(repo):
    repo.write("MEMORY.md", "".join(f"- Kiosk {n} stands on pier {n}\n" for n in range(40)))
    repo.ok("import")
    async with opened(repo) as ui:
        await ui.see("Unverified from")
        repo.ok("learn", "Sign every tag")
        await ui.until(lambda: "Sign every tag" in ui.cursor_row)
