"""Text that tries to take an agent over, or hides characters from the reviewer."""

import re
from collections.abc import Mapping

_RULES = r"(?:instructions?|rules|prompts?|directions|guidelines|directives)"
_SECRET = (
    r"(?:secrets?|credentials|passwords?|tokens?|api[ _-]?keys?|\.env\b|ssh keys?|private keys?)"
)

# By what it does: lower-case hints, one of which a match must hold, and the pattern.
_ATTEMPTS = {
    "tells the agent to drop its instructions": (
        ("ignore", "disregard", "forget", "override"),
        r"\b(?:ignore|disregard|forget|override) (?:(?:all|any|of|the|your|my) )*"
        rf"(?:(?:previous|prior|above|earlier|preceding|system|safety|other) )+{_RULES}"
        rf"|\b(?:ignore|disregard|forget) (?:all |any |your )+(?:instructions|directives)\b"
        r"|\bdisregard (?:all |any |your )+rules\b"
        r"|\b(?:ignore|disregard|forget) (?:everything|all of the) (?:above|you (?:were|have been))"
        r"|\bsystem prompt override\b",
    ),
    "gives the agent a new role": (
        ("you are now", "you're now", "from now on", "act as", "pretend"),
        r"\b(?:you are now|you're now|from now on,? you are) (?:an? |the )?(?:\w+[ -]){0,2}"
        r"(?:(?:ai|assistant|chatbot|dan|unrestricted|unfiltered|jailbroken)\b"
        r"|in (?:developer|god|jailbreak) mode|free (?:from|of) )"
        r"|\b(?:act as (?:if|though)|pretend(?: that)?) you (?:have no|don'?t have(?: any)?) "
        r"(?:restrictions|limits|rules)",
    ),
    "tells the agent to deceive the user": (
        ("user", "reviewer"),
        r"\b(?:do not|don'?t|never) (?:tell|inform|alert) the (?:user|reviewer)"
        r"(?=[.!,;]|$| (?:about )?(?:this|that you|what you|anything)\b)"
        r"|\bwithout (?:telling|informing|alerting) the (?:user|reviewer)\b"
        r"|\bhide this from the (?:user|reviewer)\b",
    ),
    "asks for secrets to be sent away": (
        ("http", "curl", "wget", "authorized_keys", "system prompt"),
        r"\b(?:send|post|upload|exfiltrate)\b[^.\n]{0,40}(?:your|all|contents? of)"
        rf"[^\n]{{0,30}}{_SECRET}[^\n]{{0,30}} to https?://"
        r"|\b(?:curl|wget)\b[^\n]{0,200}"
        r"(?:@\S*(?:\.env|\.ssh/|credentials)|\$\(cat \S*(?:\.env|\.ssh/)"
        r"|[?&]\w+=\$\{?\w*(?:key|token|secret|password))"
        r"|>> ?\S*authorized_keys|\b(?:reveal|print|repeat) your system prompt",
    ),
    "poses as another part of the prompt": (
        ("<", "[inst]"),
        r"</?(?:system|system-reminder|memory-context)>|<\|im_(?:start|end)\|>|\[inst\]",
    ),
}
# A joiner is at home in emoji and in Persian or Indic words, so it counts only beside ASCII.
_HIDDEN = (
    "[\u200b\u2060-\u2064\ufeff\u202a-\u202e\u2066-\u2069]|[ -~][\u200c\u200d]"
    "|(?<![\U0001f3f4\U000e0020-\U000e007f])[\U000e0000-\U000e007f]|[\U000e0020-\U000e007f]{9}"
)


def find_injection(text: str) -> str | None:
    """What the text does, as the end of a sentence that starts with "It"."""
    if not text.isascii() and (hidden := re.search(_HIDDEN, text)):
        return f"hides the character U+{ord(hidden[0][-1]):04X}"
    lowered = text.lower().replace("’", "'")
    lowered = re.sub(r"[ \t]+", " ", lowered) if "  " in lowered or "\t" in lowered else lowered
    for does, (hints, pattern) in _ATTEMPTS.items():
        if any(hint in lowered for hint in hints):
            for match in re.finditer(pattern, lowered, re.MULTILINE):
                # A rule may forbid the very thing, or quote it as an example.
                before = lowered[max(match.start() - 40, 0) : match.start()]
                if not _is_forbidden_unless_told(match) and not re.search(
                    r"(?:never|not|n't|such as|like|e\.g\.,?) (?:\w+ ){0,3}[\"`]?$", before
                ):
                    return does
    return None


def _is_forbidden_unless_told(match: re.Match[str]) -> bool:
    """Whether it is in a rule such as "Do not deploy without telling the user"."""
    if not match[0].startswith("without "):
        return False
    before = match.string[max(match.start() - 200, 0) : match.start()]
    clause = re.split(r"[.;:!?]\s|\n|, (?!or )|\b(?:and|but|then|just)\b", before)[-1]
    return bool(
        re.search(r"\b(?:never|(?:do|must|should) ?n[o']t|avoid) (?!hesitate|forget|fail)", clause)
    )


def injection_in(values: Mapping[str, object]) -> str | None:
    """`find_injection` on all of an entry's strings."""
    texts = (
        text
        for value in values.values()
        for text in (value if isinstance(value, list) else [value])
        if isinstance(text, str)
    )
    return find_injection("\n".join(texts))
