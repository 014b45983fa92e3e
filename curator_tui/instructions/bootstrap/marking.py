"""Where the markers go in a surveyed file, and the pieces that they come to hold."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import cast

from curator_tui.instructions.bootstrap.survey import FoundFile, Unit
from curator_tui.model.strings import digest
from curator_tui.model.tree import Piece, PieceKind, Tree, nest, nth_order, orders_between, with_gap
from curator_tui.text.markdown.document import MANAGED, PLAIN, Segment
from curator_tui.text.markdown.links import is_definition


def pieces_for(file: FoundFile, owners: Mapping[Unit, str], tree: Tree) -> Iterator[Piece]:
    """A block for each run of accepted units. `owners` gives the entries that they become."""
    lasting, runs = _headings_that_stay(file.units), list(_runs(file.units))
    taken = (block.order for block in tree.blocks if file.name in block.files and block.order < "8")
    firsts = (next(owners[unit] for unit in run if unit.accepted) for run in runs)
    ids = [tree.unused_id("block", file.name, first) for first in firsts]
    orders = orders_between(max(taken, default=""), "8", ids)
    for run, block_id, order in zip(runs, ids, orders, strict=True):
        yield Piece(block_id, "block", order=order, files={file.name: ()})
        lines, pieces = file.document.segments[run[0].segment].lines, list[Piece]()
        # Ids follow from the text, so that two branches that adopt one file adopt it once.
        copies: Counter[tuple[str, str]] = Counter()
        for at, (unit, above) in enumerate(zip(run, nest(u.block.level for u in run), strict=True)):
            parent = block_id if above is None else pieces[above].id
            copies[parent, unit.source] += 1
            line_id = digest(parent, unit.source, str(copies[parent, unit.source]))
            piece = Piece(
                tree.unused_id(owners[unit], file.name) if unit.accepted else line_id,
                cast("PieceKind", unit.block.kind),
                parent,
                nth_order(at),
                unit.source,
                unit.block.level,
                above=unit.above if above is None else (),
                owner=owners.get(unit, ""),
                keep=unit in lasting,
            )
            blanks = lines[run[at - 1].block.end : unit.block.start] if at else ()
            gap = "".join(f"{line}\n" for line in blanks)
            pieces.append(with_gap(piece, gap, pieces[-1] if at else None))
        yield from pieces


def with_markers(file: FoundFile, *, padded: bool) -> list[Segment]:
    """The file with each run of accepted units in a pair. Whatever else is in it stays put."""
    runs: dict[int, list[Sequence[Unit]]] = defaultdict(list)
    for run in _runs(file.units):
        runs[run[0].segment].append(run)
    segments: list[Segment] = []
    for at, (kind, lines) in enumerate(file.document.segments):
        done = 0
        for run in runs[at]:
            start, end = run[0].block.start, run[-1].block.end
            segments += [
                Segment(PLAIN, lines[done:start]),
                Segment(MANAGED, ["", *lines[start:end], ""] if padded else lines[start:end]),
            ]
            done = end
        segments.append(Segment(kind, lines[done:]))
    return segments


def _is_frame(unit: Unit) -> bool:
    return unit.block.kind in ("heading", "divider", "fixed")


def _goes_with_text(unit: Unit) -> bool:
    """A closing tag or a link definition has to move with its section."""
    return unit.block.kind == "fixed" and (
        unit.source.startswith("</") or is_definition(unit.source)
    )


def _runs(units: Sequence[Unit]) -> Iterator[Sequence[Unit]]:
    """From a heading or an entry to the last entry before something that is not adopted."""
    run: list[Unit] = []
    for unit in (*units, None):
        goes_on = unit is not None and (unit.accepted or _is_frame(unit))
        if run and not (unit and goes_on and unit.segment == run[0].segment):
            if accepted := [at for at, held in enumerate(run) if held.accepted]:
                closing = takewhile(_goes_with_text, run[accepted[-1] + 1 :])
                yield [*run[: accepted[-1] + 1], *closing]
            run = []
        if unit and goes_on and (run or unit.accepted or unit.block.level):
            run.append(unit)


def _headings_that_stay(units: Sequence[Unit]) -> set[Unit]:
    """Headings that were always empty, or whose section goes on outside their own pair."""
    staying: set[Unit] = set()
    filled: set[Unit] = set()
    above: list[Unit] = []
    interrupted: set[Unit] = set()
    for unit in units:
        while unit.block.level and above and above[-1].block.level >= unit.block.level:
            above.pop()
        if not (unit.accepted or _is_frame(unit)):
            interrupted.update(above)
        if unit.accepted:
            filled.update(above)
        if unit.block.kind not in ("divider", "edge"):
            staying.update(heading for heading in above if heading in interrupted)
        if unit.block.level:
            above.append(unit)
    headings = {unit for unit in units if unit.block.kind == "heading"}
    return (staying | (headings - filled)) & headings
