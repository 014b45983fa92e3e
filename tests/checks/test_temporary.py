"""Rules that read as temporary."""

import pytest


@pytest.mark.parametrize(
    ("text", "is_flagged"),
    [
        ("For this phase, do not migrate callers", True),
        ("Do not migrate callers in the current milestone", True),
        ("For this PR, leave the snapshots alone", True),
        ("Keep both columns until phase 3", True),
        ("Give each phase of the compiler a module", False),
        ("Say in the description what is new for this release of the API", False),
    ],
)
def test_words_about_a_stretch_of_work_make_a_rule_a_pin(repo, text, is_flagged):
    repo.ok("learn", text)
    assert ("wrong-lane" in [one["check"] for one in repo.run("lint", "--json").json]) == is_flagged
