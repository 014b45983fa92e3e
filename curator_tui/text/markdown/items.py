"""The items of a list and the rows of a table within one text, and changing one of them."""

import re
from typing import Literal, NamedTuple

from curator_tui.text.markdown.blocks import is_blank, tokens

MARKER = re.compile(r"[ \t]*(?:[-*+]|(\d{1,9})[.)])[ \t]+(?:\[[ xX]\] )?")
"""What opens a list's item. Its group is the number, if it has one."""
_CELL_EDGE = re.compile(r"(?<!\\)\|")


class Item(NamedTuple):
    """One item of a list, or one row of a table."""

    name: str
    """Its number. That of the first item below the second is "2.1"."""
    kind: Literal["item", "row"]
    lines: range
    """Its own lines, counted from 0."""
    end: int
    """Where it ends, with the items below it."""
    marker: str
    """Its indentation and its bullet or number. A row has none."""
    text: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def is_nested(self) -> bool:
        return "." in self.name

    @property
    def number(self) -> int | None:
        found = MARKER.match(self.marker)
        return int(found[1]) if found and found[1] else None


def items(text: str) -> list[Item]:
    """In reading order. What stands in a quotation or in code is no item."""
    lines, found = text.split("\n"), list[Item]()
    counts, in_body, quoted = [0], False, 0
    for token in tokens(lines):
        quoted += token.nesting * (token.tag == "blockquote")
        in_body = token.nesting > 0 if token.tag == "tbody" else in_body
        if quoted:
            continue
        if token.type == "list_item_close":
            counts.pop()
        elif token.map and (token.type == "list_item_open" or (token.tag == "tr" and in_body)):
            start, end = token.map
            is_row = token.tag == "tr"
            counts[-1] = max(counts[-1] + 1, int(token.info or 0))
            name = ".".join(map(str, counts))
            if found and found[-1].end > start:
                found[-1] = _item(lines, found[-1], start)
            end = _last_written(lines, start, end)
            blank = Item(name, "row" if is_row else "item", range(start, end), end, "", "")
            found.append(_item(lines, blank, end))
            counts += [] if is_row else [0]
    return [item for item in found if item.text]


def _last_written(lines: list[str], start: int, end: int) -> int:
    while end > start and is_blank(lines[end - 1]):
        end -= 1
    return end


def _item(lines: list[str], item: Item, stop: int) -> Item:
    """The item with the words of its lines up to `stop`."""
    own = range(item.lines.start, _last_written(lines, item.lines.start, stop))
    source = "\n".join(lines[own.start : own.stop])
    marker = found[0] if item.kind == "item" and (found := MARKER.match(source)) else ""
    words = re.sub(rf"\n[ \t]{{1,{len(marker) or 1}}}", "\n", source[len(marker) :])
    return item._replace(lines=own, marker=marker, text=words.strip())


def frame(text: str) -> str:
    """The text without its items: a lead-in, or the head of a table."""
    taken = {at for item in items(text) for at in range(item.lines.start, item.end)}
    return "\n".join(line for at, line in enumerate(text.split("\n")) if at not in taken).strip()


def marked(marker: str, text: str) -> str:
    """The text as a list's item."""
    first, *rest = text.split("\n")
    indent = " " * len(re.sub(r"\[.\] $", "", marker).expandtabs(4))
    return "\n".join([marker + first, *(line and indent + line for line in rest)])


def numbered(marker: str, number: int) -> str:
    return re.sub(r"\d+", str(number), marker, count=1)


def with_item(text: str, item: Item, words: str) -> str:
    """The text with other words in one item. The items below that one stay."""
    lines = text.split("\n")
    old = lines[item.lines.start]
    lines[item.lines.start : item.lines.stop] = [
        _row(old, " ".join(words.split())) if item.kind == "row" else marked(item.marker, words)
    ]
    return "\n".join(lines)


def without_item(text: str, item: Item) -> str:
    """The text without an item and those below it. The numbers after it close the gap."""
    lines, parent = text.split("\n"), item.name.rpartition(".")[0]
    later = (one for one in items(text) if one.lines.start >= item.end)
    number = item.number
    for sibling in (one for one in later if one.name.rpartition(".")[0] == parent):
        if number is None or sibling.number != number + 1:
            break
        lines[sibling.lines.start] = numbered(lines[sibling.lines.start], number)
        number += 1
    above, below = lines[: item.lines.start], lines[item.end :]
    if above and below and is_blank(above[-1]) and is_blank(below[0]):
        del below[0]
    return "\n".join([*above, *below]).strip("\n")


def cells(row: str) -> list[str]:
    return [cell.strip() for cell in _CELL_EDGE.split(row.strip().strip("|"))]


def _row(old: str, words: str) -> str:
    """The row with the cells that these words give. A cell keeps its width if the words fit."""
    was = cells(old)
    new = cells(words) if words.startswith("|") else []
    if len(new) != len(was):
        new = _with_sentence(was, _CELL_EDGE.sub(r"\\|", words))
    parts = _CELL_EDGE.split(old)
    is_padded = any(part.endswith("  ") for part in parts)
    first = int(old.lstrip().startswith("|"))
    for at, (before, cell) in enumerate(zip(was, new, strict=True), first):
        if cell != before:
            parts[at] = f" {cell} ".ljust(len(parts[at]) * is_padded)
    return "|".join(parts).strip(" " * (not first))


def _with_sentence(row: list[str], sentence: str) -> list[str]:
    """A sentence goes into the row's wordiest cell. A new name in code takes the old one's cell."""
    row = list(row)
    codes = [at for at, cell in enumerate(row) if re.fullmatch("`[^`]+`", cell)]
    names = [name for name in re.findall("`[^`]+`", sentence) if name not in " ".join(row)]
    prose = [at for at in range(len(row)) if at not in codes] or [len(row) - 1]
    wordiest = max(reversed(prose), key=lambda at: len(row[at].split()))
    if len(codes) == len(names) == 1:
        old = re.escape(row[codes[0]])
        rest = re.sub(rf",? (?:instead of|rather than|not|never) {old}", "", sentence)
        if not re.search(old.strip("`"), rest.replace(names[0], "")):
            row[codes[0]] = names[0]
            said = set(re.findall(r"\w{5,}", rest.replace(names[0], "").casefold()))
            # The other cells may say the rest already.
            if all(word[:4] in " ".join(row).casefold() for word in said):
                return row
    key = re.escape(row[0].strip("`*")) if wordiest else ""
    rest = re.sub(rf"^[`*]*{key}[`*]*:?\s+(?:-\s+)?", "", sentence) if key else sentence
    if rest != sentence and row[wordiest][:1].isupper():
        rest = rest[0].upper() + rest[1:]
    row[wordiest] = rest if row[wordiest].endswith(".") else rest.removesuffix(".")
    return row
