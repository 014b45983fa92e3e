"""One proposal for each repair that was needed in several conversations."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from curator_tui.checks.passage import Passage
from curator_tui.harvest.commands.attempt import Kind
from curator_tui.harvest.commands.prescribed import corrected
from curator_tui.harvest.commands.safeguards import skips_a_safeguard
from curator_tui.harvest.commands.watching import Failure
from curator_tui.harvest.gathering import Seen
from curator_tui.harvest.proposal import MOST_QUOTES, Proposal
from curator_tui.model.harvested import Harvested, Quote
from curator_tui.model.strings import digest, one_line

_FEWEST_CONVERSATIONS = 2
_SCORE = 3.0
"""With one more for each conversation, it ranks above all but the plainest guidance."""
_SEPARATE_JOBS: tuple[Kind, ...] = ("prefix", "wrapper", "folder", "quoting", "setup")
"""For the other kinds, the subjects are rival answers, and only the commonest is offered."""


def lessons(failures: Iterable[Seen[Failure]], rules: Sequence[Passage]) -> Iterator[Proposal]:
    repaired: dict[tuple[Kind, str], list[Seen[Failure]]] = defaultdict(list)
    by_fault: dict[str, set[str]] = defaultdict(set)
    for seen in failures:
        failure = seen.noted
        if failure.fault:
            by_fault[failure.fault].add(failure.conversation)
        if failure.repair:
            repaired[failure.repair.kind, failure.repair.change].append(seen)
    answered: set[str] = set()
    for (kind, change), cases in sorted(repaired.items(), key=lambda group: -len(group[1])):
        # One fault gets one lesson: the repair that was used most.
        if (faults := {case.noted.fault for case in cases}) <= answered:
            continue
        answered |= faults - {""}
        conversations = {case.noted.conversation for case in cases}
        conversations.update(*(by_fault[case.noted.fault] for case in cases))
        if len(conversations) >= _FEWEST_CONVERSATIONS:
            proposal = _lesson(kind, change, cases, len(conversations))
            if not skips_a_safeguard(proposal.text):
                yield _against_rules(proposal, kind, change, _subjects(kind, cases), rules)


def _subjects(kind: Kind, cases: Sequence[Seen[Failure]]) -> list[str]:
    counted = Counter(case.noted.repair.subject for case in cases if case.noted.repair)
    if kind not in _SEPARATE_JOBS:
        return [counted.most_common(1)[0][0]]
    # `pip` covers `pip install`.
    return [s for s, _ in counted.most_common() if " " not in s or s.split()[0] not in counted][:4]


def _lesson(kind: Kind, change: str, cases: Sequence[Seen[Failure]], count: int) -> Proposal:
    newest = sorted(cases, key=lambda case: case.noted.time)
    apart = {case.noted.conversation: case for case in newest}
    quotes = tuple(
        Quote(_start(f.command), transcript, f.time or None, f.error, _start(f.worked))
        for f, transcript in list(apart.values())[::-1][:MOST_QUOTES]
    )
    summary = f"It failed in {count:,} conversations, and this worked in {len(apart):,}."
    found = Harvested("command", count, summary, quotes, (digest(kind, change),))
    return Proposal(_SCORE + count, "rule", _worded(kind, change, _subjects(kind, cases)), found)


def _start(command: str) -> str:
    return command.strip()[:300]


def _worded(kind: Kind, change: str, subjects: Sequence[str]) -> str:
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
    proposal: Proposal, kind: Kind, change: str, subjects: Sequence[str], rules: Sequence[Passage]
) -> Proposal:
    """If an instruction prescribes the failing command, propose that instruction's successor."""
    fix = corrected(rules, kind, change, subjects, proposal.text)
    if fix is None:
        return proposal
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
