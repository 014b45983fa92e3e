"""How likely a passage is to hold guidance that outlasts the task. The cues are English."""

import re
from functools import lru_cache
from typing import NamedTuple

WORTH_OFFERING = 1.5

_ADDRESSED = (
    r"(?:^|[,;:(–—] ?| - |\b(?:and|but|please|pls|just|let's) "
    r"|(?<!so )(?<!that )(?<!if )\b(?:we|you) (?:\w+ly )?(?:(?:should|must|need to|have to) )?)"
)
"""What stands before an order. `The list should never be empty` is about the product instead."""
_CUES = {
    # It says that it is meant to last.
    r"from now on|going forward|(?:^|, )in (?:the )?future|next time|as a (?:general )?rule"
    r"|in general|remember(?: to| that| this|[:,])|(?:keep|have|bear) in mind|note this"
    r"|\b(?:i|we)(?: have|'ve)? (?:already )?(?:told you|keep telling)|how many times": 2.5,
    rf"{_ADDRESSED}(?:always|never)\b(?! (?:mind|\w+(?:ed|[^s ]s)|got|saw|seen|had)\b)": 3.0,
    # It speaks of a whole kind of case.
    r"\b(?:whenever|every time|each time|any ?time|everywhere|throughout|consistent(?:ly)?)\b"
    r"|\b(?:before|after|when) (?!some|any|every|no)\w{3,}ing\b|\b(?:for|in) (?:every|all|any)\b"
    r"|\bin this (?:repo|project|codebase)|\bin (?:almost )?all cases": 1.0,
    # It names a standard, or a choice that was made.
    r"\b(?:conventions?|polic(?:y|ies)|guidelines?|guidance|principles?|style|spelling|terminology"
    r"|(?:claude|agents|gemini)\.md)\b": 1.2,
    r"\bsource of truth|on purpose|deliberately|by design|(?:not|n't)\b.{0,40}\bever\b": 2.5,
    # It says what the person likes, or how the team works.
    r"\b(?:i|we)(?:'d| would)? (?:\w+ly )?(?:prefer|rather|hate|dislike)\b|\bwe (?:only )?use\b"
    r"|\b(?:i|we) (?:don't|do not|never) (?:like|want|use|do|have an?)\b|^prefer\b": 2.0,
    # It forbids.
    rf"{_ADDRESSED}(?:don't|do not|dont|avoid|stop \w+ing|no more|(?:should|must)(?: not|n't))\b"
    r"(?! (?:\w+ly )?(?:know|think|see|understand|worry|have|need|care|remember|get|like|want"
    r"|seem|mind))|\blet's not\b": 2.0,
    # It puts one way in the place of another.
    r"\binstead\b|\brather than\b|, not \w": 1.0,
    r"\b(?:we|you) (?:\w+ly )?(?:should|must|ought to)\b|\b(?:make|be) (?:sure|careful)\b": 0.7,
    r"(?:^|[,;:] |\b(?:please|only|always|let's|should) )use\b": 0.7,
    # It is about how work is done.
    r"\b(?:run|commit|push|test|lint|format|import|comment|doc|dependenc)"
    r"(?:s|ies|t?ing|ter)?\b": 0.5,
    # It is for the moment only.
    r"\b(?:for now|right now|this time|just this|for the moment|yet|today)\b"
    r"|temporar": -2.5,
    r"\b(?:this|that|the) (?:pr|branch|commit|line|bug|error|one|case)\b|https?://|\d{3}": -0.7,
    r"\w/[\w.-]+/\w|^(?:add|fix|create|implement|update)\b": -0.7,
    r"(?<!\bwe)(?<!\byou)(?<!ly) (?:should|must)\b": -0.7,
    # It is unsure, or asks.
    r"\b(?:maybe|perhaps|wonder|not sure|seems?|looks like|why|what if|consider)\b": -0.7,
    r"\?\W*$|^(?:shouldn't|should we|can we|is|are|does) ": -1.0,
}
_WEIGHTS = [(re.compile(cue), weight) for cue, weight in _CUES.items()]
_CORRECTS = re.compile(r"(?i)\W*(?:no|nope|wrong|stop|wait|again)\b[,.!: -]")
_PERSONAL = re.compile(
    r"(?i)\b(?:i|we|you|my|our|let's|please|(?:always|never)(?! \w+s\b)|don't|do not)\b"
)
_SENTENCE = re.compile(r"\S.*?(?:(?<!\be\.g)(?<!\bi\.e)[.!?]+(?=\s)(?<!!!)|$)", re.M)
_FILLER = re.compile(
    r"(?i)^(?:(?:no|nope|yes|yeah|ok(?:ay)?|hey|wait|great|thanks|also|and|but)[,.!:]+\s+)+"
)
_FEWEST_WORDS = 3
_SHORT_ENOUGH = 160


class Guidance(NamedTuple):
    score: float
    text: str
    """The part that holds the guidance, word for word."""


@lru_cache(maxsize=1024)
def guidance_in(passage: str) -> Guidance:
    sentences = [m for m in _SENTENCE.finditer(passage) if m[0].count(" ") + 1 >= _FEWEST_WORDS]
    if not sentences:
        return Guidance(0, "")
    scores = [_score(sentence[0]) for sentence in sentences]
    best = max(scores)
    others = sum(score for score in scores if score > 0) - max(best, 0)
    total = best + min(others / 4, 1) + 0.5 * bool(_CORRECTS.match(passage))
    # In a long turn, one sentence is more often a detail of the task.
    total -= min(len(passage), 1000) / 1000
    # A long text with nobody in it was probably pasted from a review.
    total -= 2 * (len(passage) > _SHORT_ENOUGH and not _PERSONAL.search(passage))
    at = scores.index(best)
    first = at - 1 if at and scores[at - 1] >= 1 else at
    last = at + 1 if at + 1 < len(scores) and scores[at + 1] >= 1 else at
    # A lead-in, such as "From now on:", means nothing without its list.
    while last + 1 < len(scores) and (
        sentences[last][0].endswith(":") or sentences[last + 1][0][0] in "-*"
    ):
        last += 1
    text = (
        passage
        if len(passage) <= _SHORT_ENOUGH
        else passage[sentences[first].start() : sentences[last].end()]
    )
    return Guidance(round(total + 0.25, 2), _FILLER.sub("", text) or text)


def _score(sentence: str) -> float:
    plain = re.sub(r"`[^`]*`|\"[^\"]*\"", "it", sentence.lower().replace("’", "'").replace("*", ""))
    return sum(weight for cue, weight in _WEIGHTS if cue.search(plain))
