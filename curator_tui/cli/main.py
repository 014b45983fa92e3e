"""The `curator` command: finding the subcommand, and turning errors into exit statuses."""

import importlib
import inspect
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from curator_tui import __version__
from curator_tui.cli.output import complain
from curator_tui.cli.session import Session
from curator_tui.errors import CuratorError, MissingFieldError, explain, is_closed_pipe
from curator_tui.model.lanes import LANES

# By help heading, the modules of this package and the commands in each.
GROUPS: dict[str, dict[str, Sequence[str]]] = {
    "Write": {"write": [lane.command for lane in LANES.values()]},
    "Verdict": {
        "verdict": (
            *("approve", "reject", "deprecate", "resolve", "snooze", "confirm", "contradict"),
            *("answer", "share", "settle", "undo"),
        ),
        "revise": ("supersede", "edit", "move", "promote"),
        "guard": ("guard",),
    },
    "Read": {"read": ("inbox", "list", "show", "search", "recall"), "rounds": ("log", "stats")},
    "Publish": {
        "files": ("render", "loads", "outline", "extract"),
        "upkeep": ("lint",),
        "audit": ("audit",),
        "verdict": ("dismiss",),
        "rounds": ("round", "brief"),
    },
    "Set up": {
        "files": ("bootstrap", "eject"),
        "upkeep": ("connect", "demo"),
        "sources": ("import", "follow", "export", "harvest"),
    },
    "Upkeep": {"upkeep": ("doctor", "compact", "purge")},
    "Agents": {"agents": ("mcp", "hook"), "rounds": ("run",)},
}
_FIRST_COMMANDS = (
    ("curator", "Open the app: see what needs you, and decide."),
    ("curator demo", "Try it on a throw-away sample project."),
    ("curator connect", "Let your agents propose entries, and be told of them."),
    ("curator learn TEXT", "Propose a rule."),
    ("curator render", "Write what is approved into the instruction files."),
    ("curator lint", "Find stale, repeated, conflicting and unsafe text."),
)
_MODULES = {
    name: module for group in GROUPS.values() for module, names in group.items() for name in names
}


class _Root(click.Group):
    """The `curator` command. It imports a subcommand's module only when that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f"curator_tui.cli.{_MODULES[cmd_name]}")
        commands: click.Group = module.commands
        return commands.get_command(ctx, cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not args[0].startswith("-") and not ctx.resilient_parsing:
            from curator_tui.text.similarity.measure import closest

            by_lane = [lane.command for lane in LANES.values() if lane.name == args[0]]
            close = by_lane[0] if by_lane else closest(args[0], {n: n for n in _MODULES}, 0.6)
            ctx.fail(f"No such command '{args[0]}'." + (f" Try '{close}'." if close else ""))
        return super().resolve_command(ctx, args)

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        summary, rest = inspect.cleandoc(self.help or "").split("\n\n", 1)
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(summary)
        with formatter.section("Start here"):
            formatter.write_dl(_FIRST_COMMANDS)
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(rest)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for heading, modules in GROUPS.items():
            names = [name for names in modules.values() for name in names]
            with formatter.section(heading):
                formatter.write_dl(
                    [
                        (name.ljust(width), command.get_short_help_str(limit=80))
                        for name in names
                        if (command := self.get_command(ctx, name))
                    ]
                )


@click.group(
    "curator",
    cls=_Root,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "-C",
    "folders",
    metavar="DIR",
    multiple=True,
    type=click.Path(file_okay=False),
    help="Run as if started in DIR.",
)
@click.version_option(__version__, "--version", message="curator %(version)s")
@click.pass_context
def root(ctx: click.Context, folders: Sequence[str]) -> None:
    """Review what coding agents remember.

    \b
    Which lane?
      Will it still be true in a year?       A rule:  curator learn
      Is it guidance for the work at hand?   A pin:   curator pin
      Need it not be in every prompt?        A fact:  curator remember
      Is it something an agent noticed?      A note:  curator note

    Agents propose and a person decides: rules, decisions, preferences and anti-patterns
    reach CLAUDE.md, AGENTS.md and GEMINI.md only once they are approved and rendered.
    """
    start = Path.cwd().joinpath(*folders)
    if not start.is_dir():
        raise CuratorError(f"{start} is not a folder. Check the path after -C.")
    ctx.obj = session = Session(start)
    ctx.call_on_close(session.close)
    if ctx.invoked_subcommand is None:
        session.open_app()


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            # Programs read UTF-8 from a pipe; a terminal that cannot show a letter gets a mark.
            reconfigure(errors="replace", **({} if stream.isatty() else {"encoding": "utf-8"}))
    try:
        status = root.main(list(arguments), "curator", standalone_mode=False)
        sys.stdout.flush()
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "curator"
        complain(f"{error.format_message()} See `{path} --help`.")
        return 2
    except click.Abort:
        return 130
    except (CuratorError, OSError) as error:
        if is_closed_pipe(error):
            return 1
        complain(explain(error))
        return 2 if isinstance(error, MissingFieldError) else 1
    return status if isinstance(status, int) else 0
