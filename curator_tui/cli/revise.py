"""The verdicts that take new values for an entry's fields: promote, supersede, edit and move."""

import click

from curator_tui.cli.options import (
    any_lane_options,
    complete_id,
    given_values,
    json_option,
)
from curator_tui.cli.output import report, report_items, warn
from curator_tui.cli.session import Session, allow_secret_option, pass_session
from curator_tui.model.lanes import lane_named
from curator_tui.model.names import SCOPES, Scope

commands = click.Group()

_LANE_FLAGS = "It also takes the flags of the lane's own command."


@commands.command(params=any_lane_options(["why", "instead", "title", "tags"]))
@click.argument("comment_id", metavar="ID", shell_complete=complete_id)
@click.argument("lane", required=False)
@click.option("--text", help="The wording, if not the comment's own.")
@click.option("--approve", is_flag=True, help="Approve it at once, as a person.")
@json_option
@pass_session
@allow_secret_option
def promote(
    session: Session,
    /,
    *,
    comment_id: str,
    lane: str | None,
    approve: bool,
    as_json: bool,
    **options: object,
) -> None:
    """Make a decision, fact or anti-pattern of a comment."""
    name = lane_named(lane).name if lane else None
    receipt = session.curator.promote(comment_id, name, approve=approve, **given_values(options))
    report(receipt, as_json, single=True)


@commands.command(params=any_lane_options(["why", "title", "tags", "in"]), epilog=_LANE_FLAGS)
@click.argument("old_id", metavar="ID", shell_complete=complete_id)
@click.argument("text", required=False)
@click.option(
    "--with",
    "new_id",
    metavar="ID",
    shell_complete=complete_id,
    help="The successor, if it exists already.",
)
@click.option(
    "--item",
    metavar="N|all",
    help="With --with: the item of a list to replace, if not the closest.",
)
@click.option(
    "--approve/--propose", default=True, help="Replace it now (the default), or only propose to."
)
@json_option
@pass_session
@allow_secret_option
def supersede(
    session: Session,
    /,
    *,
    old_id: str,
    new_id: str | None,
    approve: bool,
    as_json: bool,
    **options: object,
) -> None:
    """Replace an entry, keeping both and the link between them.

    Of a list or a table, --with replaces only the closest item, unless you give `--item all`.
    """
    curator, given = session.curator, given_values(options)
    if (new_id is None) == ("text" not in given):
        raise click.UsageError("Give either TEXT or --with ID.", click.get_current_context())
    if new_id is None and "item" in given:
        raise click.UsageError(
            "--item goes with --with. `curator edit ID --item N --text TEXT` rewords an item.",
            click.get_current_context(),
        )
    if new_id is None:
        report(curator.supersede(old_id, approve=approve, **given), as_json, single=True)
    elif given.keys() - {"why", "item"} or not approve:
        raise click.UsageError("--with takes only --why and --item.", click.get_current_context())
    else:
        old = curator.get(old_id)
        report(curator.supersede_with(old, new_id, **given), as_json, single=True)
        report_items(old, now := curator.get(old.id), as_json)
        if now.is_live and now.text != old.text and "item" not in given:
            warn("To replace the whole entry, run `curator undo`, and then add `--item all`.")


@commands.command(params=any_lane_options(["why", "title", "tags", "in"]), epilog=_LANE_FLAGS)
@click.argument("entry_id", metavar="ID", shell_complete=complete_id)
@click.option("--text", help="The new text; - reads standard input.")
@click.option("--item", metavar="N", help="The text is that of this item of its list or table.")
@json_option
@pass_session
@allow_secret_option
def edit(session: Session, /, *, entry_id: str, as_json: bool, **options: object) -> None:
    """Correct an entry in place. An empty value clears a field."""
    if not (given := given_values(options)):
        raise click.UsageError("Say what to change, such as --text.", click.get_current_context())
    receipt = session.curator.edit(entry_id, **given)
    report(receipt, as_json, single=True)


@commands.command(params=any_lane_options(["why", "instead", "on"]), epilog=_LANE_FLAGS)
@click.argument("entry_id", metavar="ID", shell_complete=complete_id)
@click.argument("lane", required=False)
@click.option(
    "--scope", type=click.Choice(SCOPES), help="The store to move it to, in place of LANE."
)
@click.option("--approve", is_flag=True, help="Approve it in its new lane or store.")
@json_option
@pass_session
@allow_secret_option
def move(
    session: Session,
    /,
    *,
    entry_id: str,
    lane: str | None,
    scope: Scope | None,
    approve: bool,
    as_json: bool,
    **options: object,
) -> None:
    """File an entry under another lane, or in another store."""
    given, entry = given_values(options), session.curator.get(entry_id)
    if (lane is None) == (scope is None):
        raise click.UsageError("Give either LANE or --scope.", click.get_current_context())
    name = None if lane is None else lane_named(lane).name
    receipt = session.curator.move(entry, name, scope=scope, approve=approve, **given)
    if entry.scope == "project" and receipt.entry.scope != "project":
        warn(f"The project's log keeps the old text. `curator purge {entry.short_id}` removes it.")
    report(receipt, as_json, single=True)
