"""Moving a section out of every prompt, into a form that agents load when they need it."""

import json
import posixpath
import re
from collections.abc import Container, Iterator
from itertools import count
from typing import Literal, NamedTuple

from curator_tui.errors import CuratorError
from curator_tui.instructions.agents.registry import kind_of
from curator_tui.instructions.editing.editor import Editor, Item
from curator_tui.instructions.editing.placement import folder_files, folder_of
from curator_tui.instructions.editing.sections import append, owners
from curator_tui.instructions.outline import Section
from curator_tui.instructions.plan import Plan
from curator_tui.model.fields import parse_words
from curator_tui.model.lane import Values
from curator_tui.model.positions import Piece
from curator_tui.model.strings import digest, one_line
from curator_tui.text.markdown.links import link_to

Form = Literal["document", "skill", "paths"]
_LONGEST_NAME, _LONGEST_DESCRIPTION = 64, 1024


class Extraction(NamedTuple):
    section: Section
    form: Form
    target: str
    """A path, a skill's name, or globs."""
    when: str = ""
    """When to read it, such as "before a release"."""


def slug(section: Section) -> str:
    title = re.sub(r"\(.*?\)", "", section.title).strip() or section.title
    return "-".join(re.findall(r"[^\W_]+", title.lower()))[:48].strip("-") or "notes"


def usual_document(plan: Plan, section: Section, taken: Container[str] = ()) -> str:
    """A path for a section's document that no file has yet."""
    kind = kind_of(section.file)
    folder = (
        (kind.folder if kind else "")
        if plan.disk.is_project
        else posixpath.dirname(section.file) + "/"
    )
    names = (f"{folder}docs/agents/{slug(section)}{f'-{n}' if n > 1 else ''}.md" for n in count(1))
    return next(
        n for n in names if not (n in taken or n in plan.merges or plan.disk.path(n).exists())
    )


def extract(editor: Editor, extraction: Extraction) -> None:
    section = extraction.section
    if not section.level:
        raise CuratorError("Only a section with a heading can be extracted.")
    items = editor.items(section)
    if not (ids := owners(items)):
        raise CuratorError(f"“{section.title}” has no adopted text to extract.")
    files, needs_link = _FORMS[extraction.form](editor, extraction)
    if section.file in files:
        raise CuratorError(f"“{section.title}” is in {section.file} already.")
    link = (
        _link(editor, extraction, files[0], ids)
        if needs_link or (extraction.when and extraction.form == "paths")
        else None
    )
    if link is None:
        section = _with_emptied_headings(editor, section)
        items = editor.items(section)
    for name, own in ((section.file, items), *_copies(editor, section, ids)):
        # The heading stays over the link, so that the link does not fall under another.
        pair = next(pair for pair in editor.edit(name) if own[0] in pair)
        left = [Item(own[0].piece._replace(owner=""), name), link.copy()] if link else []
        pair[pair.index(own[0]) : pair.index(own[0])] = left
        editor.remove(name, own)
    for name in files:
        append(editor, name, items)
    for entry_id in ids:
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


def _copies(editor: Editor, section: Section, ids: list[str]) -> Iterator[tuple[str, list[Item]]]:
    """The same section in other files, as where CLAUDE.md is a copy of AGENTS.md."""
    wanted = set(ids)
    for name, merge in editor.plan.merges.items():
        held = {slot.piece.owner for slot in merge.content.slots}
        for other in (
            editor.outline(name).sections if name != section.file and wanted <= held else ()
        ):
            inside = {
                one.piece.owner for one in editor.outline(name).entries(other.line, other.end)
            }
            if other.title == section.title and inside == wanted:
                yield name, editor.items(other)


def _link(editor: Editor, extraction: Extraction, target: str, ids: list[str]) -> Item:
    section, when = extraction.section, one_line(extraction.when, 500).rstrip(".")
    if not when and extraction.form == "paths":
        when = "before you work on " + ", ".join(f"`{glob}`" for glob in _globs(editor, extraction))
    when = _as_clause(when or f"when your task concerns “{section.title}”")
    text = f"Read {link_to(target, section.file)} {when}."
    entries = [editor.plan.entries[entry_id] for entry_id in ids]
    values: Values = {"text": text, "shared": any(entry.shared for entry in entries)}
    values["paths"] = list(entries[0].paths) if not values["shared"] else []
    return Item(Piece(text, owner=editor.create(values)), section.file)


def _as_clause(when: str) -> str:
    starts_one = re.match(r"(?i)(when(ever)?|before|after|if|while|for|to|during|once)\b", when)
    lowered = when[0].lower() + when[1:] if when[1:2].islower() else when
    return lowered if starts_one else f"when {lowered}"


def _globs(editor: Editor, extraction: Extraction) -> list[str]:
    globs = parse_words(extraction.target, "path")
    return [f"{folder}**"] if (folder := folder_of(editor.plan, globs)) else globs


def _to_document(editor: Editor, extraction: Extraction) -> tuple[list[str], bool]:
    name = posixpath.normpath(extraction.target.strip())
    if not name.endswith(".md"):
        raise CuratorError(f"{one_line(name, 80)} is not a Markdown file. End its name in .md.")
    real = editor.writable(name)
    if kind_of(real) or real in editor.plan.disk.loaded_with(extraction.section.file, 4):
        raise CuratorError(
            f"Agents load {real} by themselves, so the section would stay in their prompts."
            " Name another file, or extract it by paths."
        )
    return [real], True


def _to_skill(editor: Editor, extraction: Extraction) -> tuple[list[str], bool]:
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
        editor.headers[file] = ["---", f"name: {name}", f"description: {_yaml(description)}", "---"]
    return files, not all(agent.skill_folders for agent in agents)


def _yaml(text: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][\w .,()/-]*", text)
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def _to_paths(editor: Editor, extraction: Extraction) -> tuple[list[str], bool]:
    plan, globs = editor.plan, _globs(editor, extraction)
    if not (globs and plan.disk.is_project):
        raise CuratorError("Give a glob of this repo's files, such as tests/** or **/*.sql.")
    if folder := folder_of(plan, globs):
        return folder_files(editor, folder), False
    files = []
    for rules in (agent.rules for agent in plan.agents if agent.rules):
        name = f"{rules.folder}/{slug(extraction.section)}{rules.suffix}"
        if name in plan.merges or plan.disk.path(name).exists():
            name = name.removesuffix(rules.suffix) + f"-{digest(*globs)[:6]}{rules.suffix}"
        files.append(editor.writable(name))
        editor.headers[files[-1]] = ["---", *rules.header(globs), "---"]
    # An agent with no rules for paths is told to read the file.
    needs_link = not all(agent.rules for agent in plan.agents)
    return files or [editor.writable(usual_document(plan, extraction.section))], needs_link


_FORMS = {"document": _to_document, "skill": _to_skill, "paths": _to_paths}
