"""Looking clues up in the stores' own words: how common each is, its relatives, its typos."""

from collections import Counter
from collections.abc import Sequence

from curator_tui.search import english
from curator_tui.search.clues import Clue
from curator_tui.store.fulltext import Index, Phrase

RELATIVE = 0.5
MENDED = 0.8
_SHORTEST_ROOT = 4
_MOST_RELATIVES = 8
_MOST_MENDED = 4
_SHORT_QUERY = 16


class Vocabulary:
    """The stores counted as one, so that their scores compare."""

    def __init__(self, indexes: Sequence[Index]) -> None:
        self.indexes = indexes
        self.size = sum(index.size() for index in indexes)
        self._by_prefix: dict[str, Counter[str]] = {}

    def look_up(self, clues: Sequence[Clue], shortest_typo: int) -> None:
        """Give each clue its frequency and the forms in which the stores have it."""
        wanted = {term for clue in clues for form in clue.forms for term in form}
        known: Counter[str] = Counter()
        for index in self.indexes:
            known.update(index.frequencies(wanted))
        mendings = 0
        for clue in clues:
            counts = {form: self._count(form, known) for form in clue.forms}
            clue.forms = {form: clue.forms[form] for form in counts if counts[form]}
            clue.frequency = max(counts.values())
            # A long text has words enough without guessing at more.
            if len(clue.phrase) > 1 or len(clues) > _SHORT_QUERY:
                continue
            self._add(clue, self._relatives(clue), RELATIVE)
            could_be_typo = len(clue.word) >= shortest_typo and clue.salience == english.TELLING
            if could_be_typo and not clue.forms and mendings < _MOST_MENDED:
                mendings += 1
                self._add(clue, self._nearest(clue), MENDED)

    def _count(self, form: Phrase, known: Counter[str]) -> int:
        rarest = min(known[term] for term in form)
        if len(form) == 1 or not rarest:
            return rarest
        return sum(index.count(form) for index in self.indexes)

    def _add(self, clue: Clue, others: dict[str, int], strength: float) -> None:
        clue.frequency = clue.frequency or min(sum(others.values()), self.size)
        for term in others:
            clue.forms.setdefault((term,), strength)

    def _starting_with(self, prefix: str) -> Counter[str]:
        if prefix not in self._by_prefix:
            self._by_prefix[prefix] = Counter()
            for index in self.indexes:
                self._by_prefix[prefix].update(index.starting_with(prefix))
        return self._by_prefix[prefix]

    def _relatives(self, clue: Clue) -> dict[str, int]:
        """Terms that start with the clue, or that it starts with: `config`, `configuration`."""
        (term,) = clue.phrase
        if len(term) == 1 and term >= "\u3005":
            return dict(self._starting_with(term).most_common(_MOST_RELATIVES**2))
        if len(term) < _SHORTEST_ROOT or clue.salience < english.TELLING:
            return {}
        found = [
            (other, count)
            for other, count in self._starting_with(term[:_SHORTEST_ROOT]).most_common()
            if other.startswith(term)
            or (term.isalpha() and term.startswith(other) and english.salience(other) == 1)
        ]
        return dict(found[:_MOST_RELATIVES])

    def _nearest(self, clue: Clue) -> dict[str, int]:
        """The terms fewest slips away: one slip, or two in a long word."""
        (term,) = clue.phrase
        word = clue.word.lower()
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
