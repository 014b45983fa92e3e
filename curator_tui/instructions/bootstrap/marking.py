"""Where the markers go in a surveyed file, and the position that each accepted unit gets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from curator_tui.instructions.bootstrap.survey import FoundFile, Unit
from curator_tui.model.positions import Piece, Position
from curator_tui.text.markdown.document import MANAGED, PLAIN, Segment


def mark(
    file: FoundFile, first_block: int, *, padded: bool
) -> tuple[list[Segment], dict[Unit, Position]]:
    """Wrap each run of accepted units in a pair. Whatever else is in the file stays put."""
    lasting = _headings_that_stay(file.units)
    runs: dict[int, list[Sequence[Unit]]] = defaultdict(list)
    positions: dict[Unit, Position] = {}
    for block, run in enumerate(_runs(file.units), start=first_block):
        runs[run[0].segment].append(run)
        lines = file.document.segments[run[0].segment].lines
        frame: list[Piece] = []
        end = run[0].block.start
        for order, unit in enumerate(run, start=1):
            gap = "".join(f"{line}\n" for line in lines[end : unit.block.start])
            kind = "fixed" if unit in lasting else unit.block.kind
            piece = Piece(unit.source, kind, unit.block.level, gap, block, order)
            end = unit.block.end
            if unit.accepted:
                positions[unit] = Position(file.name, piece, unit.headings, tuple(frame))
                frame = []
            else:
                frame.append(piece)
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
    return segments, positions


def _is_frame(unit: Unit) -> bool:
    return unit.block.kind in ("heading", "divider", "fixed")


def _runs(units: Sequence[Unit]) -> Iterator[Sequence[Unit]]:
    """From a heading or an entry to the last entry before something that is not adopted."""
    run: list[Unit] = []
    for unit in (*units, None):
        goes_on = unit is not None and (unit.accepted or _is_frame(unit))
        if run and not (unit and goes_on and unit.segment == run[0].segment):
            if accepted := [at for at, held in enumerate(run) if held.accepted]:
                yield run[: accepted[-1] + 1]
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
