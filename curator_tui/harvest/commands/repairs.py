"""Telling whether a command that worked is a repair of one that failed, and of which kind."""

from curator_tui.harvest.commands import spellings, surroundings
from curator_tui.harvest.commands.attempt import Attempt, Repair
from curator_tui.harvest.commands.safeguards import drops_a_safeguard, skips_a_safeguard

_ASKS_ABOUT = {"--help", "-h", "help", "--version", "version", "--list", "list", "tasks", "install"}
_KINDS = (
    *(surroundings.prefix, surroundings.wrapper, surroundings.setup, surroundings.folder),
    *(spellings.program, spellings.subcommand, spellings.option, spellings.quoting),
)


def repair_in(attempt: Attempt) -> Repair | None:
    old, new = set(attempt.failed.words), set(attempt.worked.words)
    if (new - old) & _ASKS_ABOUT or drops_a_safeguard(old - new):
        return None
    if any(skips_a_safeguard(" ".join(step.words)) for step in (*attempt.between, attempt.worked)):
        return None
    return next(filter(None, (kind(attempt) for kind in _KINDS)), None)
