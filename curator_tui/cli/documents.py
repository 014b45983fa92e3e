"""Instruction files as documents: their outline, and extracting a section."""

from collections.abc import Iterator, Sequence

import click

from curator_tui.cli.options import json_option
from curator_tui.cli.output import print_json, say, warn
from curator_tui.cli.plans import print_diffs
from curator_tui.cli.session import Session, pass_session
from curator_tui.cli.views import Line, columns, literal, print_lines
from curator_tui.instructions.audience import Audience, audiences, tokens_in_every_prompt
from curator_tui.instructions.editing import extract as extracting
from curator_tui.instructions.editing.editor import Editor
from curator_tui.instructions.editing.suggestions import order_warning
from curator_tui.instructions.outline import Outline, file_names, outline_of
from curator_tui.instructions.render.planner import plan_render
from curator_tui.model.names import Scope
from curator_tui.model.strings import plural
from curator_tui.review.describe import size_bar
from curator_tui.review.documents import rearrange

commands = click.Group()


@commands.command()
@click.argument("file", required=False)
@click.option("--global", "personal", is_flag=True, help="Your own files, not the repo's.")
@json_option
@pass_session
def outline(session: Session, file: str | None, personal: bool, as_json: bool) -> None:
    """The sections of the instruction files, and what each costs in tokens.

    It shows the files as the next render will leave them.
    """
    default: Scope = "global" if personal else "project"
    scope, name = session.file_name(file) if file else (default, None)
    plan = plan_render(session.workspace, scope, thorough=False)
    outlines = [outline_of(plan, name)] if name else [Outline(plan, n) for n in file_names(plan)]
    if as_json:
        print_json([section for one in outlines for section in one.to_dicts()])
        return
    loaded, most = audiences(plan, outlines), max((o.whole.tokens for o in outlines), default=0)
    for at, one in enumerate(outlines):
        heading = literal(f"\n{one.name}" if at else one.name, "bold")
        about = f"  {one.whole.tokens:,} tokens. {loaded[one.name].sentence()}."
        print_lines([heading + literal(about), *columns(list(_rows(one, loaded[one.name], most)))])
    if not outlines:
        say("There are no instruction files here.")


def _rows(outline: Outline, audience: Audience, most: int) -> Iterator[Sequence[Line]]:
    for section in outline.sections:
        is_cut = audience.cut_line and section.line <= audience.cut_line < section.own_end
        cut = f"  (Codex stops reading at line {audience.cut_line})" if is_cut else ""
        yield (
            literal(f"{section.line:5}", "dim"),
            literal(f"{section.tokens:7,}"),
            literal(size_bar(section.tokens, most), "cyan"),
            literal("  " * max(len(section.headings) - 1, 0) + section.title) + literal(cut, "red"),
        )


@commands.command()
@click.argument("file")
@click.argument("section")
@click.option(
    "--to", "document", metavar="PATH", help="A document, with one line that links to it."
)
@click.option("--skill", metavar="NAME", help="A skill, in the folders that your agents read.")
@click.option("--path", "globs", metavar="GLOB", multiple=True, help="A rule for these paths only.")
@click.option("--when", default="", help='When to read it, such as "before a release".')
@click.option("--dry-run", is_flag=True, help="Write nothing; show what would change.")
@json_option
@pass_session
def extract(
    session: Session,
    file: str,
    section: str,
    document: str | None,
    skill: str | None,
    globs: Sequence[str],
    when: str,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Move a section out of every prompt. The next render writes it.

    SECTION is a heading, the end of a path such as "Testing > Fixtures", or a line number.
    With no --to, --skill or --path, it goes to a document under docs/agents/.
    """
    if sum(target is not None for target in (document, skill, globs or None)) > 1:
        raise click.UsageError("Give one of --to, --skill and --path.", click.get_current_context())
    scope, name = session.file_name(file)
    editor = Editor(plan := plan_render(session.workspace, scope))
    found = editor.outline(name := outline_of(plan, name).name).find(section)
    form: extracting.Form = "skill" if skill is not None else "paths" if globs else "document"
    path = session.file_name(document)[1] if document else extracting.usual_document(plan, found)
    target = {"skill": skill or "", "paths": ",".join(globs), "document": path}[form]
    extracting.extract(editor, extracting.Extraction(found, form, target, when))
    change = editor.finish()
    after = change.preview()
    warnings = [*order_warning(editor.outline(name), found), *change.warnings]
    old, new = tokens_in_every_prompt(plan), tokens_in_every_prompt(after)
    if not dry_run:
        rearrange(session.workspace, "extract", change)
    if as_json:
        tokens = {agent: {"before": old[agent], "after": new[agent]} for agent in old}
        print_json(
            after.to_dict() | {"entries": change.about, "tokens": tokens, "warnings": warnings}
        )
        return
    if dry_run:
        print_diffs(after)
    sizes = f"{editor.outline(name).whole.tokens:,} to {Outline(after, name).whole.tokens:,} tokens"
    did = "Would extract" if dry_run else "Extracted"
    say(f"{did} “{found.title}”, {plural(len(change.about), 'entry')}. {name} goes from {sizes}.")
    for warning in warnings:
        warn(f"Warning: {warning}")
    if not dry_run:
        say(f"`curator render` writes {', '.join(file.name for file in after.changes)}.")
