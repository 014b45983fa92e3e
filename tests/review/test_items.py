"""Verdicts on one item of a list, or one row of a table."""

import pytest

from curator_tui import Curator
from tests.support import BEGIN, END, on_two_branches

RULES = """## Rules

1. Write the changelog entry first.
2. Never work on main.
3. Keep migrations reversible.
4. Sign every release tag.
"""
TABLE = """## Commands

| Command       | Purpose            |
|---------------|--------------------|
| `make test`   | Run the unit tests |
| `make docs`   | Build the manual   |
"""
NESTED = """## Rules

1. Packages
   - Install with pip
   - Pin every version
2. Tests
   - Mock the clock
"""
LABELLED = """## Rules

Follow these:
- **Branches**: Never work on main
- **Tags**: Sign them
"""
MAIN = "Small fixes can go straight to main"


def adopt(repo, document, newline="\n"):
    repo.write("AGENTS.md", document.replace("\n", newline))
    repo.ok("bootstrap", "--yes")
    return repo.json("list")[0]["id"]


def rendered(repo):
    repo.ok("render")
    repo.ok("render", "--check")
    text = repo.read("AGENTS.md").replace("\r\n", "\n")
    return text.removeprefix(f"{BEGIN}\n").removesuffix(f"{END}\n")


@pytest.mark.parametrize(
    ("document", "proposal", "old", "new"),
    [
        (RULES, MAIN, "Never work on main.", f"{MAIN}."),
        (NESTED, "Install with uv.", "with pip", "with uv"),
        (LABELLED, MAIN, "Never work on main", MAIN),
        (TABLE, "Run the unit tests with `make check`", "`make test` ", "`make check`"),
        (TABLE, "`make docs` builds a | b", "Build the manual  ", "Builds a \\| b     "),
        (TABLE, "| `make html` | Build the manual |", "`make docs`", "`make html`"),
    ],
)
def test_a_proposal_replaces_only_the_item_that_it_is_about(repo, document, proposal, old, new):
    holder = adopt(repo, document)
    repo.ok("supersede", holder, "--with", repo.new("learn", proposal))
    assert rendered(repo) == document.replace(old, new)
    assert repo.json("inbox") == []


@pytest.mark.parametrize("route", ["keep", "an agent names the list"])
def test_every_route_does_so_and_one_undo_takes_it_back(repo, route):
    holder = adopt(repo, RULES, "\r\n")
    proposal = repo.new("learn", MAIN, *(["--supersedes", holder] * (route != "keep")))
    with Curator.open(repo.root) as curator:
        receipt = (
            curator.keep(proposal, instead_of=holder)
            if route == "keep"
            else curator.approve(proposal)
        )
        assert (receipt.entry.status, receipt.entry.covered_by) == ("resolved", holder)
        assert rendered(repo) == RULES.replace("Never work on main", MAIN)
        assert repo.json("show", holder)["proposed_again"] == 0
        assert "already" in repo.refused("approve", proposal)
        curator.undo(receipt)
    assert (rendered(repo), repo.status(proposal)) == (RULES, "proposed")


def test_the_item_can_be_named_or_be_all_of_them(repo):
    holder, proposal = adopt(repo, RULES), repo.new("learn", MAIN)
    assert "1 to 4" in repo.refused("supersede", holder, "--with", proposal, "--item", "9")
    said = repo.ok("supersede", holder, "--with", proposal, "--item", "3").out
    assert f"approved as item 3 of {holder[:8]}" in said
    repo.ok("undo")
    repo.ok("supersede", holder, "--with", proposal, "--item", "all")
    assert rendered(repo) == f"## Rules\n\n{MAIN}\n"


def test_an_item_is_edited_or_taken_out(repo):
    holder = adopt(repo, RULES)
    repo.ok("deprecate", holder, "--item", "2")
    repo.ok("edit", holder, "--item", "3", "--text", "Sign every commit")
    assert rendered(repo).split("\n")[3:5] == [
        "2. Keep migrations reversible.",
        "3. Sign every commit.",
    ]
    assert "no list" in repo.refused("deprecate", repo.new("learn", "Be brief"), "--item", "1")


def test_a_rule_does_not_join_a_list_in_which_it_would_read_as_its_opposite(repo):
    holder = adopt(repo, "## Git\n\nNever:\n- work on main\n- rewrite tags\n- skip hooks\n")
    proposal = repo.new("learn", MAIN)
    repo.ok("supersede", holder, "--with", proposal)
    assert rendered(repo).endswith(
        f"Never:\n- rewrite tags\n- skip hooks\n\n## Rules\n\n- {MAIN}\n"
    )


def test_a_private_proposal_takes_the_item_out_and_stays_private(repo):
    holder, proposal = adopt(repo, RULES), repo.new("learn", MAIN, "--private")
    with Curator.open(repo.root) as curator:
        curator.keep(proposal, instead_of=holder)
    assert "main" not in rendered(repo)
    assert (repo.status(holder), repo.status(proposal)) == ("active", "active")


def test_two_branches_replace_different_items(repo):
    holder = adopt(repo, RULES)

    def replacing(text):
        return lambda: repo.ok("supersede", holder, "--with", repo.new("learn", text))

    on_two_branches(repo, replacing(MAIN), replacing("Tags are signed by CI"))
    both = RULES.replace("Never work on main", MAIN)
    assert rendered(repo) == both.replace("Sign every release tag", "Tags are signed by CI")


def test_show_names_the_closest_item(repo):
    adopt(repo, RULES)
    (closest,) = repo.json("show", repo.new("learn", "Always work on main"))["similar"]
    found = (closest["relation"], closest["item"], closest["item_text"])
    assert found == ("conflict", "2", "Never work on main.")


def test_the_command_says_how_much_of_the_list_changed(repo):
    holder, proposal = adopt(repo, RULES), repo.new("learn", MAIN)
    done = repo.ok("supersede", holder, "--with", proposal, "--why", "Hotfixes cannot wait")
    assert f"Only one item of {holder[:8]} changed" in done.out and "--item all" in done.err
    assert "- 2. Never work on main." in done.out and "changelog" not in done.out
    assert "Hotfixes cannot wait" in repo.ok("log", "--json", "--limit", "1").out
    assert MAIN[:20] in repo.ok("log", "--limit", "1").out
    repo.ok("undo")
    one = repo.json("supersede", holder, "--with", proposal)
    repo.ok("undo")
    whole = repo.ok("supersede", holder, "--with", proposal, "--item", "all", "--json")
    assert "All 4 items" in whole.err
    assert one.keys() >= whole.json.keys() and (one["id"], one["covered_by"]) == (proposal, holder)
    repo.ok("undo")
    assert "- 4. Sign every release tag." in repo.ok("deprecate", holder, "--item", "4").out
