import pytest

from curator_tui.text.terms import terms


@pytest.mark.parametrize(
    "forms", ["run running ran", "alias aliases", "add added adding", "index indexes indices"]
)
def test_the_forms_of_a_word_share_one_term(forms):
    assert len(set(terms(forms))) == 1


def test_search_does_not_take_international_for_internal(repo):
    repo.ok("remember", "The internal API has no version")
    repo.ok("remember", "International fares include tax")
    found = repo.ok("search", "international").out
    assert "include tax" in found
    assert "no version" not in found
