"""Reading a text for comparison: each sentence becomes a claim, and code stays as it is.

Chinese and Japanese have no spaces to find words by. They get no claims, and the functions at the
end recognise only near copies of them.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from curator_tui.text.english import STOP_WORDS, stem
from curator_tui.text.prose import fences, without_code
from curator_tui.text.similarity import lexicon

Terms = frozenset[str]
Stance = Literal["must", "may", "optional", "never", "unclear"]

_TOKEN = re.compile(
    r"`[^`]+`|(?<![\w.])v?\d{1,12}(?:\.\d{1,9})*(?=[a-z]{0,3}\b)(?![./]\w)"
    r"|(?<![\w-])--?[a-z][\w-]*|\w+(?:[./:]+\w+)*(?:\+\+|#)?|[=!<>]=+|[#<>%]"
)
_TURNS_DOWN = re.compile(r"\b(?:instead of|rather than)\b|(?<=\S), (?:and )?(?:not|never)\b")
_PREFERS = re.compile(r"\bprefer (.{1,80}?) over ")
_OPENS_WITH_CONDITION = re.compile(r"(?:if|when|while|in|on|for|before|after|during)\b")
_PHRASES = {
    phrase.replace("_", " "): line.split()[0]
    for line in (*lexicon.SYNONYMS.splitlines(), *lexicon.LIGHT.split())
    for phrase in line.split()
    if "_" in phrase
}
_PHRASE = re.compile(rf"\b({'|'.join(p.replace(' ', '[ _-]') for p in _PHRASES)})(?:e?s)?\b")
_NUMBERS = {word: str(value) for value, word in enumerate(lexicon.NUMBERS.split())}
_UNITS = {
    spelling: (dimension, float(factor))
    for dimension, factor, *spellings in map(str.split, lexicon.UNITS.strip().splitlines())
    for spelling in spellings
}
_STOP = STOP_WORDS - set(lexicon.TELLING.split())

_REWRITES = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\b(?:can['’]?t|cannot)\b", "can not"),
        (r"\bwon['’]t\b", "will not"),
        (r"n['’]t\b", " not"),
        (r"^[❌🚫⛔]\W{0,3}(?!.*\b(?:not|never|no|avoid)\b)", "never "),
        (r"^(?:important|warning|tip): ", ""),
        (r"^((?:do not|never|avoid)\b[^,.;]{1,80}), (?=use |prefer )", r"\1; "),
    )
)
# `userId` and `UserId` are different names.
_CASED_CODE = re.compile(r"(`\w*[a-z][A-Z]\w*`)")
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)])\s+")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!;] |(?<=\?) |, but ")
_REASON = re.compile(r"(?<=\w\S),? \(?(?:because|so that|to (?:avoid|prevent))\b.*")

_CJK_SCRIPT = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_CJK_FILLER = re.compile("|".join([*lexicon.CJK_FILLERS.split(), r"(?<!\d)\.|[^\w.+#<>=]"]))
_CJK_NEGATION = re.compile("|".join(lexicon.CJK_NEGATIONS.split()))
_CJK_AMOUNT = re.compile(
    r"(?<![\d第.])(\d{1,15})(毫秒|秒|分钟|分|小时|時間|天|次|回|字符|文字|[kmg]b)"
)


class Amount(NamedTuple):
    """A number in a sentence, with its unit if it has one."""

    dimension: str
    value: str
    """In the dimension's base unit."""
    written: str

    def matches(self, other: "Amount") -> bool:
        """Whether they are equal. Version 20 stands for 20.11 too."""
        shorter, longer = sorted((self.value, other.value), key=len)
        return self.dimension == other.dimension and f"{longer}.".startswith(f"{shorter}.")


class Claim(NamedTuple):
    """What one sentence asserts: for or against, about which terms, and with which amounts."""

    stance: Stance
    order: tuple[str, ...]
    """The terms as they come."""
    terms: Terms
    amounts: tuple[Amount, ...]
    rejected: Terms
    """The Y of "X instead of Y"."""
    words: tuple[str, ...]
    """All of them, in lower case."""


@cache
def _synonyms() -> dict[str, str]:
    groups = map(str.split, lexicon.SYNONYMS.strip().splitlines())
    return {stem(word): stem(group[0]) for group in groups for word in group}


@lru_cache(maxsize=1 << 15)
def term(word: str) -> str:
    """The stem of a word, or of its synonym. Code stays as it is, unless it is one word."""
    word = word.strip("`").rstrip("/") or word
    stemmed = stem(word) if word.islower() else word
    return _synonyms().get(stemmed, stemmed)


@cache
def terms_of(listed: str) -> Terms:
    """The terms of one of the lexicon's lists."""
    return frozenset(map(term, listed.split()))


@cache
def _small_words() -> Terms:
    lists = (lexicon.DENIALS, lexicon.BANS, lexicon.PERMISSIONS, lexicon.DEMANDS, lexicon.WAIVERS)
    return terms_of(" ".join((lexicon.LIGHT, *lists)))


def _read_claim(sentence: str) -> Claim:
    """Read a sentence that is in lower case, apart from names in code."""
    sentence = _PHRASE.sub(lambda phrase: _PHRASES[re.sub("[_-]", " ", phrase[1])], sentence)
    sentence = _PREFERS.sub(r"use \1 instead of ", sentence)
    turn = _TURNS_DOWN.search(sentence)
    # In "On CI, never retry" the comma ends a condition, and sets up no contrast.
    if turn and turn[0].startswith(",") and _OPENS_WITH_CONDITION.match(sentence):
        turn = None
    words = _words(sentence[: turn.start()] if turn else sentence)
    rejected = _terms_and_amounts(_words(sentence[turn.end() :]))[0] if turn else ()
    order, amounts = _terms_and_amounts(words)
    # A question asserts nothing, and a lead-in only through what it introduces.
    stance = "unclear" if sentence.endswith(("?", ":")) else _stance(words)
    return Claim(stance, order, frozenset(order), amounts, frozenset(rejected), tuple(words))


def _words(text: str) -> list[str]:
    """The words. Those of a code span keep a backtick, so that they are not read as English."""
    return [
        word
        for token in _TOKEN.findall(text)
        for word in ([f"`{w}" for w in token[1:-1].split()] if token[0] == "`" else [token])
    ]


def _terms_and_amounts(words: list[str]) -> tuple[tuple[str, ...], tuple[Amount, ...]]:
    order, amounts, unit_at = [], [], -1
    for at, word in enumerate(words):
        number = _NUMBERS.get(word, word.removeprefix("v"))
        is_number = number[:1].isdigit() and number.replace(".", "").isdecimal() and len(word) < 30
        following = words[at + 1] if at + 1 < len(words) else ""
        if is_number and following in _UNITS and number.count(".") < 2:
            (dimension, factor), unit_at = _UNITS[following], at + 1
            amounts.append(
                Amount(dimension, f"{float(number) * factor:.9g}", f"{word} {following}")
            )
        elif is_number and not _names_a_thing(words, at):
            amounts.append(Amount("number", number, word))
        elif at != unit_at and not _is_small(words, at):
            order.append(term(word))
    return tuple(order), tuple(amounts)


def _names_a_thing(words: list[str], at: int) -> bool:
    if at and term(words[at - 1]) in terms_of(lexicon.LABELS):
        return True
    return at < 2 and words[0] in ("port", "version", "v", words[at])


def _is_small(words: list[str], at: int) -> bool:
    word = words[at]
    # "Plan A" names a thing, where "a plan" does not.
    if len(word) == 1 and at == len(words) - 1:
        return False
    return word in _STOP or (word[0] != "`" and term(word) in _small_words())


def _stance(words: list[str]) -> Stance:
    said = [term(word) for word in words if word[0] != "`"]
    denials, bans, permissions, demands, waivers = (
        sum(word in terms_of(listed) for word in said)
        for listed in (
            lexicon.DENIALS,
            lexicon.BANS,
            lexicon.PERMISSIONS,
            lexicon.DEMANDS,
            lexicon.WAIVERS,
        )
    )
    if denials > 1 or bans > 1:
        return "unclear"
    if waivers:
        return "must" if denials else "optional"
    # "Never skip" cancels out.
    if denials == bans:
        return "may" if permissions and not denials else "must"
    is_waived = (demands and denials and "must" not in said) or (permissions and bans)
    return "optional" if is_waived else "never"


class Reading(NamedTuple):
    """A text, analysed once for all of its comparisons."""

    plain: str
    """The same for texts that differ only in case, spacing, emphasis or a final full stop."""
    claims: tuple[Claim, ...]
    code: str
    """Fenced blocks and tables, which are compared letter by letter."""
    is_cjk: bool

    @property
    def terms(self) -> Terms:
        return frozenset(term for claim in self.claims for term in claim.terms)


@lru_cache(maxsize=4096)
def read(text: str) -> Reading:
    text = unicodedata.normalize("NFKC", text).replace("**", "")
    plain = " ".join(text.casefold().replace("`", "").split()).rstrip(".!。")
    parts = _CASED_CODE.split(text)
    text = "".join(part if at % 2 else part.casefold() for at, part in enumerate(parts))
    if _is_cjk(text):
        return Reading(plain, (), "", is_cjk=True)
    paragraphs, code = _paragraphs(text)
    every = (
        _read_claim(sentence) for paragraph in paragraphs for sentence in _sentences(paragraph)
    )
    claims = tuple(
        claim for claim in every if claim.terms or claim.amounts or claim.stance == "unclear"
    )
    return Reading(plain, claims, " ".join(code), is_cjk=False)


def _paragraphs(text: str) -> tuple[list[str], list[str]]:
    paragraphs: list[list[str]] = [[]]
    code: list[str] = []
    for fence in fences(text):
        code += text[fence.code_start : fence.code_end].split()
    for line in map(str.strip, without_code(text).splitlines()):
        if line.startswith("|"):
            code += line.split()
        elif bullet := _BULLET.match(line):
            paragraphs.append(line[bullet.end() :].split())
        elif line:
            paragraphs[-1] += line.split()
        else:
            paragraphs.append([])
    return [" ".join(words) for words in paragraphs if words], code


def _sentences(paragraph: str) -> list[str]:
    for pattern, replacement in _REWRITES:
        paragraph = pattern.sub(replacement, paragraph)
    return [_REASON.sub("", sentence) for sentence in _SENTENCE_END.split(paragraph)]


def _is_cjk(text: str) -> bool:
    return not text.isascii() and len(_CJK_SCRIPT.findall(text)) * 8 > len(text)


def cjk_skeleton(plain: str) -> tuple[str, int]:
    """The text without particles, politeness and punctuation, and how many negations it had."""
    affirmed, negations = _CJK_NEGATION.subn("", plain)
    return _CJK_FILLER.sub("", affirmed), negations


def is_cjk_copy(one: str, other: str) -> bool:
    return _CJK_FILLER.sub("", one) == _CJK_FILLER.sub("", other)


def cjk_other_value(one: str, other: str) -> tuple[str, str] | None:
    """The two amounts, if the skeletons differ in nothing but one number with a unit."""
    if _CJK_AMOUNT.sub(r"\2", one) != _CJK_AMOUNT.sub(r"\2", other):
        return None
    pairs = zip(_CJK_AMOUNT.findall(one), _CJK_AMOUNT.findall(other), strict=False)
    differing = [("".join(mine), "".join(theirs)) for mine, theirs in pairs if mine != theirs]
    return differing[0] if len(differing) == 1 else None


def cjk_topic(plain: str) -> str:
    """What is left of a text whichever stance it takes and whichever amounts it gives."""
    return _CJK_AMOUNT.sub(r"\2", cjk_skeleton(plain)[0])
