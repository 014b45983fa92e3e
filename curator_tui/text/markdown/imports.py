"""`@path` imports, as Claude Code and Gemini read them."""

import re
from collections.abc import Callable, Iterator, Sequence

from curator_tui.text.markdown.blocks import code_lines

IMPORT = r"(?<!\S)@[A-Za-z./~]\S*"
_CODE_SPAN = r"(?<!`)(?P<ticks>`+)(?!`)(?:(?!\n\n).)+?(?<!`)(?P=ticks)(?!`)"


def replace_in_prose(lines: Sequence[str], pattern: str, change: Callable[[str], str]) -> list[str]:
    """Rewrite the matches that stand outside code blocks and code spans."""
    finder = re.compile(f"(?s){_CODE_SPAN}|(?P<found>{pattern})")
    rewritten: list[str] = []
    for is_code, stretch in _stretches(lines):
        text = "\n".join(stretch)
        if not is_code:
            text = finder.sub(lambda match: change(match[0]) if match["found"] else match[0], text)
        rewritten += text.split("\n")
    return rewritten


def _stretches(lines: Sequence[str]) -> Iterator[tuple[bool, Sequence[str]]]:
    code, start = code_lines(lines), 0
    for at in range(1, len(lines) + 1):
        if at == len(lines) or (at in code) != (start in code):
            yield start in code, lines[start:at]
            start = at
