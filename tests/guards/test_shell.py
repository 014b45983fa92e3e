"""The shell reader takes any text."""

import sys

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from curator_tui.guards.calls import GuardedRepo, ToolCall
from curator_tui.text.shell import from_powershell, steps

PIECES = [
    *("'", '"', "`", "\\", "$(", "$((", "${", "$'", "(", ")", "{", "}", "<<", "<<-", "<<<", "<("),
    *(">", "2>&1", "|", "&&", ";", "#", "\n", "\r", " ", "\0", "E", "a=", "cd ", "cd a;", "~"),
    *("sh -c ", "eval ", "env ", "git -C ", "git checkout ", "sed -i ", "tee ", "@'\n"),
]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)


@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(TEXT)
def test_no_text_raises(tmp_path_factory, text):
    root = str(tmp_path_factory.getbasetemp())
    for line in (text, from_powershell(text)):
        effects = GuardedRepo(root, lambda _: "main").effects(ToolCall(root, line))
        assert all(effect.file or effect.commands for effect in effects)


def work(text):
    """The calls that reading makes, and the characters that it puts out. No clock is read."""
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        found = steps(text)
    finally:
        sys.setprofile(None)
    return calls + len(repr(found))


@seed(1)
@settings(max_examples=100, deadline=None, database=None)
@given(TEXT, st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join))
def test_the_work_grows_no_faster_than_the_text(start, repeated):
    short, long = (work(start + repeated * times) for times in (300, 1200))
    assert long <= 6 * short


@pytest.mark.parametrize("piece", ["((a", "((a(b)", "${a", "$'\\", "'", '"\\', "<<a\n", "@'\n"])
def test_a_megabyte_of_unclosed_syntax_is_read(piece):
    """The count above cannot see a regular expression's backtracking, which would hang here."""
    assert steps(from_powershell("ls\n" + piece * 250_000))[0].words == ("ls",)
