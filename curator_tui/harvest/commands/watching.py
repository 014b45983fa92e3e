"""Following a conversation's commands, to pair each failure with its repair."""

import re
from dataclasses import dataclass, field

from curator_tui.harvest.clipping import start_of
from curator_tui.harvest.commands.attempt import Attempt, Repair
from curator_tui.harvest.commands.complaints import (
    Complaint,
    complaint_in,
    refusal_in,
    shows_trouble,
)
from curator_tui.harvest.commands.repairs import repair_in
from curator_tui.harvest.commands.shell import Step, head, hides_status, steps, unquoted
from curator_tui.harvest.transcripts.events import Called, Returned
from curator_tui.model.strings import digest, one_line
from curator_tui.text.secrets import REDACTED

KEPT_LENGTH = 2000
_COMMANDS_TO_RECOVER = 5
_HIDDEN_WITHIN = 300
_NO_MATCH_IS_1 = ("grep", "rg", "diff", "test", "[", "cmp", "pgrep", "which")
_HOME = re.compile(r"/(?:Users|home)/[^/\s]+(?=/)")


@dataclass
class Failure:
    conversation: str
    command: str
    error: str
    time: str
    key: str
    """The same in every copy of a transcript."""
    fault: str
    """The same wherever this command was refused in this way. Empty if it was not refused."""
    worked: str = ""
    repair: Repair | None = None


@dataclass
class Open:
    """A failure that may still be repaired."""

    failure: Failure
    folder: str
    output: str
    commands_left: int = _COMMANDS_TO_RECOVER
    since: list[str] = field(default_factory=list)
    """The commands that have succeeded."""


def failure_of(conversation: str, call: Called, result: Returned) -> Open | None:
    if result.status:
        complaint = complaint_in(result.output)
    elif (refusal := refusal_in(result.output[:_HIDDEN_WITHIN])) and hides_status(call.command):
        complaint = refusal
    else:
        return None
    culprits = _culprits(steps(call.command), complaint)
    # With status 0, the words may be in a file that it printed.
    if not (culprits and complaint.line) or not (
        result.status or _is_blamed(culprits[0], complaint)
    ):
        return None
    gist = re.sub(r"\d+|\S*/\S*", "", complaint.line)
    fault = "" if complaint.fault == "other" else digest(head(culprits[0].words), gist)
    command, output = start_of(call.command, KEPT_LENGTH), start_of(result.output, KEPT_LENGTH)
    key = digest(call.call, result.time or conversation, command)
    failure = Failure(
        conversation, command, one_line(complaint_in(output).line), result.time, key, fault
    )
    return Open(failure, call.folder, output)


def _is_blamed(step: Step, complaint: Complaint) -> bool:
    if step.program in _NO_MATCH_IS_1 and complaint.fault != "glob":
        return complaint.line.startswith(f"{step.program}: ")
    return any(complaint.names(unquoted(word).partition("=")[0]) for word in step.words)


def _culprits(ran: tuple[Step, ...], complaint: Complaint) -> list[Step]:
    """The steps that may have failed."""
    blamed = [step for step in ran if complaint.fault != "other" and _is_blamed(step, complaint)]
    return blamed or [s for s in ran if not s.is_filter and s.program not in _NO_MATCH_IS_1]


def has_worked(call: Called, result: Returned) -> bool:
    if result.status != 0:
        return False
    is_doubtful = hides_status(call.command)
    return not (is_doubtful and (shows_trouble(result.output) or refusal_in(result.output)))


def try_repair(pending: Open, call: Called, home: str) -> None:
    """Note it in the failure, if this command, which worked, repairs it."""
    failure, complaint = pending.failure, complaint_in(pending.output)
    command = start_of(call.command, KEPT_LENGTH)
    ran, tried = steps(command, call.folder), steps(failure.command, pending.folder)
    earlier = [step for line in pending.since for step in steps(line)]
    pending.since.append(command)
    known = {step.words for step in tried}
    for failed in _culprits(tried, complaint)[:8]:
        for at, worked in enumerate(ran[:8]):
            between = [step for step in (*earlier, *ran[:at]) if step.words not in known]
            found = repair_in(Attempt(failed, complaint, pending.output, worked, between, home))
            if found and REDACTED not in found.change + found.subject:
                change, subject = (_portable(part, home) for part in found[1:])
                failure.worked, failure.repair = command, Repair(found.kind, change, subject)
                return
            # It passed as it was, so the failure was chance.
            if worked == failed:
                pending.commands_left = 0


def _portable(text: str, home: str) -> str:
    """A lesson may be committed, so it must not name this person's folders."""
    return _HOME.sub("~", text.replace(f"{home}/", "") if len(home) > 1 else text)
