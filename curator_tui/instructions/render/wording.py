"""An entry as Markdown for an instruction file, with any imports, comments and markers quoted."""

import re
from collections.abc import Container, Sequence
from functools import partial

from curator_tui.model.entry import Entry
from curator_tui.model.lane import Values
from curator_tui.model.lanes import AntiPattern, Preference
from curator_tui.model.strings import digest, one_line, prefixed, printable
from curator_tui.model.tree import Piece
from curator_tui.text.markdown.blocks import blocks, code_lines, split_bullet, swallows_rest
from curator_tui.text.markdown.items import marked
from curator_tui.text.markdown.links import IMPORT, replace_in_prose
from curator_tui.text.prose import is_negative_heading
from curator_tui.text.rules import is_for_any_rule, is_one_prohibition

AVOID = "Avoid"
_DONT = "DON'T:"
_SCOPE = "In files matching "
_TITLED = r"(?s)\*\*(.+?)(?:\*\*:|:\*\*|\*\* [—–-])\s(.+)"
# Comments would hide text from Claude, or pass for our markers or another tool's.
_COMMENT = r"<!--(?:(?!<!--)[^\n`])*?-->|<!--|</?claude-mem-context>"
_CONFLICT_LINE = r"(?m)^(?=(<{7}|>{7}|\|{7})( |$))"


def wording(
    entry: Entry,
    bullet: str = "- ",
    *,
    scoped: bool = False,
    source: str = "",
    heading: str = AVOID,
) -> str:
    """An entry's Markdown.

    `scoped` spells out its paths. Imports that `source` already had are kept.
    """
    text = entry.text
    is_a_mistake = isinstance(entry, AntiPattern) and entry.names_the_mistake
    if is_a_mistake and (not is_negative_heading(heading) or is_one_prohibition(heading)):
        text = prefixed(_DONT, text)
    if entry.title and not text.startswith(entry.title.rstrip(".…")):
        text = prefixed(f"**{entry.title}**:", text)
    if user := Preference.user.of(entry):
        text = prefixed(f"For {user}:", text)
    if scoped and entry.paths:
        text = prefixed(_SCOPE + ", ".join(f"`{glob}`" for glob in entry.paths) + ":", text)
    kept = set(re.findall(IMPORT, source))
    parts = [text, *(f"{label}: {value}" for label, value in reasons(entry).items())]
    lines = [line for part in parts for line in _defused(printable(part), kept)]
    return marked(bullet, "\n".join(lines))


def source_at(entry: Entry, piece: Piece, heading: str) -> str:
    """An entry's Markdown in a place: as it was put there, or in that form with its new words."""
    if is_verbatim(entry, piece.source) or (piece.says and piece.says == wording_digest(entry)):
        return piece.source
    bullet, text = split_bullet(piece.source)
    form = partial(
        wording, entry, scoped=text.startswith(_SCOPE), source=piece.source, heading=heading
    )
    # A rule that was added to a numbered list stays in it.
    if piece.says and (number := _number_of(piece.source)) and not _number_of(entry.text):
        bullet = number
    source = form(bullet)
    # A heading in the new words would take over the entries below it, unless it is in a bullet.
    if not (bullet or piece.level) and any(block.level for block in blocks(source.split("\n"))):
        return form("- ")
    return source


def _number_of(source: str) -> str:
    """The marker of a text that is one numbered item, such as "9. "."""
    found = re.fullmatch(r"( {0,3}\d{1,9}[.)] +).*(?:\n(?: .*)?)*", source)
    return found[1] if found else ""


def wording_digest(entry: Entry) -> str:
    """A digest that differs after any change to how the entry is rendered."""
    return digest(wording(entry, scoped=True, heading=""))[:12]


def lane_heading(entry: Entry) -> str:
    return AVOID if isinstance(entry, AntiPattern) else entry.lane_info.heading


def carried_heading(headings: Sequence[str], *, from_elsewhere: bool = False) -> str:
    """One title for words that leave these headings, such as "Never: In tests".

    In another repo, they also need the topics above their own: "Style" may be that of "Python".
    """
    above = [
        title
        for depth, title in enumerate(headings[:-1])
        # The first is taken for the file's title.
        if is_negative_heading(title) or (from_elsewhere and depth and not is_for_any_rule(title))
    ]
    return ": ".join([*(title.rstrip(":") for title in above), *headings[-1:]])


def heading_line(title: str, level: int = 2) -> str:
    return _defused(f"{'#' * level} {printable(one_line(title))}", ())[0]


def reasons(entry: Entry) -> dict[str, str]:
    """The reasons that are rendered, by label: those of decisions and anti-patterns, not rules."""
    names = [field.name for field in entry.lane_info.fields if field.name in ("why", "instead")]
    return {name.capitalize(): str(value) for name in names if (value := entry.field(name))}


def is_verbatim(entry: Entry, source: str) -> bool:
    """Whether adopted text still says all that the entry does."""
    unchanged = split_bullet(source)[1] == entry.text
    return unchanged and not (entry.title or Preference.user.of(entry) or reasons(entry))


def read_back(entry: Entry, text: str) -> Values:
    """The fields in a hand-edited copy of the entry's wording."""
    values: Values = {}
    if (number := _number_of(text)) and not _number_of(entry.text):
        text = text.removeprefix(number).replace("\n" + " " * len(number), "\n")
    for label in reversed(reasons(entry)):
        text, found, value = text.rpartition(f"\n{label}:")
        if found:
            values[label.lower()] = value.strip()
        else:
            text = value
    if entry.paths:
        text = re.sub(f"^{_SCOPE}(`[^`]+`(, )?)+:\\s", "", text)
    if user := Preference.user.of(entry):
        text = text.removeprefix(f"For {user}:").lstrip()
    if entry.title and (titled := re.match(_TITLED, text)):
        values["title"], text = titled.groups()
    if isinstance(entry, AntiPattern) and entry.names_the_mistake:
        text = text.removeprefix(_DONT)
    return values | {"text": text.strip()}


def _defused(text: str, kept_imports: Container[str]) -> list[str]:
    """The text's lines, changed so that none can import a file, hide text or break the markers."""
    if not re.search(r"[@<]|```|~~~|[>|]{7}", text):
        return text.split("\n")

    def quote(found: str) -> str:
        if found in kept_imports:
            return found
        word = found.rstrip(".,;:!?)") if found.startswith("@") else found
        return (f"`` {word} ``" if "`" in word else f"`{word}`") + found[len(word) :]

    lines = re.sub(_CONFLICT_LINE, " ", text).split("\n")
    # Quoting a comment can bring to light a fence that it hid, and so on.
    for _ in range(4):
        before = lines
        lines = replace_in_prose(lines, f"{IMPORT}|{_COMMENT}", quote)
        # A comment that opens a line starts a block, even between two stray backticks.
        code = code_lines(lines)
        lines = [
            x if at in code else re.sub(r"^\s*(?=<!--)", r"\\", x) for at, x in enumerate(lines)
        ]
        if (unclosed := swallows_rest(lines)) and unclosed.map:
            at = unclosed.map[0]
            if unclosed.type == "fence":
                lines = [*lines, unclosed.markup]
            else:
                lines = [*lines[:at], lines[at].replace("<", "\\<", 1), *lines[at + 1 :]]
        if lines == before:
            break
    return lines
