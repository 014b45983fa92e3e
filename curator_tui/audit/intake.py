"""Putting a checked reply in the inbox, and recording what has been audited.

Each finding becomes a correction that waits for a verdict, or a note if the code is at fault.
"""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from curator_tui.audit.reply import CheckedReply, DroppedFinding, LocatedFinding
from curator_tui.errors import CuratorError, NotAdoptedError
from curator_tui.instructions.outline import Outline
from curator_tui.instructions.render.planner import plan_render
from curator_tui.model.correction import Correction, correction_of
from curator_tui.model.entry import Entry, short
from curator_tui.model.lanes import NOTE, RULE
from curator_tui.model.names import WRITTEN
from curator_tui.model.strings import canonical, digest, one_line
from curator_tui.review import describe
from curator_tui.review.corrections import locate_in_file
from curator_tui.review.receipts import Receipt, receipt
from curator_tui.store.draft import Draft
from curator_tui.store.store import Slice
from curator_tui.store.workspace import Workspace


class AcceptedFinding(NamedTuple):
    """A finding that now waits in the inbox."""

    id: str
    at: str
    """As the reply gave it."""
    located: str
    """Where its words were found: a file and line, or an entry's id."""


class AuditResult(NamedTuple):
    """What became of a reply."""

    accepted: list[AcceptedFinding]
    dropped: list[DroppedFinding]
    unadopted: list[str]
    """The files that have to be adopted before their corrections can be approved."""
    receipt: Receipt
    audited: int = 0
    """How many statements were recorded as audited."""
    warning: str = ""
    """Set if the reply names a request that is not known."""

    @property
    def adoption_advice(self) -> str:
        """Empty if every file is adopted."""
        files, command = ", ".join(self.unadopted), ["curator", "bootstrap", *self.unadopted]
        need = f"Curator can correct {files} only once that is adopted."
        return f"{need} `{shlex.join(command)}` does that." if files else ""

    def to_dict(self) -> dict[str, object]:
        return {
            "accepted": [finding._asdict() for finding in self.accepted],
            "dropped": [finding._asdict() for finding in self.dropped],
        }


def audited(workspace: Workspace) -> dict[str, str]:
    """By a statement's mark, when an audit of it was last answered."""
    history = workspace.project.history
    changes = history.changes(verb="audit") if workspace.project.exists else []
    return {
        mark: change.time
        for change in reversed(changes)
        if not history.is_undone(change.id)
        for mark in str(change.detail("audited") or "").split()
    }


def take_reply(workspace: Workspace, reply: CheckedReply, agent: str | None = None) -> AuditResult:
    """One change for the whole reply. `agent` signs its entries, if Curator ran that agent."""
    if not (reply.located or reply.marks):
        return AuditResult([], reply.dropped, [], Receipt([], {}), warning=reply.warning)
    plan = plan_render(workspace, thorough=False)
    outlines = {name: Outline(plan, name) for name in {f.file for f in reply.located if f.file}}
    accepted, dropped = [], []
    with workspace.change("project", "audit") as draft:
        known = workspace.project.entries(Slice(["rule"], WRITTEN, {"withheld": ["correction"]}))
        for finding in reply.results:
            if isinstance(finding, DroppedFinding):
                dropped.append(finding)
                continue
            try:
                if finding.problem == "code":
                    entry_id = _add_note(draft, finding, agent)
                else:
                    _refuse_repeat(finding, known, outlines.get(finding.file or ""))
                    entry_id = _add_correction(draft, finding, agent)
                    known.append(draft[entry_id])
                accepted.append(AcceptedFinding(entry_id, finding.at, finding.correction.at))
            except CuratorError as error:
                dropped.append(DroppedFinding(finding.at, str(error)))
        if reply.marks:
            draft.details["audited"] = " ".join(reply.marks)
    done = receipt(workspace, [draft], [("project", one.id) for one in accepted])
    unadopted = sorted(set(_unadopted(known, reply.located, outlines)))
    return AuditResult(accepted, dropped, unadopted, done, len(reply.audited), reply.warning)


def _unadopted(
    known: list[Entry], findings: list[LocatedFinding], outlines: dict[str, Outline]
) -> Iterator[str]:
    """The files of the findings that wait, whether this reply or an earlier one brought them."""
    for correction in (correction_of(entry) for entry in known if entry.is_proposed):
        if not (correction and correction.file and correction.new is not None):
            continue
        try:
            if any(_is_same(correction, finding) for finding in findings):
                locate_in_file(correction, outlines[correction.file])
        except NotAdoptedError as error:
            yield error.file
        except CuratorError:
            continue


def _add_correction(draft: Draft, finding: LocatedFinding, agent: str | None) -> str:
    correction = finding.correction.anchored(finding.text, finding.place)
    about = [finding.entry and finding.entry.id, *(one.entry for one in finding.evidence)]
    values = {
        "text": correction.summary,
        "why": finding.why or None,
        "evidence": list(dict.fromkeys(filter(None, about))),
        "correction": correction._replace(finding=finding.key).to_record(),
    }
    # The id follows from the finding, so that two branches that take one reply agree on it.
    entry_id = digest("correction", finding.key)
    while draft.get(entry_id):
        entry_id = digest(entry_id)
    # The reply's check has screened the new words. The old ones may be the very injection.
    return draft.create(RULE, values | _signed(agent), entry_id, reviewed=True)


def _add_note(draft: Draft, finding: LocatedFinding, agent: str | None) -> str:
    entry_id = digest("audit note", finding.key)
    while earlier := draft.get(entry_id):
        if earlier.status != "withdrawn":
            raise CuratorError(f"It was reported before, in the note {short(entry_id)}.")
        entry_id = digest(entry_id)
    lines = [
        f"The code may be wrong. {finding.why}".strip(),
        f"{finding.correction.where} says: “{one_line(finding.old, 300)}”",
    ]
    for cited in finding.evidence:
        quotation = f": {one_line(cited.text, 300)}" if cited.kind in ("quote", "entry") else ""
        lines.append(f"Evidence located: {describe.citation(cited)}{quotation}")
    values = {"text": "\n".join(lines), "kind": "surprise"}
    return draft.create(NOTE, values | _signed(agent), entry_id)


def _signed(agent: str | None) -> dict[str, object]:
    return {"origin": {"source": "audit"}, **({"actor": agent} if agent else {})}


def _refuse_repeat(finding: LocatedFinding, known: list[Entry], outline: Outline | None) -> None:
    """Raise if it was reported before. `outline` is its file as the next render will leave it."""
    for entry in known:
        earlier = correction_of(entry)
        if earlier is None or not _is_same(earlier, finding):
            continue
        if entry.is_proposed:
            raise CuratorError(f"It is waiting already, as {entry.short_id}.")
        if entry.status != "resolved":
            why = f": {one_line(entry.status_why).rstrip('.')}" if entry.status_why else ""
            raise CuratorError(f"A person rejected it before ({entry.short_id}){why}.")
        # Words that have come back since their correction are worth another.
        is_gone = outline and not earlier.find("\n".join(outline.lines), [earlier])
        if earlier.new is None or is_gone:
            raise CuratorError(f"A person has dealt with it already ({entry.short_id}).")


def _is_same(earlier: Correction, finding: LocatedFinding) -> bool:
    """Whether a finding makes the same change in the same place."""
    if (earlier.file or earlier.entry) != (finding.file or finding.correction.entry):
        return False
    words = [(canonical(one.old), one.new and canonical(one.new)) for one in (earlier, finding)]
    if words[0] != words[1] and earlier.finding != finding.key:
        return False
    place = earlier.find(finding.text)
    return place is not None and place.overlaps(finding.place)
