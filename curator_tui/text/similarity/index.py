"""Finding the texts worth comparing with one, at a cost that does not grow with their number."""

from dataclasses import dataclass, field
from itertools import islice
from zlib import crc32

from curator_tui.text.similarity.compare import (
    SAME_TEXT,
    TERMS_FOR_ONE_EXTRA,
    Relation,
    relate,
    rival_tools,
)
from curator_tui.text.similarity.reading import Reading, cjk_topic, read, terms_of

MAX_RELATED = 20
_MAX_COMPARED = 10
_MAX_SCANNED = 16
"""A feature that more texts share says little, so only its first holders are looked at."""
_MOST_CLAIMS = 8


@dataclass(eq=False, slots=True)
class _IndexedText:
    """A text with all of the keys that have it, so that many copies crowd out nothing else."""

    reading: Reading
    features: tuple[int, ...]
    keys: dict[str, None] = field(default_factory=dict)


class SimilarityIndex:
    """An index of texts by key, which finds those that repeat or contradict one.

    Its tables keep their order, so the same calls give the same results.
    """

    def __init__(self) -> None:
        self._by_key: dict[str, _IndexedText] = {}
        self._by_plain: dict[str, _IndexedText] = {}
        # Tables of strings rather than of texts, which the garbage collector need not walk.
        self._holders: dict[int, dict[str, None]] = {}
        self._answers_for_copies: dict[_IndexedText, list[tuple[_IndexedText, Relation]]] = {}

    def add(self, key: str, text: str) -> None:
        """A key that is already there gets the new text."""
        self.remove(key)
        reading = read(text)
        known = self._by_plain.get(reading.plain)
        if known is None:
            self._answers_for_copies.clear()
            known = self._by_plain[reading.plain] = _IndexedText(reading, _features(reading))
            for feature in known.features:
                self._holders.setdefault(feature, {})[reading.plain] = None
        known.keys[key] = None
        self._by_key[key] = known

    def remove(self, key: str) -> None:
        """An unknown key is ignored."""
        known = self._by_key.pop(key, None)
        if known is None:
            return
        del known.keys[key]
        if not known.keys:
            self._answers_for_copies.clear()
            del self._by_plain[known.reading.plain]
            for feature in known.features:
                del self._holders[feature][known.reading.plain]
                if not self._holders[feature]:
                    del self._holders[feature]

    def related(self, key: str) -> list[tuple[str, Relation]]:
        """At most `MAX_RELATED` other keys, conflicts first. An unknown key has none.

        Among many like texts, A may list B while B lists others.
        """
        own = self._by_key.get(key)
        if own is None or not own.reading.plain:
            return []
        texts = self._answers_for_copies.get(own) or self._related_texts(own)
        if len(own.keys) > 1:
            self._answers_for_copies[own] = texts
        found = ((k, relation) for text, relation in texts for k in text.keys if k != key)
        return list(islice(found, MAX_RELATED))

    def _related_texts(self, own: _IndexedText) -> list[tuple[_IndexedText, Relation]]:
        texts = [(own, SAME_TEXT)]
        for candidate in self._candidates(own):
            if relation := relate(own.reading, candidate.reading):
                texts.append((candidate, relation))
        return sorted(texts, key=lambda pair: pair[1].check != "conflict")

    def _candidates(self, own: _IndexedText) -> list[_IndexedText]:
        """The holders of its rarest features, those that share the most and rarest first."""
        votes: dict[str, float] = {}
        budget = 3 * _MAX_SCANNED
        for feature in sorted(own.features, key=lambda feature: len(self._holders[feature])):
            holders = self._holders[feature]
            if len(holders) == 1:
                continue
            weight = 1 / len(holders) ** 0.5
            for holder in islice(holders, _MAX_SCANNED):
                votes[holder] = votes.get(holder, 0) + weight
            budget -= min(len(holders), _MAX_SCANNED)
            if budget <= 0:
                break
        votes.pop(own.reading.plain, None)
        best = sorted(votes, key=votes.__getitem__, reverse=True)[:_MAX_COMPARED]
        return [self._by_plain[plain] for plain in best]


def _features(reading: Reading) -> tuple[int, ...]:
    """Checksums of sets of terms. Two texts that are related share at least one."""
    if reading.is_cjk:
        return (_checksum(cjk_topic(reading.plain)),)
    found = [_checksum(reading.code)] if reading.code else []
    for claim in reading.claims[:_MOST_CLAIMS]:
        whole = _signature(claim.terms - terms_of("before after"))
        found.append(whole)
        if len(claim.terms) > TERMS_FOR_ONE_EXTRA:
            found += [
                whole - _checksum(term) for term in sorted(claim.terms)[:12] if term.isalpha()
            ]
        for family in (f for term in sorted(claim.terms) for f in rival_tools().get(term, ())):
            rest = claim.terms - family.members - family.purpose
            found.append(_signature(rest) - _signature(family.members))
        if claim.rejected:
            # The same sentence, asking for what this one turns down.
            found += [
                _signature(claim.terms - {term} | claim.rejected) for term in claim.order[:12]
            ]
            found.append(-_signature(claim.terms | claim.rejected))
    return tuple(dict.fromkeys(found))


def _signature(terms: frozenset[str]) -> int:
    """A sum, so that leaving one term out is a subtraction."""
    return sum(map(_checksum, terms))


def _checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))
