"""Finding the instruction that prescribes a failing command, and correcting it."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from curator_tui.checks.passage import Passage
from curator_tui.harvest.commands.attempt import Kind
from curator_tui.model.lanes import is_prohibition

_CODE = re.compile(r"(?s)(?<=```)\w*\n.*?(?=```)|(?<=(?<!`)`)[^`\n]+(?=`(?!`))")
_COMMAND_START = r"(?m)(?P<start>^[ \t]*(?:\$ )?|&& |; )"
_DEMANDS = re.compile(r"(?i)\b(?:always|all|every|prefix|must)\b")
_WORD_END = r"(?![\w:/=-]|\.\w)"


def corrected(
    rules: Sequence[Passage], kind: Kind, change: str, subjects: Sequence[str], lesson: str
) -> tuple[Passage, str] | None:
    """The instruction, and its text as it should be."""
    orders = [
        rule
        for rule in rules
        if not (rule.is_proposal or rule.lane == "anti-pattern" or is_prohibition(rule.text))
    ]
    # "Put `rtk` before every command" is the cause, more than any example that follows it.
    for rule in orders if kind == "wrapper" else ():
        prose = re.sub(r"(?s)```.*?```", "", rule.text)
        prose = re.sub(rf"`{re.escape(change)} [^`]*`", "", prose)
        is_named = re.search(rf"(?<![\w-]){re.escape(change)}(?![\w-])", prose)
        if is_named and _DEMANDS.search(prose) and "Exception:" not in rule.text:
            gap = "\n\n" if "\n" in rule.text else " " if rule.text.endswith((".", "!")) else ". "
            return rule, f"{rule.text}{gap}Exception: {lesson[0].lower()}{lesson[1:]}"
    for rule in orders:
        # A rule for one folder speaks of the commands that are run there.
        if kind == "folder" and rule.paths:
            continue
        # One that names the remedy knows about it already.
        if kind in ("prefix", "folder", "setup") and change in rule.text:
            continue
        text = rule.text
        for wrong, right in _swaps(kind, change, subjects):
            text = _swapped(text, wrong, right)
        if text != rule.text:
            return rule, text
    return None


def _swaps(kind: Kind, change: str, subjects: Sequence[str]) -> Iterator[tuple[str, str]]:
    for subject in subjects:
        match kind:
            case "prefix":
                yield subject, f"{change} {subject}"
            case "wrapper":
                yield f"{change} {subject}", subject
            case "name" | "flag":
                yield change, subject
            case "folder":
                yield subject, f"cd {change} && {subject}"
            case "setup":
                yield subject, f"{change} && {subject}"
            case "quoting":
                return


def _swapped(text: str, wrong: str, right: str) -> str:
    *command, last = map(re.escape, wrong.split())
    # Arguments may stand between a command and its flag.
    gap = r"(?P<between>(?: [^\s&;|`]+){0,6}?) " if last.startswith(r"\-") else r"(?P<between>) "
    pattern = " ".join(command) + (gap if command else "(?P<between>)") + last + _WORD_END

    def put(found: re.Match[str]) -> str:
        return f"{found['start']}{right}{found['between']}"

    in_code = partial(re.compile(_COMMAND_START + pattern).sub, put)
    if "`" in text or not command:
        return _CODE.sub(lambda code: in_code(code[0]), text)
    return re.sub(rf"(?P<start>(?i:\b(?:run|use|with)) ){pattern}", put, text)
