"""Writes the command and key pages from the app's own tables."""

from collections.abc import Iterator
from pathlib import Path

import click

from curator_tui.cli import main
from curator_tui.tui.actions import DIALOGS, GROUPS, Keys

COMMANDS = """\
# Commands

`curator` alone opens the app, and `-C DIR` works as in git. Any unique start of an id will do, and
TEXT may be `-` for standard input. Exit 0 is success, 1 a refusal or a failed check, and 2 a usage
error. `curator COMMAND --help` explains each flag. Every write takes `--title`, `--tag`, `--why`,
`--supersedes`, `--approve` and `--global`, and whatever prints data takes `--json`.
"""
KEYS = """\
# Keys

The footer shows the keys that a round needs, `v` lists all that apply to the selection, and each
dialog shows its own. The mouse selects and scrolls, and a double click opens. To remap an action,
name it under `[keys]` in [your own config](configuration.md). An action that several screens have
is remapped on them all.
"""
_ON_EVERY_WRITE = {"--title", "--tag", "--supersedes", "--approve", "--global"}


def _rows(name: str, command: click.Command, left_out: set[str]) -> Iterator[str]:
    if isinstance(command, click.Group):
        for word, part in command.commands.items():
            yield from _rows(f"{name} {word}", part, left_out)
        return
    arguments = command.collect_usage_pieces(click.Context(command))[1:]
    options = (p for p in command.params if isinstance(p, click.Option) and not p.hidden)
    flags = [flag for p in options for flag in (*p.opts, *p.secondary_opts) if flag not in left_out]
    usage = " ".join([name, *arguments]).strip().replace("|", "\\|")
    yield f"| `{usage}` | {' '.join(f'`{f}`' for f in flags)} | {command.get_short_help_str(99)} |"


def pages() -> dict[str, str]:
    commands, keys, context = [COMMANDS], [KEYS], click.Context(main.root)
    for heading, modules in main.GROUPS.items():
        left_out = {"--json", *(_ON_EVERY_WRITE if heading == "Write" else ())}
        commands += [f"## {heading}\n", "| Command | Flags | |\n|-|-|-|"]
        for name in (name for names in modules.values() for name in names):
            commands += _rows(name, main.root.get_command(context, name), left_out)
        commands.append("")
    dialogs = {f"In a dialog: {title.lower()}": actions for title, actions in DIALOGS.items()}
    for heading, actions in (GROUPS | dialogs).items():
        keys += [f"## {heading}\n", "| Key | Action | |\n|-|-|-|"]
        for action in actions:
            shown = " ".join(f"`{key}`" for key in Keys().all(action.name))
            keys.append(f"| {shown} | {action.name} | {action.help} |")
        keys.append("")
    return {"commands.md": "\n".join(commands), "keys.md": "\n".join(keys)}


if __name__ == "__main__":
    for page, text in pages().items():
        Path(__file__).with_name(page).write_text(text, encoding="utf-8")
