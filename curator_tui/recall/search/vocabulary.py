"""Looking keywords up in the stores' own words: how common each is, its relatives, its typos."""

from collections import Counter
from collections.abc import Sequence

from curator_tui.recall.search.keywords import Keyword
from curator_tui.store.fulltext import Index, Phrase
from curator_tui.text import english

RELATIVE = 0.5
CORRECTED = 0.8
_SHORTEST_ROOT = 4
_MOST_RELATIVES = 8
_MOST_CORRECTED = 4
_SHORT_QUERY = 16


class Vocabulary:
    """The stores counted as one, so that their scores compare."""

    def __init__(self, indexes: Sequence[Index]) -> None:
        self.indexes = indexes
        self.size = sum(index.size() for index in indexes)
        self._by_prefix: dict[str, Counter[str]] = {}

    def look_up(self, keywords: Sequence[Keyword], shortest_typo: int) -> None:
        """Give each keyword its frequency and the forms in which the stores have it."""
        wanted = {term for keyword in keywords for form in keyword.forms for term in form}
        known: Counter[str] = Counter()
        for index in self.indexes:
            known.update(index.frequencies(wanted))
        corrections = 0
        for keyword in keywords:
            counts = {form: self._count(form, known) for form in keyword.forms}
            keyword.forms = {form: keyword.forms[form] for form in counts if counts[form]}
            keyword.frequency = max(counts.values())
            # A long text has words enough without guessing at more.
            if len(keyword.phrase) > 1 or len(keywords) > _SHORT_QUERY:
                continue
            self._add(keyword, self._relatives(keyword), RELATIVE)
            could_be_typo = (
                len(keyword.word) >= shortest_typo and keyword.salience == english.TELLING
            )
            if could_be_typo and not keyword.forms and corrections < _MOST_CORRECTED:
                corrections += 1
                self._add(keyword, self._nearest(keyword), CORRECTED)

    def _count(self, form: Phrase, known: Counter[str]) -> int:
        rarest = min(known[term] for term in form)
        if len(form) == 1 or not rarest:
            return rarest
        return sum(index.count(form) for index in self.indexes)

    def _add(self, keyword: Keyword, others: dict[str, int], strength: float) -> None:
        keyword.frequency = keyword.frequency or min(sum(others.values()), self.size)
        for term in others:
            keyword.forms.setdefault((term,), strength)

    def _starting_with(self, prefix: str) -> Counter[str]:
        if prefix not in self._by_prefix:
            self._by_prefix[prefix] = Counter()
            for index in self.indexes:
                self._by_prefix[prefix].update(index.starting_with(prefix))
        return self._by_prefix[prefix]

    def _relatives(self, keyword: Keyword) -> dict[str, int]:
        """Terms that start with the keyword, or that it starts with: `config`, `configuration`."""
        (term,) = keyword.phrase
        if len(term) == 1 and term >= "\u3005":
            return dict(self._starting_with(term).most_common(_MOST_RELATIVES**2))
        if len(term) < _SHORTEST_ROOT or keyword.salience < english.TELLING:
            return {}
        found = [
            (other, count)
            for other, count in self._starting_with(term[:_SHORTEST_ROOT]).most_common()
            if other.startswith(term)
            or (term.isalpha() and term.startswith(other) and english.salience(other) == 1)
        ]
        return dict(found[:_MOST_RELATIVES])

    def _nearest(self, keyword: Keyword) -> dict[str, int]:
        """The terms fewest slips away: one slip, or two in a long word."""
        (term,) = keyword.phrase
        word = keyword.word.lower()
        if not word.isalpha() or len(term) < 3:
            return {}
        slips = 1 if len(term) < 8 else 2
        letters = set(word + term)
        # This sieve mostly spares a real word that the stores lack the cost of rapidfuzz.
        near = {
            other: count
            for initial in term[:2]
            for other, count in self._starting_with(initial).items()
            if len(other) >= 3
            and len(term) - slips <= len(other) <= len(word) + slips
            and len(set(other) - letters) <= slips >= len(set(term) - set(other))
            and min(_letters_apart(other, term), _letters_apart(other, word)) <= slips
        }
        if not near:
            return {}
        from rapidfuzz.distance import OSA

        distances = {
            other: min(OSA.distance(other, term), OSA.distance(other, word)) for other in near
        }
        least = min(*distances.values(), slips)
        return {other: count for other, count in near.items() if distances[other] == least}


def _letters_apart(one: str, other: str) -> int:
    """No more than the number of slips between two words."""
    first, second = Counter(one), Counter(other)
    return max((first - second).total(), (second - first).total())
