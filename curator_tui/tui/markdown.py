"""Markdown as a person reads it: styled in a pane, and as plain words in a row.

An approval covers all of a text, so `styled` drops only marks. Link targets, comments and HTML stay
in view, which a Markdown renderer would hide.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from textual.content import Content

from curator_tui.model.strings import one_line, plural, title_of
from curator_tui.text.prose import fences
from curator_tui.tui.text import ACCENT, MUTED, WARN, hanging, lines, literal

CODE = ACCENT
# Stars beside a slash are a glob, and stay.
_INLINE = (
    r"(?<!`)(?P<ticks>`{1,3})(?!`)(?P<code>.{1,500}?)(?<!`)(?P=ticks)(?!`)"
    r"|(?<![\w/*])\*\*(?![\s/*.])(?P<bold>.{1,500}?)(?<![\s/*])\*\*(?![\w/*])"
    r"|(?<![\w\]])\[(?P<label>[^\[\]]{1,300})\]\((?P<target>[^()]{1,500})\)"
    r"|(?<![^\s(])(?P<mark>[*_])(?P<italic>[^\W_][^*_]{0,200}?)(?<!\s)(?P=mark)(?![^\s.,:;!?)])"
    r"|(?P<comment><!--.{0,500}?(?:-->|$))"
)
_STYLES = {"code": CODE, "bold": "bold", "label": "underline", "italic": "italic"}
_STYLES |= {"target": MUTED, "mark": MUTED, "comment": WARN}
_LEAD = r"(?P<indent> *)(?P<quote>(?:> )*)(?:(?P<bullet>[-*+]) +|(?P<number>\d{1,9}[.)]) +)?"
_HEADING = r" {0,3}#{1,6} +\S"
_TABLE_RULE = r" *\|? *:?-+:? *(\| *:?-+:? *)*\|? *"
_WRAPPED_AT = 60
"""A line this long was probably broken by an editor, and runs on into the next."""
_WIDEST_COLUMNS = 24
"""A table whose columns before the last need more than this is shown a record at a time."""
_ROW_CHARACTERS = 400


def styled(markdown: str) -> Content:
    """The text with its headings, lists, tables and code styled."""
    shown: list[Content] = []
    for kind, label, rows in _blocks(literal(markdown).plain):
        if kind == "code":
            shown += _code(label, rows)
        else:
            shown += _table(rows) if kind == "table" else map(_line, _unwrapped(rows))
    return lines(shown)


def cells(markdown: str, role: str = "plain") -> list[tuple[str, str]]:
    """The start of the text for a row. A table or a code block is described."""
    found: list[tuple[str, str]] = []
    room = _ROW_CHARACTERS
    for words, kind in _row_stretches(markdown):
        found.append((words[:room], role if kind == "plain" or role == "muted" else kind))
        if (room := room - len(words)) <= 0:
            break
    return found[1:] or [(one_line(markdown), role)]


def words(markdown: str) -> str:
    """The start of the text on one line, without its marks."""
    return "".join(stretch for stretch, _ in cells(markdown))


def _row_stretches(markdown: str) -> Iterator[tuple[str, str]]:
    """Each line's words, after what sets them off from the line before."""
    for kind, label, rows in _blocks(markdown):
        if kind == "table":
            header = ", ".join(filter(None, map(words, _columns(rows[0]))))
            yield from ((" ", "plain"), (f"[table, {plural(len(rows) - 2, 'row')}] ", "muted"))
            yield header, "plain"
        elif kind == "code":
            code = [row for row in rows if row.strip()]
            what = f"[{one_line(label, 12) or 'code'}, {plural(len(code), 'line')}] "
            yield from [(" ", "plain"), (what, "muted")] if code[1:] else [(" ", "plain")]
            yield one_line(code[0] if code else ""), "code"
        else:
            before = ""
            for row in filter(str.strip, rows):
                is_heading = re.match(_HEADING, row)
                lead, rest = _lead_and_rest(title_of(row) if is_heading else row)
                is_item = (lead["bullet"] or lead["number"]) and not before.rstrip("*").endswith(
                    ":"
                )
                yield " · " if is_item else " ", "plain"
                before = ":" if is_heading else row.rstrip()
                for stretch, kinds in _stretches(one_line(rest, 2 * _ROW_CHARACTERS)):
                    if not {"target", "mark"} & set(kinds):
                        yield stretch, "code" if "code" in kinds else "plain"
                yield ":" if is_heading and row.strip() != markdown.strip() else "", "plain"


def _blocks(markdown: str) -> Iterator[tuple[str, str, list[str]]]:
    """Each block's kind, what follows its opening fence, and its lines."""
    done = 0
    for fence in fences(markdown):
        yield from _prose_blocks(markdown[done : fence.start])
        label = re.split("`{3,}|~{3,}", markdown[fence.start : fence.code_start], maxsplit=1)[1]
        code = markdown[fence.code_start + 1 : fence.code_end].removesuffix("\n")
        yield "code", label.strip(), code.split("\n")
        done = fence.end + 1
    yield from _prose_blocks(markdown[done:])


def _prose_blocks(prose: str) -> Iterator[tuple[str, str, list[str]]]:
    all_rows = prose.removesuffix("\n").split("\n") if prose else []
    for has_bars, run in groupby(all_rows, key=lambda row: "|" in row):
        rows = list(run)
        is_table = has_bars and rows[2:] and re.fullmatch(_TABLE_RULE, " ".join(rows[1].split()))
        yield "table" if is_table else "prose", "", rows


def _lead_and_rest(row: str) -> tuple[dict[str, str], str]:
    lead = re.match(_LEAD, row)
    assert lead  # Every part of the pattern is optional.
    return lead.groupdict(""), row[lead.end() :]


def _unwrapped(rows: Sequence[str]) -> list[str]:
    joined: list[str] = []
    for before, row in zip(["", *rows], rows, strict=False):
        is_open = len(before) >= _WRAPPED_AT and not re.match(_HEADING, before)
        if is_open and re.match(r" *(?!\d+[.)] )[\w`(\[\"“]", row):
            joined[-1] += f" {row.strip()}"
        elif row.strip() or not joined or joined[-1].strip():
            # A run of blank lines would look like the end of the text.
            joined.append(row)
    return joined


def _line(row: str) -> Content:
    if re.match(_HEADING, row):
        return _inline(title_of(row)).stylize("bold")
    lead, rest = _lead_and_rest(row)
    mark = "• " if lead["bullet"] else f"{lead['number']} " if lead["number"] else ""
    prefix = lead["indent"] + lead["quote"].replace(">", "│") + mark
    return hanging(literal(prefix, MUTED), _inline(rest)) if prefix else _inline(rest)


def _stretches(row: str, kinds: tuple[str, ...] = ()) -> Iterator[tuple[str, tuple[str, ...]]]:
    """A line in stretches, each with the kinds of markup that it stands in."""
    done = 0
    for found in re.finditer(_INLINE, row) if re.search(r"[`*_\[<]", row) else ():
        yield row[done : found.start()], kinds
        done = found.end()
        if found["bold"]:
            yield from _stretches(found["bold"], (*kinds, "bold"))
        elif found["label"]:
            yield from _stretches(found["label"], (*kinds, "label"))
            if found["target"] != found["label"].strip("`"):
                yield f" ({found['target']})", (*kinds, "target")
        elif found["italic"]:
            # A pane keeps these marks, as `*tmp*` may be a pattern.
            mark = found["mark"], (*kinds, "mark")
            yield from (mark, *_stretches(found["italic"], (*kinds, "italic")), mark)
        else:
            kind = "code" if found["code"] else "comment"
            yield found[kind], (*kinds, kind)
    yield row[done:], kinds


def _inline(row: str) -> Content:
    return Content.assemble(
        *(
            (stretch, " ".join(_STYLES[kind] for kind in kinds)) if kinds else stretch
            for stretch, kinds in _stretches(row)
        )
    )


def _code(label: str, rows: Sequence[str]) -> Iterator[Content]:
    from textwrap import dedent

    code = dedent("\n".join(rows))
    content = Content.styled(code, CODE)
    if label:
        from textual.highlight import highlight

        yield literal(f"╭ {label}", MUTED)
        coloured = highlight(code, language=label.split()[0].lower())
        if code.startswith(coloured.plain):
            content = Content(code, list(coloured.spans))
    yield from (hanging(literal("│ ", MUTED), row) for row in content.split(allow_blank=True))


def _columns(row: str) -> list[str]:
    """A bar that is escaped, or in code, divides nothing."""
    found = re.findall(r"((?:\\\||`[^`]*`|[^|])*)\|", row.strip().removeprefix("|") + "|")
    return [cell.strip() for cell in (found if found[-1].strip() else found[:-1])] or [""]


def _table(rows: Sequence[str]) -> Iterator[Content]:
    header, *body = table = [list(map(_inline, _columns(row))) for row in (rows[0], *rows[2:])]
    count = max(map(len, table))
    for row in table:
        row += [Content("")] * (count - len(row))
    widths = [max(row[at].cell_length for row in table) + 2 for at in range(count - 1)]
    if sum(widths) <= _WIDEST_COLUMNS:
        for *firsts, last in ([cell.stylize("bold underline") for cell in header], *body):
            padded = (c.pad_right(w - c.cell_length) for c, w in zip(firsts, widths, strict=True))
            yield hanging(Content("").join(padded), last)
        return
    yield Content(" · ").join(cell.stylize("bold underline") for cell in header)
    for first, *others in body:
        yield hanging(literal("• ", MUTED), first.stylize("bold"))
        for name, cell in zip(header[1:], others, strict=True):
            label = (name + ": ").stylize(MUTED) if others[1:] else Content("")
            yield from [hanging(Content("  "), label + cell)] if cell else []
