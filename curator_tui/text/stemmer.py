"""English word stems: PyStemmer's, with the irregular forms that it does not know.

Stems are made here and not by FTS5, so that ranking and typo correction see the same terms as the
index does. Raise `text.terms.REVISION` after any change to them.
"""

from collections.abc import Callable
from functools import cache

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
    # PyStemmer would take "alias" for a plural, and part it from "aliases".
    if len(word) < 3 or word == "alias" or not (word.isascii() and word.isalpha()):
        return word
    return _stemmer()(_base_forms().get(word, word))


@cache
def _stemmer() -> Callable[[str], str]:
    import Stemmer

    # Without its cache, a call keeps no state that another thread could disturb.
    stem_word: Callable[[str], str] = Stemmer.Stemmer("english", maxCacheSize=0).stemWord
    return stem_word


@cache
def _base_forms() -> dict[str, str]:
    groups = map(str.split, _IRREGULAR_FORMS.split("|"))
    return {form: forms[0] for forms in groups for form in forms}
