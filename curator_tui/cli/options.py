"""The flags that many commands share, and those that are built from a lane's fields."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from curator_tui.api import Curator
from curator_tui.errors import CuratorError
from curator_tui.files import decode
from curator_tui.model.entry import SHORT_ID
from curator_tui.model.fields import FLAG, WORDS, Field
from curator_tui.model.lane import BODY
from curator_tui.model.lanes import LANES
from curator_tui.model.names import Scope
from curator_tui.model.strings import MAX_TEXT_BYTES, printable

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

Options = dict[str, Any]
"""What click parsed, by name. The lanes' declarations check the values, not mypy."""

_OFFERED = 50

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
global_option = click.option(
    "--global",
    "scope",
    is_flag=True,
    # With `flag_value` and `default`, click 8.2.0 gives the flag's value when the flag is absent.
    callback=lambda _context, _option, is_given: "global" if is_given else "project",
    help="Use your own store, which holds for all repos.",
)
scope_option = click.option(
    "--scope",
    type=click.Choice(["project", "global", "both"]),
    default="project",
    show_default=True,
    help="The repo's files, or those in the agents' home folders.",
)
private_option = click.option(
    "--private", is_flag=True, help="Use your own store for this repo, which is never committed."
)


def chosen_scope(scope: Scope, private: bool) -> Scope:
    if private and scope == "global":
        raise click.UsageError("Give either --private or --global.", click.get_current_context())
    return "private" if private else scope


def complete_id(ctx: click.Context, _: click.Parameter, typed: str) -> "list[CompletionItem]":
    """The entries that start with what has been typed, or else the newest."""
    from click.shell_completion import CompletionItem

    start = Path.cwd().joinpath(*ctx.find_root().params.get("folders") or ())
    try:
        with Curator.open(start) as curator:
            found = curator.starting_with(typed, _OFFERED)
    except (CuratorError, OSError):
        return []
    return [
        CompletionItem(e.id[: max(len(typed), SHORT_ID)], help=printable(e.headline)) for e in found
    ]


ids_argument = click.argument(
    "ids", metavar="ID...", nargs=-1, required=True, shell_complete=complete_id
)


def field_option(field: Field[object], *, hidden: bool = False) -> click.Option:
    choices = f" One of: {', '.join(field.choices)}." if field.choices else ""
    repeats = " Repeat the flag for more." if field.kind is WORDS else ""
    return click.Option(
        [field.option, field.name],
        default=None,
        multiple=field.kind is WORDS,
        metavar=None if field.kind is FLAG else field.kind.metavar,
        help=field.help + choices + repeats + (" Required." if field.required else ""),
        hidden=hidden,
    )


def any_lane_options(shown: Iterable[str]) -> list[click.Parameter]:
    """The flags of every lane, for commands that take any entry. Help lists only `shown`."""
    fields = {f.name: f for lane in LANES.values() for f in lane.asked_fields if f is not BODY}
    return [
        field_option(field.but(required=False), hidden=name not in shown)
        for name, field in fields.items()
    ]


def given_values(options: Mapping[str, object]) -> Options:
    """The options that were typed, with a text of `-` read from standard input."""
    given = {name: value for name, value in options.items() if value not in (None, ())}
    if given.get("text") == "-":
        # UTF-32 takes four bytes for one, so this is enough to know that it is too long.
        data = sys.stdin.buffer.read(MAX_TEXT_BYTES * 4 + 8)
        if len(data) > MAX_TEXT_BYTES * 4 + 4:
            raise CuratorError("The text is over the limit of 64 KB for an entry. Shorten it.")
        given["text"] = decode(data, "Standard input")[0]
    return given
