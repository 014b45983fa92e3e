"""English stems, after Martin Porter's second algorithm, with the irregular forms added.

The stemming is ours and not FTS5's so that ranking and typo correction see the same terms as the
index does. Raise `text.terms.REVISION` after any change here.
"""

import re

_IRREGULAR_FORMS = """
begin began begun|break broke broken|bring brought|build built|buy bought|catch caught
|child children|choose chose chosen|come came|deal dealt|draw drew drawn|drink drank drunk
|drive drove driven|eat ate eaten|fall fell fallen|feed fed|feel felt|fight fought|find found
|fly flew flown|forbid forbade forbidden|forget forgot forgotten|freeze froze frozen
|get got gotten|give gave given|go went gone goes|grow grew grown|hang hung|hear heard
|hide hid hidden|hold held|index indices|keep kept|know knew known|lead led|learn learnt
|lose lost|make made|matrix matrices|mean meant|meet met|mouse mice|override overrode overridden
|overwrite overwrote overwritten|pay paid|rebuild rebuilt|rerun reran|rewrite rewrote rewritten
|ride rode ridden|run ran|say said|see saw seen|seek sought|sell sold|send sent|shoot shot
|show shown|sing sang sung|sit sat|sleep slept|speak spoke spoken|spend spent|spin spun
|stand stood|steal stole stolen|stick stuck|swim swam|take took taken|teach taught|tell told
|think thought|throw threw thrown|understand understood|wake woke woken|wear wore worn
|woman women|write wrote written
"""
_IRREGULAR = {
    form: forms[0] for forms in map(str.split, _IRREGULAR_FORMS.split("|")) for form in forms
}

# The rules would give these another word's stem, or part them from their own forms.
_FIXED = {"news": "news", "added": "add", "adding": "add", "alias": "alias"}

_VOWELS = frozenset("aeiouy")
_SYLLABLE = re.compile("^(?:gener|commun|arsen|univers|organ|emerg)|[aeiouy][^aeiouy]")
_DOUBLES = ("bb", "dd", "ff", "gg", "mm", "nn", "pp", "rr", "tt")

# Three rounds of `ending>replacement`, each with its longest endings first.
_ROUNDS = (
    "ational>ate fulness>ful iveness>ive ization>ize ousness>ous biliti>ble lessli>less"
    " tional>tion alism>al aliti>al ation>ate entli>ent fulli>ful iviti>ive ousli>ous abli>able"
    " alli>al anci>ance ator>ate enci>ence izer>ize logi>log bli>ble"
    " cli>c dli>d eli>e gli>g hli>h kli>k mli>m nli>n rli>r tli>t",
    "ational>ate tional>tion alize>al icate>ic iciti>ic ical>ic ness> ful>",
    "ative> ement> able> ance> ence> ible> ment> sion>s tion>t ant> ate> ent> ism> iti> ive> ize>"
    " ous> al> er> ic>",
)
_TABLES = [dict(rule.split(">") for rule in rules.split()) for rules in _ROUNDS]
_STEPS = [(tuple(table), table) for table in _TABLES]


def stem(word: str) -> str:
    """The stem of a lower-case word. Anything but plain English letters stays as it is."""
    if len(word) < 3 or not (word.isascii() and word.isalpha()):
        return word
    if word in _FIXED:
        return _FIXED[word]
    word = _IRREGULAR.get(word, word)
    if "y" in word:
        # A capital marks the y that is a consonant.
        word = re.sub("(?:^|(?<=[aeiou]))y", "Y", word)
    first = _after_syllable(word, 0)
    second = _after_syllable(word, first)
    word = _uninflected(_singular(word), first)
    if len(word) > 2 and word[-1] in "yY" and word[-2] not in _VOWELS:
        word = word[:-1] + "i"
    for (endings, table), start in zip(_STEPS, (first, first, second), strict=True):
        if word.endswith(endings):
            ending = next(filter(word.endswith, endings))
            context = len(table[ending]) == 1
            if len(word) - len(ending) + context >= start:
                word = word[: -len(ending)] + table[ending]
    last = len(word) - 1
    silent_e = word[-1] == "e" and last >= first and not _ends_short(word[:-1])
    if silent_e or (last >= second and word.endswith(("e", "ll"))):
        word = word[:-1]
    return word.lower()


def _after_syllable(word: str, start: int) -> int:
    found = _SYLLABLE.search(word, start)
    return found.end() if found else len(word)


def _ends_short(word: str) -> bool:
    closed = len(word) > 1 and word[-1] not in _VOWELS and word[-2] in _VOWELS
    return closed and (len(word) == 2 or (word[-3] not in _VOWELS and word[-1] not in "wxY"))


def _singular(word: str) -> str:
    if word.endswith("sses"):
        return word[:-2]
    if word.endswith(("ied", "ies")):
        return word[:-2] if len(word) > 4 else word[:-1]
    if word[-1] == "s" and word[-2] not in "us" and not _VOWELS.isdisjoint(word[:-2]):
        return word[:-1]
    return word


def _uninflected(word: str, first: int) -> str:
    if word.endswith("eed"):
        return word[:-1] if len(word) - 3 >= first else word
    ending = next(filter(word.endswith, ("ingly", "edly", "ing", "ed")), "")
    base = word.removesuffix(ending)
    if not ending or _VOWELS.isdisjoint(base):
        return word
    if base.endswith(_DOUBLES):
        return base[:-1]
    lost_e = base.endswith(("at", "bl", "iz")) or (len(base) <= first and _ends_short(base))
    return base + ("e" if lost_e else "")
