"""The one measure of similar text."""

import subprocess
import sys

from curator_tui.text.similarity.measure import closest, similarity


def test_case_punctuation_and_word_order_do_not_count():
    assert similarity("Before a commit, run the tests.", "run the TESTS before a commit") == 1
    assert similarity("Run the tests", "Run all tests") > similarity("Run the tests", "Sign tags")
    assert similarity("---", "***") == 0


def test_closest_gives_the_best_candidate_that_is_close_enough():
    names = {1: "archive", 2: "approve", 3: "approve"}
    assert closest("aprove", names, 0.6) == 2
    assert closest("render", names, 0.6) is None
    assert closest("render", {}, 0) is None


def test_importing_it_loads_no_library():
    script = "import sys, curator_tui.text.similarity.measure; print('rapidfuzz' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
