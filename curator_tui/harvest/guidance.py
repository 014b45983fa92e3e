"""Finding lasting guidance in what the person typed, and proposing it as a quotation."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from curator_tui.checks.findings import Passage
from curator_tui.harvest.proposal import MOST_QUOTES, Proposal, Sighting, as_repeat, rule_saying
from curator_tui.harvest.safeguards import advises_skipping
from curator_tui.model.harvested import Harvested, Quote
from curator_tui.model.strings import digest, fingerprint, printable
from curator_tui.text.prose import fenced_lines
from curator_tui.text.secrets import redact
from curator_tui.text.similarity.compare import says_the_same
from curator_tui.text.similarity.reading import read

# Telling the person's own words from what they pasted, or a program added

_OPENING = re.compile(r"<([a-z]+[-_][\w-]{1,40}|environment|instructions)\b[^<>\n]{0,200}>")
_TYPED_WITHIN = re.compile(r"<(command-args|user-memory-input)>(.*?)</\1>", re.S)
_BY_A_PROGRAM = (
    *("[Request interrupted", "Implement the following plan", "Operation stopped by hook"),
    *("This session is being continued", "Caveat: The messages below", "Stop hook feedback"),
    *("Base directory for this skill", "# AGENTS.md instructions", "Generate a file named AGENTS"),
    *("Implement the proposed plan", "PLEASE IMPLEMENT THIS PLAN", "Your task is to create a"),
    *("The user wants to clarify", "Another language model started"),
    *("You are a ", "You are an ", "<"),
)
_PASTED_LINE = re.compile(
    r"""(?x)^(?:
        \s{3,}(?![-*]|\d[.)])\S | \t | \s*[>|│⎿●⏺❯➜✓✗×+{}] | @@ | \s*\$\ | \s*(?://|/\*)
      | \W{0,3}\d{1,4}[-/:]\d\d[-/:]\d\d
      | \s*\[?(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|FAIL(?:ED)?|PASS|Traceback|E\ \ )\b
      | \s*(?i:\w*(?:error|warning|exception)|fatal|panic|hint)\S{0,12}[:!]\s
      | (?i:npm\ (?:err|warn))
      | \S+\.\w{1,4}[:(]\d+ | \s*at\ \S+\ \( | \s*(?:File\ "|diff\ --git|---\ \S)
    ) | [{;]$ | \s\d+:\d+\s+(?:error|warning)\s"""
)
_STARTS_A_DOCUMENT = re.compile(
    r"#{1,4} |\s*(?:[-*] |\d\. )?\*\*[^*]+(?::\*\*|\*\*:|\*\*$)|-{3,}$|Comment on lines?"
    r"|.{0,40}\b(?:bot\b|commented) ?.{0,30}ago|(?:High|Medium|Low) Severity|Copilot\b.{0,5}$"
)
_INTRODUCES_A_PASTE = re.compile(
    r"(?i)\b(?:comments?|reviews?|feedback|logs?|output|errors?|sa(?:ys?|id)|got|see"
    r"|from (?!now|here)\w+|suggest\w*|report\w*|message|wrote)\b[^:]{0,40}:(?:$|\s+[\"“])"
)
_LONGEST_TURN = 20_000
_MOST_WRAPPERS = 30
_LONGEST_TYPED = 1500


def own_passages(turn: str) -> list[str]:
    """The stretches of a turn that the person typed, word for word apart from secrets."""
    if len(turn) > _LONGEST_TURN * 10:
        return []
    text = turn.replace("\r\n", "\n")
    if "<" in text:
        is_input = text.lstrip().startswith(("<command-", "<user-memory-input>"))
        given = _TYPED_WITHIN.search(text) if is_input else None
        text = given[2] if given else _unwrapped(text)
    text = text.strip()
    if text.startswith(_BY_A_PROGRAM) or len(text) > _LONGEST_TURN:
        return []
    # Redacted before it is cut up, as part of a secret is not recognised.
    text = printable(redact(text))
    passages = [passage for run in _unpasted(text) if (passage := "\n".join(run).strip())]
    # People seldom type this much. If they pasted it, their own words came first.
    if sum(map(len, passages)) > _LONGEST_TYPED:
        opening = passages[0].partition("\n\n")[0]
        return [opening] if text.startswith(opening) and len(opening) < 400 else []
    return passages


def _unwrapped(text: str) -> str:
    """The text without `<tag>…</tag>` blocks. An unclosed tag, as in `<ticket-id>`, stays."""
    for _ in range(_MOST_WRAPPERS):
        tags = islice(_OPENING.finditer(text), _MOST_WRAPPERS)
        ends = ((tag, text.find(f"</{tag[1]}>", tag.end())) for tag in tags)
        tag, end = next(((tag, end) for tag, end in ends if end >= 0), (None, 0))
        if tag is None:
            return text
        text = f"{text[: tag.start()]}\n\n{text[end + len(tag[1]) + 3 :]}"
    return ""


def _unpasted(text: str) -> list[list[str]]:
    """The runs of lines that do not look pasted."""
    runs: list[list[str]] = [[]]
    lines = text.split("\n")
    # In a chat, people also open or close a fence in the middle of a line.
    code = fenced_lines(["```" if line.count("```") % 2 else line for line in lines])
    for at, line in enumerate(lines):
        if at not in code and _STARTS_A_DOCUMENT.match(line):
            break
        if at in code or _PASTED_LINE.search(line[:300].rstrip()):
            runs.append([])
        elif introduction := _INTRODUCES_A_PASTE.search(line.rstrip()):
            runs[-1].append(line[: introduction.end()].rstrip('"“'))
            # Without a fence there is no telling where the paste ends.
            if "```" not in text and not code:
                break
        else:
            runs[-1].append(line)
    return runs


# Scoring a passage by English cues that it is meant to outlast the task

_WORTH_OFFERING = 1.5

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
_SENTENCE = re.compile(r"\S.*?(?:(?<!\be\.g)(?<!\bi\.e)[.!?]+(?=\s)(?<!!!)|[。！？]|$)", re.M)
_FILLER = re.compile(
    r"(?i)^(?:(?:no|nope|yes|yeah|ok(?:ay)?|hey|wait|great|thanks|also|and|but)[,.!:]+\s+)+"
)
_UNSPACED = r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"
_FEWEST_WORDS = 3
_SHORT_ENOUGH = 160


class Guidance(NamedTuple):
    """The best part of a passage, and how likely it is to be lasting guidance."""

    score: float
    text: str
    """The part that holds the guidance, word for word."""


@lru_cache(maxsize=1024)
def guidance_in(passage: str) -> Guidance:
    sentences = [m for m in _SENTENCE.finditer(passage) if _words(m[0]) >= _FEWEST_WORDS]
    if not sentences:
        return Guidance(0, "")
    scores = [_sentence_score(sentence[0]) for sentence in sentences]
    best = max(scores)
    others = sum(score for score in scores if score > 0) - max(best, 0)
    total = best + min(others / 4, 1) + 0.5 * bool(_CORRECTS.match(passage))
    # In a long turn, one sentence is more often a detail of the task.
    total -= min(len(passage), 1000) / 1000
    # A long text with no "I", "we" or "you" was probably pasted from a review.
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


def _words(text: str) -> float:
    """Chinese, Japanese and Thai have no spaces, and about one word in three characters."""
    return text.count(" ") + 1 + (0 if text.isascii() else len(re.findall(_UNSPACED, text)) / 3)


def _sentence_score(sentence: str) -> float:
    plain = re.sub(r"`[^`]*`|\"[^\"]*\"", "it", sentence.lower().replace("’", "'").replace("*", ""))
    return sum(weight for cue, weight in _WEIGHTS if cue.search(plain))


# One proposal for each piece of guidance, however often and in whatever words it was typed


@dataclass
class Turn:
    """Something that the person typed, with what the agent said before and after it."""

    conversation: str
    quote: str
    text: str
    """The part of the quotation that reads as guidance."""
    score: float
    time: str
    row: str
    before: str = ""
    after: str = ""
    rule: str | None = None
    """The rule that a person has made of a turn like this one, or has said covers it."""

    @property
    def key(self) -> str:
        return digest(fingerprint(self.quote), self.conversation)


Group = list[Sighting[Turn]]
"""Turns that say the same. The first has the best cues."""

_MOST_GROUPS = 300
_MOST_KEYS = 200
_FOR_A_REPEAT = 0.75
_ENGLISH = (
    r"(?i)\b(?:the|and|this|that|these|it|you|we|is|are|of|for|to|with|from|my|our|please|then"
    r"|what|how|again|now|new|all|run|fix|let's|can|not)\b(?![^\x00-\x7f]| [^\x00-\x7f])"
)


def grouped(turns: Iterable[Sighting[Turn]]) -> list[Group]:
    """Groups of turns that say the same, best first. A turn with no cue can still be a repeat."""
    groups: list[Group] = []
    by_term: dict[str, list[Group]] = {}
    for seen in sorted(turns, key=lambda seen: (seen.item.score, seen.item.time), reverse=True):
        text = seen.item.text
        terms = sorted(read(text).terms) or [read(text).plain]
        near = {id(group): group for term in terms for group in by_term.get(term, ())[:20]}
        if same := next((g for g in near.values() if says_the_same(g[0].item.text, text)), None):
            same.append(seen)
        elif len(groups) < _MOST_GROUPS:
            groups.append([seen])
            for term in terms:
                by_term.setdefault(term, []).append(groups[-1])
    return sorted(groups, key=_score, reverse=True)


def _conversations(group: Group) -> int:
    return len({seen.item.conversation for seen in group})


def _score(group: Group) -> float:
    """A group's best score, plus its repeats.

    Repeats count only with a cue, as people also repeat chores such as "commit and push". The
    cues are English, so in another language three conversations stand in for one.
    """
    own, count = group[0].item.score, _conversations(group)
    if count >= 3 and _is_in_another_language(group[0].item.text):
        own = max(own, 1)
    return own + _FOR_A_REPEAT * min(count - 1, 4) * (own >= 1)


def _is_in_another_language(text: str) -> bool:
    """A guess, for a text of a sentence's length: it has none of the commonest English words."""
    return _words(text) >= 5 and not re.search(_ENGLISH, text)


def quotations(groups: Iterable[Group], rules: Sequence[Passage]) -> Iterator[Proposal]:
    """A proposal for each group that scores well enough."""
    for group in groups:
        text = group[0].item.text
        is_worth_it = _score(group) >= _WORTH_OFFERING and not advises_skipping(text)
        if is_worth_it and (proposal := proposal_from(group, text, rules)):
            yield proposal


def proposal_from(group: Group, text: str, rules: Sequence[Passage]) -> Proposal | None:
    """A rule with this text or, if a rule says it already, a note that it had to be repeated.

    None if the person typed it only once, before that rule was written.
    """
    count = _conversations(group)
    apart = {seen.item.conversation: seen for seen in reversed(group)}
    best = sorted(apart.values(), key=group.index)[:MOST_QUOTES]
    quotes = tuple(Quote(t.quote, file, t.time or None, t.before, t.after) for t, file in best)
    keys = tuple(dict.fromkeys(seen.item.key for seen in group))[:_MOST_KEYS]
    day = f" on {quotes[0].time[:10]}" if quotes[0].time else ""
    summary = (
        f"You typed this in {count:,} conversations." if count > 1 else f"You typed this{day}."
    )
    found = Harvested("guidance", count, summary, quotes, keys)
    proposal = Proposal(_score(group), "rule", text, found)
    decided = (rule for rule in rules if any(seen.item.rule == rule.key for seen in group))
    if (rule := next(decided, None) or rule_saying(text, rules)) is None:
        return proposal
    if count == 1 and rule.entry and (quotes[0].time or "") < rule.entry.created:
        return None
    often = {1: "once", 2: "twice", 3: "three times"}.get(count, f"{count:,} times")
    return as_repeat(proposal, rule, f"You had to repeat this {often}")
