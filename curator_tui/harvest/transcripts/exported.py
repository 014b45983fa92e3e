"""The plain text that Claude Code's /export writes. It has no times, and cuts long commands."""

import re
from collections.abc import Iterable, Iterator

from curator_tui.harvest.transcripts.events import Called, Edited, Event, Returned, Said, Typed

_PERSON, _AGENT, _RESULT = ">❯", "●⏺", "⎿"
_LONGEST_BLOCK = 200


def recognise(start: str) -> bool:
    return bool(re.search(rf"Claude Code v\d|^[{_AGENT}] \w+\(", start, re.M))


def events(lines: Iterable[str]) -> Iterator[Event]:
    for number, block in enumerate(_blocks(lines)):
        said, _, result = "\n".join(block)[2:].partition(_RESULT)
        # The terminal wrapped the lines; a break that the person typed ends in a backslash.
        said = re.sub(r"(?<![\\\n]) *\n +(?=\S)| \n(?=\S)", " ", said).replace("\\\n", "\n").strip()
        if block[0][0] in _PERSON:
            yield Typed("" if said.startswith("/") else said, "")
        elif command := re.fullmatch(r"Bash\((.*)\)", said, re.S):
            code = re.match(r"\s*Error: (?:Exit code (\d{1,5}))?", result)
            status = 0 if not code else int(code[1]) if code[1] else None
            yield Called(str(number), command[1])
            yield Returned(str(number), status, result[code.end() if code else 0 :], "")
        elif re.match(r"(?:Update|Write)\(", said):
            yield Edited()
        elif not result:
            yield Said(said)


def _blocks(lines: Iterable[str]) -> Iterator[list[str]]:
    block: list[str] = []
    for line in lines:
        if line[1:2] == " " and line[0] in _PERSON + _AGENT + "∴✻":
            if block:
                yield block
            block = [line] if line[0] in _PERSON + _AGENT else []
        elif 0 < len(block) < _LONGEST_BLOCK:
            block.append(line)
    if block:
        yield block
