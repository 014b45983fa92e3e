"""English words: their stems, the stop words, and how much each says about a topic."""

from functools import cache

# Stems: Snowball's, with the irregular forms that it does not know. They are made here and not by
# FTS5, so that ranking sees the same terms as the index. Raise `terms.REVISION` after any change.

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


def stem(word: str) -> str:
    """The stem of a lower-case word. Anything but plain English letters stays as it is."""
    # Snowball would take "alias" for a plural, and part it from "aliases".
    if len(word) < 3 or word == "alias" or not (word.isascii() and word.isalpha()):
        return word
    import snowballstemmer

    # A stemmer keeps the word that it works on, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(_base_forms().get(word, word)))


@cache
def _base_forms() -> dict[str, str]:
    groups = map(str.split, _IRREGULAR_FORMS.split("|"))
    return {form: forms[0] for forms in groups for form in forms}


# How much a word says. A large store could tell by counting, but a small one cannot.

_STOP = """
a about above after again against all also am an and any are aren as at be because been before
being below between both but by can cannot could couldn d did didn do does doesn doing don done
down during each either else ever few for from further had hadn has hasn have haven having he her
here hers herself him himself his how i if in into is isn it its itself just ll m may me might more
most much must my myself no nor not now of off on once only onto or other our ours ourselves out
over own re s same shall she should shouldn so some such t than that the their theirs them
themselves then there these they this those through to too under until up upon us ve very was wasn
we were weren what when where whether which while who whom whose why will with would wouldn you
your yours yourself
"""
STOP_WORDS = frozenset(_STOP.split())

_FILLER = """
able actually add ahead already always another anything ask bit change check code come continue
create currently ensure even every everything explain file find fine fix get give go good great
happen hello help hey hi implement instead issue keep kind know let like look lot make many maybe
mean mention need never new next nothing ok okay one please problem put quick really right say see
seem show something sort still stuff sure take task tell thank thing think try update use want way
well without work write yes yet
"""
_EVERYDAY = """
across afternoon ago allow almost along answer app appear apply area around available avoid away
back bad base become begin behind believe best better big black blue book bottom break bring bug
call care carry case cause choose city clean clear close cold common company complete consider
correct country course cover current cut day decide describe detail different early easy empty end
enough evening example expect fact fail fall family far fast feature feel finish first five follow
food four free friend front full function game general green group grow half hand handle hard head
hear high hold home hot hour house idea important improve include inside large last late later lead
learn least leave left less level life light line list little live long lose love low main man
matter meet method mind minute miss moment month morning move name near nice night note number
often old open outside part pass people per person pick piece place plan play point possible prefer
project provide question rather read ready real reason recent red remember remove result return
room round run second send set several short side simple since single small soon special stand
start stay step stop story support system talk team tell three time today together tomorrow top
true turn two type understand usual value wait walk watch water week white whole woman word world
wrong year yesterday young
"""

FILLER, EVERYDAY, TELLING = 0.15, 0.35, 1.0
_WEIGHTS = dict.fromkeys(_EVERYDAY.split(), EVERYDAY) | dict.fromkeys(_FILLER.split(), FILLER)


def salience(term: str) -> float:
    """From FILLER, for a word that any request may hold, to TELLING, for one that names a topic."""
    if term.isdigit() and len(term) < 3:
        return FILLER
    return _saliences(term[:2]).get(term, TELLING)


@cache
def _saliences(start: str) -> dict[str, float]:
    """The weights of the stems that start so. Stemming both lists whole would slow the hook."""
    return {stem(word): weight for word, weight in _WEIGHTS.items() if word.startswith(start)}
