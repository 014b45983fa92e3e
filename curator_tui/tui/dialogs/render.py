"""The diff of each file and what each agent will load, before anything is written."""

from collections.abc import Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Static

from curator_tui.api import Curator
from curator_tui.errors import CuratorError, explain
from curator_tui.instructions.agents.loader import loads
from curator_tui.instructions.agents.registry import AGENTS
from curator_tui.instructions.plan import FileChange, Plan
from curator_tui.instructions.render import preview
from curator_tui.instructions.staging import left_behind
from curator_tui.model.names import Scope
from curator_tui.model.strings import plural
from curator_tui.tui import text
from curator_tui.tui.actions import dialog_bindings
from curator_tui.tui.background import Job
from curator_tui.tui.controller import Controller
from curator_tui.tui.dialogs.pages import Dialog
from curator_tui.tui.widgets import KeyBar, MessageLine, TextPane


def plan_view(plan: Plan, warnings: Iterable[str], news: Iterable[str]) -> Content:
    """What needs attention, then each file's diff."""
    rows = [text.literal(f"! {reason}", text.BAD) for reason in plan.held.values()]
    rows += [text.literal(f"! {warning}", text.WARN) for warning in warnings]
    rows += [text.literal(line, text.MUTED) for line in news]
    if not (plan.changes or plan.held or (plan.store.exists and not plan.agents)):
        idle = "Nothing is approved yet, so there is nothing to render."
        rows.append(text.literal("The files are up to date." if plan.files else idle))
    return text.lines([*rows, *([Content("")] if rows else []), *file_diffs(plan.changes)])


def file_diffs(files: Iterable[FileChange]) -> list[Content]:
    rows: list[Content] = []
    for file in files:
        name = file.name + {"create": " (new)", "delete": " (deleted)"}.get(file.action, "")
        rows += [Content("")] if rows else []
        rows += [text.part(name, text.diff(file.diff()))]
    return rows


class RenderScreen(Dialog[str]):
    """The dialog that previews a render and writes it. It gives a sentence on what it wrote."""

    KEYS = "Render"
    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings(KEYS)

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._workspace = controller, controller.workspace
        self._scope: Scope = "project"
        self._plan: Plan | None = None
        self._untracked: list[str] = []
        self._pages = {"Changes": text.literal("Working out the changes…", text.MUTED)}
        self._tab = 0
        self._tabs = Static(id="tabs")
        self._text_pane = TextPane(id="page")
        self._key_bar = KeyBar()

    def compose(self) -> ComposeResult:
        yield from (self._tabs, self._text_pane, MessageLine(), self._key_bar)

    def on_mount(self) -> None:
        self._prepare()

    def _prepare(self, notice: str = "") -> None:
        self._plan = None
        self._draw()
        scope = self._scope

        def work(curator: Curator) -> tuple[Plan, list[str], dict[str, Content]]:
            plan, news = curator.files.plan_render(scope=scope)[0]
            untracked = curator.files.untracked() if scope == "project" else []
            rows = [text.literal(f"! {notice}", text.BAD)] if notice else []
            rows.append(plan_view(plan, plan.warnings, news))
            if untracked:
                rows += [text.literal(f"\n{left_behind(untracked)}", text.MUTED)]
            pages = {"Changes": text.lines(rows)}
            for agent in AGENTS.values():
                loaded = loads(agent, curator.workspace.root, planned=preview.planned_files(plan))
                pages[agent.title] = text.lines(
                    text.literal(line, "" if line.startswith(" ") else "bold")
                    for line in loaded.summary()
                )
            return plan, untracked, pages

        def done(result: tuple[Plan, list[str], dict[str, Content]]) -> None:
            self._plan, self._untracked, self._pages = result
            self._draw()

        self._controller.read("render", Job(work, done), self.refuse)

    def refuse(self, error: CuratorError | OSError) -> None:
        self._pages, self._tab = {"Changes": text.literal(explain(error), text.BAD)}, 0
        self._draw()

    def _draw(self) -> None:
        current = list(self._pages)[self._tab]
        tabs = (
            text.literal(f"[{name}]", "bold")
            if name == current
            else text.literal(f" {name} ", text.MUTED)
            for name in self._pages
        )
        self._tabs.update(Content(" ").join(tabs))
        title = f"What {current} will load" if self._tab else f"Render the {self._scope} files"
        self._text_pane.show(self._pages[current], title)
        plan, hints = self._plan, []
        if plan and plan.changes:
            hints.append(("write", f"write {plural(len(plan.changes), 'file')}"))
        elif plan and plan.unrecorded:
            hints.append(("write", "put the hand edits in the inbox"))
        if plan and self._scope == "project" and (plan.changes or self._untracked):
            hints.append(("stage", "write and stage" if plan.changes else "stage"))
        hints.append(("next_pane", "what agents load"))
        if self._workspace.personal.exists:
            hints.append(
                ("other_scope", "global files" if self._scope == "project" else "project files")
            )
        self._key_bar.show(hints, [("cancel", "cancel"), ("help", "help")])

    def action_previous_pane(self) -> None:
        self.action_next_pane(-1)

    def action_next_pane(self, step: int = 1) -> None:
        self._tab = (self._tab + step) % len(self._pages)
        self._draw()

    def action_other_scope(self) -> None:
        if self._workspace.personal.exists:
            self._scope = "global" if self._scope == "project" else "project"
            self._prepare()

    def action_stage(self) -> None:
        self.action_write(stage=True)

    def action_write(self, stage: bool = False) -> None:
        if (plan := self._plan) is None:
            return
        self._plan = None
        stage = stage and self._scope == "project" and plan.store.exists

        def work(curator: Curator) -> str:
            curator.files.publish(plan)
            if stage:
                curator.files.stage(plan)
            names = [file.name for file in plan.changes]
            written = ", ".join(names) if len(names) <= 4 else plural(len(names), "file")
            said = [f"Rendered {written}." if written else "No file needed writing."]
            said += ["Staged with the store."] if stage else []
            said += (
                [f"The inbox has {plural(len(plan.unrecorded), 'hand edit')}."]
                if plan.unrecorded
                else []
            )
            said += [f"{name} is left alone." for name in plan.held if not plan.waiting(name)]
            return " ".join(said)

        self._controller.write(Job(work, self.dismiss), lambda error: self._prepare(explain(error)))
