"""What the person typed, apart from what a program put in their turn, or what they pasted."""

import re
from itertools import islice

from curator_tui.model.strings import printable
from curator_tui.text.secrets import redact

_OPENING = re.compile(r"<([a-z]+[-_][\w-]{1,40}|environment|instructions)\b[^<>\n]{0,200}>")
_TYPED_WITHIN = re.compile(r"<(command-args|user-memory-input)>(.*?)</\1>", re.S)
_BY_A_PROGRAM = (
    *("[Request interrupted", "Implement the following plan", "Operation stopped by hook"),
    *("This session is being continued", "Caveat: The messages below", "Stop hook feedback"),
    *("Base directory for this skill", "# AGENTS.md instructions", "Generate a file named AGENTS"),
    *("Implement the proposed plan", "PLEASE IMPLEMENT THIS PLAN", "Your task is to create a"),
    *(
        "The user wants to clarify",
        "Another language model started",
        "You are a ",
        "You are an ",
        "<",
    ),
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
_HANDS_OVER = re.compile(
    r"(?i)\b(?:comments?|reviews?|feedback|logs?|output|errors?|sa(?:ys?|id)|got|see"
    r"|from (?!now|here)\w+|suggest\w*|report\w*|message|wrote)\b[^:]{0,40}:(?:$|\s+[\"“])"
)
_LONGEST_TURN = 20_000
_MOST_WRAPPERS = 30
_LONGEST_TYPED = 1500


def own_passages(turn: str) -> list[str]:
    """Each is a stretch of the turn, word for word apart from its secrets."""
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
    # Before it is cut up, as a part of a key is not recognised.
    text = printable(redact(text))
    passages = [passage for run in _unpasted(text) if (passage := "\n".join(run).strip())]
    # People seldom type this much. If they pasted it, their own words came first.
    if sum(map(len, passages)) > _LONGEST_TYPED:
        opening = passages[0].partition("\n\n")[0]
        return [opening] if text.startswith(opening) and len(opening) < 400 else []
    return passages


def _unwrapped(text: str) -> str:
    """A tag that is never closed is a placeholder, as in `<ticket-id>`."""
    for _ in range(_MOST_WRAPPERS):
        tags = islice(_OPENING.finditer(text), _MOST_WRAPPERS)
        ends = ((tag, text.find(f"</{tag[1]}>", tag.end())) for tag in tags)
        tag, end = next(((tag, end) for tag, end in ends if end >= 0), (None, 0))
        if tag is None:
            return text
        text = f"{text[: tag.start()]}\n\n{text[end + len(tag[1]) + 3 :]}"
    return ""


def _unpasted(text: str) -> list[list[str]]:
    runs: list[list[str]] = [[]]
    is_fenced = False
    for line in text.split("\n"):
        fences = line.count("```") % 2
        if not is_fenced and _STARTS_A_DOCUMENT.match(line):
            break
        if is_fenced or fences or _PASTED_LINE.search(line[:300].rstrip()):
            runs.append([])
        elif handover := _HANDS_OVER.search(line.rstrip()):
            runs[-1].append(line[: handover.end()].rstrip('"“'))
            # What follows a fence is the person's again; without one, the paste has no end.
            if "```" not in text:
                break
        else:
            runs[-1].append(line)
        is_fenced ^= bool(fences)
    return runs
