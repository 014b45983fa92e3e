"""A failed command beside a later one that worked, and what the difference may teach."""

import posixpath
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from curator_tui.harvest.commands.complaints import Complaint
from curator_tui.harvest.commands.shell import Step, Words, head, is_flag

Kind = Literal["prefix", "wrapper", "name", "flag", "folder", "quoting", "setup"]

_FILE_TOOLS = re.compile(
    r"ls|cat|head|tail|grep|rg|find|echo|printf|pwd|wc|sed|awk|test|\[|stat|file|diff|nl|sleep"
    r"|which|type|command|whereis|man|where|for|done|true|rm|mv|cp|mkdir|touch|git"
)


class Repair(NamedTuple):
    """Repairs of one `kind` and `change` make one lesson, which lists their `subject`s."""

    kind: Kind
    change: str
    subject: str


class Attempt(NamedTuple):
    failed: Step
    complaint: Complaint
    output: str
    worked: Step
    between: Sequence[Step]
    """What succeeded after the failure, and before `worked`."""
    home: str
    """The folder in which the conversation began."""

    @property
    def is_missing(self) -> bool:
        return self.complaint.fault == "program" and self.complaint.names(self.failed.program)

    @property
    def needy(self) -> str:
        """A program that is missing is so for all of its subcommands."""
        return self.failed.program if self.is_missing else head(self.failed.words)

    @property
    def refused_flag(self) -> str | None:
        """The one that the error names, if the command worked without it."""
        if self.complaint.fault != "flag":
            return None
        # BSD tools say `illegal option -- A`.
        letter = re.search(r"-- ['‘]?(\w)\b", self.complaint.line)
        for flag in flags(self.failed.words):
            if self.complaint.names(flag) or (letter and flag[1] != "-" and letter[1] in flag):
                return None if flag in flags(self.worked.words) else flag
        return None

    def is_same_job(self, one: Words, other: Words) -> bool:
        """Other arguments could be what mended it, unless the command never got to read them."""
        return one == other or (self.complaint.fault != "other" and head(one) == head(other))


def is_file_tool(program: str) -> bool:
    """Agents use these to look around, so one that works after a failure proves little."""
    return bool(_FILE_TOOLS.fullmatch(program))


def is_assignment(word: str) -> bool:
    return bool(re.match(r"[A-Za-z_]\w*=", word))


def flags(words: Words) -> list[str]:
    return [word.partition("=")[0] for word in words if is_flag(word)]


def stem(program: str) -> str:
    return posixpath.basename(program).rstrip("0123456789.")
