"""How a file or a section looks: as a row, and in the right pane."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from textual.content import Content

from curator_tui.checks.findings import Finding
from curator_tui.model import times
from curator_tui.model.strings import one_line, plural
from curator_tui.review.describe import size_bar
from curator_tui.tui import text
from curator_tui.tui.keys import Keys
from curator_tui.tui.panes.file_tree import EntryRow, Part
from curator_tui.tui.widgets.row_list import Row

_BAR_WIDTH = 6
_SHOWN_FINDINGS = 4
_SHOWN_LINES = 60
"""Wrapping a whole file would hold up the next key. Its sections show the rest."""


def _short_name(name: str) -> str:
    home = f"{Path.home()}/"
    return f"~/{name.removeprefix(home)}" if name.startswith(home) else name


def _cut_line(part: Part, *, own: bool = False) -> int | None:
    cut, section = part.file.audience.cut_line, part.section
    return cut if cut and section.line <= cut < (section.own_end if own else section.end) else None


def _indent(part: Part) -> str:
    return " " + "  " * max(len(part.section.headings), 1)


def part_row(part: Part, findings: int, most_tokens: int, *, is_open: bool) -> Row:
    section, audience = part.section, part.file.audience
    size = f"{size_bar(section.tokens, most_tokens, _BAR_WIDTH):{_BAR_WIDTH}} {section.tokens:6,}"
    notes = f"{findings} ! " if findings else ""
    if part.is_file:
        cells = [("▾ " if is_open else "▸ ", "muted"), (_short_name(part.name), "heading")]
        cells += [(" edited", "warn")] if part.file.hand_edits else []
        return Row([*cells, (f"  {audience.when}", "muted")], notes + size)
    is_past_cut = audience.cut_line is not None and section.line > audience.cut_line
    cells = [(_indent(part)[2:] + ("▾ " if is_open else "  "), "muted")]
    cells += [("✂ ", "bad")] if _cut_line(part, own=True) else []
    return Row([*cells, (part.name, "muted" if is_past_cut else "plain")], notes + size)


def entry_row(row: EntryRow, *, marked: bool, warned: bool) -> Row:
    cells = [(_indent(row.part) + "· ", "muted")]
    cells += [("! ", "warn")] if warned else []
    return Row([*cells, (row.entry.headline, "muted")], times.age(row.entry.created), marked=marked)


def title(part: Part) -> str:
    name = _short_name(part.section.file)
    return name if part.is_file else f"{name} > {one_line(part.name, 60)}"


def part_view(part: Part, findings: Sequence[Finding], keys: Keys, *, whole: bool) -> Content:
    """Unless `whole`, a long text is cut short."""
    lines = part.text.split("\n")
    shown = lines if whole else lines[:_SHOWN_LINES]
    body = [text.markdown("\n".join(shown))]
    if len(shown) < len(lines):
        more = plural(len(lines) - len(shown), "more line")
        body.append(text.literal(f"… {more}. {keys['next_pane']} shows it all.", text.MUTED))
    most = 1 if part.is_file else _SHOWN_FINDINGS
    warnings = [text.literal(f"! {finding.detail}", text.WARN) for finding in findings[:most]]
    if len(findings) > most:
        warnings.append(text.literal(f"! And {len(findings) - most} more.", text.WARN))
    return text.lines([*_facts(part, keys), *warnings, Content(""), *body])


def _facts(part: Part, keys: Keys) -> Iterator[Content]:
    file, section, count = part.file, part.section, len(part.entries())
    entries = plural(count, "entry") if count else "No entries"
    yield text.literal(f"{entries} · {plural(section.tokens, 'token')} · {section.size:,} bytes")
    yield text.literal(file.audience.sentence(), text.MUTED)
    if cut := _cut_line(part):
        yield text.literal(f"✂ Codex stops reading at line {cut}", text.BAD)
    elif file.audience.cut_line and section.line > file.audience.cut_line:
        yield text.literal(f"Codex stops before this, at line {file.audience.cut_line}", text.BAD)
    if file.hand_edits:
        waiting = f"The file has {plural(file.hand_edits, 'hand edit')} waiting."
        yield text.literal(f"{waiting} {keys['accept_edits']} accepts all.", text.WARN)
    if file.outline.is_pending:
        yield text.literal(f"Not written yet. {keys['render']} renders it.", text.WARN)
    elif not file.outline.document.has_block:
        yield text.literal(f"Not adopted. {keys['bootstrap']} adopts it.", text.MUTED)
