"""Proposing a rule for each repair of a command that was needed in several conversations."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from curator_tui.checks.findings import Passage
from curator_tui.harvest.proposal import MOST_QUOTES, Proposal, Sighting, as_repeat, rule_saying
from curator_tui.harvest.repairs import Failure, RepairKind
from curator_tui.harvest.safeguards import skips_a_safeguard
from curator_tui.model.harvested import Harvested, Quote
from curator_tui.model.lanes import is_prohibition
from curator_tui.model.strings import digest, one_line
from curator_tui.text.prose import fences, without_code

_FEWEST_CONVERSATIONS = 2
_SCORE = 3.0
"""A lesson's score, before one is added for each conversation. Most guidance scores less."""
_LISTS_SUBJECTS: tuple[RepairKind, ...] = ("prefix", "wrapper", "folder", "quoting", "setup")
"""Kinds whose lesson lists its subjects. In the others they compete, and the commonest wins."""


def lessons(failures: Iterable[Sighting[Failure]], rules: Sequence[Passage]) -> Iterator[Proposal]:
    repaired: dict[tuple[RepairKind, str], list[Sighting[Failure]]] = defaultdict(list)
    by_fault: dict[str, set[str]] = defaultdict(set)
    for seen in failures:
        failure = seen.item
        if failure.fault:
            by_fault[failure.fault].add(failure.conversation)
        if failure.repair:
            repaired[failure.repair.kind, failure.repair.change].append(seen)
    answered: set[str] = set()
    for (kind, change), cases in sorted(repaired.items(), key=lambda group: -len(group[1])):
        # One fault gets one lesson: the repair that was used most.
        if (faults := {case.item.fault for case in cases}) <= answered:
            continue
        answered |= faults - {""}
        conversations = {case.item.conversation for case in cases}
        conversations.update(*(by_fault[case.item.fault] for case in cases))
        if len(conversations) >= _FEWEST_CONVERSATIONS:
            proposal = _lesson(kind, change, cases, len(conversations))
            if not skips_a_safeguard(proposal.text):
                yield _against_rules(proposal, kind, change, _subjects(kind, cases), rules)


def _subjects(kind: RepairKind, cases: Sequence[Sighting[Failure]]) -> list[str]:
    counted = Counter(case.item.repair.subject for case in cases if case.item.repair)
    if kind not in _LISTS_SUBJECTS:
        return [counted.most_common(1)[0][0]]
    # `pip` covers `pip install`.
    return [s for s, _ in counted.most_common() if " " not in s or s.split()[0] not in counted][:4]


def _lesson(
    kind: RepairKind, change: str, cases: Sequence[Sighting[Failure]], count: int
) -> Proposal:
    newest = sorted(cases, key=lambda case: case.item.time)
    apart = {case.item.conversation: case for case in newest}
    quotes = tuple(
        Quote(f.command.strip()[:300], transcript, f.time or None, f.error, f.worked.strip()[:300])
        for f, transcript in list(apart.values())[::-1][:MOST_QUOTES]
    )
    summary = f"It failed in {count:,} conversations, and this worked in {len(apart):,}."
    found = Harvested("command", count, summary, quotes, (digest(kind, change),))
    return Proposal(_SCORE + count, "rule", _worded(kind, change, _subjects(kind, cases)), found)


def _worded(kind: RepairKind, change: str, subjects: Sequence[str]) -> str:
    *others, last = (f"`{subject}`" for subject in subjects)
    named = f"{', '.join(others)} and {last}" if others else last
    match kind:
        case "prefix":
            return f"Run {named} with `{change}` in front, as in `{change} {subjects[0]}`."
        case "wrapper":
            return f"Run {named} without `{change}`, which fails on {'them' if others else 'it'}."
        case "name":
            return f"Use {named}, not `{change}`, which fails here."
        case "flag":
            command, _, flag = change.rpartition(" ")
            instead = "Leave it out." if subjects[0] == command else f"Use {named} instead."
            return f"`{command}` has no `{flag}` option here. {instead}"
        case "folder":
            return f"Run {named} in `{change}`, as in `cd {change} && {subjects[0]}`."
        case "quoting":
            return f"Quote arguments of {named} that hold `?`, `*` or `[`, or the shell stops."
        case "setup":
            return f"Run `{change}` before {named}."


def _against_rules(
    proposal: Proposal,
    kind: RepairKind,
    change: str,
    subjects: Sequence[str],
    rules: Sequence[Passage],
) -> Proposal:
    """If an instruction prescribes the failing command, propose that instruction's successor.

    If one prescribes the repair already, only say that it is missed.
    """
    fix = _corrected(rules, kind, change, subjects, proposal.text)
    if fix is None:
        known = rule_saying(proposal.text, rules)
        return as_repeat(proposal, known, "Agents keep missing this") if known else proposal
    rule, text = fix
    old = rule.entry
    where = f"Entry {rule.name}" if old else rule.name
    where += f" in {rule.files[0]}" if old and rule.files else ""
    summary = f"{proposal.found.summary} {where} prescribes the failing command"
    # What failed in this repo is no reason to change a rule that holds in all of them.
    if old is None or old.scope == "global":
        there = "Correct it there too." if old is None else "That is a global rule, so it stays."
        summary += f": “{one_line(rule.text, 80)}” {there}"
        return proposal._replace(found=proposal.found._replace(summary=summary))
    found = proposal.found._replace(
        summary=f"{summary}, so this would replace it.", replaces=old.id
    )
    # The same instruction with a command corrected keeps its title and its reason.
    fields = old.fields(field for field in old.lane_info.asked_fields if field.name != "in")
    return Proposal(proposal.score + _SCORE, old.lane, text, found, fields)


# Correcting an instruction that prescribes the failing command

_CODE_SPAN = re.compile(r"(?<=(?<!`)`)[^`\n]+(?=`(?!`))")
_COMMAND_START = r"(?m)(?P<start>^[ \t]*(?:\$ )?|&& |; )"
_DEMANDS = re.compile(r"(?i)\b(?:always|all|every|prefix|must)\b")
_WORD_END = r"(?![\w:/=-]|\.\w)"


def _corrected(
    rules: Sequence[Passage], kind: RepairKind, change: str, subjects: Sequence[str], lesson: str
) -> tuple[Passage, str] | None:
    """The instruction that prescribes the failing command, and its text as it should be."""
    orders = [
        rule
        for rule in rules
        if not (rule.is_proposal or rule.lane == "anti-pattern" or is_prohibition(rule.text))
    ]
    # A rule such as "put `rtk` before every command" is the real cause, so it gets an exception.
    for rule in orders if kind == "wrapper" else ():
        prose = re.sub(rf"`{re.escape(change)} [^`]*`", "", without_code(rule.text))
        is_named = re.search(rf"(?<![\w-]){re.escape(change)}(?![\w-])", prose)
        if is_named and _DEMANDS.search(prose) and "Exception:" not in rule.text:
            gap = "\n\n" if "\n" in rule.text else " " if rule.text.endswith((".", "!")) else ". "
            return rule, f"{rule.text}{gap}Exception: {lesson[0].lower()}{lesson[1:]}"
    for rule in orders:
        # A rule for one folder speaks of the commands that are run there.
        if kind == "folder" and rule.paths:
            continue
        # A rule that already names the remedy needs no correction.
        if kind in ("prefix", "folder", "setup") and change in rule.text:
            continue
        text = rule.text
        for wrong, right in _swaps(kind, change, subjects):
            text = _swapped(text, wrong, right)
        if text != rule.text:
            return rule, text
    return None


def _swaps(kind: RepairKind, change: str, subjects: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each failing command, with what to run instead."""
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

    if "`" in text or fences(text) or not command:
        return _in_code(text, partial(re.compile(_COMMAND_START + pattern).sub, put))
    return re.sub(rf"(?P<start>(?i:\b(?:run|use|with)) ){pattern}", put, text)


def _in_code(text: str, change: Callable[[str], str]) -> str:
    """Apply `change` to the content of each fenced block and each code span."""
    in_spans = partial(_CODE_SPAN.sub, lambda span: change(span[0]))
    changed, done = "", 0
    for fence in fences(text):
        changed += in_spans(text[done : fence.code_start])
        changed += change(text[fence.code_start : fence.code_end])
        done = fence.code_end
    return changed + in_spans(text[done:])
