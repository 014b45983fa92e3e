"""What the commands of one run share."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING

import click

from curator_tui.api import Curator
from curator_tui.cli.output import say, show_progress, warn
from curator_tui.errors import CuratorError, SecretError
from curator_tui.model.entry import Entry
from curator_tui.model.names import Scope
from curator_tui.store.guest import why_left_out
from curator_tui.store.workspace import Workspace

if TYPE_CHECKING:
    from curator_tui.instructions.bootstrap.survey import BootstrapOptions


class Session:
    def __init__(self, start: Path) -> None:
        self.start = start

    @cached_property
    def workspace(self) -> Workspace:
        workspace = Workspace(self.start)
        workspace.report_progress(show_progress)
        for warning in workspace.warnings():
            warn(warning)
        if not workspace.project.exists and why_left_out(workspace.project.folder):
            warn("The project's store is outside this sparse checkout. See `curator doctor`.")
        return workspace

    @property
    def curator(self) -> Curator:
        return Curator(self.workspace)

    def find(self, ids: Sequence[str]) -> list[Entry]:
        return list(map(self.curator.get, ids))

    def path(self, typed: str) -> Path:
        """A path from the command line, which -C moves as it does in git."""
        return Path(typed) if self.start == Path.cwd() else self.start / typed

    def file_name(self, typed: str) -> tuple[Scope, str]:
        """A file named on the command line: the repo's, or else one of the person's own."""
        root = self.workspace.root
        path = Path(os.path.abspath(self.workspace.start / os.path.expanduser(typed)))
        if not path.exists() and (root / typed).exists():
            path = Path(os.path.abspath(root / typed))
        return (
            ("project", path.relative_to(root).as_posix())
            if path.is_relative_to(root)
            else ("global", str(path))
        )

    def open_tui(self, *, bootstrap: "BootstrapOptions | None" = None) -> None:
        """`bootstrap` holds the options of a wizard to start with."""
        require_terminal("`curator inbox` prints what waits for review")
        from curator_tui.tui.app import CuratorApp
        from curator_tui.upkeep.doctor import in_the_repo

        workspace = self.workspace
        # Without a store, the app starts the wizard by itself.
        is_onboarding = bootstrap.scope == "project" if bootstrap else not workspace.project.exists
        workspace.report_progress(None)
        workspace.act_as_person()
        app = CuratorApp(workspace, bootstrap=bootstrap)
        app.run()
        if app.return_code:
            raise click.exceptions.Exit(app.return_code)
        for diagnosis in in_the_repo(workspace) if is_onboarding else ():
            say(diagnosis.detail)

    def close(self) -> None:
        if "workspace" in vars(self):
            self.workspace.close()


def is_interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def require_terminal(alternative: str) -> None:
    if not is_interactive():
        raise CuratorError(f"This needs a terminal, and there is none here. {alternative}.")


pass_session = click.make_pass_decorator(Session)


def allow_secret_option(command: Callable[..., None]) -> Callable[..., None]:
    """For a command that takes the session first, and its options as keywords."""

    @wraps(command)
    def screened(session: Session, /, *, allow_secret: bool, **options: object) -> None:
        try:
            with session.workspace.allowing_secrets() if allow_secret else nullcontext():
                command(session, **options)
        except SecretError as error:
            hint = "" if session.workspace.agent else " If it is none, add --allow-secret."
            raise CuratorError(f"{error}{hint}") from None

    meaning = "Store text that only looks like a secret."
    return click.option("--allow-secret", is_flag=True, help=meaning)(screened)
