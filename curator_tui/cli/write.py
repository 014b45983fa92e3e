"""The commands that write an entry: one for each lane, built from the lane's declaration."""

import click

from curator_tui.api import Curator
from curator_tui.cli.options import (
    chosen_scope,
    complete_id,
    field_option,
    given_values,
    global_option,
    json_option,
    private_option,
)
from curator_tui.cli.output import report, say, warn
from curator_tui.cli.session import Session, allow_secret_option, pass_session
from curator_tui.errors import CuratorError
from curator_tui.model.entry import Entry
from curator_tui.model.lane import BODY, TAGS, TITLE, WHY, Lane
from curator_tui.model.lanes import HANDOFF, LANES, LINK_KINDS, NOTE, PIN, THREAD
from curator_tui.model.names import Scope
from curator_tui.review.receipts import receipt_of_write


class _LaneCommands(click.Group):
    """The lanes' commands. Each is built when it is asked for, as building all is slow."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        lane = next(lane for lane in LANES.values() if lane.command == cmd_name)
        return _thread_group() if lane is THREAD else _lane_command(lane, cmd_name)


commands = _LaneCommands()


def _lane_command(lane: Lane, name: str) -> click.Command:
    fields = [field for field in lane.asked_fields if field is not BODY]
    positional = [field for field in fields if field.positional]
    parameters: list[click.Parameter] = [
        *(click.Argument([field.name]) for field in positional),
        click.Argument(["text"], metavar=lane.text_name, required=lane is not PIN),
        *(field_option(field) for field in fields if not field.positional),
    ]
    if lane is PIN:
        pinned = "Pin an entry that exists, in place of TEXT."
        parameters.append(
            click.Option(["--entry"], metavar="ID", shell_complete=complete_id, help=pinned)
        )
    notes = [f"{f.name.upper()} is {', '.join(f.choices)}." for f in positional if f.choices]
    notes.append(f"It starts {lane.starts}. {lane.text_name} may be - for standard input.")

    @click.command(name, params=parameters, help=f"{lane.purpose}\n\n{' '.join(notes)}")
    @click.option(
        "--supersedes",
        metavar="ID",
        shell_complete=complete_id,
        help="The entry that this one is to replace.",
    )
    @click.option("--approve", is_flag=True, help="Approve it at once, as a person.")
    @global_option
    @private_option
    @json_option
    @pass_session
    @allow_secret_option
    def command(
        session: Session,
        /,
        *,
        supersedes: str | None,
        approve: bool,
        scope: Scope,
        private: bool,
        as_json: bool,
        entry: str | None = None,
        **options: object,
    ) -> None:
        curator, given = session.curator, given_values(options)
        if lane is PIN and (entry is None) == ("text" not in given):
            raise click.UsageError("Give either TEXT or --entry ID.", click.get_current_context())
        scope = chosen_scope(scope, private)
        if entry is not None:
            if private and (pinned := curator.get(entry)).scope != "private":
                raise CuratorError(
                    f"A pin is kept with its entry, and {pinned.short_id} is not private."
                    " Give the pin a TEXT of its own."
                )
            receipt = curator.pin(entry, **given)
        else:
            receipt = receipt_of_write(
                curator.write(
                    lane.name, scope=scope, approve=approve, supersedes=supersedes, **given
                )
            )
        report(receipt, as_json, single=True)
        # A person sees this in the inbox, and is spared the time that it takes.
        if curator.agent and lane.starts == "proposed" and not as_json:
            _warn_of_lookalike(curator, receipt.entries[0])

    return command


def _warn_of_lookalike(curator: Curator, proposal: Entry) -> None:
    from curator_tui.text.injection import find_injection

    if (alike := curator.lookalike(proposal)) and not find_injection(str(alike)):
        warn(str(alike))


def _thread_group() -> click.Group:
    parts = [_lane_command(THREAD, "open")]
    thread = click.Group(THREAD.command, parts, help=THREAD.purpose, no_args_is_help=False)

    @thread.command("add", params=[field_option(field) for field in (HANDOFF, WHY, TITLE, TAGS)])
    @click.argument("thread_id", metavar="ID", shell_complete=complete_id)
    @click.argument("text", metavar=NOTE.text_name)
    @json_option
    @pass_session
    @allow_secret_option
    def add(session: Session, /, *, thread_id: str, as_json: bool, **options: object) -> None:
        """Add a progress note to a thread. It does not come to the inbox."""
        receipt = session.curator.add_to_thread(thread_id, **given_values(options))
        report(receipt, as_json, single=True)

    @thread.command("link")
    @click.argument("thread_id", metavar="ID", shell_complete=complete_id)
    @click.argument("other_id", metavar="OTHER", shell_complete=complete_id)
    @click.option(
        "--as",
        "kind",
        metavar="KIND",
        default="relates_to",
        help=f"How ID stands to OTHER: {', '.join(LINK_KINDS)}. The default is relates_to.",
    )
    @click.option("--remove", is_flag=True, help="Take the link away.")
    @json_option
    @pass_session
    def link(
        session: Session, thread_id: str, other_id: str, kind: str, remove: bool, as_json: bool
    ) -> None:
        """Link two threads. Both show the link."""
        curator = session.curator
        if remove:
            receipt = curator.unlink_threads(thread_id, other_id)
        else:
            receipt = curator.link_threads(thread_id, other_id, kind)
        report(receipt._replace(entries=[curator.get(thread_id)]), as_json, single=True)
        for one in () if as_json else curator.links(thread_id):
            say(f"  {one.label} {one.thread.short_id}: {one.thread.headline}")

    @thread.command("close")
    @click.argument("thread_id", metavar="ID", shell_complete=complete_id)
    @click.option("--why", help="How it ended.")
    @json_option
    @pass_session
    def close(session: Session, thread_id: str, why: str | None, as_json: bool) -> None:
        """Close a thread, which ends its pins. An agent can close those that it opened."""
        report(session.curator.close_thread(thread_id, why=why), as_json, single=True)

    return thread
