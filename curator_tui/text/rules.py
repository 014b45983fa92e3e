"""Telling rules from the other things that instruction files hold: reference, and procedures.

This is a guess from English words, with a few of Chinese and Japanese.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from curator_tui.text.markdown.blocks import blocks, split_bullet
from curator_tui.text.markdown.items import frame, items
from curator_tui.text.prose import is_negative_heading

_ORDERS = """
add aim always annotate apply ask assume avoid be break bump call catch check choose clean commit
consider consult create declare define delete describe do document don't emit ensure explain export
extract favor favour fix follow format give group handle implement import include inject keep leave
let limit link log maintain make mark match mention mirror mock move name never omit open organize
pass pin place please prefer prefix preserve propagate provide push put raise read rebase reference
regenerate rely remember remove rename replace report respect return reuse review rewrite run
sanitize say send separate set show sign skip sort split squash start state stay stick stop store
tell test throw treat try update use validate verify wait wrap write
"""
_ORDER = rf"(?:{'|'.join(_ORDERS.split())})(?=\*{{0,2}} )"
_INSTRUCTS = (
    rf"(?i)(?:^\W*|[.;:]\W* \W*|^\W*(?:when|if|for|before|after|in|on)\b[^.]{{1,120}}, ){_ORDER}"
    r"|\b(?:must|should|shall|never|always|do not|don['’]t|avoid|prefer(?:red)?|forbidden)\b"
    r"|\brequired\b|^\W*(?:no|only)\b"
    r"|必须|禁止|不要|不得|应该|应当|优先|请|始终|务必|必ず|ください|すること"
)
_RULES = (
    r"(?i)\b(?:rules|conventions?|guidelines?|style|standards?|practices?|principles?|polic(?:y|ies)"
    r"|constraints?|gotchas?|pitfalls?|preferences?|etiquette|dos|don['’]?ts|avoid|never|always)\b"
    r"|规范|规则|约定|原则|規約|ルール"
)
_PROCEDURE = (
    r"(?i)\b(?:steps?|workflows?|process|procedure|checklist|how to|set ?up|installation|in order"
    r"|quick ?start|getting started|flow|adding|creating|releasing|troubleshooting)\b"
    r"|流程|步骤|手順"
)
_CONDITION = r"(?i)\b(?:when|if|before|after|for|to|unless|while|only|except)\b"
_ONE_OCCASION = r"(?i)^\W*(?:when(?! to\b)|if|before|after|running)\b|\bcommands\W*$"
_GENERAL = """
agent agents ai and assistant best claude code coding common core critical dev development essential
for general golden ground hard house important key non-negotiable of our project repo repository
the working cross-cutting handling management notes patterns quality requirements strategy structure
"""


def opens_with_an_order(text: str) -> bool:
    """Whether it opens with an imperative in lower case, which is then no name such as `npm`."""
    return bool(re.match(_ORDER, text))


def is_instruction(statement: str) -> bool:
    return bool(re.search(_INSTRUCTS, re.sub("`[^`]*`", "code", " ".join(statement[:600].split()))))


def is_one_prohibition(heading: str) -> bool:
    """Whether it is a rule itself, such as "Don't edit the docs", and no title for a list."""
    return bool(re.search(r"\b(?i:don['’]t|do not|never) (?!do\b|ever\b)[a-z]+ \S", heading))


def announces_rules(heading: str) -> bool:
    return bool(re.search(_RULES, heading))


def is_for_any_rule(heading: str) -> bool:
    """Whether it announces rules and names no topic: "Rules", but not "Testing rules"."""
    is_open = not re.search(r"(?i)always|prefer|gotcha", heading)
    return announces_rules(heading) and is_open and not subject_of(heading)


def subject_of(heading: str) -> str:
    """The words of a heading that say what its rules are about."""
    words = re.findall(r"[^\W\d_][\w'’-]*", re.sub(_RULES, "", heading).casefold())
    return " ".join(
        [w for w in words if w not in _GENERAL.split()] + re.findall("(?i)style", heading)
    )


@lru_cache(maxsize=1024)
def statements(text: str) -> Sequence[str]:
    """What an entry's text says, one item at a time."""
    return [item.text for item in items(text) if not item.is_nested] or [text]


@lru_cache(maxsize=1024)
def takes_a_rule_below(source: str, heading: str) -> bool:
    """Whether a rule could follow this piece of Markdown, and read as one more of its kind.

    It cannot follow a table, code, a step, or a list whose lead-in would then govern it too.
    """
    parts = blocks(source.split("\n"))
    if not parts or any(part.kind == "table" for part in parts):
        return False
    if split_bullet(source)[0] and len(parts) == 1:
        return not re.match(r"\s*. +\[[ xX]\] ", source)
    if parts[-1].kind == "paragraph":
        return is_instruction(source) and not source.rstrip("*_ ").endswith((":", "："))
    if parts[-1].kind not in ("item", "steps") or not (listed := items(source)):
        return False
    lead = frame(source)
    if "[" in listed[-1].marker or re.search(_PROCEDURE, lead) or is_negative_heading(lead):
        return False
    if re.search(_CONDITION, lead) and not announces_rules(lead):
        return False
    if parts[-1].kind == "item":
        return announces_rules(lead or heading) or _share_of_rules(statements(source)) >= 0.5
    return announces_rules(f"{lead} {heading}") and not re.search(_PROCEDURE, heading)


@lru_cache(maxsize=256)
def holds_rules(headings: tuple[str, ...], texts: tuple[str, ...]) -> bool:
    """Whether the Markdown of one section is, on the whole, rules. The last heading is its own."""
    if not any(takes_a_rule_below(text, headings[-1]) for text in texts):
        return False
    if re.search(_ONE_OCCASION, headings[-1]) or is_one_prohibition(headings[-1]):
        return False
    said = [statement for text in texts for statement in statements(text)]
    is_announced = any(map(announces_rules, headings[1:][-2:] or headings))
    has_steps = any(item.number for text in texts for item in items(text))
    if has_steps and re.search(_PROCEDURE, headings[-1]):
        return False
    if announces_rules(headings[-1]):
        return True
    return _share_of_rules(said) >= (0.3 if is_announced else 0.5)


def _share_of_rules(said: Sequence[str]) -> float:
    # "Run tests: `make test`" is a line of reference, though it opens with a verb.
    is_command = re.compile(r"[^`\n]{1,50}:\W* `[^`]+`[^`\n]{0,30}$|\||```").match
    return sum(is_instruction(one) and not is_command(one) for one in said) / max(len(said), 1)
