"""What every command is given: the folder that it runs in, and the `Curator` for it."""

import gc
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING

import click

from curator_tui.api import Curator
from curator_tui.cli.output import say, show_progress, warn
from curator_tui.errors import CuratorError, SecretError
from curator_tui.store.workspace import Workspace

if TYPE_CHECKING:
    from curator_tui.instructions.bootstrap.survey import BootstrapOptions


class Session:
    """One run of the command line. It opens the repo when a command first asks for it."""

    def __init__(self, start: Path) -> None:
        self.start = start

    @cached_property
    def curator(self) -> Curator:
        curator = Curator(Workspace(self.start, progress=show_progress))
        for warning in curator.warnings():
            warn(warning)
        return curator

    def open_app(
        self, *, bootstrap: "BootstrapOptions | None" = None, workspace: Workspace | None = None
    ) -> None:
        """Run the app here, or on `workspace`. With `bootstrap`, it starts in that wizard."""
        require_terminal("`curator inbox` prints what waits for review")
        # Starting up frees nothing. The app turns the collector on again after its first paint.
        gc.disable()
        from curator_tui.tui.app import CuratorApp

        if workspace is None:
            # A person decides in the app, even if an agent started it. It shows progress itself.
            workspace = self.curator.workspace.reopen(as_person=True)
            self.close()
        with Curator(workspace) as curator:
            # In a repo with no store, the app's first fix makes one.
            adopts = bootstrap.scope == "project" if bootstrap else not workspace.project.exists
            workspace.remember_repo()
            app = CuratorApp(workspace, bootstrap=bootstrap)
            app.run()
            if app.return_code:
                raise click.exceptions.Exit(app.return_code)
            for diagnosis in curator.upkeep.prepare_for_commit() if adopts else ():
                say(diagnosis.detail)
        if other := app.controller.next_repo:
            self.open_app(workspace=Workspace(other, as_person=True))

    def close(self) -> None:
        if "curator" in vars(self):
            for notice in self.curator.notices():
                warn(notice)
            self.curator.close()


def is_interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def require_terminal(alternative: str) -> None:
    if not is_interactive():
        raise CuratorError(f"This needs a terminal, and there is none here. {alternative}.")


pass_session = click.make_pass_decorator(Session)


def allow_secret_option(command: Callable[..., None]) -> Callable[..., None]:
    """Add --allow-secret to a command that takes the session first, and then keywords."""

    @wraps(command)
    def screened(session: Session, /, *, allow_secret: bool, **options: object) -> None:
        try:
            with session.curator.allowing_secrets() if allow_secret else nullcontext():
                command(session, **options)
        except SecretError as error:
            hint = "" if session.curator.agent else " If it is none, add --allow-secret."
            raise CuratorError(f"{error}{hint}") from None

    meaning = "Store text that only looks like a secret."
    return click.option("--allow-secret", is_flag=True, help=meaning)(screened)
