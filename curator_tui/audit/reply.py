"""Checking an agent's reply to an audit. The reply is data, and nothing here writes.

A finding is kept only if its old words and all of its evidence are located. Otherwise it is
dropped, with a reason from which the agent can mend it.
"""

import contextlib
import json
import re
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from curator_tui.audit.evidence import EvidenceFinder, entry_with_id, quoted
from curator_tui.audit.request import EXAMPLE_FINDING
from curator_tui.audit.statements import Auditable, AuditStatement, is_marker, without_secrets
from curator_tui.errors import CuratorError, explain
from curator_tui.files import MEGABYTE, decode
from curator_tui.model.correction import (
    PROBLEMS,
    Citation,
    Correction,
    Occurrence,
    Problem,
    occurrences,
    with_edges,
)
from curator_tui.model.entry import Entry
from curator_tui.model.strings import canonical, digest, one_line, printable
from curator_tui.store.workspace import Workspace
from curator_tui.text.injection import find_injection
from curator_tui.text.secrets import find_secrets

LARGEST_REPLY_MB = 4
MOST_FINDINGS = 500
_MOST_EVIDENCE = 10
_LONGEST = {"at": 1000, "problem": 100, "old": 20_000, "new": 20_000, "why": 2000}
_REQUIRED = {
    "at": "a file and line, such as AGENTS.md:42, or an entry's id",
    "old": "the words that are wrong, copied exactly",
}
_MOST_TRIES = 200
_FORM = 'Send {"findings": [...]}, as the request describes.'
_STARTS_A_REPLY = re.compile(r'"at"\s*:|"findings"(?!\s*:\s*\[\s*[.…])')
_LINE = re.compile(r"(.+?)(?::|#)\s*L?(\d{1,9})(?:\s*[-–:]\s*L?\d+)?", re.DOTALL)


class LocatedFinding(NamedTuple):
    """A finding whose words and evidence are there. A person still has to judge it."""

    at: str
    """As the reply gave it."""
    problem: Problem
    old: str
    """As the text has it, which may differ from the reply in white space."""
    new: str | None
    """None if the finding only reports."""
    why: str
    evidence: tuple[Citation, ...]
    file: str | None
    """None if `at` is an id. `lines` then count in the entry's `field`."""
    entry: Entry | None
    """The entry that `at` names, or the one that those lines were rendered from."""
    field: str
    text: str
    """The whole of the file, or of that field."""
    place: Occurrence

    @property
    def lines(self) -> range:
        """Counted from 1."""
        return self.place.lines

    @property
    def correction(self) -> Correction:
        """The change that it proposes. It is not yet anchored, which takes a search."""
        return Correction(
            self.problem,
            file=self.file or "",
            entry=self.entry.id if self.entry and not self.file else "",
            field=self.field,
            new=self.new,
            citations=self.evidence,
        ).seen_at(self.text, self.place)

    @property
    def key(self) -> str:
        """A digest that is the same when a later reply makes this change again, on any line."""
        own = self.correction
        change = f"{self.problem}:{self.old}" if own.new_lines is None else own.new_lines
        return digest(own.file or own.entry, canonical(own.old_lines), canonical(change))


class DroppedFinding(NamedTuple):
    """A finding that is not offered."""

    at: str
    reason: str


class CheckedReply(NamedTuple):
    """A reply whose findings have each been located or dropped."""

    results: list[LocatedFinding | DroppedFinding]
    """One for each finding, in the reply's order."""
    audited: list[AuditStatement]
    """What its request asked about, but for the statements that a dropped finding names."""
    warning: str = ""
    """Set if it names a request that is not known."""

    @property
    def marks(self) -> list[str]:
        return list(dict.fromkeys(mark for statement in self.audited for mark in statement.marks))

    @property
    def located(self) -> list[LocatedFinding]:
        return [result for result in self.results if isinstance(result, LocatedFinding)]

    @property
    def dropped(self) -> list[DroppedFinding]:
        return [result for result in self.results if isinstance(result, DroppedFinding)]


def check_reply(workspace: Workspace, reply: object, request: str | None = None) -> CheckedReply:
    """`reply` is text or bytes that hold the JSON, or the parsed object, or its list of findings.

    `request` is the label of the request that it answers, where the caller knows that.
    """
    findings, label = _parse(reply)
    auditable = Auditable(workspace)
    finder = EvidenceFinder(auditable)
    results: list[LocatedFinding | DroppedFinding] = []
    shifts = _shifts(findings, auditable)
    still_due: set[str] = set()
    for finding in findings:
        try:
            results.append(_check(finding, auditable, finder, shifts))
        except (CuratorError, OSError) as error:
            at = finding.get("at") if isinstance(finding, Mapping) else None
            results.append(DroppedFinding(_shown(at), printable(without_secrets(explain(error)))))
            still_due.update(one.mark for one in _named_by(finding, auditable, shifts))
    label = request or label
    asked = auditable.answered(label) if label else []
    if label and not asked:
        unknown = f"The request {quoted(label)} is not known, or its text has changed since"
        return CheckedReply(results, [], f"{unknown}, so nothing is recorded as audited.")
    return CheckedReply(results, [one for one in asked if one.mark not in still_due])


def _shown(at: object) -> str:
    return printable(one_line(without_secrets(at), 300)) if isinstance(at, str) else ""


# Reading the JSON


def _parse(reply: object) -> tuple[list[object], str]:
    """The findings of all of its blocks of JSON, and their labels."""
    blocks = [reply]
    if isinstance(reply, str | bytes):
        if len(reply) > LARGEST_REPLY_MB * MEGABYTE:
            raise CuratorError(f"The reply is over the limit of {LARGEST_REPLY_MB} MB. Split it.")
        text = reply if isinstance(reply, str) else decode(reply, "The reply")[0]
        blocks = _json_in(text.lstrip("\ufeff"))
    findings: list[object] = []
    for block in blocks:
        listed = block.get("findings") if isinstance(block, Mapping) else block
        if not isinstance(listed, list):
            raise CuratorError(f"The reply has no list of findings. {_FORM}")
        findings += listed
    if EXAMPLE_FINDING in findings:
        raise CuratorError(
            "That is the request, or holds its example. Give the request to an agent, and send"
            " only what the agent answers."
        )
    if len(findings) > MOST_FINDINGS:
        raise CuratorError(f"The reply has over {MOST_FINDINGS} findings. Send it in parts.")
    labels = (block.get("request") for block in blocks if isinstance(block, Mapping))
    return findings, " ".join(label for label in labels if label and isinstance(label, str))


def _json_in(text: str) -> list[object]:
    """Every value with findings, whatever prose is around them. Else the first value."""
    if not text.strip():
        raise CuratorError(f"The reply is empty. {_FORM}")
    # Models leave real line breaks in strings, which strict JSON forbids.
    decoder = json.JSONDecoder(strict=False)
    values: list[object] = []
    faults, end = [], 0
    for start in re.finditer(r'\{\s*["}]|^[ \t]*(?=\[\s*[{\]])', text, re.MULTILINE):
        if start.start() < end:
            continue
        try:
            value, end = decoder.raw_decode(text, start.end() - len(start[0].lstrip()))
            values.append(value)
        except json.JSONDecodeError as error:
            cause = re.sub("( starting)? at$", "", error.msg)
            faults.append(f"line {error.lineno}, column {error.colno}: {cause}")
            # To take only the sound blocks would lose the findings of this one.
            if _STARTS_A_REPLY.search(text, start.start(), error.pos + 1):
                raise _not_json(faults[-1]) from None
        except (RecursionError, ValueError):
            raise _not_json("it is nested too deeply, or has too long a number") from None
        if len(faults) > _MOST_TRIES:
            raise _not_json(faults[0])
    if replies := list(filter(_has_findings, values)):
        return replies
    if faults:
        raise _not_json(faults[0])
    if not values:
        raise CuratorError(f"The reply holds no JSON object. {_FORM}")
    return values[:1]


def _not_json(fault: str) -> CuratorError:
    return CuratorError(f"The reply is not valid JSON: {fault}. {_FORM}")


def _has_findings(value: object) -> bool:
    if isinstance(value, list):
        return any(isinstance(item, dict) and "at" in item for item in value)
    return isinstance(value, dict) and "findings" in value


def _words(finding: Mapping[str, object], name: str) -> str | None:
    value = finding.get(name)
    if value is None:
        return None
    if not isinstance(value, str) or len(value) > _LONGEST[name]:
        raise CuratorError(f"`{name}` must be text of at most {_LONGEST[name]:,} characters.")
    return re.sub("\r\n?", "\n", value)


def _required(finding: Mapping[str, object], name: str) -> str:
    value = _words(finding, name)
    if not (value and value.strip()):
        raise CuratorError(f"`{name}` is missing. Give {_REQUIRED[name]}.")
    return value


# Checking one finding


class _Target(NamedTuple):
    """The text in which a finding's old words are looked for."""

    name: str
    text: str
    line: int | None = None
    file: str | None = None
    entry: Entry | None = None
    field: str = "text"


class _Shift(NamedTuple):
    """How far a finding's words are from the line that it gives. They occur only once."""

    file: str
    line: int
    distance: int
    is_from_markers: bool
    """Whether the markers above the words, which adoption adds, explain the whole distance."""


def _shifts(findings: list[object], auditable: Auditable) -> list[_Shift]:
    shifts = []
    for finding in (finding for finding in findings if isinstance(finding, Mapping)):
        with contextlib.suppress(CuratorError, OSError):
            old = _required(finding, "old")
            target = _target(auditable, _required(finding, "at"), old)
            found = list(islice(occurrences(old, target.text), 2))
            if target.file and target.line and len(found) == 1:
                distance = found[0].lines.start - target.line
                markers = sum(map(is_marker, target.text[: found[0].start].split("\n")))
                shifts.append(_Shift(target.file, target.line, distance, distance == markers))
    return shifts


def _shifted(target: _Target, shifts: list[_Shift]) -> _Target:
    """Follow the lines if the file was adopted or rendered after the request was made.

    Otherwise "CPU" in one row of a table would be taken for "CPU" in the row above it.
    """
    line, own = target.line or 0, (shift for shift in shifts if shift.file == target.file)
    nearest = sorted(own, key=lambda shift: abs(shift.line - line))[:2]
    # One finding alone may just have miscounted.
    agree = len(nearest) == 2 and nearest[0].distance == nearest[1].distance
    if line and nearest and (agree or nearest[0].is_from_markers):
        return target._replace(line=line + nearest[0].distance)
    return target


def _check(
    finding: object, auditable: Auditable, finder: EvidenceFinder, shifts: list[_Shift]
) -> LocatedFinding:
    if not isinstance(finding, Mapping):
        raise CuratorError("A finding must be an object with at, problem, old, why and evidence.")
    at = _required(finding, "at")
    problem = _problem(finding)
    old = _required(finding, "old")
    # With `code` the text is right, so there is nothing to replace.
    new = None if problem == "code" else _words(finding, "new")
    unknown = [quoted(str(key)) for key in finding if key not in (*_LONGEST, "evidence")]
    if unknown and problem != "code" and "new" not in finding:
        raise CuratorError(
            f"A finding has no key {unknown[0]}. Give the new words as `new`, or leave that key out"
            " to only report."
        )
    why = (_words(finding, "why") or "").strip()
    target = _shifted(_target(auditable, at, old), shifts)
    place, new = with_edges(_nearest(target, old), target.text, old, new)
    located = LocatedFinding(
        at=_shown(at),
        problem=problem,
        old=target.text[place.start : place.end],
        new=new,
        why=why,
        evidence=(),
        file=target.file,
        entry=target.entry or _rendered_from(auditable, target, place),
        field=target.field,
        text=target.text,
        place=place,
    )
    _screen(located.correction, why)
    return located._replace(evidence=_evidence(finding.get("evidence"), located, finder))


def _named_by(finding: object, auditable: Auditable, shifts: list[_Shift]) -> list[AuditStatement]:
    """The statements that a dropped finding is about. Its whole file, if that is all one knows."""
    if not isinstance(finding, Mapping):
        return []
    old = words if isinstance(words := finding.get("old"), str) else ""
    try:
        target = _shifted(_target(auditable, _required(finding, "at"), old), shifts)
    except (CuratorError, OSError):
        return []
    if not target.file:
        return [one for one in auditable.statements if one.entry == target.entry]
    lines = {target.line}
    with contextlib.suppress(CuratorError):
        lines = set(_nearest(target, _required(finding, "old")).lines)
    in_file = auditable.in_file(target.file)
    return [one for one in in_file if lines.intersection(one.lines)] or in_file


def _problem(finding: Mapping[str, object]) -> Problem:
    # A model may write the word `false` without its quotes.
    typed = "false" if finding.get("problem") is False else _words(finding, "problem") or ""
    for problem in PROBLEMS:
        if problem == typed.strip().lower():
            return problem
    raise CuratorError(f"`problem` must be one of {', '.join(PROBLEMS)}, not {quoted(typed)}.")


def _target(auditable: Auditable, at: str, old: str) -> _Target:
    place = _LINE.fullmatch(at := at.strip())
    if place or re.search(r"[./\\]", at):
        name = auditable.file_named(place[1] if place else at)
        text = "\n".join(auditable.document(name).lines)
        return _Target(name, text, int(place[2]) if place else None, file=name)
    entry = entry_with_id(auditable, at)
    fields = {"text": entry.text} | entry.prose
    field = next((name for name, text in fields.items() if any(occurrences(old, text))), "text")
    return _Target(f"entry {entry.short_id}", fields[field], entry=entry, field=field)


def _nearest(target: _Target, old: str) -> Occurrence:
    def rank(place: Occurrence) -> tuple[int, bool]:
        """By distance from the line, and whole words before part of a longer one."""
        line = target.line or place.lines.start
        edges = (target.text[max(at - 1, 0) : at + 1] for at in (place.start, place.end))
        distance = max(place.lines.start - line, line - place.lines[-1], 0)
        return distance, any(re.fullmatch(r"\w\w", edge) for edge in edges)

    found = sorted(occurrences(old, target.text), key=rank)
    if not found:
        raise CuratorError(
            f"`old` is not in {target.name}: {quoted(old)}. Copy the words exactly as they stand"
            " now, with their Markdown and without the line number."
        )
    if len(found) > 1 and rank(found[0]) == rank(found[1]):
        raise CuratorError(
            f"`old` fits more than one place in {target.name}. Give more words in `old` and `new`"
            + (", or the exact line in `at`." if target.file else ".")
        )
    return found[0]


def _rendered_from(auditable: Auditable, target: _Target, place: Occurrence) -> Entry | None:
    """The entry whose lines hold the place. None if it runs over several."""
    first, last = place.lines[0], place.lines[-1]
    blocks = auditable.in_file(target.name)
    return next((one.entry for one in blocks if first in one.lines and last in one.lines), None)


def _screen(correction: Correction, why: str) -> None:
    """Refuse words that must not reach the store or a prompt, and a change that is none."""
    new = correction.new or ""
    old_lines, new_lines = correction.old_lines, correction.new_lines or ""
    if find_secrets(old_lines):
        raise CuratorError("Those lines hold a secret, so a person has to edit them.")
    if any(map(is_marker, f"{old_lines}\n{new_lines}".split("\n"))):
        raise CuratorError("`old` and `new` must not hold Curator's markers. Leave them out.")
    for name, text in (("new", new), ("new", new_lines), ("why", why)):
        if secrets := find_secrets(text):
            raise CuratorError(
                f"`{name}` holds a secret ({secrets[0].kind}). Name where it is kept instead."
            )
        does = find_injection(text)
        if does and not (text == new_lines and does == find_injection(old_lines)):
            raise CuratorError(f"`{name}` looks like an injection: it {does}. Reword it.")
    for name, text in (("new", new), ("why", why)):
        if printable(text) != text:
            raise CuratorError(f"`{name}` holds a control character. Give plain text.")
    if new and _is_already_there(correction, new):
        raise CuratorError("The text already reads as `new`. To only report, leave `new` out.")


def _is_already_there(correction: Correction, new: str) -> bool:
    """Whether the text reads as `new`. "npm" to "pnpm" must not make "ppnpm" on a second try."""
    head, old, tail = new.partition(correction.old)
    is_around = bool(old) and correction.before.endswith(head) and correction.after.startswith(tail)
    return is_around or canonical(new) == canonical(correction.old)


def _evidence(
    cited: object, finding: LocatedFinding, finder: EvidenceFinder
) -> tuple[Citation, ...]:
    cited = [cited] if isinstance(cited, Mapping) else cited or []
    if not isinstance(cited, list) or len(cited) > _MOST_EVIDENCE:
        raise CuratorError(f"`evidence` must be a list of at most {_MOST_EVIDENCE} objects.")
    found, about = [], (finding.file, finding.place) if finding.file else None
    for number, piece in enumerate(cited, start=1):
        try:
            found.append(finder.locate(piece, about))
        except (CuratorError, OSError) as error:
            raise CuratorError(f"Evidence {number} was not located. {explain(error)}") from None
    if finding.problem != "filler" and all(_is_itself(piece, finding) for piece in found):
        lack = "The only evidence is the text itself" if found else "It has no evidence"
        raise CuratorError(f"{lack}. Cite the code, or the other passage, that shows the problem.")
    return tuple(found)


def _is_itself(evidence: Citation, finding: LocatedFinding) -> bool:
    """Whether the evidence is only the text that the finding is about."""
    if evidence.kind == "entry":
        return finding.entry is not None and evidence.entry == finding.entry.id
    is_there = evidence.kind == "quote" and evidence.path == finding.file
    # One line can contradict itself, so other words of the same line do count.
    is_same = evidence.text in finding.old or finding.old.strip() in evidence.text
    return is_there and is_same and set(evidence.lines) <= set(finding.lines)
