"""The section that is suggested for a proposal."""

import contextlib

import pytest

from curator_tui.recall.landing import suggested_landing
from curator_tui.store.workspace import Workspace

RULE = ("learn", "Mock the payment gateway in refund tests")
MISTAKE = ("avoid", RULE[1], "--why", "It hid a bug", "--instead", "Use the sandbox")


def suggested_place(repo, heading, command):
    repo.write("AGENTS.md", f"{heading}\n\n- Call the live payment gateway in refund tests\n")
    repo.ok("bootstrap", "--yes")
    proposal = repo.new(*command)
    with contextlib.closing(Workspace(repo.root)) as workspace:
        landing = suggested_landing(workspace, workspace.get(proposal))
    return landing and landing[0]


def test_a_rule_lands_beside_its_closest_entry(repo):
    assert suggested_place(repo, "## Tests", RULE) == "AGENTS.md#Tests"


@pytest.mark.parametrize("heading", ["## Avoid", "## What not to do", "## Never\n\n### In tests"])
def test_a_rule_never_lands_where_it_would_read_as_its_opposite(repo, heading):
    assert suggested_place(repo, heading, RULE) is None


def test_an_anti_pattern_may_land_there(repo):
    assert suggested_place(repo, "## Avoid", MISTAKE) == "AGENTS.md#Avoid"
