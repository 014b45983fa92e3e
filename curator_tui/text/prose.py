"""Reading Markdown as prose: leaving out its code, and noticing a heading that reverses it."""

import re

_NEGATIVE = (
    r"(?i)\b(?:avoid|anti[- ]?pattern|pitfall|mistakes\b|forbid|prohibit|banned\b|disallowed\b"
    r"|never\b|don['’]?t['’]?s?\b|(?:do|must|should) ?n[o'’]ts?\b|not (?:to|allowed|permitted)\b"
    r"|bad\b|(?<!go )(?<!goes )wrong\b)|[❌🚫⛔]|禁止|不要|避免"
)
_BOTH_WAYS = (
    r"(?i)\b(?:do['’]?s?|always|good|right)\W*(?:\band\b|\bor\b|\bvs\b|[&/])\W*"
    r"(?:do ?n|never|bad|wrong)"
)


def is_negative_heading(heading: str) -> bool:
    """Whether what stands under this heading, or lead-in line, reads as what not to do.

    "Never", "Common pitfalls" and "What not to do" are negative. "Do's and don'ts" is not, as
    each item under it has to say for itself which it is.
    """
    return bool(re.search(_NEGATIVE, heading)) and not re.search(_BOTH_WAYS, heading)


def without_code(text: str) -> str:
    """The text with every line of its code blocks emptied, so that line numbers still hold."""
    if not re.search(r"```|~~~|(?:\A|\n\s*\n)(?: {4}|\t)", text):
        return text
    # The Markdown parser is slow to import, and most texts have no code.
    from curator_tui.text.markdown.blocks import code_lines

    lines = text.split("\n")
    code = code_lines([line.replace("\r", "") for line in lines])
    return "\n".join("" if at in code else line for at, line in enumerate(lines))
