"""Doctor, compact and purge."""

import click

from curator_tui.cli.options import (
    chosen_scope,
    complete_id,
    global_option,
    json_option,
    private_option,
)
from curator_tui.cli.output import complain, print_json, say, show_progress, warn
from curator_tui.cli.session import Session, is_interactive, pass_session
from curator_tui.errors import CuratorError
from curator_tui.model.names import Scope
from curator_tui.model.strings import plural
from curator_tui.upkeep import compact as compacting
from curator_tui.upkeep import purge as purging
from curator_tui.upkeep.doctor import examine

commands = click.Group()


@commands.command()
@json_option
@pass_session
def doctor(session: Session, as_json: bool) -> int:
    """Check the stores and the connected agents, and fix what is safe."""
    found = examine(session.workspace)
    if as_json:
        print_json([diagnosis._asdict() for diagnosis in found])
    else:
        for diagnosis in found:
            label = "Note" if diagnosis.is_note else "Fixed" if diagnosis.mended else "Problem"
            say(f"{label}: {diagnosis.detail}")
        if all(diagnosis.is_note for diagnosis in found):
            say("All is well." if session.workspace.stores else "There is no store here yet.")
    return int(not all(diagnosis.mended or diagnosis.is_note for diagnosis in found))


@commands.command()
@click.option(
    "--older-than",
    type=click.IntRange(0, 36500),
    default=0,
    metavar="DAYS",
    help="Leave newer changes in files of their own, where `git revert` can take them out.",
)
@global_option
@private_option
@json_option
@pass_session
def compact(session: Session, older_than: int, scope: Scope, private: bool, as_json: bool) -> None:
    """Pack the change files into a few. History is kept."""
    done = compacting.compact(
        session.workspace, chosen_scope(scope, private), older_than, show_progress
    )
    if as_json:
        print_json(done._asdict())
    else:
        say(f"Packed {plural(done.packed, 'change')} into {plural(done.packs, 'file')}.")


@commands.command()
@click.argument("entry_id", metavar="ID", shell_complete=complete_id)
@click.option("--yes", is_flag=True, help="Do it without asking. It cannot be undone.")
@json_option
@pass_session
def purge(session: Session, entry_id: str, yes: bool, as_json: bool) -> int:
    """Remove an entry's text for good, such as a leaked secret."""
    entry = session.curator.get(entry_id)
    if not (yes or (is_interactive() and click.confirm(f"Purge {entry.short_id} for good?"))):
        raise CuratorError("A purge cannot be undone. Add --yes, or deprecate the entry instead.")
    done = purging.purge(session.workspace, entry)
    history = "Git history, and other clones and worktrees, may still hold the text."
    if as_json:
        print_json(done._asdict())
        warn(history)
    else:
        places = ", ".join(["the log", "its copies", "the cache", *done.rewritten])
        say(f"Purged {entry.short_id} from {places}.\n{history}")
    for reason in done.left:
        complain(f"The text may remain: {reason}")
    return int(bool(done.left))
