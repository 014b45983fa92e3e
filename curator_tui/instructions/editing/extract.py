"""Moving a section out of every prompt, into a form that agents load when they need it."""

import json
import posixpath
import re
from collections.abc import Container, Iterator, Sequence
from itertools import count
from typing import Literal, NamedTuple

from curator_tui import git
from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.instructions.editing.editor import Editor
from curator_tui.instructions.editing.placement import folder_files, folder_of
from curator_tui.instructions.editing.sections import move_out, owners
from curator_tui.instructions.file_access import RepoFiles
from curator_tui.instructions.outline import Section
from curator_tui.instructions.plan import Plan
from curator_tui.model.fields import parse_words
from curator_tui.model.globs import normalised
from curator_tui.model.lane import Values
from curator_tui.model.strings import digest, one_line
from curator_tui.model.tree import Piece
from curator_tui.text.markdown.links import link_to, relinked

Form = Literal["document", "skill", "paths"]
_LONGEST_NAME, _LONGEST_DESCRIPTION = 64, 1024
_DOCUMENT_FOLDERS = ("docs/agents", "agent-docs", ".agents/docs")


class Extraction(NamedTuple):
    """Which section is to go where."""

    section: Section
    form: Form
    target: str
    """A path, a skill's name, or globs."""
    when: str = ""
    """When to read it, such as "before a release"."""


class _Destination(NamedTuple):
    """Where an extraction puts its text."""

    files: dict[str, Sequence[str]]
    """Each with the front matter that it needs."""
    needs_link: bool
    """Whether some agent would not find the text without being told of it."""
    forwarded: bool = False


def slug(section: Section) -> str:
    title = re.sub(r"\(.*?\)", "", section.title).strip() or section.title
    return "-".join(re.findall(r"[^\W_]+", title.lower()))[:48].strip("-") or "notes"


def usual_document(plan: Plan, section: Section, taken: Container[str] = ()) -> str:
    """A path for a section's document that no file has yet, in a folder that git tracks."""
    kind = kind_of(section.file)
    folder = (
        (kind.folder if kind else "")
        if plan.disk.is_project
        else posixpath.dirname(section.file) + "/"
    )
    firsts = [f"{folder}{below}/{slug(section)}.md" for below in _DOCUMENT_FOLDERS]
    ignored = _ignored(plan, firsts)
    stem = next((name for name in firsts if name not in ignored), firsts[0]).removesuffix(".md")
    names = (f"{stem}{f'-{n}' if n > 1 else ''}.md" for n in count(1))
    return next(
        n for n in names if not (n in taken or n in plan.merges or plan.disk.path(n).exists())
    )


def _ignored(plan: Plan, names: list[str]) -> list[str]:
    return git.ignored(plan.disk.root, names) if isinstance(plan.disk, RepoFiles) else []


def _require_tracked(editor: Editor, section: Section, files: list[str]) -> None:
    """Text that the team has must not move to where only this clone would have it."""
    ignored = _ignored(editor.plan, [section.file, *files])
    if not ignored or section.file in ignored:
        return
    cause = f"git ignores {', '.join(ignored)}, so “{section.title}” would be missing there"
    if len(ignored) == len(files):
        raise CuratorError(f"{cause} in every other clone. Choose a place that git tracks.")
    editor.change.warnings.append(f"{cause} in every other clone.")


def extract(editor: Editor, extraction: Extraction) -> None:
    section = extraction.section
    if not section.level:
        raise CuratorError("Only a section with a heading can be extracted.")
    if not (ids := owners(editor.items(section))):
        raise CuratorError(f"“{section.title}” has no adopted text to extract.")
    files, needs_link, forwarded = _FORMS[extraction.form](editor, extraction)
    if section.file in files:
        raise CuratorError(f"“{section.title}” is in {section.file} already.")
    _require_tracked(editor, section, list(files))
    needs_link = needs_link or bool(extraction.when and extraction.form == "paths")
    link = _link(editor, extraction, next(iter(files)), ids) if needs_link else None
    for heading, *copied in list(_copies(editor, section, ids)):
        for piece in copied:
            editor.change_piece(piece, gone=True)
        if link:
            name = editor.files_of(heading)[0]
            source = relinked(link.source, section.file, name, lambda target: target)
            own = link._replace(id=digest(link.id, heading.id), source=source)
            editor.put_after(editor.end_of(heading), own)
    leaving: list[Piece] = []
    if link:
        # A heading stays over the link, so that the link does not fall under another.
        heading = editor.heading(section)
        leaving = [heading._replace(id=digest(link.id), kind="heading", owner=""), link]
    else:
        section = _with_emptied_headings(editor, section)
    for entry_id in move_out(editor, section, files, leaving, forwarded=forwarded):
        editor.set(entry_id, shared=False)
        if extraction.form == "paths":
            editor.set(entry_id, paths=_globs(editor, extraction))
    editor.change.about += ids


def _with_emptied_headings(editor: Editor, section: Section) -> Section:
    """A heading that would be left with nothing under it goes along, so that no line is lost."""
    outline = editor.outline(section.file)
    adopted = {one.line for pair in outline.pieces for one in pair}
    own = outline.entries(section.line, section.end)
    around = (s for s in outline.sections if s.holds(section.line) and s.line in adopted)
    return next((s for s in around if s.level and outline.entries(s.line, s.end) == own), section)


def _copies(editor: Editor, section: Section, ids: list[str]) -> Iterator[list[Piece]]:
    """The same section in other files, as where CLAUDE.md is a copy of AGENTS.md."""
    own = editor.heading(section)
    placed = (piece for piece in editor.pieces_of(ids[0]) if piece.id in editor.plan.tree.pieces)
    for name in {editor.files_of(piece)[0] for piece in placed} & editor.plan.merges.keys():
        for other in editor.outline(name).sections:
            inside = (one.piece for one in editor.outline(name).entries(other.line, other.end))
            is_copy = other.title == section.title and set(owners(inside)) == set(ids)
            if is_copy and editor.heading(other).id != own.id:
                yield editor.items(other)


def _link(editor: Editor, extraction: Extraction, target: str, ids: list[str]) -> Piece:
    section, when = extraction.section, one_line(extraction.when, 500).rstrip(".")
    if not when and extraction.form == "paths":
        when = "before you work on " + ", ".join(f"`{glob}`" for glob in _globs(editor, extraction))
    when = _as_clause(when or f"when your task concerns “{section.title}”")
    text = f"Read {link_to(target, section.file)} {when}."
    entries = [editor.plan.entries[entry_id] for entry_id in ids]
    values: Values = {"text": text, "shared": any(entry.shared for entry in entries)}
    values["paths"] = list(entries[0].paths) if not values["shared"] else []
    owner = editor.create(values, "link", editor.heading(section).id, text)
    return Piece(digest(owner, section.file), source=text, owner=owner)


def _as_clause(when: str) -> str:
    starts_one = re.match(r"(?i)(when(ever)?|before|after|if|while|for|to|during|once)\b", when)
    lowered = when[0].lower() + when[1:] if when[1:2].islower() else when
    return lowered if starts_one else f"when {lowered}"


def _globs(editor: Editor, extraction: Extraction) -> list[str]:
    globs = list(map(normalised, parse_words(extraction.target, "path")))
    return [f"{folder}**"] if (folder := folder_of(editor.plan, globs)) else globs


def _to_document(editor: Editor, extraction: Extraction) -> _Destination:
    name = posixpath.normpath(extraction.target.strip())
    if not name.endswith(".md"):
        raise CuratorError(f"{one_line(name, 80)} is not a Markdown file. End its name in .md.")
    real = editor.writable(name)
    if kind_of(real) or real in editor.plan.disk.loaded_with(extraction.section.file):
        raise CuratorError(
            f"Agents load {real} by themselves, so the section would stay in their prompts."
            " Name another file, or extract it by paths."
        )
    return _Destination({real: ()}, needs_link=True)


def _to_skill(editor: Editor, extraction: Extraction) -> _Destination:
    name, agents = extraction.target.strip(), editor.plan.agents
    if not (re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name) and len(name) <= _LONGEST_NAME):
        raise CuratorError("A skill's name has up to 64 lower-case letters, digits and hyphens.")
    folders: list[str] = []
    for agent in sorted(agents, key=lambda agent: len(agent.skill_folders)):
        if agent.skill_folders and set(folders).isdisjoint(agent.skill_folders):
            folders.append(agent.skill_folders[0])
    if not (folders and editor.plan.disk.is_project):
        raise CuratorError("No agent that you render for reads skills here. Extract to a document.")
    files = list(dict.fromkeys(editor.writable(f"{folder}/{name}/SKILL.md") for folder in folders))
    title = extraction.section.title
    when = _as_clause(one_line(extraction.when, 500).rstrip(".") or f"your task concerns {title}")
    description = one_line(f"{title}. Use {when}.", _LONGEST_DESCRIPTION)
    for file in files:
        if file in editor.plan.merges or editor.plan.disk.path(file).exists():
            raise CuratorError(f"{file} exists already. Give the skill another name.")
    header = ["---", f"name: {name}", f"description: {_yaml(description)}", "---"]
    return _Destination(dict.fromkeys(files, header), not all(a.skill_folders for a in agents))


def _yaml(text: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][\w .,()/-]*", text)
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def _to_paths(editor: Editor, extraction: Extraction) -> _Destination:
    plan, globs = editor.plan, _globs(editor, extraction)
    if not (globs and plan.disk.is_project):
        raise CuratorError("Give a glob of this repo's files, such as tests/** or **/*.sql.")
    if folder := folder_of(plan, globs):
        names, forwarded = folder_files(editor, folder)
        return _Destination(dict.fromkeys(names, ()), needs_link=False, forwarded=forwarded)
    files: dict[str, Sequence[str]] = {}
    for rules in (agent.rules for agent in plan.agents if agent.rules):
        name = f"{rules.folder}/{slug(extraction.section)}{rules.suffix}"
        if name in plan.merges or plan.disk.path(name).exists():
            name = name.removesuffix(rules.suffix) + f"-{digest(*globs)[:6]}{rules.suffix}"
        files[editor.writable(name)] = ["---", *rules.header(globs), "---"]
    # An agent with no rules for paths is told to read the file.
    needs_link = not all(agent.rules for agent in plan.agents)
    files = files or {editor.writable(usual_document(plan, extraction.section)): ()}
    return _Destination(files, needs_link)


_FORMS = {"document": _to_document, "skill": _to_skill, "paths": _to_paths}
