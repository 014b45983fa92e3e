"""Planning to remove retired memories at the sources from which agents still get them.

`review/memory_files.py` carries the plan out.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from curator_tui.errors import CuratorError
from curator_tui.files import decode
from curator_tui.instructions.plan import FileChange
from curator_tui.model.entry import Entry
from curator_tui.model.links import as_imported
from curator_tui.model.strings import canonical
from curator_tui.review.memory_files import Removal
from curator_tui.sources import catalog
from curator_tui.sources.importer import clean_record
from curator_tui.sources.local_paths import shown_path
from curator_tui.sources.memory.formats import without_links
from curator_tui.sources.memory.page import MemoryPage
from curator_tui.sources.records import FileLines, Record, Source, Target
from curator_tui.store.workspace import Workspace
from curator_tui.text.markdown.document import split_lines


def plan_removal(workspace: Workspace, entries: Sequence[Entry]) -> Removal | None:
    """What removes these entries at their sources. None if none has their words any more."""
    originals = (as_imported(entry, workspace.get) for entry in entries if not entry.is_live)
    retired = [entry for entry in originals if entry.origin.get("source") in catalog.BY_NAME]
    plans = [_cuts(workspace, [e for e in retired if _source_of(e).removable])]
    in_tools = [entry for entry in retired if _source_of(entry).plan_removal]
    for found, scope in catalog.imported_sources(workspace) if in_tools else ():
        own = [entry for entry in in_tools if _source_of(entry) is found.source]
        if own and found.source.plan_removal:
            plans.append(found.source.plan_removal(found.path, own, Target(workspace.root, scope)))
    whole = Removal(
        list(dict.fromkeys(entry for plan in plans for entry in plan.entries)),
        {path: change for plan in plans for path, change in plan.files.items()},
        tuple(dict.fromkeys(memory for plan in plans for memory in plan.memories)),
        tuple(dict.fromkeys(sentence for plan in plans for sentence in plan.advice)),
    )
    return whole if whole.entries or whole.advice else None


def _source_of(entry: Entry) -> Source:
    return catalog.BY_NAME[str(entry.origin["source"])]


def _cuts(workspace: Workspace, retired: Sequence[Entry]) -> Removal:
    """The changes to Markdown files."""
    if not retired:
        return Removal([], {})
    records = list(_records(workspace, retired))
    spans: dict[Path, list[FileLines]] = defaultdict(list)
    found_entries = []
    for entry in retired:
        if record := _record_of(entry, records):
            found_entries.append(entry)
            for span in record.spans:
                spans[span.path].append(span)
    files = {
        path: FileChange(shown_path(path, workspace.root), cut[0].data, left)
        for path, cut in spans.items()
        if (left := _without(cut)) != cut[0].data
    }
    return Removal(found_entries, files)


def _records(workspace: Workspace, entries: Sequence[Entry]) -> Iterator[Record]:
    """What the sources of these entries hold now, with repeats of a record merged."""
    names = {entry.origin["source"] for entry in entries}
    for found, scope in catalog.imported_sources(workspace):
        if found.source.name not in names:
            continue
        merged: dict[str | None, Record] = {}
        for item in catalog.read(found, Target(workspace.root, scope, runs_programs=False)):
            if isinstance(item, Record):
                with contextlib.suppress(CuratorError):
                    record = clean_record(item)
                    earlier = merged[item.id].spans if item.id in merged else ()
                    merged[item.id] = record._replace(spans=earlier + record.spans)
        yield from merged.values()


def _record_of(entry: Entry, records: Sequence[Record]) -> Record | None:
    """The record that an entry was imported from, and not another file's with the same words."""
    for record in records:
        origin = record.values["origin"]
        if origin["source"] != entry.origin["source"]:
            continue
        is_same = origin["digest"] == entry.origin.get("digest")
        if "place" in entry.origin:
            is_same &= origin["place"] == entry.origin["place"] or record.id == entry.id
        else:  # Curator 0.1 imported it, and kept no place.
            is_same |= canonical(record.values["text"]) == canonical(entry.text)
            is_same &= record.old_ids == (entry.id,)
        if is_same:
            return record
    return None


def _without(spans: Sequence[FileLines]) -> bytes | None:
    """One file without these memories, or None to delete it. Other lines keep their bytes."""
    if any(span.is_whole_file for span in spans):
        return None
    path, data = spans[0].path, spans[0].data
    text, encoding = decode(data, str(path))
    original = split_lines(text)
    lines: list[str] = list(original)
    cut: set[int] = set()
    links: dict[int, set[str]] = defaultdict(set)
    for span in spans:
        if span.link:
            links[span.start].add(span.link)
        else:
            cut |= set(range(span.start, span.end)) - span.others
    for at, gone in links.items():
        lines[at] = without_links(lines[at], gone)
        if not lines[at]:
            cut.add(at)
    page = MemoryPage(path, path.name, data)
    for section in reversed(page.sections):
        below = [at for at in range(section.body, page.end_of(section)) if original[at].strip()]
        if section.level > 1 and below and cut.issuperset(below):
            cut.update(range(section.start, page.end_of(section)))
    return encoding.encode("".join(lines[at] + original[at].ending for at in _kept(lines, cut)))


def _kept(lines: Sequence[str], cut: set[int]) -> list[int]:
    """The lines that are not cut, without the blank ones that a cut leaves doubled or last."""
    kept: list[int] = []
    for at, line in enumerate(lines):
        follows_a_gap = not kept or not lines[kept[-1]].strip()
        if at - 1 in cut and follows_a_gap and not line.strip():
            cut.add(at)
        if at not in cut:
            kept.append(at)
    while len(lines) - 1 in cut and kept and not lines[kept[-1]].strip():
        kept.pop()
    return kept
