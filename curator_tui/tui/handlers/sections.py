"""The keys that rearrange files: moving, renaming, rewriting and extracting a section."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from textual.content import Content

from curator_tui.api import Curator
from curator_tui.api.files import ExtractResult, OpenSection, SectionResult
from curator_tui.errors import CuratorError, explain
from curator_tui.instructions.agents.declaration import Agent
from curator_tui.instructions.editing.editor import Editor
from curator_tui.instructions.editing.extract import Extraction, Form, slug, usual_document
from curator_tui.instructions.editing.suggestions import Suggestion, enough_to_halve, suggestions
from curator_tui.instructions.file_list import FileList
from curator_tui.instructions.outline import Outline
from curator_tui.instructions.plan import Plan
from curator_tui.model.fields import LINE, Field
from curator_tui.model.lane import BODY
from curator_tui.model.names import Scope
from curator_tui.model.strings import one_line, plural
from curator_tui.recall.landing import suggested_landing
from curator_tui.tui import text
from curator_tui.tui.background import Job, Refusal
from curator_tui.tui.controller import Controller, handles, subject
from curator_tui.tui.dialogs.choices import Checklist, Menu, Picker
from curator_tui.tui.dialogs.form import FormValues, edit_outside, open_form
from curator_tui.tui.dialogs.pages import Page
from curator_tui.tui.dialogs.render import file_diffs
from curator_tui.tui.panes.files import Part
from curator_tui.tui.snapshot import FileSnapshot, read_files

_HEADING: Field[str] = Field("heading", LINE, "Links to it are rewritten.", required=True)
_WHEN: Field[str] = Field("when", LINE, "When to read it, such as: before a release.")
_EXTRACTION_FORMS: dict[Form, tuple[str, Field[str]]] = {
    "document": (
        "a file of its own, and one line that says when to read it",
        Field("file", LINE, "A Markdown file, from the repo's root.", required=True),
    ),
    "skill": (
        "agents load it when the task calls for it",
        Field("name", LINE, "Lower-case letters, digits and hyphens.", required=True),
    ),
    "paths": (
        "agents load it when they work on certain files",
        Field("paths", LINE, "Such as tests/** or **/*.sql.", required=True),
    ),
}


def _opener(controller: Controller, part: Part) -> Callable[[Curator], OpenSection]:
    """For the writer: finds the part again, provided that it reads as the person saw it."""
    files, outline = controller.browser.snapshot.files, part.file.outline

    def open_section(curator: Curator) -> OpenSection:
        # Planning a render is slow, so the snapshot's plan is used for as long as it holds.
        is_current = files and outline.scope == "project" and files.is_current(curator.workspace)
        plan = files.plan if files and is_current else None
        return curator.files.same_section(outline, part.section, plan=plan)

    return open_section


def _rearranging(
    controller: Controller,
    did: str,
    change: Callable[[Curator], SectionResult],
    meanwhile: Callable[[], FileSnapshot] | None = None,
) -> Job[SectionResult]:
    """A job that makes the change. The next key then waits until the files have been read again.

    Reading them takes longer than the change, so `meanwhile` may give something to show at once.
    """

    def show(result: SectionResult, files: FileSnapshot) -> None:
        controller.browser.show_files(files)
        controller.reload()
        said = f"{did} · {controller.keys['render']} renders · {controller.keys['undo']} undoes it"
        if result.receipt.changes:
            style = text.WARN if result.warnings else text.GOOD
            controller.say(" ".join([*result.warnings, said]), style)
        else:
            controller.say("Nothing changed.")

    def changed(result: SectionResult) -> None:
        def read(files: FileSnapshot) -> None:
            controller.reader.reuse(files)
            show(result, files)

        controller.record(result.receipt.changes)
        controller.write(Job(lambda curator: read_files(curator.workspace), read))
        if meanwhile:
            show(result, meanwhile())

    return Job(change, changed)


def _quoted(part: Part) -> str:
    return f"“{one_line(part.name, 32)}”"


def _part(controller: Controller) -> Part:
    """The row of a key that `availability` allows only on a file or a section."""
    assert controller.browser.part
    return controller.browser.part


def _shift(step: int, controller: Controller) -> None:
    part = _part(controller)
    did, opened = f"Moved {_quoted(part)} {'down' if step > 0 else 'up'}", _opener(controller, part)
    files = controller.browser.snapshot.files
    assert files

    def shift(curator: Curator) -> SectionResult:
        return curator.files.shift_section(opened(curator), step)

    def shifted() -> FileSnapshot:
        return files.with_outline(part.file.outline.shifted(part.section, step))

    controller.write(_rearranging(controller, did, shift, shifted))


handles("section_up")(partial(_shift, -1))
handles("section_down")(partial(_shift, 1))


def rename(controller: Controller, part: Part) -> None:
    opened = _opener(controller, part)

    def save(values: FormValues) -> Job[SectionResult]:
        did, title = f"Renamed {_quoted(part)}", str(values[_HEADING.name])
        return _rearranging(controller, did, lambda c: c.files.rename_section(opened(c), title))

    values = {_HEADING.name: part.name}
    open_form(controller, f"Rename {_quoted(part)}", [_HEADING], save, values=values)


def move_to_file(controller: Controller, part: Part) -> None:
    file_list, scope = controller.browser.file_list, part.file.outline.scope
    others = [
        file
        for file in (file_list.files if file_list else ())
        if file.outline.scope == scope and file.outline.name != part.section.file
    ]
    if not others:
        raise CuratorError(f"There is no other file. {controller.keys['extract']} makes one.")

    def move(at: int) -> None:
        name, opened = others[at].outline.name, _opener(controller, part)
        did = f"Moved {_quoted(part)} to {name}"
        controller.write(
            _rearranging(controller, did, lambda c: c.files.move_section(opened(c), name))
        )

    options = [(file.outline.name, file.audience.when) for file in others]
    controller.ask(Picker(f"Move {_quoted(part)} to", options), move)


def edit_text(controller: Controller, part: Part) -> None:
    opened = _opener(controller, part)

    def save(values: FormValues) -> Job[SectionResult]:
        def rewrite(curator: Curator) -> SectionResult:
            return SectionResult(curator.files.rewrite_section(opened(curator), values["text"]), [])

        return _rearranging(controller, f"Edited {_quoted(part)}", rewrite)

    def edit(original: str) -> None:
        typed = {BODY.name: edit_outside(controller.app, original)}

        def keep_what_was_typed(error: Refusal) -> None:
            controller.say(explain(error), text.BAD)
            open_form(controller, f"Edit {_quoted(part)}", [BODY], save, values=typed)

        controller.write(save(typed), keep_what_was_typed)

    controller.write(Job(lambda curator: curator.files.section_text(opened(curator)), edit))


@handles("accept_edits")
def accept_edits(controller: Controller) -> None:
    if part := controller.browser.part:
        name, scope = part.file.outline.name, part.file.outline.scope
    else:
        entry = controller.browser.selection[0]
        name, scope = entry.edited_file or "", entry.scope
    did = f"Accepted the hand edits of {name}:"
    controller.decide(did, lambda curator: curator.files.accept_edits(name, scope=scope))


@handles("place")
def place(controller: Controller) -> None:
    entries, shown = controller.browser.selection, controller.browser.snapshot.files

    def look(curator: Curator) -> tuple[dict[str, tuple[str, str]], str | None]:
        workspace = curator.workspace
        files = shown if shown and shown.is_current(workspace) else read_files(workspace)
        landing = suggested_landing(workspace, entries[0])
        return _adopted_sections(files.file_list, entries[0].scope), landing and landing.place

    def offer(found: tuple[dict[str, tuple[str, str]], str | None]) -> None:
        places, suggested = found
        if not (names := list(places)):
            raise CuratorError(
                f"No file is adopted yet. {controller.keys['bootstrap']} adopts them."
            )
        start = names.index(suggested) if suggested in places else 0
        picker = Picker(f"Render {subject(entries)} in", list(places.values()), start)
        controller.ask(picker, lambda at: put(names[at]))

    def put(where: str) -> None:
        did = f"Placed in {one_line(where.replace('#', ' > ', 1), 60)}:"
        controller.decide(
            did, lambda curator: curator.files.place(*entries, where=where), stay=True
        )

    controller.write(Job(look, offer))


def _adopted_sections(file_list: FileList, scope: Scope) -> dict[str, tuple[str, str]]:
    """By FILE#SECTION, its title and what it is under."""
    places: dict[str, tuple[str, str]] = {}
    for outline in (file.outline for file in file_list.files):
        if outline.scope == scope and outline.document.has_block:
            adopted = {one.line for pair in outline.pieces for one in pair}
            for section in (s for s in outline.sections if s.level and s.line in adopted):
                is_unique = f"{outline.name}#{section.path}" not in places
                name = f"{outline.name}#{section.path if is_unique else section.line}"
                places[name] = (section.title, " > ".join([outline.name, *section.headings[:-1]]))
            places[outline.name] = ("At the end", outline.name)
    return places


@handles("extract")
def extract(controller: Controller) -> None:
    part = _part(controller)
    if part.is_file:
        suggest_extractions(controller, part.name, part.file.outline.scope)
        return
    opened, title = _opener(controller, part), f"Extract “{one_line(part.section.title, 40)}”"

    def usual_targets(curator: Curator) -> dict[Form, str]:
        plan, section = opened(curator)
        Editor(plan).items(section)  # Refuses what cannot be moved, before any question is asked.
        return {"document": usual_document(plan, section), "skill": slug(section)}

    def ask_for_form(usual: dict[Form, str]) -> None:
        options = [(str(form), remark) for form, (remark, _) in _EXTRACTION_FORMS.items()]
        menu = Menu(f"{title} to", options)
        controller.ask(menu, lambda at: ask_for_target(list(_EXTRACTION_FORMS)[at], usual))

    def ask_for_target(form: Form, usual: dict[Form, str]) -> None:
        target = _EXTRACTION_FORMS[form][1]

        def preview(values: FormValues, curator: Curator) -> ExtractResult:
            plan, section = opened(curator)
            chosen = Extraction(section, form, values[target.name] or "", values[_WHEN.name] or "")
            return curator.files.plan_extraction(plan, [chosen])

        def save(values: FormValues) -> Job[ExtractResult]:
            return Job(partial(preview, values), partial(_confirm_extraction, controller, title))

        open_form(controller, title, [target, _WHEN], save, values={target.name: usual.get(form)})

    controller.write(Job(usual_targets, ask_for_form))


def suggest_extractions(controller: Controller, name: str, scope: Scope) -> None:
    """Offer the sections worth extracting."""

    def look(curator: Curator) -> tuple[Plan, Outline, list[Suggestion]]:
        editor = Editor(curator.files.plan_render(scope=scope)[0].plan)
        editor.require_settled(name)
        return editor.plan, editor.outline(name), suggestions(editor.plan, editor.outline(name))

    def offer(found: tuple[Plan, Outline, list[Suggestion]]) -> None:
        plan, outline, ranked = found
        choose_sections(controller, outline, ranked, partial(preview, plan))

    def preview(plan: Plan, chosen: list[Extraction]) -> None:
        title = f"Extract {plural(len(chosen), 'section')}"
        confirm = partial(_confirm_extraction, controller, title)
        controller.write(Job(lambda curator: curator.files.plan_extraction(plan, chosen), confirm))

    controller.write(Job(look, offer))


def choose_sections(
    controller: Controller,
    outline: Outline,
    ranked: list[Suggestion],
    then: Callable[[list[Extraction]], None],
) -> None:
    """Let the person tick some suggestions. Enough to halve the file are ticked at first."""
    if not ranked:
        raise CuratorError(
            f"{outline.name} has no large section that is not one of rules."
            f" In Files, {controller.keys['extract']} on a section extracts it all the same."
        )
    ticked, options = enough_to_halve(outline, ranked), []
    for suggestion in ranked:
        chosen, why, orders = suggestion
        remark = f"{why}, {orders} must/never" if orders else why
        title = one_line(chosen.section.title, 30)
        options.append((f"{chosen.section.tokens:6,}  {title:30} {remark}", suggestion in ticked))
    intro = (
        f"{outline.name} has {outline.whole.tokens:,} tokens. These sections, with their tokens,"
        " could be read on demand. Sections of rules are not listed."
    )

    def chosen_are(ats: list[int]) -> None:
        if ats:
            then([ranked[at].extraction for at in ats])

    controller.ask(Checklist("Extract", intro, options), chosen_are)


def _confirm_extraction(controller: Controller, title: str, planned: ExtractResult) -> None:
    def apply(curator: Curator) -> SectionResult:
        return SectionResult(curator.files.apply_extraction(planned), [])

    warnings = (text.literal(f"! {warning}", text.WARN) for warning in planned.warnings)
    sizes = token_rows(planned.plan.agents, planned.tokens, {planned.file: planned.file_tokens})
    rows = [*sizes, *warnings, Content(""), *file_diffs(planned.plan.changes)]
    job = _rearranging(controller, title.replace("Extract", "Extracted", 1), apply)
    page = Page(title, text.lines(rows), {"write": "extract"})
    controller.ask(page, lambda _: controller.write(job))


def token_rows(
    agents: Sequence[Agent],
    by_agent: Mapping[str, tuple[int, int]],
    by_file: Mapping[str, tuple[int, int]] = {},
) -> Iterator[Content]:
    """The size of some files, and of each agent's prompts that change, before and after."""
    sizes = dict(by_file)
    for agent in agents:
        before, after = by_agent.get(agent.name, (0, 0))
        if before != after:
            sizes[f"Every prompt of {agent.title}"] = (before, after)
    width = max(map(len, sizes), default=0)
    for name, (before, after) in sizes.items():
        yield text.literal(f"{name:{width}}  {before:6,} → {after:6,} tokens", "bold")
